//! The memory limit. It counts resident pages, since Go, Node and the BEAM reserve far more
//! address space than they use.

use anyhow::{Result, anyhow};

use super::{family, system};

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
    let usable = system::total_memory().unwrap_or(8 * GIB) / 4 * 3;
    (usable / u64::from(jobs.max(1))).max(GIB.min(usable))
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
