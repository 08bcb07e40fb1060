//! Edits that keep an input's syntax. libFuzzer's own work on bytes, and seldom leave JSON whole.

use std::sync::LazyLock;

use fastrand::Rng;
use regex::bytes::Regex;

/// Each kind of token, and the values of it that code tends to forget.
const KINDS: [(&str, &[&str]); 4] = [
    (r"\b[0-9]+(\.[0-9]+)?\b", &["0", "1", "-1", "4294967295", "18446744073709551615", "1e308"]),
    (r#""([^"\\\n]|\\.)*""#, &["\"\"", "\"合é\"", r#""\n```\u001b\u0000""#, "null"]),
    (r"\[[^\[\]\n]*\]", &["[]"]),
    (r"[^\n]*\n", &["", "\n", "\r\n"]),
];

/// The input with one token replaced by such a value, or by another token of its kind.
pub fn one_token(input: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        KINDS.map(|(pattern, _)| Regex::new(&format!("(?-u){pattern}")).expect("a fixed pattern"))
    });
    let kind = random.usize(..KINDS.len());
    let tokens: Vec<_> = PATTERNS[kind].find_iter(input).collect();
    let old = random.choice(&tokens)?;
    let new = if random.bool() {
        random.choice(&tokens)?.as_bytes()
    } else {
        random.choice(KINDS[kind].1)?.as_bytes()
    };
    Some([&input[..old.start()], new, &input[old.end()..]].concat())
}
