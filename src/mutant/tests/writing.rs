//! Writing edits as patches, diffs, descriptions and canaries.

use std::os::unix::ffi::OsStrExt;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

#[test]
fn a_composed_patch_has_only_the_context_that_it_needs() {
    let patch = |old: &str, new: &str| {
        let patch = compose(&Header::default(), &[edit(old.as_bytes(), new.as_bytes())]).unwrap();
        String::from_utf8(patch).unwrap().split_once("b/src/x\n").unwrap().1.to_owned()
    };
    assert_eq!(patch("a\nb\nc\n", "a\nB\nc\n"), "@@ -2,1 +2,1 @@\n-b\n+B\n");
    assert_eq!(patch("a\nb\nc\na\nb\nd\n", "a\nb\nc\na\nB\nd\n"), "@@ -5,2 +5,2 @@\n-b\n+B\n d\n");
    assert!(compose(&Header::default(), &[edit(b"a\n", b"a\r\n")]).is_err());
}

#[test]
fn a_change_is_described_in_whole_words_and_characters() {
    let at = |line, column| Position { line, column };
    let change = describe(&[edit("x\né > max\n".as_bytes(), "x\né >= max\n".as_bytes())]);
    assert_eq!(
        (change.span.start, change.span.end, &*change.replacement),
        (at(2, 3), at(2, 4), ">=")
    );
    let change = describe(&[edit("f(größe)".as_bytes(), "f(grüße)".as_bytes())]);
    assert_eq!(
        (change.span.start, change.span.end, &*change.replacement),
        (at(1, 3), at(1, 8), "grüße")
    );
}

#[test]
fn an_anchor_grows_until_it_is_unique_and_neighbours_share_a_hunk() {
    let cases = [
        (("a\nb\nc\nb\n", "a\nB\nc\nb\n"), "@@ -1,2 +1,2 @@\n a\n-b\n+B\n"),
        (
            ("a\nb\nd\nc\nb\nc\na\nb\nc\n", "a\nb\nd\nc\nb\nc\na\nB\nc\n"),
            "@@ -6,3 +6,3 @@\n c\n a\n-b\n+B\n",
        ),
        (("b\n\nb\n\nc\n", "b\n\nB\n\nc\n"), "@@ -1,3 +1,3 @@\n b\n \n-b\n+B\n"),
        (
            ("a\nb\nc\nd\n", "x\ny\nb\nc\nD\n"),
            "@@ -1,1 +1,2 @@\n-a\n+x\n+y\n@@ -4,1 +5,1 @@\n-d\n+D\n",
        ),
        (("a\nb\nc\n", "A\nb\nx\nc\n"), "@@ -1,2 +1,3 @@\n-a\n+A\n b\n+x\n"),
        (("a\n\nb\n", "a\nb\n"), "@@ -2,1 +1,0 @@\n-\n"),
        (("", "a"), "@@ -0,0 +1,1 @@\n+a\n\\ No newline at end of file\n"),
    ];
    table(&cases, |(old, new)| {
        let patch = compose(&Header::default(), &[edit(old.as_bytes(), new.as_bytes())]).unwrap();
        text(patch).replace("Expect: killed\n\n--- a/src/x\n+++ b/src/x\n", "")
    });
}

#[test]
fn context_is_taken_from_both_sides_when_neither_alone_will_do() {
    // Letters stand for lines, and the capital is the one that changes. Each gives its anchor.
    let cases = [
        ("paBcq.pabd.ebcq", "abc"),
        ("nopaBcqrs.nopabcz.yabcqrs", "pabcq"),
        ("aaaaaaaaaaaA", "aaaaaaaaaaaa"),
    ];
    table(&cases, |letters| {
        let lines = |letters: String| letters.bytes().flat_map(|c| [c, b'\n']).collect::<Vec<_>>();
        let (old, new) = (lines(letters.to_lowercase()), lines(letters.into()));
        let patch = compose(&Header::default(), &[edit(&old, &new)]).unwrap();
        text(patch::parse(&patch).unwrap().files[0].hunks[0].old.concat())
    });
}

#[test]
fn the_stretch_that_differs_is_widened_to_words() {
    let cases = [
        (("a + max_1 b", "a + max_2 b"), ("max_1", "max_2")),
        (("a xb c", "a yb c"), ("xb", "yb")),
        (("ab c", "a c"), ("ab", "a")),
        (("a bc", "a c"), ("bc", "c")),
        (("a c", "a bc"), ("c", "bc")),
        (("a-", "a"), ("-", "")),
        (("a-b", "a+b"), ("-", "+")),
        (("a-", "ab-"), ("a", "ab")),
        (("if (a)", "if !(a)"), ("", "!")),
        (("(a)", "!(a)"), ("", "!")),
        (("\u{feff}(a)", "\u{feff}!(a)"), ("", "!")),
        (("\u{feff}ab", "\u{feff}ac"), ("ab", "ac")),
        (("abcd", "abce"), ("abcd", "abce")),
    ];
    let parts = |(old, new): (&'static str, &'static str)| {
        let ranges = describe::differing(old.as_bytes(), new.as_bytes());
        (&old[ranges.0], &new[ranges.1])
    };
    table(&cases, parts);
}

#[test]
fn a_diff_has_three_lines_of_context_and_the_targets_own_endings() {
    let change = describe(&[edit(b"1\n2\n3\n4\n5\r\n6", b"1\n2\n3\n4\nx\ny\n6")]);
    let hunk = "@@ -2,5 +2,6 @@\n 2\n 3\n 4\n-5\r\n+x\n+y\n 6\n\\ No newline at end of file\n";
    assert_eq!((&*change.file, change.diff), ("src/x", text(hunks(hunk))));
    let known = one_hunk_diff(Path::new("src/x"), 4, [b"a\nb\n", b"c\n", b"", b"d\ne\nf\n"]);
    assert_eq!(text(known), text(hunks("@@ -5,6 +5,5 @@\n a\n b\n-c\n d\n e\n f\n")));
}

#[test]
fn a_path_is_quoted_as_git_does_it_and_reads_back() {
    let cases: [(&[u8], &str); 7] = [
        ("é".as_bytes(), "a/é"),
        (b"p q", "a/p q\t"),
        (b"p ", r#""a/p ""#),
        (b"p\"", r#""a/p\"""#),
        (b"\x07\x08\t\n\x0b\x0c\r\\", r#""a/\a\b\t\n\v\f\r\\""#),
        (b"\x01p", r#""a/\001p""#),
        (b"\xe9\xff", r#""a/\351\377""#),
    ];
    table(&cases, |path| {
        let path = Path::new(std::ffi::OsStr::from_bytes(path));
        let header = diff_syntax::file_header(path);
        let old = header.split('\n').next().unwrap();
        assert_eq!(diff_syntax::side_path(old.as_bytes()), Some(Path::new("a").join(path)));
        old["--- ".len()..].to_owned()
    });
}

#[test]
fn a_canary_keeps_only_the_build_constraints_above_a_go_package() {
    let go = "//go:build a\n// note\n// +build b\npackage p\n//go:build c\n";
    let broken = canary(&edit(go.as_bytes(), b""));
    assert!(
        text(broken.mutated).starts_with("//go:build a\n\n// +build b\n\n@)]} truekill canary")
    );
    assert_eq!((&*broken.path, text(broken.pristine)), (Path::new("src/x"), go.into()));
}

/// Files made of few distinct lines, many of which look like a diff's own syntax.
fn lines() -> impl Strategy<Value = Vec<&'static [u8]>> {
    let pool: &[&[u8]] = &[
        b"a", b"a", b"b", b"", b" ", b"-- a", b"++ b", b"- ", b"@@", b"# c", b"\\", b"\xff",
        b"diff x",
    ];
    prop::collection::vec(prop::sample::select(pool), 0..12)
}

fn file_pair() -> impl Strategy<Value = FileEdit> {
    (lines(), lines(), lines(), lines(), any::<[bool; 4]>())
        .prop_map(|(head, old, new, tail, flags)| {
            let [crlf, bom, old_ended, new_ended] = flags;
            let ending: &[u8] = if crlf { b"\r\n" } else { b"\n" };
            let file = |middle: &[&'static [u8]], ended: bool| {
                let body = [&head[..], middle, &tail[..]].concat().join(ending);
                let top: &[u8] = if crlf { b"top\r\n" } else { b"" };
                [
                    if bom { b"\xef\xbb\xbf" } else { &b""[..] },
                    top,
                    &body,
                    if ended { ending } else { b"" },
                ]
                .concat()
            };
            edit(&file(&old, old_ended), &file(&new, new_ended))
        })
        .prop_filter("the files differ", |edit| edit.pristine != edit.mutated)
}

fn apply_in_memory(pristine: &[u8], patch: &[u8]) -> Option<Vec<u8>> {
    anchor::apply(Path::new("x"), pristine, &patch::parse(patch).ok()?.files[0].hunks).ok()
}

proptest! {
    #![proptest_config(Config {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_edit_survives_being_written_as_a_patch(edit in file_pair()) {
        let patch = compose(&Header::default(), std::slice::from_ref(&edit)).unwrap();
        prop_assert_eq!(apply_in_memory(&edit.pristine, &patch), Some(edit.mutated.clone()));
        let crlf = patch.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
        prop_assert_eq!(apply_in_memory(&edit.pristine, &crlf), Some(edit.mutated));
    }

    #[test]
    fn the_described_span_holds_the_whole_change(edit in file_pair()) {
        let (old, new) = describe::differing(&edit.pristine, &edit.mutated);
        let rebuilt = [&edit.pristine[..old.start], &edit.mutated[new], &edit.pristine[old.end..]];
        prop_assert_eq!(rebuilt.concat(), edit.mutated.clone());
        prop_assert_eq!(changed_files(&unified_diff(&[edit])).unwrap().len(), 1);
    }
}
