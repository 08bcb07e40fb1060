//! `truekill probe`.

use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Project, Ran, wait_until};

/// Its own count of runs decides each outcome, so the tallies are known.
const SCRIPT: &str = r#"echo "$1 $TRUEKILL_SEED" >> ../runs
if [ "$1" = A ] && [ $(($(grep -c A ../runs) % 4)) != 0 ]; then n=297; else n=${CLOSED:-0}; fi
echo "sockets: $n closed"
echo done
"#;

const PROBE: &str = r#"command = "sh probes/closing.sh"
n = 40
outcome = '\d+ closed'

[variant.B]
args = ["B"]

[variant.A]
args = ["A"]
"#;

fn closing() -> Project {
    Project::with(&[("probes/closing.toml", PROBE), ("probes/closing.sh", SCRIPT)])
}

fn probe(definition: &str, flags: &[&str]) -> Ran {
    Project::with(&[("probes/p.toml", definition)]).truekill(&[&["probe", "p"], flags].concat())
}

fn events(document: &Value) -> Vec<Value> {
    let path = PathBuf::from(document["archive"].as_str().unwrap()).join("events.jsonl");
    let text = std::fs::read_to_string(path).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn outcomes_are_tallied_with_intervals_and_compared() {
    let project = closing();
    let live = project.truekill(&["probe", "closing"]).exits(0);
    // The intervals are SciPy's.
    let live = live
        .prints("B  40x \"0 closed\"\n")
        .prints("A  30x \"297 closed\"  10x \"0 closed\"\n")
        .prints("\"297 closed\": 30 of 40 (58.8% to 87.3%)")
        .prints("B and A: shown to differ (p < 0.001)");
    assert_eq!(project.truekill(&["report"]).exits(0).stdout, live.stdout);
    project
        .truekill(&["report", "--format", "markdown"])
        .exits(0)
        .prints("| A | `\"297 closed\"` |");
    project.truekill(&["verify"]).exits(0);
}

#[test]
fn variants_are_interleaved_in_an_order_that_the_seed_decides() {
    let order = |seed: &str| {
        let project = closing();
        project.truekill(&["probe", "closing", "-n", "12", "--seed", seed]).exits(0);
        std::fs::read_to_string(project.outside("runs")).unwrap()
    };
    let runs = order("1");
    let runs: Vec<_> = runs.lines().map(|line| line.split_once(' ').unwrap()).collect();
    assert_eq!(runs.len(), 24);
    assert!(runs.chunks(2).all(|round| round[0].0 != round[1].0 && round[0].1 == round[1].1));
    assert!(["A", "B"].iter().all(|first| runs.chunks(2).any(|round| round[0].0 == *first)));
    assert_eq!(order("1"), order("1"));
    assert_ne!(order("1"), order("2"));
}

#[test]
fn the_reported_command_carries_the_seed_and_two_probes_are_not_compared() {
    let project = closing();
    let seed = project.truekill(&["probe", "closing", "-n", "2", "--json"]).json()["seed"].take();
    let command = format!("truekill probe closing -n 2 --seed {seed}\n");
    project.truekill(&["report", "--format", "markdown"]).exits(0).prints(&command);
    project.truekill(&["compare", "latest", "latest"]).exits(1).says("variants of one");
}

#[test]
fn the_archive_holds_the_probe_and_its_script_but_no_ignored_file() {
    let project = closing();
    let definition = format!("keep = 'data'\r\n{}", PROBE.replace("\"B\"]", "\"B\", \".env\"]"));
    project.write("probes/closing.toml", &definition).write("data", b"\xff");
    project.write(".gitignore", ".env\n").write(".env", "secret");
    let document = project.truekill(&["probe", "closing", "-n", "2", "--json"]).exits(0).json();
    assert_eq!(document["files"], json!(["probes/closing.toml", "data", "probes/closing.sh"]));
    let files = &events(&document)[1]["files"];
    assert_eq!((&files[0]["text"], &files[2]["text"]), (&json!(definition), &json!(SCRIPT)));
    assert_eq!(document["contrasts"][0]["differs"], false);
}

#[test]
fn a_variant_sets_arguments_environment_and_load() {
    let definition = r#"command = ["sh", "-c", "echo $1/$2/$V; exit ${CODE:-0}", "sh", "{args}", "z"]
        [variant.one]
        args = ["a b"]
        env = { V = "set", CODE = 3 }
        load = 1"#;
    let row = &probe(definition, &["-n", "1", "--json"]).exits(0).json()["rows"][0];
    assert_eq!((&row["outcomes"][0]["outcome"], &row["load"]), (&json!("a b/z/set"), &json!(1)));
    assert_eq!(row["outcomes"][0]["exit"], 3);
}

#[test]
fn a_hang_is_an_outcome_and_silence_is_no_result() {
    probe("command = 'sleep 600'\ntimeout = '50ms'", &["-n", "1"]).exits(0).prints("1x timeout");
    probe("command = 'echo oops >&2; exit 7'", &["-n", "2"])
        .exits(3)
        .prints("no result in 2 runs: exit 7, nothing on stdout; stderr ends: oops");
}

#[test]
fn an_interrupt_leaves_the_runs_so_far_and_no_outcome_for_the_last() {
    let project = Project::with(&[(
        "probes/p.toml",
        "command = 'echo a; if [ -e ../ran ]; then touch ../again; sleep 600; fi; touch ../ran'",
    )]);
    let mut command = project.command(&["probe", "p"]);
    let mut running = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the second run", || project.outside("again").exists());
    Ran::of(project.program("sh").args(["-c", &format!("kill -INT {}", running.id())])).exits(0);
    assert_eq!(running.wait().unwrap().code(), Some(130));
    project.truekill(&["report"]).prints("default  1x \"a\"").prints("incomplete");
}

#[test]
fn a_bad_probe_is_an_error_and_a_dry_run_runs_nothing() {
    probe("comand = 'x'", &[]).exits(1).says("p.toml:1:1: unknown key `comand`. Did you mean");
    probe("n = 3", &[]).exits(1).says("missing key `command`");
    probe("command = 'x'\nkeep = 'gone'", &[]).exits(1).says("cannot read gone");
    let project = closing();
    project.truekill(&["probe", "closign"]).exits(1).says("Did you mean `closing`?");
    project.truekill(&["probe", "probes/closing.toml", "--dry-run"]).exits(0).prints("80 passes");
    assert!(!project.outside("runs").exists());
}

#[test]
fn the_probes_of_this_project_are_valid() {
    let project = Project::with(&[("empty", "")]);
    let mut count = 0;
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/probes")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "toml") {
            project.truekill(&["probe", path.to_str().unwrap(), "--dry-run"]).exits(0);
            count += 1;
        }
    }
    assert!(count >= 2);
}
