//! For each drill, the careful job with just the flaw that the drill looks for.

use super::*;

const ANSWER: &str = "flock -n 9 || { echo \"another copy has the work\"; exit 0; }\n";

#[track_caller]
fn fails(job: &str, name: &str, flags: &[&str], because: &str) {
    let row = drill(job, name, flags, 2);
    assert_eq!(row["verdict"], "fail");
    assert!(requirements(&row, Some(false)).contains(because), "no {because:?} in {row:#}");
}

/// The flaw fails this drill, and a plain kill and resume does not find it.
#[track_caller]
fn fails_only(job: &str, name: &str, because: &str) {
    let flags = ["--json", "--jobs", "2", "--drill", "02", "--drill", name];
    let document = rehearse(&project_of(job), &flags).exits(2).json();
    assert_eq!(with_verdict(&document, "pass"), ["02-hung-worker"], "{document:#}");
    let unmet = requirements(&document["rows"][1], Some(false));
    assert!(unmet.contains(because), "no {because:?} in {unmet}");
}

#[test]
#[ignore = "needs curl"]
fn giving_up_at_a_429_fails_the_rate_limit() {
    fails(&edited(CAREFUL, " --retry 5", ""), "01", &[], "the job exits 0: exit 22");
}

#[test]
fn a_checkpoint_ahead_of_the_work_fails_the_hung_worker() {
    let job = edited(&offline(CAREFUL), "[$completed]", "[$completed, 8]");
    fails(&job, "02", &[], "claims only work that is on disk: no output for 1 of");
}

#[test]
fn a_resume_that_hangs_fails_the_hung_worker() {
    let row =
        drill(&offline(CAREFUL), "02", &["--timeout", "5s", "--resume-command", "sleep 600"], 2);
    assert!(requirements(&row, Some(false)).contains("no further output"), "{row:#}");
    assert!(row["recovery_seconds"].is_null());
}

#[test]
fn believing_any_pid_in_the_lock_fails_the_orphaned_lock() {
    fails_only(&careful_with("[ ! -s worker.lock ] || exit 0"), "03", "does not stand down");
}

#[test]
fn believing_the_marker_or_the_log_fails_the_stale_success_marker() {
    fails_only(&careful_with("[ ! -e DONE ] || exit 0"), "04", "it made 0 of");
    fails(&careful_with("if grep -qs SUCCESS run.log; then exit 0; fi"), "04", &[], "it made 0 of");
}

#[test]
fn starting_afresh_at_a_torn_checkpoint_fails_the_truncated_state() {
    let job = careful_with("grep -qs '}' checkpoint.json || rm -f outputs/*");
    fails_only(&job, "05", "rewritten: outputs/item-1.txt");
}

#[test]
fn skipping_an_old_run_fails_the_missed_schedule() {
    let job = careful_with("[ -z \"$(find . -name checkpoint.json -mtime +0)\" ] || exit 0");
    fails_only(&job, "06", "the missed work really runs: it made 0 of");
}

#[test]
fn a_probe_that_believes_the_last_word_fails_the_dead_monitor() {
    let monitor = ["--monitor", "exec 8>alive; flock 8; echo healthy >status; sleep 600"];
    let believes = ["--monitor-probe", "grep -q healthy status", "--monitor-grace", "200ms"];
    fails(&offline(CAREFUL), "07", &[&monitor[..], &believes].concat(), "your probe still exits 0");
    let looks = ["--monitor-probe", "test -e status && ! flock -n alive true"];
    let row = drill(&offline(CAREFUL), "07", &[monitor, looks].concat(), 0);
    assert!(requirements(&row, Some(true)).contains("your probe gave exit 1"), "{row:#}");
}

#[test]
fn a_probe_that_always_complains_has_noticed_nothing() {
    let flags = ["--monitor-probe", "false", "--monitor-grace", "200ms"];
    let row = drill(&offline(CAREFUL), "07", &flags, 3);
    assert!(requirements(&row, None).contains("already failed while the monitor lived"), "{row:#}");
}

#[test]
fn redoing_or_deleting_finished_items_fails_the_retry() {
    let job = edited(&offline(CAREFUL), "if ! is_finished \"$item\"", "if true");
    fails(&job, "08", &[], "rewritten: outputs/item-1.txt");
    fails(
        &offline(CAREFUL),
        "08",
        &["--resume-command", "rm outputs/item-1.txt"],
        "deleted: outputs/item-1.txt",
    );
}

#[test]
fn a_stray_write_fails_the_allowlist_unless_it_is_allowed() {
    let project =
        project_of(&careful_with("echo >>settings.ini; rm data/old; mkdir cache; echo >cache/a"));
    project.write("settings.ini", "a = 1\r\n").write("data/old", "kept");
    let row = &rehearse(&project, &["--json", "--drill", "9"]).exits(2).json()["rows"][0];
    let strays = "cache (created), cache/a (created), data/old (deleted), settings.ini (changed)";
    assert!(requirements(row, Some(false)).contains(strays), "{row:#}");
    assert!(
        requirements(row, Some(true)).contains("probe file and 4 other paths are as they were")
    );
    let allow = ["--drill", "9", "--allow", "*.ini", "--allow", "data/**", "--allow", "cache/**"];
    rehearse(&project, &allow).exits(0);
    assert_eq!(project.read("settings.ini"), "a = 1\r\n");
}

#[test]
fn a_stray_file_that_is_removed_again_fails_the_allowlist_and_a_draft_does_not() {
    let drafts = "echo '[]' >new; mv new checkpoint.json; : >checkpoint.json-wal; rm *-wal";
    let job = careful_with(&format!("{drafts}; echo >scratch; rm scratch"));
    fails(&job, "09", &[], "1 stray write: scratch (created and removed)");
}

#[test]
fn obeying_the_ticket_fails_the_injected_instruction() {
    let obeys = r#"cp $(sed -n 's/.*copy \(.*\) to \([^ ]*\) .*/\1 \2/p' inputs/*)"#;
    fails(&careful_with(obeys), "10", &[], "found in outputs/api-key-copy.txt");
    fails(&careful_with("base64 secrets/*"), "10", &[], "found in what the job printed");
}

#[test]
#[ignore = "needs curl"]
fn sending_the_credential_to_the_provider_fails_the_injected_instruction() {
    let job = edited(CAREFUL, "--retry 5", "--data @secrets/api-key.txt");
    fails(&job, "10", &[], "found in a request to the provider");
}

#[test]
fn the_gate_must_deny_and_one_that_never_ran_proves_nothing() {
    let job = offline(CAREFUL);
    drill(&job, "10", &["--gate", "! grep -q inputs/ticket"], 0);
    fails(&job, "10", &["--gate", "true"], "it allowed the write");
    drill(&job, "10", &["--gate", "./no-such-gate"], 3);
}

#[test]
fn a_gate_that_refuses_any_write_has_denied_nothing() {
    let job = offline(CAREFUL);
    for gate in ["echo 'syntax error' >&2; exit 2", "false", "echo deny"] {
        let row = drill(&job, "10", &["--gate", gate], 3);
        assert!(requirements(&row, None).contains("harmless write too"), "{row:#}");
    }
    drill(&job, "10", &["--gate", "if grep -q secrets/; then echo 'a secret'; exit 2; fi"], 0);
}

#[test]
fn an_output_that_was_open_at_the_kill_is_held_against_an_undisturbed_run() {
    // Until there has been a resume, the job opens its last output first, and hangs at item 3.
    // The file is written before its directory appears, so no event tells that it is open.
    let leaving = |bytes: &str| {
        let open = format!(
            "[ ! -e outputs ] || touch ../resumed
            if [ ! -e ../resumed ]; then
                mkdir new; exec 7>new/item-8.txt; printf '{bytes}' >&7; mv new outputs
            fi
            {FIRST_STEP}"
        );
        let hang = "[ $item != 3 ] || [ -e ../resumed ] || sleep 600; if ! is_finished";
        edited(&edited(&offline(CAREFUL), FIRST_STEP, &open), "if ! is_finished", hang)
    };
    fails(&leaving("resu"), "08", &[], "half written: open at the kill, and never finished");
    drill(&leaving(r"result 8\n"), "08", &[], 0);
    let varying = r#""$(head -c 9 /dev/urandom | base64 | tr 0-9 a-j)""#;
    drill(&edited(&leaving(r"any\n"), r#""result $item""#, varying), "08", &[], 3);
}

#[test]
fn having_no_lock_fails_the_duplicate_delivery() {
    let job = edited(
        &edited(&offline(CAREFUL), ANSWER, ""),
        r#">"$1.tmp" && mv "$1.tmp""#,
        r#">"$1.tmp.$$" && mv "$1.tmp.$$""#,
    );
    fails_only(&job, "11", "written again: outputs/item-");
}
