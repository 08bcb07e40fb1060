//! A rate's rows, contrasts and banners.

use crate::model::counted;
use crate::report::describe::rate::tone;
use crate::report::style::{BAD, BOLD, DOUBT, Lines, PLAIN};
use crate::report::words;
use crate::summary::rate::{Contrast, Difference, TestRow};
use crate::summary::{RateRow, RateSummary};

const STRIP_WIDTH: usize = 100;
const MESSAGE_LINES: usize = 8;
/// A longer strip is drawn with several runs to a mark.
const STRIP_MARKS: usize = 5 * STRIP_WIDTH;

pub(super) fn closing(summary: &RateSummary, lines: &mut Lines) {
    for row in &summary.rows {
        profile(summary, row, lines);
    }
    for each in &summary.contrasts {
        contrast(each, lines);
    }
    for diagnosis in &summary.diagnoses {
        lines.add(PLAIN, format_args!("diagnosis: {}", words::diagnosis(diagnosis)));
        if let Some(command) = words::proof(summary.context.asked(), diagnosis) {
            lines.add(PLAIN, format_args!("  to prove a fix: {command}"));
        }
    }
    lines.caveats(&summary.context);
    if summary.plan.expect_red {
        summary.findings().iter().for_each(|finding| lines.add(BAD, finding));
    }
    for row in &summary.rows {
        let mut text = words::rate(row, summary.plan.stop);
        if row.tolerated > 0 {
            text += &format!("; {} tolerated as known flakes", row.tolerated);
        }
        lines.add(
            tone(summary, row).style().bold(),
            format_args!("== rate {}: {text} ==", row.profile),
        );
    }
}

fn profile(summary: &RateSummary, row: &RateRow, lines: &mut Lines) {
    let jobs = summary.context.start.settings.jobs;
    let mut parts = vec![format!("profile {}", row.profile)];
    parts.extend(row.population.map(|tests| counted(tests, "test")));
    let seconds = row.seconds.filter(|_| !summary.context.start.imported);
    parts.extend(seconds.map(|seconds| format!("{} a run", words::duration(seconds))));
    parts.extend(words::load(row.load, row.cpu_share));
    parts.extend((jobs > 1).then(|| counted(jobs, "job")));
    lines.add(BOLD, parts.join(" · "));
    // With nothing to mark, the dots would read as an ellipsis.
    if row.strip.contains(['X', '?']) {
        strip(&row.strip, lines);
    }
    for test in &row.tests {
        test_row(test, row, lines);
        match words::replay(summary.context.asked(), row, test) {
            Some(Ok(command)) => lines.add(PLAIN, format_args!("    replay: {command}")),
            Some(Err(why)) => lines.add(PLAIN, format_args!("    no replay: {why}")),
            None => {}
        }
    }
    for (label, count) in &row.repeats {
        lines.add(PLAIN, format_args!("  {}", words::repeat(label, *count)));
    }
    for irregular in words::irregular_runs(row) {
        lines.add(DOUBT, format_args!("  {irregular}"));
    }
    for each in &row.machines {
        let (host, runs) = (&each.machine.host, counted(each.ran, "run"));
        let bounds = words::bracketed(each.interval);
        lines.add(PLAIN, format_args!("  on {host}: {} of {runs} red{bounds}", each.red));
    }
}

fn test_row(test: &TestRow, row: &RateRow, lines: &mut Lines) {
    let text = format!("  {}: {}", words::test_name(test, row), words::test_rate(test));
    lines.add(if test.tolerated { DOUBT } else { BAD }, text);
    if test.strip != row.strip {
        strip(&test.strip, lines);
    }
    for message in words::messages(test) {
        let mut text = message.lines().filter(|line| !line.trim().is_empty());
        for (nth, line) in text.by_ref().take(MESSAGE_LINES).enumerate() {
            lines.add(PLAIN, format_args!("      {}{line}", if nth == 0 { "" } else { "   " }));
        }
        if text.next().is_some() {
            lines.add(PLAIN, "         --json gives the rest");
        }
    }
}

fn strip(strip: &str, lines: &mut Lines) {
    let (marks, runs_a_mark) = words::condensed(strip, STRIP_MARKS);
    for line in marks.chunks(STRIP_WIDTH) {
        lines.add(PLAIN, format_args!("  {}", String::from_utf8_lossy(line)));
    }
    if runs_a_mark > 1 {
        lines.add(PLAIN, format_args!("  (each mark is the worst of {runs_a_mark} runs)"));
    }
}

fn contrast(contrast: &Contrast, lines: &mut Lines) {
    lines.add(BOLD, format_args!("{} → {}", contrast.before, contrast.after));
    let named = contrast.tests.iter().filter(|each| !each.test.is_suite());
    for each in std::iter::once(&contrast.suite).chain(named) {
        let Difference { test, before, after, .. } = each;
        let shown = words::contrast(each, contrast.varied);
        lines.add(PLAIN, format_args!("  {test}: {before} → {after}, {shown}"));
    }
}
