//! Signals and a full disk, in mid-pass and at each call that changes a file.

use std::path::PathBuf;
use std::process::Command;

use rustix::process::Signal;

use super::scene::{
    MUTANT_LINE, Run, assert_untouched, in_place, lingering, mode, processes, project, state,
};
use crate::support::{Project, Ran, SHELL_LIB, wait_until};

#[test]
fn sigkill_mid_pass_restores_the_target_and_ends_the_suite_and_the_load() {
    let project = in_place(lingering());
    let run = Run::held(&project, &["score", "--load", "1"]);
    assert!(project.read("lib.sh").contains(MUTANT_LINE));
    run.kill_with(&[]).says("restored lib.sh");
    assert_untouched(&project);
    assert!(!project.path(".git/truekill.lock").exists());
}

#[test]
fn after_sigkill_of_the_guardian_too_the_next_command_restores() {
    let project = in_place(lingering());
    Run::held(&project, &["score"]).kill_with(&["guardian"]);
    assert!(project.read("lib.sh").contains(MUTANT_LINE));
    project.truekill(&["score"]).exits(0).says("restored lib.sh").prints("killed");
    assert_untouched(&project);
}

#[test]
fn after_sigkill_of_every_helper_the_next_command_ends_the_suite() {
    for args in [&["score"][..], &["score", "--jobs", "2"]] {
        let project = lingering();
        Run::held(&project, args).kill_with(&["guardian", "supervisor"]);
        assert!(processes(&project).iter().any(|(_, line)| line.contains("sleep 1000")));
        project.truekill(&["recover"]).exits(0).prints("left by a run that died");
        assert_untouched(&project);
    }
}

#[test]
fn an_interrupt_restores_and_exits_with_its_signal() {
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let project = lingering();
        let run = Run::held(&project, &["score"]);
        run.signal(signal);
        run.finish().exits(code);
        assert_untouched(&project);
        assert!(!project.path(".git/truekill.lock").exists());
    }
}

/// A project with a mutant of two files, and the library that injects faults.
struct Faulty {
    project: Project,
    library: PathBuf,
}

impl Faulty {
    fn new() -> Self {
        let project = project();
        let second = "--- a/other\n+++ b/other\n@@\n-old\n+much newer\n";
        project.write("mutants/minus.patch", project.read("mutants/minus.patch") + second);
        project.write("other", "old\n").commit();
        let (source, library) = (project.outside("faults.c"), project.outside("faults.so"));
        std::fs::write(&source, include_str!("faults.c")).unwrap();
        let mut compile = project.program("cc");
        Ran::of(compile.args(["-shared", "-fPIC", "-o"]).args([&library, &source]).arg("-ldl"))
            .exits(0);
        Self { project, library }
    }

    fn command(&self, args: &[&str], call: usize) -> Command {
        let mut command = self.project.command(args);
        command.env("LD_PRELOAD", &self.library).env("FAULT_AT", call.to_string());
        command
    }

    /// Stops truekill before each call of `check`, which makes one swap, and before a sample of
    /// those of `score`. `strike` ends it there.
    fn at_many_points(&self, strike: impl Fn(Run, &Project)) {
        for (command, step) in [("check", 1), ("score", 13)] {
            let mut mutated = 0;
            for call in (1..).step_by(step) {
                let mut run = Run::of(&self.project, &mut self.command(&[command], call));
                wait_until("a stop", || state(run.pid) == Some('T') || run.is_over());
                if run.is_over() {
                    run.finish().exits(0);
                    break;
                }
                eprintln!("{command}, at call {call}");
                mutated += usize::from(self.project.read("lib.sh") != SHELL_LIB);
                strike(run, &self.project);
                assert_untouched(&self.project);
            }
            let is_in_place = command == "check" || mode() == "in-place";
            assert_eq!(
                mutated > 0,
                is_in_place,
                "{command} met the mutant in place {mutated} times"
            );
        }
    }
}

#[test]
fn sigkill_at_any_point_is_undone_at_once() {
    Faulty::new().at_many_points(|run, _| drop(run.kill_with(&[])));
}

#[test]
fn sigkill_with_the_guardian_at_any_point_is_undone_by_the_next_command() {
    Faulty::new().at_many_points(|run, project| {
        run.kill_with(&["guardian"]);
        project.truekill(&["recover"]).exits(0);
    });
}

#[test]
fn ctrl_c_at_any_point_leaves_the_tree_untouched() {
    Faulty::new().at_many_points(|run, _| {
        run.signal(Signal::INT);
        run.signal(Signal::CONT);
        let ran = run.finish();
        // Once all is measured, there is nothing left to interrupt.
        assert!(matches!(ran.code, Some(130 | 0)), "{ran:?}");
    });
}

#[test]
fn a_disk_that_fills_at_any_write_is_named_and_costs_no_byte() {
    let faulty = Faulty::new();
    for (command, step) in [("check", 1), ("score", 3)] {
        for call in (1..).step_by(step) {
            let ran = Ran::of(faulty.command(&[command], call).env("FAULT_FULL", "1"));
            assert_untouched(&faulty.project);
            if ran.code == Some(0) {
                assert!(call > 5, "the disk never seemed full");
                break;
            }
            assert!(matches!(ran.code, Some(1 | 3)), "{ran:?}");
            ran.says("No space left on device");
        }
    }
}
