//! `score`, `run` and `prove` on named mutants.

mod builds;
mod gates;
mod limits;
mod survivors;

use serde_json::json;

use crate::support::{Project, Ran, SHELL_LIB, TRUEKILL, row};

/// `broken-add` dies, and `unused` survives with this header.
pub fn project(survivors_header: &str) -> Project {
    let project = Project::shell();
    let (add, unused) = ("add() { echo $(($1 + $2)); }", "unused() { echo 7; }");
    project.mutant("broken-add", "", "lib.sh", add, "add() { echo $(($1 - $2)); }");
    project.mutant("unused", survivors_header, "lib.sh", unused, "unused() { echo 8; }");
    project.commit();
    project
}

#[test]
fn a_kill_names_its_killer_and_a_survivor_is_a_finding() {
    let project = project("");
    let ran = project.truekill(&["score", "--json"]).exits(2);
    let document = ran.json();
    assert_eq!(document["schema"], "truekill/score/1");
    let killed = row(&document, "broken-add");
    assert_eq!((&killed["verdict"], &killed["killed_by"]), (&json!("killed"), &json!(["adds"])));
    let pass = &killed["passes"][0];
    assert_eq!(
        [&pass["exit"], &pass["tests"], &pass["failing"]],
        [&json!(1), &json!(2), &json!(["adds"])]
    );
    let survivor = row(&document, "unused");
    assert_eq!(survivor["verdict"], "survived");
    assert_eq!(survivor["passes"].as_array().unwrap().len(), 2);
    assert_eq!(project.read("lib.sh"), SHELL_LIB);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn rows_are_printed_with_their_evidence_and_the_archive_comes_last() {
    let project = project("Expect: survived\nWhy: nothing calls it.\n");
    let ran = project.truekill(&["score"]).exits(0);
    let ran = ran.prints("broken-add  killed").prints(" with, 0/").prints("why: nothing calls it.");
    let archive = ran.stdout.lines().last().unwrap().strip_prefix("archive: ").unwrap();
    assert!(std::path::Path::new(archive).join("events.jsonl").is_file());
    assert!(!ran.stdout.contains('\x1b'));
}

#[test]
fn it_works_from_a_subdirectory_with_a_command_after_two_dashes() {
    let project = project("");
    project.write("deep/down/file", "").write("truekill.toml", "test = 'false'\n");
    let mut command = project.command(&["score", "broken-add", "--", "sh", "test.sh"]);
    Ran::of(command.current_dir(project.path("deep/down"))).exits(0);
}

#[test]
fn run_shows_the_output_of_the_suite_on_stderr() {
    let ran = project("").truekill(&["run", "broken-add", "--json"]).exits(0);
    assert_eq!(row(&ran.says("not ok 1 - adds").json(), "broken-add")["verdict"], "killed");
}

#[test]
fn passes_gives_a_killed_mutant_that_many_whole_passes() {
    let project = project("");
    let mut command = project.command(&["score", "broken-add", "--json"]);
    let document = Ran::of(command.env("PASSES", "9")).exits(0).json();
    assert!(row(&document, "broken-add")["passes"].as_array().unwrap().len() >= 9);
}

#[test]
fn a_failing_build_command_is_no_kill() {
    let project = project("");
    project.write("truekill.toml", "test = 'sh test.sh'\nbuild = 'sh -n lib.sh'\n");
    project.mutant("syntax", "", "lib.sh", "unused() { echo 7; }", "unused() { echo 7; ");
    let document = project.truekill(&["score", "syntax", "--json"]).exits(3).json();
    assert_eq!(row(&document, "syntax")["verdict"], "unviable");
}

#[test]
fn a_patch_that_does_not_apply_gets_no_verdict_and_the_rest_are_judged() {
    let project = project("Expect: survived\n");
    project.mutant("stale", "", "lib.sh", "gone() { :; }", "gone() { false; }");
    let document = project.truekill(&["score", "--json"]).exits(3).json();
    assert_eq!(row(&document, "stale")["verdict"], "not-applied");
    assert_eq!(row(&document, "broken-add")["verdict"], "killed");
}

#[test]
fn each_profile_gets_its_own_rows_and_environment() {
    let project = project("");
    let config = "test = 'sh gated.sh'\n[profile.blind]\nenv = { BLIND = '1' }\n[profile.seeing]\n";
    let gated = ". ./lib.sh\nif [ -n \"$BLIND\" ]; then echo 1..1; echo 'ok 1 - loads'; else sh test.sh; fi\n";
    project.write("truekill.toml", config).write("gated.sh", gated);
    let args = ["score", "broken-add", "--json", "--profile", "blind", "--profile", "seeing"];
    let document = project.truekill(&args).exits(2).json();
    let rows = document["rows"].as_array().unwrap();
    let verdicts: Vec<_> = rows.iter().map(|row| [&row["profile"], &row["verdict"]]).collect();
    assert_eq!(json!(verdicts), json!([["blind", "survived"], ["seeing", "killed"]]));
}

#[test]
fn a_mistyped_mutant_or_profile_gets_its_near_miss() {
    let project = project("");
    project.truekill(&["score", "broken-ad"]).exits(1).says("`broken-add`");
    project.truekill(&["score", "--profile", "defualt"]).exits(1).says("`default`");
}

#[test]
fn a_test_command_that_does_not_exist_is_refused() {
    let project = project("");
    project.truekill(&["score", "--", "no-such-runner"]).exits(1).says("no-such-runner");
    project.write("truekill.toml", "test = 'no-such-runner --all'\n");
    project.truekill(&["rate"]).exits(1).says("no-such-runner");
    assert_eq!(project.read("lib.sh"), SHELL_LIB);
}

#[test]
fn profile_arguments_are_never_dropped_in_silence() {
    let project = project("");
    project.write("truekill.toml", "test = 'true && sh test.sh'\n[profile.x]\nargs = ['-x']\n");
    project.truekill(&["score"]).exits(1).says("{args}");
}

#[test]
fn a_dry_run_makes_no_pass_and_knows_the_time_once_measured() {
    let project = project("");
    project.write("truekill.toml", "test = 'echo >> ../ran; sh test.sh'\n");
    project
        .truekill(&["score", "--dry-run"])
        .exits(0)
        .prints("at least 5 passes")
        .prints("unknown");
    assert!(!project.outside("ran").exists());
    project.truekill(&["rate", "-n", "1"]).exits(0);
    let plan = project.truekill(&["rate", "-n", "7", "--dry-run", "--json"]).exits(0).json();
    assert_eq!(plan["passes"], 7);
    assert!(plan["seconds_per_pass"].as_f64().unwrap() > 0.0);
}

#[test]
fn out_takes_only_a_new_directory() {
    let project = project("");
    let out = project.outside("archive");
    let args = ["score", "broken-add", "--out", out.to_str().unwrap()];
    project.truekill(&args).exits(0);
    assert!(out.join("events.jsonl").is_file());
    project.truekill(&args).exits(1).says("REFUSING");
}

#[test]
fn an_empty_passes_variable_is_as_good_as_none() {
    let project = project("");
    let mut command = project.command(&["score", "unused", "--json"]);
    let document = Ran::of(command.env("PASSES", "")).exits(2).json();
    assert_eq!(row(&document, "unused")["passes"].as_array().unwrap().len(), 2);
    project.truekill(&["score", "--passes", "0"]).exits(1).says("1 or more");
}

#[test]
fn a_suite_that_is_broken_with_no_mutant_gets_the_blame() {
    let ran = project("").truekill(&["score", "unused", "--", "false"]);
    ran.exits(3).prints("make the test command work with no mutant");
}

#[test]
fn more_passes_are_not_advised_for_killers_whose_names_have_nothing_steady() {
    let project = project("");
    let suite = project.read("test.sh").replace("adds", "1$TRUEKILL_SEED");
    project.write("test.sh", suite.replace("doubles", "2$TRUEKILL_SEED"));
    project.truekill(&["score", "broken-add"]).exits(3).prints("score with --format exit");
    project.truekill(&["score", "broken-add", "--format", "exit"]).exits(0);
}

#[test]
fn a_command_in_quotes_is_told_apart_from_a_misspelt_one() {
    project("").truekill(&["score", "--", "sh test.sh"]).exits(1).says("Leave out the quotes");
}

#[test]
fn results_that_cannot_be_printed_keep_their_finding_and_name_the_archive() {
    let project = project("");
    for (mutant, code) in [("unused", 2), ("broken-add", 3)] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let ran = Ran::of(project.command(&["score", mutant]).stdout(full));
        ran.exits(code).says("the results are only in");
    }
}

#[test]
fn a_test_that_never_passes_is_not_called_flaky() {
    let project = project("");
    project.write("test.sh", project.read("test.sh").replace("\" 8", "\" 9"));
    let ran = project.truekill(&["score", "unused"]).exits(3).prints("always red: doubles: ");
    assert!(!ran.stdout.contains("flaky: "), "{}", ran.stdout);
}

#[test]
fn why_a_run_broke_off_is_said_once_on_a_terminal() {
    let commits = "git commit -q --allow-empty -m moved";
    for (command, when) in [("score", "grep -q 'echo 8' lib.sh"), ("rate", "true")] {
        let project = project("");
        project.write("test.sh", format!("! {when} || {commits}\n{}", project.read("test.sh")));
        let mut shell = project.program("sh");
        let ran = Ran::of(shell.args([
            "-c",
            "exec \"$0\" $1 --isolation in-place 2>&1",
            TRUEKILL,
            command,
        ]))
        .exits(3);
        assert_eq!(ran.stdout.matches("HEAD moved").count(), 1, "{}", ran.stdout);
    }
}

#[test]
fn a_probe_that_breaks_off_keeps_the_runs_that_it_made() {
    let second_commits = "mkdir ../ran || git commit -q --allow-empty -m moved; echo seen";
    let project = Project::with(&[("probes/p.toml", &format!("command = '{second_commits}'"))]);
    project.truekill(&["probe", "p"]).exits(3).prints("1x \"seen\"");
}
