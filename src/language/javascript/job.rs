//! One job's tree and its runners' processes: makes one attempt at a request.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::invocation::{Invocation, Runner, Start, inherited};
use super::protocol::{Reply, Report, Request, TestFile};
use super::runtime::Runtime;
use super::server::{Answer, Deadlines, Server};
use crate::execute::Conditions;
use crate::execute::log::telling_line;
use crate::execute::switched::{CapturedOutput, Cost, Ending, Outcomes, Ran, Reached};
use crate::model::{Exit, Stream};
use crate::process::{Ended, Spec};
use crate::workspace::{Access, Reset, Snapshot, Workspace, make_empty};

/// The most runners that one job keeps waiting.
const MOST_SERVERS: usize = 3;

/// What the jobs of a run share.
pub struct Site {
    pub runtime: Arc<Runtime>,
    pub conditions: Conditions,
    pub invocations: Vec<Invocation>,
    /// The root of the tree in which the invocations were found.
    pub root: String,
}

pub struct Job {
    /// Keyed by invocation and profile, most recently used first. Declared before `workspace`
    /// so that the servers end before it is dropped.
    servers: VecDeque<((usize, usize), Server)>,
    pub workspace: Workspace,
    /// A folder that its processes can really write.
    pub scratch: PathBuf,
    /// Counts from 1.
    number: usize,
    /// The mutants that have been reached outside any test.
    pub outside: Vec<u32>,
}

pub struct Attempt<'a> {
    pub invocation: usize,
    pub profile: usize,
    pub request: Request<'a>,
    /// For Node's runner, the names of the tests to run.
    pub names: Option<Vec<&'a str>>,
    pub deadlines: Deadlines<'a>,
}

pub struct Attempted {
    pub ran: Ran,
    pub report: Report,
    /// The time taken, including the start of any new process.
    pub took: Duration,
}

impl Job {
    pub fn open(snapshot: &Snapshot, number: usize) -> Result<Self> {
        let name = format!("job-{number}");
        let scratch = snapshot.side_dir().join("channels").join(&name);
        make_empty(&scratch)?;
        fs_err::create_dir(scratch.join("tmp"))?;
        let workspace = snapshot.workspace(&name, Access::File(&scratch))?;
        Ok(Self { servers: VecDeque::new(), workspace, scratch, number, outside: Vec::new() })
    }

    pub fn reset(&mut self, reset: Reset) -> Result<()> {
        self.workspace.reset_as(reset, &mut || self.servers.clear())
    }

    pub fn end_servers(&mut self) {
        self.servers.clear();
    }

    /// The files that an invocation runs. The inner error says why they cannot be served.
    pub fn list(
        &mut self,
        site: &Site,
        mut attempt: Attempt,
    ) -> Result<Result<Vec<TestFile>, String>> {
        if let Some(files) = site.invocations[attempt.invocation].files() {
            return Ok(Ok(files));
        }
        let mut output = CapturedOutput::new(&[]);
        let (answer, server) = self.ask(site, &mut attempt, &mut output)?;
        Ok(match answer {
            Answer::Reply(Reply::Files(files)) => {
                self.keep((attempt.invocation, attempt.profile), server);
                Ok(files)
            }
            Answer::Reply(Reply::Unsupported(why)) => Err(why),
            // As with `--passWithNoTests`, in one package of a workspace.
            Answer::Gone if server.end()?.exit.success() => Ok(Vec::new()),
            _ => {
                let said = telling_line(&output.finish().0).unwrap_or_default();
                Err(format!(
                    "{} did not list its tests: {said}",
                    site.invocations[attempt.invocation].runner.name()
                ))
            }
        })
    }

    pub fn attempt(&mut self, site: &Site, mut attempt: Attempt) -> Result<Attempted> {
        let patterns = Vec::from_iter(site.conditions.repeats.iter().map(|(_, it)| it.clone()));
        let (started, mut output) = (Instant::now(), CapturedOutput::new(&patterns));
        let (answer, server) = self.ask(site, &mut attempt, &mut output)?;
        let (took, by_children) = (started.elapsed(), server.reached_by_children()?);
        let is_kept = matches!(answer, Answer::Reply(_)) && self.may_keep(site, &attempt);
        let finished = match is_kept {
            true => {
                self.keep((attempt.invocation, attempt.profile), server);
                None
            }
            false => Some(server.end()?),
        };
        let (output, repeats) = output.finish();
        let mut exit = finished.map_or(Exit::Code(0), |it| it.exit);
        let (mut report, ending) = match answer {
            Answer::Reply(Reply::Ran(report)) => {
                let ending = ending_of(&report, attempt.request.only.is_some());
                exit = Exit::Code((ending != Ending::Passed).into());
                (*report, ending)
            }
            Answer::Reply(_) => bail!("the test runner gave an answer that was not asked for"),
            other => {
                let ending = match other {
                    _ if finished.is_some_and(|it| it.ended == Ended::OutOfMemory) => {
                        Ending::OutOfMemory
                    }
                    Answer::Overdue(limit) => Ending::Hung(format!("no end after {limit:.1?}")),
                    _ if exit.success() => Ending::CutShort,
                    _ => Ending::Failed(telling_line(&output).or(Some(exit.to_string()))),
                };
                // Nothing says how new the process was.
                let report = Report { freshness: attempt.request.freshness, ..Report::default() };
                (Report { micros: took.as_micros() as u64, ..report }, ending)
            }
        };
        report.was_hit |= !by_children.is_empty();
        // Child processes tally nothing.
        let outcomes = report.outcomes.iter().filter(|_| by_children.is_empty());
        let outcomes = outcomes.map(|&(id, (yes, no, order))| (id, Outcomes { yes, no, order }));
        let mut reached = Reached { outcomes: outcomes.collect(), ..Reached::default() };
        if attempt.request.records {
            reached.mutants = [std::mem::take(&mut report.reached), by_children].concat();
        }
        let [elapsed, cpu] = [report.micros, report.cpu_micros].map(Duration::from_micros);
        let ran = Ran {
            looped: report.looped,
            exit,
            cost: Cost { elapsed, cpu, loops: report.loops },
            cpu_share: finished.and_then(|it| it.cpu_share),
            output,
            repeats,
            reached,
            ..Ran::unrun(ending)
        };
        Ok(Attempted { ran, report, took })
    }

    /// A server under load is not kept, since the load lasts as long as its command.
    fn may_keep(&self, site: &Site, attempt: &Attempt) -> bool {
        site.invocations[attempt.invocation].runner != Runner::Node
            && site.conditions.profiles[attempt.profile].load == 0
    }

    fn keep(&mut self, key: (usize, usize), server: Server) {
        self.servers.truncate(MOST_SERVERS - 1);
        self.servers.push_front((key, server));
    }

    fn ask(
        &mut self,
        site: &Site,
        attempt: &mut Attempt,
        output: &mut CapturedOutput,
    ) -> Result<(Answer, Server)> {
        let root = self.workspace.root().to_string_lossy().into_owned();
        if let Some(file) = &mut attempt.request.file {
            for text in [&mut file.path, &mut file.project, &mut file.kind] {
                *text = text.replace(&site.root, &root);
            }
        }
        let profile = &site.conditions.profiles[attempt.profile];
        let own =
            profile.env.get("TMPDIR").or(site.invocations[attempt.invocation].variable("TMPDIR"));
        attempt.request.tmpdir = own.cloned().or_else(|| inherited(&self.workspace, "TMPDIR"));
        loop {
            let at = self
                .servers
                .iter()
                .position(|(key, _)| *key == (attempt.invocation, attempt.profile));
            let mut server = match at.and_then(|at| self.servers.remove(at)) {
                Some((_, server)) => server,
                None => {
                    Server::new(self.spec(site, attempt, &root), &self.workspace, &self.scratch)?
                }
            };
            let take = &mut |bytes: &[u8]| output.take(Stream::Stdout, bytes);
            let answer = server.ask(&attempt.request, &attempt.deadlines, take)?;
            self.outside.extend(server.reached_outside()?);
            if !matches!(answer, Answer::Reply(Reply::Retired)) {
                return Ok((answer, server));
            }
        }
    }

    fn spec(&self, site: &Site, attempt: &Attempt, root: &str) -> Spec {
        let profile = &site.conditions.profiles[attempt.profile];
        let set = |name: &str, value: &str| (name.into(), Some(value.into()));
        let mut env = Vec::from_iter(profile.env.iter().map(|(name, value)| set(name, value)));
        // Runners keep caches there, which would pass for a test's leftovers.
        env.push(set("TMPDIR", &self.scratch.join("tmp").to_string_lossy()));
        env.push(set("TRUEKILL_JOB", &self.number.to_string()));
        let start = Start {
            runtime: &site.runtime,
            roots: [&site.root, root],
            args: &profile.args,
            env,
            node_options: profile.env.get("NODE_OPTIONS").cloned(),
            names: attempt.names.clone(),
        };
        let spec = site.invocations[attempt.invocation].spec(start);
        Spec {
            memory: Some(site.conditions.memory),
            cpus: profile.cpus,
            load: profile.load,
            ..spec
        }
    }
}

/// `is_alone` says that one test was asked for, so that its failure need not be named.
fn ending_of(report: &Report, is_alone: bool) -> Ending {
    let failure = report.tests.iter().find_map(|test| {
        let why = test.failure.as_ref()?;
        Some(if is_alone { why.clone() } else { format!("{}: {why}", test.name) })
    });
    match failure.or(report.errors.first().cloned()) {
        // The code may have caught what ended the loop here, but the plain run would still be in it.
        _ if report.looped => Ending::Hung(format!("still looping after {} turns", report.loops)),
        Some(why) => Ending::Failed(Some(why)),
        None => Ending::Passed,
    }
}
