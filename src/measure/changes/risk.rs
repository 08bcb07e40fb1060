//! Which tests a change may have weakened. A file may bear on any test, unless it is known not to.
//! Suspecting too many tests costs only time, since every lost kill is then measured at the base.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Change, Changes};
use crate::conventions::is_test_file;
use crate::language::{self, Language, Tests};
use crate::mutant::Named;
use crate::mutant::generated::Plan;

/// Files that no test run reads, unless the project or the command names them.
const PASSIVE_EXTENSIONS: [&str; 10] =
    ["adoc", "diff", "gif", "jpg", "markdown", "md", "patch", "png", "rst", "svg"];
const PASSIVE_STEMS: [&str; 11] = [
    ".editorconfig",
    ".gitignore",
    ".gitlab-ci",
    ".mailmap",
    "AUTHORS",
    "CHANGELOG",
    "CODEOWNERS",
    "COPYING",
    "LICENSE",
    "NOTICE",
    "README",
];
/// Prefixes of lines that may name a file but do not read it: comments and manifest keys.
const IDLE_MENTIONS: [&str; 6] = ["//", "# ", "readme", "license", "include =", "exclude ="];

#[derive(Debug, PartialEq, Eq)]
pub enum Risk {
    None,
    /// These tests, and no others.
    Tests(BTreeSet<Tests>),
    /// Any test, by way of this file.
    Any(PathBuf),
}

impl Changes {
    /// `named` and `plan` identify the code under test, whose changes its own mutants cover.
    pub fn risk(&self, command: &str, named: &[Named], plan: Option<&Plan>) -> Result<Risk> {
        let targets: HashSet<PathBuf> = named.iter().flat_map(Named::targets).collect();
        let is_product = |path: &Path| {
            let is_source = plan.is_some_and(|it| it.is_source(path) && !it.is_for_tests(path));
            (targets.contains(path) || is_source) && !is_test_file(path)
        };
        let (mut tests, mut passive) = (BTreeSet::new(), Vec::new());
        for change in &self.files {
            let Some(path) = change.paths().last() else { continue };
            let stays = change.new.is_some() && change.paths().all(|side| side == path);
            let language = language::ALL.iter().find(|it| stays && it.conventions().has_file(path));
            if change.paths().all(is_passive) {
                passive.extend(change.paths());
            } else if let Some(language) = language {
                match self.weakened(*language, change, path, is_product(path)) {
                    Some(found) => tests.extend(found),
                    None => return Ok(Risk::Any(path.into())),
                }
            } else if !(stays && is_product(path)) && named.iter().all(|it| it.path != path) {
                return Ok(Risk::Any(path.into()));
            }
        }
        Ok(match self.first_mentioned(&passive, command)? {
            Some(path) => Risk::Any(path.into()),
            None if tests.is_empty() => Risk::None,
            None => Risk::Tests(tests),
        })
    }

    /// The tests that the change to this file may have weakened. `None` stands for any test.
    fn weakened(
        &self,
        language: &dyn Language,
        change: &Change,
        path: &Path,
        is_product: bool,
    ) -> Option<Vec<Tests>> {
        let (old, new) = (change.old_text(&self.repo).ok()?, self.text(path)?);
        language.weakened(path, str::from_utf8(&old).ok()?, str::from_utf8(&new).ok()?, is_product)
    }

    /// The first of `paths` that the project or the command mentions, by name or by `*.extension`.
    /// A README with doctests is an example.
    fn first_mentioned<'p>(&self, paths: &[&'p Path], command: &str) -> Result<Option<&'p Path>> {
        let words = |path: &Path| {
            let name = path.file_name().map(|name| name.to_string_lossy().into_owned());
            name.into_iter().chain(path.extension().map(|it| format!("*.{}", it.display())))
        };
        let wanted: BTreeSet<String> = paths.iter().flat_map(|path| words(path)).collect();
        let mut lines = self.repo.lines_with(&wanted)?;
        lines.retain(|(file, line)| {
            let line = line.trim_start();
            !is_passive(file) && !IDLE_MENTIONS.iter().any(|start| line.starts_with(start))
        });
        let lines = || lines.iter().map(|(_, line)| line.as_str()).chain([command]);
        let is_mentioned = |word: String| lines().any(|line| line.contains(&word));
        Ok(paths.iter().copied().find(|path| words(path).any(is_mentioned)))
    }
}

fn is_passive(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    let is_text = ["", "txt", "yml"].contains(&&*extension);
    let is_passive = PASSIVE_EXTENSIONS.contains(&&*extension)
        || (is_text && PASSIVE_STEMS.iter().any(|known| stem.starts_with(known)));
    path.starts_with(".github/workflows") || (is_passive && !is_test_file(path))
}
