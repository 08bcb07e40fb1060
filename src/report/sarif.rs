//! SARIF 2.1.0, for code scanning: a result for each check that did not pass.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::check::{Check, CheckStatus, Rule, checks};
use crate::model::{printable, sha256_hex};
use crate::summary::Summary;

/// GitHub's code scanning keeps at most this many results. Given more, it chooses which to drop.
const MOST_RESULTS: usize = 5_000;

#[derive(Serialize)]
pub struct Log {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    tool: Value,
    invocations: Value,
    column_kind: &'static str,
    /// Already serialised, because a `Value` for every survivor would take ten times the memory.
    results: Vec<Box<RawValue>>,
}

pub fn log(summary: &Summary) -> serde_json::Result<Log> {
    let context = summary.context();
    let mut notable: Vec<_> = checks(summary).into_iter().filter(Check::is_notable).collect();
    notable.sort_by_key(|check| match check.status {
        CheckStatus::Failed => 0,
        CheckStatus::NoVerdict => 1,
        _ => 2,
    });
    let left_out = (notable.len() > MOST_RESULTS).then(|| {
        format!(
            "the {MOST_RESULTS} most severe of {} results: the JSON report has all",
            notable.len()
        )
    });
    notable.truncate(MOST_RESULTS);
    let rules: BTreeSet<_> = notable.iter().map(|check| check.rule).collect();
    let rules: Vec<_> = rules.into_iter().map(rule).collect();
    let notices: Vec<_> = (context.caveats().iter().chain(&context.warnings).chain(&left_out))
        .map(|notice| json!({"level": "warning", "message": {"text": plain(notice)}}))
        .collect();
    let driver = json!({"name": "truekill", "version": context.start.tool, "rules": rules});
    let run = Run {
        tool: json!({"driver": driver}),
        invocations: json!([{
            "commandLine": context.command_line(),
            "executionSuccessful": context.complete(),
            "toolExecutionNotifications": notices,
        }]),
        column_kind: "unicodeCodePoints",
        results: notable.iter().map(|c| to_raw_value(&result(c))).collect::<Result<_, _>>()?,
    };
    let schema = "https://json.schemastore.org/sarif-2.1.0.json";
    Ok(Log { schema, version: "2.1.0", runs: [run] })
}

/// The SARIF schema needs only a rule's id. Code scanning also requires the three texts.
fn rule(Rule { id, description, advice }: Rule) -> Value {
    json!({
        "id": id,
        "shortDescription": {"text": description},
        "fullDescription": {"text": format!("{description}.")},
        "help": {"text": advice},
    })
}

fn result(check: &Check) -> Value {
    let mut location = json!({"logicalLocations": [{"name": check.name}]});
    if let Some(file) = &check.file {
        // Code scanning drops a result that has no line.
        let region = check.span.map_or(json!({"startLine": 1}), |span| {
            json!({
                "startLine": span.start.line, "startColumn": span.start.column,
                "endLine": span.end.line, "endColumn": span.end.column,
            })
        });
        location["physicalLocation"] = json!({
            "artifactLocation": {"uri": uri(file), "uriBaseId": "%SRCROOT%"},
            "region": region,
        });
    }
    let identity = sha256_hex(format!("{}\0{}", check.name, check.suite).as_bytes());
    json!({
        "ruleId": check.rule.id,
        "level": match check.status {
            CheckStatus::Failed => "error",
            CheckStatus::NoVerdict => "warning",
            _ => "note",
        },
        "message": {"text": plain(&format!("{}: {}", check.name, check.message))},
        "locations": [location],
        // Code scanning reads only this key. Without the key, it hashes the source line, and so
        // merges all the survivors on one line into one alert.
        "partialFingerprints": {"primaryLocationLineHash": identity[..32]},
        "properties": {"profile": check.suite, "detail": check.detail},
    })
}

/// In a message, brackets would make a link and braces a placeholder (sections 3.11.5 and 3.11.6).
fn plain(text: &str) -> String {
    let text = printable(text).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    text.replace('{', "{{").replace('}', "}}")
}

fn uri(path: &str) -> String {
    let encoded = |byte: u8| match byte {
        byte if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => char::from(byte).into(),
        byte => format!("%{byte:02X}"),
    };
    path.bytes().map(encoded).collect()
}
