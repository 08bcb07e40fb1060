//! Named mutants, made ready to be judged by the test command.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::Setup;
use super::batch::{Batch, Entry, State, key, module_of};
use super::trees::{TreeSource, Trees};
use crate::archive::event::{MutantEvent, Origin, Source};
use crate::execute::Executor;
use crate::execute::command::{CommandExecutor, Suite};
use crate::model::{FileEdit, Judgement, TestId, Verdict};
use crate::mutant::{Delta, Named, NotApplied, Targets, describe};
use crate::schedule::Candidate;
use crate::workspace::{Access, Snapshot, refuse_dirty};

/// A mutant, and what it does to the tree as it is now.
pub struct Anchored {
    pub named: Named,
    pub edits: Result<Delta, NotApplied>,
    pub event: MutantEvent,
}

/// The caller holds the lock, since another run's mutant would look like an edit.
pub fn anchor(setup: &Setup, mutants: &[Named]) -> Result<Vec<Anchored>> {
    if !setup.allow_dirty {
        let targets: Vec<PathBuf> = mutants.iter().flat_map(Named::targets).collect();
        refuse_dirty(&setup.repo, &targets)?;
    }
    anchor_in(setup, setup.repo.root(), mutants)
}

/// Anchors the mutants in the tree at `root`. The mutants of one target share its bytes.
pub fn anchor_in<'m>(
    setup: &Setup,
    root: &Path,
    mutants: impl IntoIterator<Item = &'m Named>,
) -> Result<Vec<Anchored>> {
    let mut targets = Targets::default();
    let anchor = |named: &Named| {
        let edits = setup.edits_of(named, root)?;
        let event = event(named, edits.as_deref().ok());
        Ok(Anchored { named: named.clone(), edits: edits.map(|it| targets.delta(it)), event })
    };
    mutants.into_iter().map(anchor).collect()
}

fn event(named: &Named, edits: Option<&[FileEdit]>) -> MutantEvent {
    let Named { name, expected, why, definition, .. } = named.clone();
    let target = named.targets().first().map(|path| path.display().to_string());
    let mut event = MutantEvent {
        name,
        origin: Origin::Named,
        file: target.unwrap_or_default(),
        span: None,
        replacement: None,
        diff: String::new(),
        definition: Some(definition),
        family: None,
        description: None,
        function: None,
        expected,
        why,
        unchanged: false,
    };
    if let Some(edits) = edits {
        let change = describe(edits);
        (event.file, event.diff) = (change.file, change.diff);
        (event.span, event.replacement) = (Some(change.span), Some(change.replacement));
    }
    event
}

impl Anchored {
    pub fn declared_killers(&self) -> impl Iterator<Item = TestId> {
        self.named.killed_by.iter().map(|name| TestId::named(name))
    }

    fn entry(&self) -> Entry {
        let state = match &self.edits {
            Err(why) => State::Settled(Judgement::unmeasured(Verdict::NotApplied, why.to_string())),
            Ok(edits) => {
                let targets: Vec<_> =
                    edits.targets().map(|(path, _)| path.to_string_lossy()).collect();
                State::Open(Candidate {
                    key: key(&self.named.name),
                    try_first: self.declared_killers().collect(),
                    declared: !self.named.killed_by.is_empty(),
                    reach: None,
                    canary: Some(key(&targets.join("\0"))),
                    module: module_of(&self.event.file),
                    function: String::new(),
                    own_build: false,
                })
            }
        };
        Entry { mutant: self.event.clone(), state }
    }
}

pub fn batch(
    setup: &Setup,
    mutants: Vec<Anchored>,
    catalogue: usize,
    trees: &Trees,
) -> Result<Batch> {
    let entries = mutants.iter().map(Anchored::entry).collect();
    let edits: Vec<_> =
        mutants.into_iter().map(|mutant| mutant.edits.unwrap_or_default()).collect();
    let texts: BTreeMap<_, _> = edits.iter().flat_map(Delta::targets).collect();
    let targets: Vec<PathBuf> = texts.keys().map(PathBuf::from).collect();
    let sources = (texts.into_iter())
        .map(|(path, bytes)| Source {
            file: path.display().to_string(),
            text: String::from_utf8_lossy(bytes).into_owned(),
        })
        .collect();
    let applying = edits.iter().filter(|edits| edits.targets().next().is_some()).count();
    let cases = applying * setup.suite.conditions.profiles.len();
    let source = (cases > 0).then(|| trees.isolated(&targets)).transpose()?;
    let executors = source.map(|source| executors(setup, &source, edits.into(), cases));
    let executors = executors.transpose()?.unwrap_or_default();
    Ok(Batch {
        sources,
        entries,
        catalogue: catalogue as u64,
        executors: executors.into_iter().map(|job| Box::new(job) as Box<dyn Executor>).collect(),
        has_build: setup.suite.build.is_some(),
        ..Batch::default()
    })
}

/// A batch with one job, which works in a snapshot of another revision.
pub fn batch_in(setup: &Setup, mutants: Vec<Anchored>, snapshot: Snapshot) -> Result<Batch> {
    let entries = mutants.iter().map(Anchored::entry).collect();
    let edits = mutants.into_iter().map(|mutant| mutant.edits.unwrap_or_default()).collect();
    let jobs = executors(setup, &TreeSource::Snapshot(snapshot), edits, 1)?;
    let executors = jobs.into_iter().map(|job| Box::new(job) as Box<dyn Executor>).collect();
    Ok(Batch { entries, executors, has_build: setup.suite.build.is_some(), ..Batch::default() })
}

/// One executor for each job, but no more than `most`.
pub fn executors(
    setup: &Setup,
    source: &TreeSource,
    edits: Arc<[Delta]>,
    most: usize,
) -> Result<Vec<CommandExecutor>> {
    executors_of(&setup.suite, setup, source, edits, most)
}

/// Like `executors`, for a suite other than the setup's.
pub fn executors_of(
    suite: &Suite,
    setup: &Setup,
    source: &TreeSource,
    edits: Arc<[Delta]>,
    most: usize,
) -> Result<Vec<CommandExecutor>> {
    let executor =
        |(job, workspace)| CommandExecutor::new(suite.clone(), edits.clone(), job, workspace);
    source.workspaces(setup, most, Access::Nothing)?.into_iter().enumerate().map(executor).collect()
}
