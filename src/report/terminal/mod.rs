//! Text for a terminal. Colour only repeats what the words say, and is dropped where unwanted.

mod rate;
mod score;

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

use crate::model::printable;
use crate::summary::{Context, Summary};

pub use score::Table;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBT: Style = AnsiColor::Yellow.on_default();
pub const BOLD: Style = Style::new().bold();
pub const PLAIN: Style = Style::new();

/// The whole report.
pub fn render(summary: &Summary) -> String {
    match summary {
        Summary::Score(score) => {
            let mutants = score.rows.iter().map(|row| &*row.definition);
            let table = Table::new(&score.context.start, mutants, false);
            let mut lines = vec![table.heading()];
            lines.extend(score.rows.iter().filter_map(|row| table.row(row)));
            lines.push(closing(summary));
            lines.join("\n")
        }
        Summary::Rate(_) | Summary::Probe(_) | Summary::Rehearsal(_) => closing(summary),
    }
}

/// What is left to print when a run ends, its finished rows having been printed as they came.
pub fn closing(summary: &Summary) -> String {
    let mut lines = Lines::default();
    match summary {
        Summary::Score(summary) => score::closing(summary, &mut lines),
        Summary::Rate(summary) => rate::closing(summary, &mut lines),
        Summary::Probe(summary) => super::probe::closing(summary, &mut lines),
        Summary::Rehearsal(summary) => super::rehearsal::terminal(summary, &mut lines),
    }
    lines.add(PLAIN, format_args!("archive: {}", summary.context().archive));
    lines.finish()
}

/// Anybody's text, made safe to print, in a style.
pub fn styled(style: Style, text: impl Display) -> String {
    // In a CI log, a line that opens with `::` or holds `##[` is a command to the runner.
    let mut text = printable(&text.to_string()).replace("##[", "##\\[");
    if text.trim_start().starts_with("::") {
        text = text.replacen("::", "\\::", 1);
    }
    format!("{style}{text}{style:#}")
}

#[derive(Default)]
pub struct Lines(Vec<String>);

impl Lines {
    pub fn add(&mut self, style: Style, text: impl Display) {
        self.0.push(styled(style, text));
    }

    pub fn caveats(&mut self, context: &Context) {
        for warning in &context.warnings {
            self.add(DOUBT, format_args!("warning: {}", warning.replace('\n', " ")));
        }
        for caveat in context.caveats() {
            self.add(DOUBT, caveat.replace('\n', " "));
        }
    }

    pub fn finish(self) -> String {
        self.0.join("\n")
    }
}
