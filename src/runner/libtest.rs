//! The lines that Rust's test harness prints. Every reader of its output uses these functions.

use memchr::memmem;

const LONGEST_MESSAGE: usize = 200;
const SUMMARY: &str = "test result: ";
const PANICKED: &str = " panicked at ";

/// `test NAME - MODE ... RESULT`.
pub struct ResultLine<'a> {
    pub name: &'a str,
    /// The test is a doctest that is compiled and not run.
    pub only_compiled: bool,
    pub result: &'a str,
}

pub fn result_line(line: &str) -> Option<ResultLine<'_>> {
    let (name, result) = line.strip_prefix("test ")?.split_once(" ... ")?;
    let compiled = [" - compile fail", " - compile"].iter().find_map(|it| name.strip_suffix(it));
    let name = compiled.or(name.strip_suffix(" - should panic")).unwrap_or(name).trim();
    Some(ResultLine { name, only_compiled: compiled.is_some(), result })
}

/// The test whose own output follows this line.
pub fn output_header(line: &str) -> Option<&str> {
    line.strip_prefix("---- ")?.strip_suffix(" stdout ----")
}

/// What follows `test result: `.
pub fn summary(line: &str) -> Option<&str> {
    line.strip_prefix(SUMMARY)
}

/// Whether the next line is the message of a panic.
pub fn starts_a_panic(line: &str) -> bool {
    line.starts_with("thread '") && line.contains(PANICKED)
}

/// Whether the output holds the summary of a run with no failure.
pub fn ends_green(output: &[u8]) -> bool {
    memmem::rfind(output, format!("{SUMMARY}ok. ").as_bytes()).is_some()
}

/// The message of the first panic in any Rust program's output.
pub fn panic_message(output: &[u8]) -> Option<String> {
    let rest = &output[memmem::find(output, PANICKED.as_bytes())?..];
    let line = String::from_utf8_lossy(rest.split(|byte| *byte == b'\n').nth(1)?);
    Some(line.trim().chars().take(LONGEST_MESSAGE).collect())
}

/// The tests in a red run's closing list of failures, each with its message. The lines before that
/// list can be broken up by what tests print. `None` if the run did not get to its end.
pub fn closing_failures(output: &str) -> Option<Vec<(&str, Option<String>)>> {
    let before = output.rsplit_once(&format!("\n{SUMMARY}FAILED. "))?.0;
    let names = before.rsplit_once("failures:\n")?.1.lines().map(str::trim);
    let message =
        |name| panic_message(&output.as_bytes()[output.find(&format!("thread '{name}'"))?..]);
    Some(names.map(|name| (name, message(name))).collect())
}
