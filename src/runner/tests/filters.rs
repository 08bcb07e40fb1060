//! How each runner is asked for some of its tests.

use super::*;

#[test]
fn each_runner_is_narrowed_by_its_own_filter() {
    let table: [(&str, &[&str], &str); 18] = [
        ("cargo test", &["a::b", "c"], "cargo test --tests -- --exact a::b c"),
        (
            "cargo +beta t --lib -- --nocapture",
            &["c"],
            "cargo +beta t --lib -- --nocapture --exact c",
        ),
        ("cargo test", &["src/lib.rs - half (line 5)"], "cargo test -- half"),
        ("cargo nextest run", &["a", "b"], "cargo nextest run -E 'test(=a) | test(=b)'"),
        ("cargo nextest run -E x -E y", &["a"], "cargo nextest run -E '((x) | (y)) & (test(=a))'"),
        (
            "pytest -q -c a.ini {args}",
            &["t.py::x[a b]"],
            "pytest -q -c a.ini 't.py::x[a b]' -rfEpxXR",
        ),
        (
            "./gradlew a:test --tests Old b",
            &["adds()"],
            "./gradlew a:test --tests '*.adds' b --init-script /p/init.gradle --no-daemon",
        ),
        ("python3 -m unittest -v m", &["m.C.b", "m.C.a"], "python3 -m unittest -v m.C.b m.C.a"),
        (
            "python3 -m unittest discover -s t",
            &["m.C.a"],
            "python3 -m unittest discover -s t -k '*m.C.a'",
        ),
        (
            "go test ./...",
            &["A/x+", "B"],
            r"go test ./... -count=1 -json '-run=^(A)$/^(x\+)$|^(B)$'",
        ),
        (
            "go test -json -count=2 . -args x",
            &["A"],
            "go test -json -count=2 . '-run=^(A)$' -args x",
        ),
        ("npx jest", &["costs $5"], r"npx jest '--testNamePattern=^(costs \$5)$' --coverage=false"),
        ("mocha {args}", &["a.b"], r"mocha '--grep=/^(a\.b)$/'"),
        ("node --test t.js", &["a"], "node --test '--test-name-pattern=^(a)$' t.js"),
        ("MIX_ENV=test mix test", &["adds"], "MIX_ENV=test mix test --only 'test:test adds'"),
        ("bundle exec rspec {args}", &["-a b"], "bundle exec rspec '--example=-a b'"),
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
        ("-l t", "-l"),
        ("-I lib t", "-I lib"),
        ("-v t $MORE 2>&1", "-v $MORE 2>&1"),
        ("--jobs=2 a\\ b", "--jobs=2"),
    ] {
        let line = narrowed(&format!("prove {given}"), None, &["a.t"]);
        assert_eq!(line, format!("prove {kept} a.t"));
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
        ("python3 -m unittest -k old", "python3 -m unittest -k '*a'"),
        // No filter can be added to these.
        ("node --test --test-name-pattern=old", "node --test --test-name-pattern=old"),
        ("rspec -e old", "rspec -e old"),
        ("mocha -g old --invert {args}", "mocha -g old --invert"),
        ("prove t :: x", "prove t :: x"),
    ] {
        assert_eq!(words(&narrowed(command, None, &["a"])), words(expected));
    }
}

#[test]
fn names_of_several_kinds_get_the_filter_that_fits_them_all() {
    let (longest, too_long) = ("x".repeat(255), "x".repeat(256));
    let table: [(&str, &[&str], &str); 9] = [
        ("cargo test", &["a", "l.rs - half (line 5)"], "cargo test -- a half"),
        ("cargo test", &["l.rs - (line 5)"], "cargo test -- l.rs"),
        ("cargo test", &["a - b"], "cargo test --tests -- --exact 'a - b'"),
        ("mix test", &["doctest half/1"], "mix test --only 'test:doctest half/1'"),
        ("mix test", &[&longest], &format!("mix test --only 'test:test {longest}'")),
        ("mix test", &["a", &too_long], "mix test"),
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
}

#[test]
fn a_name_that_has_not_been_seen_to_run_never_replaces_the_projects_own_selection() {
    let tests = [TestId::named("a.b.c")];
    let is_filtered = |command, vetted| {
        let extras = Extras { only: Some(&tests), vetted, ..extras() };
        shell(command).invocation(None, &extras).filtered
    };
    for command in [
        "cargo test unit",
        "cargo test -- --skip live",
        "ctest -R unit",
        "go test -run Unit",
        "jest -t unit",
        "vitest -t unit",
        "mix test --only unit",
        "prove t/unit",
        "pytest {args}",
        "python3 -m unittest -k unit",
        "bazel test //...",
    ] {
        assert_eq!([false, true].map(|it| is_filtered(command, it)), [false, true], "{command}");
    }
    for command in ["cargo test --lib", "go test", "jest", "pytest -k unit", "mocha -g live -i"] {
        assert!(is_filtered(command, false), "{command}");
    }
}

#[test]
fn a_java_test_is_asked_for_by_its_method_or_else_by_its_class() {
    let tests = [TestId::new("shop.Cart", "adds(int)[1]"), TestId::new("shop.Tax", "is due")];
    let narrowed =
        |command| words(&line(command, None, &Extras { only: Some(&tests), ..extras() }));
    assert_eq!(narrowed("mvn test -Dtest=Old")[2], "-Dtest=shop.Cart#adds*,shop.Tax");
    assert_eq!(narrowed("mvn verify"), ["mvn", "verify"]);
    assert_eq!(
        narrowed("gradle test")[2..6],
        ["--tests", "shop.Cart.adds*", "--tests", "shop.Tax"]
    );
}

#[test]
fn mix_is_given_only_the_files_of_the_chosen_tests() {
    let root = tempfile::tempdir().unwrap();
    for (file, module) in [("test/a_test.exs", "A.Test"), ("apps/b/test/x/b_test.exs", "BTest")] {
        let path = root.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, format!("defmodule {module} do\r\nend\r\n")).unwrap();
    }
    let paths = |command, modules: &[&str]| {
        let tests = Vec::from_iter(modules.iter().map(|module| TestId::new(module, "test t")));
        let line =
            line(command, None, &Extras { root: root.path(), only: Some(&tests), ..extras() });
        Vec::from_iter(words(&line).into_iter().filter(|word| word.contains('/'))).join(" ")
    };
    assert_eq!(paths("mix test", &["A.Test"]), "test/a_test.exs");
    assert_eq!(paths("mix test", &["A.Test", "BTest"]), "apps/b/test/x/b_test.exs test/a_test.exs");
    assert_eq!(paths("mix test", &["A.Test", "A"]), "");
    assert_eq!(paths("mix test test/own", &["A.Test"]), "test/own");
}

#[test]
fn a_runner_that_can_is_told_to_stop_at_the_first_failure() {
    for (command, flag) in
        [("pytest", "--maxfail=1"), ("mix test", "--max-failures 1"), ("go test", "-failfast")]
    {
        let has =
            |it| line(command, None, &Extras { stop_at_failure: it, ..extras() }).contains(flag);
        assert_eq!([true, false].map(has), [true, false], "{command}");
    }
}
