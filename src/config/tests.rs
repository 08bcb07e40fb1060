//! Tests of the config file and of detection.

use std::fs;

use super::toml_file::TomlFile;
use super::*;

fn parse(bytes: impl AsRef<[u8]>) -> Result<Config> {
    file::parse(&TomlFile::new(Path::new(FILE_NAME), bytes.as_ref())?)
}

const FULL: &str = r#"test = "mix test"
build = ["mix", "compile"]
timeout = "10m"
memory = "2GiB"

[score]
passes = 4
profiles = ["mc8"]
mutants = "both"
min_score = "80%"

[flaky]
"größe" = 0.03

[repeats]
zebra = "retry \\d+"
ant = "again"

[profile.mc8]
args = ["--max-cases", 8]

[profile.loaded]
args = "--name 'two words'"
env = { LOG = "warn", DEPTH = 3 }
load = "1x"
cpus = 2
"#;

#[test]
fn every_key_is_read_and_tables_keep_their_order() {
    let config = parse(FULL).unwrap();
    assert!(matches!(&config.test, Some(TestCommand::Shell(line)) if line == "mix test"));
    assert!(matches!(&config.build, Some(TestCommand::Argv(argv)) if argv == &["mix", "compile"]));
    assert_eq!(config.timeout, Some(Duration::from_secs(600)));
    assert_eq!(config.memory, Some(2_147_483_648));
    assert_eq!((config.score.passes, config.score.min_score), (Some(4), Some(80.0)));
    assert_eq!(config.score.mutants, Some(MutantKinds::Both));
    assert_eq!(config.flaky["größe"], 0.03);
    assert_eq!((&*config.repeats[0].0, config.repeats[0].1.as_str()), ("zebra", r"retry \d+"));
    let [first, second] = &config.profiles[..] else { panic!("{:?}", config.profiles) };
    assert_eq!((&*first.name, &first.args), ("mc8", &vec!["--max-cases".into(), "8".into()]));
    assert_eq!(second.args, ["--name", "two words"]);
    assert_eq!((&*second.env["DEPTH"], second.load.loops(6), second.cpus), ("3", 6, Some(2)));
}

#[test]
fn a_config_reads_the_same_however_it_was_saved() {
    let crlf = FULL.replace('\n', "\r\n");
    let utf16: Vec<u8> =
        format!("\u{feff}{crlf}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let clean = format!("{:?}", parse(FULL).unwrap());
    for saved in [utf16, format!("\u{feff}{FULL}").into(), FULL.trim_end().into(), crlf.into()] {
        assert_eq!(format!("{:?}", parse(saved).unwrap()), clean);
    }
}

#[test]
fn an_empty_config_has_one_profile_named_default() {
    let config = parse("").unwrap();
    assert_eq!(config.profile("default").unwrap().load.loops(8), 0);
    assert_eq!(config.mutants_dir, Path::new("mutants"));
}

#[test]
fn a_fault_is_reported_at_its_line_and_column() {
    let cases: [(&[u8], &str); _] = [
        (b"\ntiemout = 3", "2:1: unknown key `tiemout`. Did you mean `timeout`?"),
        (b"[score]\n max-passes = 3", "2:2: unknown key `max-passes`. Did you mean `max_passes`?"),
        (b"[profiles.a]", "1:2: unknown key `profiles`. Did you mean `profile`?"),
        (b"[profile.a]\ntimeout = 1", "2:1: unknown key `timeout`. Here it can be: args, env"),
        (b"[score]\nmutants = 'Both'", "2:11: unknown value `Both`. Did you mean `both`?"),
        (b"test = mix test", "1:8: "),
        (b"test = []", "1:8: the command is empty"),
        (b"timeout = 'soon'", "1:11: `soon` is not a duration"),
        (b"[score]\npasses = 0", "2:10: expected a whole number from 1"),
        (b"[score]\nalpha = nan", "2:9: alpha lies between 0 and 1"),
        (b"[flaky]\na = 3", "2:5: expected a number from 0 to 1"),
        (b"[repeats]\na = '('", "2:5: this is not a regular expression: unclosed group"),
        (b"[profile.a]\nload = -1", "2:8: `-1` is not a load"),
        (b"[score]\nprofiles = ['mc9']\n[profile.mc8]", "2:12: there is no profile `mc9`. Did"),
        (b"format = 'pytets'", "1:10: "),
        (b"[generated.accept]\na = ''", "2:5: say why"),
        (b"```toml\ntest = 'x'\n```", "1:8: this is a Markdown fence"),
        (b"test =\xc2\xa0'x'", "1:7: there is a no-break space"),
        (b"test = 'mix\xc2\xa0test'", "1:8: there is a no-break space"),
        ("test = “mix test”".as_bytes(), "1:8: this is a curly quote"),
        (b"# caf\xe9", "1:6: this is not UTF-8"),
    ];
    for (text, expected) in cases {
        let error = parse(text).unwrap_err().to_string();
        assert!(error.starts_with(&format!("truekill.toml:{expected}")), "{error}");
    }
}

#[test]
fn durations_and_loads_are_read_as_typed() {
    for (text, millis) in [("90", 90_000), ("1.5s", 1500), ("10M", 600_000), ("1m 5s", 65_000)] {
        assert_eq!(parse_duration(text).unwrap(), Duration::from_millis(millis), "{text}");
    }
    for text in ["0", "-1", "inf", "", "1e18"] {
        assert!(parse_duration(text).is_err(), "{text}");
    }
    for (text, loops) in [("8", 8), ("2X", 6), ("0.5x", 2), ("0x", 0)] {
        assert_eq!(text.parse::<Load>().unwrap().loops(3), loops, "{text}");
    }
    for text in ["x", "1.5", "nanx", "infx", "100000"] {
        assert!(text.parse::<Load>().is_err(), "{text}");
    }
}

#[test]
fn every_line_that_the_starter_offers_is_valid() {
    let text = starter(None);
    let lines = text.lines().filter(|line| !line.starts_with("# "));
    let config =
        parse(lines.map(|line| line.trim_start_matches('#')).collect::<Vec<_>>().join("\n"));
    assert_eq!(config.unwrap().profiles[1].name, "loaded");
}

#[test]
fn the_test_command_is_detected_from_the_files_at_the_root() {
    let jest = ("node_modules/.bin/jest", "");
    let venv = (".venv/bin/python", "");
    type Files<'a> = &'a [(&'a str, &'a str)];
    let cases: [(Files, Option<&str>); _] = [
        (&[("Cargo.toml", "[package]")], Some("cargo test --no-fail-fast")),
        (
            &[("Cargo.toml", "[workspace]\nmembers = []")],
            Some("cargo test --workspace --no-fail-fast"),
        ),
        (&[("mix.exs", ""), ("Makefile", "test:")], Some("mix test")),
        (&[("go.mod", ""), ("pyproject.toml", "")], Some("go test -v -count=1 ./...")),
        (
            &[("pytest.ini", "[pytest]\naddopts = -x"), ("tests/test_a.py", ""), venv],
            Some(".venv/bin/python -m pytest -v --maxfail=0"),
        ),
        (
            &[("tests/test_a.py", "import unittest"), venv],
            Some(".venv/bin/python -m unittest discover -v -s tests"),
        ),
        (
            &[("package.json", r#"{"scripts": {"test": "jest --bail 1 src"}}"#), jest],
            Some(r#"PATH="$PWD/node_modules/.bin:$PATH" jest src"#),
        ),
        (
            &[
                ("package.json", r#"{"scripts": {"test": "vitest"}}"#),
                ("node_modules/.bin/vitest", ""),
            ],
            Some(r#"PATH="$PWD/node_modules/.bin:$PATH" vitest run"#),
        ),
        (
            &[("package.json", r#"{"scripts": {"pretest": "tsc", "test": "jest"}}"#), jest],
            Some("npm test -- {args}"),
        ),
        (
            &[("package.json", r#"{"scripts": {"test": "TZ=UTC node --test"}}"#)],
            Some(r#"PATH="$PWD/node_modules/.bin:$PATH" TZ=UTC node --test"#),
        ),
        (
            &[
                ("package.json", r#"{"scripts": {"test": "jest"}}"#),
                jest,
                ("a.js", "process.env.npm_package_version"),
            ],
            Some("npm test -- {args}"),
        ),
        (
            &[
                ("package.json", r#"{"scripts": {"test": "jest"}}"#),
                jest,
                (".npmrc", "node-options=--no-warnings"),
            ],
            Some("npm test -- {args}"),
        ),
        (
            &[(
                "go.work",
                "go 1.22\r\nuse ./cli // the tool\r\nuse (\r\n\t.\r\n\t\"my lib\"\r\n\t../other\r\n)\r\nreplace a => ./b\r\n",
            )],
            Some("go test -v -count=1 ./cli/... ./... './my lib/...'"),
        ),
        (&[("build.gradle.kts", ""), ("package.json", "{}")], Some("gradle test --continue")),
        (&[("settings.gradle", ""), ("gradlew", "")], Some("sh gradlew test --continue")),
        (
            &[
                (
                    "package.json",
                    r#"{"scripts": {"test": "npm run unit", "unit": "c8 --100 jest"}}"#,
                ),
                jest,
            ],
            Some(r#"PATH="$PWD/node_modules/.bin:$PATH" c8 --100 jest"#),
        ),
        (
            &[
                (
                    "package.json",
                    r#"{"scripts": {"test": "npm run a", "prea": "tsc", "a": "jest"}}"#,
                ),
                jest,
            ],
            Some("npm test"),
        ),
        (
            &[("package.json", r#"{"scripts": {"test": "react-scripts test"}}"#)],
            Some("CI=true npm test"),
        ),
        (&[("pom.xml", "")], Some("mvn -B test --fail-at-end")),
        (
            &[("package.json", r#"{"scripts": {"test": "ava"}}"#), ("yarn.lock", "")],
            Some("yarn test"),
        ),
        (&[("package.json", r#"{"scripts": {"test": "echo no test specified"}}"#)], None),
        (&[(".rspec", ""), ("Gemfile", "")], Some("bundle exec rspec --format documentation")),
        (&[("Makefile", "all:\n\techo test: x\ncheck: all")], Some("make -k check")),
        (&[("Makefile", "test := 1")], None),
        (&[], None),
    ];
    for (files, expected) in cases {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let detected = detect_test_command(root.path()).map(|found| found.command.to_string());
        assert_eq!(detected.as_deref(), expected, "{files:?}");
    }
}
