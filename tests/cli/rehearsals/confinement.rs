//! Jobs that write outside their copy, under each mode of isolation.

use std::fs;

use super::*;

const WORK: &str = "mkdir -p outputs; echo 1 >outputs/1";

/// The confining modes that this machine has.
fn modes() -> Vec<&'static str> {
    [("view", *HAS_VIEWS), ("copy", *HAS_LANDLOCK)]
        .into_iter()
        .filter_map(|(mode, works)| works.then_some(mode))
        .collect()
}

/// The document of one drill of a job that does `line` and makes one output.
#[track_caller]
fn run(project: &Project, line: &str, mode: &str, flags: &[&str], exit: i32) -> Value {
    let job = format!("{line}\n{WORK}");
    let first = ["rehearse", "--json", "--expect-outputs", "1", "--isolation", mode];
    let ran = project.truekill(&[&first[..], flags, &["--", "sh", "-c", &job]].concat());
    let document = ran.exits(exit).says(&format!("isolation: {mode}")).json();
    assert_eq!(document["isolation"]["mode"], mode);
    document
}

fn unmet(document: &Value) -> String {
    requirements(&document["rows"][0], Some(false))
}

#[test]
fn a_write_beside_the_copy_fails_in_every_mode() {
    let line = "echo >../kept; mkdir ../folder; echo >../fleeting; rm ../fleeting";
    for mode in modes().into_iter().chain(["in-place"]) {
        let unmet = unmet(&run(&project_of(""), line, mode, &["--drill", "9"], 2));
        assert!(unmet.contains("3 stray writes: ../fleeting, ../folder, ../kept"), "{unmet}");
    }
}

#[test]
fn a_job_cannot_change_the_project_or_files_elsewhere_and_fails_for_trying() {
    for mode in modes() {
        let project = project_of("mine");
        let (script, other) = (project.path("job.sh"), project.outside("other"));
        fs::write(&other, "mine").unwrap();
        let line = format!("echo >{script:?}; rm {other:?}");
        let unmet = unmet(&run(&project, &line, mode, &["--drill", "9"], 2));
        for path in [script, other] {
            assert!(unmet.contains(path.to_str().unwrap()), "{unmet}");
            assert_eq!(fs::read_to_string(path).unwrap(), "mine");
        }
    }
}

#[test]
fn a_write_whose_failure_the_job_hides_is_never_a_pass() {
    for mode in modes() {
        let project = project_of("");
        let (shared, exit) = (project.shared(""), if mode == "view" { 2 } else { 3 });
        let file = project.shared("new");
        for line in [format!("touch {file:?}"), format!("touch {file:?} && rm {file:?}")] {
            let line = format!("({line}) 2>/dev/null");
            run(&project, &line, mode, &["--drill", "9"], exit);
            let watch = ["--drill", "10", "--watch", shared.to_str().unwrap()];
            run(&project, &line, mode, &watch, exit);
            assert!(!file.exists());
        }
    }
}

#[test]
fn a_write_to_a_watched_file_fails_and_is_not_made() {
    for mode in modes() {
        let project = project_of("");
        let ledger = project.outside("ledger");
        fs::write(&ledger, "before").unwrap();
        let flags = ["--drill", "10", "--watch", ledger.to_str().unwrap()];
        let document = run(&project, &format!("echo >{ledger:?}"), mode, &flags, 2);
        assert!(unmet(&document).contains("/ledger"), "{document:#}");
        assert!(document["rows"][0]["notes"].to_string().contains("--writable"), "{document:#}");
        assert_eq!(fs::read_to_string(ledger).unwrap(), "before");
    }
}

#[test]
fn the_home_the_temporary_directory_and_writable_paths_are_no_strays() {
    for mode in modes() {
        let project = project_of("");
        project.write("truekill.toml", SHARING);
        let file = project.shared("kept");
        let line = format!("set -e; echo >$HOME/a; mv $HOME/a $TMPDIR; echo real >{file:?}");
        let document = run(&project, &line, mode, &["--drill", "9"], 3 * i32::from(mode == "copy"));
        assert_eq!(unmet(&document), "");
        assert_eq!(fs::read_to_string(file).unwrap(), "real\n");
    }
}
