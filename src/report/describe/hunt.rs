//! A hunt as a document.

use super::context::{caveats, provenance};
use crate::archive::event::hunt::Setting;
use crate::model::{Condition, FlakeCause, counted, some_of};
use crate::report::document::{Block, Cell, Document, Tone};
use crate::report::words;
use crate::summary::Conclusion;
use crate::summary::hunt::{HuntRow, HuntSummary, Rate};

const MESSAGE_LINES: usize = 8;

pub(super) fn describe(summary: &HuntSummary, conclusion: Conclusion) -> Document {
    let mut document = results(summary, conclusion);
    provenance(&mut document, &summary.context);
    document
}

/// The hunt's document, without the section on how it was measured.
pub fn results(summary: &HuntSummary, conclusion: Conclusion) -> Document {
    let found = match summary.rows.len() {
        0 => "no flaky test".to_owned(),
        tests => counted(tests, "flaky test"),
    };
    let title =
        format!("hunt {}: {found} in {}", conclusion.word(), counted(summary.passes, "pass"));
    let mut document = Document::new(title, conclusion.into());
    caveats(&mut document, &summary.context);
    for gap in gaps(summary) {
        document.push(Block::Caveat(gap));
    }
    // Tests whose inquiry was not finished share one section, with no command to prove a fix.
    let (unfinished, rows): (Vec<_>, Vec<_>) = summary.rows.iter().partition(|row| row.unfinished);
    let is_same = |a: &&HuntRow, b: &&HuntRow| {
        a.cause != FlakeCause::Unknown
            && (a.cause, &a.finding.setting) == (b.cause, &b.finding.setting)
    };
    rows.chunk_by(is_same).for_each(|rows| finding(&mut document, rows));
    let cells = |row: &&HuntRow| {
        let message = row.message.as_deref().and_then(|it| it.lines().next()).unwrap_or_default();
        let failed = format!("{}{}", rate(row.with), under(&row.finding.setting));
        vec![Cell::code(&row.test), Cell::toned(failed, Tone::Bad), message.into()]
    };
    let (columns, rows) =
        (vec!["test", "failed", "message"], unfinished.iter().map(cells).collect());
    let heading = "unknown: the time ran out. Give a longer --for, or hunt one with --test";
    document.section(heading, Block::Table { columns, rows });
    let tried = summary.searched.tried.iter().map(|(cause, passes)| format!("{cause} {passes}"));
    let facts = [
        ("passes by cause", Vec::from_iter(tried).join(", ")),
        ("not tried", summary.searched.not_tried.join("; ")),
    ];
    let facts = facts.into_iter().filter(|(_, value)| !value.is_empty());
    let facts = Vec::from_iter(facts.map(|(label, value)| (label.to_owned(), value)));
    if !facts.is_empty() {
        document.section("Search", Block::Facts(facts));
    }
    document
}

/// Why a hunt with no finding has no verdict.
pub fn gaps(summary: &HuntSummary) -> Vec<String> {
    let list = |names: Vec<String>| (!names.is_empty()).then(|| some_of(&names));
    let broken = list(summary.always_failing.iter().map(ToString::to_string).collect());
    let unsearched = list(summary.unsearched().iter().map(ToString::to_string).collect());
    let broken =
        broken.map(|tests| format!("failed in every pass, so not shown to be flaky: {tests}"));
    let unsearched = unsearched
        .map(|causes| format!("no pass with a result looked for {causes}: give a longer --for"));
    broken.into_iter().chain(unsearched).collect()
}

/// A section for tests that were confirmed by the same passes.
fn finding(document: &mut Document, rows: &[&HuntRow]) {
    let [first, others @ ..] = rows else { return };
    let more =
        (!others.is_empty()).then(|| format!(" and {}", counted(others.len(), "other test")));
    let heading = format!("{}: {}{}", first.cause, first.test, more.unwrap_or_default());
    document.section(heading, Block::Text(explanation(first)));
    let cells = |row: &&HuntRow| {
        let with = Cell::toned(rate(row.with), Tone::Bad);
        vec![Cell::code(&row.test), with, rate(row.without).into()]
    };
    let columns = vec!["test", "failed with it", "failed without"];
    document.push(match &first.finding {
        found if found.setting == found.control => {
            Block::Text(format!("It failed {}.", rate(first.with)))
        }
        _ => Block::Table { columns, rows: rows.iter().map(cells).collect() },
    });
    if let Some(message) = &first.message {
        let lines = message.lines().filter(|line| !line.trim().is_empty()).take(MESSAGE_LINES);
        document.push(Block::Code { language: "text", text: Vec::from_iter(lines).join("\n") });
    }
    if let Some(profile) = &first.profile {
        document.push(Block::Text("The conditions, as a profile for truekill.toml:".into()));
        document.push(Block::Code { language: "toml", text: profile.clone() });
    }
    document.push(Block::Text("After a fix, this proves it:".into()));
    document.push(Block::Code { language: "sh", text: first.prove.clone() });
}

/// `5 of 5 (31.5% to 100%)`.
pub fn rate(Rate { tally, interval }: Rate) -> String {
    format!("{} of {}{}", tally.failed, tally.ran, words::bracketed(interval))
}

fn under(Setting { conditions, .. }: &Setting) -> String {
    if conditions.is_empty() { String::new() } else { format!(" under {conditions}") }
}

/// What was compared with what, as a sentence.
pub fn explanation(row: &HuntRow) -> String {
    let (with, without) = (&row.finding.setting, &row.finding.control);
    let seed = |setting: &Setting| setting.conditions.get::<u64>(Condition::Seed).unwrap_or(0);
    match row.cause {
        _ if row.unfinished => format!("It failed{}, and the time ran out.", under(with)),
        FlakeCause::Unknown => format!(
            "It failed{}, and no condition was shown to change its rate. There is no replay, since \
             the failure was not shown to follow its seed.",
            under(with)
        ),
        FlakeCause::Order if !row.polluters.is_empty() => format!(
            "Polluted by {}: it fails when they run together{}, and passes without.",
            some_of(&row.polluters),
            under(with)
        ),
        FlakeCause::Order if !row.needs.is_empty() => {
            format!("It fails alone, and passes after {}.", some_of(&row.needs))
        }
        FlakeCause::Order if with.tests != without.tests => match with.tests.len() {
            0 => format!("It fails in the whole suite{}, and passes alone.", under(with)),
            _ => format!("It fails alone, and passes in the whole suite{}.", under(without)),
        },
        FlakeCause::Random => {
            format!("It fails with seed {}, and passes with seed {}.", seed(with), seed(without))
        }
        _ if with.conditions.is_empty() => format!("It fails less often{}.", under(without)),
        FlakeCause::Timing => format!(
            "It fails more often{}. There is no replay, since a seed does not fix timing.",
            under(with)
        ),
        _ => format!("It fails{}, and passes without.", under(with)),
    }
}
