//! `rate --against`.

use serde_json::json;

use crate::support::{Project, SHELL_LIB};

/// `add` is wrong at HEAD, and fixed in the working tree.
fn fixed_since_head(project: &Project) {
    project.write("lib.sh", SHELL_LIB.replace('+', "-")).commit().write("lib.sh", SHELL_LIB);
}

#[test]
fn red_before_the_fix_and_green_after_it_is_one_command() {
    let project = Project::shell();
    fixed_since_head(&project);
    let args = ["rate", "-n", "6", "--against", "HEAD", "--json"];
    let document = project.truekill(&args).exits(0).json();
    assert_eq!(json!([document["rows"][0]["red"], document["rows"][1]["red"]]), json!([6, 0]));
    let test = &document["contrasts"][0]["tests"][0];
    assert_eq!(json!([test["name"], test["differs"]]), json!(["adds", true]));
    assert_eq!(project.read("lib.sh"), SHELL_LIB);
}

#[test]
fn a_copy_that_runs_the_originals_code_is_caught_by_the_canary() {
    let project = Project::shell();
    let absolute =
        project.read("test.sh").replace("./lib.sh", project.path("lib.sh").to_str().unwrap());
    project.write("test.sh", absolute);
    fixed_since_head(&project);
    let ran =
        project.truekill(&["rate", "--against", "HEAD", "--isolation", "copy", "--json"]).exits(3);
    assert_eq!(ran.says("does not load the code of").json()["rows"][0]["runs"], 0);
}

#[test]
fn an_unknown_revision_is_named() {
    Project::shell().truekill(&["rate", "--against", "nowhere"]).exits(1).says("nowhere");
}

#[test]
fn a_red_run_of_the_other_revision_does_not_end_the_search_for_one() {
    let project = Project::shell();
    fixed_since_head(&project);
    let args = ["rate", "--until-red", "-n", "3", "--against", "HEAD", "--json"];
    assert_eq!(project.truekill(&args).exits(0).json()["rows"][1]["strip"], "...");
}
