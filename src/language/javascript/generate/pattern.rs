//! Small changes to a regular expression, each of which leaves it valid.

use std::ops::Range;

/// Deletes an anchor or a quantifier, or negates a class or a lookaround.
pub fn changes(pattern: &str) -> Vec<(Range<usize>, String)> {
    let bytes = pattern.as_bytes();
    let (mut changes, mut at) = (Vec::new(), 0);
    while at < bytes.len() {
        let rest = &bytes[at..];
        let through = |end: u8| rest.iter().position(|it| *it == end).map_or(1, |last| last + 1);
        let mut change = |range: Range<usize>, new: &str| {
            changes.push((at + range.start..at + range.end, new.to_owned()));
        };
        at += match rest {
            [b'\\', class @ (b'd' | b'D' | b's' | b'S' | b'w' | b'W'), ..] => {
                change(1..2, &char::from(class ^ 0x20).to_string());
                2
            }
            [b'\\', b'p' | b'P' | b'u', b'{', ..] => through(b'}'),
            [b'\\', ..] => 2,
            [b'[', ..] => {
                let length = class_length(rest);
                // With the flag `v`, a class of classes or of strings may have no negation.
                let is_plain = !rest[1..length].contains(&b'[') && !rest[..length].contains(&b'{');
                match rest.get(1) {
                    Some(b'^') if rest.get(2) != Some(&b'^') => change(1..2, ""),
                    Some(b'^') => {}
                    _ if is_plain => change(0..1, "[^"),
                    _ => {}
                }
                length
            }
            [b'(', b'?', ..] => {
                let mark = 2 + usize::from(rest.get(2) == Some(&b'<'));
                match rest.get(mark) {
                    Some(b'=') => change(mark..mark + 1, "!"),
                    Some(b'!') => change(mark..mark + 1, "="),
                    _ => {}
                }
                if mark == 3 && !matches!(rest.get(mark), Some(b'=' | b'!')) {
                    through(b'>')
                } else {
                    2
                }
            }
            [b'^' | b'$', ..] if bytes.len() > 1 => {
                change(0..1, "");
                1
            }
            [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..] => {
                let length = if rest[0] == b'{' { through(b'}') } else { 1 };
                let length = length + usize::from(rest.get(length) == Some(&b'?'));
                change(0..length, "");
                length
            }
            _ => 1,
        };
    }
    changes
}

fn class_length(class: &[u8]) -> usize {
    let mut at = 1;
    while at < class.len() && class[at] != b']' {
        at += if class[at] == b'\\' { 2 } else { 1 };
    }
    class.len().min(at + 1)
}
