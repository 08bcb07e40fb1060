//! A test runner that waits at one point of its start, and forks there for each run. The other end
//! is `runtime/truekill_runtime/server.py`.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::execute::log::Log;
use crate::execute::switched::{Guard, Limits};
use crate::process::{Finished, Pipe, Spec, Supervisor, check_interrupt, named_pipe, readable};

const LONGEST_WAIT: Duration = Duration::from_millis(100);

/// Where a server forks. The later that is, the less each run has to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Point {
    /// The interpreter has just started.
    Start,
    /// The runner is about to import the first file that has mutants.
    Import,
    /// The runner has collected the tests, and run none.
    Collected,
}

#[derive(Serialize)]
pub struct Request {
    pub tests: Vec<(usize, Limit)>,
    pub loading: Limit,
    pub mutant: Option<usize>,
    pub recording: bool,
    pub twice: bool,
    pub shows_output: bool,
    pub seed: String,
    pub warm: bool,
    pub joins: bool,
}

/// A `Guard` in seconds, where zero is no limit, and the time after which to look for a deadlock.
#[derive(Serialize)]
pub struct Limit(u64, f64, f64, f64);

impl From<Limits> for Limit {
    fn from(Limits { guard: Guard { loops, looping_cpu, cpu }, wall, .. }: Limits) -> Self {
        let [looping_cpu, cpu, idle] = [looping_cpu, cpu, wall / 10].map(|it| it.as_secs_f64());
        Self(if loops == u64::MAX { 0 } else { loops }, looping_cpu, cpu, idle)
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Test {
    pub name: String,
    family: String,
    pub file: Option<PathBuf>,
    pub line: Option<u32>,
}

/// `unseen` lists the files that bypassed the runtime's loader, by their places in its index.
#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    Ready {
        obstacle: Option<String>,
        has_written: bool,
        unseen: Vec<usize>,
    },
    Refused {
        why: String,
    },
    Loaded(Loaded),
    Test(Tested),
    Again {
        position: usize,
        reached: Vec<u32>,
    },
    /// The tests have left a thread that Python would wait for at its exit.
    Threads,
    Exit {
        status: i32,
        cpu: f64,
        looped: Option<u64>,
        deadlocked: bool,
        orphans: bool,
    },
}

#[derive(Deserialize)]
pub struct Loaded {
    pub at_load: Vec<u32>,
    /// The mutants in code that is loaded and cannot be replaced.
    pub unswappable: HashSet<u32>,
    pub unseen: Vec<usize>,
    /// The CPU time that loading has taken.
    pub cpu: f64,
    pub loops: u64,
    pub tests: Vec<Test>,
    pub errors: BTreeMap<String, String>,
}

#[derive(Deserialize)]
pub struct Tested {
    pub failure: Option<String>,
    pub elapsed: f64,
    pub cpu: f64,
    pub loops: u64,
    pub reached: Vec<u32>,
    pub lasting: Vec<u32>,
    pub unseen: Vec<usize>,
    pub outcomes: Vec<(u32, u64, u64, u32)>,
}

pub struct Server {
    requests: File,
    events: File,
    /// What has been read of the events, and how much of that has been handed on.
    unread: Vec<u8>,
    handed_on: usize,
    /// This pipe closes once every process that held it has ended.
    output: Pipe,
    log: Log,
    /// Limits the memory of the tests, and ends whatever they leave behind.
    supervisor: Supervisor,
}

impl Server {
    /// The names of its pipes start with `pipes`.
    pub fn start(mut supervisor: Supervisor, spec: &Spec, pipes: &Path) -> Result<Self> {
        let anew = |extension| {
            let path = pipes.with_extension(extension);
            let _ = std::fs::remove_file(&path);
            named_pipe(&path).with_context(|| format!("cannot make the pipe {}", path.display()))
        };
        let (requests, events) = (anew("requests")?, anew("events")?);
        let (output, theirs) = Pipe::open()?;
        supervisor.launch(spec, [theirs.as_fd(), theirs.as_fd()])?;
        let (unread, log) = Default::default();
        Ok(Self { requests, events, unread, handed_on: 0, output, log, supervisor })
    }

    /// If the server is gone, this is no error: waiting for the next event reveals it.
    pub fn send(&mut self, request: &Request) -> Result<()> {
        let line = serde_json::to_string(request)? + "\n";
        let mut rest = line.as_bytes();
        while !rest.is_empty() && !self.is_gone() {
            match self.requests.write(rest) {
                Ok(written) => rest = &rest[written..],
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    self.wait(Duration::from_micros(200))?;
                }
                Err(error) => return Err(error).context("cannot reach the test runner"),
            }
        }
        Ok(())
    }

    /// `None` if the time ran out or the server is gone.
    pub fn next(&mut self, within: Duration) -> Result<Option<Event>> {
        let started = Instant::now();
        loop {
            while let Some(length) = memchr::memchr(b'\n', &self.unread[self.handed_on..]) {
                let line = &self.unread[self.handed_on..][..length];
                self.handed_on += length + 1;
                // A fork that is killed may leave half a line.
                if let Ok(event) = serde_json::from_slice(line) {
                    return Ok(Some(event));
                }
            }
            self.unread.drain(..std::mem::take(&mut self.handed_on));
            let left = within.checked_sub(started.elapsed()).filter(|_| !self.is_gone());
            let Some(left) = left else { return Ok(None) };
            self.wait(left.min(LONGEST_WAIT))?;
        }
    }

    fn wait(&mut self, at_most: Duration) -> Result<()> {
        let fds = [Some(self.events.as_fd()), self.output.fd()];
        readable(fds, Some(at_most))?;
        check_interrupt()?;
        self.output.drain(&mut |bytes| self.log.push(bytes));
        let mut buffer = [0; 16 << 10];
        while let Ok(length @ 1..) = self.events.read(&mut buffer) {
            self.unread.extend_from_slice(&buffer[..length]);
        }
        Ok(())
    }

    pub fn is_gone(&self) -> bool {
        self.output.is_closed()
    }

    /// What has been printed since the last call.
    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.log).into_bytes()
    }

    pub fn stop(mut self) -> Result<Finished> {
        self.supervisor.recall()
    }

    /// Lets an idle server end its session, which may have things to take down.
    pub fn dismiss(mut self, within: Duration) {
        if self.requests.write_all(b"\n").is_ok() {
            while let Ok(Some(_)) = self.next(within) {}
        }
    }
}
