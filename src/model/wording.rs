//! Small pieces of wording that messages share.

use std::borrow::Cow;

/// The candidate that `typed` was probably meant to be.
pub fn near_miss<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let allowed = (typed.chars().count() / 3).max(2);
    candidates
        .into_iter()
        .map(|candidate| {
            (strsim::damerau_levenshtein(&typed, &candidate.to_lowercase()), candidate)
        })
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}

/// The message for an unknown name. It suggests a near miss, or else lists the `known` names.
pub fn no_such(kind: &str, typed: &str, known: &[&str]) -> String {
    match near_miss(typed, known.iter().copied()) {
        Some(meant) => format!("there is no {kind} `{typed}`. Did you mean `{meant}`?"),
        None => format!("there is no {kind} `{typed}`. There are: {}", known.join(", ")),
    }
}

/// `1 test`, `2 tests`, `2 passes`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count if noun.ends_with('s') => format!("{count} {noun}es"),
        count => format!("{count} {noun}s"),
    }
}

/// `a, b and c`.
pub fn joined(parts: &[String]) -> String {
    match parts {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => parts.concat(),
    }
}

/// `a, b, c`, or the first few and how many more there are.
pub fn some_of(names: &[String]) -> String {
    const SHOWN: usize = 5;
    match names.split_at_checked(SHOWN) {
        Some((first, rest)) if rest.len() > 1 => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

/// Makes one line of untrusted text safe to print, by escaping control characters and those that
/// change the direction of text.
pub fn printable(text: &str) -> Cow<'_, str> {
    let obeyed = |c: char| {
        (c.is_control() && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(obeyed) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if obeyed(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_miss_is_close_or_absent() {
        assert_eq!(near_miss("tiemout", ["test", "timeout"]), Some("timeout"));
        assert_eq!(near_miss("MC8", ["mc8", "mc8-loaded"]), Some("mc8"));
        assert_eq!(near_miss("banana", ["test", "timeout"]), None);
    }

    #[test]
    fn counts_agree_with_their_noun() {
        assert_eq!(counted(1, "test"), "1 test");
        assert_eq!(counted(0, "test"), "0 tests");
        assert_eq!(counted(2, "pass"), "2 passes");
    }

    #[test]
    fn terminal_escapes_and_line_breaks_are_spelled_out() {
        assert_eq!(printable("a\x1b[2Jb\n::error::"), "a\\u{1b}[2Jb\\n::error::");
        assert_eq!(printable("größe\t1"), "größe\t1");
    }
}
