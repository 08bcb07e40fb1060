//! What conditions gave in runs of one test, and how far those runs agree.

use std::collections::BTreeMap;

use crate::model::Truths;

/// The results of one condition in one run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outcomes {
    pub yes: u64,
    pub no: u64,
    /// Any hash of the sequence of results, such as `order * 31 + result` from 0.
    pub order: u32,
}

/// What two runs have in common. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Agreement {
    Nothing,
    /// Whether the condition was ever true, and ever false. A randomised test may keep that much.
    Values,
    /// How often it was true and false. Threads, or a hash map's order, do not change the counts.
    Counts,
    Order,
}

impl Outcomes {
    fn agreement(self, other: Self) -> Agreement {
        if (self.yes > 0, self.no > 0) != (other.yes > 0, other.no > 0) {
            Agreement::Nothing
        } else if (self.yes, self.no) != (other.yes, other.no) {
            Agreement::Values
        } else if self.order != other.order {
            Agreement::Counts
        } else {
            Agreement::Order
        }
    }
}

/// One condition, over one or more passing runs of a test with the same code.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    first: Outcomes,
    pub runs: u32,
    steady: Agreement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Same,
    Different,
    Unknown,
}

impl Sample {
    /// A test that has failed did not run to its end, and so can show nothing.
    pub const SPOILT: Self =
        Self { first: Outcomes { yes: 0, no: 0, order: 0 }, runs: 0, steady: Agreement::Nothing };

    pub fn new(first: Outcomes) -> Self {
        Self { first, runs: 1, steady: Agreement::Order }
    }

    pub fn add(&mut self, next: Outcomes) {
        self.steady = self.steady.min(self.first.agreement(next));
        self.runs += 1;
    }

    pub fn truths(self) -> Truths {
        Truths { yes: self.first.yes, no: self.first.no }
    }

    /// Compares two samples, using only what each of them repeats from run to run.
    pub fn compare(self, other: Self) -> Comparison {
        let (steady, shared) = (self.steady.min(other.steady), self.first.agreement(other.first));
        let is_unreached = |sample: Self| sample.truths().total() == 0;
        let has_one_value = self.first.yes == 0 || self.first.no == 0;
        if steady == Agreement::Nothing || is_unreached(self) != is_unreached(other) {
            Comparison::Unknown
        } else if has_one_value && shared >= Agreement::Values {
            // Evaluations that only one side made say nothing of the other.
            let counts_match = shared >= Agreement::Counts || steady < Agreement::Counts;
            if counts_match { Comparison::Same } else { Comparison::Unknown }
        } else if shared < steady {
            Comparison::Different
        } else if steady == Agreement::Order {
            Comparison::Same
        } else {
            Comparison::Unknown
        }
    }

    /// Whether the counts agree. For tests that ran side by side, and so in no fixed order.
    pub fn has_counts_of(self, other: Self) -> bool {
        self.steady.min(other.steady).min(self.first.agreement(other.first)) >= Agreement::Counts
    }
}

/// Every condition, over the passing runs of one test with no mutant.
#[derive(Debug, Default)]
pub struct Samples {
    runs: u32,
    /// The samples, sorted by the condition's number. A condition that never ran is left out.
    by_condition: Vec<(u32, Sample)>,
}

impl Samples {
    /// `numbers` gives each mutant's condition.
    pub fn add(&mut self, reported: &[(u32, Outcomes)], numbers: &[Option<u32>]) {
        let mut reported = by_condition(reported, numbers);
        for (condition, sample) in &mut self.by_condition {
            sample.add(reported.remove(condition).unwrap_or_default());
        }
        self.by_condition.reserve_exact(reported.len());
        for (condition, outcomes) in reported {
            let mut sample =
                self.unreached().unwrap_or(Sample { runs: 0, ..Sample::new(outcomes) });
            sample.add(outcomes);
            self.by_condition.push((condition, sample));
        }
        self.by_condition.sort_by_key(|(condition, _)| *condition);
        self.runs += 1;
    }

    pub fn of(&self, condition: u32) -> Option<Sample> {
        let found = self.by_condition.binary_search_by_key(&condition, |(number, _)| *number);
        found.ok().map(|at| self.by_condition[at].1).or_else(|| self.unreached())
    }

    fn unreached(&self) -> Option<Sample> {
        (self.runs > 0).then(|| Sample { runs: self.runs, ..Sample::new(Outcomes::default()) })
    }
}

/// The outcomes by condition number. A worker reports each under any of the condition's mutants.
pub fn by_condition(
    reported: &[(u32, Outcomes)],
    numbers: &[Option<u32>],
) -> BTreeMap<u32, Outcomes> {
    let numbered = |(id, outcomes): &(u32, _)| Some(((*numbers.get(*id as usize)?)?, *outcomes));
    reported.iter().filter_map(numbered).collect()
}

#[cfg(test)]
mod tests {
    use super::Comparison::{Different, Same, Unknown};
    use super::*;

    /// Runs are set apart by `|`, and each is a series of `T` and `F`.
    fn sample(runs: &str) -> Sample {
        let mut samples = Samples::default();
        for run in runs.split('|') {
            let count = |value| run.matches(value).count() as u64;
            let order = run.chars().fold(0, |order, it| order * 31 + u32::from(it == 'T'));
            let outcomes = (0, Outcomes { yes: count('T'), no: count('F'), order });
            samples
                .add(Vec::from_iter((!run.is_empty()).then_some(outcomes)).as_slice(), &[Some(0)]);
        }
        samples.of(0).unwrap()
    }

    #[test]
    fn only_what_repeats_on_both_sides_is_compared() {
        for (off, on, expected) in [
            ("TF|TF", "TF", Same),
            ("TF|TF", "FT", Different),
            ("TF|TF", "TT", Different),
            // Threads.
            ("TF|FT", "TF", Unknown),
            ("TF|FT", "TT", Different),
            // Random inputs.
            ("T|F", "T", Unknown),
            ("T|T", "F|T", Unknown),
            ("TFF|TTF", "TTF", Unknown),
            ("TFF|TTF", "TTT", Different),
            ("TT|TTT", "T", Same),
            // It ran a different number of times.
            ("TT|TT", "TTT", Unknown),
            ("T|T", "", Unknown),
            ("|T", "T", Unknown),
            ("T|", "T", Unknown),
        ] {
            assert_eq!(sample(off).compare(sample(on)), expected, "{off} against {on}");
        }
    }
}
