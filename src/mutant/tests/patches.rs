//! Reading patches, and applying them by their anchors.

use super::*;

#[test]
fn a_patch_gives_one_result_however_it_was_saved() {
    let body = "@@ -1,4 +1,4 @@\n é\n \n-b\n+B\n \n";
    let with_paths =
        |old: &str, new: &str| format!("Expect: survived\n--- {old}\n+++ {new}\n{body}");
    let clean = with_paths("a/src/x", "b/src/x");
    let stamp = "2024-05-01 10:00:00.000000000 +0200";
    let mail = format!(
        "From 0123456789abcdef Mon Sep 17 00:00:00 2001\nFrom: a <a@example.invalid>\nSubject: \
         [PATCH] x\n\nProse.\nExpect: survived\n---\n src/x | 2 +-\n\ndiff --git a/src/x b/src/x\n\
         index 1..2 100644\n--- a/src/x\n+++ b/src/x\n{body}-- \n2.47.3\n\n"
    );
    let texts = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{feff}{clean}"),
        clean.trim_end_matches('\n').into(),
        clean.replace("\n \n", "\n\n"),
        format!("\n# note\n{clean}\n\n"),
        format!("{clean}   \n\t\n"),
        format!("{clean}\nSent from my desk.\n  Regards\n"),
        format!("{clean}-- \n2.47.3\n"),
        clean.replace("Expect: survived", "expect :  Survived  # for now"),
        clean.replace("-1,4 +1,4", "-70,1 +2,9"),
        mail.replace(" \n", "\n"),
        mail,
        with_paths("src/x", "src/x"),
        with_paths("./src/x", "./src/x"),
        with_paths("i/src/x", "w/src/x"),
        with_paths("a\\src\\x", "b\\src\\x"),
        with_paths("\"a/src/\\170\"", "\"b/src/\\170\""),
        with_paths(&format!("src/x.orig\t{stamp}"), &format!("src/x\t{stamp}")),
        with_paths(&format!("src/x    {stamp}"), &format!("/elsewhere/y    {stamp}")),
    ];
    let utf16 = format!("\u{feff}{}", texts[0]).encode_utf16().flat_map(u16::to_le_bytes).collect();
    // Only the blank line after `b` tells the two places apart.
    let target = "é\n\nb\n\né\n\nb\nc\n".as_bytes();
    for patch in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let shown = String::from_utf8_lossy(&patch);
        assert_eq!(apply(target, &patch), Ok("é\n\nB\n\né\n\nb\nc\n".into()), "{shown}");
        assert_eq!(load(target, &patch).unwrap().1.expected, Expectation::Survived, "{shown}");
    }
}

#[test]
fn endings_bom_and_stray_bytes_follow_the_target() {
    let patch = hunks("@@\n-a\n+A\n+A2\n");
    let cases: [(&[u8], &[u8]); 4] = [
        (b"\xef\xbb\xbfa\r\n\xff\r\n", b"\xef\xbb\xbfA\r\nA2\r\n\xff\r\n"),
        (b"x\na\r\ny\n", b"x\nA\r\nA2\r\ny\n"),
        (b"x\r\na", b"x\r\nA\r\nA2"),
        (b"a", b"A\nA2"),
    ];
    for (target, expected) in cases {
        assert_eq!(apply(target, &patch).unwrap(), expected);
    }
    let from_git = hunks("@@ -1 +1 @@\n-\u{feff}a\r\n+\u{feff}b\r\n");
    assert_eq!(apply(b"\xef\xbb\xbfa\n", &from_git).unwrap(), b"\xef\xbb\xbfb\n");
}

#[test]
fn removed_comments_are_not_taken_for_a_file_header() {
    let patch = hunks("@@ -1 +1 @@\n--- one\n+++ two\n@@ -3 +3 @@\n-c\n+C\n");
    assert_eq!(apply(b"-- one\nb\nc\n", &patch).unwrap(), b"++ two\nb\nC\n");
}

#[test]
fn an_anchor_must_match_whole_lines_exactly_once() {
    let cases = [
        ("a\na\na\n", "@@\n a\n-a\n+b\n", "more than once in src/x, at lines 1, 2."),
        ("xa\nax\n", "@@\n-a\n+b\n", "matches nothing in src/x"),
        ("a\nb\n", "@@\n+c\n", "nothing anchors it"),
        ("a\nb\n", "@@\n-a\n+a\n", "identical to the original"),
        ("a\nb\n", "@@\n-a\n+c\n@@\n-a\n-b\n", "two hunks change line 1"),
        ("z\n\tif a > b\n", "@@\n-  if a > b\n+c\n", "differ only in white space"),
        ("z\nq\nif size > LIMIT {\n", "@@\n-if size > MAX {\n+c\n", "line 3 | if size > LIMIT {"),
    ];
    for (target, body, expected) in cases {
        let why = apply(target.as_bytes(), &hunks(body)).unwrap_err();
        assert!(why.contains(expected), "{why}");
    }
}

#[test]
fn a_malformed_patch_is_reported_at_its_line_and_column() {
    let cases = [
        ("Expect: survives\n", "1:9: `Expect:` is `killed` or `survived`, not `survives`. Did"),
        ("Why: x\nExpected: survived\n", "2:1: unknown header `Expected`. Did you mean `Expect`?"),
        ("Kiled-by: t\n", "1:1: unknown header `Kiled-by`. Did you mean `Killed-by`?"),
        ("Why: x\nExpect survived\n", "2:1: this is neither a header"),
        ("Expect: killed\nExpect: survived\n", "2:1: this contradicts"),
        ("", "1:1: there is no diff here"),
        ("@@\n-a\n", "1:1: expected `--- a/FILE`"),
        ("--- a/src/x\n@@\n", "2:1: `+++ b/FILE` must follow"),
        ("--- a/src/x\n+++ b/src/x\n-a\n", "3:1: expected `@@`"),
        ("--- a/src/x\n+++ b/src/x\n@@\n", "3:1: this hunk is empty"),
        ("--- a/src/x\n+++ b/src/x\n@@\n-a\nb\n", "5:1: a line of a hunk begins"),
        ("--- /dev/null\n+++ b/src/y\n@@\n+a\n", "1:1: a mutant edits text files that exist"),
        ("\x1b[1mdiff --git a/x b/x\n", "1:1: this diff has colour codes"),
    ];
    for (patch, expected) in cases {
        let error = apply(b"a\n", patch.as_bytes()).unwrap_err();
        assert!(error.starts_with(&format!("m.patch:{expected}")), "{error}");
    }
}

/// What a patch makes of the target, or why it makes nothing.
fn outcome((target, body): (&str, &str)) -> String {
    said(apply(target.as_bytes(), &hunks(body)).map(text))
}

#[test]
fn a_hunk_changes_its_own_lines_and_no_others() {
    let cases = [
        (("a\nb\nc\nd\n", "@@\n b\n+x\n c\n-d\n"), "a\nb\nx\nc\n"),
        (("a\nb\nc\n", "@@\n-c\n+C\n@@\n-a\n+A\n"), "A\nb\nC\n"),
        (("a\nb\n", "@@\n-b\n+B\n@@\n a\n+x\n"), "a\nx\nB\n"),
        (("a\nb\n", "@@\n a\n# a remark\n-b\n+B\n"), "a\nB\n"),
        (("a\nb\n", "@@\n-a\n+A\n--- a/src/x\n+++ b/src/x\n\n# too\n@@\n-b\n+B\n"), "A\nB\n"),
        (("", "@@\n+a\n"), "a\n"),
        (("a\nb\r\nc\n", "@@\n-a\n-b\n+A\n+B\n+C\n"), "A\nB\r\nC\r\nc\n"),
        (("a\r\nb\n", "@@\n+x\n b\n"), "a\r\nx\r\nb\n"),
        (("a\n\u{feff}b\n", "@@\n a\n-\u{feff}b\n+\u{feff}c\n"), "a\n\u{feff}c\n"),
        (("a\n", "@@\n-a\n+b\n+\u{feff}c\n"), "b\n\u{feff}c\n"),
        (("a\nb\nc\n", "@@\n-b\n-c\n@@\n-c\n+C\n"), "two hunks change line 3 of src/x"),
    ];
    table(&cases, outcome);
}

#[test]
fn the_final_newline_changes_only_where_the_patch_says_so() {
    let cases = [
        (("a\nb\n", "@@\n-b\n+B\n\\ No newline\n"), "a\nB"),
        (("a\nb", "@@\n-b\n\\ No newline\n+B\n"), "a\nB\n"),
        (("a\nb", "@@\n-b\n\\ No newline\n# a remark\n+B\n\\ No newline\n"), "a\nB"),
        (("a\nb\n", "@@\n-a\n+A\n b\n\\ No newline\n"), "A\nb\n"),
        (("a\nb\n", "@@\n-a\n+A\n\\ No newline\n"), "A\nb\n"),
        (("a\nb\n", "@@\n-b\n+B\n# a remark\n\\ No newline\n"), "a\nB"),
    ];
    table(&cases, outcome);
}

#[test]
fn empty_lines_after_a_hunk_are_context_only_if_its_counts_say_so() {
    let twice = "the hunk at line 3 of the patch matches more than once in src/x, at lines 1, 3";
    let cases = [
        ("@@ -1,2 +1,2 @@\n-a\n+b\n\n", "b\n\na\nz\n"),
        ("@@ -1,2 +1,3 @@\n-a\n+b\n+c\n\n\n\n", "b\nc\n\na\nz\n"),
        ("@@\n-a\n+b\n \n\n", "b\n\na\nz\n"),
        ("@@\n-a\n+b\n\n", twice),
        ("@@ -1,2 +1,3 @@\n-a\n+b\n\n", twice),
        ("@@ -1,3 +1,3 @@\n-a\n+b\n\n", twice),
    ];
    table(&cases, |body| outcome(("a\n\na\nz\n", body)));
}

#[test]
fn lines_that_look_like_a_file_header_are_told_by_the_counts_and_the_paths() {
    let names = |body| {
        let files = patch::parse(&hunks(body)).unwrap().files;
        files.iter().map(|file| file.new.display().to_string()).collect::<Vec<_>>().join(" ")
    };
    let cases = [
        ("@@ -1,3 +1,2 @@\n x\n-y\n--- p\n+++ q\n@@\n-c\n", "b/src/x"),
        ("@@ -1,2 +1,2 @@\n x\n-y\n--- p\n+++ q\n@@\n-c\n", "b/src/x q"),
        ("@@\n-y\n--- p\n+++ q\n@@\n-c\n", "b/src/x q"),
        ("@@\n-y\n--- p\n+++ p\n x\n", "b/src/x"),
        ("@@\n-y\n--- p\n z\n@@\n-c\n", "b/src/x"),
        ("@@ -1,2 +1 @@\n-y\n--- p\n+++ p\n@@\n-c\n", "b/src/x p"),
        ("@@ -1,2 +1 @@\n-y\n--- a/p\n+++ b/p\n@@\n-c\n", "b/src/x b/p"),
        ("@@\n-y\nOnly in a: z\n\n# note\nIndex: p\n=====\n--- p\n+++ p\n@@\n-c\n", "b/src/x p"),
    ];
    table(&cases, names);
}

#[test]
fn only_a_commit_may_have_prose_and_a_signature() {
    let prose = "m.patch:1:1: this is neither a header such as `Expect: survived` nor the \
                 `--- a/FILE` that begins a diff";
    let cases = [
        (("commit 0123456\nProse.\n", "-- \n2.47\n"), "b\n- \n"),
        (("From 0123456\nProse.\n--- \n", "--\n2.47\n"), "b\n- \n"),
        (("Subject: x\nProse.\n", "-- \n"), "b\n"),
        (("Subject: x\n", "-- \n+c\n"), "b\nc\n"),
        (("Subject: x\n", "-- \ndiff -u\n"), "b\n"),
        (("From the top\n", ""), prose),
        (("", "-- \n2.47\n"), "m.patch:7:1: a line of a hunk begins with a space, `-` or `+`"),
        (
            ("Subject: x\n", "-- \n2.47\n\nFrom 0123456\n"),
            "m.patch:10:1: a second commit begins here",
        ),
    ];
    table(&cases, |(above, below)| {
        let patch = [above.as_bytes(), &hunks("@@\n-a\n+b\n"), below.as_bytes()].concat();
        said(apply(b"a\n- \n", &patch).map(text))
    });
}

#[test]
fn what_no_mutant_can_do_is_refused_at_its_line() {
    let cannot = |place: &str, what: &str| {
        format!("m.patch:{place}: a mutant edits text files that exist, so it cannot {what}")
    };
    let many = |count| text(hunks(&"@@\n-z\n".repeat(count)));
    let (most, too_many) = (many(1000), many(1001));
    let cases = [
        ("diff --git a/x b/x\nnew file mode 100644\n", cannot("2:1", "create a file")),
        ("diff a b\nrename from a\n", cannot("2:1", "rename a file")),
        (
            "--- x\n+++ x\n@@ -1,2 +1 @@\n-a\n--- x\n+++ /dev/null\n@@\n-a\n",
            cannot("5:1", "create or delete a file"),
        ),
        ("--- x\n+++ \n@@\n-a\n", "m.patch:1:5: the file's path is missing".into()),
        ("diff -u\n--- \n+++ x\n@@\n-a\n", "m.patch:2:5: the file's path is missing".into()),
        ("# a\n\n# b\n", "m.patch:3:1: there is no diff here".into()),
        (&most, "the hunk at line 3 of the patch matches nothing in src/x, and nothing there resembles it".into()),
        (&too_many, "m.patch:2003:1: a patch may have 1000 hunks at most".into()),
    ];
    table(&cases, |patch| said(apply(b"a\n", patch.as_bytes()).map(text)));
}

#[test]
fn at_most_eight_matches_are_listed() {
    let at = |lines: &str| {
        format!("the hunk at line 3 of the patch matches more than once in src/x, at lines {lines}")
    };
    let cases = [(8, at("1, 2, 3, 4, 5, 6, 7, 8")), (12, at("1, 2, 3, 4, 5, 6, 7, 8, …"))];
    table(&cases, |lines| outcome((&"a\n".repeat(lines), "@@\n-a\n")));
}

#[test]
fn a_patch_edits_each_file_that_it_changes() {
    let diff = |file: &str, new: &str| format!("--- a/{file}\n+++ b/{file}\n@@\n-a\n+{new}\n");
    let patch = [diff("x", "1"), diff("y", "a"), diff("z", "3")].concat();
    let root = tree(&[("x", "a\n"), ("y", "a\n"), ("z", "a\n"), ("m/p.patch", &patch)]);
    let mutant = catalogue(&root).unwrap().mutants.remove(0);
    assert_eq!(mutant.targets(), ["x", "y", "z"].map(Path::new));
    assert_eq!(mutant.definition, patch);
    let edit = |path: &str, new: &[u8]| FileEdit { path: path.into(), ..edit(b"a\n", new) };
    assert_eq!(
        mutant.edits(root.path(), &|_| crate::process::Supervisor::start()).unwrap().unwrap(),
        [edit("x", b"1\n"), edit("z", b"3\n")]
    );
}
