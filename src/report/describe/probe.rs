//! A probe as a document.

use super::context::{caveats, provenance};
use crate::model::Tally;
use crate::report::document::{Block, Cell, Document, Dot, Tone};
use crate::report::words::probe::{
    MOST_OUTCOMES_SHOWN, counts, difference, headline, notes, outcome, share,
};
use crate::summary::probe::{ProbeSummary, VariantRow};

pub(super) fn describe(summary: &ProbeSummary) -> Document {
    let measured = summary.rows.iter().all(|row| row.no_result == 0);
    let mut document =
        Document::new(headline(summary), if measured { Tone::Plain } else { Tone::Doubt });
    caveats(&mut document, &summary.context);
    document.blocks.extend(summary.plan.about.clone().map(Block::Text));

    let (mut rows, mut dots) = (Vec::new(), Vec::new());
    for row in &summary.rows {
        for each in row.outcomes.iter().take(MOST_OUTCOMES_SHOWN) {
            let (what, share) = (outcome(&each.observed), share(row, each.count, each.interval));
            let tally = Tally { failed: each.count, ran: row.results() };
            dots.push(Dot { label: format!("{} · {what}", row.variant), tally });
            rows.push(vec![(&row.variant).into(), Cell::code(what), share.into()]);
        }
    }
    document
        .section("Outcomes", Block::Table { columns: vec!["variant", "outcome", "runs"], rows });
    document.blocks.extend((!dots.is_empty()).then_some(Block::Intervals(dots)));
    let noted = |row: &VariantRow| {
        notes(row).iter().map(|note| format!("{}: {note}", row.variant)).collect::<Vec<_>>()
    };
    document.section("Notes", Block::List(summary.rows.iter().flat_map(noted).collect()));
    let rows = summary.contrasts.iter().map(|contrast| {
        [contrast.variants.join(" and "), counts(contrast), difference(contrast)]
            .map(Cell::from)
            .into()
    });
    let columns = vec!["variants", "furthest apart in", "difference"];
    document.section("Differences", Block::Table { columns, rows: rows.collect() });
    for kept in &summary.plan.files {
        if let Some(text) = kept.text.clone() {
            document.section(&kept.file, Block::Code { language: "text", text });
        }
    }
    provenance(&mut document, &summary.context);
    document
}
