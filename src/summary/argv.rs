//! The flags of the command line that an archive recorded.

use crate::archive::event::Start;

/// The words before the test command, and the rest from `--` on.
pub fn split(start: &Start) -> (&[String], &[String]) {
    start.argv.split_at(start.argv.iter().take_while(|word| *word != "--").count())
}

/// The `--flag` part of `--flag=value`.
pub fn flag(word: &str) -> &str {
    word.split_once('=').map_or(word, |(name, _)| name)
}

pub fn has(start: &Start, name: &str) -> bool {
    split(start).0.iter().any(|word| flag(word) == name)
}

/// The values that were given for a flag, as `--flag value` or `--flag=value`.
pub fn values<'a>(start: &'a Start, name: &str) -> Vec<&'a str> {
    let words = split(start).0;
    let value = |(at, word): (usize, &'a String)| {
        let joined = word.split_once('=').map(|(_, value)| value);
        joined.or_else(|| words.get(at + 1).map(String::as_str))
    };
    words.iter().enumerate().filter(|(_, word)| flag(word) == name).filter_map(value).collect()
}
