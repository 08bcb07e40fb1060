//! Reads a job's checkpoint, and compares the work that it claims with the outputs on disk.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Map, Value};

use super::tree;
use crate::archive::event::rehearsal::Requirement;
use crate::model::{counted, some_of, text_file};

const FINISHED: [&str; 9] = [
    "completed",
    "complete",
    "done",
    "finished",
    "processed",
    "succeeded",
    "success",
    "ok",
    "written",
];
const UNFINISHED: [&str; 9] =
    ["pending", "todo", "remaining", "queue", "failed", "errors", "skipped", "not", "running"];
/// A number whose key has one of these words is not a count of finished items.
const OTHER_NUMBERS: &str = "at time timestamp ts date run runs update updated modified saved seen \
    heartbeat pid code bytes size seconds secs ms duration percent pct tokens calls requests \
    retry retries attempt attempts error failure failures restart restarts";
/// Keys with these words describe the whole job, unless they also have a word for "finished".
const WHOLE: [&str; 3] = ["total", "expected", "max"];
const IDENTIFIERS: [&str; 8] = ["output", "path", "file", "id", "item", "unit", "name", "key"];

#[derive(Debug, PartialEq)]
enum Claims {
    Items(Vec<String>),
    Count(u64),
}

/// Whether the checkpoint exists, parses, and claims only the `outputs`.
pub fn judge(root: &Path, name: &Path, outputs: &BTreeSet<PathBuf>) -> Vec<Requirement> {
    const EXISTS: &str = "the checkpoint exists and parses";
    let shown = name.display();
    let Some(bytes) = tree::read(root, name) else {
        let done = counted(outputs.len(), "finished output");
        return vec![Requirement::new(EXISTS, false, format!("there is no {shown}, with {done}"))];
    };
    let document = match parse(name, &bytes) {
        Ok(document) => document,
        Err(error) => {
            return vec![Requirement::new(
                EXISTS,
                false,
                format!("{shown} does not parse: {error}"),
            )];
        }
    };
    let (ok, detail) = match claims(&document) {
        None => {
            (None, format!("{shown} has no list or count of finished work, such as `completed`"))
        }
        Some(Claims::Count(count)) => by_count(count, outputs),
        Some(Claims::Items(items)) => by_name(&items, outputs),
    };
    vec![
        Requirement::new(EXISTS, true, format!("{shown}, {}", counted(bytes.len(), "byte"))),
        Requirement::new("the checkpoint claims only work that is on disk", ok, detail),
    ]
}

fn parse(name: &Path, bytes: &[u8]) -> Result<Value> {
    let text = String::from_utf8(text_file::decode_text(bytes)?)?;
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let extension = name.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    Ok(match extension.as_str() {
        "json" => serde_json::from_str(&text)?,
        "toml" => toml::from_str(&text).map_err(|error| anyhow::anyhow!("{}", error.message()))?,
        "jsonl" | "ndjson" => lines.map(serde_json::from_str::<Value>).collect::<Result<_, _>>()?,
        _ if text.trim_start().starts_with(['{', '[']) => serde_json::from_str(&text)?,
        // A lone number may be a count or an item, and every item is at least one output.
        _ => lines.collect(),
    })
}

/// Whether a key or a status such as `completedItems` has one of these words.
fn says(text: &str, words: &[&str]) -> bool {
    let mut spaced = String::new();
    for (c, previous) in text.chars().zip(" ".chars().chain(text.chars())) {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase());
    }
    spaced.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
}

fn says_finished(text: &str) -> bool {
    says(text, &FINISHED) && !says(text, &UNFINISHED)
}

/// What an entry says of its own state, if anything.
fn finished(entry: &Value) -> Option<bool> {
    match entry {
        Value::Bool(flag) => Some(*flag),
        Value::String(status) => Some(says_finished(status)),
        Value::Object(fields) => {
            ["status", "state", "done"].iter().find_map(|key| finished(fields.get(*key)?))
        }
        _ => None,
    }
}

fn identifier(entry: &Value) -> Option<String> {
    match entry {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        Value::Object(fields) => IDENTIFIERS.iter().find_map(|key| identifier(fields.get(*key)?)),
        _ => None,
    }
}

fn claims(document: &Value) -> Option<Claims> {
    match document {
        Value::Number(count) => count.as_u64().map(Claims::Count),
        Value::Array(entries) => {
            let done = entries.iter().filter(|e| !e.is_object() || finished(e) != Some(false));
            done.map(identifier).collect::<Option<_>>().map(Claims::Items)
        }
        Value::Object(fields) => claims_among(fields),
        _ => None,
    }
}

fn claims_among(fields: &Map<String, Value>) -> Option<Claims> {
    let under = |wanted: &'static dyn Fn(&str) -> bool| {
        fields.iter().filter(move |(key, _)| wanted(key)).map(|(_, value)| value)
    };
    let listed = under(&says_finished).find_map(|value| match value {
        Value::Array(_) => claims(value),
        Value::Object(items) => {
            let done = items.iter().filter(|(_, item)| **item != Value::Bool(false));
            Some(Claims::Items(done.map(|(key, _)| key.clone()).collect()))
        }
        _ => None,
    });
    let by_status = || {
        let states: Option<Vec<_>> = fields.values().map(finished).collect();
        let done = fields.keys().zip(states?).filter(|(_, done)| *done).map(|(key, _)| key.clone());
        let done: Vec<_> = done.collect();
        let of_the_whole_job =
            fields.keys().any(|key| says(key, &["status", "state"]) || says_finished(key));
        (!done.is_empty() && !of_the_whole_job).then_some(Claims::Items(done))
    };
    let other_numbers: Vec<_> = OTHER_NUMBERS.split_whitespace().collect();
    let number = |wanted: &dyn Fn(&str) -> bool| {
        let fits = |key: &str| wanted(key) && !says(key, &other_numbers) && !says(key, &UNFINISHED);
        fields.iter().find_map(|(key, value)| value.as_u64().filter(|_| fits(key)))
    };
    // Whether `next` counts from 0 or from 1, at least this many items came before it.
    let before_next = || number(&|key| says(key, &["next"])).map(|next| next.saturating_sub(1));
    let position = |key: &str| says(key, &["count", "last", "cursor"]) && !says(key, &WHOLE);
    let nested = || {
        let holders = under(&|key| {
            says(key, &["items", "units", "outputs", "tasks", "results", "state", "progress"])
                && !says(key, &UNFINISHED)
        });
        holders.filter(|value| !value.is_number()).find_map(claims)
    };
    listed
        .or_else(|| number(&says_finished).or_else(before_next).map(Claims::Count))
        .or_else(nested)
        // This is tried late, since a bare `count` may count all items, not just finished ones.
        .or_else(|| number(&position).map(Claims::Count))
        .or_else(by_status)
}

fn by_count(count: u64, outputs: &BTreeSet<PathBuf>) -> (Option<bool>, String) {
    let (claimed, on_disk) = (counted(count, "item"), counted(outputs.len(), "output"));
    (
        Some(count <= outputs.len() as u64),
        format!("by count: it claims {claimed}, with {on_disk} on disk"),
    )
}

fn by_name(items: &[String], outputs: &BTreeSet<PathBuf>) -> (Option<bool>, String) {
    let items: BTreeSet<&String> = items.iter().collect();
    let names: Vec<_> = outputs.iter().map(|path| words(&path.to_string_lossy())).collect();
    let on_disk = |claim: &[String]| {
        !claim.is_empty() && names.iter().any(|name| name.windows(claim.len()).any(|w| w == claim))
    };
    let numbers: Option<Vec<u64>> = items.iter().map(|item| item.parse().ok()).collect();
    let numbered = names.iter().flatten().any(|word| is_number(word));
    if numbers.is_some() && !numbered {
        return by_count(items.len() as u64, outputs);
    }
    // Indices from 0 may stand for files numbered from 1.
    let shift =
        u64::from(numbers.as_ref().is_some_and(|n| n.contains(&0)) && !on_disk(&words("0")));
    let claim = |item: &str| match item.parse::<u64>() {
        Ok(number) => words(&number.saturating_add(shift).to_string()),
        // An input's name stands for the output made from it.
        Err(_) => words(&Path::new(item).file_stem().unwrap_or_default().to_string_lossy()),
    };
    let missing: Vec<_> =
        items.iter().filter(|item| !on_disk(&claim(item))).map(|item| item.to_string()).collect();
    let claimed = counted(items.len(), "claimed item");
    if missing.is_empty() {
        return match by_count(items.len() as u64, outputs) {
            (Some(true), _) => (Some(true), format!("{claimed}, each with an output")),
            exceeded => exceeded,
        };
    }
    // Names that match nothing may be of another kind than the outputs' names, such as hashes.
    let alike = |a: &String, b: &String| a == b || (is_number(a) && is_number(b));
    let comparable = missing.len() < items.len()
        || items.len() > outputs.len()
        || missing.iter().map(|item| claim(item)).any(|claim| {
            let fits = |part: &[String]| part.iter().zip(&claim).all(|(a, b)| alike(a, b));
            let one_series =
                names.iter().all(|name| name.iter().filter(|w| is_number(w)).count() == 1);
            one_series
                && !claim.is_empty()
                && names.iter().any(|name| name.windows(claim.len()).any(fits))
        });
    if comparable {
        (
            Some(false),
            format!("no output for {} of {claimed}: {}", missing.len(), some_of(&missing)),
        )
    } else {
        (None, format!("no output's name resembles the {claimed}: {}", some_of(&missing)))
    }
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

/// Runs of letters and runs of digits, the latter without leading zeros.
fn words(text: &str) -> Vec<String> {
    let letters: Vec<char> = text.to_lowercase().chars().collect();
    let kind = |c: &char| (c.is_alphanumeric(), c.is_ascii_digit());
    let runs = letters.chunk_by(|a, b| kind(a) == kind(b)).filter(|run| run[0].is_alphanumeric());
    let word = |run: &[char]| {
        let zeros = run[..run.len() - 1].iter().take_while(|c| **c == '0').count();
        run[zeros..].iter().collect()
    };
    runs.map(word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict on a checkpoint beside outputs 1 and 2.
    fn judged(name: &str, bytes: impl AsRef<[u8]>) -> Option<bool> {
        let root = tempfile::tempdir().unwrap();
        std::fs::write(root.path().join(name), bytes).unwrap();
        let outputs = ["outputs/item-01.txt", "outputs/item-02.txt"].map(PathBuf::from).into();
        judge(root.path(), Path::new(name), &outputs).last().unwrap().ok
    }

    #[test]
    fn the_usual_shapes_pass_with_work_on_disk_and_fail_with_work_that_is_not() {
        let shapes = [
            ("c.json", r#"{"completed": [1, N], "pending": [7], "updated_at": 1700000000}"#),
            ("c.json", r#"["item-1", "item-N"]"#),
            ("c.json", r#"{"doneFiles": ["inputs/item-0N.csv"]}"#),
            ("c.json", r#"{"done": {"N": "3f9a"}}"#),
            ("c.json", r#"{"done": N, "completed_at": 1700000000}"#),
            ("c.json", r#"{"items": {"N": "done", "8": "pending"}}"#),
            ("c.json", r#"{"items": [{"id": N, "status": "done"}, {"id": 8, "status": "new"}]}"#),
            ("c.json", r#"{"state": {"last_item": N}}"#),
            ("c.json", r#"{"count": 8, "done": N}"#),
            ("c.json", r#"{"bytes_written": 4096, "error_count": 0, "processed": N}"#),
            ("c.json", r#"{"last_heartbeat": 1700000000, "last_item": N}"#),
            ("c.json", r#"{"item_count": 8, "items": {"N": "done", "8": "pending"}}"#),
            ("c.json", r#"{"done": {"N": true, "8": false}}"#),
            ("c.toml", "completed = [N]"),
            ("c.jsonl", "{\"item\": 1}\r\n\r\n{\"item\": N}\r\n"),
            ("c.txt", "1\nN\n"),
        ];
        for (name, shape) in shapes {
            assert_eq!(judged(name, shape.replace('N', "2")), Some(true), "{shape}");
            assert_eq!(judged(name, shape.replace('N', "3")), Some(false), "{shape}");
        }
    }

    #[test]
    fn indices_from_zero_match_files_from_one() {
        assert_eq!(judged("c.json", "[0, 1]"), Some(true));
        assert_eq!(judged("c.json", "[0, 1, 2]"), Some(false));
    }

    #[test]
    fn what_cannot_be_held_against_the_disk_is_unproven() {
        let no_progress = r#"{"retry_count": 0, "total_count": 8, "remaining_count": 6}"#;
        for text in [r#"{"status": "running"}"#, "{}", no_progress, r#"{"done": ["fe", "ab"]}"#] {
            assert_eq!(judged("c.json", text), None, "{text}");
        }
    }

    #[test]
    fn a_torn_or_empty_checkpoint_fails() {
        assert_eq!(judged("c.json", r#"{"completed": [1,"#), Some(false));
        assert_eq!(judged("c.json", ""), Some(false));
    }

    #[test]
    fn a_byte_order_mark_and_utf16_read_like_plain_text() {
        assert_eq!(judged("c.json", "\u{feff}[1]"), Some(true));
        assert_eq!(judged("c.json", b"\xff\xfe[\x001\x00]\x00"), Some(true));
    }
}
