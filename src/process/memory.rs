//! The memory limit. It counts resident pages, since Go, Node and the BEAM reserve far more
//! address space than they use.

use anyhow::{Result, anyhow};

use super::{cores, family, system};

const GIB: u64 = 1 << 30;

/// Reads `2GiB`, `512M` or `1.5 GB`. Every unit is a power of 1024.
pub fn parse_size(text: &str) -> Result<u64> {
    let lower = text.trim().to_ascii_lowercase();
    let (number, unit) = lower.split_at(lower.find(char::is_alphabetic).unwrap_or(lower.len()));
    let power = match unit {
        "" | "b" => Some(0),
        "k" | "kb" | "kib" => Some(1),
        "m" | "mb" | "mib" => Some(2),
        "g" | "gb" | "gib" => Some(3),
        "t" | "tb" | "tib" => Some(4),
        _ => None,
    };
    let bytes = number.trim().parse::<f64>().ok().zip(power).map(|(n, p)| n * 1024f64.powi(p));
    match bytes {
        Some(bytes) if (1.0..u64::MAX as f64).contains(&bytes) => Ok(bytes as u64),
        _ => Err(anyhow!("{text:?} is not a size; write one such as 512MiB or 2GiB")),
    }
}

/// A limit for each of `jobs` passes at once: together they leave a quarter of the memory.
pub fn default_memory(jobs: u32) -> u64 {
    Available::here().share(jobs)
}

/// A job for each core, or as many as a control group has room for. `memory` is the limit of
/// each, if the user set one.
pub fn default_jobs(memory: Option<u64>) -> u32 {
    Available::here().jobs(cores(), memory)
}

/// The memory that passes may take together.
struct Available {
    bytes: u64,
    /// A control group sets the limit. Going over it ends the whole container, truekill included.
    strict: bool,
}

impl Available {
    fn here() -> Self {
        // SAFETY: sysconf only reads a setting.
        let pages = u64::try_from(unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) }).unwrap_or(0);
        let machine = pages * rustix::param::page_size() as u64;
        let total = system::total_memory();
        Self {
            bytes: total.unwrap_or(8 * GIB) / 4 * 3,
            strict: total.is_some_and(|total| total < machine),
        }
    }

    fn share(&self, jobs: u32) -> u64 {
        let share = self.bytes / u64::from(jobs.max(1));
        if self.strict { share } else { share.max(GIB.min(self.bytes)) }
    }

    fn jobs(&self, cores: u32, memory: Option<u64>) -> u32 {
        let fitting = if self.strict { self.bytes / memory.unwrap_or(GIB) } else { u64::MAX };
        fitting.clamp(1, cores.into()) as u32
    }
}

/// Whether this process's descendants together hold more than `limit` bytes.
pub(super) fn exceeded(limit: u64) -> bool {
    let family = family::descendants();
    // The quick sum counts a page once for every forked worker that shares it.
    let fair = |process: &system::Process| {
        system::proportional_memory(process.pid).unwrap_or(process.resident)
    };
    family.iter().map(|process| process.resident).sum::<u64>() > limit
        && family.iter().map(fair).sum::<u64>() > limit
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn default_jobs_and_their_memory_fit_inside_a_control_group() {
        let pod = Available { bytes: 3 * GIB, strict: true };
        assert_eq!((pod.jobs(64, None), pod.share(3)), (3, GIB));
        assert_eq!((pod.jobs(2, None), pod.share(2)), (2, 1536 << 20));
        assert_eq!(pod.share(12), 256 << 20);
        assert_eq!((pod.jobs(64, Some(512 << 20)), pod.jobs(64, Some(8 * GIB))), (6, 1));
        let small = Available { bytes: 384 << 20, strict: true };
        assert_eq!((small.jobs(64, None), small.share(1)), (1, 384 << 20));
    }

    #[test]
    fn outside_a_control_group_each_core_gets_a_job_of_at_least_a_gibibyte() {
        let laptop = Available { bytes: 3 * GIB, strict: false };
        assert_eq!((laptop.jobs(8, None), laptop.share(8)), (8, GIB));
    }
}
