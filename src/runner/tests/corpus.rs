//! Real output of every runner, against what the tests behind it really did.

use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::*;

pub struct Case {
    pub name: String,
    pub folder: PathBuf,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub exit: Exit,
    expected: Value,
}

pub fn cases() -> &'static [Case] {
    static CASES: std::sync::OnceLock<Vec<Case>> = std::sync::OnceLock::new();
    CASES.get_or_init(|| {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/runner-outputs");
        let walk = walkdir::WalkDir::new(&root).min_depth(2).max_depth(2).sort_by_file_name();
        let load = |folder: PathBuf| {
            let read = |file| fs::read(folder.join(file)).unwrap();
            let expected: Value = serde_json::from_slice(&read("expected.json")).unwrap();
            let field = |key: &str| expected[key].as_i64().map(|n| i32::try_from(n).unwrap());
            Case {
                name: folder.strip_prefix(&root).unwrap().display().to_string(),
                stdout: read("stdout.txt"),
                stderr: read("stderr.txt"),
                exit: field("exit").map(Exit::Code).or(field("signal").map(Exit::Signal)).unwrap(),
                expected,
                folder,
            }
        };
        walk.into_iter().map(|entry| load(entry.unwrap().into_path())).collect()
    })
}

impl Case {
    fn is_decidable(&self) -> bool {
        !self.expected["note"].as_str().unwrap_or_default().starts_with("Not decidable")
    }

    fn is_in_xml_only(&self) -> bool {
        self.name == "mocha/junit"
    }

    fn runner(&self) -> &str {
        self.name.split('/').next().unwrap()
    }

    fn reader(&self, format: &str, command: &str) -> Reader {
        let format = Format::named(format, None, None).unwrap();
        Reader::new(&format, &self.folder, &[], &shell(command).invocation(None, &extras()))
    }

    fn read(&self, mut reader: Reader, chunks: &[(Stream, &[u8])]) -> Reading {
        chunks.iter().for_each(|(stream, bytes)| drop(reader.feed(*stream, bytes)));
        reader.finish(self.exit)
    }

    fn streams(&self) -> [(Stream, &[u8]); 2] {
        [(Stream::Stdout, &self.stdout), (Stream::Stderr, &self.stderr)]
    }

    /// How the reading differs from the truth.
    pub fn mistake(&self, reading: &Reading) -> Option<String> {
        let outcome = match &reading.outcome {
            PassOutcome::Completed(result) if result.red => "red",
            PassOutcome::Completed(_) => "green",
            PassOutcome::Incomplete(_) => "incomplete",
            PassOutcome::BuildFailed => "build-error",
            PassOutcome::NoTestsRan => "no-tests",
            other => panic!("{other:?}"),
        };
        let mut got = vec![("outcome", json!(outcome))];
        if let Some(result) = reading.outcome.result() {
            got.extend([("tests", json!(result.tests)), ("failed", json!(failed(result)))]);
            // nextest leaves skipped tests out of its XML.
            if (&*self.name, reading.runner) != ("nextest/junit", Some("junit")) {
                got.push(("skipped", json!(result.skipped)));
            }
        }
        let (key, value) = got.into_iter().find(|(key, value)| self.expected[key] != *value)?;
        let (name, detail) = (&self.name, &reading.detail);
        Some(format!("{name}: {key} is {value}, not {} ({detail:?})", self.expected[key]))
    }
}

#[track_caller]
fn check_all(read: impl Fn(&Case) -> Reading) {
    let decidable = cases().iter().filter(|case| case.is_decidable() && !case.is_in_xml_only());
    let mistakes: Vec<String> = decidable.filter_map(|case| case.mistake(&read(case))).collect();
    assert!(mistakes.is_empty(), "\n{}", mistakes.join("\n"));
}

#[test]
fn the_corpus_is_whole() {
    assert_eq!(cases().len(), 279);
    assert_eq!(cases().iter().filter(|case| !case.is_decidable()).count(), 7);
}

#[test]
fn every_output_is_read_right_given_its_command() {
    check_all(|case| {
        case.read(case.reader("auto", case.expected["command"].as_str().unwrap()), &case.streams())
    });
}

#[test]
fn every_output_is_read_right_given_its_format() {
    check_all(|case| case.read(case.reader(case.runner(), "make test"), &case.streams()));
}

#[test]
fn every_output_is_read_right_behind_a_wrapper() {
    check_all(|case| case.read(case.reader("auto", "make test"), &case.streams()));
}

#[test]
fn crlf_and_a_bom_change_nothing() {
    check_all(|case| {
        let saved =
            |bytes| format!("\u{feff}{}", String::from_utf8_lossy(bytes).replace('\n', "\r\n"));
        let (stdout, stderr) = (saved(&case.stdout), saved(&case.stderr));
        let streams = [(Stream::Stderr, stderr.as_bytes()), (Stream::Stdout, stdout.as_bytes())];
        case.read(case.reader("auto", "make test"), &streams)
    });
}

#[test]
fn junit_reports_name_tests_as_their_runners_do() {
    let with_xml: Vec<_> = cases().iter().filter(|case| case.name.ends_with("/junit")).collect();
    assert_eq!(with_xml.len(), 6);
    for case in with_xml {
        let root = tempfile::tempdir().unwrap();
        let format = Format::named("junit", Some("*.xml"), None).unwrap();
        let reader = Reader::new(&format, root.path(), &[], &Invocation::default());
        fs::copy(case.folder.join("junit.xml"), root.path().join("junit.xml")).unwrap();
        assert_eq!(case.mistake(&reader.finish(case.exit)), None);
    }
}

#[test]
fn failures_carry_the_line_that_says_why() {
    let messages = [
        ("cargo/one-failure", "assertion `left == right` failed"),
        ("ctest/one-failure", "Failed"),
        ("go/one-failure-json", "cart_test.go:12: got 2, want 3"),
        ("go/one-failure-plain", "cart_test.go:12: got 2, want 3"),
        ("go/one-failure-v", "cart_test.go:12: got 2, want 3"),
        ("jest/one-failure", "expect(received).toBe(expected) // Object.is equality"),
        ("mix/one-failure", "Assertion with == failed"),
        ("mocha/dot", "AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:"),
        ("nextest/one-failure", "assertion `left == right` failed"),
        ("node/one-failure", "Expected values to be strictly equal:"),
        ("node/junit", "AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:"),
        ("pytest/one-failure", "assert (1 + 1) == 3"),
        ("rspec/one-failure", "expect(1 + 1).to eq(3)"),
        ("unittest/one-failure", "AssertionError: 2 != 3"),
        ("vitest/one-failure", "AssertionError: expected 2 to be 3 // Object.is equality"),
    ];
    for (name, message) in messages {
        let case = cases().iter().find(|case| case.name == name).unwrap();
        let reading = case.read(case.reader("auto", "make test"), &case.streams());
        let failure = &reading.outcome.result().unwrap().failed[0];
        assert_eq!(failure.message.as_deref(), Some(message), "{name}");
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn chunking_and_the_order_of_the_streams_change_nothing(
        index in 0..279_usize,
        cuts in prop::collection::vec((any::<bool>(), 1..200_usize), 0..60),
    ) {
        let case = &cases()[index];
        let whole = case.read(case.reader("auto", "make test"), &case.streams());
        let mut left = case.streams();
        let mut chunks = Vec::new();
        for (is_stderr, length) in cuts {
            let (stream, bytes) = &mut left[usize::from(is_stderr)];
            let (chunk, rest) = bytes.split_at(length.min(bytes.len()));
            chunks.push((*stream, chunk));
            *bytes = rest;
        }
        chunks.extend(left);
        let pieced = case.read(case.reader("auto", "make test"), &chunks);
        prop_assert_eq!(pieced.outcome, whole.outcome, "{}", case.name);
    }
}
