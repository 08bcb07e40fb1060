//! Reading the files and lines that a real diff changes.

use super::*;

#[test]
fn a_diff_gives_its_files_and_the_lines_that_changed() {
    let diff = "diff --git a/a b.rs b/a b.rs\n--- a/a b.rs\t\n+++ b/a b.rs\t\n\
        @@ -1,4 +1,4 @@\n x\n--- y\n+++ z\n x\n x\n@@ -9,2 +8,0 @@\n-p\n-q\n\
        diff --git a/old \"b/n\\303\\251w\"\nsimilarity index 100%\nrename from old\nrename to \"n\\303\\251w\"\n\
        diff --git a/i.png b/i.png\nnew file mode 100644\nBinary files /dev/null and b/i.png differ\n\
        diff --git a/x a/x\ndeleted file mode 100644\n--- a/x\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n\
        --- /dev/null\n+++ b/plain\n@@ -0,0 +1,2 @@\n+x\n+y\n\\ No newline at end of file\n";
    let expected =
        "a b.rs>a b.rs [2..=2, 8..=9], old>néw [], >i.png [], a/x> [1..=1], >plain [1..=2]";
    assert_eq!(read(diff), expected);
    let crlf = diff.replace('\n', "\r\n");
    assert_eq!(changed_files(crlf.as_bytes()).unwrap(), changed_files(diff.as_bytes()).unwrap());
    assert_eq!(changed_files(b"\n").unwrap(), []);
    for broken in
        ["src/a.rs\n", "--- a/x\n+++ b/x\n@@ -1,2 +1,3 @@\n x\n", "--- a/x\n+++ b/x\n@@\n"]
    {
        assert!(changed_files(broken.as_bytes()).is_err(), "{broken}");
    }
}

/// Each file as `OLD>NEW LINES`.
fn read(diff: &str) -> String {
    let file = |ChangedFile { old, new, hunks, .. }: ChangedFile| {
        let lines: Vec<_> = hunks.iter().flat_map(|it| it.edits()).map(|it| it.lines()).collect();
        let [old, new] = [old, new].map(Option::unwrap_or_default);
        format!("{}>{} {lines:?}", old.display(), new.display())
    };
    let files = changed_files(diff.as_bytes()).map_err(|error| format!("{error:#}"));
    said(files.map(|files| files.into_iter().map(file).collect::<Vec<_>>().join(", ")))
}

#[test]
fn a_file_is_named_by_gits_own_lines_or_else_by_its_two_sides() {
    let cases = [
        ("diff --git a b a b\n", "a b>a b []"),
        ("diff --git a/p b/q\ncopy from p\ncopy to q\n--- a/p\n+++ b/q\n", ">q []"),
        ("diff --git a/p b/p\ncopy from o\n", ">p []"),
        ("diff --git a/p b/q\n--- a/p\n+++ b/q\n", "p>q []"),
        ("diff --git a/p b/p\n--- a/p\n+++ b/p\nrename to z\n--- q\n+++ q\n", "p>p [], q>q []"),
        (
            "--- old/p\n+++ new/p\n--- ./q\n+++ ./q\n--- a/r\n+++ a/r\n",
            "p>p [], q>q [], a/r>a/r []",
        ),
        ("rename to z\n--- p\n+++ p\n", "p>p []"),
        ("Binary files old/i.png and new/i.png differ\n", "i.png>i.png []"),
        ("\n\x1b[1mdiff\n", "line 2 of the diff has colour codes"),
        ("diff --cc p\n", "line 1 begins the combined diff of a merge"),
        ("diff --combined p\n", "line 1 begins the combined diff of a merge"),
    ];
    table(&cases, read);
}

#[test]
fn added_lines_and_the_neighbours_of_a_deletion_are_marked() {
    let fault = |why: &str| format!("cannot read the hunk at line 3 of the diff: {why}");
    let cut_short = || fault("it ends before the lines that its `@@` line counts");
    let other_lines = || fault("it has other lines than its `@@` line counts");
    let marks = |lines: &str| format!("p>p [{lines}]");
    let cases = [
        ("@@ -4,3 +4,2 @@\n a\n-b\n c\n", marks("4..=5")),
        ("@@ -1,2 +1 @@\n-a\n b\n", marks("1..=1")),
        ("@@ -1 +0,0 @@\n-a\n", marks("1..=1")),
        ("@@ -4,2 +4,2 @@\n a\n-b\n\\ No newline\n+c\n", marks("5..=5")),
        ("@@ -4,2 +4 @@\n-a\n\\ No newline\n b\n", marks("3..=4")),
        ("@@ -4,2 +4,2 @@\n a\n\\ No newline\n b\n", marks("")),
        ("@@ -4,2 +4,5 @@\n+a\n+b\n\n+c\n d\n", marks("4..=5, 7..=7")),
        ("@@ -0,0 +9 @@\n+a\n@@ -0,0 +2 @@\n+a\n", marks("9..=9, 2..=2")),
        ("@@ -0,0 +2,3 @@\n+a\n+b\n+c\n@@ -0,0 +2 @@\n+a\n", marks("2..=4, 2..=2")),
        ("@@ -1,3 +1,4 @@\n+a\n", marks("1..=1")),
        ("@@ -1,4 +1,5 @@\n+a\n", cut_short()),
        ("@@ -1,2 +1 @@\n-a\n", cut_short()),
        ("@@ -1 +1 @@\n", cut_short()),
        ("@@ -1,2 +1,2 @@\n a\nb\n", cut_short()),
        ("@@ -1 +1 @@\n-a\n-b\n", other_lines()),
        ("@@ -1 +1 @@\n+a\n+b\n", other_lines()),
    ];
    table(&cases, |hunks| read(&format!("--- p\n+++ p\n{hunks}")));
}

#[test]
fn a_hunk_is_placed_by_its_text_or_refused() {
    let refused = |why: &str| format!("the hunk at line 3 of the diff {why}");
    let cases = [
        ("@@ -2 +2,2 @@\n b\n+c\n", "[1]".into()),
        ("@@ -40 +40,2 @@\n b\n+c\n", "[1]".into()),
        ("@@ -0,0 +1 @@\n+a\n", "[0]".into()),
        ("@@ -3,0 +4 @@\n+x\n", "[3]".into()),
        ("@@ -11,0 +12 @@\n+b\n@@ -14,0 +16 @@\n+x\n", "[1, 5]".into()),
        (
            "@@ -8,0 +9 @@\n+x\n",
            refused("matches in several places, and not at its own line numbers"),
        ),
        ("@@ -2 +2,2 @@\n b\n+new\n", refused("matches nothing")),
        ("@@ -6,2 +6 @@\n z\n-gone\n", "[6]".into()),
        ("@@ -5,3 +5,2 @@\n y\n x\n-z\n", refused("deletes lines that are still there")),
        ("@@ -1,2 +1 @@\n-a\n b\n", refused("deletes lines that are still there")),
        ("@@ -2 +1,0 @@\n-gone\n", refused("has no context, so its place cannot be checked")),
    ];
    table(&cases, |hunks| {
        let mut file =
            changed_files(format!("--- p\n+++ p\n{hunks}").as_bytes()).unwrap().remove(0);
        let placed = place(&mut file.hunks, "\u{feff}a\r\nb \r\nc\nx\ny\nx\nz".as_bytes());
        let starts: Vec<_> = file.hunks.iter().map(|hunk| hunk.start).collect();
        said(placed.map(|()| format!("{starts:?}")).map_err(|error| error.to_string()))
    });
}
