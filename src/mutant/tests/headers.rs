//! Reading headers, and recording killers in them.

use super::*;

fn of_patch(above: &str) -> String {
    let patch = [above.as_bytes(), &hunks("@@\n-a\n")].concat();
    match patch::parse(&patch) {
        Ok(patch) => patch.header.to_string().trim_end().replace('\n', " | "),
        Err(fault) => fault.in_file(Path::new("m")).to_string(),
    }
}

#[test]
fn a_reason_runs_on_until_a_blank_line_a_comment_or_a_header() {
    let prose = |line| {
        format!(
            "m:{line}:1: this is neither a header such as `Expect: survived` nor the `--- a/FILE` \
             that begins a diff. Begin a comment with `#`"
        )
    };
    let unknown = "m:2:1: unknown header `Note`. A patch takes `Expect:`, `Why:` and `Killed-by:`; \
                   begin a comment with `#`";
    let cases = [
        ("Why: a\nB c\nd: e\n  Note: f\n", "Expect: killed | Why: a B c d: e Note: f".to_owned()),
        ("Why:\n  a\nKilled-by:\nwhy: b\n", "Expect: killed | Why: a b".into()),
        ("Why: a\nNote: b\n", unknown.into()),
        ("Why: a\n\nb\n", prose(3)),
        ("Why: a\n# b\nc\n", prose(3)),
        ("Why: a\n---\nc\n", prose(3)),
        ("Why: a\nKilled-by t\n", prose(2)),
        ("Killed-by: a\n  b\n", prose(2)),
        ("twenty letters stand: here\n", prose(1)),
    ];
    table(&cases, of_patch);
}

#[test]
fn a_header_is_read_however_it_is_spelt() {
    let cases = [
        ("EXPECT: 'Survived'.\nExpect: survived\n", "Expect: survived"),
        ("killed_by: a: b\nKilledBy: c\n", "Expect: killed | Killed-by: a: b | Killed-by: c"),
        ("Subject: x\nExpected: nothing\nResult: survived\n", "Expect: killed"),
        (
            "Subject: x\n Expectation: killed\n",
            "m:2:2: unknown header `Expectation`. Did you mean `Expect`?",
        ),
        ("\n  Expect:  é  \n", "m:2:12: `Expect:` is `killed` or `survived`, not `é`"),
    ];
    table(&cases, of_patch);
    assert_eq!(Header::expectation("Killed"), Ok(Expectation::Killed));
}

#[test]
fn a_scripts_headers_are_the_comments_that_begin_a_line() {
    let script = "#Expect: survived\n// Why: w\n-- Target: x\n  # Target: y\nKilled-by: t\n";
    let expected = Header {
        expected: Some(Expectation::Survived),
        why: Some("w".into()),
        killed_by: Vec::new(),
        target: Some("x".into()),
    };
    assert_eq!(Header::of_script(script.as_bytes()).unwrap(), expected);
    let fault = Header::of_script(b"# Target: x\n# Target: y\n").unwrap_err();
    let message = "m:2:3: a script has one `Target:`; this is a second";
    assert_eq!(fault.in_file(Path::new("m")).to_string(), message);
}

#[test]
fn recorded_killers_replace_the_old_ones_and_nothing_else() {
    let diff = "\r\n--- a/src/x\r\n+++ b/src/x\r\n@@\r\n-a\r\n+b\r\n";
    let patch = format!("Why: it\r\n  wraps\r\nkilled by: old\r\n{diff}");
    let (root, named) = load(b"a\n", patch.as_bytes()).unwrap();
    assert_eq!((named.why.as_deref(), &*named.killed_by[0]), (Some("it wraps"), "old"));
    let tests = ["Cart#total adds".to_owned(), "b".to_owned()];
    assert!(named.record_killers(root.path(), &tests).unwrap());
    assert_eq!(
        fs::read_to_string(root.path().join("m.patch")).unwrap(),
        format!("Why: it\r\n  wraps\r\nKilled-by: Cart#total adds\r\nKilled-by: b\r\n{diff}")
    );
    assert!(!named.record_killers(root.path(), &tests).unwrap());
}

#[test]
fn killers_go_after_the_last_header_in_the_files_own_comments() {
    let cases = [
        (
            ("#!/bin/node\n// a\nrun()\n# b\n", None),
            "#!/bin/node\n// Killed-by: t\n// a\nrun()\n# b\n",
        ),
        (("run()\n", None), "# Killed-by: t\nrun()\n"),
        (("-- Target: x\n-- Why: y\n", None), "-- Target: x\n-- Killed-by: t\n-- Why: y\n"),
        (("run()\n# Target: x", None), "run()\n# Target: x\n# Killed-by: t\n"),
        (("#!/bin/sh", None), "#!/bin/sh\n# Killed-by: t\n"),
        (("# Killed-by: u\n# a\n// b\n", None), "# Killed-by: t\n# a\n// b\n"),
        (("// Killed-by: u\n// a\n", None), "// Killed-by: t\n// a\n"),
        (
            ("Why: w\nKilled-by: u\nProse.\nExpect: killed\nMore.\n", Some(5)),
            "Why: w\n\nProse.\nExpect: killed\nKilled-by: t\nMore.\n",
        ),
        (
            ("Expect: killed\nKilled-by: u\n", Some(1)),
            "Expect: killed\nKilled-by: t\nKilled-by: u\n",
        ),
    ];
    table(&cases, |(definition, header)| {
        text(killers::with_killers(definition.as_bytes(), header, &["t".into()]))
    });
}

#[test]
fn recording_keeps_a_scripts_mode_and_leaves_out_what_fits_no_line() {
    let root = tree(&[("m/a*", "#!/bin/sh\n# Killed-by: old\n"), ("m/b*", "\x7fELF\0")]);
    let mutants = catalogue(&root).unwrap().mutants;
    let record = |(mutant, tests): (usize, &[&str])| {
        let tests: Vec<String> = tests.iter().map(|&test| test.into()).collect();
        mutants[mutant].record_killers(root.path(), &tests).unwrap()
    };
    table(
        &[((0, &["a\nb"][..]), false), ((1, &["t"]), false), ((0, &["t", "a\rb"]), true)],
        record,
    );
    let script = root.path().join("m/a");
    assert_eq!(fs::read_to_string(&script).unwrap(), "#!/bin/sh\n# Killed-by: t\n");
    assert_eq!(fs::metadata(script).unwrap().permissions().mode() & 0o777, 0o750);
}
