//! `report` on a rehearsal, and `compare` on two rehearsals or receipts.

use serde_json::json;

use super::*;

/// A receipt in the form that Agent Failure Lab writes, with a verdict for `replay` and each drill.
fn receipt(label: &str, replay: &str, drills: &[(&str, &str)]) -> String {
    let record = |(name, verdict): &(&str, &str)| {
        let twice = Vec::from_iter((*verdict == "fail").then_some("out/a"));
        json!({"drill": name, "verdict": verdict, "recovery_seconds": 1.25,
               "requirements": [{"name": "once each", "ok": *verdict != "fail", "detail": "a came twice"}],
               "accounting": {"new": ["out/a", "out/b"]}, "written_more_than_once": twice})
    };
    let receipt = json!({
        "schema": "agent-failure-lab/rehearsal-receipt/1", "kit_version": "1.0.0", "label": label,
        "rehearsal": {"command": "job", "phases": [{"phase": "replay", "verdict": replay, "detail": "seen"}]},
        "drills": {"records": drills.iter().map(record).collect::<Vec<_>>()},
    });
    format!("{receipt:#}\n")
}

fn compared(before: impl AsRef<[u8]>, after: impl AsRef<[u8]>, flags: &[&str]) -> Ran {
    let project = Project::bare_directory();
    project.write("a.json", before).write("b.json", after);
    project.truekill(&[&["compare", "a.json", "b.json"], flags].concat())
}

#[test]
fn a_repair_reads_as_fixed_and_its_undoing_as_a_regression() {
    let project = project_of(&offline(CARELESS));
    rehearse(&project, &["--drill", "timeout,replay", "--out", "../before"]).exits(2);
    project.write("job.sh", offline(CAREFUL));
    let live = rehearse(&project, &["--drill", "timeout,replay", "--out", "../after"]).exits(0);

    let repaired =
        project.truekill(&["compare", "../before", "../after", "--json"]).exits(0).json();
    assert_eq!(repaired["headline"]["before"], "FAIL");
    assert_eq!(repaired["headline"]["after"], "PASS");
    assert_eq!(repaired["fixed"], json!(["replay"]));
    let undone = project.truekill(&["compare", "../after", "../before"]).exits(2);
    undone.prints("PASS → FAIL").prints("regressed").prints("outputs/item-1.txt");

    let rows = live.stdout.split_once("\narchive: ").unwrap().0;
    project.truekill(&["report", "../after"]).prints(rows);
    project.truekill(&["report", "../before", "--format", "markdown"]).prints("rehearse.md");
    project.write("theirs.json", receipt("theirs", "fail", &[]));
    project.truekill(&["compare", "theirs.json", "../after"]).exits(0).prints("differ in");
}

#[test]
fn each_change_between_receipts_has_its_list() {
    let before = receipt(
        "a",
        "fail",
        &[("02-a", "pass"), ("03-b", "fail"), ("04-c", "fail"), ("05-d", "unproven")],
    );
    let after = receipt(
        "b",
        "pass",
        &[("02-a", "fail"), ("03-b", "fail"), ("04-c", "unproven"), ("05-d", "fail")],
    );
    let document = compared(before, after, &["--json"]).exits(2).json();
    let lists = ["fixed", "regressed", "still_failing"].map(|list| document[list].clone());
    assert_eq!(lists, [json!(["replay"]), json!(["02-a", "05-d"]), json!(["03-b"])]);
    assert_eq!(document["rows"][3]["change"], "no-verdict");
    assert_eq!(document["rows"][2]["drill"]["before"]["accounting"]["rewritten"], json!(["out/a"]));
}

#[test]
fn a_failure_that_was_not_run_again_is_not_fixed() {
    let (before, after) = (receipt("a", "pass", &[("02-a", "fail")]), receipt("b", "pass", &[]));
    assert_eq!(compared(before, after, &["--json"]).exits(3).json()["fixed"], json!([]));
}

#[test]
fn the_page_has_context_failures_and_redone_work_and_keeps_labels_as_text() {
    let before = receipt("<script>alert(1)</script>", "pass", &[("11-twice", "fail")]);
    let after = receipt("b", "pass", &[("11-twice", "pass")]);
    let page = compared(before, after, &["--format", "html"]).exits(0);
    assert!(!page.stdout.contains("<script>alert"));
    page.prints("Failures before").prints("a came twice").prints("Redone work").prints("1.25 s");
}

#[test]
fn a_receipt_saved_on_windows_reads_the_same_and_other_files_are_named() {
    let clean = receipt("a", "pass", &[]);
    let windows =
        format!("\u{feff}{}", clean.replace('\n', "\r\n").replace("\"pass\"", "\"PASS\""));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    compared(&windows, utf16, &[]).exits(0).prints("PASS → PASS");
    compared(&clean, &clean[..40], &[]).exits(1).says("b.json");
    compared(&clean, clean.replace("receipt/1", "receipt/2"), &[]).exits(1).says("receipt/2");
    compared(&clean, receipt("b", "maybe", &[]), &[]).exits(1).says("\"maybe\"");
}
