//! The edit that replaces one occurrence of a text in a target.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use memchr::memmem;

use super::lines::{self, Text};
use super::nearest;
use crate::model::text_file::position_at;
use crate::model::{FileEdit, counted, some_of};

/// `line` chooses among several occurrences. Line breaks in both texts follow the target's.
pub fn replace_once(
    (path, pristine): (PathBuf, Vec<u8>),
    find: &str,
    replace: &str,
    line: Option<u32>,
) -> Result<FileEdit> {
    ensure!(!find.is_empty(), "--find is empty. Give the text to replace");
    let ending = lines::usual_ending(&pristine);
    let [old, new] = [find, replace].map(|text| {
        let text = text.replace("\r\n", "\n");
        text.split('\n').map(str::as_bytes).collect::<Vec<_>>().join(ending)
    });
    ensure!(old != new, "--find and --replace are the same, so the mutant would change nothing");

    let all = occurrences(&pristine, &old);
    let chosen: Vec<_> = all.iter().filter(|(_, on)| line.is_none_or(|line| line == *on)).collect();
    let shown = path.display();
    let at = match (&chosen[..], line) {
        ([(at, _)], _) => *at,
        _ if all.is_empty() => bail!("`{find}` is not in {shown}{}", resembling(&pristine, find)),
        ([], Some(line)) => {
            bail!("`{find}` is not on line {line} of {shown}. It is on {}", listed(&all))
        }
        ([(_, first), .., (_, last)], _) if first == last => bail!(
            "`{find}` is {} on line {first} of {shown}. Give a longer --find",
            counted(chosen.len(), "time")
        ),
        _ => bail!(
            "`{find}` is in {shown} {}, on {}. Choose one with --line, or give a longer --find",
            counted(all.len(), "time"),
            listed(&all)
        ),
    };
    let mutated = [&pristine[..at], &new, &pristine[at + old.len()..]].concat();
    Ok(FileEdit { path, pristine, mutated })
}

/// The offset and line of each occurrence, overlapping ones too.
fn occurrences(text: &[u8], needle: &[u8]) -> Vec<(usize, u32)> {
    let finder = memmem::Finder::new(needle);
    let mut found: Vec<(usize, u32)> = Vec::new();
    loop {
        let (from, counted_to, line) = found.last().map_or((0, 0, 1), |&(at, on)| (at + 1, at, on));
        let Some(at) = finder.find(&text[from..]).map(|at| from + at) else { return found };
        found.push((at, line + position_at(&text[counted_to..at], usize::MAX).line - 1));
    }
}

fn listed(occurrences: &[(usize, u32)]) -> String {
    let mut lines: Vec<String> = occurrences.iter().map(|(_, line)| line.to_string()).collect();
    lines.dedup();
    format!("{} {}", if lines.len() == 1 { "line" } else { "lines" }, some_of(&lines))
}

fn resembling(pristine: &[u8], find: &str) -> String {
    let text = Text::new(pristine);
    let anchor: Vec<Vec<u8>> = find.lines().map(Into::into).collect();
    nearest::find(&text, &anchor, 0).map_or_else(String::new, |at| {
        format!(". The nearest is line {}:\n  {}", at + 1, nearest::excerpt(text.lines[at].text))
    })
}
