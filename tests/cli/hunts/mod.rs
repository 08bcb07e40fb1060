//! `hunt`, and the conditions that it searches.

mod conditions;

use serde_json::{Value, json};

use crate::support::{Project, Ran};

/// A TAP suite whose test `flaky` fails when the shell condition holds.
fn failing_when(condition: &str) -> Project {
    let suite = format!(
        "echo 1..2\necho 'ok 1 - steady'\n\
         if {condition}; then echo 'not ok 2 - flaky'; exit 1; fi\necho 'ok 2 - flaky'\n"
    );
    Project::with(&[("test.sh", &suite), ("truekill.toml", "test = 'sh test.sh'\n")])
}

fn hunt(project: &Project, more: &[&str]) -> Ran {
    project.truekill(&[&["hunt", "-n", "4", "--seed", "1", "--json"], more].concat())
}

/// Runs a command line that truekill has printed.
fn run_printed(project: &Project, line: &Value) -> Ran {
    let words = shell_words::split(line.as_str().unwrap()).unwrap();
    project.truekill(&Vec::from_iter(words[1..].iter().map(String::as_str)))
}

#[test]
fn a_finding_has_its_cause_its_rates_and_a_command_that_proves_the_fix() {
    let project = failing_when("[ \"$LC_ALL\" ]");
    let mut hunting = project.command(&["hunt", "-n", "4", "--seed", "1", "--json"]);
    let document = Ran::of(hunting.env_remove("LC_ALL")).exits(2).json();
    let row = &document["rows"][0];
    assert_eq!(
        json!([document["schema"], row["test"], row["cause"], document["rows"][1]]),
        json!(["truekill/hunt/1", "flaky", "environment", null])
    );
    let counts = ["with", "without"].map(|side| json!([row[side]["failed"], row[side]["ran"]]));
    assert_eq!(counts, [json!([5, 5]), json!([0, 5])]);
    assert_eq!(Vec::from_iter(row["conditions"].as_object().unwrap().keys()), ["locale"]);
    assert!(document["not_tried"].as_array().unwrap().contains(&json!("repeat")));
    for format in ["terminal", "markdown", "html", "junit", "github"] {
        project.truekill(&["report", "--format", format]).exits(0).prints("environment");
    }
    project.truekill(&["report", "--history"]).prints("no test failed in 0 runs");

    run_printed(&project, &row["prove"]).exits(2);
    let config = project.read("truekill.toml") + row["profile"].as_str().unwrap();
    project.write("truekill.toml", config).truekill(&["rate", "-n", "1"]).exits(2);
    project.git(&["checkout", "truekill.toml"]);
    project.write("test.sh", project.read("test.sh").replace("[ \"$LC_ALL\" ]", "false"));
    run_printed(&project, &row["prove"]).exits(0).prints("better now");
}

#[test]
fn a_steady_suite_has_no_finding_and_a_broken_one_no_verdict() {
    assert_eq!(hunt(&failing_when("false"), &["-j", "2"]).exits(0).json()["rows"], json!([]));
    let document = hunt(&failing_when("true"), &[]).exits(3).json();
    assert_eq!(json!([document["rows"], document["always_failing"]]), json!([[], ["flaky"]]));
}

#[test]
fn shards_try_other_seeds_and_merge_into_one_row_for_each_test() {
    let project = failing_when("[ $((TRUEKILL_SEED % 2)) = 0 ]");
    for (shard, out) in [("1/2", "../one"), ("2/2", "../two")] {
        hunt(&project, &["--shard", shard, "--out", out]).exits(2);
    }
    project.truekill(&["merge", "../one", "../two", "--out", "../all"]);
    let rows = project.truekill(&["report", "../all", "--json"]).json()["rows"].take();
    assert_eq!(json!([rows[0]["cause"], rows[1]]), json!(["random", null]));
}

#[test]
fn a_failure_that_does_not_follow_its_seed_gets_no_replay() {
    let ran = crate::rates::flaky_when("[ $n = 2 ]", "").truekill(&["rate", "-n", "3"]).exits(2);
    assert!(!ran.prints("does not follow its seed").stdout.contains("--replay"));
}

#[test]
fn the_tests_of_a_change_or_of_a_file_are_burnt_in() {
    let project = Project::with(&[
        ("Cargo.toml", "[package]\nname = 'p'\nedition = '2021'\n[workspace]\n"),
        (".gitignore", "target\nCargo.lock\n"),
        ("src/lib.rs", "mod other;\n#[test]\nfn old() {}\n"),
        ("src/other.rs", "#[test]\nfn first() {}\n#[test]\nfn second() {}\n"),
    ]);
    let narrowed = |args: &[&str]| {
        let args = [&["rate", "-n", "1", "--json"], args, &["--", "cargo", "test", "--lib"]];
        project.truekill(&args.concat()).exits(0).json()["narrowed"].take()
    };
    assert_eq!(narrowed(&["--since", "HEAD"]), json!([]));
    project.truekill(&["hunt", "--since", "HEAD"]).exits(0).prints("no test was added");
    project.write("src/lib.rs", project.read("src/lib.rs") + "#[test]\nfn new() {}\n");
    assert_eq!(narrowed(&["--since", "HEAD"]), json!(["new"]));
    assert_eq!(narrowed(&["--test", "src/o*.rs"]), json!(["other::first", "other::second"]));
    assert_eq!(narrowed(&["--test", "sec*"]), json!(["other::second"]));
}

/// A JUnit file of one test on that day of January 2020.
fn import(project: &Project, day: u32, failures: &[bool]) {
    let mut args = vec!["import".to_owned()];
    for (second, failed) in failures.iter().enumerate() {
        let failure = if *failed { "<failure message='x'/>" } else { "" };
        let report = format!(
            "<testsuite timestamp='2020-01-{day:02}T10:00:{second:02}'>\
             <testcase name='a'>{failure}</testcase></testsuite>"
        );
        args.push(format!("{day}-{second}.xml"));
        project.write(&args[second + 1], report);
    }
    project.truekill(&Vec::from_iter(args.iter().map(String::as_str)));
}

#[test]
fn history_dates_imports_counts_each_once_and_shows_where_a_rate_changed() {
    let project = Project::shell();
    import(&project, 9, &[false; 8]);
    import(&project, 2, &[true; 6]);
    import(&project, 2, &[true; 6]);
    let history = project.truekill(&["report", "--history", "--json"]).json();
    let test = &history["tests"][0];
    assert_eq!(json!([history["runs"], test["failed"], test["ran"]]), json!([14, 0, 8]));
    project.truekill(&["report", "--history"]).prints("on 2020-01-09, from 6 of 6");
}

#[test]
fn a_new_test_that_fails_is_a_regression_and_advice_asks_for_more_runs_than_were_made() {
    let project = Project::shell();
    for (side, result, tests) in [("a", "ok", 8), ("b", "not ok", 9)] {
        let lines = String::from_iter((1..=tests).map(|n| format!("{result} {n} - t{n}\n")));
        let logs = [1, 2, 3, 4, 5].map(|run| format!("{side}{run}.log"));
        for log in &logs {
            project.write(log, format!("1..{tests}\n{lines}"));
        }
        let logs = logs.each_ref().map(String::as_str);
        project.truekill(&[&["import", "--out", side][..], &logs].concat());
    }
    let compared = project.truekill(&["compare", "a", "b", "--json"]).exits(2).json();
    assert_eq!(compared["regressed"], json!(["(suite)", "t9"]));
    assert_eq!(compared["rows"][1]["rate"]["runs_to_settle"], 10);
}
