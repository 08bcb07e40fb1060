//! Readers and commands, without processes.

mod bounds;
mod caches;
mod commands;
mod corpus;
mod filters;
mod junit_xml;
mod logs;
mod outputs;
mod plugins;
mod progress;
mod reading;
mod repeated;
mod roster;
mod seeds;
mod several_runs;

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::*;
use crate::model::{ConditionSet, Exit, PassOutcome, Stream, SuiteResult, TestId};

static AGAIN: LazyLock<[(String, Regex); 1]> =
    LazyLock::new(|| [("again".into(), Regex::new("retrying").unwrap())]);

fn extras() -> Extras<'static> {
    let root = Path::new("/nonexistent");
    Extras {
        root,
        plugins: Path::new("/p"),
        vetted: true,
        args: &[],
        seed: None,
        shuffle: false,
        conditions: const { &ConditionSet::NONE },
        only: None,
        has_controls: true,
        sweep: false,
        stop_at_failure: false,
        show_output: false,
    }
}

fn shell(line: &str) -> TestCommand {
    TestCommand::Shell(line.into())
}

/// The shell line of one pass, without the reporters, which `plugins` tests.
fn line(command: &str, seen: Option<&str>, extras: &Extras) -> String {
    let line = shell(command).invocation(seen, extras).argv.pop().unwrap();
    line.split(' ').filter(|word| !word.contains("-reporter")).collect::<Vec<_>>().join(" ")
}

fn narrowed(command: &str, seen: Option<&str>, names: &[&str]) -> String {
    let tests: Vec<TestId> = names.iter().map(|name| TestId::named(name)).collect();
    line(command, seen, &Extras { only: Some(&tests), ..extras() })
}

fn words(line: &str) -> Vec<String> {
    shell_words::split(line).unwrap()
}

/// The names of the failures, sorted.
fn failed(result: &SuiteResult) -> Vec<&str> {
    let mut names: Vec<&str> = result.failed.iter().map(|failure| &*failure.test.name).collect();
    names.sort_unstable();
    names
}

fn reader(format: &Format, command: &str, seen: Option<&str>) -> Reader {
    Reader::new(format, Path::new("."), &*AGAIN, &shell(command).invocation(seen, &extras()))
}

/// Lines that start with `2>` go to stderr.
fn feed(reader: &mut Reader, output: &str) {
    for line in output.split_inclusive('\n') {
        match line.strip_prefix("2>") {
            Some(line) => reader.feed(Stream::Stderr, line.as_bytes()),
            None => reader.feed(Stream::Stdout, line.as_bytes()),
        };
    }
}

fn finish(mut reader: Reader, output: &str, status: i32) -> Reading {
    feed(&mut reader, output);
    reader.finish(Exit::Code(status))
}

fn read(output: &str, status: i32) -> Reading {
    finish(reader(&Format::Auto, "./suite", None), output, status)
}

#[track_caller]
fn completed(reading: &Reading) -> &SuiteResult {
    match &reading.outcome {
        PassOutcome::Completed(result) => result,
        _ => panic!("{reading:?}"),
    }
}

/// Both streams of a real run.
fn recorded(name: &str) -> String {
    let case = corpus::cases().iter().find(|case| case.name == name).unwrap();
    String::from_utf8([&case.stdout[..], &case.stderr].concat()).unwrap()
}

/// A reading in one line, for tables: its outcome, counts, failures, passes, retries and detail.
fn told(reading: &Reading) -> String {
    let outcome = match &reading.outcome {
        PassOutcome::Completed(result) if result.red => "red",
        PassOutcome::Completed(_) => "green",
        PassOutcome::Incomplete(result) if result.red => "crashed",
        PassOutcome::Incomplete(_) => "cut short",
        PassOutcome::BuildFailed => "build error",
        PassOutcome::NoTestsRan => "no tests",
        other => panic!("{other:?}"),
    };
    let id = |test: &TestId| match &*test.group {
        "" => test.name.to_string(),
        group => format!("[{}] {}", group.trim(), test.name),
    };
    let mut parts = vec![outcome.to_owned()];
    if let Some(result) = reading.outcome.result() {
        parts.extend(result.tests.map(|tests| format!("{tests} run")));
        parts.extend(result.skipped.filter(|&n| n > 0).map(|n| format!("{n} skipped")));
        parts.extend(result.failed.iter().map(|failure| match &failure.message {
            Some(message) => format!("-{}: {message}", id(&failure.test)),
            None => format!("-{}", id(&failure.test)),
        }));
        parts.extend(result.passed.iter().map(|test| format!("+{}", id(test))));
        parts.extend(result.retries.iter().map(|(test, times)| format!("{} x{times}", id(test))));
    }
    parts.extend(reading.detail.clone());
    parts.join("; ")
}

/// Each row is a wrapper's output, its status, and what must be `told` of it.
#[track_caller]
fn check(rows: &[(&str, i32, &str)]) {
    let mistake = |&(output, status, expected): &(&str, i32, &str)| {
        let told = told(&read(output, status));
        (told != expected).then(|| format!("{output}\n  reads as: {told}\n  and not:  {expected}"))
    };
    let mistakes: Vec<String> = rows.iter().filter_map(mistake).collect();
    assert!(mistakes.is_empty(), "\n{}", mistakes.join("\n\n"));
}
