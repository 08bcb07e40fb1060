//! Numbers as words: shares, intervals, durations and loads.

use crate::model::{Tally, counted};

/// How many tests are listed under a row before the rest are counted.
pub(super) const LISTED: usize = 5;

/// `7.0%`, with more digits where one would round a rate to nothing.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        0.0 => "0%".into(),
        100.0 => "100%".into(),
        tiny if tiny < 0.1 => format!("{tiny:.*}", (1.0 - tiny.log10()).ceil() as usize) + "%",
        nearly_all if nearly_all >= 99.95 => ">99.9%".into(),
        other => format!("{other:.1}%"),
    }
}

/// The failures as a percentage of the runs, or a dash if there was no run.
pub fn share(Tally { failed, ran }: Tally) -> String {
    if ran == 0 { "–".into() } else { percent(failed as f64 / ran as f64) }
}

pub fn interval([low, high]: [f64; 2]) -> String {
    format!("{} to {}", percent(low), percent(high))
}

pub fn bracketed(bounds: Option<[f64; 2]>) -> String {
    bounds.map(|bounds| format!(" ({})", interval(bounds))).unwrap_or_default()
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..1.0 => format!("{:.0} ms", seconds * 1000.0),
        ..120.0 => format!("{seconds:.1} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

/// `32 busy loops, suite got 11% of a core per thread`; `None` without load.
pub fn load(loops: u32, cpu_share: Option<f64>) -> Option<String> {
    let share =
        cpu_share.map(|share| format!(", suite got {:.0}% of a core per thread", share * 100.0));
    (loops > 0).then(|| counted(loops, "busy loop") + &share.unwrap_or_default())
}

/// `label: 4`, or a note that the repeat could not be counted.
pub fn repeat(label: &str, count: Option<u64>) -> String {
    count.map_or_else(|| format!("{label}: not observable"), |count| format!("{label}: {count}"))
}

pub fn shown_to_differ(differs: bool, p: f64, runs_to_settle: Option<u64>) -> String {
    let p = if p < 0.001 { "p < 0.001".to_owned() } else { format!("p = {p:.3}") };
    if differs {
        return format!("shown to differ ({p})");
    }
    let settle =
        runs_to_settle.map(|runs| format!("; {} a side would settle it", counted(runs, "run")));
    format!("not shown to differ ({p}){}", settle.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_never_rounded_to_none_or_all() {
        let shown = [0.0, 0.000_253, 0.002_43, 0.070_38, 0.999_9, 1.0].map(percent);
        assert_eq!(shown, ["0%", "0.025%", "0.2%", "7.0%", ">99.9%", "100%"]);
    }
}
