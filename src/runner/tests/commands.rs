//! What is added to a command, and where.

use super::*;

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
        ("pytest -v", "pytest -v -rfEP -p truekill_pytest"),
        ("pytest -v {args}", "pytest -v -rfEpxXRP"),
        ("pytest -s {args}", "pytest -s -rfEpxXR"),
        ("pytest --capture=no", "pytest --capture=no -p truekill_pytest"),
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
fn a_placeholder_in_a_list_becomes_one_word_for_each_argument() {
    let command = TestCommand::Argv(words("./run {args} 'ARGS={args}'"));
    let argv = command.invocation(None, &Extras { args: &words("a 'b c'"), ..extras() }).argv;
    assert_eq!(argv, ["./run", "a", "b c", "ARGS=a 'b c'"]);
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
        "c8 --100 -r lcov",
        "/opt/a=b/python3 -m",
    ] {
        let line = narrowed(&format!("{launcher} pytest tests"), None, &["t.py::a"]);
        assert_eq!(line, format!("{launcher} pytest tests -p truekill_pytest"));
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
    assert!(with("node --test a.js", "--test-only").ends_with(" --test-only a.js"));
    assert_eq!(with("./run {args} last", "a b"), "./run a b last");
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
fn an_escaped_operator_does_not_end_a_command() {
    for command in [r"ctest -L a\;b", r#"ctest -L "a\";b""#, r"ctest -L a\'b"] {
        assert_eq!(narrowed(command, None, &["a"]), format!("{command} -R '^(a)$'"));
    }
}
