//! Turning SIGINT, SIGTERM and SIGHUP into an error that unwinds the run in good order.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, AtomicI64, Ordering::SeqCst};

use anyhow::{Result, anyhow};
use rustix::time::{ClockId, clock_gettime};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::low_level;

/// A second signal this many seconds after the first exits at once and leaves the tree to the
/// guardian. An earlier one does not, since `timeout` and some CI runners send theirs twice.
const PATIENCE: i64 = 5;

static SIGNAL: AtomicI32 = AtomicI32::new(0);
static CAUGHT_AT: AtomicI64 = AtomicI64::new(i64::MAX);
static ALARM: OnceLock<io::Result<UnixStream>> = OnceLock::new();

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("interrupted by {}", low_level::signal_name(*.0).unwrap_or("a signal"))]
pub struct Interrupted(pub i32);

/// From now on an interrupt is reported by [`check_interrupt`] and by running commands.
pub fn catch_interrupts() -> Result<()> {
    match ALARM.get_or_init(install) {
        Ok(_) => Ok(()),
        Err(error) => Err(anyhow!("cannot catch interrupts: {error}")),
    }
}

pub fn check_interrupt() -> Result<(), Interrupted> {
    match SIGNAL.load(SeqCst) {
        0 => Ok(()),
        signal => Err(Interrupted(signal)),
    }
}

/// Becomes readable at the first interrupt and stays so, which wakes every job.
pub(super) fn alarm() -> Option<BorrowedFd<'static>> {
    ALARM.get()?.as_ref().ok().map(AsFd::as_fd)
}

fn install() -> io::Result<UnixStream> {
    let (alarm, bell) = UnixStream::pair()?;
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        if signal == SIGHUP && under_nohup() {
            continue;
        }
        // SAFETY: `note` uses only atomics, clock_gettime and _exit.
        unsafe { low_level::register(signal, move || note(signal)) }?;
        low_level::pipe::register(signal, bell.try_clone()?)?;
    }
    Ok(alarm)
}

fn note(signal: i32) {
    let now = clock_gettime(ClockId::Monotonic).tv_sec;
    if SIGNAL.compare_exchange(0, signal, SeqCst, SeqCst).is_ok() {
        CAUGHT_AT.store(now, SeqCst);
    } else if now.saturating_sub(CAUGHT_AT.load(SeqCst)) >= PATIENCE {
        low_level::exit(128 + signal);
    }
}

fn under_nohup() -> bool {
    // SAFETY: with no new action, sigaction only fills in the old one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
