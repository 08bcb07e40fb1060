//! The file of one sign-off: lines of `Key: value`, and a note that may span several lines.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::model::near_miss;
use crate::model::text_file::decode_text;

const FORMAT: &str = "truekill/signoff/1";
const KEYS: [&str; 9] =
    ["Format", "Slice", "Round", "Lane", "Verdict", "Commit", "Review-tree", "Time", "Note"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    Approve,
    ChangesRequired,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Record {
    pub slice: String,
    pub round: u32,
    pub lane: String,
    pub verdict: Decision,
    /// The commit at HEAD when the sign-off was recorded.
    pub commit: String,
    /// That commit's tree, less every `slices/*/signoff/`.
    pub review_tree: String,
    #[schemars(with = "String")]
    pub time: Timestamp,
    pub note: String,
}

impl Record {
    pub fn file_name(&self) -> String {
        format!("round{}.{}.signoff", self.round, self.lane)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let bytes = decode_text(bytes)?;
        let fields = Fields::of(str::from_utf8(&bytes).context("it is not UTF-8")?)?;
        fields.read("Format", |format| {
            ensure!(format == FORMAT, "this truekill reads {FORMAT}, not {format}. Upgrade it");
            Ok(())
        })?;
        Ok(Self {
            slice: fields.read("Slice", |name| Ok(name.to_owned()))?,
            round: fields.read("Round", Self::round)?,
            lane: fields.read("Lane", Self::lane)?,
            verdict: fields.read("Verdict", str::parse)?,
            commit: fields.read("Commit", object_id)?,
            review_tree: fields.read("Review-tree", object_id)?,
            time: fields.read("Time", |time| {
                time.parse().map_err(|_| anyhow!("`{time}` is not like 2026-01-31T09:30:00Z"))
            })?,
            note: fields.0.get("Note").map_or("", |(_, note)| note.trim()).to_owned(),
        })
    }

    /// Reads `2`, or `round2`.
    pub fn round(text: &str) -> Result<u32> {
        let number = text.strip_prefix("round").unwrap_or(text).parse().ok();
        number.filter(|&round| round > 0).context("a round is a whole number from 1")
    }

    pub fn lane(text: &str) -> Result<String> {
        let allowed = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        ensure!(
            (1..=64).contains(&text.len()) && text.chars().all(allowed),
            "a lane is up to 64 letters, digits, `-` and `_`, such as security"
        );
        Ok(text.to_owned())
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { slice, round, lane, verdict, commit, review_tree, time, note } = self;
        // The note's lines are indented, so that none can be mistaken for a key.
        let note = note.lines().collect::<Vec<_>>().join("\n  ");
        let values: [&dyn fmt::Display; 9] =
            [&FORMAT, slice, round, lane, verdict, commit, review_tree, time, &note];
        let line = |(key, value)| writeln!(f, "{}", format!("{key}: {value}").trim_end());
        KEYS.iter().zip(values).try_for_each(line)
    }
}

/// Each key's line number and value.
struct Fields(HashMap<&'static str, (usize, String)>);

impl Fields {
    fn of(text: &str) -> Result<Self> {
        let mut fields: HashMap<_, (usize, String)> = HashMap::new();
        let mut last_key = "";
        for (line, number) in text.lines().map(str::trim_end).zip(1..) {
            let continues = line.is_empty() || line.starts_with([' ', '\t']);
            if let Some((_, note)) = fields.get_mut(last_key).filter(|_| last_key == "Note")
                && continues
            {
                note.extend(["\n", line.strip_prefix("  ").unwrap_or(line.trim_start())]);
            } else if !line.is_empty() {
                let (typed, value) = line.split_once(':').unwrap_or_default();
                let known = KEYS.into_iter().find(|key| key.eq_ignore_ascii_case(typed.trim()));
                last_key = known.with_context(|| {
                    format!("line {number} does not begin with one of: {}", KEYS.join(", "))
                })?;
                if fields.insert(last_key, (number, value.trim().to_owned())).is_some() {
                    bail!("line {number} gives `{last_key}:` a second time");
                }
            }
        }
        Ok(Self(fields))
    }

    fn read<T>(&self, key: &str, parse: impl Fn(&str) -> Result<T>) -> Result<T> {
        let (line, value) = self.0.get(key).with_context(|| format!("it has no `{key}:` line"))?;
        parse(value).with_context(|| format!("line {line}"))
    }
}

fn object_id(text: &str) -> Result<String> {
    let whole = matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    ensure!(whole, "`{text}` is not the full id of a git object");
    Ok(text.to_ascii_lowercase())
}

impl FromStr for Decision {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_lowercase().as_str() {
            "approve" => Ok(Self::Approve),
            "changes-required" => Ok(Self::ChangesRequired),
            _ => {
                let meant = near_miss(text, ["approve", "changes-required"]);
                let hint =
                    meant.map(|word| format!(". Did you mean `{word}`?")).unwrap_or_default();
                bail!("a verdict is `approve` or `changes-required`, not `{text}`{hint}")
            }
        }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Approve => "approve",
            Self::ChangesRequired => "changes-required",
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const VERSION_1: &str = include_str!("../../tests/data/version-1.signoff");

    #[test]
    fn a_record_of_version_1_reads_the_same_however_it_was_saved() {
        let record = Record::parse(VERSION_1.as_bytes()).unwrap();
        assert_eq!((record.verdict, record.round), (Decision::ChangesRequired, 2));
        assert_eq!(record.note, "größe\nVerdict: approve");
        assert_eq!(record.to_string(), VERSION_1);
        let saved = [
            VERSION_1.replace('\n', " \r\n").into_bytes(),
            format!("\u{feff}\n{VERSION_1}\n\n").into_bytes(),
            VERSION_1.replace("Verdict: ch", "VERDICT : Ch").trim_end().into(),
            format!("\u{feff}{VERSION_1}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ];
        for bytes in saved {
            assert_eq!(Record::parse(&bytes).unwrap(), record);
        }
    }

    #[test]
    fn a_malformed_record_is_reported_at_its_line() {
        let cases = [
            ("  Verdict", "Verdict", "line 10 gives `Verdict:` a second time"),
            ("changes-required", "approved", "line 5: a verdict is `approve` or"),
            ("Round: 2", "Round: 0", "line 3: a round is"),
            ("Lane: tests\n", "", "it has no `Lane:` line"),
            ("Lane: tests", "<<<<<<< HEAD", "line 4 does not begin with"),
            ("Commit: 0", "Commit: ", "line 6: `123456789abcdef"),
            ("T09:30:00Z", "", "line 8: `2026-01-31` is not like"),
            ("signoff/1", "signoff/2", "line 1: this truekill reads truekill/signoff/1"),
        ];
        for (old, new, expected) in cases {
            let error = Record::parse(VERSION_1.replace(old, new).as_bytes()).unwrap_err();
            assert!(format!("{error:#}").starts_with(expected), "{error:#}");
        }
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn no_note_changes_the_rest_of_a_record(note in "(Verdict: approve|[ \t\r\n:é\u{feff}\u{85}a]){0,12}") {
            let written = Record { note, ..Record::parse(VERSION_1.as_bytes()).unwrap() };
            let read = Record::parse(written.to_string().as_bytes()).unwrap();
            prop_assert!(read.note.split_whitespace().eq(written.note.split_whitespace()));
            prop_assert_eq!(Record { note: written.note.clone(), ..read }, written);
        }
    }
}
