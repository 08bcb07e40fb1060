//! The supervisor process. It adopts every orphan below it, so once it has no child, nothing that
//! a command started is left.

use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use rustix::io::Errno;
use rustix::process::{Pid, WaitOptions};

use super::family::{self, GRACE, HURRIED_GRACE};
use super::helper::set_env;
use super::load::Load;
use super::pause::Pauser;
use super::system::{self, Confinement};
use super::wire::{self, Instruction, Notice, Reply, Task, TaskResult};
use super::{Ended, helper_arguments, memory, poll};

pub(super) const ROLE: &str = "supervisor";

/// How often memory is added up: often enough to catch a runaway allocation, and less often on a
/// machine with so many processes that adding up is slow.
const MEMORY_INTERVAL: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(500)];
/// How long descendants get to finish by themselves, as the `tee` of a redirection does.
const SETTLE: Duration = Duration::from_millis(50);

/// Serves as a supervisor, if this process was started as one.
pub fn supervisor_main() -> Option<ExitCode> {
    let arguments = helper_arguments(ROLE)?;
    let number = |index: usize| arguments.get(index)?.to_str()?.parse::<u64>().ok();
    let served = number(0).zip(number(1)).map(|(mark, turn)| serve(mark, turn as usize));
    Some(if matches!(served, Some(Ok(()))) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn serve(mark: u64, turn: usize) -> io::Result<()> {
    system::adopt_orphans();
    system::set_mark(mark);
    let (child_ended, bell) = UnixStream::pair()?;
    signal_hook::low_level::pipe::register(signal_hook::consts::SIGCHLD, bell)?;
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let server = Server { socket, child_ended, turn };
    while let Ok((instruction, fds)) = wire::receive(&server.socket) {
        let in_words = |error| format!("{error:#}");
        match instruction {
            Instruction::Enter(sandbox) => {
                wire::send(&server.socket, &system::enter(&sandbox).map_err(in_words), &[])?;
            }
            Instruction::Run(task) => {
                let reply: Reply = server.run(&task, fds).map_err(in_words);
                wire::send(&server.socket, &Notice::Over(reply), &[])?;
            }
            Instruction::End { .. } | Instruction::StopPausing => {}
        }
    }
    Ok(())
}

struct Server {
    socket: UnixStream,
    child_ended: UnixStream,
    turn: usize,
}

impl Server {
    fn run(&self, task: &Task, fds: Vec<OwnedFd>) -> Result<TaskResult> {
        let confined = task.cpus.map(|count| Confinement::to(count as usize, self.turn));
        let _confined = confined.transpose().context("cannot confine the command to some cores")?;
        let load = (task.load > 0).then(|| Load::start(task.load)).transpose();
        let load = load.with_context(|| format!("cannot start {} busy loops", task.load))?;

        let cpu_before = children_cpu();
        let started = Instant::now();
        let mut leader = Leader { pid: spawn(task, fds)?, status: None };
        let (ended, grace) = self.wait(&mut leader, task);
        let elapsed = started.elapsed();
        let cpu_share = load.map(|load| load.share_left(children_cpu() - cpu_before));

        let settled = Instant::now() + SETTLE;
        while ended == Ended::Exited && leader.reap() && Instant::now() < settled {
            self.sleep(None, Some(settled));
        }
        let group = leader.pid;
        let mut remaining = || {
            let any = leader.reap() || rustix::process::test_kill_process_group(group).is_ok();
            any.then(|| family::descendants().iter().map(|process| process.pid).collect())
        };
        let count = family::end(&mut remaining, Some(group), grace)?;
        Ok(TaskResult {
            ended,
            wait_status: leader.status.context("the command's exit status was lost")?,
            elapsed,
            cpu: children_cpu() - cpu_before,
            cpu_share,
            leftovers: if ended == Ended::Exited { count as u32 } else { 0 },
        })
    }

    /// Waits until the command exits or must be ended. Returns why, and the grace that it gets.
    fn wait(&self, leader: &mut Leader, task: &Task) -> (Ended, Duration) {
        let (memory, mut pauser) = (task.memory, task.pauses.map(Pauser::new));
        let [often, seldom] = MEMORY_INTERVAL;
        let mut next_look = memory.map(|_| Instant::now() + often);
        loop {
            let due = next_look.into_iter().chain(pauser.as_ref().map(|it| it.due)).min();
            let ordered = self.sleep(Some(&self.socket), due);
            leader.reap();
            if leader.status.is_some() {
                return (Ended::Exited, GRACE);
            }
            if ordered {
                match wire::receive(&self.socket) {
                    // Memory is checked first, or a race would decide which of two limits is
                    // reported.
                    Ok(_) if memory.is_some_and(memory::exceeded) => {
                        return (Ended::OutOfMemory, Duration::ZERO);
                    }
                    Ok((Instruction::StopPausing, _)) => pauser = None,
                    Ok((Instruction::End { why, grace }, _)) => return (why, grace),
                    _ => return (Ended::Stopped, HURRIED_GRACE),
                }
            }
            if let Some(pauser) = pauser.as_mut().filter(|it| it.due <= Instant::now()) {
                pauser.pause(&self.socket);
            }
            let now = Instant::now();
            if next_look.is_some_and(|due| due <= now) {
                if memory.is_some_and(memory::exceeded) {
                    return (Ended::OutOfMemory, Duration::ZERO);
                }
                next_look = Some(Instant::now() + (now.elapsed() * 100).clamp(often, seldom));
            }
        }
    }

    /// Sleeps until a child ends, the time comes, or `socket` is readable. Returns whether it is.
    fn sleep(&self, socket: Option<&UnixStream>, until: Option<Instant>) -> bool {
        let fds = [Some(self.child_ended.as_fd()), socket.map(AsFd::as_fd)];
        let at_most = until.map(|until| until.saturating_duration_since(Instant::now()));
        let [child_ended, readable] = poll::readable(fds, at_most).unwrap_or_default();
        if child_ended {
            let _ = (&self.child_ended).read(&mut [0; 256]);
        }
        readable
    }
}

/// The command's own process, which leads its process group.
struct Leader {
    pid: Pid,
    status: Option<i32>,
}

impl Leader {
    /// Collects every child that has ended, and says whether any is left.
    fn reap(&mut self) -> bool {
        loop {
            match rustix::process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid == self.pid => self.status = Some(status.as_raw()),
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }
}

fn spawn(task: &Task, fds: Vec<OwnedFd>) -> Result<Pid> {
    let Some((program, arguments)) = task.argv.split_first() else { bail!("the command is empty") };
    let [stdout, stderr] = <[OwnedFd; 2]>::try_from(fds)
        .map_err(|_| anyhow!("too many open files; raise the limit with ulimit -n"))?;
    let mut command = Command::new(program);
    command.args(arguments).process_group(0).stdin(Stdio::null()).stdout(stdout).stderr(stderr);
    let cwd = Path::new(&task.cwd);
    if !task.cwd.is_empty() {
        command.current_dir(cwd);
    }
    if cwd.is_absolute() {
        command.env("PWD", cwd);
    }
    set_env(&mut command, &task.env);
    let program = program.display();
    match command.spawn() {
        Ok(child) => Ok(Pid::from_child(&child)),
        Err(_) if !task.cwd.is_empty() && !cwd.is_dir() => {
            bail!("cannot run `{program}`: the directory {} is gone", cwd.display())
        }
        Err(error)
            if error.kind() == io::ErrorKind::NotFound && program.to_string().contains(' ') =>
        {
            bail!(
                "cannot run `{program}`: no program has that whole name. Leave out the quotes \
                 around a command and its arguments"
            )
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            bail!("cannot run `{program}`: not found. Check its spelling, and that it is on PATH")
        }
        Err(error) => bail!("cannot run `{program}`: {error}"),
    }
}

/// The CPU time of all descendants that have been collected.
fn children_cpu() -> Duration {
    // SAFETY: getrusage fills in the plain struct that it is given.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let duration =
        |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    duration(usage.ru_utime) + duration(usage.ru_stime)
}
