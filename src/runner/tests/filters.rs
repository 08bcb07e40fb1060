//! How each runner is asked for some of its tests.

use super::*;

#[test]
fn each_runner_is_narrowed_by_its_own_filter() {
    let table: [(&str, &[&str], &str); 17] = [
        ("cargo test", &["a::b", "c"], "cargo test --tests -- --exact a::b c"),
        (
            "cargo +beta t --lib -- --nocapture",
            &["c"],
            "cargo +beta t --lib -- --nocapture --exact c",
        ),
        ("cargo test", &["src/lib.rs - half (line 5)"], "cargo test -- half"),
        ("cargo nextest run -E 'all()'", &["a", "b"], "cargo nextest run -E 'test(=a) | test(=b)'"),
        (
            "pytest -q tests -c a.ini",
            &["t.py::x[a b]"],
            "pytest -q -c a.ini 't.py::x[a b]' -rfEpxXR",
        ),
        ("uv run python -m pytest", &["test_x"], "uv run python -m pytest -k test_x -rfEpxXR"),
        ("python3 -m unittest -v m", &["m.C.b", "m.C.a"], "python3 -m unittest -v m.C.b m.C.a"),
        (
            "python3 -m unittest discover -s t",
            &["m.C.a"],
            "python3 -m unittest discover -s t -k '*m.C.a'",
        ),
        ("go test ./...", &["A/x+", "B"], r"go test ./... -count=1 -v '-run=^(A)$/^(x\+)$|^(B)$'"),
        (
            "go test -json -count=2 . -args x",
            &["A"],
            "go test -json -count=2 . '-run=^(A)$' -args x",
        ),
        ("npx jest", &["costs $5"], r"npx jest '--testNamePattern=^(costs \$5)$' --coverage=false"),
        ("mocha -g old", &["a.b"], r"mocha '--grep=/^(a\.b)$/'"),
        ("node --test t.js", &["a"], "node --test '--test-name-pattern=^(a)$' t.js"),
        ("MIX_ENV=test mix test", &["adds"], "MIX_ENV=test mix test --only 'test:test adds'"),
        ("bundle exec rspec", &["-a b"], "bundle exec rspec '--example=-a b'"),
        ("ctest -R old", &["a (b)"], r"ctest -R '^(a \(b\))$'"),
        ("prove -l t", &["t/a.t"], "prove -l t/a.t"),
    ];
    for (command, names, expected) in table {
        assert_eq!(words(&narrowed(command, None, names)), words(expected), "{command}");
        assert!(shell(command).abilities(None).narrow, "{command}");
    }
}

#[test]
fn narrowing_drops_only_the_arguments_that_surely_select_tests() {
    for (given, kept) in [
        ("-ra tests", "-ra"),
        ("-r a tests", "-r a"),
        ("--verbose tests $MORE 2>&1", "--verbose $MORE 2>&1"),
        ("--tb=short a\\ b", "--tb=short"),
    ] {
        let line = narrowed(&format!("pytest {given}"), None, &["t.py::a"]);
        assert_eq!(line, format!("pytest {kept} t.py::a -rfEpxXR"));
    }
}

#[test]
fn a_narrowed_pass_names_its_files_if_all_are_there() {
    let narrowed = |group| {
        let tests = [TestId::new(group, "a b")];
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        words(&line("vitest --coverage", None, &Extras { root, only: Some(&tests), ..extras() }))
    };
    let (filter, uncovered) = ("--testNamePattern=(^| )(a (> )?b)$", "--coverage.enabled=false");
    assert_eq!(narrowed("Cargo.toml #2"), ["vitest", filter, "Cargo.toml", uncovered]);
    let jest = Extras { root: Path::new(env!("CARGO_MANIFEST_DIR")), ..extras() };
    let tests = [TestId::new("Cargo.toml", "a")];
    assert_eq!(
        words(&line("jest", None, &Extras { only: Some(&tests), ..jest }))[2],
        r"Cargo\.toml"
    );
    assert_eq!(narrowed("gone.js"), ["vitest", filter, uncovered]);
}

#[test]
fn what_cannot_be_asked_for_by_name_runs_the_whole_suite() {
    assert_eq!(narrowed("ctest", None, &["(suite)"]), "ctest");
    assert_eq!(narrowed("ctest", None, &[&"x".repeat(200_000)]), "ctest");
    assert_eq!(narrowed("mix test", None, &[&"x".repeat(256)]), "mix test");
    assert_eq!(narrowed("ctest", None, &["x"; 1000]), "ctest -R '^(x)$'");
    assert_eq!(narrowed("ctest", None, &["x"; 3000]), "ctest");
    assert_eq!(narrowed("ctest", Some("junit"), &["a"]), "ctest");
}

#[test]
fn our_filter_replaces_the_commands_own_and_turns_coverage_off() {
    for (command, expected) in [
        ("cargo test -- --exact", "cargo test --tests -- --exact a"),
        ("cargo test --test=cli", "cargo test --test=cli -- --exact a"),
        ("cargo test -- --test-threads=1", "cargo test --tests -- --test-threads=1 --exact a"),
        ("mix test --only slow --cover", "mix test --only 'test:test a'"),
        ("jest -t old --coverage", "jest '--testNamePattern=^(a)$' --coverage=false"),
        (
            "vitest -t old --coverage.enabled",
            "vitest '--testNamePattern=(^| )(a)$' --coverage.enabled=false",
        ),
        ("node --test --test-name-pattern=a=b", "node --test '--test-name-pattern=^(a)$'"),
        ("rspec -e old", "rspec --example=a"),
        ("python3 -m unittest -k old", "python3 -m unittest -k '*a'"),
        // No filter can be added to these.
        ("mocha -g old --invert", "mocha -g old --invert"),
        ("prove t :: x", "prove t :: x"),
    ] {
        assert_eq!(words(&narrowed(command, None, &["a"])), words(expected));
    }
}

#[test]
fn names_of_several_kinds_get_the_filter_that_fits_them_all() {
    let (longest, too_long) = ("x".repeat(255), "x".repeat(256));
    let table: [(&str, &[&str], &str); 10] = [
        ("cargo test", &["a", "l.rs - half (line 5)"], "cargo test -- a half"),
        ("cargo test", &["l.rs - (line 5)"], "cargo test -- l.rs"),
        ("cargo test", &["a - b"], "cargo test --tests -- --exact 'a - b'"),
        ("mix test", &["doctest half/1"], "mix test --only 'test:doctest half/1'"),
        ("mix test", &[&longest], &format!("mix test --only 'test:test {longest}'")),
        ("mix test", &["a", &too_long], "mix test"),
        ("pytest", &["t.py::a", "b"], "pytest -k 'a or b' -rfEpxXR"),
        ("python3 -m unittest", &["m.C.a", "b"], "python3 -m unittest -k '*m.C.a' -k '*b'"),
        ("ctest", &["a", "(suite)"], "ctest"),
        ("ctest", &[], "ctest"),
    ];
    for (command, names, expected) in table {
        assert_eq!(words(&narrowed(command, None, names)), words(expected));
    }
}

#[test]
fn an_options_value_is_not_taken_for_a_test_file() {
    assert_eq!(narrowed("prove -Ilib -I inc t", None, &["a.t"]), "prove -Ilib -I inc a.t");
    assert_eq!(narrowed("prove -lI inc t", None, &["a.t"]), "prove -lI inc a.t");
    assert_eq!(narrowed("pytest -vk old t", None, &["t::a"]), "pytest -vk old t::a -rfEpxXR");
}
