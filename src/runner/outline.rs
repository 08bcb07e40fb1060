//! The titles of the suites around a line, in output that nests them by two spaces a level.

const DEEPEST: usize = 64;
const LONGEST_TITLE: usize = 1024;

#[derive(Default)]
pub struct Outline(Vec<String>);

/// How many suites are around a line at this indent.
fn depth(indent: usize) -> usize {
    (indent / 2).saturating_sub(1)
}

impl Outline {
    pub fn enter(&mut self, indent: usize, title: &str) {
        self.0.truncate(depth(indent).min(DEEPEST));
        self.0.push(title[..title.floor_char_boundary(LONGEST_TITLE)].to_owned());
    }

    /// The full name of a test at this indent.
    pub fn name(&self, indent: usize, title: &str) -> String {
        let around = self.0.iter().take(depth(indent)).map(String::as_str);
        around.chain([title]).collect::<Vec<_>>().join(" ")
    }
}
