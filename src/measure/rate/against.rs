//! Another revision beside the working tree: each job also gets a private tree of that revision.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::Rating;
use super::canary::Check;
use crate::conventions::{is_code, is_test_file};
use crate::execute::command::CommandExecutor;
use crate::execute::{Executor, Pass};
use crate::measure::trees::{TreeSource, Trees};
use crate::measure::{Setup, named};
use crate::model::{FileEdit, Request};
use crate::mutant::{Named, changed_files};
use crate::repo::Repo;
use crate::workspace::{Snapshot, SnapshotPlan};

const MOST_BROKEN: usize = 200;

/// The revision that a profile names.
pub struct Revision {
    profile: usize,
    commit: String,
    snapshot: Snapshot,
}

/// `None` if no profile names a revision.
pub fn snapshot(setup: &Setup, rating: &Rating, trees: &Trees) -> Result<Option<Revision>> {
    let mut profiles = setup.suite.conditions.profiles.iter().enumerate();
    let Some((profile, commit)) = profiles.find_map(|(i, p)| Some((i, p.revision.clone()?))) else {
        return Ok(None);
    };
    let targets = &rating.mutant.as_ref().map(Named::targets).unwrap_or_default();
    let plan =
        SnapshotPlan { name: "against", revision: Some(&commit), build_caches: true, targets };
    Ok(Some(Revision { profile, snapshot: trees.snapshot(&plan)?, commit }))
}

impl Revision {
    /// One executor for each job, in a private tree of the revision.
    pub fn executors(
        self,
        setup: &Setup,
        rating: &Rating,
        checks: &mut Vec<Check>,
    ) -> Result<Vec<CommandExecutor>> {
        let Self { profile, commit, snapshot } = self;
        let mut edits = vec![match &rating.mutant {
            None => Vec::new(),
            Some(mutant) => setup
                .edits_of(mutant, snapshot.dir())?
                .map_err(|why| anyhow!("{} does not apply at {commit:.12}: {why}", mutant.name))?,
        }];
        edits.extend(to_break(&setup.repo, &commit, snapshot.dir())?);
        let what = format!("the code of {commit:.12}");
        checks.push(Check { profile, tries: (1..edits.len()).collect(), what });
        named::executors(
            setup,
            &TreeSource::Snapshot(snapshot),
            edits.into_iter().map(Into::into).collect(),
            usize::MAX,
        )
    }
}

/// A job that makes each pass in the working tree or in the other revision, as its profile says.
pub fn pair(
    setup: &Setup,
    own: Box<dyn Executor>,
    other: Option<CommandExecutor>,
) -> Box<dyn Executor> {
    let Some(other) = other else { return own };
    let profiles = &setup.suite.conditions.profiles;
    let theirs = profiles.iter().map(|profile| profile.revision.is_some()).collect();
    Box::new(Both { own, other: Box::new(other), theirs })
}

/// The files for the canary to break: first the code that differs from the working tree's, then all
/// code, in case the suite does not load the first set.
/// Tests are spared, since a copy runs its own tests even where it imports the original's code.
fn to_break(repo: &Repo, commit: &str, copy: &Path) -> Result<Vec<Vec<FileEdit>>> {
    let changed = repo.diff_since(commit).and_then(|diff| changed_files(&diff)).unwrap_or_default();
    let changed: Vec<PathBuf> = changed.into_iter().filter_map(|file| file.old).collect();
    let edits = |paths: Vec<PathBuf>| -> Vec<FileEdit> {
        let read = |path: PathBuf| {
            copy.join(&path).symlink_metadata().ok().filter(fs::Metadata::is_file)?;
            let pristine = fs::read(copy.join(&path)).ok()?;
            Some(FileEdit { path, mutated: pristine.clone(), pristine })
        };
        let code = paths.into_iter().filter(|path| is_code(path) && !is_test_file(path));
        code.filter_map(read).take(MOST_BROKEN).collect()
    };
    let mut sets = vec![edits(changed), edits(repo.files()?.0)];
    sets.dedup();
    sets.retain(|set| !set.is_empty());
    Ok(sets)
}

struct Both {
    own: Box<dyn Executor>,
    other: Box<dyn Executor>,
    /// For each profile, whether it runs the other revision.
    theirs: Vec<bool>,
}

impl Executor for Both {
    fn run(&mut self, request: &Request) -> Result<Pass> {
        if self.theirs[request.profile] { &mut self.other } else { &mut self.own }.run(request)
    }

    fn can_narrow(&self) -> bool {
        self.own.can_narrow() && self.other.can_narrow()
    }

    fn warnings(&mut self) -> Result<Vec<String>> {
        self.own.warnings()
    }

    fn close(self: Box<Self>) -> Result<()> {
        let other = self.other.close();
        self.own.close().and(other)
    }
}
