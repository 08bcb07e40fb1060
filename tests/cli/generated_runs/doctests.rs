//! Doctests that are compiled as one program, and those that cannot be.

use std::collections::HashSet;

use super::{Scored, cargo_project};
use crate::support::{Project, SHARING};

/// Functions that give 2, each with one doctest. Two of them note their program outside the tree.
fn documented(edition: u32, last: &str) -> Project {
    let doctests = [
        ("checked", "", "note(); assert_eq!(checked(), 2);"),
        ("ignored", "", "note(); ignored();"),
        ("panics", "should_panic", "assert_ne!(panics(), 2);"),
        ("unrun", "no_run", "assert_eq!(unrun(), 2);"),
        ("rejected", "compile_fail", "let _: () = rejected();"),
        ("last", "", last),
    ];
    let lib = doctests.map(|(name, kind, code)| {
        format!(
            "/// ```{kind}\n/// use subject::*; {code}\n/// ```\npub fn {name}() -> u8 {{ 2 }}\n"
        )
    });
    let note = "pub fn note() {\n use std::io::Write;\n \
        assert!(std::env::var(\"RUSTC_BOOTSTRAP\").is_err());\n \
        let mut file = std::fs::File::options().append(true).create(true).open(\"../shared/programs\").unwrap();\n \
        file.write_all(format!(\"{:?}\\n\", std::env::current_exe()).as_bytes()).unwrap()\n}\n";
    cargo_project(
        edition,
        "",
        &[("src/lib.rs", &(lib.concat() + note)), ("truekill.toml", SHARING)],
    )
}

fn score(project: &Project) {
    let scored = Scored::of(project, "body", &["--exclude-re", "note"]);
    scored.killed("checked", "checked (line 1)").killed("panics", "panics").killed("last", "last");
    scored
        .has("ignored", &["survived"])
        .has("unrun", &["uncovered"])
        .has("rejected", &["uncovered"]);
}

#[test]
fn the_doctests_of_an_old_edition_share_one_program() {
    let project = documented(2015, "assert_eq!(last(), 2);");
    score(&project);
    let programs = std::fs::read_to_string(project.shared("programs")).unwrap();
    assert_eq!(HashSet::<&str>::from_iter(programs.lines()).len(), 1, "{programs}");
}

#[test]
fn doctests_that_do_not_compile_together_are_compiled_apart() {
    score(&documented(2021, "const TWO: u8 = 2; fn main() { assert_eq!(last(), crate::TWO) }"));
}

#[test]
fn a_doctest_that_fails_only_among_the_others_still_kills() {
    score(&documented(2021, "assert_eq!((module_path!(), last()), (\"rust_out\", 2));"));
}
