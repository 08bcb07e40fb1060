//! Applies hunks by their text: each anchor must match exactly once.

use std::path::Path;

use super::lines::{Line, Text};
use super::patch::{Hunk, Splice};
use super::{NotApplied, nearest};

const MOST_MATCHES_SHOWN: usize = 8;

/// The target's bytes with every hunk applied.
pub fn apply(path: &Path, pristine: &[u8], hunks: &[Hunk]) -> Result<Vec<u8>, NotApplied> {
    let text = Text::new(pristine);
    let mut splices = Vec::new();
    let mut final_newline = text.ends_in_newline();
    for hunk in hunks {
        let start = locate(path, &text, hunk)?;
        splices.extend(placed(hunk, start));
        if start + hunk.old.len() == text.lines.len() {
            final_newline = hunk.final_newline.unwrap_or(final_newline);
        }
    }
    splice(&text, splices, final_newline)
        .map_err(|line| NotApplied(format!("two hunks change line {line} of {}", path.display())))
}

/// The hunk's splices, counted from the top of the file.
pub fn placed(hunk: &Hunk, start: usize) -> impl Iterator<Item = Splice> {
    hunk.splices.iter().map(move |splice| Splice { at: start + splice.at, ..splice.clone() })
}

fn locate(path: &Path, text: &Text, hunk: &Hunk) -> Result<usize, NotApplied> {
    let (path, which) = (path.display(), format!("the hunk at line {} of the patch", hunk.line));
    match text.find(&hunk.anchor(), MOST_MATCHES_SHOWN + 1)[..] {
        [start] => Ok(start),
        [] => Err(NotApplied(format!(
            "{which} matches nothing in {path}{}",
            nearest::explain(text, hunk)
        ))),
        _ if hunk.old.is_empty() => Err(NotApplied(format!(
            "{which} only adds lines, so nothing anchors it in {path}. Give it a line of context"
        ))),
        ref starts => {
            let mut lines: Vec<String> = starts.iter().map(|at| (at + 1).to_string()).collect();
            if let Some(beyond) = lines.get_mut(MOST_MATCHES_SHOWN) {
                *beyond = "…".into();
            }
            Err(NotApplied(format!(
                "{which} matches more than once in {path}, at lines {}. Give it more context",
                lines.join(", ")
            )))
        }
    }
}

/// Applies the splices. If two of them change one line, the error is that line's number.
pub fn splice(
    text: &Text,
    mut splices: Vec<Splice>,
    final_newline: bool,
) -> Result<Vec<u8>, usize> {
    splices.sort_by_key(|splice| (splice.at, splice.removed));
    let usual = text.usual_ending();
    let mut lines: Vec<Line> = Vec::with_capacity(text.lines.len());
    let mut done = 0;
    for splice in &splices {
        lines.extend(text.lines.get(done..splice.at).ok_or(splice.at + 1)?);
        done = splice.at + splice.removed;
        for (offset, added) in splice.added.iter().enumerate() {
            // In a file with mixed line endings, a new line gets the ending of the line that it
            // replaces or follows.
            let model = text.lines.get((splice.at + offset).min(done.saturating_sub(1)));
            lines.push(Line { text: added, ending: model.map_or(usual, |line| line.ending) });
        }
    }
    lines.extend(&text.lines[done..]);

    let mut bytes = text.bom.to_vec();
    for (index, line) in lines.iter().enumerate() {
        bytes.extend(line.text);
        bytes.extend(match (final_newline || index + 1 < lines.len(), line.is_ended()) {
            (true, false) => usual,
            (false, true) => b"",
            _ => line.ending,
        });
    }
    Ok(bytes)
}
