//! The condition that a mutant changes: when its text shows that the mutant and the original
//! differ, and the advice that describes what the tests did with it.

use std::collections::HashMap;

use super::{Family, Plan, excerpt};
use crate::model::{Truths, counted};

const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
/// Each comparison operator, with the orderings of its operands for which it is true.
const COMPARISONS: [(&str, u8); 8] = [
    ("<", LESS),
    ("<=", LESS | EQUAL),
    ("==", EQUAL),
    ("===", EQUAL),
    ("!=", LESS | GREATER),
    ("!==", LESS | GREATER),
    (">=", EQUAL | GREATER),
    (">", GREATER),
];
const CONNECTIVES: [&str; 4] = ["&&", "||", "and", "or"];

pub struct ChangedCondition<'a> {
    pub text: &'a str,
    change: Change<'a>,
}

enum Change<'a> {
    Forced(bool),
    Negated,
    /// `was` and `is` are the orderings for which the original and the mutant are true.
    Comparison {
        left: &'a str,
        right: &'a str,
        was: u8,
        is: u8,
    },
    /// `and` swapped for `or` or the reverse, with the operands if there are only two.
    Connective(Option<(&'a str, &'a str)>),
    /// The integer compared with `left` is moved by one. Mutant and original differ at `edge`.
    Limit {
        left: &'a str,
        edge: &'a str,
    },
    Other,
}

impl Plan {
    /// By mutant: the number of its condition, which is the id of the first mutant to change it.
    pub fn condition_numbers(&self) -> Vec<Option<u32>> {
        let mut firsts = HashMap::new();
        let numbers = self.mutants.iter().zip(0..).map(|(mutant, id)| {
            Some(*firsts.entry((mutant.file, mutant.condition.clone()?)).or_insert(id))
        });
        numbers.collect()
    }

    pub fn condition(&self, id: usize) -> Option<ChangedCondition<'_>> {
        let mutant = &self.mutants[id];
        let (text, whole) = (&self.files[mutant.file].text, mutant.condition.clone()?);
        let left = text.get(whole.start..mutant.range.start)?.trim();
        let right = text.get(mutant.range.end..whole.end)?.trim();
        let (old, new) = (text[mutant.range.clone()].trim(), mutant.replacement.trim());
        Some(ChangedCondition {
            text: &text[whole],
            change: Change::read(mutant.family, [left, old, right], new),
        })
    }
}

impl<'a> Change<'a> {
    fn read(family: Family, [left, old, right]: [&'a str; 3], new: &'a str) -> Self {
        let orders = |word: &str| COMPARISONS.iter().find(|it| it.0 == word).map(|it| it.1);
        let connects = |word: &str| CONNECTIVES.contains(&word);
        let splits = |word: &str| connects(word) || orders(word).is_some();
        let is_term = |code| is_operand(code, &splits);
        let is_whole = left.is_empty() && right.is_empty();
        let constant = new.trim_matches(['(', ')']).to_lowercase().parse().ok();
        match (constant, orders(old).zip(orders(new))) {
            (Some(value), _) if is_whole => Self::Forced(value),
            _ if is_whole && family == Family::Condition => Self::Negated,
            _ if left.is_empty() && ["!", "not"].contains(&old) && is_term(right) => Self::Negated,
            (_, Some((was, is))) if was != is && is_term(left) && is_term(right) => {
                Self::Comparison { left, right, was, is }
            }
            _ if right.is_empty()
                && let Some((left, edge)) = moved_limit(left, old, new)
                && is_term(left) =>
            {
                Self::Limit { left, edge }
            }
            _ if connects(old) => {
                let are_two = is_operand(left, &connects) && is_operand(right, &connects);
                Self::Connective(are_two.then_some((left, right)))
            }
            _ => Self::Other,
        }
    }
}

/// For `before` such as `size >`: the operand, and the value (`old` or `new`) at which the two
/// comparisons differ.
fn moved_limit<'a>(before: &'a str, old: &'a str, new: &'a str) -> Option<(&'a str, &'a str)> {
    let left = before.trim_end_matches(['<', '>', '=']);
    let (_, orders) = COMPARISONS.iter().find(|it| it.0 == &before[left.len()..])?;
    let value = |number: &str| number.replace('_', "").parse::<u128>().ok();
    let (lower, higher) = if value(old)? < value(new)? { (old, new) } else { (new, old) };
    let edge = match *orders {
        EQUAL => return None,
        _ if [GREATER, LESS | EQUAL].contains(orders) => higher,
        _ => lower,
    };
    Some((left.trim_end(), edge))
}

/// Whether the brackets in `code` balance, and `splits` accepts no word outside them.
fn is_operand(code: &str, splits: &dyn Fn(&str) -> bool) -> bool {
    let (mut depth, mut outside) = (0, String::new());
    for character in code.chars() {
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth == 0 => return false,
            ')' | ']' | '}' => depth -= 1,
            _ if depth == 0 => outside.push(character),
            _ => {}
        }
    }
    let symbols = outside.split(|it: char| !"<>=!&|".contains(it));
    depth == 0 && !outside.split_whitespace().chain(symbols).any(splits)
}

impl ChangedCondition<'_> {
    /// Whether, if the original or the mutant gave these results, the other must have differed.
    pub fn must_differ(&self, results: Truths) -> bool {
        let (when_true, when_false) = match self.change {
            Change::Forced(value) => (!value, value),
            Change::Negated => (true, true),
            Change::Comparison { was, is, .. } => {
                (was & is == 0, was | is == LESS | EQUAL | GREATER)
            }
            Change::Connective(_) | Change::Limit { .. } | Change::Other => (false, false),
        };
        (when_true && results.yes > 0) || (when_false && results.no > 0)
    }

    /// Whether the mutant may evaluate an operand that the original skips, or skip one.
    pub fn changes_what_is_evaluated(&self) -> bool {
        matches!(self.change, Change::Connective(_))
    }

    /// The inputs that tell the mutant from the original, where a few words can name them.
    fn telling_inputs(&self) -> Option<String> {
        match self.change {
            Change::Comparison { left, right, was, is } => {
                let (operator, _) = COMPARISONS.iter().find(|it| it.1 == was ^ is)?;
                Some(format!("`{} {operator} {}`", excerpt(left), excerpt(right)))
            }
            Change::Connective(Some((left, right))) => {
                Some(format!("just one of `{}` and `{}` true", excerpt(left), excerpt(right)))
            }
            _ => None,
        }
    }

    /// The advice for when the original and the mutant gave the same results.
    pub fn never_differed(&self, results: Truths) -> String {
        let (times, text) = (counted(results.total(), "time"), excerpt(self.text));
        match (&self.change, self.telling_inputs()) {
            (_, Some(inputs)) => format!("Run {times}, never with {inputs}."),
            (Change::Limit { left, edge }, _) => {
                format!("Run {times}, never with `{} == {edge}`.", excerpt(left))
            }
            (Change::Forced(value), _) => {
                format!("Run {times}, and `{text}` was never {}.", !value)
            }
            _ => format!("Run {times}, and the change never altered the result of `{text}`."),
        }
    }

    /// The advice for when the original and the mutant differed in a test that passed with both.
    pub fn differed_in(&self, test: &str, original: Truths) -> String {
        let text = excerpt(self.text);
        match (&self.change, self.telling_inputs()) {
            (Change::Forced(value), _) => format!(
                "`{text}` was {} {} of {} in `{test}`, which still passed when it was always \
                 {value}.",
                !value,
                if *value { original.no } else { original.yes },
                counted(original.total(), "time"),
            ),
            (_, Some(inputs)) => format!(
                "`{test}` ran it with {inputs}, which changed the result, and still passed."
            ),
            _ => format!("`{text}` gave the other result in `{test}`, which still passed."),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `code` has the changed part between two `#`.
    fn advice(code: &str, new: &str) -> String {
        let parts: Vec<&str> = code.split('#').map(str::trim).collect();
        let change = Change::read(Family::Binary, parts.try_into().unwrap(), new);
        let condition = ChangedCondition { text: &code.replace('#', ""), change };
        condition.never_differed(Truths { yes: 40, no: 1 })
    }

    #[test]
    fn the_missing_input_is_named_only_where_the_text_shows_it() {
        assert_eq!(advice("size #<=# MAX", "<"), "Run 41 times, never with `size == MAX`.");
        assert_eq!(advice("f(a < b) #># 0", "=="), "Run 41 times, never with `f(a < b) >= 0`.");
        assert_eq!(
            advice("a < 1 #and# (b or c)", "or"),
            "Run 41 times, never with just one of `a < 1` and `(b or c)` true."
        );
        assert_eq!(advice("n > #20#", "21"), "Run 41 times, never with `n == 21`.");
        assert_eq!(advice("n >= #1_000#", "1001"), "Run 41 times, never with `n == 1_000`.");
        assert_eq!(advice("#ready#", "True"), "Run 41 times, and `ready` was never false.");
        for (code, new) in [
            ("a #<# b<c", "<="),
            ("a #&&# b && c", "||"),
            ("(a #<# b)", "<="),
            ("a != #1#", "0"),
            ("a >> #1#", "0"),
        ] {
            assert!(advice(code, new).contains("never altered the result"), "{code}");
        }
    }
}
