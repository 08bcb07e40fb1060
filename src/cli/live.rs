//! A run as it happens: a progress bar on a terminal, plain lines elsewhere, rows as they finish.

use std::io::IsTerminal;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use super::{Status, output};
use crate::archive::event::probe::ProbeRun;
use crate::archive::event::{Kind, MutantEvent, PassEvent, Start};
use crate::measure::{Measured, Observer};
use crate::model::{Purpose, counted, printable};
use crate::process::Interrupted;
use crate::report::terminal::{self, Table};
use crate::report::{json, words};
use crate::summary::{Conclusion, ScoreRow};

/// Without a terminal, a line of progress is printed at least this often.
const SILENCE: Duration = Duration::from_secs(15);

pub struct Live {
    /// Hidden without a terminal, where it still counts and estimates.
    bar: ProgressBar,
    json: bool,
    every_row: bool,
    /// Set once a score has begun.
    table: OnceLock<Table>,
    /// Runs read from saved logs have no seed.
    imported: AtomicBool,
    counts: Mutex<Counts>,
}

struct Counts {
    passes: u64,
    red: u64,
    /// How many mutants were judged without a pass. They are left out of the estimate of time.
    free: u64,
    spoke: Instant,
}

impl Live {
    /// `echoing` means that the suite's output goes to the terminal, so no bar is drawn.
    pub fn new(json: bool, every_row: bool, echoing: bool) -> Self {
        let draws = std::io::stderr().is_terminal() && !echoing && std::env::var_os("CI").is_none();
        let bar = if draws { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        let counts = Mutex::new(Counts { passes: 0, red: 0, free: 0, spoke: Instant::now() });
        Self { bar, json, every_row, table: OnceLock::new(), imported: false.into(), counts }
    }

    /// Prints what is left to print, and gives the exit status.
    pub fn finish(self, measured: Measured) -> Result<Status> {
        self.bar.finish_and_clear();
        let Measured { summary, stopped } = measured;
        let passes = self.counts.lock().unwrap_or_else(PoisonError::into_inner).passes;
        let mut status = Status::from(summary.conclusion());
        let closing = (!self.json).then(|| terminal::closing(&summary));
        if let Some(error) = stopped {
            status = match error.downcast_ref::<Interrupted>() {
                Some(interrupted) => Status::Interrupted(interrupted.0),
                None if passes == 0 => return Err(error),
                None => summary.conclusion().max(Conclusion::NoVerdict).into(),
            };
            let why = format!("{error:#}");
            let in_closing =
                closing.as_ref().is_some_and(|text| text.contains(&why.replace('\n', " ")));
            if !(in_closing && output::is_one_stream()) {
                output::say(format_args!("stopped: {why}"));
            }
        }
        let printed = if let Some(closing) = closing {
            output::print(closing)
        } else {
            let context = summary.context();
            context.warnings.iter().for_each(|text| output::say(format_args!("warning: {text}")));
            output::say(format_args!("archive: {}", context.archive));
            output::print_json(&json::document(&summary))
        };
        let kept = || format!("the results are only in {}", summary.context().archive);
        Ok(despite(printed.with_context(kept), status))
    }

    fn row(&self, text: String) {
        if !self.json {
            // A write error is ignored here. It recurs, and is reported, when the closing lines are
            // printed.
            let _ = self.bar.suspend(|| output::print(text));
        }
    }

    fn progress(&self, counts: &mut Counts, message: String) {
        if self.bar.is_hidden() && counts.spoke.elapsed() >= SILENCE {
            counts.spoke = Instant::now();
            let done = self.bar.position();
            let of = self.bar.length().map(|length| format!(" of {length}")).unwrap_or_default();
            let to_do = self.bar.length().map_or(0, |length| length.saturating_sub(done));
            let left = time_left(self.bar.elapsed(), done.saturating_sub(counts.free), to_do);
            output::say(format_args!("{done}{of} done, {message}{}", left.unwrap_or_default()));
        }
        self.bar.set_message(message);
    }
}

/// `, about 5 min left`, if `measured` items took `elapsed`. `None` if either count is zero.
fn time_left(elapsed: Duration, measured: u64, to_do: u64) -> Option<String> {
    (measured > 0 && to_do > 0).then(|| {
        let each = elapsed.as_secs_f64() / measured as f64;
        format!(", about {} left", words::duration(each * to_do as f64))
    })
}

/// Prints an error that came after measuring, and keeps it from becoming exit 1, which means that
/// nothing was measured.
pub fn despite(done: Result<()>, status: Status) -> Status {
    let Err(error) = done else { return status };
    output::say(format_args!("error: {error:#}"));
    if status == Status::Ok { Status::NoVerdict } else { status }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

impl Observer for Live {
    fn notice(&self, text: &str) {
        self.bar.suspend(|| output::say(text));
    }

    fn preparing(&self, what: &str) {
        if self.bar.is_hidden() {
            output::say(what);
        }
        self.bar.set_message(printable(what).into_owned());
    }

    fn begun(&self, start: &Start, mutants: &[&MutantEvent], work: Option<u64>) {
        self.imported.store(start.imported, Relaxed);
        let template = match work {
            Some(_) => "{bar:24} {pos}/{len} · ETA {eta} · {wide_msg}",
            None => "{spinner} {pos} · {elapsed} · {wide_msg}",
        };
        if let Ok(style) = ProgressStyle::with_template(template) {
            self.bar.set_style(style.progress_chars("=> "));
        }
        work.inspect(|work| self.bar.set_length(*work));
        self.bar.set_message("first pass");
        self.bar.reset();
        if start.kind == Kind::Score {
            let table = Table::new(start, mutants.iter().copied(), self.every_row);
            self.row(self.table.get_or_init(|| table).heading());
        }
    }

    fn passed(&self, pass: &PassEvent) {
        let mut counts = self.counts.lock().unwrap_or_else(PoisonError::into_inner);
        counts.passes += 1;
        if self.table.get().is_some() {
            let last = pass.mutant.as_deref().unwrap_or("control");
            let message = format!("{} (last: {})", counted(counts.passes, "pass"), printable(last));
            self.progress(&mut counts, message);
        } else if pass.purpose == Purpose::Rate {
            self.bar.inc(1);
            if pass.outcome.red() == Some(true) {
                counts.red += 1;
                let names: Vec<&str> = pass.failing.iter().map(|f| &*f.test.name).take(3).collect();
                let why =
                    if names.is_empty() { pass.detail.clone() } else { Some(names.join(", ")) };
                let why = why.map(|why| format!(": {why}")).unwrap_or_default();
                let run = if self.imported.load(Relaxed) {
                    format!("in run {}", counts.passes)
                } else {
                    format!("with seed {}", pass.seed)
                };
                self.notice(&format!("red under {} {run}{why}", pass.profile));
            }
            let message = format!("{} red", counts.red);
            self.progress(&mut counts, message);
        }
    }

    fn probed(&self, run: &ProbeRun) {
        let mut counts = self.counts.lock().unwrap_or_else(PoisonError::into_inner);
        counts.passes += 1;
        self.bar.inc(1);
        self.progress(&mut counts, format!("round {}", run.round));
    }

    fn judged(&self, row: &ScoreRow) {
        self.bar.inc(1);
        if row.passes.is_empty() {
            self.counts.lock().unwrap_or_else(PoisonError::into_inner).free += 1;
            self.bar.reset_eta();
        }
        if let Some(text) = self.table.get().and_then(|table| table.row(row)) {
            self.row(text);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_is_given_only_between_the_first_item_and_the_last() {
        let left = |measured, to_do| time_left(Duration::from_secs(120), measured, to_do);
        assert_eq!(left(2, 3).as_deref(), Some(", about 3 min left"));
        assert_eq!((left(0, 5), left(5, 0)), (None, None));
    }
}
