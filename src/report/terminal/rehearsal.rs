//! A rehearsal for a terminal. The result comes last, so that it stays on the screen.

use crate::archive::event::rehearsal::{DrillVerdict, Requirement};
use crate::report::describe::rehearsal::tone;
use crate::report::style::{BOLD, Lines, PLAIN};
use crate::report::words::rehearsal::{facts, headline, limits, met, pass_rate, recovery, remarks};
use crate::summary::rehearsal::Rehearsal;

pub(super) fn closing(rehearsal: &Rehearsal, lines: &mut Lines) {
    lines.add(BOLD, "== rehearse ==");
    for (label, value) in facts(&rehearsal.setting) {
        lines.add(PLAIN, format_args!("{label}: {value}"));
    }
    if let Some(isolation) = &rehearsal.context.start.isolation {
        lines.add(PLAIN, format_args!("isolation: {isolation}"));
    }
    lines.add(PLAIN, limits(rehearsal));
    let width = rehearsal.rows.iter().map(|row| row.name.len()).max().unwrap_or(0);
    for row in &rehearsal.rows {
        let recovered = recovery(row).map(|time| format!("recovery {time}"));
        let figures: Vec<_> = [pass_rate(row), recovered].into_iter().flatten().collect();
        let line = format!("{:width$}  {:8}  {}", row.name, row.verdict, figures.join(" · "));
        lines.add(PLAIN, "");
        lines.add(tone(row.verdict).style().bold(), line.trim_end());
        for requirement @ Requirement { name, ok, detail } in &row.requirements {
            let style = if *ok == Some(true) { PLAIN } else { tone(requirement.verdict()).style() };
            lines.add(style, format_args!("  {:3}  {name}: {detail}", met(requirement)));
        }
        for remark in remarks(row) {
            lines.add(PLAIN, format_args!("  {remark}"));
        }
    }
    lines.add(PLAIN, "");
    lines.caveats(&rehearsal.context);
    lines.add(tone(rehearsal.verdict()).style().bold(), headline(rehearsal));
    for (verdict, word) in [(DrillVerdict::Fail, "failed"), (DrillVerdict::Unproven, "unproven")] {
        let rows = rehearsal.rows.iter().filter(|row| row.verdict == verdict);
        let names: Vec<_> = rows.map(|row| row.name.as_str()).collect();
        if !names.is_empty() {
            lines.add(PLAIN, format_args!("{word}: {}", names.join(", ")));
        }
    }
}
