//! The tests that a file, a glob or a change stands for. One run of the suite lists them all.

mod source;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use globset::{GlobBuilder, GlobMatcher};

use super::recorder::stop_if_void;
use super::trees::Trees;
use super::{Observer, Setup, named};
use crate::conventions::{is_code, is_test_file};
use crate::execute::Executor;
use crate::model::{
    Condition, ConditionSet, Order, PassOutcome, Purpose, Request, Selection, Subject, TestId,
    counted, normalised,
};
use crate::mutant::changed_files;
use source::Source;

/// The names for `--test`, with each file, folder and glob replaced by the tests that it holds.
pub fn expanded(setup: &Setup, typed: &[String], observer: &dyn Observer) -> Result<Vec<String>> {
    let all_files = if typed.is_empty() { Vec::new() } else { setup.repo.files()?.0 };
    let (mut listed, mut names) = (None, Vec::new());
    for word in typed {
        let files = files_named(setup.repo.root(), &all_files, word);
        let glob = matcher(word, false).filter(|_| word.contains('*'));
        if files.is_empty() && glob.is_none() {
            names.push(word.clone());
            continue;
        }
        let all = match &listed {
            Some(all) => all,
            None => listed.insert(list(setup, observer)?),
        };
        let Some(all) = all else {
            ensure!(files.is_empty() || !word.contains(['/', '.']), unnamed(setup));
            names.push(word.clone());
            continue;
        };
        let sources = files.iter().filter_map(|file| Source::read(setup.repo.root(), file));
        let mut found = BTreeSet::from_iter(sources.flat_map(|source| source.tests(all)));
        // A test's own name may look like a glob or a file.
        if all.iter().any(|test| *test.name == **word) {
            found = all.iter().filter(|test| *test.name == **word).collect();
        } else if let Some(glob) = glob.filter(|_| found.is_empty()) {
            let leaf = |test: &TestId| source::leaf(&test.name).to_owned();
            found.extend(
                all.iter().filter(|it| glob.is_match(&*it.name) || glob.is_match(leaf(it))),
            );
        }
        // A folder may share its name with the tests that a runner's filter would find.
        ensure!(
            !found.is_empty() || files.is_empty() || !word.contains(['/', '.']),
            "--test {word} stands for none of the {} that ran",
            counted(all.len(), "test")
        );
        names.extend(found.is_empty().then(|| word.clone()));
        names.extend(found.into_iter().map(|test| typed_name(test, all)));
    }
    Ok(names)
}

/// The names of the tests that the working tree adds or alters.
pub fn changed_since(
    setup: &Setup,
    revision: &str,
    observer: &dyn Observer,
) -> Result<Vec<String>> {
    let mut changed = changed_files(&setup.repo.diff_since(revision)?)?;
    changed.retain(|file| file.new.as_deref().is_some_and(|it| is_code(it) || is_test_file(it)));
    let all = if changed.is_empty() {
        Vec::new()
    } else {
        list(setup, observer)?.with_context(|| unnamed(setup))?
    };
    let mut found = BTreeSet::new();
    for file in &changed {
        let source = file.new.as_ref().and_then(|path| Source::read(setup.repo.root(), path));
        let edits = Vec::from_iter(file.hunks.iter().flat_map(|hunk| hunk.edits()));
        found.extend(source.iter().flat_map(|source| source.altered(&all, &edits)));
    }
    observer.notice(&format!("{} added or altered since {revision}", counted(found.len(), "test")));
    Ok(found.into_iter().map(|test| typed_name(test, &all)).collect())
}

fn matcher(glob: &str, is_of_paths: bool) -> Option<GlobMatcher> {
    Some(GlobBuilder::new(glob).literal_separator(is_of_paths).build().ok()?.compile_matcher())
}

/// The files that `word` names, relative to the current folder or else to the root.
fn files_named<'a>(root: &Path, files: &'a [PathBuf], word: &str) -> Vec<&'a PathBuf> {
    let here = std::env::current_dir().unwrap_or_default();
    let matching = |base: &Path| -> Option<Vec<&'a PathBuf>> {
        let path = normalised(&base.join(word)).strip_prefix(root).ok()?.to_owned();
        let anywhere = if word.contains('/') { path.clone() } else { Path::new("**").join(word) };
        let glob = anywhere.to_str().and_then(|glob| matcher(glob, true));
        let is_named = |file: &&PathBuf| {
            file.starts_with(&path) || glob.as_ref().is_some_and(|glob| glob.is_match(file))
        };
        Some(Vec::from_iter(files.iter().filter(is_named))).filter(|found| !found.is_empty())
    };
    matching(&here).or_else(|| matching(root)).unwrap_or_default()
}

/// The test's name for `--test`, with its group if another test has the same name.
fn typed_name(test: &TestId, all: &[TestId]) -> String {
    let namesakes = all[all.partition_point(|other| other.name < test.name)..].iter().take(2);
    match namesakes.filter(|other| other.name == test.name).count() {
        2 if !test.group.is_empty() => format!("{} in {}", test.name, test.group),
        _ => test.to_string(),
    }
}

/// Every test that the suite runs under its first profile, sorted. `None` if the runner names only
/// failures.
fn list(setup: &Setup, observer: &dyn Observer) -> Result<Option<Vec<TestId>>> {
    let trees = Trees::lock(setup, true, observer)?;
    let source = trees.plain()?;
    trees.release();
    observer.preparing("running the suite once, to list its tests");
    let mut executors = named::executors(setup, &source, [].into(), 1)?;
    let mut executor = executors.pop().context("there is no job to list the tests in")?;
    let mut run_under = |conditions: ConditionSet| {
        let profile = &mut executor.conditions_mut().profiles[0];
        *profile = profile.under(&conditions);
        executor.run(&Request {
            id: 0,
            subject: Subject::Control,
            profile: 0,
            selection: Selection::Whole,
            purpose: Purpose::Control,
            seed: setup.seed.unwrap_or(1),
            stop_at_failure: false,
        })
    };
    // Some runners name the tests that pass only when they are given an order.
    let pass = run_under(ConditionSet::NONE).and_then(|pass| match pass.outcome.result() {
        Some(result) if !result.passes_named => {
            run_under(ConditionSet::NONE.with(Condition::Order, Order::Declared))
        }
        _ => Ok(pass),
    });
    let pass = Box::new(executor).close().and(pass)?;
    stop_if_void(&pass)?;
    let command = &setup.suite.command;
    let PassOutcome::Completed(result) = pass.outcome else {
        let why = pass.detail.unwrap_or_else(|| "it did not run to its end".into());
        bail!("cannot list the tests with `{command}`: {why}");
    };
    if result.red {
        observer
            .notice("warning: that run was red, and a runner that stops there lists too few tests");
    }
    let mut all = result.passed;
    all.extend(result.failed.into_iter().map(|failure| failure.test));
    all.sort();
    Ok(Some(all).filter(|_| result.passes_named))
}

fn unnamed(setup: &Setup) -> String {
    format!(
        "`{}` does not name the tests that pass, so they cannot be chosen by file or by change. Give \
         the runner its flag for verbose output",
        setup.suite.command
    )
}
