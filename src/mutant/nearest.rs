//! Finds the place that most resembles an anchor which no longer matches, and shows how they differ.

use std::borrow::Cow;
use std::collections::HashMap;

use super::lines::Text;
use super::patch::Hunk;

/// Limits on the search, whose cost is otherwise the anchor's length times the file's.
const MOST_ANCHOR_LINES: usize = 200;
const MOST_BYTES_COMPARED: usize = 160;
const SHORTLIST: usize = 20;

const MOST_DIFFERENCES_SHOWN: usize = 3;
/// Below this mean likeness, from 0 to 1, a place is no candidate.
const LEAST_LIKENESS: f64 = 0.3;

/// The index of the line at which the hunk's nearest candidate begins.
pub fn of_hunk(text: &Text, hunk: &Hunk) -> Option<usize> {
    find(text, &hunk.old, hunk.splices.first().map_or(0, |splice| splice.at))
}

/// Like `of_hunk`, for any `anchor` lines. The line at index `changed` matters most.
pub fn find(text: &Text, anchor: &[Vec<u8>], changed: usize) -> Option<usize> {
    let anchor = &anchor[..anchor.len().min(MOST_ANCHOR_LINES)];
    let mut places: HashMap<&[u8], Vec<usize>> = HashMap::new();
    for (index, line) in text.lines.iter().enumerate() {
        places.entry(line.text.trim_ascii()).or_default().push(index);
    }
    // Each line of the anchor votes for the starting lines at which it would match. A rare line has
    // more weight.
    let mut votes = vec![0.0; text.lines.len()];
    for (offset, line) in anchor.iter().enumerate() {
        let found = places.get(line.trim_ascii()).map_or(&[][..], Vec::as_slice);
        for index in found {
            votes[index.saturating_sub(offset)] += 1.0 / found.len() as f64;
        }
    }
    let key = changed.min(anchor.len().checked_sub(1)?);
    for (index, line) in text.lines.iter().enumerate().skip(key) {
        votes[index - key] += likeness(&anchor[key], line.text);
    }

    let mut starts: Vec<usize> = (0..votes.len()).collect();
    starts.sort_by(|&a, &b| votes[b].total_cmp(&votes[a]));
    let mean_likeness = |start: usize| {
        let pairs = anchor.iter().zip(&text.lines[start..]);
        pairs.map(|(old, line)| likeness(old, line.text)).sum::<f64>() / anchor.len() as f64
    };
    let scored = starts.into_iter().take(SHORTLIST).map(|start| (start, mean_likeness(start)));
    scored
        .filter(|&(_, score)| score >= LEAST_LIKENESS)
        .min_by(|a, b| (b.1 + votes[b.0]).total_cmp(&(a.1 + votes[a.0])))
        .map(|(start, _)| start)
}

/// The rest of the "matches nothing" error: the closest place, with its lines beside the patch's.
pub fn explain(text: &Text, hunk: &Hunk) -> String {
    let Some(start) = of_hunk(text, hunk) else {
        return ", and nothing there resembles it".into();
    };
    let mut shown = format!(". The nearest candidate is at line {}:", start + 1);
    let beside = |(offset, old)| (start + offset, old, text.lines.get(start + offset));
    let differing = hunk.anchor().into_iter().enumerate().map(beside);
    let differing = differing.filter(|(_, old, line)| line.is_none_or(|line| line.text != *old));
    for (index, old, line) in differing.take(MOST_DIFFERENCES_SHOWN) {
        let number = format!("line {}", index + 1);
        shown += &format!("\n  {:>10} | {}", "patch", excerpt(old));
        let Some(line) = line else {
            return shown + "\n  (the file ends before this line)";
        };
        shown += &format!("\n  {number:>10} | {}", excerpt(line.text));
        let solid = |text: &[u8]| -> Vec<u8> {
            text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
        };
        if solid(old) == solid(line.text) {
            shown += "\n  (these differ only in white space)";
        } else if str::from_utf8(old).is_ok() != str::from_utf8(line.text).is_ok() {
            shown += "\n  (only one of these is UTF-8: save the patch in the target's encoding)";
        }
    }
    shown
}

pub fn excerpt(line: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(&line[..line.len().min(MOST_BYTES_COMPARED)])
}

pub fn likeness(a: &[u8], b: &[u8]) -> f64 {
    strsim::sorensen_dice(&excerpt(a.trim_ascii()), &excerpt(b.trim_ascii()))
}
