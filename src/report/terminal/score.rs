//! A score's rows and closing lines.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use super::findings;
use crate::archive::event::{MutantEvent, Origin, Start};
use crate::model::counted;
use crate::report::describe::score::tone;
use crate::report::document::Tone;
use crate::report::style::{BOLD, Lines, PLAIN, styled};
use crate::report::words;
use crate::summary::score::Controls;
use crate::summary::{ScoreRow, ScoreSummary};

/// Longer names overhang their column rather than push every row to the right.
const WIDEST_NAME: usize = 40;
/// Up to this many named mutants get a row each, whatever their verdicts.
const FEW_NAMED: usize = 30;
/// How many other rows are shown that need attention but are not findings, such as unproven ones.
const SHOWN_SURPRISES: usize = 5;

/// Lays out rows one at a time, so that they can be printed as they finish.
pub struct Table {
    heading: String,
    name_width: usize,
    /// Set when there are several profiles.
    profile_width: Option<usize>,
    verbose: bool,
    lists_named: bool,
    /// The mutant and profile of each surprise that was given a row.
    surprises: Mutex<HashSet<(String, String)>>,
}

impl Table {
    /// `verbose` gives every mutant a row, with the counts of its passes.
    pub fn new<'a>(
        start: &Start,
        mutants: impl Iterator<Item = &'a MutantEvent>,
        verbose: bool,
    ) -> Self {
        let settings = &start.settings;
        let mut parts = vec![words::job(start).to_owned()];
        parts.extend(settings.profiles.iter().map(|profile| {
            let load = words::load(profile.load, None).map(|load| format!(", {load}"));
            format!("profile {}{}", profile.name, load.unwrap_or_default())
        }));
        parts.extend((settings.jobs > 1).then(|| counted(settings.jobs, "job")));
        let width = |name: &String| name.chars().count();
        let profiles = settings.profiles.iter().map(|profile| width(&profile.name));
        let mutants: Vec<_> = mutants.collect();
        let named = || mutants.iter().filter(|mutant| mutant.origin == Origin::Named);
        let aligned = mutants.iter().filter(|mutant| verbose || mutant.origin == Origin::Named);
        Self {
            heading: format!("== {} ==", parts.join(" · ")),
            name_width: aligned.map(|m| width(&m.name)).max().unwrap_or(0).min(WIDEST_NAME),
            profile_width: profiles.max().filter(|_| settings.profiles.len() > 1),
            verbose,
            lists_named: named().count() <= FEW_NAMED,
            surprises: Mutex::default(),
        }
    }

    pub fn heading(&self) -> String {
        styled(BOLD, &self.heading)
    }

    fn always_lists(&self, row: &ScoreRow) -> bool {
        self.verbose || (self.lists_named && row.origin == Origin::Named)
    }

    /// Whether the table shows the row. With `admit`, a surprise is added while there is room.
    fn lists(&self, row: &ScoreRow, admit: bool) -> bool {
        if self.always_lists(row) || !is_surprise(row) {
            return self.always_lists(row);
        }
        let mut shown = self.surprises.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (row.mutant.clone(), row.profile.clone());
        shown.contains(&key) || (admit && shown.len() < SHOWN_SURPRISES && shown.insert(key))
    }

    pub fn row(&self, row: &ScoreRow) -> Option<String> {
        if !self.lists(row, true) {
            return None;
        }
        let mut name = format!("{:1$}", row.mutant, self.name_width);
        if let Some(width) = self.profile_width {
            name += &format!("  {:width$}", row.profile);
        }
        let mut said: Vec<String> = row.evidence.iter().take(1).map(ToString::to_string).collect();
        said.extend(if self.verbose { words::remarks(row) } else { words::brief_remarks(row) });
        let counts = (self.verbose || words::flaked(row)).then(|| words::failure_counts(row));
        let cells = [
            words::population(row).unwrap_or_default(),
            counts.unwrap_or_default(),
            said.join(" · "),
        ];
        let cells: Vec<String> = cells.into_iter().filter(|cell| !cell.is_empty()).collect();
        let verdict = styled(tone(row).style(), format_args!("{:9}", row.verdict));
        let first =
            format!("{}  {verdict} {}", styled(PLAIN, name), styled(PLAIN, cells.join("  ")));

        let mut lines = Lines::default();
        lines.add_styled(first.trim_end());
        let placed = is_surprise(row) || row.origin == Origin::Generated;
        for detail in placed.then(|| words::place(row)).into_iter().chain(words::details(row)) {
            lines.add(PLAIN, format_args!("    {detail}"));
        }
        Some(lines.finish())
    }
}

fn is_surprise(row: &ScoreRow) -> bool {
    row.needs_attention() && !row.is_gap()
}

/// `table` is the table that printed the rows, if any were printed.
pub(super) fn closing(summary: &ScoreSummary, table: Option<&Table>, lines: &mut Lines) {
    let listed = |row: &ScoreRow| table.is_some_and(|table| table.lists(row, false));
    let verbose = table.is_some_and(|table| table.verbose);
    let unsaid =
        |row: &ScoreRow| if listed(row) { Vec::new() } else { words::finding_remarks(row) };
    let mut left_out = findings::show(summary, verbose, &unsaid, lines);
    let surprises = summary.rows.iter().filter(|row| is_surprise(row) && !listed(row));
    let (unjudged, killed): (Vec<_>, Vec<_>) = surprises.partition(|row| row.lacks_verdict());
    for (rows, noun, what) in
        [(unjudged, "row", "with no verdict"), (killed, "known survivor", "killed")]
    {
        left_out
            .extend((!rows.is_empty()).then(|| format!("{} {what}", counted(rows.len(), noun))));
    }
    if !left_out.is_empty() {
        lines.add(PLAIN, format_args!("not shown: {}", left_out.join(", ")));
        let archive = shell_words::quote(&summary.context.archive);
        lines.add(PLAIN, format_args!("    all of it: truekill report {archive} -v"));
        lines.add(PLAIN, format_args!("    as a page: truekill report {archive} -o report.html"));
    }
    for controls in summary.controls.iter().filter(|controls| controls.runs > 0) {
        for line in control_lines(controls) {
            lines.add(PLAIN, line);
        }
    }
    lines.caveats(&summary.context);
    for line in words::noise(&summary.totals()).into_iter().chain(words::detected(summary)) {
        lines.add(PLAIN, line);
    }
    let (conclusion, outcome) = words::score_outcome(summary);
    let style = Tone::from(conclusion).style();
    let (job, totals) = (words::job(&summary.context.start), words::totals(&summary.totals()));
    lines.add(style, format_args!("== {job}: {totals} · {outcome} =="));
}

fn control_lines(controls: &Controls) -> Vec<String> {
    let measured = counted(controls.runs - controls.no_result, "whole pass");
    let mut parts = vec![format!("{} of {measured} red", controls.red)];
    parts.extend(controls.tests.map(|tests| counted(tests, "test")));
    parts.extend((controls.narrowed > 0).then(|| counted(controls.narrowed, "narrowed pass")));
    parts.extend(words::load(controls.load, controls.cpu_share));
    let mut lines = vec![format!("controls, {}: {}", controls.profile, parts.join(" · "))];
    let failing = controls.failing.iter().map(|(test, red)| format!("{test}: {red} of {measured}"));
    words::listed(&mut lines, "    red without a mutant", failing);
    if controls.no_result > 0 {
        let why = controls.detail.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
        lines.push(format!("    {} measured nothing{why}", controls.no_result));
    }
    lines
}
