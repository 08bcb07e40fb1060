//! Which file a patch means, and which files are refused.

use std::os::unix::fs::symlink;

use super::*;

#[test]
fn the_two_sides_of_a_diff_name_one_target() {
    let files = ["x", "a/x", "y", "y.orig", "a/in-a", "b/in-b", "src/z"];
    let root = tree(&files.map(|file| (file, "")));
    let cases = [
        (("a/x", "b/x"), "x"),
        (("a/in-a", "b/in-a"), "in-a"),
        (("a/x", "c/x"), "x"),
        (("a/in-a", "c/in-a"), "a/in-a"),
        (("c/in-b", "b/in-b"), "b/in-b"),
        (("a/x", "a/x"), "a/x"),
        (("b/y", "b/y"), "y"),
        (("y.orig", "y"), "y"),
        (("y", "y.orig"), "y"),
        (("a/y.orig", "b/y"), "y"),
        (("x", "gone"), "x"),
        (("gone", "x"), "x"),
        (("a/y", "gone"), "a/y"),
        (("src\\z", "src\\z"), "src/z"),
        (("x", "y"), "m:2:5: `---` names x and `+++` names y"),
    ];
    table(&cases, |(old, new)| {
        let patch = format!("\n--- {old}\n+++ {new}\n@@\n-a\n");
        let named = Named::patch(root.path(), "m".into(), "m".into(), patch.as_bytes());
        said(named.map(|named| named.targets()[0].display().to_string()))
    });
}

#[test]
fn a_target_is_a_text_file_inside_the_work_tree_and_outside_git() {
    let nul_at = |offset| "a".repeat(offset) + "\0";
    // A scratch copy lies inside the git dir.
    let outer = tree(&[
        (".git/outside", ""),
        (".git/copy/src/x", ""),
        (".git/copy/.git/config", ""),
        (".git/copy/binary", &nul_at(7999)),
        (".git/copy/text", &nul_at(8000)),
    ]);
    let root = outer.path().canonicalize().unwrap().join(".git/copy");
    for (link, to) in [("link", "src/x"), ("up", ".."), ("inner", ".git/config"), ("loop", "loop")]
    {
        symlink(to, root.join(link)).unwrap();
    }
    let absolute = root.join("src/x").display().to_string();
    let (outside, in_git) = ("is outside the work tree", "is inside .git");
    let cases = [
        ("./src/../link", "src/x"),
        (&absolute, "src/x"),
        ("text", "text"),
        ("binary", "is binary, or UTF-16"),
        ("src", "is not a file."),
        ("gone", "does not exist"),
        ("text/gone", "does not exist"),
        ("loop", "cannot be reached"),
        ("../outside", outside),
        ("../gone", outside),
        ("/nonexistent", outside),
        ("up/outside", outside),
        (".GIT/gone", in_git),
        ("inner", in_git),
    ];
    table(&cases, |path| {
        let read = read_target(&root, Path::new(path)).map(|(path, _)| path.display().to_string());
        let said = said(read).replace(&format!("REFUSING: the target {path} "), "");
        said.split(':').next().unwrap().to_owned()
    });
}

#[test]
fn a_refusal_names_the_mutant() {
    let (root, named) = load(b"\0", &hunks("@@\n-a\n")).unwrap();
    let refusal =
        named.edits(root.path(), &|_| crate::process::Supervisor::start()).unwrap_err().to_string();
    assert!(refusal.starts_with("REFUSING: m.patch: the target src/x is binary"), "{refusal}");
}
