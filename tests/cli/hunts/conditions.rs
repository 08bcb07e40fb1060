//! Each condition in each real runner. Every test of a sample is named for what makes it fail.

use std::fs;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::{Project, wait_until};

const ENVIRONMENT: [&str; 2] = ["timezone=Asia/Kathmandu", "locale=C"];

/// The last words of the names of the tests that fail under these conditions.
fn failing(project: &Project, command: &str, conditions: &[&str]) -> String {
    let mut args = vec!["rate", "-n", "1", "--json"];
    args.extend(conditions.iter().flat_map(|condition| ["--with", condition]));
    args.extend(["--"].into_iter().chain(command.split(' ')));
    let ran = crate::support::Ran::of(project.command(&args).env("TZ", "UTC").env_remove("LC_ALL"));
    let document = ran.json();
    assert_eq!(json!([document["rows"][0]["no_result"], document["warnings"]]), json!([0, []]));
    let tests = document["rows"][0]["tests"].as_array().unwrap().iter();
    let word = |name: &str| name.rsplit(['_', ' ']).next().unwrap().to_owned();
    let mut words = Vec::from_iter(tests.map(|test| word(test["name"].as_str().unwrap())));
    words.sort();
    words.join(" ")
}

#[test]
fn cargo_is_given_its_conditions_and_its_polluter_is_named() {
    let tests = "static DIRTY: std::sync::OnceLock<()> = std::sync::OnceLock::new();\n\
        #[test] fn a_order() { assert!(DIRTY.get().is_none()) }\n\
        #[test] fn b_pollutes() { DIRTY.get_or_init(|| ()); }\n\
        #[test] fn c_zone() { assert_ne!(std::env::var(\"TZ\").unwrap_or_default(), \"Asia/Kathmandu\") }\n";
    let project = Project::with(&[
        ("Cargo.toml", "[package]\nname = 'p'\nedition = '2021'\n[workspace]\n"),
        (".gitignore", "target\nCargo.lock\n"),
        ("src/lib.rs", tests),
    ]);
    let command = "cargo test --lib";
    assert_eq!(failing(&project, command, &["order=declared", ENVIRONMENT[0]]), "zone");
    // Which seed does it is up to libtest.
    let pollutes = |seed: &String| failing(&project, command, &["order=shuffled", seed]) == "order";
    let seed = (1..40).map(|seed| format!("seed={seed}")).find(pollutes).unwrap();

    let args =
        ["rate", "-n", "1", "--diagnose", "--json", "--with", &seed, "--with=order=shuffled"];
    let command = ["--with", "repeat=2", "--", "cargo", "test", "--lib"];
    let mut rate = project.command(&[&args[..], &command].concat());
    let document = crate::support::Ran::of(rate.env("RUST_TEST_THREADS", "1")).exits(2).json();
    assert_eq!(document["diagnoses"][0]["polluter"]["name"], "b_pollutes", "{document:#}");
    assert!(document["warnings"][0].as_str().unwrap().ends_with("cannot be given repeat=2"));
}

#[test]
#[ignore = "needs pytest"]
fn pytest_is_given_its_conditions() {
    let tests = "import datetime, os, random, time, unittest\n\
        seen = []\n\
        def test_order(): assert 'pollutes' not in seen\n\
        def test_pollutes(): seen.append('pollutes')\n\
        def test_repeat(tmp_path): seen.append('again'); assert seen.count('again') == 1\n\
        def test_zone(): assert time.timezone == 0\n\
        def test_locale(): assert 'LC_ALL' not in os.environ\n\
        def test_date(): assert not datetime.date.today().year == datetime.datetime.now().year == time.gmtime().tm_year == 2096\n\
        def test_draws(): print(random.random(), hash('a'), file=open('../draws', 'a'))\n\
        class TestPlain:\n  \
          def test_fresh(self): assert not vars(self); self.used = True\n\
        class Old(unittest.TestCase):\n  \
          def test_fresh(self): assert not hasattr(self, 'used'); self.used = True\n";
    let project = Project::with(&[("test_all.py", tests)]);
    assert_eq!(failing(&project, "pytest", &["seed=1"]), "");
    assert_eq!(failing(&project, "pytest", &["seed=1", "order=reversed"]), "order");
    let all = [&["seed=2", "repeat=2", "date=2096-02-29"], &ENVIRONMENT[..]].concat();
    assert_eq!(failing(&project, "pytest", &all), "date locale repeat zone");
    draws_follow_the_seed(&project);
}

#[test]
#[ignore = "needs pytest"]
fn one_pass_of_pytest_finds_a_polluter_among_many() {
    let tests = "import pytest\nseen = []\n\
        @pytest.mark.parametrize('n', range(100))\n\
        def test_a(n): seen.append(n)\n\
        class TestVictim:\n  \
          def test_b(self): assert 37 not in seen and not vars(self); self.used = 1\n";
    let project = Project::with(&[
        ("test_all.py", tests),
        ("conftest.py", "print(file=open('../starts', 'a'))"),
    ]);
    let rate = project.truekill(&["rate", "-n", "1", "--diagnose", "--json", "--", "pytest"]);
    let diagnosis = &rate.exits(2).json()["diagnoses"][0];
    assert_eq!(diagnosis["polluter"]["name"], "test_all.py::test_a[37]", "{diagnosis:#}");
    // The rate, the victim alone, the sweep and the pair; two for their order; ten to confirm.
    let starts = fs::read_to_string(project.outside("starts")).unwrap().lines().count();
    assert!(starts <= 16, "{starts}");
}

/// The first two passes had one seed, and the third another.
fn draws_follow_the_seed(project: &Project) {
    let draws = fs::read_to_string(project.outside("draws")).unwrap();
    let draws = Vec::from_iter(draws.lines().map(|line| Vec::from_iter(line.split(' '))));
    assert_eq!(draws[0], draws[1]);
    assert!(draws[0].iter().zip(&draws[2]).all(|(one, other)| one != other), "{draws:?}");
}

#[test]
#[ignore = "needs go"]
fn go_is_given_its_conditions() {
    let tests = "package p\nimport (\"testing\"; \"time\")\nvar dirty, runs = false, 0\n\
        func Test_order(t *testing.T) { if dirty { t.Fail() } }\n\
        func Test_pollutes(t *testing.T) { dirty = true }\n\
        func Test_repeat(t *testing.T) { if runs++; runs > 1 { t.Fail() } }\n\
        func Test_zone(t *testing.T) { if _, east := time.Now().Zone(); east != 0 { t.Fail() } }\n";
    let project = Project::with(&[("go.mod", "module p\n\ngo 1.19\n"), ("p_test.go", tests)]);
    let command = "go test -vet=off";
    assert_eq!(failing(&project, command, &[]), "");
    assert_eq!(failing(&project, command, &["repeat=2", ENVIRONMENT[0]]), "order repeat zone");
    let pollutes = |seed| failing(&project, command, &["order=shuffled", &format!("seed={seed}")]);
    assert!((1..40).any(|seed| pollutes(seed) == "order"));
}

fn javascript(command: &str, more: &[&str], expected: &str) {
    let tests = "const fs = require('fs'); let runs = 0\n\
        test('repeat', () => expect(++runs).toBe(1))\n\
        test('zone', () => expect(new Date().getTimezoneOffset()).toBe(0))\n\
        test('locale', () => expect((1.5).toLocaleString()).not.toBe('1,5'))\n\
        test('date', () => expect(new Date().getUTCFullYear()).not.toBe(2096))\n\
        test('draws', () => fs.appendFileSync('../draws', `${Math.random()}\\n`))\n";
    let project = Project::with(&[("package.json", "{}"), ("all.test.js", tests)]);
    assert_eq!(failing(&project, command, &["seed=1"]), "");
    assert_eq!(failing(&project, command, &["seed=1", "order=shuffled"]), "");
    let all = [&["seed=2", "date=2096-02-29", "locale=de_DE.UTF-8", ENVIRONMENT[0]], more].concat();
    assert_eq!(failing(&project, command, &all), expected);
    draws_follow_the_seed(&project);
}

#[test]
#[ignore = "needs vitest"]
fn vitest_is_given_its_conditions() {
    javascript("vitest run --globals", &["repeat=2"], "date locale repeat zone");
    let tests = "let dirty = false\ntest('order', () => expect(dirty).toBe(false))\n\
                 describe('inner', () => { test('first', () => expect(dirty).toBe(true)); \
                 test('pollutes', () => { dirty = true }) })\n";
    let project = Project::with(&[("package.json", "{}"), ("all.test.js", tests)]);
    assert_eq!(failing(&project, "vitest run --globals", &[]), "first");
    assert_eq!(failing(&project, "vitest run --globals", &["order=reversed"]), "order");
}

#[test]
#[ignore = "needs jest"]
fn jest_is_given_its_conditions() {
    javascript("jest", &[], "date locale zone");
}

#[test]
#[ignore = "needs elixir"]
fn exunit_is_given_its_conditions() {
    let tests = "defmodule AllTest do\n  use ExUnit.Case\n  \
        test \"order\", do: refute :persistent_term.get(:dirty, false)\n  \
        test \"pollutes\", do: :persistent_term.put(:dirty, true)\n  \
        test \"repeat\", do: assert Process.register(spawn(fn -> Process.sleep(:infinity) end), :once)\n  \
        test \"fixture\", do: refute :persistent_term.get(:gone, false)\n  \
        test \"zone\", do: assert {_, {0, 0, 0}} = :erlang.universaltime_to_localtime({{2020, 1, 1}, {0, 0, 0}})\nend\n";
    let mix = "defmodule P.MixProject do\n  use Mix.Project\n  \
               def project, do: [app: :p, version: \"0.1.0\"]\nend\n";
    let project = Project::with(&[
        ("mix.exs", mix),
        (
            "test/test_helper.exs",
            "ExUnit.start()\nExUnit.after_suite(fn _ -> :persistent_term.put(:gone, true) end)\n",
        ),
        ("test/all_test.exs", tests),
    ]);
    assert_eq!(failing(&project, "mix test", &["order=declared", ENVIRONMENT[0]]), "zone");
    assert_eq!(failing(&project, "mix test", &["order=declared", "repeat=2"]), "order repeat");
    let pollutes =
        |seed| failing(&project, "mix test", &["order=shuffled", &format!("seed={seed}")]);
    assert!((1..40).any(|seed| pollutes(seed) == "order"));
    let chosen =
        project.truekill(&["rate", "-n", "1", "--test", "test pol*", "--json"]).exits(0).json();
    assert_eq!(chosen["narrowed"], json!(["test pollutes"]));
}

#[test]
fn a_pause_ends_when_truekill_and_its_supervisor_are_killed() {
    let project = Project::with(&[("test.sh", "echo $$ $PPID > ../pids; exec sleep 600")]);
    let mut rate = project.command(&["rate", "--with", "pause=1s", "--", "sh", "test.sh"]);
    let mut truekill = rate.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let pids = || fs::read_to_string(project.outside("pids")).unwrap_or_default();
    wait_until("the suite starts", || pids().ends_with('\n'));
    let pids = Vec::from_iter(pids().split_whitespace().map(|pid| pid.parse::<i32>().unwrap()));
    let status = || fs::read_to_string(format!("/proc/{}/status", pids[0])).unwrap_or_default();
    wait_until("the suite is paused", || status().contains("tracing stop"));

    // Stopped first, so that it cannot clean up after its supervisor.
    kill_process(Pid::from_child(&truekill), Signal::STOP).unwrap();
    kill_process(Pid::from_raw(pids[1]).unwrap(), Signal::KILL).unwrap();
    wait_until("the suite runs on", || !status().contains("stop"));
    truekill.kill().unwrap();
    truekill.wait().unwrap();
    wait_until("the guardian ends the suite", || !status().contains("sleeping"));
}
