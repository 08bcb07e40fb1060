//! What makes a score pass or fail.

use super::project;

#[test]
fn a_known_survivor_that_dies_is_a_finding() {
    let project = project("Expect: survived\n");
    let patch = project.read("mutants/broken-add.patch");
    project.write("mutants/broken-add.patch", format!("Expect: survived\n{patch}"));
    project.truekill(&["score"]).exits(2).prints("1 known survivor killed");
}

#[test]
fn min_score_is_a_floor_in_percent() {
    let project = project("");
    project.truekill(&["score", "--min-score", "50"]).exits(0);
    project.truekill(&["score", "--min-score", "51%"]).exits(2).prints("under the floor");
    project.truekill(&["score", "--min-score", "0.8"]).exits(1).says("write 80");
}

#[test]
fn a_baseline_lets_only_its_own_survivors_pass() {
    let project = project("");
    let baseline = project.outside("baseline");
    let baseline = baseline.to_str().unwrap();
    project.truekill(&["score", "--out", baseline]).exits(2);
    project.truekill(&["score", "--baseline", baseline]).exits(0).prints("also in the baseline");
    project.mutant("newer", "", "lib.sh", "unused() { echo 7; }", "unused() { echo 9; }");
    project.truekill(&["score", "--baseline", baseline]).exits(2).prints("1 new survivor");
}
