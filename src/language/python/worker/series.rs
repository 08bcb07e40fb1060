//! One run of some tests: the request, and what its events say of each.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::{Kind, PythonWorker, Ready, Suite};
use crate::execute::log::telling_line;
use crate::execute::switched::{
    Cost, Ending, Guard, Limits, Outcomes, Ran, Reached, Switched, TestRun, Tests,
};
use crate::execute::time_limit::TimeLimit;
use crate::language::python::server::{Event, Point, Request, Tested};
use crate::model::Exit;
use crate::process::Ended;

/// The time limit of a test's second run, from the time that its first run took.
const SECOND_RUN: TimeLimit = TimeLimit::times(10).plus_millis(10_000);

/// Where a run is made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Process {
    /// A new fork.
    New,
    /// The fork that is kept between runs.
    Warm,
    /// A new fork that loads the code without instrumenting it.
    Uninstrumented,
}

/// How a fork came to its end.
enum End {
    Exited {
        exit: Exit,
        cpu: Duration,
        looped: Option<u64>,
        deadlocked: bool,
        orphans: bool,
    },
    /// Its time ran out, or the server is gone.
    Silent,
}

/// The events of a run so far.
struct Progress<'a> {
    tests: &'a [(usize, Limits)],
    loading: Limits,
    is_loaded: bool,
    /// When the present test began.
    since: Instant,
    whole: Ran,
    /// By position, what each test has reached and not yet reached again.
    once: Vec<HashSet<u32>>,
    /// The mutants of `Loaded::unswappable` that no test has reached yet.
    unswappable: HashSet<u32>,
}

impl PythonWorker {
    pub(super) fn run_series(&mut self, run: &TestRun, process: Process) -> Result<Ran> {
        let (suite, is_plain) = (Arc::clone(&self.suite), process == Process::Uninstrumented);
        let collected = suite.collected.get().context("the tests are not collected")?;
        let tests = match run.tests {
            Tests::One(test) => &[(test, run.limits)],
            Tests::Series(tests) => tests,
            Tests::AllBut(_) => bail!("a group is run as a series"),
        };
        let latest = if run.fresh || is_plain { Point::Import } else { Point::Collected };
        let point = if is_plain { Point::Start } else { latest.min(collected.point) };
        let (kind, mut ready) = self.take_server(Kind { point, profile: run.profile, is_plain })?;

        let recording = run.switched == Switched::Recording;
        let twice = recording && *suite.first_seed.get_or_init(|| run.seed) == run.seed;
        let loading = with_loading(run.limits, collected.cost);
        ready.server.send(&Request {
            tests: tests.iter().map(|(test, limits)| (*test, (*limits).into())).collect(),
            loading: loading.into(),
            mutant: if let Switched::On(mutant) = run.switched { Some(mutant) } else { None },
            recording,
            twice,
            shows_output: !suite.conditions.repeats.is_empty(),
            seed: run.seed.to_string(),
            warm: process == Process::Warm && kind.point == Point::Collected,
            joins: process == Process::New && !recording && !suite.leaves_threads.load(Relaxed),
        })?;
        let (started, whole) = (Instant::now(), Ran::unrun(Ending::Passed));
        let (is_loaded, once, unswappable) = Default::default();
        let mut progress =
            Progress { tests, loading, is_loaded, since: started, whole, once, unswappable };
        let end = loop {
            match ready.server.next(progress.allowed())? {
                Some(Event::Exit { status, cpu, looped, deadlocked, orphans }) => {
                    let (exit, cpu) = (Exit::of_wait_status(status), Duration::from_secs_f64(cpu));
                    break End::Exited { exit, cpu, looped, deadlocked, orphans };
                }
                Some(Event::Refused { why }) => {
                    self.refusal = Some(format!("the mutant could not be put in: {why}"));
                    break End::Exited {
                        exit: Exit::Code(0),
                        cpu: Duration::ZERO,
                        looped: None,
                        deadlocked: false,
                        orphans: false,
                    };
                }
                Some(event) => progress.take(event, &suite, twice),
                None => break End::Silent,
            }
        };
        let output = ready.server.take_output();
        let ending = self.put_away(kind, ready, &end, &mut progress, &output)?;
        if recording && !progress.is_loaded && tests.len() > 1 {
            bail!("the tests no longer load: {}", telling_line(&output).unwrap_or_default());
        }
        Ok(progress.finish(ending, &end, recording, output, started.elapsed(), &suite))
    }

    /// Keeps the server if it can serve again. Returns the ending of a test that was under way.
    fn put_away(
        &mut self,
        kind: Kind,
        ready: Ready,
        end: &End,
        progress: &mut Progress,
        output: &[u8],
    ) -> Result<Ending> {
        let (profile, limits) = (&self.suite.conditions.profiles[kind.profile], progress.limits());
        // A file that unexpectedly bypassed the loader held a patch when the server loaded it.
        let known = self.suite.collected.get().map_or(&[][..], |it| &it.unseen);
        let is_pristine = ready.unseen.iter().all(|file| known.contains(file));
        // A load lasts as long as its command.
        let is_reusable =
            is_pristine && profile.load == 0 && matches!(end, End::Exited { orphans: false, .. });
        let was_gone = ready.server.is_gone();
        let mut stopped = None;
        if is_reusable {
            self.servers.insert(kind, ready);
        } else {
            stopped = Some(ready.server.stop()?);
            progress.whole.cpu_share = stopped.and_then(|it| it.cpu_share);
        }
        let crashed = |exit: Exit| Ending::Failed(telling_line(output).or(Some(exit.to_string())));
        Ok(match (end, stopped) {
            (End::Exited { looped: Some(loops), .. }, _) => {
                Ending::Hung(format!("still looping after {loops} turns"))
            }
            (End::Exited { deadlocked: true, .. }, _) => Ending::Hung("deadlocked".into()),
            (End::Exited { exit: Exit::Signal(libc::SIGPROF), .. }, _) => {
                Ending::Hung(format!("no end after {:.1?} of CPU time", limits.guard.cpu))
            }
            (End::Exited { exit, .. }, _) if exit.success() => Ending::CutShort,
            (End::Exited { exit, .. }, _) => crashed(*exit),
            (End::Silent, Some(it)) if it.ended == Ended::OutOfMemory => Ending::OutOfMemory,
            (End::Silent, Some(it)) if was_gone => crashed(it.exit),
            (End::Silent, _) => Ending::Hung(format!("no end after {:.1?}", limits.wall)),
        })
    }
}

/// A test's limits, with room for loading the suite.
fn with_loading(Limits { guard, wall, deadlock }: Limits, loading: Cost) -> Limits {
    let guard = Guard {
        loops: guard.loops.saturating_add(loading.loops.saturating_mul(100)),
        looping_cpu: guard.looping_cpu + loading.cpu * 2,
        cpu: if guard.cpu.is_zero() { guard.cpu } else { guard.cpu + loading.cpu * 3 },
    };
    Limits { guard, wall: wall + loading.elapsed * 10, deadlock }
}

impl Progress<'_> {
    /// The limits of the test under way, or else those of loading.
    fn limits(&self) -> Limits {
        let test = self.tests.get(self.whole.each.len()).filter(|_| self.is_loaded);
        test.map_or(self.loading, |(_, limits)| *limits)
    }

    fn allowed(&self) -> Duration {
        match self.whole.each.len() == self.tests.len() {
            true => SECOND_RUN.after(self.whole.cost.elapsed),
            false => self.limits().wall,
        }
    }

    fn take(&mut self, event: Event, suite: &Suite, twice: bool) {
        self.since = Instant::now();
        match event {
            Event::Loaded(loaded) => {
                (self.is_loaded, self.unswappable) = (true, loaded.unswappable);
                self.whole.reached.at_load = loaded.at_load;
            }
            Event::Test(tested) => {
                let fixed = tested.reached.iter().filter(|id| self.unswappable.remove(id));
                self.whole.reached.at_load.extend(fixed);
                let writing = tested.reached.iter().filter(|id| suite.lasting[**id as usize]);
                self.whole.reached.lasting.extend(writing.chain(&tested.lasting));
                self.once.extend(twice.then(|| tested.reached.iter().copied().collect()));
                let ran = ran_of(tested, suite);
                self.whole.cost.elapsed = self.whole.cost.elapsed.max(ran.cost.elapsed);
                self.whole.cost.loops += ran.cost.loops;
                self.whole.each.push(ran);
            }
            Event::Again { position, reached } => {
                reached.iter().for_each(|id| _ = self.once[position].remove(id));
                self.once[position].shrink_to_fit();
            }
            Event::Threads => suite.leaves_threads.store(true, Relaxed),
            _ => {}
        }
    }

    /// `ending` is that of the test under way, if one was.
    fn finish(
        mut self,
        ending: Ending,
        end: &End,
        recording: bool,
        output: Vec<u8>,
        elapsed: Duration,
        suite: &Suite,
    ) -> Ran {
        let whole = &mut self.whole;
        let is_red = |ran: &Ran| ran.ending != Ending::Passed;
        if let End::Exited { exit, cpu, .. } = end {
            (whole.exit, whole.cost.cpu) = (*exit, *cpu);
        }
        let has_stopped = !recording && whole.each.iter().any(is_red);
        if whole.each.len() < self.tests.len() && !has_stopped {
            let looped = matches!(end, End::Exited { looped: Some(_), .. });
            let cost = Cost { elapsed: self.since.elapsed(), ..Cost::default() };
            whole.each.push(Ran { looped, exit: whole.exit, cost, ..Ran::unrun(ending) });
        }
        let text = String::from_utf8_lossy(&output);
        let count = |(_, it): &(_, regex::Regex)| {
            text.lines().filter(|line| it.is_match(line)).count() as u64
        };
        whole.repeats = suite.conditions.repeats.iter().map(count).collect();
        if let Some(last) = whole.each.last_mut() {
            (last.repeats, last.cpu_share) = (whole.repeats.clone(), whole.cpu_share);
        }
        if let Some(red) = whole.each.iter_mut().find(|ran| is_red(ran)) {
            (whole.ending, whole.looped, red.output) =
                (red.ending.clone(), red.looped, output.clone());
        }
        whole.reached.lasting.extend(self.once.into_iter().flatten());
        whole.reached.lasting.sort_unstable();
        whole.reached.lasting.dedup();
        // A run of one test stands for that test. Its limits are for the test alone.
        if let [only] = &whole.each[..] {
            whole.reached.outcomes.clone_from(&only.reached.outcomes);
            whole.cost = only.cost;
        } else {
            whole.cost.elapsed = elapsed;
        }
        Ran { output, ..self.whole }
    }
}

fn ran_of(tested: Tested, suite: &Suite) -> Ran {
    let Tested { failure, elapsed, cpu, loops, reached, unseen, outcomes, .. } = tested;
    let [elapsed, cpu] =
        [elapsed, cpu].map(|it| Duration::try_from_secs_f64(it).unwrap_or_default());
    let tallied = outcomes.into_iter().filter(|(_, yes, no, _)| yes + no > 0);
    let known = suite.collected.get().map_or(&[][..], |it| &it.unseen);
    let unseen = unseen.iter().filter(|file| !known.contains(file));
    let unseen = Vec::from_iter(unseen.map(|file| suite.files[*file].clone()));
    let first_line = |why: String| why.lines().next().map(String::from);
    Ran {
        cost: Cost { elapsed, cpu, loops },
        reached: Reached {
            mutants: reached,
            outcomes: tallied
                .map(|(id, yes, no, order)| (id, Outcomes { yes, no, order }))
                .collect(),
            // The engine puts a mutant's patch in these files for this test.
            builds: (!unseen.is_empty()).then_some(unseen),
            ..Reached::default()
        },
        ..Ran::unrun(failure.map_or(Ending::Passed, |why| Ending::Failed(first_line(why))))
    }
}
