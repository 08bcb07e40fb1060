//! `--since` with generated mutants.

use super::{NO_DOCTESTS, Scored, cargo_project};

const LIB: &str = "pub fn first() -> u8 {\n    7\n}\n\npub fn second() -> u8 {\n    8\n}\n";

#[test]
fn changed_lines_and_changed_tests_select_their_mutants() {
    let files = [
        ("src/lib.rs", LIB),
        ("tests/a.rs", "#[test]\nfn checks_first() {\n    assert_eq!(subject::first(), 7);\n}\n"),
        ("tests/b.rs", "#[test]\nfn checks_second() {\n    assert_eq!(subject::second(), 8);\n}\n"),
    ];
    let project = cargo_project(2021, NO_DOCTESTS, &files);
    let since = || Scored::of(&project, "body", &["--since", "HEAD"]);
    assert!(since().rows.is_empty());

    project.write("src/lib.rs", LIB.replace('7', "3 + 4"));
    since().killed("first", "checks_first").has("second", &[]);
    project.commit();

    project.write("tests/b.rs", "#[test]\nfn checks_second() {\n    subject::second();\n}\n");
    let weakened = since();
    weakened.has("first", &[]).has("second", &["survived"]);
    weakened.ran.exits(2);
    project.git(&["checkout", "tests/b.rs"]);

    project.git(&["rm", "-q", "tests/a.rs"]);
    let deleted = since();
    deleted.has("first", &["uncovered"]);
    deleted.ran.exits(2);
}
