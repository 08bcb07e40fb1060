//! Patches whose code has changed: the nearest candidate, and the offer of a new anchor.

use super::*;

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

/// Words stand for lines. The index of the anchor's place, after 30 lines that resemble nothing.
fn nearest((target, anchor, changed): (&str, &str, usize)) -> Option<usize> {
    let target = "~~\n".repeat(30) + &target.replace(' ', "\n");
    let anchor: Vec<Vec<u8>> = anchor.split_whitespace().map(Into::into).collect();
    nearest::find(&lines::Text::new(target.as_bytes()), &anchor, changed).map(|at| at - 30)
}

#[test]
fn the_nearest_candidate_has_the_most_alike_lines_and_above_all_the_changed_one() {
    let cases = [
        (("one two", "", 0), None),
        (("one two", "three", 0), None),
        (("one two", "one aa bb cc", 0), None),
        (("one two", "one aa bb", 0), Some(0)),
        (("x one two one two", "one two", 0), Some(1)),
        (("x first second", "firsts seconds", 1), Some(1)),
        (("x first second", "firsts seconds", 9), Some(1)),
        (("x y one two zz", "one two three", 2), Some(2)),
        (("firsts x y seconds", "first second", 0), Some(0)),
        (("firsts x y seconds", "first second", 1), Some(2)),
        (("x second firsts second", "first second", 1), Some(2)),
        (("end x q end x q y rare q", "end rare gone", 2), Some(6)),
    ];
    table(&cases, nearest);
}

#[test]
fn a_candidate_is_shown_by_the_lines_that_differ() {
    let pair =
        |old: &str, line, new: &str| format!("\n       patch | {old}\n      line {line} | {new}");
    let from = |line, rest: String| format!(". The nearest candidate is at line {line}:{rest}");
    let long = "x".repeat(160);
    let (long_target, long_hunk) = (format!("{long}1\n"), format!("-{long}2\n"));
    let cases: [((&[u8], &str), String); 6] = [
        ((b"z\none\ntwos\n", " one\n-two\n"), from(2, pair("two", 3, "twos"))),
        (
            (b"one\n", "-one\n two\n three\n"),
            from(1, "\n       patch | two\n  (the file ends before this line)".into()),
        ),
        (
            (b"aa1\nbb1\ncc1\ndd1\n", "-aa2\n bb2\n cc2\n dd2\n"),
            from(1, pair("aa2", 1, "aa1") + &pair("bb2", 2, "bb1") + &pair("cc2", 3, "cc1")),
        ),
        (
            (b"caf\xe9\n", "-café\n"),
            from(1, pair("café", 1, "caf\u{fffd}"))
                + "\n  (only one of these is UTF-8: save the patch in the target's encoding)",
        ),
        ((long_target.as_bytes(), &long_hunk), from(1, pair(&long, 1, &long))),
        ((b"", "-one\n"), ", and nothing there resembles it".into()),
    ];
    table(&cases, |(target, body)| {
        let why = apply(target, &hunks(&format!("@@\n{body}"))).unwrap_err();
        why.split_once("matches nothing in src/x").unwrap().1.to_owned()
    });
}

#[test]
fn a_change_is_carried_over_to_the_lines_that_its_own_have_become() {
    // Words stand for lines, and `_` for a space.
    let lines = |words: &str| words.replace(' ', "\n").replace('_', " ") + "\n";
    let cases = [
        (("one two", "@@ -one +1 @@ -twos +2 +3"), "1 2 3"),
        (("one one", "@@ -one +1"), "no offer"),
        (("one new two", "@@ _one +add _two"), "one add new two"),
        (("new two three", "@@ _gone +add _two _three"), "new add two three"),
        (("new twos", "@@ +add _two"), "new add twos"),
        (("one x y", "@@ _one _gone +add _lost"), "no offer"),
        (("zeros one new two", "@@ _zero -one -two +3"), "no offer"),
        (("zeros one two end", "@@ _zero -one -two +1 +2 _end"), "zeros 1 2 end"),
        (("____first end", "@@ -__first +__1 +___2 +3 _end"), "____1 _____2 3 end"),
        (("let_size=a>b;", "@@ -size=a>b; +size=a<b;"), "let_size=a<b;"),
        (("size=a>b;", "@@ -let_size=a>b; +let_size=a<b;"), "size=a<b;"),
        (("size=a!b;", "@@ -size=a>b; +size=a<b;"), "no offer"),
        (
            ("top size>maxim size>max1 end", "@@ _top -size>max +size<max _end"),
            "top size>maxim size<max1 end",
        ),
        (
            ("top size>max1 size>max2 end", "@@ _top -size>max +size<max _end"),
            "top size<max1 size>max2 end",
        ),
        (("top a>max1 a>max2 end", "@@ _top _mid -a>max +a<max _end"), "top a>max1 a<max2 end"),
        (("top mid a>max1 a>max2", "@@ _top _mid -a>max +a<max"), "top mid a<max1 a>max2"),
        (("a b c d new x x", "@@ _a _b _c _d _x -x +y"), "a b c d new x y"),
        (("a b c . . . . . . . . . . d", "@@ _a _b _c -d"), "a b c . . . . . . . . . ."),
        (("a b c . . . . . . . . . . . d", "@@ _a _b _c -d"), "no offer"),
        (("top abcdefg> end", "@@ _top -uvwxyz> +uvwxyz< _end"), "no offer"),
    ];
    table(&cases, |(target, body)| {
        let above = "~~\n".repeat(30);
        let hunks = &patch::parse(&hunks(&lines(body))).unwrap().files[0].hunks;
        let mutated = refresh::carry_over((above.clone() + &lines(target)).as_bytes(), hunks);
        let words = |bytes| text(bytes).replace(&above, "").trim_end().replace(' ', "_");
        mutated.map_or("no offer".into(), |bytes| words(bytes).replace('\n', " "))
    });
}

#[test]
fn an_offer_keeps_the_header_and_is_not_made_if_it_changes_nothing() {
    let offer = |body: &str| {
        let patch = [b"# kept\nWhy: w\n", &hunks(body)[..]].concat();
        let (root, named) = load(b"one\ntwo\n", &patch).unwrap();
        named.refreshed(root.path()).map(text)
    };
    let expected = "# kept\nWhy: w\n--- a/src/x\n+++ b/src/x\n@@ -2,1 +1,0 @@\n-two\n";
    assert_eq!(offer("@@\n ones\n-two\n").unwrap(), expected);
    assert_eq!(offer("@@\n ones\n-two\n+two\n"), None);
}
