//! The page's explorer of mutants: the data, and the script that draws it.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json, to_string};

use crate::archive::event::{Origin, Outcome};
use crate::model::{Evidence, Needs, Span, Tally, Verdict, printable};
use crate::report::document::Tone;
use crate::report::words;
use crate::summary::score::{Extent, Finding, PassRow, Standing};
use crate::summary::{ScoreRow, ScoreSummary};

/// The script's modules. Each comes after the modules that it imports.
const MODULES: [&str; 9] = [
    include_str!("dom.js"),
    include_str!("data.js"),
    include_str!("address.js"),
    include_str!("filters.js"),
    include_str!("code.js"),
    include_str!("mutant.js"),
    include_str!("source.js"),
    include_str!("tables.js"),
    include_str!("main.js"),
];
const LINES_OF_A_SIGN: usize = 6;
/// How many of a pass's failing tests are named.
const NAMED_FAILURES: usize = 5;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    name: &'a str,
    profile: &'a str,
    verdict: Verdict,
    /// The index of the row's standing in the page's `standings`.
    standing: usize,
    /// Whether the mutant counts against the score.
    survivor: bool,
    /// The index of the row's finding, among the findings that group several mutants.
    #[serde(skip_serializing_if = "Option::is_none")]
    finding: Option<usize>,
    file: &'a str,
    span: Option<Span>,
    function: Option<&'a str>,
    what: Option<&'a str>,
    change: String,
    /// Given only for a named mutant, which may change several places.
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    needs: Option<Needs>,
    #[serde(skip_serializing_if = "Option::is_none")]
    advice: Option<String>,
    reached_by: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reaching: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rules_out: Option<String>,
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
/// A pass: outcome, tests run, whether narrowed, failure count, the first failing tests, seed.
type Pass = (Outcome, Option<u64>, u8, usize, Vec<usize>, u64);

/// The names of the tests. Each is stored once, and rows refer to it by index.
#[derive(Default)]
struct Tests {
    names: Vec<String>,
    places: HashMap<String, usize>,
}

/// The modules joined, since the page is one file. They then share a scope and need no imports.
pub(super) fn script() -> String {
    let lines = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
    lines.filter(|line| !line.starts_with("import ")).collect()
}

/// Appends the data as JSON that can stand in a script element.
pub(super) fn append(summary: &ScoreSummary, page: &mut String) -> serde_json::Result<()> {
    let files = summary.by_file();
    let places: HashMap<&str, usize> = files.iter().map(|(file, _)| *file).zip(0..).collect();
    let mut rows = summary.standings();
    rows.sort_by_cached_key(|(standing, row)| (*standing, places[&*row.file], row.line));
    let mut standings: Vec<Standing> = rows.iter().map(|(standing, _)| *standing).collect();
    standings.dedup();
    let mut findings = summary.grouped_survivors();
    findings.retain(|finding| finding.extent != Extent::Mutant);
    let members = findings.iter().enumerate().flat_map(|(at, finding)| {
        finding.rows.iter().map(move |row| ((finding.standing, &*row.mutant), at))
    });
    let members: HashMap<_, _> = members.collect();

    // Escaping every `<` stops a user's text from closing the script element.
    let mut add = |json: &str| page.push_str(&json.replace('<', "\\u003c"));
    let mut tests = Tests::default();
    // Rows are serialised one at a time, so that the data is never in memory twice.
    add(r#"{"rows":["#);
    for (at, (standing, row)) in rows.into_iter().enumerate() {
        let finding = members.get(&(standing, &*row.mutant)).copied();
        let standing = standings.partition_point(|other| *other < standing);
        add(if at == 0 { "" } else { "," });
        add(&to_string(&tests.row(row, standing, finding))?);
    }
    let standings = Vec::from_iter(standings.into_iter().map(|it| standing(summary, it)));
    let files = files.iter().map(|(file, it)| (file, it.score(), it.score().map(words::percent)));
    add(&format!(r#"],"tests":{}"#, to_string(&tests.names)?));
    add(&format!(r#","standings":{}"#, to_string(&standings)?));
    add(&format!(r#","findings":{}"#, Value::from_iter(findings.iter().map(finding))));
    add(&format!(r#","files":{}"#, to_string(&Vec::from_iter(files))?));
    add(&format!(r#","controls":{}"#, to_string(&summary.controls)?));
    add(&format!(r#","sources":{}}}"#, to_string(&summary.sources)?));
    Ok(())
}

/// A standing's key in the page's URL, its colour, and its name in the words of the headline.
fn standing(summary: &ScoreSummary, standing: Standing) -> Value {
    let survivor = summary.survivor_noun();
    let (key, tone, noun, rest) = match standing {
        Standing::LostKill => ("lost-kill", Tone::Bad, Some("lost kill"), ""),
        Standing::Survivor => ("survivor", Tone::Bad, Some(survivor), ""),
        Standing::InBaseline => ("baseline", Tone::Bad, Some("survivor"), " also in the baseline"),
        Standing::UnexpectedKill => ("known-killed", Tone::Bad, Some("known survivor"), " killed"),
        Standing::NoVerdict => ("no-verdict", Tone::Doubt, None, "with no verdict"),
        Standing::AtBase => ("base", Tone::Plain, Some("survivor"), " also at the base"),
        Standing::KnownSurvivor => ("known", Tone::Plain, Some("known survivor"), ""),
        Standing::Detected => ("detected", Tone::Good, None, "detected"),
        Standing::NotBuilt => ("not-built", Tone::Plain, None, "unviable or not built"),
    };
    let [one, many] =
        ["", "s"].map(|ending| noun.map_or(rest.into(), |noun| format!("{noun}{ending}{rest}")));
    json!({"key": key, "tone": tone.css_class(), "one": one, "many": many})
}

fn finding(finding: &Finding) -> Value {
    let lead = finding.lead();
    json!({
        "lead": lead.mutant,
        "place": words::location(lead),
        "title": words::finding_subject(finding),
        "advice": words::finding_advice(finding),
    })
}

impl Tests {
    fn place(&mut self, name: &str) -> usize {
        if let Some(place) = self.places.get(name) {
            return *place;
        }
        self.places.insert(name.to_owned(), self.names.len());
        self.names.push(printable(name).into_owned());
        self.names.len() - 1
    }

    fn witnesses<'a>(&mut self, all: impl Iterator<Item = &'a Evidence>) -> Vec<TestEvidence> {
        all.map(|each| (self.place(&each.test.name), each.with, each.without)).collect()
    }

    fn passes(&mut self, all: &[Arc<PassRow>]) -> Vec<Pass> {
        let pass = |pass: &Arc<PassRow>| {
            let named = pass.failing.iter().take(NAMED_FAILURES).map(|t| self.place(t)).collect();
            (pass.outcome, pass.tests, pass.narrowed.into(), pass.failing.len(), named, pass.seed)
        };
        all.iter().map(pass).collect()
    }

    fn row<'a>(&mut self, row: &'a ScoreRow, standing: usize, finding: Option<usize>) -> Row<'a> {
        let survivor = row.is_unexpected_survivor();
        Row {
            name: &row.mutant,
            profile: &row.profile,
            verdict: row.verdict,
            standing,
            survivor,
            finding,
            file: &row.file,
            span: row.definition.span,
            function: row.function.as_deref(),
            what: row.definition.description.as_deref(),
            change: words::short_change(row, LINES_OF_A_SIGN).join("\n"),
            diff: (row.origin == Origin::Named).then_some(&row.definition.diff),
            needs: row.needs.filter(|_| survivor),
            advice: (survivor || row.is_gap()).then(|| words::advice(row)),
            reached_by: row.reached_by.iter().map(|it| self.place(&words::located(it))).collect(),
            reaching: row.reaching_tests,
            rules_out: row.rules_out.map(words::percent),
            notes: words::brief_remarks(row).into_iter().chain(words::notes(row)).collect(),
            killers: self.witnesses(row.evidence.iter()),
            flaky: self.witnesses(row.flaky.iter().filter(|test| !words::never_passed(test))),
            red: self.witnesses(row.flaky.iter().filter(|test| words::never_passed(test))),
            passes: self.passes(&row.passes),
            controls: self.passes(&row.controls),
            canary: self.passes(&row.canary),
        }
    }
}
