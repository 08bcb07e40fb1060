//! What is added to a command, and where.

use super::*;

/// The shell line of one pass.
fn line(command: &str, seen: Option<&str>, extras: &Extras) -> String {
    shell(command).invocation(seen, extras).argv.pop().unwrap()
}

fn narrowed(command: &str, seen: Option<&str>, names: &[&str]) -> String {
    let tests: Vec<TestId> = names.iter().map(|name| TestId::named(name)).collect();
    line(command, seen, &Extras { only: Some(&tests), ..extras() })
}

fn words(line: &str) -> Vec<String> {
    shell_words::split(line).unwrap()
}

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
fn only_a_runners_own_command_has_its_abilities() {
    let (narrows, shuffles, orders) =
        ((true, false, false), (true, true, false), (true, false, true));
    let nothing = (false, false, false);
    for (command, seen, expected) in [
        ("pytest", None, (true, true, true)),
        ("pytest {args}", None, narrows),
        ("pytest", Some("junit"), (false, true, false)),
        ("python3 -m unittest", None, orders),
        ("python3 -m unittest discover", None, narrows),
        ("./run {args}", Some("unittest"), narrows),
        ("prove", None, orders),
        ("prove {args}", None, narrows),
        ("./run {args}", Some("tap"), nothing),
        ("go test", None, shuffles),
        ("mix test", None, shuffles),
        ("jest", None, shuffles),
        ("vitest", None, shuffles),
        ("rspec", None, shuffles),
        ("cargo build", None, nothing),
        ("go vet", None, nothing),
        ("mix compile", None, nothing),
        ("node run.js", None, nothing),
        ("deno --test", None, nothing),
        ("just nextest", None, nothing),
    ] {
        let able = shell(command).abilities(seen);
        assert_eq!((able.narrow, able.shuffle, able.order), expected, "{command}");
    }
}

#[test]
fn the_output_of_passing_tests_is_asked_for_once() {
    for (command, expected) in [
        ("cargo test", "cargo test -- --show-output"),
        ("cargo test -- --nocapture", "cargo test -- --nocapture"),
        (
            "cargo nextest run --success-output never",
            "cargo nextest run --success-output=immediate",
        ),
        ("cargo nextest run --no-capture", "cargo nextest run --no-capture"),
        ("pytest -v", "pytest -v -rfEpxXRP"),
        ("pytest -s", "pytest -s -rfEpxXR"),
        ("pytest --capture=no", "pytest --capture=no -rfEpxXR"),
        ("ctest --output-on-failure -j2", "ctest -j2 --verbose"),
        ("prove t :: -q", "prove t -v :: -q"),
        ("prove -lq t", "prove -lq t"),
        ("prove --QUIET t", "prove --QUIET t"),
    ] {
        let line = line(command, None, &Extras { show_output: true, ..extras() });
        assert_eq!(words(&line), words(expected));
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
fn pytests_shuffle_plugin_joins_a_path_that_the_command_sets() {
    let shuffled = Extras { seed: Some(7), shuffle: true, ..extras() };
    let invocation = shell("PYTHONPATH=src pytest").invocation(None, &shuffled);
    let words = words(&invocation.argv[2]);
    let folder = words[0].strip_prefix("PYTHONPATH=src:").unwrap();
    assert!(Path::new(folder).join("truekill_shuffle.py").is_file());
    assert_eq!(words[1..], ["pytest", "-rfEpxXR", "-p", "truekill_shuffle"]);
    assert!(invocation.env(&[].into()).contains(&("TRUEKILL_SHUFFLE".into(), "7".into())));
    assert_eq!(line("pytest {args}", None, &shuffled), "pytest -rfEpxXR");
}

#[test]
fn a_placeholder_in_a_list_becomes_one_word_for_each_argument() {
    let command = TestCommand::Argv(words("./run {args} 'ARGS={args}'"));
    let argv = command.invocation(None, &Extras { args: &words("a 'b c'"), ..extras() }).argv;
    assert_eq!(argv, ["./run", "a", "b c", "ARGS=a 'b c'"]);
}

#[test]
fn a_seed_is_passed_only_where_it_leaves_the_schedule_alone() {
    let seeded = |command| line(command, None, &Extras { seed: Some(7), ..extras() });
    assert_eq!(seeded("mix test"), "mix test --seed 7");
    assert_eq!(seeded("mix test --seed 0"), "mix test --seed 0");
    assert_eq!(seeded("rspec"), "rspec");
    assert_eq!(seeded("rspec --order rand"), "rspec --order rand --seed 7");
    assert_eq!(seeded("rspec --order rand:3"), "rspec --order rand:3");
    assert_eq!(seeded("go test -v -count=1"), "go test -v -count=1");
    assert_eq!(words(&seeded("vitest run")), ["vitest", "run", "--sequence.seed=7"]);
}

#[test]
fn a_projects_own_settings_decide_about_its_seed() {
    let root = tempfile::tempdir().unwrap();
    let seeded = |command, file: &str, text| {
        let file = root.path().join(file);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
        line(command, None, &Extras { root: root.path(), seed: Some(7), ..extras() }).contains('7')
    };
    assert!(seeded("jest", "node_modules/jest/package.json", r#"{"version": "29.2.0"}"#));
    assert!(!seeded("jest", "node_modules/jest/package.json", r#"{"version": "27.5.1"}"#));
    assert!(seeded("rspec", "spec/spec_helper.rb", "config.order = :random\n"));
    assert!(!seeded("rspec", "spec/spec_helper.rb", "=begin\nconfig.order = :random\n=end\n"));
    assert!(seeded("rspec", "spec/spec_helper.rb", "=begin a\n=end b\nconfig.order = :random\n"));
    assert!(!seeded("rspec", "spec/spec_helper.rb", "=begin a\nconfig.order = :random\n=end\n"));
    assert!(!seeded("mix test", "test/test_helper.exs", "ExUnit.start(seed: 0)\n"));
}

#[test]
fn shuffling_uses_the_seed() {
    let shuffled =
        |command| line(command, None, &Extras { seed: Some(7), shuffle: true, ..extras() });
    assert_eq!(words(&shuffled("go test")), words("go test -count=1 -v -shuffle=7"));
    assert_eq!(words(&shuffled("jest")), words("jest --randomize --seed=7"));
    assert_eq!(
        words(&shuffled("vitest")),
        words("vitest --sequence.shuffle.tests --sequence.seed=7")
    );
    assert_eq!(shuffled("rspec"), "rspec --seed 7");
    assert!(!shell("cargo test").abilities(None).shuffle);
}

#[test]
fn a_wrapper_gets_arguments_only_at_its_placeholder() {
    for closed in [
        "make test",
        "sh test.sh",
        "pytest | tee log",
        "cd a && pytest",
        "pytest # x",
        "pytest 2>&1|cat",
    ] {
        assert_eq!(narrowed(closed, Some("pytest"), &["t.py::a"]), closed);
        assert_eq!(shell(closed).abilities(Some("pytest")), Abilities::default());
    }
    assert_eq!(narrowed("./run {args}", None, &["a"]), "./run ");
    assert_eq!(narrowed("./run {args}", Some("cargo"), &["a"]), "./run -- --exact a");
    assert_eq!(
        narrowed("make && cargo test -- {args}", None, &["a"]),
        "make && cargo test -- --exact a"
    );
    assert_eq!(shell("./run {args}").plain(), ["sh", "-c", "./run "]);
}

#[test]
fn a_runner_is_found_behind_launchers_that_pass_its_arguments_on() {
    for launcher in [
        "uv run --with pytest",
        "uv run --frozen --group dev",
        "env -u HOME A=1",
        "nice -n 10",
        "timeout -k 5 60",
        "timeout 60",
        "npx -p pytest",
        "npm exec --yes --",
        "bundle exec",
        "pnpm exec --silent",
        "pypy3 -X dev -m",
        "coverage run -m",
        "/opt/a=b/python3 -m",
    ] {
        let line = narrowed(&format!("{launcher} pytest tests"), None, &["t.py::a"]);
        assert_eq!(line, format!("{launcher} pytest t.py::a -rfEpxXR"));
    }
    for wrapper in
        ["npm exec jest", "python run.py -m pytest", "python -c x -m pytest", "x -m pytest"]
    {
        assert!(!shell(wrapper).abilities(None).args, "{wrapper}");
    }
}

#[test]
fn a_test_name_stays_text_however_the_placeholder_is_quoted() {
    let name = r#"it's "$(echo no)" `x` \ ; *"#;
    let inner = r"printf %s\\\\n";
    for command in [
        r"printf '%s\n' {args}".to_owned(),
        format!("sh -c \"{inner} {{args}}\""),
        r#"sh -c 'printf "%s\n" {args}'"#.to_owned(),
        format!("A={{args}}; eval \"{inner} $A\""),
    ] {
        let line = narrowed(&command, Some("rspec"), &[name]);
        let output = std::process::Command::new("sh").args(["-c", &line]).output().unwrap();
        assert_eq!(
            String::from_utf8_lossy(&output.stdout),
            format!("--example={name}\n"),
            "{line}"
        );
    }
}

#[test]
fn make_is_kept_from_expanding_a_filter() {
    let line = narrowed("make test ARGS={args}", Some("ctest"), &["a"]);
    assert_eq!(words(&line), ["make", "test", "ARGS=-R '^(a)$$'"]);
}

#[test]
fn variables_globs_and_redirections_stay_as_written() {
    let command = r#"A="b c" mix test test/*.exs --seed $TRUEKILL_SEED 2>&1"#;
    assert_eq!(narrowed(command, None, &["x"]), format!("{command} --only 'test:test x'"));
}

#[test]
fn a_profiles_arguments_go_where_the_runner_reads_them() {
    let with = |command: &str, args: &str| {
        let command = TestCommand::Argv(words(command));
        command.invocation(None, &Extras { args: &words(args), ..extras() }).argv.join(" ")
    };
    assert_eq!(
        with("cargo test -- -q", "--release -- --ignored"),
        "cargo test --release -- -q --ignored"
    );
    assert_eq!(with("node --test a.js", "--test-only"), "node --test --test-only a.js");
    assert_eq!(with("./run {args} last", "a b"), "./run a b last");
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
fn go_never_replays_its_cache_even_behind_a_wrapper() {
    let variable = |value: &str| ("GOFLAGS".to_owned(), value.to_owned());
    let env = shell("make test").invocation(Some("go"), &extras()).env(&[variable("-race")].into());
    assert_eq!(env, [variable("-race -count=1")]);
}

#[test]
fn any_wrapper_in_a_go_project_gets_that_from_its_first_pass() {
    let root = tempfile::tempdir().unwrap();
    let flags = |command| {
        let invocation = shell(command).invocation(None, &Extras { root: root.path(), ..extras() });
        invocation.env(&[("GOFLAGS".into(), "-race".into())].into()).pop().map(|(_, value)| value)
    };
    assert_eq!(flags("make test"), None);
    std::fs::write(root.path().join("go.mod"), "").unwrap();
    for wrapper in ["make test", "gotestsum", "go test ./a && go test ./b {args}", "go test | cat"]
    {
        assert_eq!(flags(wrapper).as_deref(), Some("-race -count=1"), "{wrapper}");
    }
    assert_eq!(flags("go test"), None);
}

#[test]
fn every_runner_takes_a_profiles_arguments() {
    let args = words("x --fast");
    for command in [
        "cargo nextest run",
        "ctest",
        "go test",
        "jest",
        "mix test",
        "mocha",
        "node --test a.js",
        "prove",
        "pytest",
        "python3 -m unittest",
        "rspec",
        "vitest",
    ] {
        let line = line(command, None, &Extras { args: &args, ..extras() });
        assert!(line.starts_with(&format!("{command} x --fast")), "{line}");
        assert!(shell(command).abilities(None).args, "{command}");
    }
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

#[test]
fn a_command_tells_whether_it_shows_the_output_of_passing_tests() {
    for (command, shows) in [
        ("cargo test", Some(true)),
        ("cargo nextest run", Some(true)),
        ("ctest", Some(true)),
        ("prove -l seq.t", Some(true)),
        ("prove -q", Some(false)),
        ("python3 -m unittest", None),
        ("python3 -m unittest -b", Some(false)),
        ("vitest", None),
        ("vitest --silent", Some(false)),
    ] {
        let invocation = shell(command).invocation(None, &Extras { show_output: true, ..extras() });
        assert_eq!(invocation.shows_output, shows, "{command}");
    }
}

#[test]
fn a_commands_own_shuffling_gets_the_seed_unless_it_has_one() {
    for (command, shuffle, added) in [
        ("go test -v -count=1 -shuffle=on", false, " '-shuffle=7'"),
        ("rspec --order=random", false, " --seed 7"),
        ("vitest --sequence.shuffle.files", true, " --sequence.seed=7"),
        ("vitest --sequence.seed=1", false, ""),
    ] {
        let line = line(command, None, &Extras { seed: Some((1 << 31) + 7), shuffle, ..extras() });
        assert_eq!(words(&line), words(&format!("{command}{added}")));
    }
}

#[test]
fn an_escaped_operator_does_not_end_a_command() {
    for command in [r"ctest -L a\;b", r#"ctest -L "a\";b""#, r"ctest -L a\'b"] {
        assert_eq!(narrowed(command, None, &["a"]), format!("{command} -R '^(a)$'"));
    }
}
