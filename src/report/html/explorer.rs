//! The data behind the page's list of mutants. `explorer.js` draws it a screenful at a time.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;
use serde_json::to_string;

use crate::archive::event::Outcome;
use crate::model::{Evidence, Span, Tally, Verdict, printable};
use crate::report::describe::score::{by_urgency, tone};
use crate::report::words;
use crate::summary::score::PassRow;
use crate::summary::{ScoreRow, ScoreSummary};

/// How many of a pass's failing tests are named.
const NAMED_FAILURES: usize = 5;

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    profile: &'a str,
    verdict: Verdict,
    tone: &'static str,
    file: &'a str,
    span: Option<Span>,
    what: Option<&'a str>,
    diff: &'a str,
    notes: Vec<String>,
    killers: Vec<TestEvidence>,
    flaky: Vec<TestEvidence>,
    red: Vec<TestEvidence>,
    passes: Vec<Pass>,
    controls: Vec<Pass>,
    canary: Vec<Pass>,
}

/// A test, and its record with the mutant and without.
type TestEvidence = (usize, Tally, Tally);
/// The outcome, tests run, narrowed or not, how many failed, the first of those, the seed.
type Pass = (Outcome, Option<u64>, u8, usize, Vec<usize>, u64);

/// The names of the tests. Each is stored once, and rows refer to it by index.
#[derive(Default)]
struct Tests<'a> {
    names: Vec<Cow<'a, str>>,
    places: HashMap<&'a str, usize>,
}

/// Appends the data as JSON that can stand in a script element.
pub(super) fn append(summary: &ScoreSummary, page: &mut String) -> serde_json::Result<()> {
    // Escaping every `<` stops a user's text from closing the script element.
    let mut add = |json: &str| page.push_str(&json.replace('<', "\\u003c"));
    let mut tests = Tests::default();
    // Rows are serialised one at a time, so that the data is never in memory twice.
    add(r#"{"rows":["#);
    for (at, row) in by_urgency(summary).into_iter().enumerate() {
        add(if at == 0 { "" } else { "," });
        add(&to_string(&tests.row(row))?);
    }
    add(&format!(r#"],"tests":{}"#, to_string(&tests.names)?));
    add(&format!(r#","controls":{}"#, to_string(&summary.controls)?));
    add(&format!(r#","sources":{}}}"#, to_string(&summary.sources)?));
    Ok(())
}

impl<'a> Tests<'a> {
    fn place(&mut self, name: &'a str) -> usize {
        *self.places.entry(name).or_insert_with(|| {
            self.names.push(printable(name));
            self.names.len() - 1
        })
    }

    fn witnesses(&mut self, all: impl Iterator<Item = &'a Evidence>) -> Vec<TestEvidence> {
        all.map(|each| (self.place(&each.test.name), each.with, each.without)).collect()
    }

    fn passes(&mut self, all: &'a [Arc<PassRow>]) -> Vec<Pass> {
        let pass = |pass: &'a Arc<PassRow>| {
            let named = pass.failing.iter().take(NAMED_FAILURES).map(|t| self.place(t)).collect();
            (pass.outcome, pass.tests, pass.narrowed.into(), pass.failing.len(), named, pass.seed)
        };
        all.iter().map(pass).collect()
    }

    fn row(&mut self, row: &'a ScoreRow) -> Row<'a> {
        Row {
            name: &row.mutant,
            profile: &row.profile,
            verdict: row.verdict,
            tone: tone(row).css_class(),
            file: &row.file,
            span: row.definition.span,
            what: row.definition.description.as_deref(),
            diff: &row.definition.diff,
            notes: words::remarks(row).into_iter().chain(words::notes(row)).collect(),
            killers: self.witnesses(row.evidence.iter()),
            flaky: self.witnesses(row.flaky.iter().filter(|test| !words::never_passed(test))),
            red: self.witnesses(row.flaky.iter().filter(|test| words::never_passed(test))),
            passes: self.passes(&row.passes),
            controls: self.passes(&row.controls),
            canary: self.passes(&row.canary),
        }
    }
}
