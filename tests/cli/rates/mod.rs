//! `rate`.

mod against;
mod diagnose;

use serde_json::json;

use crate::support::Project;

/// A TAP suite whose test `flaky` fails when the shell condition holds. `$n` counts the runs.
pub fn flaky_when(condition: &str, config: &str) -> Project {
    let suite = format!(
        "echo >> ../runs; n=$(wc -l < ../runs)\necho 1..2\necho 'ok 1 - steady'\n\
         if {condition}; then echo 'not ok 2 - flaky'; exit 1; fi\necho 'ok 2 - flaky'\n"
    );
    Project::with(&[
        ("test.sh", &suite),
        ("truekill.toml", &format!("test = 'sh test.sh'\n{config}")),
    ])
}

#[test]
fn two_red_runs_in_a_hundred_get_their_exact_interval() {
    let project = flaky_when("[ $n = 10 ] || [ $n = 11 ]", "");
    let document = project.truekill(&["rate", "-n", "100", "--json"]).exits(2).json();
    let row = &document["rows"][0];
    assert_eq!(
        json!([row["runs"], row["red"], row["no_result"], row["rate"]]),
        json!([100, 2, 0, 0.02])
    );
    assert!((row["interval"][0].as_f64().unwrap() - 0.00243).abs() < 1e-5);
    assert!((row["interval"][1].as_f64().unwrap() - 0.07038).abs() < 1e-5);
    let test = &row["tests"][0];
    assert_eq!(json!([test["name"], test["failed"], test["ran"]]), json!(["flaky", 2, 100]));
    assert!(row["strip"].as_str().unwrap().starts_with(".........XX."));
    let banner = "== rate default: 2 of 100 runs red (0.2% to 7.0%) ==";
    project.truekill(&["report"]).prints(banner);
}

#[test]
fn every_profile_runs_once_in_each_round() {
    let config = "[profile.a]\nenv = { P = 'a' }\n[profile.b]\nenv = { P = 'b' }\n";
    let project = flaky_when("! echo $P >> ../order", config);
    project
        .truekill(&["rate", "-n", "12", "--seed", "1"])
        .exits(0)
        .prints("rate a:")
        .prints("rate b:");
    let order = std::fs::read_to_string(project.outside("order")).unwrap().replace('\n', "");
    let mut rounds: Vec<&[u8]> = order.as_bytes().chunks(2).collect();
    assert_eq!(rounds.len(), 12);
    rounds.sort();
    rounds.dedup();
    assert_eq!(rounds, [b"ab", b"ba"]);
}

#[test]
fn rule_out_makes_the_runs_that_its_bound_needs() {
    let args = ["rate", "--rule-out", "0.1", "--json"];
    let row = &flaky_when("false", "").truekill(&args).exits(0).json()["rows"][0];
    assert_eq!(row["runs"], 29);
    assert!((row["upper_bound"].as_f64().unwrap() - 0.09814).abs() < 1e-4);
}

#[test]
fn until_red_and_for_stop_as_they_say_and_give_no_interval() {
    let project = flaky_when("[ $n = 4 ]", "");
    let row = &project.truekill(&["rate", "--until-red", "--json"]).exits(2).json()["rows"][0];
    assert_eq!(json!([row["strip"], row["interval"]]), json!(["...X", null]));
    let row =
        &project.truekill(&["rate", "--until-red", "-n", "3", "--json"]).exits(0).json()["rows"][0];
    assert_eq!(row["runs"], 3);
    let row = &project.truekill(&["rate", "--for", "20ms", "--json"]).exits(0).json()["rows"][0];
    assert!(row["runs"].as_u64().unwrap() >= 1 && row["interval"].is_null());
}

#[test]
fn until_red_gives_up_on_a_suite_that_measures_nothing() {
    let args = ["rate", "--until-red", "--format", "tap", "--json", "--", "echo", "1..0"];
    let row = &flaky_when("false", "").truekill(&args).exits(3).json()["rows"][0];
    assert_eq!(json!([row["red"], row["no_result"], row["rate"]]), json!([0, 5, null]));
}

#[test]
fn a_known_flake_is_tolerated_until_it_is_shown_to_be_worse() {
    let listed = "[flaky]\nflaky = 0.05\n";
    flaky_when("[ $n = 3 ]", listed).truekill(&["rate"]).exits(0).prints("tolerated");
    flaky_when("[ $n -gt 10 ]", listed).truekill(&["rate"]).exits(2).prints("over its listed");
}

#[test]
fn expect_red_turns_the_check_round() {
    let project = flaky_when("[ $n = 2 ]", "");
    project.truekill(&["rate", "-n", "3", "--expect", "red"]).exits(0);
    project.truekill(&["rate", "-n", "3", "--expect", "red"]).exits(2);
}

#[track_caller]
fn replays_a_red_run(project: &Project, args: &[&str]) {
    let ran = project.truekill(args).exits(2);
    let line = ran.stdout.lines().find_map(|line| line.split_once(": truekill ")).unwrap().1;
    let words = shell_words::split(line).unwrap();
    let args: Vec<&str> = words.iter().map(String::as_str).collect();
    project.truekill(&args).exits(2).prints("1 of 1 run red");
}

#[test]
fn the_printed_command_replays_a_red_run() {
    replays_a_red_run(&flaky_when("[ $((TRUEKILL_SEED % 5)) = 0 ]", ""), &["rate", "--seed", "1"]);
}

#[test]
fn a_replay_keeps_the_flags_that_its_mutant_needs() {
    let project = crate::scoring::project("");
    project.git(&["mv", "mutants", "faults"]);
    project.write("lib.sh", project.read("lib.sh") + "# mine\n");
    let args =
        ["rate", "-n", "1", "--mutant=broken-add", "--mutants-dir", "faults", "--allow-dirty"];
    replays_a_red_run(&project, &args);
}

#[test]
fn a_mutant_can_be_in_place_for_every_run() {
    let project = crate::scoring::project("");
    let args = ["rate", "-n", "3", "--mutant", "broken-add", "--json"];
    let document = project.truekill(&args).exits(2).json();
    assert_eq!(
        json!([document["mutant"], document["rows"][0]["strip"]]),
        json!(["broken-add", "XXX"])
    );
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_sweep_gives_each_load_a_row_and_compares_them() {
    let args = ["rate", "-n", "2", "--load", "0,1", "--json"];
    let document = flaky_when("false", "").truekill(&args).exits(0).json();
    assert_eq!(json!([document["rows"][0]["load"], document["rows"][1]["load"]]), json!([0, 1]));
    assert_eq!(document["contrasts"][0]["varied"], "load");
}

#[test]
fn a_test_command_without_its_two_dashes_is_shown_with_them() {
    let ran = Project::bare_directory().truekill(&["rate", "npm", "test"]).exits(1);
    ran.says("truekill rate -- npm test");
}

#[test]
fn one_test_cannot_be_measured_through_a_wrapper_that_neither_filters_nor_names_it() {
    Project::shell().truekill(&["rate", "--test", "adds", "--", "true"]).exits(3).says("narrowing");
}

#[test]
fn a_tracked_file_that_the_suite_changes_is_reported() {
    let project = flaky_when("! echo more >> notes.txt", "");
    project.write("notes.txt", "").commit();
    project.truekill(&["rate", "-n", "2"]).exits(0).prints("notes.txt");
}

#[test]
fn a_profile_that_never_had_its_turn_is_not_green() {
    let project = flaky_when("true", "[flaky]\nflaky = 0.5\n[profile.a]\n[profile.b]\n");
    project.truekill(&["rate", "--until-red"]).exits(3).prints("no run gave a result");
}

#[test]
fn a_misspelt_test_beside_a_real_one_is_not_green() {
    let project = Project::with(&[
        ("Cargo.toml", "[package]\nname = 'pair'\nedition = '2021'\n[workspace]\n"),
        ("src/lib.rs", "#[test]\nfn first() {}\n#[test]\nfn second() {}\n"),
    ]);
    let rate = |other| {
        let command = ["--", "cargo", "test", "--lib"];
        project.truekill(
            &[&["rate", "-n", "1", "--test", "first", "--test", other], &command[..]].concat(),
        )
    };
    rate("second").exits(0);
    rate("secnod").exits(3).prints("no test that ran is named secnod");
}
