//! Receipts of Agent Failure Lab.

use serde_json::Value;

use super::*;

fn read(mut receipt: Value) -> anyhow::Result<Receipt> {
    let schema = json!("agent-failure-lab/rehearsal-receipt/1");
    receipt.as_object_mut().unwrap().entry("schema").or_insert(schema);
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, receipt.to_string()).unwrap();
    Receipt::read(file.path())
}

#[test]
fn a_receipt_gives_its_setting_and_one_trial_of_each_phase_and_drill() {
    let receipt = read(json!({
        "kit_version": "1.2", "label": "l", "saved_at": "today",
        "rehearsal": {
            "command": "job", "resume_command": "again", "expect_outputs": 5,
            "credentials_scrubbed": 2, "credential_files_skipped": [".env"],
            "symlinks_skipped": ["link"], "runner": {"platform": "linux"},
            "phases": [
                {"phase": "p", "verdict": " PASS ", "detail": "seen"},
                {"phase": "q", "verdict": "fail", "detail": "seen", "why": ["a", "b"]},
                {"phase": "r", "verdict": "unproven", "detail": "unseen"},
            ],
        },
        "drills": {"expect_outputs": 9, "records": [{
            "drill": "d", "verdict": "pass", "recovery_seconds": 1.5, "notes": ["n"],
            "accounting": {"new": ["x", "y"]}, "written_more_than_once": ["y"],
        }]},
    }))
    .unwrap();
    assert_eq!(
        [receipt.tool, receipt.time, receipt.platform],
        ["Agent Failure Lab 1.2", "today", "linux"]
    );
    let setting = json!({
        "label": "l", "command": "job", "resume_command": "again", "expect_outputs": 5,
        "planned": ["p", "q", "r", "d"], "trials": 1, "scrubbed_variables": 2,
        "left_out": {"credential_files": [".env"], "symlinks": ["link"]},
    });
    assert_eq!(receipt.setting, serde_json::from_value(setting).unwrap());
    let phase = |name: &str, verdict: &str, ok: Option<bool>, detail: &str| {
        json!({"name": name, "number": 1, "verdict": verdict, "recovery_seconds": null,
               "requirements": [{"name": "the phase as a whole", "ok": ok, "detail": detail}]})
    };
    let trials = json!([
        phase("p", "pass", Some(true), "seen"),
        phase("q", "fail", Some(false), "a; b"),
        phase("r", "unproven", None, "unseen"),
        {"name": "d", "number": 1, "verdict": "pass", "recovery_seconds": 1.5, "requirements": [],
         "accounting": {"carried_over": [], "new": ["x"], "rewritten": ["y"], "deleted": []},
         "notes": ["n"]},
    ]);
    assert_eq!(json!(receipt.trials), trials);
}

#[test]
fn a_watched_path_that_changed_fails_every_phase() {
    let phases = json!([{"phase": "p", "verdict": "pass"}]);
    let receipt = read(json!({"rehearsal": {"phases": phases, "watched_paths_unchanged": false}}));
    let Receipt { setting, trials, .. } = receipt.unwrap();
    assert_eq!((trials[0].verdict.to_string(), setting.expect_outputs), ("fail".into(), 0));
    let broken = json!([{"name": "nothing watched changed", "ok": false, "detail": "a path did"}]);
    assert_eq!(json!(trials[0].requirements), broken);
}

#[test]
fn another_file_is_named_for_what_it_is() {
    let drill = |verdict: &str| json!({"drill": "d", "verdict": verdict});
    let cases = [
        (json!({"schema": "truekill/rate/1"}), "it is a report of truekill's"),
        (json!({"schema": "other/1"}), "its schema is \"other/1\""),
        (json!({"schema": null}), "it has no \"schema\""),
        (json!({}), "it holds no phase and no drill"),
        (json!({"drills": {"records": [drill("pass"), drill("fail")]}}), "it holds d twice"),
        (json!({"drills": {"records": [drill("maybe")]}}), "d has the verdict \"maybe\""),
    ];
    for (file, why) in cases {
        assert_error(read(file), why);
    }
}
