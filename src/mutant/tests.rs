//! Tests of patches: reading, anchoring, composing and refreshing them.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::model::{Expectation, FileEdit, Position};

/// A directory with the target `src/x`, and the patch read against it.
fn load(target: &[u8], patch: &[u8]) -> anyhow::Result<(tempfile::TempDir, Named)> {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join("src")).unwrap();
    fs::write(root.path().join("src/x"), target).unwrap();
    fs::write(root.path().join("m.patch"), patch).unwrap();
    let named = Named::patch(root.path(), "m".into(), "m.patch".into(), patch)?;
    Ok((root, named))
}

fn apply(target: &[u8], patch: &[u8]) -> Result<Vec<u8>, String> {
    let (root, named) = load(target, patch).map_err(|error| error.to_string())?;
    let edits = named.edits(root.path()).map_err(|error| error.to_string())?;
    Ok(edits.map_err(|why| why.to_string())?.remove(0).mutated)
}

fn hunks(body: &str) -> Vec<u8> {
    format!("--- a/src/x\n+++ b/src/x\n{body}").into_bytes()
}

fn edit(pristine: &[u8], mutated: &[u8]) -> FileEdit {
    FileEdit { path: "src/x".into(), pristine: pristine.into(), mutated: mutated.into() }
}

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

#[test]
fn recorded_killers_replace_the_old_ones_and_nothing_else() {
    let diff = "\r\n--- a/src/x\r\n+++ b/src/x\r\n@@\r\n-a\r\n+b\r\n";
    let patch = format!("Why: it\r\n  wraps\r\nkilled by: old\r\n{diff}");
    let (root, named) = load(b"a\n", patch.as_bytes()).unwrap();
    assert_eq!((named.why.as_deref(), &*named.killed_by[0]), (Some("it wraps"), "old"));
    let tests = ["Cart#total adds".to_owned(), "b".to_owned()];
    assert!(named.record_killers(root.path(), &tests).unwrap());
    assert_eq!(
        fs::read_to_string(root.path().join("m.patch")).unwrap(),
        format!("Why: it\r\n  wraps\r\nKilled-by: Cart#total adds\r\nKilled-by: b\r\n{diff}")
    );
    assert!(!named.record_killers(root.path(), &tests).unwrap());

    let script = header::with_killers(b"#!/usr/bin/env node\n// note\nrun()\n", None, &tests[1..]);
    assert_eq!(script, b"#!/usr/bin/env node\n// Killed-by: b\n// note\nrun()\n");
}

#[test]
fn a_drifted_patch_is_offered_with_its_new_anchor() {
    let patch = hunks("@@\n let size = body.len();\n-if size > MAX {\n+if size >= MAX {\n");
    let cases = [
        (
            "let size = body.len();\nlog();\nif size > MAX {\n",
            "-if size > MAX {\n+if size >= MAX {\n",
        ),
        ("  let size = body.len();\n  if size > MAXIMUM {\n", "+  if size >= MAXIMUM {\n"),
    ];
    for (target, expected) in cases {
        let (root, named) = load(target.as_bytes(), &patch).unwrap();
        let offer = String::from_utf8(named.refreshed(root.path()).unwrap()).unwrap();
        assert!(offer.ends_with(expected), "{offer}");
    }
    let (root, named) = load(b"let size = body.len();\nreturn;\n", &patch).unwrap();
    assert_eq!(named.refreshed(root.path()), None);
}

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
fn a_diff_gives_its_files_and_the_lines_that_changed() {
    let diff = "diff --git a/a b.rs b/a b.rs\n--- a/a b.rs\t\n+++ b/a b.rs\t\n\
        @@ -1,4 +1,4 @@\n x\n--- y\n+++ z\n x\n x\n@@ -9,2 +8,0 @@\n-p\n-q\n\
        diff --git a/old \"b/n\\303\\251w\"\nsimilarity index 100%\nrename from old\nrename to \"n\\303\\251w\"\n\
        diff --git a/i.png b/i.png\nnew file mode 100644\nBinary files /dev/null and b/i.png differ\n\
        diff --git a/x a/x\ndeleted file mode 100644\n--- a/x\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n\
        --- /dev/null\n+++ b/plain\n@@ -0,0 +1,2 @@\n+x\n+y\n\\ No newline at end of file\n";
    let file = |old: Option<&str>, new: Option<&str>, lines| ChangedFile {
        old: old.map(Into::into),
        new: new.map(Into::into),
        lines,
    };
    let expected = [
        file(Some("a b.rs"), Some("a b.rs"), vec![2..=2, 8..=9]),
        file(Some("old"), Some("néw"), vec![]),
        file(None, Some("i.png"), vec![]),
        file(Some("a/x"), None, vec![]),
        file(None, Some("plain"), vec![1..=2]),
    ];
    assert_eq!(changed_files(diff.as_bytes()).unwrap(), expected);
    assert_eq!(changed_files(diff.replace('\n', "\r\n").as_bytes()).unwrap(), expected);
    assert_eq!(changed_files(b"\n").unwrap(), []);
    for broken in
        ["src/a.rs\n", "--- a/x\n+++ b/x\n@@ -1,2 +1,3 @@\n x\n", "--- a/x\n+++ b/x\n@@\n"]
    {
        assert!(changed_files(broken.as_bytes()).is_err(), "{broken}");
    }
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
        cases: 1000,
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

    #[test]
    fn a_damaged_patch_never_panics(
        edit in file_pair(),
        damage in prop::collection::vec((any::<prop::sample::Index>(), 0..256usize), 1..6),
    ) {
        let mut patch = unified_diff(std::slice::from_ref(&edit));
        for (at, byte) in damage {
            let at = at.index(patch.len());
            let likely = b"\n\n-+@ \\\"09,#";
            patch[at] = if byte < 200 { likely[byte % likely.len()] } else { byte as u8 };
        }
        let _ = changed_files(&patch);
        for file in patch::parse(&patch).map(|patch| patch.files).unwrap_or_default() {
            let _ = anchor::apply(Path::new("x"), &edit.mutated, &file.hunks);
            let _ = refresh::carry_over(&edit.mutated, &file.hunks);
        }
    }
}
