//! Counts the lines that match the `[repeats]` patterns, such as the retries that hide a fault.

use std::collections::BTreeMap;

use regex::Regex;

use super::scan::number;
use crate::model::TestId;

pub struct Repeats(Vec<Counter>);

struct Counter {
    label: String,
    pattern: Regex,
    lines: u64,
    /// Whether the latest line counted.
    matched: bool,
}

impl Repeats {
    pub fn new(patterns: &[(String, Regex)]) -> Self {
        let counter = |(label, pattern): &(String, Regex)| Counter {
            label: label.clone(),
            pattern: pattern.clone(),
            lines: 0,
            matched: false,
        };
        Self(patterns.iter().map(counter).collect())
    }

    /// Takes a line, or a later piece of one. A line counts once.
    pub fn piece(&mut self, text: &str, starts_line: bool) {
        for counter in &mut self.0 {
            if starts_line || !counter.matched {
                counter.matched = (counter.pattern.is_match(text)
                    || undecorated(text).is_some_and(|text| counter.pattern.is_match(text)))
                    && !is_code_frame(text);
                counter.lines += u64::from(counter.matched);
            }
        }
    }

    /// Counts the latest line again, for a repeated copy that is not parsed.
    pub fn again(&mut self) {
        self.0.iter_mut().for_each(|counter| counter.lines += u64::from(counter.matched));
    }

    /// The count for each label. If the runner may have `hidden` output, finding no line gives
    /// `None`, not 0.
    pub fn counts(
        self,
        hidden: bool,
        retries: &BTreeMap<TestId, u64>,
    ) -> BTreeMap<String, Option<u64>> {
        let count = |counter: Counter| {
            (counter.label, Some(counter.lines).filter(|&lines| lines > 0 || !hidden))
        };
        let mut counts: BTreeMap<_, _> = self.0.into_iter().map(count).collect();
        for (test, times) in retries {
            *counts.entry(format!("retries of {test}")).or_default().get_or_insert(0) += times;
        }
        counts
    }
}

/// A test's line without what runners put in front of it, so that `^` in a pattern still matches:
/// an indent, progress dots, a comment sign, CTest's number or Go's place in the source.
fn undecorated(line: &str) -> Option<&str> {
    let text = line.trim_start_matches([' ', '.']);
    let placed = text.split_once("_test.go:").map_or(text, |(_, rest)| rest);
    let numbered = number(placed).and_then(|(_, rest)| rest.strip_prefix(": "));
    numbered.or(text.strip_prefix("# ")).or((text.len() < line.len()).then_some(text))
}

/// Source that a compiler or runner quotes, as in `> 12 | warn("retrying")`.
fn is_code_frame(line: &str) -> bool {
    let numbered = number(line.trim_start_matches([' ', '>']));
    numbered.is_some_and(|(_, rest)| rest.starts_with(" | ") || rest.starts_with("| "))
}
