//! One archive in each format.

use quick_xml::events::Event;
use serde_json::json;

use super::written::{SOURCE, Written};
use crate::support::{Project, Ran};

pub const FORMATS: [&str; 8] =
    ["terminal", "json", "markdown", "html", "junit", "stryker", "sarif", "github"];
const HOSTILE: &str = "::error::</script><b>a|b\x1b[2J\n::stop-commands::x ##[error]]]>&\"%0A";

fn mixed() -> Written {
    Written::score(&[("A", "killed"), ("B", "survived"), ("C", "unproven")])
}

fn report(project: &Project, format: &str) -> Ran {
    project.truekill(&["report", "run", "--format", format]).exits(0)
}

#[test]
fn narrowed_passes_are_counted_apart_from_whole_ones() {
    let mut score = Written::score(&[("A", "killed")]).each("verdict", "passes", json!([1, 2, 2]));
    let mut narrowed = score.events[3].clone();
    (narrowed.1["id"], narrowed.1["only"]) = (json!(2), json!("a roster"));
    score.events.insert(4, narrowed);
    score.alone().truekill(&["report", "run", "-v"]).prints("11 tests  1, narrowed 1|1  rejects");
}

#[test]
fn markdown_is_the_same_wherever_the_archive_lies() {
    let score = mixed();
    let project = score.alone();
    score.write(&project, "far/away");
    let moved = project.truekill(&["report", "far/away", "--format", "MD"]).exits(0);
    assert_eq!(moved.stdout, report(&project, "markdown").stdout);
}

#[test]
fn markdown_of_thousands_of_survivors_fits_a_comment() {
    let names: Vec<String> = (0..2000).map(|n| format!("{n:0200}")).collect();
    let survivors: Vec<_> = names.iter().map(|name| (name.as_str(), "survived")).collect();
    let ran = report(&Written::score(&survivors).alone(), "markdown").prints("of 2000 rows");
    assert!(ran.stdout.len() < 65_536);
}

#[test]
fn stryker_counts_from_one_in_utf16_and_names_the_killer() {
    let document = report(&mixed().alone(), "stryker").json();
    let file = &document["files"]["src/a b.rs"];
    assert_eq!((&file["source"], &file["language"]), (&json!(SOURCE), &json!("rust")));
    let statuses = [0, 1, 2].map(|at| file["mutants"][at]["status"].clone());
    assert_eq!(statuses, ["Killed", "Survived", "Pending"]);
    let place = json!({"start": {"line": 2, "column": 19}, "end": {"line": 2, "column": 20}});
    assert_eq!(file["mutants"][0]["location"], place);
    assert_eq!(file["mutants"][0]["killedBy"], json!(["0"]));
    assert_eq!(document["testFiles"][""]["tests"], json!([{"id": "0", "name": "rejects"}]));
}

#[test]
fn stryker_refuses_a_rate_and_leaves_the_output_file_alone() {
    let project = Written::rate("t", 1, 2).alone();
    project.write("out.json", "mine");
    let ran = project.truekill(&["report", "run", "--format", "stryker", "-o", "out.json"]);
    ran.exits(1).says("is a rate archive");
    assert_eq!(project.read("out.json"), "mine");
}

#[test]
fn sarif_has_what_code_scanning_needs_to_tell_survivors_on_one_line_apart() {
    let project = Written::score(&[("A", "survived"), ("B", "survived")]).alone();
    let run = &report(&project, "sarif").json()["runs"][0];
    for text in ["shortDescription", "fullDescription", "help"] {
        assert!(run["tool"]["driver"]["rules"][0][text]["text"].is_string(), "{text}");
    }
    let identity =
        |at: usize| &run["results"][at]["partialFingerprints"]["primaryLocationLineHash"];
    assert_ne!(identity(0), identity(1));
}

#[test]
fn sarif_keeps_the_5000_most_severe_results_and_says_so() {
    let names: Vec<String> = (0..5000).map(|n| format!("old-{n}")).collect();
    let mut rows: Vec<_> = names.iter().map(|name| (name.as_str(), "survived")).collect();
    rows.extend([("new", "survived"), ("unjudged", "unproven")]);
    let project = Written::score(&rows).set("settings/score", json!({"baseline": names})).alone();
    let log = report(&project, "sarif").prints("5000 most severe of 5002").json();
    let results = log["runs"][0]["results"].as_array().unwrap();
    assert_eq!(results.len(), 5000);
    assert_eq!([0, 1, 2].map(|at| &results[at]["level"]), ["error", "warning", "note"]);
}

#[test]
fn junit_of_a_score_with_nothing_to_judge_has_one_passing_case() {
    report(&Written::score(&[]).alone(), "junit")
        .prints(r#"tests="1" skipped="0" failures="0" errors="0""#);
}

#[test]
fn junit_of_a_rate_that_missed_a_test_it_was_asked_for_is_not_green() {
    let rate = Written::rate("t", 0, 2).set("settings/rate/tests", json!(["one", "two"]));
    let project = rate.each("pass", "tests", json!(1)).alone();
    report(&project, "junit").prints("errors=\"1\"").prints("only 1 test ran");
}

#[test]
fn junit_fails_just_the_survivors_that_fail_the_gate() {
    let counts = |plan, counts: &str| {
        let project = mixed().set("settings/score", plan).alone();
        report(&project, "junit").prints(counts);
    };
    counts(json!({}), r#"tests="3" skipped="0" failures="1" errors="1""#);
    counts(json!({"baseline": ["B"]}), r#"skipped="1" failures="0" errors="1" time="0.750""#);
    counts(json!({"min_score": 0.5}), r#"failures="0""#);
    counts(json!({"min_score": 0.6, "baseline": ["B"]}), r#"failures="1""#);
}

#[test]
fn junit_keeps_the_indentation_of_a_diff_with_tabs() {
    let project = mixed().each("mutant", "diff", json!("-\told\n+\tnew\n")).alone();
    report(&project, "junit").prints("\n-    old\n+    new<");
}

#[test]
fn junit_of_a_rate_skips_a_tolerated_flake() {
    let rate = || Written::rate("t", 2, 100);
    report(&rate().alone(), "junit").prints("failures=\"2\"").prints("failed 2 of 100 runs");
    let listed = rate().set("settings/flaky", json!({"t": 0.03}));
    report(&listed.alone(), "junit").prints("failures=\"0\"").prints("<skipped");
}

#[test]
fn github_annotates_the_surviving_line_and_adds_to_the_job_summary() {
    let project = mixed().alone();
    project.write("summary.md", "earlier\n");
    let mut command = project.command(&["report", "run", "--format", "github"]);
    Ran::of(command.env("GITHUB_STEP_SUMMARY", "summary.md")).exits(0).prints(
        "::error file=src/a b.rs,line=2,endLine=2,col=18,endColumn=19,title=B::survived · 11 tests\
         %0A@@%0A-size > MAX%0A+size >= MAX\n",
    );
    let summary = project.read("summary.md");
    assert!(summary.starts_with("earlier\n") && summary.contains("## score FAIL"), "{summary}");
}

#[test]
fn github_says_how_many_annotations_it_left_out() {
    let names: Vec<String> = (0..12).map(|n| n.to_string()).collect();
    let survivors: Vec<_> = names.iter().map(|name| (name.as_str(), "survived")).collect();
    let ran = report(&Written::score(&survivors).alone(), "github").prints("10 of 12 errors");
    assert_eq!(ran.stdout.matches("::error ").count(), 10);
}

#[test]
fn github_gets_no_title_longer_than_it_takes() {
    let project = Written::score(&[(&"é".repeat(300), "survived")]).alone();
    report(&project, "github").prints(&format!("title={}::", "é".repeat(255)));
}

#[test]
fn every_format_says_that_a_run_crashed_or_was_quick() {
    let score = Written::score(&[("A", "killed")]).set("settings/score/quick", json!(true));
    let project = score.crashed().alone();
    for format in FORMATS {
        report(&project, format).prints("incomplete: the run has no closing").prints("--quick");
    }
    report(&project, "junit").prints("errors=\"1\"");
    project.truekill(&["report", "run", "--gate"]).exits(3);
}

#[test]
fn gate_exits_as_the_run_did() {
    mixed().alone().truekill(&["report", "run", "--gate"]).exits(2);
    Written::score(&[("A", "killed")]).alone().truekill(&["report", "run", "--gate"]).exits(0);
}

#[test]
fn markup_and_commands_in_names_and_source_stay_text() {
    let score = Written::score(&[(HOSTILE, "survived")])
        .each("source", "text", json!(HOSTILE))
        .each("mutant", "diff", json!(format!("+{}", HOSTILE.replace('\n', "\n+"))));
    for project in [score.alone(), Written::rate(HOSTILE, 1, 2).alone()] {
        let [terminal, markdown, html, junit, github] =
            ["terminal", "markdown", "html", "junit", "github"].map(|f| report(&project, f).stdout);
        for text in [&terminal, &markdown, &html, &junit, &github] {
            assert!(text.contains("stop-commands") && !text.contains('\x1b'), "{text}");
        }
        let obeyed = |line: &str| line.trim_start().starts_with("::") || line.contains("##[");
        assert!(!terminal.lines().any(obeyed), "{terminal}");
        assert!(markdown.contains("a\\|b"), "{markdown}");
        assert!(!html.contains("<b>"));
        assert!(github.lines().all(|line| line.starts_with("::error ")), "{github}");
        assert!(github.contains("title=%3A%3Aerror%3A%3A") && github.contains("%250A"), "{github}");
        let mut reader = quick_xml::Reader::from_str(&junit);
        while reader.read_event().unwrap() != Event::Eof {}
        assert!(!junit.contains("<b>") && !junit.contains("]]>"), "{junit}");
        let sarif = report(&project, "sarif").json().to_string();
        assert!(sarif.contains(r"##\\[error\\]"), "{sarif}");
    }
}

#[test]
fn a_rate_that_stopped_at_its_first_red_run_gets_no_interval() {
    let drawn = "<figure class=\"card intervals\">";
    report(&Written::rate("t", 2, 100).alone(), "html").prints(drawn).prints("run 2: red");
    let stopped = Written::rate("t", 1, 1).set("settings/rate/stop", json!({"rule": "until-red"}));
    assert!(!report(&stopped.alone(), "html").prints("so no interval").stdout.contains(drawn));
}

#[test]
fn the_output_files_extension_chooses_the_format() {
    let project = mixed().alone();
    for (file, opening) in [
        ("new/a.HTML", "<!doctype html>"),
        ("a.md", "<!-- truekill:quote"),
        ("a.xml", "<?xml"),
        ("a.json", "{\"schema\":\"truekill/score/1\""),
        ("a.txt", "== score"),
    ] {
        assert_eq!(project.truekill(&["report", "run", "--output", file]).exits(0).stdout, "");
        assert!(project.read(file).starts_with(opening), "{file}");
    }
}

#[test]
fn output_never_overwrites_an_archive() {
    let project = mixed().alone();
    project.truekill(&["report", "run", "-o", "run/events.jsonl"]).exits(1).says("REFUSING");
    report(&project, "terminal").prints("judged 2 of 3");
}
