//! The edit of `--find` and `--replace`.

use super::*;

fn replaced(target: &str, find: &str, with: &str, line: Option<u32>) -> String {
    let edit = replace_once(("x".into(), target.into()), find, with, line);
    edit.map_or_else(|error| error.to_string(), |edit| text(edit.mutated))
}

#[test]
fn one_occurrence_is_replaced_or_the_error_says_where_they_are() {
    let choose = "Choose one with --line, or give a longer --find";
    let cases = [
        (("size", None), "a\nif _ > MAX\naaa\nb b\nb\n".to_owned()),
        (("b", Some(5)), "a\nif size > MAX\naaa\nb b\n_\n".into()),
        (("b", None), format!("`b` is in x 3 times, on lines 4, 5. {choose}")),
        (("b", Some(4)), "`b` is 2 times on line 4 of x. Give a longer --find".into()),
        (("aa", None), "`aa` is 2 times on line 3 of x. Give a longer --find".into()),
        (("aa", Some(1)), "`aa` is not on line 1 of x. It is on line 3".into()),
        (("q", Some(1)), "`q` is not in x".into()),
        (
            ("size < MAX", None),
            "`size < MAX` is not in x. The nearest is line 2:\n  if size > MAX".into(),
        ),
        (("", None), "--find is empty. Give the text to replace".into()),
        (
            ("_", None),
            "--find and --replace are the same, so the mutant would change nothing".into(),
        ),
    ];
    table(&cases, |(find, line)| replaced("a\nif size > MAX\naaa\nb b\nb\n", find, "_", line));
}

#[test]
fn line_breaks_follow_the_target() {
    assert_eq!(replaced("a\r\nb\r\n", "a\nb", "c\r\nd\ne", None), "c\r\nd\r\ne\r\n");
    assert_eq!(replaced("a\nb\n", "a\r\nb", "c", None), "c\n");
}
