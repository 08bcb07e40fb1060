//! `truekill import`.

use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::json;

use super::first_row;
use crate::support::{Project, Ran, TRUEKILL};

const GREEN: &str = "1..2\nok 1 - adds\nok 2 - rounds\n";
const RED: &str = "1..2\nok 1 - adds\nnot ok 2 - rounds\n";

fn junit(name: &str, inside: &str) -> String {
    format!(
        "<?xml version='1.0'?><testsuite><testcase name='{name}'>{inside}</testcase></testsuite>"
    )
}

#[test]
fn logs_and_junit_files_become_a_rate_that_verifies_and_says_it_was_imported() {
    let project = Project::shell();
    project.write("a.log", GREEN).write("b.log", RED).write("c.xml", junit("rounds", "<error/>"));
    let args = ["import", "a.log", "b.log", "c.xml", "--profile", "nightly", "--out", "../ci"];
    let row = first_row(&project, &args, 2);
    assert_eq!((&row["profile"], &row["strip"]), (&json!("nightly"), &json!(".XX")));
    let test = &row["tests"][0];
    assert_eq!(
        [&test["name"], &test["failed"], &test["ran"]],
        [&json!("rounds"), &json!(2), &json!(3)]
    );
    project.truekill(&["verify", "../ci"]).exits(0);
    project.truekill(&["report", "../ci"]).prints("imported");
    project
        .truekill(&["import", "a.log", "b.log", "--profile", "ci"])
        .says("red under ci in run 2");
}

#[test]
fn a_folder_of_junit_files_is_one_run() {
    let project = Project::shell();
    project.write("run/a.xml", junit("a", "")).write("run/deep/b.XML", junit("b", ""));
    let row = first_row(&project, &["import", "run"], 0);
    assert_eq!((&row["runs"], &row["population"]), (&json!(1), &json!(2)));
}

#[test]
fn packed_and_utf16_files_read_like_plain_ones_even_outside_a_repository() {
    let project = Project::bare_directory();
    let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(RED.as_bytes()).unwrap();
    let wide = |text: &str| -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    project
        .write("a.gz", packed.finish().unwrap())
        .write("b.txt", wide(&RED.replace('\n', "\r\n")));
    project.write("c.xml", wide(&junit("rounds", "<failure/>")));
    let row = first_row(&project, &["import", "a.gz", "b.txt", "c.xml", "--out", "ci"], 2);
    assert_eq!(row["tests"][0]["failed"], 3);
}

#[test]
fn a_log_that_shows_no_whole_run_is_named_and_counts_neither_way() {
    let project = Project::shell();
    project.write("a.log", GREEN).write("cut.log", "1..2\nok 1\n").write("setup.log", "no disk\n");
    let args = ["import", "a.log", "cut.log", "setup.log"];
    assert_eq!(first_row(&project, &args, 3)["strip"], ".??");
    project.truekill(&args).prints("cut.log: 1 of 2 planned").prints("setup.log: the log has no");
}

#[test]
fn a_failed_job_counts_only_against_a_suite_that_did_not_finish() {
    let project = Project::shell();
    let failed = "##[error]Process completed with exit code 139.\n";
    project.write("lint.log", [GREEN, failed].concat());
    project.write("crash.log", ["1..2\nok 1\n", failed].concat());
    assert_eq!(first_row(&project, &["import", "lint.log", "crash.log"], 2)["strip"], ".X");
}

#[test]
fn files_that_cannot_be_runs_are_refused_and_leave_no_archive() {
    let project = Project::shell();
    project.write("a.log", GREEN).write("notes.txt", "hello\n").write("pom.xml", "<?xml?><a/>");
    project
        .write("logs/b.log", GREEN)
        .write("logs.zip", "PK\x03\x04")
        .write("wide.log", "o\0k\0\n\0");
    let refusals: [(&[&str], &str); 8] = [
        (&["a.log", "gone.log"], "cannot read gone.log"),
        (&["a.log", "./a.log"], "given twice"),
        (&["notes.txt"], "notes.txt: the log has no results"),
        (&["pom.xml"], "not a JUnit report"),
        (&["wide.log"], "it is not text"),
        (&["logs"], "name them: logs/*"),
        (&["a.log", "logs.zip"], "Unpack it first"),
        (&["a.log", "--format", "pytets"], "Did you mean `pytest`?"),
    ];
    for (args, message) in refusals {
        project.truekill(&[&["import", "--out", "../ci"], args].concat()).exits(1).says(message);
        assert!(!project.outside("ci").exists());
    }
}

#[test]
fn memory_does_not_grow_with_what_a_file_unpacks_to() {
    let project = Project::shell();
    let packed = |text: &[u8]| {
        let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(text).unwrap();
        packer.finish().unwrap()
    };
    // Packed pieces may follow each other in one file.
    let noise = packed(&b"a line that a test logged, 32 B\n".repeat(1 << 15)).repeat(48);
    let start = packed(b"<testsuite><testcase name='a'><system-out><![CDATA[");
    let end = packed(b"]]></system-out><failure/></testcase></testsuite>");
    project.write("run.xml.gz", [start, noise, end].concat());
    let limited = "ulimit -d 40000; exec \"$0\" import run.xml.gz";
    Ran::of(project.program("sh").args(["-c", limited, TRUEKILL])).exits(2).prints("1 of 1");
}
