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
const FEWEST_TO_ESTIMATE: u64 = 10;

pub struct Live {
    /// Hidden without a terminal, where it still counts.
    bar: ProgressBar,
    json: bool,
    verbose: bool,
    /// Set once a score has begun.
    table: OnceLock<Table>,
    /// Runs read from saved logs have no seed.
    imported: AtomicBool,
    counts: Mutex<Counts>,
}

struct Counts {
    passes: u64,
    red: u64,
    survivors: u64,
    /// When the first run ended. It may have included a build, so the estimate of time starts here.
    first_ended: Option<Instant>,
    spoke: Instant,
}

impl Live {
    /// `echoing` means that the suite's output goes to the terminal, so no bar is drawn.
    pub fn new(json: bool, verbose: bool, echoing: bool) -> Self {
        let draws = std::io::stderr().is_terminal() && !echoing && std::env::var_os("CI").is_none();
        let bar = if draws { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        let counts = Mutex::new(Counts {
            passes: 0,
            red: 0,
            survivors: 0,
            first_ended: None,
            spoke: Instant::now(),
        });
        Self { bar, json, verbose, table: OnceLock::new(), imported: false.into(), counts }
    }

    /// Prints what is left to print, and gives the exit status.
    pub fn finish(self, measured: Measured) -> Result<Status> {
        self.bar.finish_and_clear();
        let Measured { summary, stopped } = measured;
        let passes = self.counts.lock().unwrap_or_else(PoisonError::into_inner).passes;
        let mut status = Status::from(summary.conclusion());
        let closing = (!self.json).then(|| terminal::closing(&summary, self.table.get()));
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
            output::say(format_args!("{done}{of} done, {message}"));
        }
        self.bar.set_message(message);
    }

    /// Counts one of many like runs, which can tell the time left. Mutants cannot: one takes a
    /// millisecond and the next a build of its own, so a score gives no estimate.
    fn ran(&self, counts: &mut Counts, message: String) {
        self.bar.inc(1);
        let (since, done) =
            (counts.first_ended.get_or_insert_with(Instant::now), self.bar.position());
        let to_do = self.bar.length().map_or(0, |length| length.saturating_sub(done));
        let left = time_left(since.elapsed(), done.saturating_sub(1), to_do);
        self.progress(counts, message + &left.unwrap_or_default());
    }
}

/// `, about 5 min left`, if `measured` items took `elapsed`. `None` while they are too few.
fn time_left(elapsed: Duration, measured: u64, to_do: u64) -> Option<String> {
    (measured >= FEWEST_TO_ESTIMATE && to_do > 0).then(|| {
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
            Some(_) => "{bar:24} {pos}/{len} · {elapsed} · {wide_msg}",
            None => "{spinner} {pos} · {elapsed} · {wide_msg}",
        };
        if let Ok(style) = ProgressStyle::with_template(template) {
            self.bar.set_style(style.progress_chars("=> "));
        }
        work.inspect(|work| self.bar.set_length(*work));
        self.bar.set_message("first pass");
        self.bar.reset();
        if start.kind == Kind::Score {
            let table = Table::new(start, mutants.iter().copied(), self.verbose);
            self.row(self.table.get_or_init(|| table).heading());
        }
    }

    fn passed(&self, pass: &PassEvent) {
        let mut counts = self.counts.lock().unwrap_or_else(PoisonError::into_inner);
        counts.passes += 1;
        if self.table.get().is_some() {
            let last = pass.mutant.as_deref().unwrap_or("control");
            let (survivors, passes) =
                (counted(counts.survivors, "survivor"), counted(counts.passes, "pass"));
            let message = format!("{survivors}, {passes} (last: {})", printable(last));
            self.progress(&mut counts, message);
        } else if pass.purpose == Purpose::Diagnose {
            self.bar.inc(self.bar.length().is_none().into());
            self.progress(&mut counts, "varying the conditions".into());
        } else if pass.purpose == Purpose::Rate {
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
            self.ran(&mut counts, message);
        }
    }

    fn probed(&self, run: &ProbeRun) {
        let mut counts = self.counts.lock().unwrap_or_else(PoisonError::into_inner);
        counts.passes += 1;
        self.ran(&mut counts, format!("round {}", run.round));
    }

    fn judged(&self, row: &ScoreRow) {
        self.bar.inc(1);
        self.counts.lock().unwrap_or_else(PoisonError::into_inner).survivors +=
            u64::from(row.is_gap());
        if let Some(text) = self.table.get().and_then(|table| table.row(row)) {
            self.row(text);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_is_given_only_from_the_tenth_run_to_the_last() {
        let left = |measured, to_do| time_left(Duration::from_secs(120), measured, to_do);
        assert_eq!(left(10, 15).as_deref(), Some(", about 3 min left"));
        assert_eq!((left(9, 500), left(50, 0)), (None, None));
    }
}
