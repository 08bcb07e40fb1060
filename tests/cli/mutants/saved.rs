//! Patches as git and diff really write them, and as editors then save them.

use super::as_git_applies;
use crate::support::Project;

const FILE: &str = "src/größe \"1\".rs";
const PRISTINE: &str = "a\n\nb\n\nc\n";
const MUTATED: &str = "a\n\nB\n\nc\n";

/// A patch in the first version of the format, which every later truekill must read.
const VERSION_1: &str = "# A comment.
Expect: survived
Why: the caller has already
  rejected an empty list.
Killed-by: limits::refuses

--- a/src/limit.rs
+++ b/src/limit.rs
@@
     let size = body.len();
-    if size > MAX {
+    if size >= MAX {
";

#[test]
fn a_patch_of_version_1_is_read() {
    let project = super::limit();
    project.write("mutants/m.patch", VERSION_1);
    let shown = project.truekill(&["show", "m", "--json"]).exits(0).json();
    assert_eq!(shown["why"], "the caller has already rejected an empty list.");
    assert_eq!((&shown["expected"], &shown["line"]), (&"survived".into(), &3.into()));
    assert_eq!(shown["killed_by"][0], "limits::refuses");
    assert!(shown["diff"].as_str().unwrap().contains("\n+    if size >= MAX {\n"));
}

#[test]
fn a_patch_or_a_config_that_is_not_text_is_refused_as_such() {
    for file in ["mutants/a.patch", "truekill.toml"] {
        let project = Project::with(&[(FILE, PRISTINE)]);
        let no_bom: Vec<u8> = "# Notes\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        project.write(file, no_bom);
        project.truekill(&["list"]).exits(1).says(file).says("it is not text");
    }
}

#[test]
fn every_way_to_make_and_save_a_diff_gives_the_same_mutant() {
    let project = Project::with(&[(FILE, PRISTINE)]);
    let output = |program, args: &[&str]| {
        String::from_utf8(project.program(program).args(args).output().unwrap().stdout).unwrap()
    };
    project.write(&format!("{FILE}.orig"), PRISTINE).write(FILE, MUTATED);
    let mut made = vec![
        output("diff", &["-u", &format!("{FILE}.orig"), FILE]),
        output("git", &["diff"]),
        output("git", &["diff", "--no-prefix"]),
        output("git", &["diff", "-U0"]),
        output("git", &["-c", "diff.mnemonicPrefix", "-c", "core.quotePath=false", "diff"]),
    ];
    project.git(&["commit", "-qam", "Break it\n\nWith: some prose."]);
    made.extend([output("git", &["format-patch", "-1", "--stdout"]), output("git", &["show"])]);
    project.git(&["reset", "-q", "--hard", "HEAD~"]);

    let mut count = 0;
    for diff in made {
        let crlf = diff.replace('\n', "\r\n");
        let saved = [
            format!("\u{feff}{crlf}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            crlf.into_bytes(),
            format!("\u{feff}{diff}").into_bytes(),
            diff.trim_end().into(),
            diff.replace(" \n", "\n").into_bytes(),
            diff.into_bytes(),
        ];
        for bytes in saved {
            count += 1;
            project.write(&format!("mutants/{count}.patch"), bytes);
        }
    }
    assert_eq!(count, 42);
    assert_eq!(as_git_applies(&project, "1", FILE), MUTATED.as_bytes());
    let show = |number: u32| project.truekill(&["show", &number.to_string()]).exits(0).stdout;
    let first = show(1);
    for number in 2..=count {
        assert_eq!(show(number), first, "mutants/{number}.patch");
    }
}

#[test]
fn bytes_that_are_not_utf8_are_kept_exactly() {
    let project = Project::empty();
    project.write("old", b"\xef\xbb\xbfcaf\xe9 = 1\r\nend").commit();
    project.truekill(&["new", "m", "old", "--find", "1", "--replace", "2"]).exits(0);
    project.truekill(&["check"]).exits(0);
    assert_eq!(as_git_applies(&project, "m", "old"), b"\xef\xbb\xbfcaf\xe9 = 2\r\nend");
}
