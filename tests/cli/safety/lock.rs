//! One run at a time in a work tree.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use rustix::process::Signal;

use super::scene::{MUTANT_LINE, Run, assert_untouched, in_place, lingering, project};
use crate::support::{Project, Ran};

#[test]
fn a_live_holder_is_named_and_its_mutant_is_left_in_place() {
    let project = in_place(lingering());
    let run = Run::held(&project, &["score"]);
    let pid = run.pid.as_raw_nonzero().get();
    for command in ["score", "rate", "check", "recover"] {
        project.truekill(&[command]).exits(1).says("REFUSING").says(&format!("pid {pid}"));
    }
    let status = project.truekill(&["status", "--json"]).exits(0).json();
    assert_eq!(status["lock"]["state"], "held");
    assert_eq!(status["lock"]["holder"]["pid"], pid);
    assert_eq!(status["journal"][0]["found"], "mutant");
    assert!(project.read("lib.sh").contains(MUTANT_LINE));
    run.release().exits(0);
    assert_untouched(&project);
}

#[test]
fn a_waiting_run_goes_on_when_the_holder_ends_and_can_be_interrupted() {
    let project = lingering();
    let holder = Run::held(&project, &["score"]);
    let waiter = || {
        let mut command = project.command(&["score", "--wait"]);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().contains("waiting for")));
        child
    };
    let (mut patient, mut impatient) = (waiter(), waiter());
    rustix::process::kill_process(rustix::process::Pid::from_child(&impatient), Signal::INT)
        .unwrap();
    assert_eq!(impatient.wait().unwrap().code(), Some(130));
    holder.release().exits(0);
    assert_eq!(patient.wait().unwrap().code(), Some(0));
    assert_untouched(&project);
}

#[test]
fn exactly_one_contender_takes_over_from_a_dead_holder() {
    let project = in_place(lingering());
    Run::held(&project, &["score"]).kill_with(&["guardian"]);
    let runs: Vec<_> =
        (0..6).map(|_| Run::of(&project, &mut project.command(&["recover"]))).collect();
    let printed = runs.into_iter().map(|run| run.finish().exits(0).stdout);
    assert_eq!(printed.filter(|text| text.contains("restored lib.sh")).count(), 1);
    assert_untouched(&project);
}

#[test]
fn a_lock_without_an_owner_is_stale() {
    let project = project();
    std::fs::create_dir(project.path(".git/truekill.lock")).unwrap();
    project.truekill(&["status"]).exits(0).prints("truekill recover");
    project.truekill(&["check"]).exits(0);
    project
        .truekill(&["status"])
        .exits(0)
        .prints("ready")
        .prints("sh test.sh (from truekill.toml)");
}

#[test]
fn recovering_a_copy_of_a_locked_repository_spares_the_run_in_the_original() {
    let (project, copy) = (in_place(lingering()), Project::bare_directory());
    let run = Run::held(&project, &["score"]);
    Ran::of(project.program("cp").args(["-a", "."]).arg(&copy.root)).exits(0);
    copy.truekill(&["recover"]).exits(0).prints("restored lib.sh");
    assert_untouched(&copy);
    run.release().exits(0);
}

#[test]
fn a_run_with_jobs_leaves_the_work_tree_free_and_pristine() {
    let project = lingering();
    let run = Run::held(&project, &["score", "--jobs", "2"]);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    project.truekill(&["score"]).exits(0);
    run.release().exits(0);
    assert_untouched(&project);
}
