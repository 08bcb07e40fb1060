//! Patches and the headers of scripts: reading, anchoring, applying and writing them again.

use std::path::Path;

use super::{halves, with_crlf};
use crate::model::FileEdit;
use crate::model::text_file::{BOM, decode};
use crate::mutant::internals::{Hunk, apply, carry_over, parse, with_killers};
use crate::mutant::{Header, changed_files, compose, describe, unified_diff};

pub fn check(input: &[u8]) {
    let (saved, target) = halves(input);
    let _ = changed_files(saved);
    let text = decode(saved);
    let killers = vec!["a test".to_owned()];
    let recorded = |header| Header { killed_by: killers.clone(), ..header };
    if let Ok(header) = Header::of_script(&text) {
        let again = Header::of_script(&with_killers(&text, None, &killers));
        assert_eq!(again.unwrap(), recorded(header));
    }

    let Ok(patch) = parse(&text) else { return };
    let again = parse(&with_killers(&text, Some(patch.header_lines), &killers));
    assert_eq!(again.unwrap().header, recorded(patch.header));
    let crlf = parse(&with_crlf(&text)).unwrap();
    assert_eq!(crlf.files.len(), patch.files.len());
    for (file, crlf) in patch.files.iter().zip(&crlf.files) {
        let pristine = target.map_or_else(|| anchors(&file.hunks), <[u8]>::to_vec);
        let mutated = apply(Path::new("x"), &pristine, &file.hunks);
        assert_eq!(apply(Path::new("x"), &pristine, &crlf.hunks), mutated);
        match mutated {
            Ok(mutated) => {
                check_edit(FileEdit { path: "x".into(), pristine, mutated }, &file.hunks)
            }
            Err(_) => drop(carry_over(&pristine, &file.hunks)),
        }
    }
}

/// A target in which the hunks are likely to find their places.
fn anchors(hunks: &[Hunk]) -> Vec<u8> {
    hunks.iter().flat_map(|hunk| &hunk.old).flat_map(|line| [line, &b"\n"[..]].concat()).collect()
}

fn check_edit(edit: FileEdit, hunks: &[Hunk]) {
    let edits = [edit];
    let [FileEdit { pristine, mutated, .. }] = &edits;
    let span = describe(&edits).span;
    assert!(span.start <= span.end);
    assert_eq!(changed_files(&unified_diff(&edits)).unwrap().len(), 1);

    // Endings and a BOM follow the target, so a patch cannot say all that becomes of them.
    let is_plain =
        |text: &[u8]| !text.contains(&b'\r') && memchr::memmem::find(text, BOM).is_none();
    if !is_plain(pristine) || !is_plain(mutated) || pristine == mutated {
        return;
    }
    let lines = pristine.split_inclusive(|&byte| byte == b'\n');
    let lines: Vec<&[u8]> = lines.map(|line| line.strip_suffix(b"\n").unwrap_or(line)).collect();
    for anchor in hunks.iter().map(Hunk::anchor) {
        let starts = (0..=lines.len()).filter(|&start| lines[start..].starts_with(&anchor));
        assert_eq!(starts.count(), 1);
    }
    compose(&Header::default(), &edits).unwrap();
}
