//! Names the changed lines of code that got no mutant, so that a pass is not taken to cover them.

use std::collections::BTreeMap;
use std::path::Path;

use super::Changes;
use crate::archive::event::MutantEvent;
use crate::conventions::{is_code, is_test_file};
use crate::model::some_of;
use crate::mutant::generated::Plan;

const COMMENTS: [&str; 7] = ["//", "/*", "* ", "# ", "#!", "#[", "-- "];

/// The generated mutants of a run, and a function that says why a mutant does not count.
pub type Generated<'a> = (&'a Plan, &'a dyn Fn(usize) -> Option<&'static str>);

/// One warning for each file and reason.
pub fn unmutated(
    changes: &Changes,
    named: &[MutantEvent],
    generated: Option<Generated>,
) -> Vec<String> {
    let mut warnings = Vec::new();
    for change in &changes.files {
        let Some(path) = &change.new else { continue };
        let is_source = generated.is_some_and(|(plan, _)| plan.is_source(path));
        if !is_source && (!is_code(path) || is_test_file(path)) {
            continue;
        }
        let text = changes.text(path).unwrap_or_default();
        let text: Vec<&[u8]> = text.split(|byte| *byte == b'\n').collect();
        let spans = named.iter().filter(|it| Path::new(&it.file) == path).filter_map(|it| it.span);
        let spans: Vec<_> = spans.map(|span| span.start.line..=span.end.line).collect();
        let added = change.edits.iter().flat_map(|edit| edit.added.clone());
        let lines: Vec<u32> = (added.filter(|at| text.get(*at).is_some_and(|it| holds_code(it))))
            .map(|at| at as u32 + 1)
            .filter(|line| !spans.iter().any(|span| span.contains(line)))
            .collect();

        let otherwise = match generated {
            None => "no named mutant changes anything there",
            Some(_) => "not in a Rust library or program of the chosen packages",
        };
        let found = generated
            .and_then(|(plan, unusable)| plan.lines_without_mutants(path, &lines, unusable));
        let mut by_reason = BTreeMap::<&str, Vec<u32>>::new();
        for (line, reason) in
            found.unwrap_or_else(|| lines.iter().map(|it| (*it, otherwise)).collect())
        {
            by_reason.entry(reason).or_default().push(line);
        }
        warnings.extend(by_reason.into_iter().map(|(reason, lines)| {
            let (path, lines) = (path.display(), runs(&lines, &text));
            format!("no mutant on the changed code at {path}:{}: {reason}", some_of(&lines))
        }));
    }
    warnings
}

/// Whether the line has more than brackets or a comment.
fn holds_code(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    line.iter().any(u8::is_ascii_alphanumeric)
        && !COMMENTS.iter().any(|start| line.starts_with(start.as_bytes()))
}

/// The line numbers as ranges, such as `3-5` and `9`. Lines with no code do not break a range.
fn runs(lines: &[u32], text: &[&[u8]]) -> Vec<String> {
    let adjoin = |one: &u32, next: &u32| {
        !text[*one as usize..*next as usize - 1].iter().any(|line| holds_code(line))
    };
    let run = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    lines.chunk_by(adjoin).map(run).collect()
}
