//! The comment that keeps mutants out of a line or an item.

use std::sync::LazyLock;

use regex::Regex;

/// Takes a comment with its opening. Any words after `skip` are the reason.
pub fn is_skip_comment(comment: &str) -> bool {
    static SKIP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)(^|[#/*])[\s!]*truekill:\s*skip\b").expect("the pattern is valid")
    });
    SKIP.is_match(comment)
}
