//! A score's table of files, and its findings.

use std::collections::HashMap;

use crate::model::counted;
use crate::report::describe::score::{file_table, tone};
use crate::report::document::terminal::table_lines;
use crate::report::style::{BAD, BOLD, DOUBT, Lines, PLAIN, styled};
use crate::report::words;
use crate::summary::score::Finding;
use crate::summary::{ScoreRow, ScoreSummary};

/// These three limits keep a score's closing output within two screens.
const SHOWN_FILES: usize = 10;
const SHOWN_FINDINGS: usize = 8;
const LINES_OF_A_SIGN: usize = 3;

/// `unsaid` gives the remarks on a row that are not yet printed. Returns what was left out.
pub(super) fn show(
    summary: &ScoreSummary,
    verbose: bool,
    unsaid: &dyn Fn(&ScoreRow) -> Vec<String>,
    lines: &mut Lines,
) -> Vec<String> {
    let (files, mut findings) = (summary.by_file(), summary.grouped_survivors());
    let most = |shown, all: usize| if verbose { all } else { all.min(shown) };
    let (shown_files, all) = (most(SHOWN_FILES, files.len()), findings.len());
    findings.truncate(most(SHOWN_FINDINGS, all));
    let survivors = files.iter().map(|(_, totals)| totals.survivors).sum::<u64>();

    let mut left_out = Vec::new();
    if files.len() > 1 && survivors > 0 {
        let (columns, rows) = file_table(&files[..shown_files]);
        lines.add_styled("");
        table_lines(&columns, &rows).iter().for_each(|line| lines.add_styled(line));
        let more = files.len() - shown_files;
        left_out.extend((more > 0).then(|| counted(more, "more file")));
    }
    if findings.len() < all {
        lines.add_styled("");
        lines.add(BOLD, format_args!("Start with these {} of {all} findings:", findings.len()));
        left_out.push(counted(all - findings.len(), "more finding"));
    }

    // In the order of the table, and then of the source, so a function's findings stand together.
    let places: HashMap<&str, usize> = files.iter().map(|(file, _)| *file).zip(0..).collect();
    findings.sort_by_key(|it| (it.standing, places[&*it.lead().file], it.lead().line));
    for finding in &findings {
        lines.add_styled("");
        heading(finding, lines);
        body(finding.lead(), words::finding_advice(finding), verbose, "  ", lines);
        if summary.controls.len() > 1 {
            lines.add(PLAIN, format_args!("  under {}", finding.lead().profile));
        }
        unsaid(finding.lead()).iter().for_each(|it| lines.add(PLAIN, format_args!("  {it}")));
        for row in finding.rows.iter().skip(1).filter(|_| verbose) {
            lines.add(PLAIN, format_args!("    {} · {}", words::place(row), row.mutant));
            body(row, words::advice(row), verbose, "      ", lines);
        }
    }
    if all > 0 {
        lines.add_styled("");
    }
    left_out
}

fn heading(finding: &Finding, lines: &mut Lines) {
    let lead = finding.lead();
    lines.add_styled(&format!(
        "{}  {} · {}",
        styled(tone(lead).style(), lead.verdict),
        styled(BOLD, words::finding_title(finding)),
        styled(PLAIN, words::finding_size(finding)),
    ));
}

fn body(row: &ScoreRow, advice: String, verbose: bool, indent: &str, lines: &mut Lines) {
    let (change, run_by) = if verbose {
        (words::change(row), words::run_by_up_to(row, usize::MAX))
    } else {
        (words::short_change(row, LINES_OF_A_SIGN), words::run_by(row))
    };
    for line in change {
        // The added line is the fault, so it is not green.
        lines.add(if line.starts_with('+') { BAD } else { PLAIN }, format_args!("{indent}{line}"));
    }
    run_by.iter().for_each(|tests| lines.add(PLAIN, format_args!("{indent}{tests}")));
    lines.add(DOUBT, format_args!("{indent}{advice}"));
}
