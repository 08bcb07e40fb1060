//! Linux: subreapers, /proc, affinity and atomic exchange.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags};
use rustix::io::Errno;
use rustix::process::{Pid, Resource, Rlimit};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use super::Process;

/// This very program, even after the suite has rebuilt or removed its file.
pub fn own_program() -> io::Result<PathBuf> {
    let link = Path::new("/proc/self/exe");
    if link.exists() { Ok(link.into()) } else { std::env::current_exe() }
}

pub fn set_name(name: &str) {
    if let Ok(name) = CString::new(name) {
        let _ = rustix::thread::set_name(&name);
    }
}

/// Makes this process the parent of every orphan among its descendants.
pub fn adopt_orphans() {
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

pub fn processes() -> Vec<Process> {
    let Ok(entries) = fs::read_dir("/proc") else { return Vec::new() };
    let pid = |entry: fs::DirEntry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?);
    entries.flatten().filter_map(pid).filter_map(process).collect()
}

/// Reads /proc/PID/stat, whose fields proc_pid_stat(5) numbers from 1.
fn process(pid: Pid) -> Option<Process> {
    let mut buffer = [0; 1024];
    let mut file = File::open(format!("/proc/{}/stat", pid.as_raw_nonzero())).ok()?;
    let length = file.read(&mut buffer).ok()?;
    // Field 2, the name, may hold anything.
    let name_end = memchr::memrchr(b')', &buffer[..length])?;
    let rest = std::str::from_utf8(&buffer[name_end + 1..length]).ok()?;
    let field = |number: usize| rest.split_ascii_whitespace().nth(number - 3);
    // A zombie with threads is a live process whose main thread has left.
    if matches!(field(3)?, "Z" | "X") && matches!(field(20)?, "0" | "1") {
        return None;
    }
    Some(Process {
        pid,
        parent: Pid::from_raw(field(4)?.parse().ok()?),
        resident: field(24)?.parse::<u64>().ok()? * rustix::param::page_size() as u64,
    })
}

/// Resident bytes with each shared page divided among its users. Slow for a large process.
pub fn proportional_memory(pid: Pid) -> Option<u64> {
    kibibytes(&format!("/proc/{}/smaps_rollup", pid.as_raw_nonzero()), "Pss:")
}

/// The machine's memory, or the control group's limit if that is lower.
pub fn total_memory() -> Option<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits =
        groups.lines().filter_map(|line| match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => Some(("/sys/fs/cgroup", group, "memory.max")),
            [_, "memory", group] => Some(("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes")),
            _ => None,
        });
    let limits = limits.flat_map(|(mount, group, file)| {
        Path::new(group).ancestors().filter_map(move |group| {
            let text = fs::read_to_string(format!("{mount}{}/{file}", group.display())).ok()?;
            text.trim().parse::<u64>().ok()
        })
    });
    limits.chain(kibibytes("/proc/meminfo", "MemTotal:")).min()
}

fn kibibytes(file: &str, label: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    let value = text.lines().find_map(|line| line.strip_prefix(label))?;
    Some(value.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

/// Stores a number that all descendants inherit. The soft limit on file locks carries it: Linux
/// has not enforced that limit since 2.4.25, and it survives setsid, a cleared environment and
/// closed descriptors.
pub fn set_mark(mark: u64) {
    let maximum = rustix::process::getrlimit(Resource::Locks).maximum;
    let _ = rustix::process::setrlimit(Resource::Locks, Rlimit { current: Some(mark), maximum });
}

pub fn mark_of(pid: Pid) -> Option<u64> {
    let limits = fs::read_to_string(format!("/proc/{}/limits", pid.as_raw_nonzero())).ok()?;
    let values = limits.lines().find_map(|line| line.strip_prefix("Max file locks"))?;
    values.split_whitespace().next()?.parse().ok()
}

/// Holds this thread, and whatever it starts, to some cores until it is dropped.
pub struct Confinement(CpuSet);

impl Confinement {
    /// Neighbouring `turn`s get different cores, as far as there are any.
    pub fn to(count: usize, turn: usize) -> io::Result<Self> {
        let before = sched_getaffinity(None)?;
        let allowed: Vec<_> = (0..CpuSet::MAX_CPU).filter(|&cpu| before.is_set(cpu)).collect();
        let count = count.clamp(1, allowed.len());
        let mut chosen = CpuSet::new();
        for &cpu in allowed.iter().cycle().skip(turn * count % allowed.len()).take(count) {
            chosen.set(cpu);
        }
        sched_setaffinity(None, &chosen)?;
        Ok(Self(before))
    }
}

impl Drop for Confinement {
    fn drop(&mut self) {
        let _ = sched_setaffinity(None, &self.0);
    }
}

/// Swaps two files in one step. `false` means that the file system cannot.
pub fn exchange(one: &Path, other: &Path) -> io::Result<bool> {
    match rustix::fs::renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE) {
        Ok(()) => Ok(true),
        Err(Errno::INVAL | Errno::NOSYS | Errno::OPNOTSUPP) => Ok(false),
        Err(error) => Err(error.into()),
    }
}
