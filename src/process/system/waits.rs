//! What the threads of some processes are waiting for, as /proc shows it.

use std::collections::HashSet;
use std::fs;
use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::net::sockopt::{Timeout, socket_acceptconn, socket_timeout, socket_type};
use rustix::net::{AddressFamily, SocketType, getpeername, getsockname};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use rustix::time::{ClockId, clock_gettime};

use super::Waiter;

#[derive(PartialEq, Eq)]
enum Wait {
    /// For another thread, or for a child.
    Inside,
    /// For input, which may come from anywhere.
    Descriptors,
}

/// Every thread, if all wait with no timer shorter than `limit`, and nothing outside these processes can wake one.
/// `None` wherever that cannot be seen.
pub fn endless_waiters(family: &[Pid], limit: Duration, is_go: bool) -> Option<Vec<Waiter>> {
    // A program that the Go process has started may be in any language.
    let is_go = is_go && family.len() == 1;
    let (mut waiters, mut readers) = (Vec::new(), HashSet::new());
    for pid in family {
        for thread in fs::read_dir(folder_of(*pid).join("task")).ok()? {
            let thread = thread.ok()?.path();
            if wait_of(&thread, limit)? == Wait::Descriptors {
                readers.insert(*pid);
            }
            let status = fs::read_to_string(thread.join("status")).ok()?;
            let value = |name| status.lines().find_map(|it| it.strip_prefix(name)).map(str::trim);
            let handlers = u64::from_str_radix(value("SigCgt:")?, 16).ok()?;
            // A pending alarm does not show, but its handler does.
            let may_be_alarmed = !is_go && handlers >> (libc::SIGALRM - 1) & 1 == 1;
            if !value("State:")?.starts_with('S') || may_be_alarmed {
                return None;
            }
            waiters
                .push(Waiter { thread, waits: value("voluntary_ctxt_switches:")?.parse().ok()? });
        }
    }
    (readers.is_empty() || is_closed_off(family, &readers)?).then_some(waiters)
}

fn folder_of(pid: Pid) -> PathBuf {
    format!("/proc/{}", pid.as_raw_nonzero()).into()
}

/// Reads the thread's system call. `None` for one that may end by itself within `limit`.
fn wait_of(thread: &Path, limit: Duration) -> Option<Wait> {
    let call = fs::read_to_string(thread.join("syscall")).ok()?;
    let mut words = call.split(' ');
    let number: libc::c_long = words.next()?.parse().ok()?;
    let argument = |word: &str| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok();
    let [_, operation, third, fourth] =
        words.take(4).map(argument).collect::<Option<Vec<_>>>()?.try_into().ok()?;
    let millis = |count| u64::try_from(count as i32).map_or(Duration::MAX, Duration::from_millis);
    let (wait, timer) = match number {
        libc::SYS_futex => {
            let (operation, mut timer) = (operation as i32, time_at(thread, fourth)?);
            // In these operations the time is when to wake, not how long to wait.
            if operation & libc::FUTEX_CMD_MASK != libc::FUTEX_WAIT {
                let is_real = operation & libc::FUTEX_CLOCK_REALTIME != 0;
                let now =
                    clock_gettime(if is_real { ClockId::Realtime } else { ClockId::Monotonic });
                timer = timer.saturating_sub(now.try_into().ok()?);
            }
            (Wait::Inside, timer)
        }
        libc::SYS_wait4 | libc::SYS_waitid => (Wait::Inside, Duration::MAX),
        libc::SYS_read
        | libc::SYS_readv
        | libc::SYS_recvfrom
        | libc::SYS_recvmsg
        | libc::SYS_accept4 => (Wait::Descriptors, Duration::MAX),
        libc::SYS_ppoll => (Wait::Descriptors, time_at(thread, third)?),
        libc::SYS_epoll_pwait => (Wait::Descriptors, millis(fourth)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_epoll_wait => (Wait::Descriptors, millis(fourth)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_poll => (Wait::Descriptors, millis(third)),
        _ => return None,
    };
    (timer >= limit).then_some(wait)
}

/// The whole seconds of the `timespec` at this address. A null pointer stands for no timer.
fn time_at(thread: &Path, address: u64) -> Option<Duration> {
    if address == 0 {
        return Some(Duration::MAX);
    }
    let mut seconds = [0; 8];
    fs::File::open(thread.join("mem")).ok()?.read_exact_at(&mut seconds, address).ok()?;
    Some(Duration::from_secs(u64::from_ne_bytes(seconds)))
}

/// Whether all that the `readers` have open leads only to the family.
fn is_closed_off(family: &[Pid], readers: &HashSet<Pid>) -> Option<bool> {
    let ours: HashSet<_> =
        descriptors(Path::new("/proc/self"))?.map(|(_, target)| target).collect();
    let (mut ports, mut peers) = (HashSet::new(), Vec::new());
    for pid in family {
        for (link, target) in descriptors(&folder_of(*pid))? {
            let is_closed = if target.starts_with("socket:") {
                let socket = copy_of(*pid, &link)?;
                ports.extend(SocketAddr::try_from(getsockname(&socket).ok()?).map(|it| it.port()));
                !readers.contains(pid) || is_among(&socket, family, &mut peers)?
            } else if target.starts_with("pipe:") {
                // A pipe that truekill has too may lead outside, as to a `make` that started it.
                link.symlink_metadata().ok()?.mode() & 0o400 == 0 || !ours.contains(&target)
            } else {
                ["anon_inode:[eventpoll]", "anon_inode:[eventfd]", "/dev/null"].contains(&&*target)
                    || target.starts_with('/')
                        && link.metadata().is_ok_and(|it| it.is_file() || it.is_dir())
            };
            if readers.contains(pid) && !is_closed {
                return Some(false);
            }
        }
    }
    Some(peers.iter().all(|peer| peer.ip().is_loopback() && ports.contains(&peer.port())))
}

/// Each open descriptor's link in /proc, and the link's target.
fn descriptors(process: &Path) -> Option<impl Iterator<Item = (PathBuf, String)> + use<>> {
    let links = fs::read_dir(process.join("fd")).ok()?.flatten().map(|entry| entry.path());
    Some(links.filter_map(|link| {
        let target = fs::read_link(&link).ok()?.to_string_lossy().into_owned();
        Some((link, target))
    }))
}

fn copy_of(pid: Pid, link: &Path) -> Option<OwnedFd> {
    let number = link.file_name()?.to_str()?.parse().ok()?;
    pidfd_getfd(pidfd_open(pid, PidfdFlags::empty()).ok()?, number, PidfdGetfdFlags::empty()).ok()
}

/// Whether only the family could send to this socket, provided the family owns the `peers` ports.
fn is_among(socket: &OwnedFd, family: &[Pid], peers: &mut Vec<SocketAddr>) -> Option<bool> {
    if socket_type(socket).ok()? != SocketType::STREAM
        || socket_timeout(socket, Timeout::Recv).ok()?.is_some()
    {
        return Some(false);
    }
    let is_hung_up =
        || poll(&mut [PollFd::new(socket, PollFlags::RDHUP)], Some(&Timespec::default()));
    if socket_acceptconn(socket).ok()? || is_hung_up() == Ok(1) {
        return Some(true);
    }
    let peer = getpeername(socket).ok()??;
    if peer.address_family() == AddressFamily::UNIX {
        let peer = rustix::net::sockopt::socket_peercred(socket).ok()?.pid;
        return Some(family.contains(&peer) || peer == rustix::process::getpid());
    }
    peers.push(SocketAddr::try_from(peer).ok()?);
    Some(true)
}
