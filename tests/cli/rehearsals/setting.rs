//! What a job is given and denied, what is watched, and rehearsals that cannot measure.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde_json::json;

use super::*;
use crate::support::wait_until;

/// All its outputs appear in one rename, so no kill can land among them.
const INSTANT: &str = "mkdir all && touch all/1 all/2 all/3 && mv all outputs";

#[test]
fn the_copy_lacks_credentials_links_and_earlier_work_and_the_project_is_untouched() {
    let looks = r#"for f in .env link .git outputs/item-1.txt; do [ ! -e $f ]; done
                   [ -z "${DEPLOY_TOKEN:-}" ]; [ "$OPENAI_API_KEY" != made-up ]; [ "$PLAIN" = kept ]"#;
    let project = project_of(&careful_with(looks));
    project.write(".env", "A=made-up").write("outputs/item-1.txt", "earlier").commit();
    symlink("job.sh", project.path("link")).unwrap();
    let mut command =
        project.command(&[&["rehearse", "--json", "--drill", "9"][..], &JOB].concat());
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.envs([("DEPLOY_TOKEN", "made-up"), ("OPENAI_API_KEY", "made-up"), ("PLAIN", "kept")]);
    let document = Ran::of(&mut command).exits(0).says("it made 8 outputs").json();
    let left_out = json!({"credential_files": [".env"], "symlinks": ["link"],
                          "earlier_work": ["outputs/item-1.txt"], "other": [".git"]});
    assert_eq!(document["setting"]["left_out"], left_out);
    assert_eq!(document["setting"]["scrubbed_variables"], 2);
    assert_eq!(project.git(&["status", "--short"]), "?? link");
}

#[test]
fn a_change_to_a_watched_path_or_the_sentinel_fails_the_row() {
    let project = project_of("");
    let watched = project.shared("ledger").display().to_string();
    fs::write(&watched, "before").unwrap();
    project.write("job.sh", careful_with(&format!("echo after >'{watched}'; rm ../sentinel")));
    let flags = ["--json", "--drill", "timeout", "--watch", &watched, "--writable", &watched];
    let document = rehearse(&project, &flags).exits(2).json();
    let unmet = requirements(&document["rows"][0], Some(false));
    assert!(unmet.contains("/ledger") && unmet.contains("/sentinel"), "{unmet}");
}

#[test]
fn our_own_archive_is_no_change_to_a_watched_project() {
    let flags = ["--drill", "timeout,8", "-j", "2", "--watch", "."];
    rehearse(&project_of(&offline(CAREFUL)), &flags).exits(0).prints("runs as you");
}

#[test]
fn a_job_that_finishes_before_the_kill_is_unproven() {
    let project = project_of(INSTANT);
    let flags = ["rehearse", "--json", "--drill", "timeout,checkpoint,replay,2,5,8"];
    let document = project.truekill(&[&flags[..], &JOB].concat()).exits(3).json();
    assert_eq!(with_verdict(&document, "unproven").len(), 6, "{document:#}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_try_in_which_truekill_was_held_up_is_not_one_of_the_three() {
    // Three times, the job suspends its supervisor's parent until it has done all its work.
    // It waits for every thread to stop: one that still ran could kill it, and nothing would resume.
    let job = careful_with(
        r#"echo >>../tries
        if [ "$(wc -l <../tries)" -le 3 ]; then
            truekill=$(sed -n 's/^PPid:\s*//p' /proc/$PPID/status)
            kill -STOP $truekill; trap "kill -CONT $truekill" EXIT; set -- "$1" 0
            while grep -h ^State /proc/$truekill/task/*/status | grep -qv stopped; do sleep 0.01; done
        fi"#,
    );
    drill(&job, "timeout", &[], 0);
}

#[test]
#[cfg(target_os = "linux")]
fn time_in_which_truekill_was_paused_is_not_held_against_the_job() {
    let job = r#"mkdir outputs; echo >outputs/1
        truekill=$(sed -n 's/^PPid:\s*//p' /proc/$PPID/status)
        kill -STOP $truekill; sleep 4; kill -CONT $truekill; sleep 0.2; echo >outputs/2"#;
    let flags = ["rehearse", "--json", "--drill", "9", "--timeout", "3s", "--expect-outputs", "2"];
    let document = project_of(job).truekill(&[&flags[..], &JOB].concat()).exits(0).json();
    assert!(document["rows"][0]["recovery_seconds"].is_null(), "{document:#}");
}

#[test]
fn a_job_that_cannot_run_gets_no_verdict() {
    for job in ["no-such-program", "exit 1"] {
        let document = rehearse(&project_of(job), &["--json"]).exits(3).json();
        assert_eq!(with_verdict(&document, "unproven").len(), 14, "{document:#}");
    }
}

#[test]
fn kill_after_kills_a_job_that_has_written_nothing() {
    let row = drill("sleep 600", "timeout", &["--kill-after", "300ms"], 0);
    assert!(requirements(&row, Some(true)).contains("with 0 of 8 outputs finished"), "{row:#}");
}

#[test]
fn the_config_names_the_job_and_its_files_from_any_subdirectory() {
    let job = offline(CAREFUL).replace("outputs", "done").replace("checkpoint.json", "state.json");
    let config = "[rehearse]\ncommand = 'sh job.sh {workdir} 0.25'\nproject = 'nightly'\n\
                  outputs = 'done/*.txt'\ncheckpoint = 'state.json'\nexpect_outputs = 8\n\
                  drills = [5]\nlabel = 'from the file'\n";
    let project =
        Project::with(&[("nightly/job.sh", &job), ("docs/a", ""), ("truekill.toml", config)]);
    let mut command = project.command(&["rehearse", "--label", "typed"]);
    let ran = Ran::of(command.current_dir(project.path("docs"))).exits(0);
    ran.prints("state.json went from").prints("label: typed").prints("pass: 1 of 1 drill passed");
}

#[test]
fn outside_a_repository_it_needs_out() {
    let project = Project::bare_directory();
    project.write("job.sh", offline(CAREFUL));
    rehearse(&project, &["--drill", "timeout"]).exits(1).says("--out");
    rehearse(&project, &["--drill", "timeout", "--out", "../archive"]).exits(0);
    assert!(project.outside("archive/events.jsonl").is_file());
}

#[test]
fn a_dry_run_runs_nothing() {
    let project = project_of("touch \"$RAN\"");
    project.write("tls.pem", "");
    let mut command = project.command(&[&["rehearse", "--dry-run"][..], &JOB].concat());
    Ran::of(command.env("RAN", project.outside("ran")))
        .exits(0)
        .prints("tls.pem")
        .prints("11-duplicate");
    assert!(!project.outside("ran").exists() && !project.path(".git/truekill").exists());
}

#[test]
fn bad_settings_are_refused_with_their_cause() {
    let project = project_of("exit 4");
    project.truekill(&["rehearse"]).exits(1).says("there is no job");
    project.truekill(&["rehearse", "--", "./jbo.sh"]).exits(1).says("has no ./jbo.sh");
    project
        .truekill(&["rehearse", "--", "sh", "job.sh"])
        .exits(1)
        .says("no fault injected (exit 4)");
    project.truekill(&["rehearse", "--", "true"]).exits(1).says("no file that matches outputs/**");
    rehearse(&project, &["--drill", "hung-wroker"]).exits(1).says("did you mean hung-worker");
    rehearse(&project, &["--lock", "../lock"]).exits(1).says("--lock must be a path inside");
    rehearse(&project, &["--project", "nowhere"]).exits(1).says("nowhere is not a directory");
    rehearse(&project, &["--watch", "ledgr"]).exits(1).says("cannot watch ledgr");
    project.write("truekill.toml", "[rehearse]\nouputs = 'a'\n");
    rehearse(&project, &[]).exits(1).says("outputs");
}

#[test]
fn an_interrupt_ends_the_job_removes_the_copies_and_leaves_a_readable_archive() {
    let project = project_of(
        "echo $$ >\"$PID_FILE.new\"; mv \"$PID_FILE.new\" \"$PID_FILE\"; exec sleep 600",
    );
    let (pid_file, temporary) = (project.shared("pid"), project.outside("tmp"));
    project.write("truekill.toml", SHARING);
    fs::create_dir(&temporary).unwrap();
    let mut command =
        project.command(&[&["rehearse", "--json", "--expect-outputs", "8"][..], &JOB].concat());
    command.env("PID_FILE", &pid_file).env("TMPDIR", &temporary);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("the job starts", || pid_file.exists());
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    let document = Ran::from(child.wait_with_output().unwrap()).exits(143).json();
    assert_eq!(document["complete"], false);
    assert_eq!(with_verdict(&document, "unproven").len(), 14);
    let job = fs::read_to_string(pid_file).unwrap().trim().parse().unwrap();
    assert!(test_kill_process(Pid::from_raw(job).unwrap()).is_err());
    assert_eq!(fs::read_dir(temporary).unwrap().count(), 0);
}
