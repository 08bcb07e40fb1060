//! Writes the tests that killed a mutant into its `Killed-by:` headers.

use std::path::Path;

use anyhow::{Context, Result};

use super::folder::LIMIT_MIB;
use super::header::{Key, ends_why, key_named, split_comment};
use super::{Header, lines, patch};
use crate::model::text_file::{decode, read_limited};
use crate::model::write_over;

/// True if the patch or script at `path` changed.
pub fn record(root: &Path, path: &Path, is_patch: bool, tests: &[String]) -> Result<bool> {
    let fits_a_line = |test: &&String| !test.contains(['\n', '\r']);
    let tests: Vec<String> = tests.iter().filter(fits_a_line).cloned().collect();
    // Read again, so that an edit made during the run is kept.
    let saved = read_limited(&root.join(path), path, LIMIT_MIB)?;
    let text = decode(&saved);
    if tests.is_empty() || text.contains(&0) {
        return Ok(false);
    }
    let read = if is_patch {
        patch::parse(&text).map(|patch| (patch.header, Some(patch.header_lines)))
    } else {
        Header::of_script(&text).map(|header| (header, None))
    };
    let (header, patch_header) = read.map_err(|fault| fault.in_file(path))?;
    if header.killed_by == tests {
        return Ok(false);
    }
    write_over(&root.join(path), &with_killers(&text, patch_header, &tests))
        .with_context(|| format!("cannot record the killers in {}", path.display()))?;
    Ok(true)
}

/// `definition` with these `Killed-by:` headers in place of its own. `patch_header` is the number
/// of lines above a patch's diff, and `None` for a script.
pub fn with_killers(definition: &[u8], patch_header: Option<usize>, tests: &[String]) -> Vec<u8> {
    let ending = lines::usual_ending(definition);
    let mut lines: Vec<Vec<u8>> = Vec::new();
    let (mut place, mut mark, mut previous) = (None, None, None);
    for (index, line) in lines::split(definition).enumerate() {
        let text = String::from_utf8_lossy(line.text);
        let field = match patch_header {
            Some(end) => (index < end).then_some(("", &*text)),
            None => split_comment(&text),
        };
        let key = field.and_then(|(_, field)| key_named(field.split_once(':')?.0));
        if let Some((its_mark, field)) = field {
            // The comment marker comes from the first comment. A `#!` line does not count as one.
            mark = mark.or((!text.starts_with("#!")).then_some(its_mark));
            // In a commit message, prose that followed a removed header would become part of the
            // `Why:`.
            let is_prose = patch_header.is_some() && key.is_none() && !ends_why(field.trim());
            if is_prose && previous == Some(Key::KilledBy) {
                lines.push(ending.to_vec());
            }
        }
        if key != Some(Key::KilledBy) {
            lines.push([line.text, line.ending].concat());
        }
        if key.is_some_and(|key| key != Key::Why) {
            place = Some(lines.len());
        }
        previous = key;
    }

    let place = place.unwrap_or(usize::from(definition.starts_with(b"#!")));
    if let Some(above) = lines[..place].last_mut().filter(|line| !line.ends_with(b"\n")) {
        above.extend(ending);
    }
    let prefix = match patch_header {
        Some(_) => String::new(),
        None => format!("{} ", mark.unwrap_or("#")),
    };
    let added =
        tests.iter().map(|test| [format!("{prefix}Killed-by: {test}").as_bytes(), ending].concat());
    lines.splice(place..place, added);
    lines.concat()
}
