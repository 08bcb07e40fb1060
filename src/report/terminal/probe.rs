//! A probe's tallies for a terminal.

use crate::report::style::{BOLD, DOUBT, Lines, PLAIN};
use crate::report::words::probe::{
    MOST_OUTCOMES_SHOWN, counts, difference, headline, notes, outcome, share, tally,
};
use crate::summary::probe::ProbeSummary;

pub(super) fn closing(summary: &ProbeSummary, lines: &mut Lines) {
    summary.plan.about.iter().for_each(|about| lines.add(BOLD, about.replace('\n', " ").trim()));
    let width = summary.rows.iter().map(|row| row.variant.chars().count()).max().unwrap_or(0);
    for row in &summary.rows {
        lines.add(BOLD, format_args!("{:width$}  {}", row.variant, tally(row)));
        let shown = row.outcomes.iter().take(MOST_OUTCOMES_SHOWN);
        for each in shown {
            let (what, share) = (outcome(&each.observed), share(row, each.count, each.interval));
            lines.add(PLAIN, format_args!("{:width$}    {what}: {share}", ""));
        }
        for note in notes(row) {
            let style = if note.starts_with("no result") { DOUBT } else { PLAIN };
            lines.add(style, format_args!("{:width$}    {note}", ""));
        }
    }
    for contrast in &summary.contrasts {
        let (pair, counts) = (contrast.variants.join(" and "), counts(contrast));
        lines.add(PLAIN, format_args!("{pair}: {}: {counts}", difference(contrast)));
    }
    lines.caveats(&summary.context);
    lines.add(BOLD, format_args!("== {} ==", headline(summary)));
}
