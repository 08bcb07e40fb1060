//! Test commands that are missing, say nothing, stop halfway, or will not stop.

use std::process::Stdio;

use serde_json::{Value, json};

use super::first_row;
use crate::support::{Project, Ran, SHELL_LIB, row};

fn suite(script: &str) -> Project {
    let project = Project::shell();
    project.write("test.sh", script).commit();
    project
}

fn rate_once(project: &Project, code: i32) -> Value {
    first_row(project, &["rate", "-n", "1"], code)
}

/// Scores a mutant that makes `add` run `command` instead.
fn verdict_of(command: &str, code: i32) -> Value {
    let project = suite(". ./lib.sh\necho 1..2\necho ok 1\nadd 1 1 > /dev/null\necho ok 2\n");
    let (old, new) = (SHELL_LIB.lines().next().unwrap(), format!("add() {{ {command}; }}"));
    project.mutant("m", "", "lib.sh", old, &new).commit();
    let document = project.truekill(&["score", "--json"]).exits(code).json();
    assert_eq!(project.read("lib.sh"), SHELL_LIB);
    row(&document, "m")["verdict"].clone()
}

fn is_alive(project: &Project, pid_file: &str) -> bool {
    let check = format!("kill -0 {}", project.read(pid_file));
    Ran::of(project.program("sh").args(["-c", &check])).code == Some(0)
}

#[test]
fn a_missing_command_is_refused_by_name() {
    let project = Project::shell();
    project.truekill(&["rate", "--", "no-such-runner"]).exits(1).says("no-such-runner");
    project.write("truekill.toml", "test = 'no-such-runner --all'");
    project.truekill(&["rate"]).exits(1).says("no-such-runner");
}

#[test]
fn a_suite_that_selects_no_tests_is_not_green() {
    let row = rate_once(&suite("echo 1..0"), 3);
    assert_eq!((&row["no_result"], &row["rate"]), (&json!(1), &Value::Null));
}

#[test]
fn a_suite_that_exits_0_halfway_is_not_green() {
    let project = suite("echo 1..2; echo ok 1; exit 0");
    project.truekill(&["rate", "-n", "1"]).exits(3).prints("1 of 2 planned tests reported");
}

#[test]
fn a_mutant_that_exits_0_halfway_neither_survives_nor_dies() {
    assert_eq!(verdict_of("exit 0", 3), "unproven");
}

#[test]
fn a_mutant_that_crashes_the_suite_is_killed() {
    assert_eq!(verdict_of("kill -KILL $$", 0), "killed");
}

#[test]
fn a_suite_that_waits_on_stdin_gets_its_end() {
    let project = suite("cat; echo 1..1; echo ok 1");
    let mut command = project.command(&["rate", "-n", "1", "--timeout", "100s"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let _held_open = child.stdin.take();
    Ran::from(child.wait_with_output().unwrap()).exits(0).prints("0 of 1");
}

#[test]
fn a_suite_that_ignores_sigterm_is_ended_and_red() {
    let project = suite("trap '' TERM; echo $$ > ../pid; while :; do sleep 1; done");
    let row = first_row(&project, &["rate", "-n", "1", "--timeout", "2s"], 2);
    assert_eq!(row["red_runs"][0]["outcome"], "timeout");
    assert!(!project.outside("pid").exists() || !is_alive(&project, "../pid"));
}

#[test]
fn a_daemon_that_holds_stdout_neither_stalls_the_pass_nor_outlives_it() {
    let project = suite("setsid sleep 1000 & echo $! > ../pid; echo 1..1; echo ok 1");
    assert_eq!(rate_once(&project, 0)["red"], 0);
    assert!(!is_alive(&project, "../pid"));
}

#[test]
fn invalid_utf8_and_escapes_do_not_hide_a_failure_or_reach_the_terminal() {
    let project = suite(r"printf '1..1\n\377\000\nnot ok 1 - caf\351 \033[2Jau lait\n'");
    assert_eq!(rate_once(&project, 2)["tests"][0]["name"], "caf\u{fffd} au lait");
}

#[test]
fn a_junit_file_left_by_an_earlier_pass_is_never_read() {
    let project =
        suite("[ -e out.xml ] || echo '<testsuite><testcase name=\"a\"/></testsuite>' > out.xml\n");
    project.write("truekill.toml", "test = 'sh test.sh'\njunit = 'out.xml'\n").commit();
    assert_eq!(first_row(&project, &["rate", "-n", "3"], 3)["strip"], ".??");
}

#[test]
fn user_regexes_name_the_failure() {
    let project = suite("echo 'GOOD adds'; echo 'BAD rounds'; exit 1");
    let config = "test = 'sh test.sh'\n[regex]\nfailed = '^BAD (.+)'\npassed = '^GOOD (.+)'\n";
    project.write("truekill.toml", config).commit();
    let row = rate_once(&project, 2);
    assert_eq!((&row["population"], &row["tests"][0]["name"]), (&json!(2), &json!("rounds")));
}

#[test]
fn the_flags_that_go_has_saved_stay_beside_the_one_that_is_added() {
    let script = "echo 1..1; [ \"$GOFLAGS\" = '-tags=slow -count=1' ] && echo ok 1 - flags";
    let project = Project::with(&[("go.mod", ""), ("test.sh", script)]);
    std::fs::write(project.outside("go-env"), "GOPROXY=off\nGOFLAGS=-tags=slow\n").unwrap();
    let mut command = project.command(&["rate", "-n", "1", "--", "sh", "test.sh"]);
    Ran::of(command.env_remove("GOFLAGS").env("GOENV", project.outside("go-env"))).exits(0);
}
