//! Running tests by forking a test binary that waits before its `main`. The other end is
//! `runtime/fork_server.rs`.

use std::collections::{HashSet, VecDeque};
use std::ffi::OsString;
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::runtime::{Channel, REQUEST_BYTES};
use crate::execute::switched::Limits;
use crate::model::Exit;
use crate::process::{
    DeadlockWatch, Ended, Finished, Pipe, Spec, Supervisor, check_interrupt, readable,
};
use crate::workspace::Workspace;

/// The most binaries that one job keeps waiting.
const MOST_SERVERS: usize = 16;
/// How long output is left unread. Most tests end sooner, and waking for each line would slow them.
const UNREAD_FOR: Duration = Duration::from_millis(5);
const LONGEST_WAIT: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Forks {
    /// The latest used first.
    servers: VecDeque<Server>,
    /// Programs that failed to act as servers, such as one that links no instrumented code.
    refused: HashSet<OsString>,
}

struct Server {
    /// The program, and the profile whose environment it has.
    key: (OsString, usize),
    socket: UnixStream,
    output: Pipe,
    /// Limits the memory of the tests, and ends whatever they leave behind.
    supervisor: Supervisor,
}

pub struct Fork<'a> {
    pub program: &'a OsString,
    pub profile: usize,
    pub test: &'a str,
    pub seed: u64,
    pub limits: Limits,
}

impl Forks {
    /// Ends the servers, which are in a view that is about to go.
    pub fn clear(&mut self) {
        self.servers.clear();
    }

    /// `spec` would run the test, with its name last. `None` tells the caller to run `spec` itself.
    /// A test that is deadlocked is `Stopped`.
    pub fn run(
        &mut self,
        fork: &Fork,
        spec: impl FnOnce() -> Spec,
        channel: &Channel,
        workspace: &Workspace,
        output: &mut dyn FnMut(&[u8]),
    ) -> Result<Option<Finished>> {
        let mut request = format!("{}\0{}\0", fork.seed, fork.test).into_bytes();
        if request.len() > REQUEST_BYTES || self.refused.contains(fork.program) {
            return Ok(None);
        }
        request.resize(REQUEST_BYTES, 0);
        let key = (fork.program.clone(), fork.profile);
        let at = self.servers.iter().position(|server| server.key == key);
        let known = at.and_then(|at| self.servers.remove(at));
        let mut server = known.map_or_else(|| Self::start(key, spec(), channel, workspace), Ok)?;

        let started = Instant::now();
        // If the server is gone, the wait below reveals it.
        let _ = server.socket.write_all(&request);
        let (mut watch, mut deadlocked) =
            (DeadlockWatch::new(&server.supervisor, fork.limits.deadlock, fork.limits.wall), false);
        let mut is_over = || {
            deadlocked = watch.is_deadlocked();
            deadlocked || started.elapsed() >= fork.limits.wall
        };
        let reply = server.wait(&mut is_over, output)?;
        let elapsed = started.elapsed();
        let finished = reply.map(|[status, micros, _]| Finished {
            ended: Ended::Exited,
            exit: Exit::of_wait_status(status as i32),
            elapsed,
            cpu: Duration::from_micros(micros as u64),
            cpu_share: None,
            leftovers: 0,
        });
        if let Some([.., 0]) = reply {
            self.servers.truncate(MOST_SERVERS - 1);
            self.servers.push_front(server);
            return Ok(finished);
        }
        // The test has left processes behind, or has met a limit.
        let mut stopped = Finished { elapsed, ..server.supervisor.recall()? };
        if stopped.ended != Ended::OutOfMemory && elapsed >= fork.limits.wall {
            stopped.ended = Ended::TimedOut;
        }
        if finished.is_some()
            || deadlocked
            || matches!(stopped.ended, Ended::OutOfMemory | Ended::TimedOut)
        {
            return Ok(finished.or(Some(stopped)));
        }
        self.refused.insert(fork.program.clone());
        Ok(None)
    }

    fn start(
        key: (OsString, usize),
        mut spec: Spec,
        channel: &Channel,
        workspace: &Workspace,
    ) -> Result<Server> {
        let (socket, theirs) = UnixStream::pair()?;
        let (output, their_output) = Pipe::open()?;
        let mut supervisor = workspace.another_supervisor()?;
        channel.share_with(supervisor.mark())?;
        spec.argv.pop();
        spec.argv.push("--truekill-serve".into());
        supervisor.launch(&spec, [theirs.as_fd(), their_output.as_fd()])?;
        Ok(Server { key, socket, output, supervisor })
    }
}

impl Server {
    /// The test's wait status, its CPU time in microseconds, and whether it left a process behind.
    /// `None` if `is_over` turns true before the reply comes, or the server is gone.
    fn wait(
        &mut self,
        is_over: &mut dyn FnMut() -> bool,
        output: &mut dyn FnMut(&[u8]),
    ) -> Result<Option<[i64; 3]>> {
        let [mut replied] = readable([Some(self.socket.as_fd())], Some(UNREAD_FOR))?;
        loop {
            self.output.drain(output);
            check_interrupt()?;
            if replied {
                let mut reply = [[0; 8]; 3];
                let read = self.socket.read_exact(reply.as_flattened_mut());
                return Ok(read.ok().map(|()| reply.map(i64::from_ne_bytes)));
            }
            if is_over() {
                return Ok(None);
            }
            let fds = [Some(self.socket.as_fd()), self.output.fd()];
            [replied, _] = readable(fds, Some(LONGEST_WAIT))?;
        }
    }
}
