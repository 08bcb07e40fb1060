//! `--resume`.

use std::fs;

use crate::scoring::project;
use crate::support::{Project, SHARING, row};

/// Logs each pass's target in `../seen`, and interrupts truekill once, when `condition` holds.
fn interrupting_once(condition: &str) -> Project {
    let project = project("Expect: survived\n");
    let script = format!(
        "cat lib.sh >> ../shared/seen; echo >> ../shared/runs\n\
         if {condition} && mkdir ../shared/interrupted 2> /dev/null; then kill -INT $(cat ../shared/pid); sleep 600; fi\n\
         exec sh test.sh\n"
    );
    project
        .write("wrapped.sh", script)
        .write("truekill.toml", format!("test = 'sh wrapped.sh'\n{SHARING}"))
        .commit();
    project
}

fn interrupted(project: &Project, args: &str) {
    let line = format!("echo $$ > ../shared/pid; exec \"$0\" {args}");
    let mut command = project.program("sh");
    crate::support::Ran::of(command.args(["-c", &line, crate::support::TRUEKILL])).exits(130);
}

#[test]
fn a_resumed_score_repeats_no_finished_mutant() {
    let project = interrupting_once("[ $(sort -u ../shared/seen | wc -l) -gt 6 ]");
    for name in ["w", "x", "y", "z"] {
        let new = format!("double() {{ echo {name}; }}");
        project.mutant(name, "", "lib.sh", "double() { echo $(($1 * 2)); }", &new);
    }
    interrupted(&project, "score");
    let before = project.truekill(&["report", "--format", "json"]).json();
    assert_eq!(before["complete"], false);
    fs::remove_file(project.shared("seen")).unwrap();

    let after = project.truekill(&["score", "--resume", "--json"]).exits(0).json();
    let seen = fs::read_to_string(project.shared("seen")).unwrap();
    let chains = project.path(after["archive"].as_str().unwrap()).join("chains");
    let earlier = fs::read_dir(chains).unwrap().next().unwrap().unwrap().file_name();
    let earlier = earlier.to_str().unwrap();
    let marks = [("broken-add", "$1 - $2"), ("unused", "echo 8"), ("w", "echo w"), ("z", "echo z")];
    for (name, mark) in marks {
        let was_finished = row(&before, name)["verdict"] != "unproven";
        assert_eq!(seen.contains(mark), !was_finished, "{name}");
        assert_eq!(row(&after, name)["carried_from"] == earlier, was_finished, "{name}");
    }
    assert_ne!(before["totals"]["verdicts"]["unproven"], 6);
    assert_eq!(after["totals"]["verdicts"], serde_json::json!({"killed": 5, "survived": 1}));
}

#[test]
fn a_resumed_rate_makes_only_the_missing_runs() {
    let project = interrupting_once("[ $(wc -l < ../shared/runs) = 4 ]");
    interrupted(&project, "rate -n 10");
    let document = project.truekill(&["rate", "-n", "10", "--resume", "--json"]).exits(0).json();
    assert_eq!(document["rows"][0]["strip"], "..........");
    assert_eq!(fs::read(project.shared("runs")).unwrap().len(), 11);
}

#[test]
fn resume_refuses_a_changed_tree_or_changed_settings() {
    let project = project("");
    project.truekill(&["rate", "--resume"]).exits(1).says("no earlier rate");
    project.truekill(&["rate", "-n", "1"]).exits(0);
    project.truekill(&["rate", "-n", "2", "--resume"]).exits(1).says("settings have changed");
    project.write("test.sh", project.read("test.sh") + "\n");
    project.truekill(&["rate", "-n", "1", "--resume"]).exits(1).says("REFUSING").says("test.sh");
}

#[test]
fn what_a_budget_left_unproven_is_judged_on_resuming() {
    let project = project("Expect: survived\n");
    project.truekill(&["score", "--budget", "1ms"]).exits(3).prints("budget");
    project.truekill(&["score", "--resume"]).exits(0).prints("broken-add  killed");
}
