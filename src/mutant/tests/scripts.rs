//! Script mutants, run by a real shell.

use super::*;

/// What the script makes of the target `src/x`, or why it makes nothing.
fn run((target, body): (&str, &str)) -> String {
    let script = format!("#!/bin/sh -e\n# Target: ./src/x\n{body}\n");
    let root = tree(&[("src/x", target), ("m/s*", &script)]);
    let edits = catalogue(&root).unwrap().mutants[0]
        .edits(root.path(), &|_| crate::process::Supervisor::start())
        .unwrap();
    assert_eq!(fs::read_to_string(root.path().join("src/x")).unwrap(), target);
    edits.map_or_else(|why| why.to_string(), |edits| text(&edits[0].mutated))
}

#[test]
fn a_script_edits_a_copy_by_its_argument_its_variable_or_its_path() {
    let body = r#"echo b >> "$1"; echo c >> "$TARGET"; echo $PYTHONDONTWRITEBYTECODE >> src/x
                  cat "$TRUEKILL_ROOT/src/x" >> "$1""#;
    assert_eq!(run(("a\n", body)), "a\nb\nc\n1\na\n");
}

#[test]
fn a_script_that_fails_is_not_applied_and_its_last_lines_are_shown() {
    let long = format!("the script ended with exit 1\n  | {}7", "0".repeat(4095));
    let cases = [
        (
            "printf '%s\\n' 1 2 3 4 5 6 7; exit 4",
            "the script ended with exit 4\n  | 2\n  | 3\n  | 4\n  | 5\n  | 6\n  | 7",
        ),
        ("printf %05000d 7; false; echo b > src/x", &long),
        ("rm src/x", "the script removed its copy of the target"),
        ("true", "its result is identical to the original"),
    ];
    table(&cases, |body| run(("a\n", body)));
}

#[test]
fn a_target_that_was_all_crlf_stays_so() {
    let cases = [
        (("a\r\nb", r"printf 'c\nd' > src/x"), "c\r\nd"),
        (("a\r\nb", r"printf 'c\r\nd\n' > src/x"), "c\r\nd\n"),
        (("a\r\nb\n", r"printf 'c\nd' > src/x"), "c\nd"),
        (("a", r"printf 'c\nd' > src/x"), "c\nd"),
    ];
    table(&cases, run);
}

#[test]
fn a_script_that_edits_the_real_target_is_an_error_that_keeps_the_earlier_bytes() {
    let script = r#"echo b > "$1"; echo c > "$TRUEKILL_ROOT/x""#;
    let root = tree(&[("x", "a\n"), ("m/s.sh*", script)]);
    let error = catalogue(&root).unwrap().mutants[0]
        .edits(root.path(), &|_| crate::process::Supervisor::start())
        .unwrap_err()
        .to_string();
    assert!(error.starts_with("x changed while m/s.sh ran"), "{error}");
    let kept = Path::new(error.split_once("The earlier bytes are in ").unwrap().1);
    assert_eq!(fs::read_to_string(kept).unwrap(), "a\n");
    fs::remove_file(kept).and_then(|()| fs::remove_dir(kept.parent().unwrap())).unwrap();
}

#[test]
fn a_script_needs_a_target_and_a_program_is_defined_by_its_hash() {
    let root = tree(&[("m/a.py", "pass"), ("m/b*", "\x7fELF\0")]);
    let mutants = Catalogue::read(root.path(), Path::new("m"), None).unwrap().mutants;
    let error = mutants[0]
        .edits(root.path(), &|_| crate::process::Supervisor::start())
        .map(|_| String::new());
    assert_eq!(said(error), "the script m/a.py has no target");
    assert_eq!((&*mutants[0].definition, mutants[0].refreshed(root.path())), ("pass", None));
    // printf '\177ELF\0' | sha256sum
    let hash = "8d70ec3a2f3f83952913d20234644bbdec61f9b66c24f94ceed7940252bf2cb4";
    assert_eq!(mutants[1].definition, format!("(a program with the SHA-256 {hash})"));
}
