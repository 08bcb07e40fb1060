//! Where a run's passes are made: the lock that it holds on the work tree, and its private trees.

use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;

use anyhow::Result;

use super::{Measured, Observer, Setup};
use crate::archive::event::IsolationRecord;
use crate::workspace::{
    Access, Isolation, NeedsCopy, RunLock, Snapshot, SnapshotPlan, TreeLock, Workspace,
};

/// Makes a run, and makes it again in copies if its view proves to be unfit for the suite.
pub fn in_a_fit_mode(setup: &Setup, run: impl Fn() -> Result<Measured>) -> Result<Measured> {
    let first = run();
    let error = first.as_ref().map_or_else(Some, |measured| measured.stopped.as_ref());
    let Some(why) = error.and_then(|error| error.downcast_ref::<NeedsCopy>()) else { return first };
    setup.isolation.rule_out_views(why);
    if let Ok(abandoned) = first {
        fs_err::remove_dir_all(&abandoned.summary.context().archive)?;
    }
    run()
}

pub struct Trees<'a> {
    setup: &'a Setup,
    observer: &'a dyn Observer,
    /// The isolation mode, decided when the first tree is asked for.
    isolation: OnceCell<Isolation>,
    /// Only one of the two locks is held, and `release` drops the brief one.
    run_lock: Option<RunLock>,
    brief_lock: RefCell<Option<TreeLock>>,
}

/// What the jobs that run the test command work in.
pub enum TreeSource {
    WorkTree(RunLock),
    Snapshot(Snapshot),
}

impl<'a> Trees<'a> {
    /// A run that makes passes by the test command, with no `--jobs`, holds the lock to its end.
    /// Any other holds it until `release`.
    pub fn lock(setup: &'a Setup, by_command: bool, observer: &'a dyn Observer) -> Result<Self> {
        let whole_run = by_command && setup.jobs.is_none();
        let take = || RunLock::take(&setup.repo, setup.wait, &|text| observer.notice(text));
        let run_lock = whole_run.then(take).transpose()?;
        let brief_lock = (!whole_run).then(|| setup.lock(observer)).transpose()?;
        Ok(Self {
            setup,
            observer,
            isolation: OnceCell::new(),
            run_lock,
            brief_lock: brief_lock.into(),
        })
    }

    /// Drops the brief lock. A later snapshot takes the lock again.
    pub fn release(&self) {
        self.brief_lock.take();
    }

    fn isolation(&self) -> Result<Isolation> {
        if let Some(isolation) = self.isolation.get() {
            return Ok(isolation.clone());
        }
        let isolation = self.setup.isolation.decide(&self.setup.repo)?;
        self.observer.notice(&format!("isolation: {}", isolation.record()));
        Ok(self.isolation.get_or_init(|| isolation).clone())
    }

    pub fn record(&self) -> Option<IsolationRecord> {
        self.isolation.get().map(Isolation::record)
    }

    pub fn snapshot(&self, plan: &SnapshotPlan) -> Result<Snapshot> {
        let isolation = self.isolation()?;
        let brief_lock = self.brief_lock.borrow();
        match self.run_lock.as_ref().map(RunLock::held).or(brief_lock.as_ref()) {
            Some(held) => Snapshot::take(held, &isolation, plan),
            None => Snapshot::take(&self.setup.lock(self.observer)?, &isolation, plan),
        }
    }

    /// The tree for passes that mutate the `targets`, or that run beside other jobs.
    pub fn isolated(&self, targets: &[PathBuf]) -> Result<TreeSource> {
        match self.run_lock.clone() {
            Some(lock) if self.isolation()?.is_in_place() => Ok(TreeSource::WorkTree(lock)),
            _ => {
                let plan =
                    SnapshotPlan { name: "jobs", revision: None, build_caches: true, targets };
                self.snapshot(&plan).map(TreeSource::Snapshot)
            }
        }
    }

    /// The tree for passes with no mutant, which is the work tree if there is one job.
    pub fn plain(&self) -> Result<TreeSource> {
        match self.run_lock.clone().filter(|_| !self.setup.always_private) {
            Some(lock) => Ok(TreeSource::WorkTree(lock)),
            None => self.isolated(&[]),
        }
    }
}

impl TreeSource {
    /// One workspace for each job, but no more than `most`.
    pub fn workspaces(&self, setup: &Setup, most: usize, access: Access) -> Result<Vec<Workspace>> {
        let open = |job| match self {
            Self::WorkTree(lock) => Workspace::in_place(&setup.repo, lock.clone()),
            Self::Snapshot(snapshot) => snapshot.workspace(&format!("job-{job}"), access),
        };
        (1..=most.min(setup.jobs.unwrap_or(1) as usize)).map(open).collect()
    }

    pub fn is_private(&self) -> bool {
        matches!(self, Self::Snapshot(_))
    }
}
