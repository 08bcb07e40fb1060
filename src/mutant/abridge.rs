//! Cuts the very long lines of a diff, such as those of minified code. A score keeps a diff for each
//! mutant, and would otherwise grow with the mutants times the length of their line.

use super::delta::common_ends;

/// A line of up to this many bytes stays whole.
const LONGEST: usize = 1024;
/// The bytes of a longer line that are kept: before the change, and in total.
const BEFORE: usize = 128;
const KEPT: usize = 384;

pub fn abridged(diff: String) -> String {
    if diff.lines().all(|line| line.len() <= LONGEST) {
        return diff;
    }
    let lines: Vec<&str> = diff.lines().collect();
    let mut short = String::new();
    for run in lines.chunk_by(|one, next| is_changed(one) && is_changed(next)) {
        let (old, new) = run.split_at(run.iter().take_while(|line| line.starts_with('-')).count());
        for (side, other) in [(old, new), (new, old)] {
            for (index, line) in side.iter().enumerate() {
                short += &cut(line, other.get(index).copied());
                short.push('\n');
            }
        }
    }
    short
}

fn is_changed(line: &str) -> bool {
    line.starts_with(['-', '+'])
}

/// Shortens a line to the part around its first difference from `other`.
fn cut(line: &str, other: Option<&str>) -> String {
    if line.len() <= LONGEST {
        return line.into();
    }
    let (sign, text) = line.split_at(line.ceil_char_boundary(1));
    let same = other.map_or(0, |other| common_ends(text.as_bytes(), &other.as_bytes()[1..]).0);
    let start = text.floor_char_boundary(same.saturating_sub(BEFORE));
    let end = text.floor_char_boundary(start + KEPT);
    let [before, after] = [start > 0, end < text.len()].map(|cut| if cut { "…" } else { "" });
    [sign, before, &text[start..end], after].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_keeps_only_its_change() {
        let (pad, head) = ("é".repeat(5000), "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n");
        let short = abridged(format!("{head} {pad}\n-{pad}a + b{pad}\n+{pad}a - b{pad}\n"));
        assert!(short.len() < 1300, "{short}");
        assert_eq!(short.replace('é', ""), format!("{head} …\n-…a + b…\n+…a - b…\n"));
        let ordinary = format!("{head}-a\r\n+b\r\n");
        assert_eq!(abridged(ordinary.clone()), ordinary);
    }
}
