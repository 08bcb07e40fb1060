//! A score's rows and closing lines.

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

/// Lays out rows one at a time, so that they can be printed as they finish.
pub struct Table {
    heading: String,
    name_width: usize,
    /// Set when there are several profiles.
    profile_width: Option<usize>,
    every_row: bool,
}

impl Table {
    /// Without `every_row`, a generated mutant gets a row only if it needs attention.
    pub fn new<'a>(
        start: &Start,
        mutants: impl Iterator<Item = &'a MutantEvent>,
        every_row: bool,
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
        Self {
            heading: format!("== {} ==", parts.join(" · ")),
            name_width: mutants.map(|m| width(&m.name)).max().unwrap_or(0).min(WIDEST_NAME),
            profile_width: profiles.max().filter(|_| settings.profiles.len() > 1),
            every_row,
        }
    }

    pub fn heading(&self) -> String {
        styled(BOLD, &self.heading)
    }

    pub fn row(&self, row: &ScoreRow) -> Option<String> {
        if row.origin == Origin::Generated && !row.needs_attention() && !self.every_row {
            return None;
        }
        let mut name = format!("{:1$}", row.mutant, self.name_width);
        if let Some(width) = self.profile_width {
            name += &format!("  {:width$}", row.profile);
        }
        let mut said: Vec<String> = row.evidence.iter().take(1).map(ToString::to_string).collect();
        said.extend(words::remarks(row));
        let cells = [
            words::population(row).unwrap_or_default(),
            words::failure_counts(row),
            said.join(" · "),
        ];
        let cells: Vec<String> = cells.into_iter().filter(|cell| !cell.is_empty()).collect();
        let verdict = styled(tone(row).style(), format_args!("{:9}", row.verdict));
        let first =
            format!("{}  {verdict} {}", styled(PLAIN, name), styled(PLAIN, cells.join("  ")));

        let mut lines = Lines::default();
        lines.add_styled(first.trim_end());
        let placed = row.needs_attention() || row.origin == Origin::Generated;
        for detail in placed.then(|| words::place(row)).into_iter().chain(words::details(row)) {
            lines.add(PLAIN, format_args!("    {detail}"));
        }
        Some(lines.finish())
    }
}

pub(super) fn closing(summary: &ScoreSummary, lines: &mut Lines) {
    for controls in summary.controls.iter().filter(|controls| controls.runs > 0) {
        for line in control_lines(controls) {
            lines.add(PLAIN, line);
        }
    }
    lines.caveats(&summary.context);
    if let Some(detected) = words::detected(summary) {
        lines.add(PLAIN, detected);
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
