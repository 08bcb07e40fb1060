//! Holding threads still with ptrace. Unlike SIGSTOP that can hold a single thread, is not seen by
//! the thread's parent, and ends when the tracer does, however it ends.

use std::os::fd::BorrowedFd;
use std::path::Path;
use std::ptr::null_mut;
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::Pid;

use crate::process::poll;

/// Beyond this many, threads run on.
const MOST_HELD: usize = 256;

pub fn threads(process: Pid) -> Vec<Pid> {
    let entries = fs::read_dir(format!("/proc/{}/task", process.as_raw_nonzero()));
    let id = |entry: fs::DirEntry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?);
    entries.into_iter().flatten().flatten().filter_map(id).collect()
}

pub fn is_runnable(thread: Pid) -> bool {
    let stat = fs::read(format!("/proc/{0}/task/{0}/stat", thread.as_raw_nonzero()));
    let state = |stat: Vec<u8>| stat.get(memchr::memrchr(b')', &stat)? + 2).copied();
    stat.ok().and_then(state) == Some(b'R')
}

/// Holds `threads` for `length`, or until `cancel` is readable, and returns whether any was held.
/// No other thread may wait for children meanwhile.
///
/// Each gets a tracer thread that lets go by ending. That needs no wait for a thread that cannot
/// stop, and loses no signal. One tracer for all could deadlock with a process that is in `exec`.
pub fn hold(threads: &[Pid], length: Duration, cancel: Option<BorrowedFd>) -> bool {
    let until = Instant::now() + length;
    let trace = move |thread: Pid| {
        let (id, none) = (thread.as_raw_nonzero().get(), null_mut::<libc::c_void>());
        // SAFETY: neither request reads or writes memory.
        let held = unsafe {
            libc::ptrace(libc::PTRACE_SEIZE, id, none, none) == 0
                && libc::ptrace(libc::PTRACE_INTERRUPT, id, none, none) == 0
        };
        // The SIGCHLD that reports the stop may interrupt the wait.
        while let Some(left) = until.checked_duration_since(Instant::now())
            && poll::readable([cancel], Some(left)).is_ok_and(|[cancelled]| !cancelled)
        {}
        (rustix::thread::gettid(), held)
    };
    let tracers: Vec<_> = thread::scope(|scope| {
        let builder = || thread::Builder::new().stack_size(64 << 10);
        let start = |&it: &Pid| builder().spawn_scoped(scope, move || trace(it));
        let started = Vec::from_iter(threads.iter().take(MOST_HELD).flat_map(start));
        started.into_iter().flat_map(thread::ScopedJoinHandle::join).collect()
    });
    let mut any = false;
    for (tracer, held) in tracers {
        // A join returns before the kernel has let go, and `wait` would take the stop for an exit.
        while Path::new(&format!("/proc/self/task/{}", tracer.as_raw_nonzero())).exists() {
            thread::sleep(Duration::from_micros(50));
        }
        any |= held;
    }
    any
}
