//! Named mutants, without git or a suite.

mod catalogue;
mod changed;
mod drift;
mod headers;
mod patches;
mod replacing;
mod scripts;
mod targets;
mod writing;

use std::fmt::Debug;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::TempDir;

use super::*;
use crate::model::{Expectation, FileEdit, Position};

/// Checks every case, and fails with all that differ.
#[track_caller]
fn table<I: Debug + Copy, O: Debug + PartialEq<E>, E: Debug>(
    cases: &[(I, E)],
    result: impl Fn(I) -> O,
) {
    let wrong = cases.iter().filter_map(|(input, expected)| {
        let got = result(*input);
        (got != *expected).then(|| format!("{input:?}\n  gives {got:?}\n    not {expected:?}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "\n{wrong}");
}

/// A directory with these files. A `*` after a path makes it executable.
fn tree(files: &[(&str, &str)]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = root.path().join(name.trim_end_matches('*'));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        if name.ends_with('*') {
            fs::set_permissions(path, fs::Permissions::from_mode(0o750)).unwrap();
        }
    }
    root
}

/// The mutants in `m/`, where a script's target is `x`.
fn catalogue(root: &TempDir) -> anyhow::Result<Catalogue> {
    Catalogue::read(root.path(), Path::new("m"), Some(Path::new("x")))
}

fn text(bytes: impl AsRef<[u8]>) -> String {
    String::from_utf8_lossy(bytes.as_ref()).into_owned()
}

/// A result or its error, up to the end of the first sentence.
fn said<E: ToString>(result: Result<String, E>) -> String {
    result.unwrap_or_else(|error| {
        let error = error.to_string();
        error.split(". ").next().unwrap().split(".\n").next().unwrap().to_owned()
    })
}

/// A directory with the target `src/x`, and the patch read against it.
fn load(target: &[u8], patch: &[u8]) -> anyhow::Result<(TempDir, Named)> {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join("src")).unwrap();
    fs::write(root.path().join("src/x"), target).unwrap();
    fs::write(root.path().join("m.patch"), patch).unwrap();
    let named = Named::patch(root.path(), "m".into(), "m.patch".into(), patch)?;
    Ok((root, named))
}

fn apply(target: &[u8], patch: &[u8]) -> Result<Vec<u8>, String> {
    let (root, named) = load(target, patch).map_err(|error| error.to_string())?;
    let edits = named
        .edits(root.path(), &|_| crate::process::Supervisor::start())
        .map_err(|error| error.to_string())?;
    Ok(edits.map_err(|why| why.to_string())?.remove(0).mutated)
}

fn hunks(body: &str) -> Vec<u8> {
    format!("--- a/src/x\n+++ b/src/x\n{body}").into_bytes()
}

fn edit(pristine: &[u8], mutated: &[u8]) -> FileEdit {
    FileEdit { path: "src/x".into(), pristine: pristine.into(), mutated: mutated.into() }
}
