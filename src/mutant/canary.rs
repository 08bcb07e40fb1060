//! The canary: a target broken on purpose, to show that the suite loads it.

use super::lines;
use crate::model::FileEdit;

/// `@` cannot begin a value in YAML, JSON or TOML, nor a statement in most languages; the brackets
/// close nothing; there is no `:` or `=` for make to read; and the openers at the end break PHP
/// and templates, which would pass the rest through as text.
const GARBAGE: &[u8] = b"@)]} truekill canary, this file is broken on purpose <?php ) {% <% {{\n";

/// The edit's target as a file that no language can build or load.
pub fn canary(edit: &FileEdit) -> FileEdit {
    // Go's build constraints are kept. Without them an excluded file would be compiled, and so seem
    // to be part of the suite.
    let constraints =
        lines::split(&edit.pristine).take_while(|line| !line.text.starts_with(b"package ")).filter(
            |line| line.text.starts_with(b"//go:build ") || line.text.starts_with(b"// +build "),
        );
    let mut mutated: Vec<u8> = constraints.flat_map(|line| [line.text, b"\n\n"].concat()).collect();
    mutated.extend(GARBAGE);
    FileEdit { path: edit.path.clone(), pristine: edit.pristine.clone(), mutated }
}
