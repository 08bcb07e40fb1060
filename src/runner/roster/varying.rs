//! Gives a stable name to a test whose printed name holds a seed, a time or an address.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use crate::model::TestId;
use crate::runner::cases::Cases;
use crate::runner::scan::VARIES;

const MOST_PATTERNS: usize = 1024;
const MOST_KNOWN: usize = 200_000;
/// The most comparisons of new names with missing ones in a pass.
const MOST_COMPARISONS: usize = 1_000_000;
/// If only failures are named, a number must have this many digits to be taken as varying.
const LONG_NUMBER: usize = 4;

#[derive(Debug, Default)]
pub struct Names {
    /// Each test that has run, and whether it has run in more than one pass.
    known: BTreeMap<TestId, bool>,
    /// Names with `VARIES` in them.
    patterns: Vec<Arc<str>>,
}

/// How complete a pass's list of tests is.
#[derive(Clone, Copy, PartialEq)]
pub enum Listing {
    /// The list is as long as the whole suite's, so a missing test is there under another name.
    Full,
    /// The list names passing tests too, but may lack some tests.
    Partial,
    FailuresOnly,
}

impl Names {
    pub fn known(&self) -> impl Iterator<Item = &TestId> {
        self.known.keys()
    }

    pub fn steady(&self, test: &TestId) -> TestId {
        let pattern = || self.patterns.iter().find(|pattern| fits(pattern, &test.name));
        match (!self.known.contains_key(test)).then(pattern).flatten() {
            Some(pattern) => TestId { name: pattern.clone(), group: test.group.clone() },
            None => test.clone(),
        }
    }

    /// From now on `pattern` stands for the names that fit it, except those seen more than once.
    pub fn add_pattern(&mut self, pattern: &Arc<str>) {
        if self.patterns.len() < MOST_PATTERNS && !self.patterns.contains(pattern) {
            self.patterns.push(pattern.clone());
            let fitting = |test: &TestId, again: &mut bool| !*again && fits(pattern, &test.name);
            let replaced: Vec<_> = self.known.extract_if(.., fitting).collect();
            for (test, _) in replaced {
                self.known.insert(TestId { name: pattern.clone(), ..test }, true);
            }
        }
    }

    /// Renames the tests of a pass that was not filtered, and remembers them.
    pub fn learn(&mut self, cases: &mut Cases, listing: Listing) {
        let renamed = self.pair(cases, listing);
        cases.rename(|test| renamed.get(test).cloned().unwrap_or_else(|| self.steady(test)));
        for test in cases.tests().collect::<HashSet<_>>() {
            if let Some(again) = self.known.get_mut(test) {
                *again = true;
            } else if self.known.len() < MOST_KNOWN {
                self.known.insert(test.clone(), false);
            }
        }
    }

    /// Matches new names with missing ones. A name that was seen only once is replaced by a
    /// pattern. A name that had been stable is kept, since the mutant must have changed it. Returns
    /// the pairs of that second kind.
    fn pair(&mut self, cases: &Cases, listing: Listing) -> BTreeMap<TestId, TestId> {
        let mut renamed = BTreeMap::new();
        let doubtful = cases.tests().take(if listing == Listing::Full {
            usize::MAX
        } else {
            cases.failed.len()
        });
        let new: Vec<_> =
            doubtful.filter(|test| !self.known.contains_key(&self.steady(test))).collect();
        if new.is_empty() {
            return renamed;
        }
        let present: HashSet<TestId> = cases.tests().map(|test| self.steady(test)).collect();
        let may_be_renamed = |(test, again): &(&TestId, &bool)| {
            !present.contains(test) && (listing != Listing::FailuresOnly || !**again)
        };
        let mut missing: Vec<_> = self
            .known
            .iter()
            .filter(may_be_renamed)
            .map(|(test, again)| (test.clone(), *again))
            .collect();
        let is_only_change = (new.len(), missing.len(), listing) == (1, 1, Listing::Full);
        for test in new.into_iter().take(MOST_COMPARISONS / missing.len().max(1)) {
            if self.steady(test) != *test {
                continue;
            }
            let likeness = |(at, (old, _)): (usize, &(TestId, bool))| {
                let change = Change::between(&old.name, &test.name);
                let plausible = match listing {
                    Listing::FailuresOnly => change.keeps_a_word() && change.is_of_long_numbers(),
                    _ => change.keeps_a_word() || is_only_change,
                };
                (plausible && old.group == test.group).then(|| (change.kept(), at))
            };
            let Some((_, at)) = missing.iter().enumerate().filter_map(likeness).max() else {
                continue;
            };
            let (old, was_steady) = missing.swap_remove(at);
            let change = Change::between(&old.name, &test.name);
            if was_steady || !change.keeps_a_word() {
                renamed.insert(test.clone(), old);
            } else {
                self.add_pattern(&format!("{}{VARIES}{}", change.before, change.after).into());
            }
        }
        renamed
    }
}

fn fits(pattern: &str, name: &str) -> bool {
    let Some((before, after)) = pattern.split_once(VARIES) else { return false };
    name.strip_prefix(before).is_some_and(|rest| rest.ends_with(after))
}

/// Two names, as what they share at either end and the values between.
struct Change<'a> {
    before: &'a str,
    after: &'a str,
    values: [&'a str; 2],
}

impl<'a> Change<'a> {
    fn between(old: &'a str, new: &'a str) -> Self {
        let start = outside_value(shared(old.chars(), new.chars()));
        let (old_rest, new_rest) = (&old[start..], &new[start..]);
        let end = outside_value(shared(old_rest.chars().rev(), new_rest.chars().rev()));
        let values = [old_rest, new_rest].map(|rest| &rest[..rest.len() - end]);
        Self { before: &new[..start], after: &new[new.len() - end..], values }
    }

    fn kept(&self) -> usize {
        self.before.len() + self.after.len()
    }

    /// Whether the names share more than their file and the word `test`.
    fn keeps_a_word(&self) -> bool {
        let own = self.before.rsplit("::").next().unwrap_or_default();
        let mut words =
            [own, self.after].into_iter().flat_map(|it| it.split(|c: char| !c.is_alphabetic()));
        words.any(|word| !word.is_empty() && !word.eq_ignore_ascii_case("test"))
    }

    fn is_of_long_numbers(&self) -> bool {
        self.values
            .iter()
            .all(|value| value.bytes().filter(u8::is_ascii_digit).count() >= LONG_NUMBER)
    }
}

fn shared(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> String {
    a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a).collect()
}

/// The length of `shared` without the partial value at its end. Two times or seeds may share digits
/// by chance, which the value in a later pass would not have.
fn outside_value(shared: String) -> usize {
    let mut rest = shared.trim_end_matches(char::is_alphanumeric);
    while let Some(inner) = rest.strip_suffix(['-', ':', '.']) {
        let outer = inner.trim_end_matches(char::is_alphanumeric);
        let word = &inner[outer.len()..];
        let is_sign = word.is_empty() && rest.ends_with('-');
        if !is_sign && !word.contains(|c: char| c.is_ascii_digit()) {
            break;
        }
        rest = outer;
    }
    rest.len()
}
