//! Puts a copy of some code on one line, without changing its meaning.

use std::borrow::Cow;
use std::ops::Range;

/// Drops comments, and spells out the line breaks in strings. `code` must be whole tokens.
pub fn one_line(code: &str) -> Cow<'_, str> {
    if !code.contains('\n') {
        return Cow::Borrowed(code);
    }
    let mut line = String::with_capacity(code.len());
    let mut rest = code;
    while !rest.is_empty() {
        let (kind, length) = next(rest);
        let (piece, after) = rest.split_at(length);
        match kind {
            Kind::Gap if line.ends_with(' ') => {}
            Kind::Gap => line.push(' '),
            Kind::Text if piece.contains('\n') => line.push_str(&escaped(piece)),
            Kind::Text | Kind::Other => line.push_str(piece),
        }
        rest = after;
    }
    Cow::Owned(line)
}

/// The comments in a file.
pub fn comments(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    let pieces = std::iter::from_fn(move || {
        let start = end;
        end += next(text.get(start..).filter(|rest| !rest.is_empty())?).1;
        Some(start..end)
    });
    pieces.filter(|piece| text[piece.start..].starts_with('/') && piece.len() > 1)
}

enum Kind {
    /// White space or a comment.
    Gap,
    /// A string of any sort.
    Text,
    Other,
}

/// The kind and length of what `code` starts with.
fn next(code: &str) -> (Kind, usize) {
    let until = |end: Option<usize>| end.unwrap_or(code.len());
    let first = code.chars().next().unwrap_or_default();
    if let Some(length) = string_length(code) {
        (Kind::Text, length)
    } else if code.starts_with("//") {
        (Kind::Gap, until(code.find('\n')))
    } else if code.starts_with("/*") {
        (Kind::Gap, until(comment_length(code.as_bytes())))
    } else if first.is_whitespace() {
        (Kind::Gap, first.len_utf8())
    } else if first.is_alphanumeric() || first == '_' {
        (Kind::Other, until(code.find(|c: char| !c.is_alphanumeric() && c != '_')))
    } else if code.starts_with("'\\") {
        (Kind::Other, until(code.get(3..).and_then(|rest| rest.find('\'')).map(|at| at + 4)))
    } else if first == '\''
        && let Some((at, '\'')) = code.char_indices().nth(2)
    {
        (Kind::Other, at + 1)
    } else {
        (Kind::Other, first.len_utf8())
    }
}

fn string_length(code: &str) -> Option<usize> {
    let rest = code.strip_prefix(['b', 'c']).unwrap_or(code);
    if let Some(raw) = rest.strip_prefix('r') {
        let body = raw.trim_start_matches('#').strip_prefix('"')?;
        let end = format!("\"{}", &raw[..raw.len() - body.len() - 1]);
        return Some(code.len() - body.len() + body.find(&end)? + end.len());
    }
    let body = rest.strip_prefix('"')?;
    let mut escaped = false;
    let end = body.bytes().position(|byte| {
        let ends = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        ends
    });
    Some(code.len() - body.len() + end? + 1)
}

/// Block comments nest.
fn comment_length(code: &[u8]) -> Option<usize> {
    let (mut depth, mut at) = (0, 0);
    loop {
        match code.get(at..at + 2)? {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" if depth == 1 => return Some(at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
}

fn escaped(string: &str) -> String {
    use proc_macro2::Literal;
    // The compiler reads CRLF as LF, inside strings too.
    match syn::parse_str(&string.replace("\r\n", "\n")) {
        Ok(syn::Lit::Str(it)) => Literal::string(&it.value()).to_string(),
        Ok(syn::Lit::ByteStr(it)) => Literal::byte_string(&it.value()).to_string(),
        Ok(syn::Lit::CStr(it)) => Literal::c_string(&it.value()).to_string(),
        _ => string.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_go_and_strings_keep_their_value() {
        let cases = [
            ("a // \"b\n + /* c /* \n */ */ d", "a + d"),
            ("f('\"', \"//\", '\\'',\n ' ', &'a x)", "f('\"', \"//\", '\\'', ' ', &'a x)"),
            ("(\"a\r\n b\", \"c\\\n   d\\\\\")", "(\"a\\n b\", \"cd\\\\\")"),
            ("br#\"a\"\n\\\"# + r#type", "b\"a\\\"\\n\\\\\" + r#type"),
        ];
        for (code, expected) in cases {
            assert_eq!(one_line(code), expected);
        }
    }
}
