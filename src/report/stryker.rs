//! A score in Stryker's mutation-testing-report-schema, version 2.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::{Value, json};

use super::words;
use crate::model::{Expectation, Position, Span, Verdict};
use crate::summary::{ScoreRow, Summary};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StrykerDocument<'a> {
    schema_version: &'static str,
    thresholds: Value,
    framework: Value,
    config: Value,
    files: BTreeMap<&'a str, File<'a>>,
    test_files: BTreeMap<&'a str, TestFile<'a>>,
}

#[derive(Serialize)]
struct File<'a> {
    language: &'a str,
    source: &'a str,
    mutants: Vec<Mutant<'a>>,
    #[serde(skip)]
    lines: Vec<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Mutant<'a> {
    id: String,
    mutator_name: &'a str,
    description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    replacement: Option<&'a str>,
    location: Span,
    status: &'static str,
    status_reason: String,
    killed_by: Vec<String>,
    /// Left out where the tests that reach the mutant are not known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    covered_by: Vec<String>,
}

#[derive(Default, Serialize)]
struct TestFile<'a> {
    tests: Vec<Test<'a>>,
}

#[derive(Serialize)]
struct Test<'a> {
    id: String,
    name: &'a str,
}

/// The tests that mutants cite, under their file or binary.
#[derive(Default)]
struct Tests<'a> {
    files: BTreeMap<&'a str, TestFile<'a>>,
    ids: HashMap<(&'a str, &'a str), String>,
}

impl<'a> Tests<'a> {
    fn id(&mut self, group: &'a str, name: &'a str) -> String {
        let next = self.ids.len().to_string();
        let id = self.ids.entry((group, name)).or_insert_with(|| {
            self.files.entry(group).or_default().tests.push(Test { id: next.clone(), name });
            next
        });
        id.clone()
    }
}

pub fn report(summary: &Summary) -> Result<StrykerDocument<'_>> {
    let context = summary.context();
    let Summary::Score(score) = summary else {
        bail!(
            "Stryker's format holds mutants, and {} is a {} archive.\n  Name a score's archive, or \
             choose another --format.",
            context.archive,
            context.start.kind
        );
    };
    let (mut files, mut tests) = (BTreeMap::new(), Tests::default());
    for row in &score.rows {
        let file = files.entry(&*row.file).or_insert_with(|| {
            let source = score.sources.get(&row.file).map_or("", |text| text);
            let source = source.trim_start_matches('\u{feff}');
            let lines = source.split('\n').collect();
            File { language: language(&row.file), source, mutants: Vec::new(), lines }
        });
        let mut mutant = mutant(row, &file.lines, score.controls.len() > 1);
        let killers = row.evidence.iter().map(|killer| &killer.test);
        mutant.killed_by = killers.map(|test| tests.id(&test.group, &test.name)).collect();
        mutant.covered_by =
            row.reached_by.iter().map(|test| tests.id(&test.group, &test.name)).collect();
        file.mutants.push(mutant);
    }
    let floor = context.start.settings.score.as_ref().and_then(|plan| plan.min_score);
    let (low, high) = floor.map_or((60, 80), |floor| [(floor * 100.0).round() as u8; 2].into());
    Ok(StrykerDocument {
        schema_version: "2",
        thresholds: json!({"high": high, "low": low}),
        framework: json!({"name": "truekill", "version": context.start.tool}),
        config: json!({
            "command": context.command_line(),
            "caveats": context.caveats(),
            "warnings": context.warnings,
        }),
        files,
        test_files: tests.files,
    })
}

fn mutant<'a>(row: &'a ScoreRow, lines: &[&str], profiled: bool) -> Mutant<'a> {
    let definition = &*row.definition;
    let top = Position { line: 1, column: 1 };
    let span = definition.span.unwrap_or(Span { start: top, end: top });
    let id =
        if profiled { format!("{} ({})", row.mutant, row.profile) } else { row.mutant.clone() };
    let mut reasons = vec![row.verdict.to_string()];
    reasons.extend(words::explained(row).unwrap_or_else(|| words::reasons(row)));
    Mutant {
        description: definition.description.iter().fold(id.clone(), |id, d| format!("{id}: {d}")),
        id,
        mutator_name: definition.family.as_deref().unwrap_or(&row.mutant),
        replacement: definition.replacement.as_deref(),
        location: Span { start: in_utf16(span.start, lines), end: in_utf16(span.end, lines) },
        status: status(row),
        status_reason: reasons.join(" · "),
        killed_by: Vec::new(),
        covered_by: Vec::new(),
    }
}

/// Stryker's status for a row. Expected survivors are left out of its score, as they are of ours.
fn status(row: &ScoreRow) -> &'static str {
    match row.verdict {
        Verdict::Unproven | Verdict::NotApplied => "Pending",
        Verdict::Unviable => "CompileError",
        Verdict::NotBuilt => "Ignored",
        _ if row.expected == Expectation::Survived => "Ignored",
        Verdict::Killed | Verdict::OutOfMemory => "Killed",
        Verdict::Timeout => "Timeout",
        Verdict::Survived => "Survived",
        Verdict::Uncovered => "NoCoverage",
    }
}

/// Stryker's viewer counts columns in UTF-16 code units.
fn in_utf16(Position { line, column }: Position, lines: &[&str]) -> Position {
    let text = lines.get(line.saturating_sub(1) as usize).unwrap_or(&"");
    let before = text.chars().take(column.saturating_sub(1) as usize);
    let pairs = before.filter(|c| c.len_utf16() == 2).count() as u32;
    Position { line, column: column.saturating_add(pairs) }
}

/// The file's language, by the name that the Prism highlighter uses.
fn language(file: &str) -> &str {
    match Path::new(file).extension().and_then(|extension| extension.to_str()).unwrap_or("text") {
        "rs" => "rust",
        "py" => "python",
        "ex" | "exs" => "elixir",
        "js" | "mjs" | "cjs" => "javascript",
        "ts" => "typescript",
        "rb" => "ruby",
        "sh" => "bash",
        other => other,
    }
}
