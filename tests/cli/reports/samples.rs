//! Archives that version 1 of the format wrote, which every later truekill must read: whole, cut
//! short anywhere, and with any value in any field.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::formats::FORMATS;
use super::written::Written;
use crate::support::{Project, Ran, row};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/reports/version-1");

pub fn on_samples(args: &[&str]) -> Ran {
    Ran::of(Project::bare_directory().command(args).current_dir(SAMPLES))
}

fn events(sample: &str) -> String {
    fs::read_to_string(Path::new(SAMPLES).join(sample).join("events.jsonl")).unwrap()
}

#[test]
fn scores_of_version_1_keep_their_verdicts() {
    for sample in ["score", "merged"] {
        let document = on_samples(&["report", sample, "--json", "--gate"]).exits(2).json();
        let verdicts = ["eight", "minus", "stale"].map(|name| &row(&document, name)["verdict"]);
        assert_eq!(verdicts, ["survived", "killed", "not-applied"]);
        assert_eq!(row(&document, "minus")["killed_by"], json!(["adds </script><img src=x>"]));
        assert_eq!(row(&document, "eight")["passes"][0]["tests"], 4);
    }
}

#[test]
fn rates_of_version_1_keep_their_counts() {
    for (sample, runs, red) in [("rate", 10, 2), ("imported", 3, 1)] {
        let document = on_samples(&["report", sample, "--json"]).exits(0).json();
        assert_eq!([&document["rows"][0]["runs"], &document["rows"][0]["red"]], [runs, red]);
        assert_eq!(document["imported"], sample == "imported");
    }
    on_samples(&["compare", "imported", "rate"]).exits(0).prints("not like for like");
}

#[test]
fn probes_and_rehearsals_of_version_1_keep_their_results() {
    let probe = on_samples(&["report", "probe", "--json"]).exits(0).json();
    let tally = &probe["rows"][1]["outcomes"][0];
    assert_eq!(json!([tally["outcome"], tally["count"]]), json!(["even", 4]));
    let rehearsal = on_samples(&["report", "rehearsal", "--json"]).exits(0).json();
    assert_eq!([0, 1].map(|drill| &rehearsal["rows"][drill]["verdict"]), ["pass", "fail"]);
}

#[test]
fn archives_of_version_1_verify() {
    for sample in ["score", "merged", "rate", "imported", "probe", "rehearsal"] {
        on_samples(&["verify", sample]).exits(0);
    }
}

/// Every field and element, as a JSON pointer.
fn places(value: &Value, here: &str, found: &mut Vec<String>) {
    let inner: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), value)).collect(),
        Value::Array(all) => all.iter().enumerate().map(|(at, v)| (at.to_string(), v)).collect(),
        _ => Vec::new(),
    };
    for (key, value) in inner {
        found.push(format!("{here}/{key}"));
        places(value, &format!("{here}/{key}"), found);
    }
}

/// An extreme of the same type, so that the event is still read.
fn extreme(value: &Value, choice: Index) -> Value {
    let choices = match value {
        Value::Number(_) => json!([0, 1, u32::MAX, u64::MAX, -1, 1e308, 1e-308, null]),
        Value::String(_) => {
            json!(["", "é😀\n\0", "(suite)", "killed", "void", "red", "rate", null])
        }
        Value::Array(all) => json!([[], ([&all[..], &all[..]].concat())]),
        _ => json!([null, true, {}]),
    };
    choice.get(choices.as_array().unwrap()).clone()
}

proptest! {
    // For a longer search: PROPTEST_CASES=5000 PROPTEST_RNG_SEED=2 cargo test reports::samples
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_prefix_renders_as_incomplete_and_never_passes_the_gate(
        sample in prop::sample::select(&["score", "rate"][..]),
        format in prop::sample::select(&["terminal", "json", "markdown", "html", "junit", "sarif"][..]),
        cut: Index,
    ) {
        let (project, events) = (Project::bare_directory(), events(sample));
        let first = events.find('\n').unwrap();
        let cut = first + cut.index(events.trim_end().len() - first);
        project.write("run/events.jsonl", &events.as_bytes()[..cut]);
        let ran = project.truekill(&["report", "run", "--gate", "--format", format]);
        prop_assert!(matches!(ran.prints("incomplete").code, Some(2 | 3)));
    }

    #[test]
    fn no_value_in_a_well_chained_archive_crashes_a_reader(
        sample in prop::sample::select(&["score", "rate"][..]),
        format in prop::sample::select(&FORMATS[..]),
        changes in prop::collection::vec(any::<(Index, Index, Index)>(), 1..6),
    ) {
        let mut archive = Written::read(&events(sample));
        for (event, place, value) in changes {
            // The start has the most fields, so it is chosen more often.
            let at = event.index(archive.events.len() + 4);
            let event = archive.events.get_mut(at).map_or(&mut archive.start, |(_, event)| event);
            let mut found = Vec::new();
            places(event, "", &mut found);
            if let Some(field) = event.pointer_mut(place.get::<String>(&found)) {
                *field = extreme(field, value);
            }
        }
        let (project, whole) = (archive.alone(), format!("{SAMPLES}/{sample}"));
        let commands =
            [["report", "run", "--format", format], ["compare", "--json", &whole, "run"], ["report", "--history", "run", &whole]];
        for command in commands {
            let ran = project.truekill(&command);
            prop_assert!(matches!(ran.code, Some(0..=3)), "{command:?}: {}", ran.stderr);
        }
    }
}
