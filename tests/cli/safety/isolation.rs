//! No pass can harm the user's files, reach the next pass, or leak.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::scene::{PRISTINE_LINE, Run, lingering, meeting_the_mutant, mode, project};
use crate::support::{Project, Ran, row};

/// In place, none of this is promised.
fn private(project: Project) -> Project {
    project.write("truekill.toml", project.read("truekill.toml").replace("in-place", "auto"));
    project.commit();
    project
}

fn with_prelude(script: &str) -> Project {
    let project = project();
    project.write("test.sh", format!("{script}\n{}", project.read("test.sh")));
    private(project)
}

#[test]
fn a_run_says_and_records_its_mode() {
    let project = project();
    let ran = project.truekill(&["score", "--json"]).exits(0);
    let isolation = ran.json()["isolation"].take();
    let used = isolation["mode"].as_str().unwrap();
    let expected = std::env::var("TRUEKILL_TEST_EXPECTED").unwrap_or(mode());
    assert!(used == expected || (expected == "auto" && ["view", "copy"].contains(&used)), "{used}");
    ran.says(&format!("isolation: {used} ({})", isolation["why"].as_str().unwrap()));
    assert_eq!(project.truekill(&["report", "--json"]).json()["isolation"], isolation);
    let rate = project.truekill(&["rate", "-n", "1", "--json", "--", "touch", "made"]).json();
    assert!(rate["isolation"].is_null() && project.path("made").exists());
}

#[test]
fn a_mutant_that_deletes_all_it_can_reach_costs_nothing() {
    let project = private(meeting_the_mutant("sh \"$OUT/wreck\" 2> /dev/null"));
    let (home, root) = (project.outside("home"), project.root.display());
    let wreck = format!(
        "git add -A; git commit -qm wreck; git -C '{root}' branch made; echo > '{root}/notes'
         rm -rf '{root}'/* '{root}/.git/index' '{root}/.git/objects' \"$HOME/photo\" '{}'",
        project.outside("beside").display()
    );
    fs::write(project.shared("wreck"), wreck).unwrap();
    project.write("notes", "old").write(".gitignore", "ignored").commit();
    let files = ["notes", "untracked", "ignored", "../home/photo", "../beside"];
    for file in files {
        project.write(file, "mine");
    }
    let state = || ["status", "for-each-ref", "fsck"].map(|command| project.git(&[command]));
    let before = state();
    Ran::of(project.command(&["score"]).env("HOME", &home)).exits(0).prints("killed");
    assert!(project.shared("met").exists());
    assert_eq!(
        (files.map(|file| project.read(file)), state()),
        (["mine"; 5].map(String::from), before)
    );
}

#[test]
fn the_user_may_edit_stage_and_commit_during_a_run() {
    let project = private(lingering());
    let run = Run::held(&project, &["score"]);
    project.write("test.sh", "exit 0").write("new", "").commit();
    assert!(project.git(&["show", "HEAD:lib.sh"]).contains(PRISTINE_LINE));
    project.write("lib.sh", "mine");
    run.release().exits(0).prints("1 killed");
    assert_eq!(project.read("lib.sh"), "mine");
}

#[test]
fn no_pass_finds_what_another_left_in_the_tree_or_the_temporary_directory() {
    let project = with_prelude("mkdir work \"$TMPDIR/work\" && git tag once || exit 9");
    let temporary = project.outside("tmp");
    fs::create_dir(&temporary).unwrap();
    for args in [&["score"][..], &["score", "-j", "2"], &["rate", "-n", "4", "-j", "2"]] {
        Ran::of(project.command(args).env("TMPDIR", &temporary)).exits(0);
        assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
    }
    assert!(!project.path("work").exists());
}

#[test]
fn a_test_that_wants_a_clean_work_tree_kills_no_comment() {
    let project = with_prelude("git diff --quiet HEAD && [ -z \"$(git status -s)\" ] || exit 9");
    project
        .mutant("comment", "", "lib.sh", PRISTINE_LINE, &format!("{PRISTINE_LINE} # sums"))
        .commit();
    let document = project.truekill(&["score", "--json"]).exits(2).json();
    let verdicts = ["comment", "minus"].map(|name| &row(&document, name)["verdict"]);
    assert_eq!(json!(verdicts), json!(["survived", "killed"]));
}

#[test]
fn passes_write_to_no_file_of_ci() {
    let project = project();
    project.write(
        "test.sh",
        format!("echo noise >> $GITHUB_STEP_SUMMARY\n{}", project.read("test.sh")),
    );
    let summary = project.shared("summary");
    Ran::of(project.command(&["score"]).env("GITHUB_STEP_SUMMARY", &summary)).exits(0);
    assert!(!fs::read_to_string(summary).unwrap_or_default().contains("noise"));
}

#[test]
fn what_is_kept_is_closed_to_other_users() {
    let project = private(project());
    project.truekill(&["score"]).exits(0);
    let kept = fs::metadata(project.path(".git/truekill")).unwrap();
    assert_eq!(kept.permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_denied_write_is_named_with_the_setting_that_allows_it() {
    let project = with_prelude("echo > \"$DATA/file\" || exit 9");
    let data = project.outside("data");
    fs::create_dir(&data).unwrap();
    let score = |more: &[&str]| {
        Ran::of(project.command(&["score", "--isolation", "copy"]).args(more).env("DATA", &data))
    };
    score(&[]).exits(3).prints("data/file: Permission denied").prints("--writable");
    assert!(!data.join("file").exists());
    score(&["--writable", "../data"]).exits(0);
    assert!(data.join("file").exists());
    score(&["--writable", "../absent"]).exits(1).says("cannot find the writable path");
}

#[test]
fn a_target_in_a_writable_path_is_refused() {
    let project = private(project());
    project
        .truekill(&["score", "--writable", "lib.sh"])
        .exits(1)
        .says("lib.sh is in the writable path");
    project.truekill(&["score", "--writable", "."]).exits(1).says("cannot be writable as a whole");
}

#[test]
fn a_report_at_an_absolute_path_is_read_where_the_pass_wrote_it() {
    let project = private(project());
    let report = project.shared("report.xml");
    let suite = "sh test.sh || body='<failure/>'\n\
                 echo \"<testsuite><testcase name='all'>$body</testcase></testsuite>\" > $1";
    let config = format!("junit = '{}'\n{}", report.display(), project.read("truekill.toml"));
    project.write("junit.sh", suite).write("truekill.toml", config);
    let args = ["score", "--json", "--", "sh", "junit.sh", report.to_str().unwrap()];
    assert_eq!(project.truekill(&args).json()["rows"][0]["killed_by"], json!(["all"]));
}

#[test]
fn a_script_mutant_can_write_only_its_copy_of_the_target() {
    let project = private(project());
    let script = "# Target: lib.sh\nrm -f \"$TRUEKILL_ROOT/test.sh\"\nsed -i 's/ + / - /' \"$1\"\n";
    project.write("mutants/wild.sh", script).commit();
    project.truekill(&["list"]).exits(0);
    project.truekill(&["score", "wild"]).exits(0).prints("killed");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_rename_that_a_view_refuses_neither_kills_nor_blocks() {
    let project = with_prelude("");
    let rename =
        "#include <stdio.h>\nint main() { return rename(\"data\", \"moved\") && (perror(0), 1); }";
    project.write("../rename.c", rename).write("data/file", "");
    Ran::of(project.program("cc").args(["../rename.c", "-o", "../shared/rename"])).exits(0);
    let renaming = format!("{PRISTINE_LINE}; {} || exit 9", project.shared("rename").display());
    project.mutant("renames", "", "lib.sh", PRISTINE_LINE, &renaming).commit();
    let args = ["score", "renames", "--json", "--isolation", "auto", "--out", "../archive"];
    let document = project.truekill(&args).exits(2).json();
    assert_eq!(
        json!([document["rows"][0]["verdict"], document["isolation"]["mode"]]),
        json!(["survived", "copy"])
    );
}

#[test]
fn a_tests_output_in_a_build_folder_or_named_like_an_object_hides_no_kill() {
    let project = with_prelude(
        ". ./lib.sh; save; ls build/saved saved.o build/generated/a > /dev/null || exit 9",
    );
    project.write(".gitignore", "build\n").write("build/CMakeCache.txt", "").write("Makefile", "");
    let files = ["build/saved", "saved.o", "build/generated/a"];
    let save = format!("save() {{ mkdir -p build/generated; touch {}; }}", files.join(" "));
    project.write("lib.sh", format!("{}{save}\n", project.read("lib.sh")));
    for (file, name) in files.iter().zip(["a", "b", "c"]) {
        project.mutant(name, "", "lib.sh", &save, &save.replace(&format!(" {file}"), ""));
    }
    project.commit().truekill(&["score"]).exits(0).prints("4 killed");
}

#[test]
fn the_trees_own_path_in_the_command_or_an_environments_script_leads_to_the_mutant() {
    let project = private(project());
    let root = project.root.display();
    project.write(".gitignore", ".venv").commit();
    project.write(".venv/bin/run", format!("cd '{root}' && sh test.sh"));
    let script = format!("{root}/.venv/bin/run");
    project.truekill(&["score", "--", "sh", &script]).exits(0).prints("1 killed");
}

#[test]
fn a_copy_refuses_a_writable_path_that_holds_the_work_tree() {
    let args = ["score", "--isolation", "copy", "--writable", ".."];
    project().truekill(&args).exits(1).says("holds the work tree");
}

#[test]
fn a_build_from_when_the_clock_was_fast_is_made_again() {
    let project = with_prelude("[ built -nt lib.sh ] || cp lib.sh built");
    project.write("test.sh", project.read("test.sh").replace("./lib.sh", "./built"));
    project.write(".gitignore", "built").commit().write("built", project.read("lib.sh"));
    let tomorrow = std::time::SystemTime::now() + std::time::Duration::from_secs(86_400);
    fs::File::open(project.path("built")).unwrap().set_modified(tomorrow).unwrap();
    project.truekill(&["score"]).exits(0).prints("1 killed");
}
