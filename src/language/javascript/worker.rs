//! Runs tests in warm processes, without letting what ran before decide a verdict.
//!
//! A warm run counts only if it ends as expected: it passes, or it repeats a failure that the same
//! test has shown with the same mutant in newly loaded modules. All tests together, which every
//! survivor meets, always get new modules. A test that fails with no mutant is given what it needs
//! once, and is never retried after that, since a retried control would make a flake look like a kill.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::Result;

use super::group::{Group, Key, Setting};
use super::invocation::Runner;
use super::job::{Attempt, Attempted, Job, Site};
use super::protocol::Freshness::{Modules, Process, Warm};
use super::protocol::Request;
use super::server::Deadlines;
use crate::execute::switched::{Ending, Guard, Limits, LruCache, Ran, Switched, TestRun, Worker};
use crate::workspace::{Reset, Workspace};

/// How often a setting must fail before a test is taken to need a costlier setting.
const TRIES: u32 = 3;

pub struct Suite {
    pub site: Site,
    pub groups: Vec<Group>,
    /// By mutant: the id under which its condition is tallied.
    pub conditions: Vec<Option<usize>>,
}

pub struct NodeWorker {
    job: Job,
    suite: Arc<Suite>,
    /// What has failed with the latest mutant in new modules, by profile and group.
    failures: LruCache<HashSet<(usize, usize, Key)>>,
    /// Whether this worker has made an attempt since the engine's last reset.
    is_used: bool,
}

fn passed(attempted: &Attempted) -> bool {
    attempted.ran.ending == Ending::Passed
}

impl NodeWorker {
    pub fn new(job: Job, suite: Arc<Suite>) -> Self {
        Self { job, suite, failures: LruCache::new(1), is_used: false }
    }

    fn attempt(&mut self, run: &TestRun, setting: Setting) -> Result<Attempted> {
        let Suite { site, groups, conditions } = &*self.suite;
        let (group, Limits { guard, wall, .. }) = (&groups[run.group], run.limits);
        let mutant = if let Switched::On(mutant) = run.switched { Some(mutant) } else { None };
        let number = |id: Option<usize>| id.map_or(-1, |id| id as i64);
        let request = Request {
            bail: mutant.is_some() && setting != Setting::AfterEarlier,
            counts_load: self.setting(run) != Setting::Anew(Warm),
            mutant: number(mutant),
            condition: number(mutant.and_then(|mutant| conditions[mutant])),
            records: run.switched == Switched::Recording,
            // A test that was measured warm may have to fill caches, or follow a load.
            loops: guard.loops.saturating_add(10 * group.cost.loops),
            looping_micros: guard.looping_cpu.as_micros() as u64,
            seed: run.seed.to_string(),
            ..group.request(run.tests, setting)
        };
        let deadlines = Deadlines {
            to_load: wall.max(Duration::from_secs(10)) + 5 * group.longest_start,
            to_run: &|freshness| if freshness == Warm { wall } else { wall + group.cost.elapsed },
        };
        if std::mem::replace(&mut self.is_used, true) {
            self.job.reset(Reset::Leftovers)?;
        }
        let (invocation, names) = (group.invocation, group.names(run.tests));
        self.job
            .attempt(site, Attempt { invocation, profile: run.profile, request, names, deadlines })
    }

    fn group(&self, run: &TestRun) -> &Group {
        &self.suite.groups[run.group]
    }

    fn settled(&self, run: &TestRun) -> Option<Setting> {
        let group = self.group(run);
        match self.suite.site.invocations[group.invocation].runner {
            Runner::Node => Some(Setting::Anew(Process)),
            _ if group.was_red(run.tests) => Some(Setting::Anew(Modules)),
            _ => group.settings().get(&group.key(run.tests)).copied(),
        }
    }

    fn setting(&self, run: &TestRun) -> Setting {
        let is_one = self.group(run).key(run.tests).0.is_some();
        self.settled(run).unwrap_or(Setting::Anew(if is_one { Warm } else { Modules }))
    }

    /// Whether the run's tests pass with no mutant. This run is not reported to the engine.
    fn passes_alone(&mut self, run: &TestRun, setting: Setting) -> Result<bool> {
        let limits = Limits { guard: Guard::NONE, ..run.limits };
        Ok(passed(&self.attempt(&TestRun { switched: Switched::Off, limits, ..*run }, setting)?))
    }

    /// Finds the cheapest setting in which the tests pass with no mutant, and runs them in it.
    fn settle(&mut self, run: &TestRun) -> Result<Attempted> {
        let (suite, mut in_new_processes) = (Arc::clone(&self.suite), 0);
        let group = &suite.groups[run.group];
        let key = group.key(run.tests);
        let setting = 'found: {
            for _ in 0..TRIES {
                let reloaded = Setting::Anew(Modules);
                if self.passes_alone(run, reloaded)? && self.passes_alone(run, reloaded)? {
                    break 'found Some(reloaded);
                }
                in_new_processes += u32::from(self.passes_alone(run, Setting::Anew(Process))?);
            }
            match in_new_processes {
                // The test may yet run warm, in a process that has loaded the file only once.
                TRIES if group.may_reload.swap(false, Relaxed) => None,
                0 if key.0.is_some() && self.passes_alone(run, Setting::AfterEarlier)? => {
                    Some(Setting::AfterEarlier)
                }
                _ => Some(Setting::Anew(Process)),
            }
        };
        group.settings().extend(setting.map(|setting| (key, setting)));
        self.attempt(run, setting.unwrap_or(Setting::Anew(Process)))
    }

    /// Takes a test's first failure with a mutant, and makes sure that nothing earlier has caused it.
    fn verify(&mut self, run: &TestRun, mut failed: Attempted) -> Result<Attempted> {
        if failed.report.freshness == Warm {
            failed = self.attempt(run, Setting::Anew(Modules))?;
        }
        let is_settled = self.settled(run).is_some();
        let is_sure = is_settled && failed.report.freshness == Process;
        if passed(&failed) || is_sure || self.passes_alone(run, self.setting(run))? {
            Ok(failed)
        } else if is_settled {
            self.attempt(run, Setting::Anew(Process))
        } else {
            self.settle(run)
        }
    }

    fn run_with(&mut self, run: &TestRun, mutant: usize) -> Result<Attempted> {
        let key = self.group(run).key(run.tests);
        let failure = (run.profile, run.group, key);
        let has_failed = self.failures.of(mutant, HashSet::new).contains(&failure);
        let first = self.attempt(run, self.setting(run))?;
        // State that no reload undoes, such as a global's, may have kept the mutant from running.
        let is_unproven =
            key.0.is_none() && first.report.freshness == Modules && !first.report.was_hit;
        let last = match passed(&first) {
            true if is_unproven => self.attempt(run, Setting::Anew(Process))?,
            true if has_failed && first.report.freshness == Warm => self.settle(run)?,
            false if !has_failed && !first.ran.looped => self.verify(run, first)?,
            _ => first,
        };
        if !passed(&last) && !last.ran.looped {
            self.failures.of(mutant, HashSet::new).insert(failure);
        }
        Ok(last)
    }
}

impl Worker for NodeWorker {
    fn workspace(&mut self) -> &mut Workspace {
        &mut self.job.workspace
    }

    fn run(&mut self, run: &TestRun) -> Result<Ran> {
        self.is_used = false;
        if let Switched::On(mutant) = run.switched {
            return Ok(self.run_with(run, mutant)?.ran);
        }
        let is_settled = self.settled(run).is_some();
        let first = self.attempt(run, self.setting(run))?;
        Ok(if passed(&first) || is_settled { first } else { self.settle(run)? }.ran)
    }

    fn reset(&mut self, reset: Reset) -> Result<()> {
        self.job.reset(reset)
    }

    fn locate(&self, group: usize, test: usize) -> Option<(PathBuf, Option<u32>)> {
        let group = &self.suite.groups[group];
        let test = &group.tests[test];
        let file = Path::new(test.file.as_ref().unwrap_or(&group.file.path));
        Some((file.strip_prefix(&self.suite.site.root).ok()?.into(), test.line))
    }
}
