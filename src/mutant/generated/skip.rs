//! The comment that keeps mutants out of a line or an item.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::BOM;

/// `comment` includes its opening marker, such as `//`. Any words after `skip` are the reason.
pub fn is_skip_comment(comment: &str) -> bool {
    static SKIP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)(^|[#/*])[\s!]*truekill:\s*skip\b").expect("the pattern is valid")
    });
    SKIP.is_match(comment)
}

/// The code before a comment on its line, which a skip applies to. `None` if there is no code.
pub fn line_before(text: &str, comment: usize) -> Option<Range<usize>> {
    let line = text[..comment].rfind('\n').map_or(0, |at| at + 1);
    (!text[line..comment].trim_start_matches(BOM).trim().is_empty()).then_some(line..comment)
}
