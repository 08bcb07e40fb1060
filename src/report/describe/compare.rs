//! A comparison as a document.

use super::compare_rehearsals;
use crate::archive::event::Kind;
use crate::report::document::{Block, Cell, Document, Dot, Tone};
use crate::report::words;
use crate::summary::Conclusion;
use crate::summary::compare::{Change, Comparison, Row};

const DRAWN_ROWS: usize = 12;

pub fn describe(comparison: &Comparison) -> Document {
    let mut document = Document::new(&comparison.headline.text, tone(comparison));
    let rows = || comparison.rows.iter();
    if rows().all(|row| row.change == Change::Same) {
        document.push(Block::Text("No row changed.".into()));
    }
    for (label, side) in [("before", &comparison.before), ("after", &comparison.after)] {
        for caveat in &side.caveats {
            document.push(Block::Caveat(format!("{label}: {}", caveat.replace('\n', " "))));
        }
    }
    let unlike = comparison.context.iter().filter(|fact| fact.incomparable);
    let unlike: Vec<_> = unlike.map(|fact| fact.what).collect();
    if !unlike.is_empty() {
        document.push(Block::Caveat(format!(
            "not like for like: the two differ in {}, which alone can change a result",
            unlike.join(", ")
        )));
    }
    for (heading, change) in [
        ("Fixed", Change::Fixed),
        ("Improved", Change::Improved),
        ("Regressed", Change::Regressed),
        ("Still failing", Change::StillFailing),
        ("Not shown to differ", Change::NotShownToDiffer),
        ("No verdict now", Change::NoVerdict),
    ] {
        let changed = comparison.told(change).into_iter();
        document.section(heading, Block::List(changed.map(sentence).collect()));
    }
    context(&mut document, comparison);
    if comparison.kind == Kind::Rehearse {
        compare_rehearsals::sections(&mut document, comparison, change);
    } else {
        table(&mut document, comparison);
    }
    document
}

/// Green only if nothing is left to do, although a comparison exits 0 whenever nothing got worse.
fn tone(comparison: &Comparison) -> Tone {
    let after = comparison.after.result;
    let unsettled = |row: &Row| {
        matches!(row.change, Change::StillFailing | Change::Improved | Change::NotShownToDiffer)
    };
    match comparison.conclusion() {
        _ if after == Conclusion::Finding.word() => Tone::Bad,
        Conclusion::AsExpected if after == Conclusion::NoVerdict.word() => Tone::Doubt,
        Conclusion::AsExpected if comparison.rows.iter().any(unsettled) => Tone::Doubt,
        conclusion => conclusion.into(),
    }
}

fn name(row: &Row) -> String {
    match &row.profile {
        Some(profile) => format!("{} · {profile}", row.name),
        None => row.name.clone(),
    }
}

fn side(state: Option<&str>) -> &str {
    state.unwrap_or("absent")
}

fn remarks(row: &Row) -> Vec<String> {
    row.rate.iter().map(words::difference).chain(row.note.clone()).collect()
}

fn sentence(row: &Row) -> String {
    let (before, after) = (side(row.before.as_deref()), side(row.after.as_deref()));
    let mut parts = vec![format!("{}: {before} → {after}", name(row))];
    parts.extend(remarks(row));
    parts.join(" · ")
}

fn context(document: &mut Document, comparison: &Comparison) {
    let rows = comparison.context.iter().map(|fact| {
        let mark = match fact {
            fact if fact.incomparable => Cell::toned("incomparable", Tone::Doubt),
            fact if fact.before != fact.after => "differs".into(),
            _ => "same".into(),
        };
        vec![fact.what.into(), mark, (&fact.before).into(), (&fact.after).into()]
    });
    let columns = vec!["what", "match", "before", "after"];
    document.section("Context", Block::Table { columns, rows: rows.collect() });
}

fn change(row: &Row) -> Cell {
    let tone = match row.change {
        Change::Regressed | Change::StillFailing => Tone::Bad,
        Change::Fixed => Tone::Good,
        Change::Improved | Change::NoVerdict | Change::NotShownToDiffer => Tone::Doubt,
        Change::Accepted | Change::Added | Change::Removed | Change::Same => Tone::Plain,
    };
    Cell::toned(row.change.words(), tone)
}

fn table(document: &mut Document, comparison: &Comparison) {
    let mut sorted: Vec<_> = comparison.rows.iter().collect();
    sorted.sort_by_key(|row| row.change);
    let rows = sorted.iter().map(|row| {
        vec![
            Cell::code(name(row)),
            side(row.before.as_deref()).into(),
            side(row.after.as_deref()).into(),
            change(row),
        ]
    });
    let columns = vec!["row", "before", "after", "change"];
    document.section("Rows", Block::Table { columns, rows: rows.collect() });
    let rates = comparison.rows.iter().filter_map(|row| Some((name(row), row.rate.as_ref()?)));
    let dots = rates.take(DRAWN_ROWS).flat_map(|(name, rate)| {
        [("before", rate.before), ("after", rate.after)]
            .map(|(side, tally)| Dot { label: format!("{name}, {side}"), tally })
    });
    let dots: Vec<_> = dots.collect();
    if !dots.is_empty() {
        document.push(Block::Intervals(dots));
    }
}
