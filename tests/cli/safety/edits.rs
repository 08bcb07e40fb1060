//! Uncommitted work, and a user who edits, stashes, commits or switches branch in mid-run.

use super::scene::{MUTANT_LINE, assert_untouched, in_place, meeting_the_mutant, project};
use crate::support::{Project, Ran, SHELL_LIB};

/// Scores, and asserts that the run broke off with no verdict on the mutant.
fn voided(project: &Project, args: &[&str]) -> Ran {
    let ran = project.truekill(&[&["score", "--json"], args].concat()).exits(3);
    for row in ran.json()["rows"].as_array().unwrap() {
        assert!(row["verdict"] != "killed" && row["verdict"] != "survived", "{row}");
    }
    ran
}

fn pristine_copy(project: &Project) -> String {
    let status = project.truekill(&["status", "--json"]).exits(0).json();
    assert_eq!(status["journal"][0]["found"], "edited");
    std::fs::read_to_string(status["journal"][0]["pristine_copy"].as_str().unwrap()).unwrap()
}

#[test]
fn a_dirty_target_is_refused_staged_or_not_and_comes_back_dirty_when_allowed() {
    let project = project();
    let dirty = format!("{SHELL_LIB}# mine\n");
    project.write("lib.sh", &dirty);
    for _ in ["unstaged", "staged"] {
        let ran = project.truekill(&["score"]).exits(1);
        assert!(ran.stderr.lines().any(|line| line.starts_with("REFUSING: lib.sh")), "{ran:?}");
        project.git(&["add", "lib.sh"]);
    }
    project.truekill(&["score", "--allow-dirty"]).exits(0).prints("killed");
    assert_eq!(project.read("lib.sh"), dirty);
}

#[test]
fn an_edit_over_the_mutant_is_kept_and_blocks_runs_until_it_is_accepted() {
    let project = in_place(meeting_the_mutant("echo '# mine' >> lib.sh"));
    voided(&project, &[]).says("lib.sh was edited").says("0.pristine");
    let edited = project.read("lib.sh");
    assert!(edited.contains(MUTANT_LINE) && edited.ends_with("# mine\n"));
    for command in [&["score", "--allow-dirty"][..], &["rate", "-n", "1"], &["recover"]] {
        project.truekill(command).exits(1).says("REFUSING: lib.sh was edited");
    }
    assert_eq!((project.read("lib.sh"), pristine_copy(&project)), (edited, SHELL_LIB.into()));

    let mended = format!("{SHELL_LIB}# mine\n");
    project.write("lib.sh", &mended);
    let kept = project.truekill(&["recover", "--keep", "--json"]).exits(0).json();
    let copy = kept["kept"][0]["pristine_copy"].as_str().unwrap();
    assert_eq!(std::fs::read_to_string(copy).unwrap(), SHELL_LIB);
    project.truekill(&["score", "--allow-dirty"]).exits(0);
    assert_eq!(project.read("lib.sh"), mended);
}

#[test]
fn a_checkout_of_the_target_gives_no_false_survivor() {
    let project = in_place(meeting_the_mutant("git checkout -q lib.sh"));
    voided(&project, &[]).says("lib.sh changed during the pass");
    assert_untouched(&project);
}

#[test]
fn a_stash_voids_the_pass_even_if_it_is_popped() {
    for action in ["git stash -q", "git stash -q && git stash pop -q"] {
        let project = in_place(meeting_the_mutant(action));
        voided(&project, &[]).says("stash made meanwhile may hold the mutant");
        assert_untouched(&project);
    }
}

#[test]
fn a_commit_of_the_mutant_is_warned_of_and_shows_as_a_change() {
    let project = in_place(meeting_the_mutant("git commit -qam Oops"));
    voided(&project, &[]).says("HEAD moved").says("may hold the mutant");
    assert_eq!(project.read("lib.sh"), SHELL_LIB);
    assert_eq!(project.git(&["status", "--porcelain"]), " M lib.sh");
}

#[test]
fn another_branchs_file_is_left_alone_and_blocks_nothing() {
    let project = in_place(meeting_the_mutant("git checkout -qf other"));
    let theirs = format!("# other\n{SHELL_LIB}");
    project.git(&["checkout", "-qb", "other"]);
    project.write("lib.sh", &theirs).commit();
    project.git(&["checkout", "-q", "main"]);
    voided(&project, &[]).says("HEAD moved");
    assert_eq!(project.read("lib.sh"), theirs);
    project.truekill(&["score"]).exits(0).says("kept lib.sh as it is");
}

#[test]
fn uncommitted_work_that_a_reset_would_lose_stays_in_the_journal() {
    let project = in_place(meeting_the_mutant("git reset -q --hard"));
    let dirty = format!("{SHELL_LIB}# mine\n");
    project.write("lib.sh", &dirty);
    voided(&project, &["--allow-dirty"]);
    assert_eq!(pristine_copy(&project), dirty);
}

#[test]
fn another_tracked_file_that_changes_is_reported() {
    let project = in_place(meeting_the_mutant("echo changed > notes"));
    project.write("notes", "").commit();
    project.truekill(&["score"]).exits(0).prints("changed during the run: notes");
}
