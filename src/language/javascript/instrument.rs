//! From chosen mutants to workers: the instrumented tree, its runners, and their tests.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use walkdir::WalkDir;

use super::group::{Group, first_attempt};
use super::invocation::{Discovery, discover, inherited, run_command};
use super::job::{Attempted, Job, Site};
use super::protocol::{Freshness, TestFile};
use super::runtime::Runtime;
use super::switch::SwitchPlan;
use super::worker::{NodeWorker, Suite};
use crate::conventions::JAVASCRIPT;
use crate::execute::log::telling_line;
use crate::execute::switched::{Ending, Fate, Instrumented, TestGroup};
use crate::language::InstrumentRequest;
use crate::model::{TestId, counted};
use crate::process::side_by_side;
use crate::workspace::{Reset, mtime, remove};

/// A file that fails this often in a row is red, and does not merely flake.
const RED_RUNS: u32 = 5;
/// The most trees that are tried, to find the functions whose switches break a test.
const MOST_TRIALS: u32 = 24;

const OUTPUT_FOLDERS: [&str; 7] = ["build", "cjs", "dist", "dist-test", "esm", "lib", "out"];

/// An invocation's index, one of its files, and how long the invocation took to list them.
type Listed = (usize, TestFile, Duration);

struct Instrumenter<'a> {
    plan: &'a SwitchPlan<'a>,
    request: &'a InstrumentRequest<'a>,
    runtime: Arc<Runtime>,
    jobs: Vec<Job>,
    /// By mutant: whether its switch is in the tree.
    is_switched: Vec<bool>,
    warnings: Vec<String>,
}

/// The tests of the tree as it is.
struct Survey {
    site: Site,
    groups: Vec<Group>,
    /// The files that never passed.
    red: Vec<Listed>,
}

pub fn instrument(plan: &SwitchPlan, request: &InstrumentRequest) -> Result<Option<Instrumented>> {
    let runtime = Arc::new(Runtime::write(request.snapshot.side_dir())?);
    let jobs = vec![Job::open(request.snapshot, 1)?];
    let path = inherited(&jobs[0].workspace, "PATH").unwrap_or_default();
    if request.detected && !std::env::split_paths(&path).any(|folder| folder.join("node").is_file())
    {
        bail!(
            "the tests need Node.js, and there is no `node` on PATH. Install it, or give their command after `--`"
        );
    }
    let is_switched = plan.switchable();
    let mut instrumenter =
        Instrumenter { plan, request, runtime, jobs, is_switched, warnings: Vec::new() };
    match instrumenter.survey_until_sound()? {
        Ok(survey) => Ok(Some(instrumenter.finish(survey))),
        Err(why) => {
            (request.notice)(&format!(
                "each mutant is judged as a patch, by the whole test command, since {why}"
            ));
            Ok(None)
        }
    }
}

impl Instrumenter<'_> {
    /// The inner error says why no mutant can be switched.
    fn survey_until_sound(&mut self) -> Result<Result<Survey, String>> {
        (self.request.announce)("running the tests with every mutant switched off");
        let survey = self.survey(None)?;
        let red = match &survey {
            Ok(survey) if !survey.red.is_empty() => survey.red.clone(),
            _ => return Ok(survey),
        };
        let is_all_red = survey.is_ok_and(|it| {
            it.groups.iter().flat_map(|it| &it.tests).all(|it| it.failure.is_some())
        });
        (self.request.announce)("finding out whether the switches break a test");
        let wanted = std::mem::replace(&mut self.is_switched, vec![false; self.plan.len()]);
        if self.passes(&red)? {
            let mut trials = MOST_TRIALS;
            self.switch_halves(&self.plan.functions(), &wanted, &red, &mut trials)?;
            let left = wanted.iter().zip(&self.is_switched).filter(|(was, is)| was != is).count();
            self.warnings.push(format!(
                "the switches of {} make {} fail, so each is judged as a patch, by the whole test command",
                counted(left, "mutant"),
                Path::new(&red[0].1.path).file_name().unwrap_or_default().display()
            ));
            return self.survey(None);
        }
        let failure = run_command(self.request, &mut self.jobs[0].workspace, &[])?;
        self.jobs[0].reset(Reset::Leftovers)?;
        self.is_switched = wanted;
        match failure {
            None => Ok(Err("some tests pass only under the test command itself".into())),
            Some(_) if is_all_red => Ok(Err("no test passes".into())),
            Some(_) => self.survey(None),
        }
    }

    /// Bisects `functions`, whose switches together fail `red`, and keeps the harmless switches.
    fn switch_halves(
        &mut self,
        functions: &[Range<usize>],
        wanted: &[bool],
        red: &[Listed],
        trials: &mut u32,
    ) -> Result<()> {
        if functions.len() < 2 {
            return Ok(());
        }
        let (first, second) = functions.split_at(functions.len() / 2);
        let mut failing = Vec::new();
        for half in [first, second] {
            let Some(left) = trials.checked_sub(1) else { return Ok(()) };
            let ids = half[0].start..half[half.len() - 1].end;
            self.is_switched[ids.clone()].copy_from_slice(&wanted[ids.clone()]);
            *trials = left;
            if !self.passes(red)? {
                self.is_switched[ids].fill(false);
                failing.push(half);
            }
        }
        // If both halves fail, the test may mind any switch, as a test of a bundle's size does.
        if failing.len() == 2 {
            *trials /= 2;
        }
        failing.into_iter().try_for_each(|half| self.switch_halves(half, wanted, red, trials))
    }

    fn passes(&mut self, files: &[Listed]) -> Result<bool> {
        Ok(self.survey(Some(files))?.is_ok_and(|survey| survey.red.is_empty()))
    }

    /// Writes the switches into the snapshot, with whatever the test command builds from them.
    fn build(&mut self) -> Result<Result<Discovery, String>> {
        self.jobs.truncate(1);
        let job = &mut self.jobs[0];
        job.end_servers();
        job.reset(Reset::CachesToo)?;
        let root = job.workspace.reach(job.workspace.root());
        for (path, text) in self.plan.texts(&self.is_switched) {
            remove(&root.join(path))?;
            fs_err::write(root.join(path), text)?;
            let mode = fs_err::metadata(self.request.snapshot.dir().join(path))?.permissions();
            fs_err::set_permissions(root.join(path), mode)?;
        }
        let started = mtime::now();
        let discovery = discover(self.request, &mut job.workspace, &self.runtime, &job.scratch)?;
        let is_rebuilt = |folder: &&PathBuf| {
            let files = WalkDir::new(root.join(folder)).into_iter().flatten();
            let mut files = files.filter(|file| JAVASCRIPT.has_file(file.path()));
            files.any(|file| {
                file.path().metadata().and_then(|it| it.modified()).is_ok_and(|it| it >= started)
            })
        };
        let is_output = |it: &&PathBuf| OUTPUT_FOLDERS.iter().any(|name| it.ends_with(name));
        let lost = self.request.snapshot.large().iter().filter(is_output).find(is_rebuilt);
        if let Some(folder) = lost {
            let folder = folder.display();
            return Ok(Err(format!(
                "it builds into {folder}, which is too large to keep; remove that folder"
            )));
        }
        job.workspace.keep_written_files()?;
        job.reset(Reset::Afresh)?;
        job.outside.clone_from(&discovery.outside);
        Ok(Ok(discovery))
    }

    /// Runs the files in `only`, or else all test files.
    fn survey(&mut self, only: Option<&[Listed]>) -> Result<Result<Survey, String>> {
        let Discovery { invocations, failure, .. } = match self.build()? {
            Ok(discovery) => discovery,
            Err(why) => return Ok(Err(why)),
        };
        if let Some(output) = failure {
            let said = telling_line(&output).unwrap_or_default();
            return Ok(Err(format!("a step of it fails on the code with switches: {said}")));
        }
        if invocations.is_empty() {
            return Ok(Err("it starts none of Vitest, Jest, Mocha and `node --test`".into()));
        }
        let root = self.jobs[0].workspace.root().to_string_lossy().into();
        let (runtime, conditions) = (Arc::clone(&self.runtime), self.request.conditions.clone());
        let site = Site { runtime, conditions, invocations, root };
        for number in (2..=self.request.jobs).filter(|_| only.is_none()) {
            self.jobs.push(Job::open(self.request.snapshot, number)?);
        }
        let mut files = only.unwrap_or_default().to_vec();
        for invocation in (0..site.invocations.len()).filter(|_| only.is_none()) {
            let started = Instant::now();
            // One list would do, but this has the jobs start their first runners side by side.
            let jobs = if invocation == 0 { &mut self.jobs[..] } else { &mut self.jobs[..1] };
            let list = |job: &mut Job| {
                job.list(&site, first_attempt(invocation, None, Freshness::Process))
            };
            let mut listed = match side_by_side(jobs, list)?.swap_remove(0) {
                Ok(listed) => listed,
                Err(why) => return Ok(Err(why)),
            };
            listed.sort_by(|one, other| (&one.kind, &one.path).cmp(&(&other.kind, &other.path)));
            files.extend(listed.into_iter().map(|file| (invocation, file, started.elapsed())));
        }
        let tries = if only.is_some() { 2 } else { RED_RUNS };
        let (mut groups, mut red) = (Vec::new(), Vec::new());
        for (listed, first) in files.iter().zip(self.run_each(&site, &files, tries)?) {
            red.extend((first.ran.ending != Ending::Passed).then(|| listed.clone()));
            groups.extend(Group::new(listed.0, &listed.1, first, listed.2));
        }
        Ok(Ok(Survey { site, groups, red }))
    }

    /// Runs each file until it passes, spread over the jobs.
    fn run_each(&mut self, site: &Site, files: &[Listed], tries: u32) -> Result<Vec<Attempted>> {
        let next = AtomicUsize::new(0);
        let work = |job: &mut Job| -> Result<Vec<(usize, Attempted)>> {
            let mut done = Vec::new();
            for at in std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                .take_while(|at| *at < files.len())
            {
                let (invocation, file, _) = &files[at];
                for tried in 1..=tries {
                    let freshness =
                        if tried == 1 { Freshness::Modules } else { Freshness::Process };
                    let mut attempted =
                        job.attempt(site, first_attempt(*invocation, Some(file), freshness))?;
                    job.reset(Reset::Leftovers)?;
                    if attempted.ran.ending == Ending::Passed || tried == tries {
                        let root = job.workspace.root().to_string_lossy();
                        let paths =
                            attempted.report.tests.iter_mut().flat_map(|test| &mut test.file);
                        paths.for_each(|path| *path = path.replacen(&*root, &site.root, 1));
                        done.push((at, attempted));
                        break;
                    }
                }
            }
            Ok(done)
        };
        let mut done = Vec::from_iter(side_by_side(&mut self.jobs, work)?.into_iter().flatten());
        done.sort_by_key(|(at, _)| *at);
        Ok(done.into_iter().map(|(_, attempted)| attempted).collect())
    }

    fn finish(self, Survey { site, groups, .. }: Survey) -> Instrumented {
        let Self { plan, request, jobs, is_switched, warnings, .. } = self;
        let outside: HashSet<_> = jobs.iter().flat_map(|job| job.outside.clone()).collect();
        let fate = |(id, is_switched): (usize, &bool)| match *is_switched
            && !outside.contains(&(id as u32))
        {
            true => Fate::Switched,
            false => Fate::Patch,
        };
        let folder = Path::new(&site.root).join(request.folder);
        let mut labels = Numbering::default();
        let tests_of = |group: &Group| {
            let path = Path::new(&group.file.path);
            let label = labels.apart(&path.strip_prefix(&folder).unwrap_or(path).to_string_lossy());
            let mut names = Numbering::default();
            let tests =
                group.tests.iter().map(|test| TestId::new(&label, &names.apart(&test.name)));
            TestGroup { tests: tests.collect(), is_slow_to_build: false }
        };
        let (named, runner) =
            (groups.iter().map(tests_of).collect(), site.invocations[0].runner.name());
        let suite = Arc::new(Suite { site, groups, conditions: plan.conditions() });
        let worker = |job| Box::new(NodeWorker::new(job, Arc::clone(&suite))) as Box<_>;
        Instrumented {
            fates: is_switched.iter().enumerate().map(fate).collect(),
            groups: named,
            workers: jobs.into_iter().map(worker).collect(),
            runs_groups_together: true,
            slowdown: 1,
            runner,
            warnings,
        }
    }
}

/// Tells equal names apart.
#[derive(Default)]
struct Numbering(HashMap<String, u32>);

impl Numbering {
    fn apart(&mut self, name: &str) -> String {
        match *self.0.entry(name.into()).and_modify(|count| *count += 1).or_insert(1) {
            1 => name.into(),
            count => format!("{name} (#{count})"),
        }
    }
}
