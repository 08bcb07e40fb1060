//! Where a test is written, going by its name.

use std::path::{Path, PathBuf};

use crate::model::{TestId, normalised};

/// Gives the text of a file, by its path from the root.
pub type Reader<'a> = &'a dyn Fn(&Path) -> Option<String>;

/// A doctest's name is `FILE - ITEM (line N)`, with a path from the Cargo workspace's `folder`.
pub fn doctest(test: &TestId, folder: &Path, read: Reader) -> Option<(PathBuf, Option<u32>)> {
    let (file, rest) = test.name.split_once(" - ")?;
    let line = rest.rsplit_once("(line ")?.1.split(')').next()?.parse().ok()?;
    let file = normalised(&folder.join(file));
    // rustdoc counts the lines of an included file from the attribute that includes it.
    let text = read(&file)?;
    let is_there = text.lines().nth((line as usize).checked_sub(1)?).is_some_and(|it| {
        let it = it.trim_start();
        it.contains("```") || it.starts_with("///") || it.starts_with("//!")
    });
    Some((file, is_there.then_some(line)))
}

/// Follows the modules in the test's name, starting at the crate root that its group names.
pub fn test(test: &TestId, read: Reader) -> Option<(PathBuf, Option<u32>)> {
    let open = |file: PathBuf| Some((read(&file)?, file));
    let after_name = || open(test.group.split_once(' ')?.1.into());
    let (mut text, mut file) = open(test.group.as_ref().into()).or_else(after_name)?;
    let (mut folder, mut from) = (file.parent()?.to_owned(), 0);
    let mut parts = test.name.split("::").peekable();
    while let Some(part) = parts.next() {
        let module = parts.peek().and_then(|_| after(&text, from, "mod ", part));
        let Some(end) = module else {
            // A function with cases becomes a module of tests, and a macro may be given the name.
            let at = after(&text, from, "fn ", part).or_else(|| after(&text, from, "", part))?;
            return Some((file, Some(text[..at].lines().count() as u32)));
        };
        folder.push(part);
        from = end;
        if text[end..].trim_start().starts_with(';') {
            (text, file) =
                open(folder.with_extension("rs")).or_else(|| open(folder.join("mod.rs")))?;
            from = 0;
        }
    }
    None
}

/// The offset after the first whole `name` that follows `keyword`.
fn after(text: &str, from: usize, keyword: &str, name: &str) -> Option<usize> {
    let (wanted, is_part) =
        (format!("{keyword}{name}"), |it: char| it.is_alphanumeric() || it == '_');
    let places = text[from..].match_indices(&wanted).map(|(at, _)| from + at);
    let mut ends = places.filter(|at| !text[..*at].ends_with(is_part)).map(|at| at + wanted.len());
    ends.find(|end| !text[*end..].starts_with(is_part))
}
