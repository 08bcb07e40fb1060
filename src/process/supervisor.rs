//! truekill's end of a supervisor: it orders a command, reads its output and keeps the time.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::Child;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};

use super::family::GRACE;
use super::helper::set_env;
use super::wire::{self, Instruction, Notice, Reply, Task, TaskResult};
use super::{Ended, Finished, Flow, Mark, Pipe, Sandbox, Spec, Variable};
use super::{check_interrupt, helper_command, interrupt, mark, poll, serve};
use crate::model::{Exit, Stream};

/// The longest wait in one poll. A wait that overruns by `SUSPENDED` shows truekill was stopped.
const LONGEST_WAIT: Duration = Duration::from_millis(250);
const SUSPENDED: Duration = Duration::from_secs(2);
const STREAMS: [Stream; 2] = [Stream::Stdout, Stream::Stderr];

const LOST: &str = "lost the process that supervises the suite; was it killed?";

type Output<'a> = &'a mut dyn FnMut(Stream, &[u8]) -> Flow;

/// Runs one job's commands, one at a time, and ends all that they started even if truekill dies.
pub struct Supervisor {
    process: Child,
    socket: UnixStream,
    /// Its place among the run's supervisors, which also chooses its cores under `--cpus`.
    number: Arc<usize>,
    buffer: Vec<u8>,
}

impl Supervisor {
    pub fn start() -> Result<Self> {
        Self::start_with(None, &[])
    }

    /// The supervisor keeps `held` open for as long as it lives, and its commands inherit `env`.
    pub fn start_with(held: Option<OwnedFd>, env: &[Variable]) -> Result<Self> {
        Self::start_as(lowest_free_number(), held, env)
    }

    /// Ends the supervisor's process, which frees the sandbox. Only `restart` is of use afterwards.
    pub fn stop(&mut self) {
        let _ = self.socket.shutdown(std::net::Shutdown::Both);
        let _ = self.process.wait();
    }

    /// Starts a new supervisor process, with the same mark and in no sandbox.
    pub fn restart(&mut self, held: Option<OwnedFd>, env: &[Variable]) -> Result<()> {
        *self = Self::start_as(Arc::clone(&self.number), held, env)?;
        Ok(())
    }

    fn start_as(number: Arc<usize>, held: Option<OwnedFd>, env: &[Variable]) -> Result<Self> {
        let mark = Mark::of_this_run().for_supervisor(*number);
        let start = || -> io::Result<Self> {
            let (socket, theirs) = UnixStream::pair()?;
            let mut command = helper_command(serve::ROLE)?;
            command.args([mark.to_string(), number.to_string()]).stdin(OwnedFd::from(theirs));
            if let Some(held) = held {
                command.stdout(held);
            }
            set_env(&mut command, env);
            Ok(Self { process: command.spawn()?, socket, number, buffer: vec![0; 64 << 10] })
        };
        start().context("cannot start a process to supervise the suite")
    }

    /// The number that all of its commands, and their descendants, carry.
    pub fn mark(&self) -> u64 {
        Mark::of_this_run().for_supervisor(*self.number)
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// Confines all its later commands. After a failure it is stopped, and can run none.
    pub fn enter(&mut self, sandbox: Sandbox) -> Result<()> {
        let sent = wire::send(&self.socket, &Instruction::Enter(sandbox), &[]);
        let reply = sent.and_then(|()| wire::receive::<Result<(), String>>(&self.socket));
        let entered = reply.context(LOST).and_then(|(reply, _)| reply.map_err(|why| anyhow!(why)));
        entered.inspect_err(|_| self.stop())
    }

    /// Runs a command to its end. An interrupt ends it, and is the error `Interrupted`.
    pub fn run(&mut self, spec: &Spec, output: Output) -> Result<Finished> {
        self.run_watching(spec, output, Duration::MAX, &mut || Flow::Continue)
    }

    /// Also calls `watch` every `tick`. A stop from `watch` is SIGKILL, with no grace.
    pub fn run_watching(
        &mut self,
        spec: &Spec,
        output: Output,
        tick: Duration,
        watch: &mut dyn FnMut() -> Flow,
    ) -> Result<Finished> {
        check_interrupt()?;
        let reply = self.attend(spec, output, tick, watch);
        if reply.is_err() {
            let _ = self.process.kill();
            mark::end_marked(|mark| mark == self.mark())?;
        }
        check_interrupt()?;
        let report = reply.context(LOST)?;
        report.map(finished).map_err(|message| anyhow!(message))
    }

    /// Starts a command with this stdout and stderr, and leaves it running until `recall`.
    pub fn launch(&mut self, spec: &Spec, outputs: [BorrowedFd; 2]) -> Result<()> {
        self.send(spec, outputs).context(LOST)
    }

    /// Kills what is left of a launched command, and says how it ended.
    pub fn recall(&mut self) -> Result<Finished> {
        let end = Instruction::End { why: Ended::Stopped, grace: Duration::ZERO };
        wire::send(&self.socket, &end, &[]).context(LOST)?;
        loop {
            if let (Notice::Over(reply), _) = wire::receive(&self.socket).context(LOST)? {
                return reply.map(finished).map_err(|message| anyhow!(message));
            }
        }
    }

    fn attend(
        &mut self,
        spec: &Spec,
        output: Output,
        tick: Duration,
        watch: &mut dyn FnMut() -> Flow,
    ) -> io::Result<Reply> {
        let mut pipes = self.order(spec)?;
        let mut run = Run {
            socket: &self.socket,
            deadline: after(spec.timeout),
            paused: Duration::ZERO,
            ending: false,
        };
        let mut next_tick = after(Some(tick));
        loop {
            let before = Instant::now();
            let due = [run.deadline, next_tick].into_iter().flatten().min();
            let wait = due.map_or(LONGEST_WAIT, |due| due.saturating_duration_since(before));
            let [stdout, stderr] = pipes.each_ref().map(Pipe::fd);
            let alarm = interrupt::alarm().filter(|_| !run.ending);
            let fds = [stdout, stderr, Some(self.socket.as_fd()), alarm];
            let [stdout, stderr, replied, interrupted] =
                poll::readable(fds, Some(wait.min(LONGEST_WAIT)))?;
            // After Ctrl-Z the command may have been blocked on its output, through no fault of its own.
            if before.elapsed() > LONGEST_WAIT + SUSPENDED {
                run.deadline = run.deadline.and_then(|due| due.checked_add(before.elapsed()));
            }
            if replied {
                match wire::receive(&self.socket)?.0 {
                    Notice::Pausing(lost) => {
                        run.allow_for_pause(lost)?;
                        // Further pauses may be waiting to be read.
                        continue;
                    }
                    Notice::Over(reply) => {
                        // Do not wait for the pipes to close: a process that is no descendant, such
                        // as a shared ssh connection, may have been handed one.
                        for (pipe, stream) in pipes.iter_mut().zip(STREAMS) {
                            pipe.drain(&mut |bytes| _ = output(stream, bytes));
                        }
                        return Ok(reply);
                    }
                }
            }
            for ((pipe, stream), ready) in pipes.iter_mut().zip(STREAMS).zip([stdout, stderr]) {
                if let Some(bytes) = ready.then(|| pipe.read(&mut self.buffer)).flatten() {
                    run.follow(output(stream, bytes), GRACE)?;
                }
            }
            if interrupted {
                run.end(Ended::Stopped, GRACE)?;
            }
            if next_tick.is_some_and(|due| due <= Instant::now()) {
                if !run.ending {
                    run.follow(watch(), Duration::ZERO)?;
                }
                next_tick = after(Some(tick)).filter(|_| !run.ending);
            }
            // An unread notice of a pause may still move the deadline.
            if run.deadline.is_some_and(|due| due <= Instant::now())
                && poll::readable([Some(self.socket.as_fd())], Some(Duration::ZERO))? == [false]
            {
                run.end(Ended::TimedOut, GRACE)?;
            }
        }
    }

    fn order(&self, spec: &Spec) -> io::Result<[Pipe; 2]> {
        let (stdout, their_stdout) = Pipe::open()?;
        let (stderr, their_stderr) = Pipe::open()?;
        self.send(spec, [their_stdout.as_fd(), their_stderr.as_fd()])?;
        Ok([stdout, stderr])
    }

    fn send(&self, spec: &Spec, outputs: [BorrowedFd; 2]) -> io::Result<()> {
        let Spec { argv, cwd, env, memory, cpus, load, pauses, timeout: _ } = spec.clone();
        let task = Task { argv, cwd: cwd.into(), env, memory, cpus, load, pauses };
        wire::send(&self.socket, &Instruction::Run(task), &outputs)
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A number is free again once its supervisor is gone, so a long run never has one mark twice.
fn lowest_free_number() -> Arc<usize> {
    static TAKEN: Mutex<Vec<Weak<usize>>> = Mutex::new(Vec::new());
    let mut taken = TAKEN.lock().unwrap_or_else(PoisonError::into_inner);
    let free = taken.iter().position(|number| number.strong_count() == 0);
    let number = Arc::new(free.unwrap_or(taken.len()));
    taken.splice(*number..*number + usize::from(free.is_some()), [Arc::downgrade(&number)]);
    number
}

/// The command that is running.
struct Run<'a> {
    socket: &'a UnixStream,
    deadline: Option<Instant>,
    /// How far pauses have moved the deadline.
    paused: Duration,
    ending: bool,
}

impl Run<'_> {
    /// Moves the deadline by a pause. A command that hangs would be paused for most of the time, so
    /// pauses stop at the original deadline.
    fn allow_for_pause(&mut self, lost: Duration) -> io::Result<()> {
        self.deadline = self.deadline.and_then(|due| due.checked_add(lost));
        self.paused += lost;
        if self.deadline.is_some_and(|due| due <= Instant::now() + self.paused) {
            wire::send(self.socket, &Instruction::StopPausing, &[])?;
        }
        Ok(())
    }

    fn follow(&mut self, flow: Flow, grace: Duration) -> io::Result<()> {
        match flow {
            Flow::Continue => {}
            Flow::Deadline(limit) => (self.deadline, self.paused) = (after(limit), Duration::ZERO),
            Flow::Stop => self.end(Ended::Stopped, grace)?,
        }
        Ok(())
    }

    fn end(&mut self, why: Ended, grace: Duration) -> io::Result<()> {
        self.deadline = None;
        if std::mem::replace(&mut self.ending, true) {
            return Ok(());
        }
        wire::send(self.socket, &Instruction::End { why, grace }, &[])
    }
}

fn after(limit: Option<Duration>) -> Option<Instant> {
    Instant::now().checked_add(limit?)
}

fn finished(result: TaskResult) -> Finished {
    let TaskResult { ended, wait_status, elapsed, cpu, cpu_share, leftovers } = result;
    let exit = Exit::of_wait_status(wait_status);
    Finished { ended, exit, elapsed, cpu, cpu_share, leftovers }
}
