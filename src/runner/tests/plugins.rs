//! How a plugin is put into its runner, and what its events come to.

use serde_json::{Value, json};

use super::*;

fn frames(events: &[Value]) -> String {
    events.iter().map(|event| format!("\x1etruekill:{event}\n")).collect()
}

/// A whole run of these events.
fn run(events: &[Value]) -> String {
    frames(&[&[json!({"event": "start"})], events, &[json!({"event": "end"})]].concat())
}

fn test(name: &str, status: &str) -> Value {
    json!({"event": "test", "name": name, "status": status})
}

#[test]
fn a_reporter_joins_those_that_the_command_has() {
    let to_stdout = "--test-reporter-destination=stdout";
    for (command, expected) in [
        ("jest", "jest --reporters=default --reporters=/p/jest.cjs".to_owned()),
        ("jest --reporters own", "jest --reporters own --reporters=/p/jest.cjs".into()),
        ("vitest --reporter=dot", "vitest --reporter=dot --reporter=/p/vitest.mjs".into()),
        ("mocha -R dot", "mocha --reporter=/p/mocha.cjs".into()),
        (
            "node --test --test-reporter=dot a.js",
            format!(
                "node --test --test-reporter=/p/node.cjs {to_stdout} {to_stdout} \
                 --test-reporter=dot a.js"
            ),
        ),
        ("python3 -I -m pytest", "python3 -I -m pytest -rfEpxXR".into()),
        ("jest {args}", "jest".into()),
    ] {
        assert_eq!(words(&shell(command).invocation(None, &extras()).argv[2]), words(&expected));
    }
}

#[test]
fn pytests_plugin_joins_a_path_that_the_command_sets_and_is_told_what_to_run() {
    let tests = [TestId::named("t.py::a")];
    let extras = Extras { seed: Some(7), shuffle: true, only: Some(&tests), ..extras() };
    let invocation = shell("PYTHONPATH=src pytest").invocation(None, &extras);
    assert_eq!(invocation.argv[2], "PYTHONPATH=src:/p pytest -p truekill_pytest");
    let (_, orders) = invocation.env(&[].into()).pop().unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(&orders).unwrap(),
        json!({"only": [r"^t\.py::a($|\[|::)"], "files": ["t.py"], "shuffle": 7, "silent": false, "sweep": false,
            "seed": 7, "order": null, "repeat": null, "date": null})
    );
}

#[test]
fn events_add_up_to_an_outcome_whatever_the_text_says() {
    let failure = json!({"event": "test", "file": "a.js", "name": "b", "status": "failed",
        "retries": 2, "message": "want 1\n\x1b[31mgot 2\x1b[0m\n    at a.js:1:2"});
    let problem = |event, message| json!({"event": event, "file": "a.js", "message": message});
    let passes = || test("a", "passed");
    for (output, status, expected) in [
        (run(&[passes(), test("s", "skipped")]), 0, "green; 1 run; 1 skipped; +a"),
        (run(&[failure]), 1, "red; 1 run; -[a.js] b: want 1\ngot 2; [a.js] b x2"),
        (run(&[test("s", "skipped")]), 0, "no tests"),
        (run(&[passes(), problem("error", "no db")]), 1, "red; 1 run; +a; a.js: no db"),
        (run(&[problem("load-error", "SyntaxError: x")]), 1, "build error; SyntaxError: x"),
        (run(&[passes(), problem("crash", "died")]), 1, "crashed; +a; a.js: died"),
        (
            frames(&[json!({"event": "start"}), passes()]),
            0,
            "cut short; +a; the runner stopped before its end",
        ),
        (run(&[json!("?")]), 0, "cut short; an event of the runner was garbled"),
    ] {
        let forged = format!("Test Suites: 9 passed\nTests: 9 passed, 9 total\n{output}");
        assert_eq!(told(&finish(reader(&Format::Auto, "jest", None), &forged, status)), expected);
    }
}

#[test]
fn events_are_taken_out_of_the_output_however_it_is_chunked() {
    let split = "\x1etruekill:{\"event\":\"test\",\"name\":\"a\",\x1ftwo \x1etruekill:\
                 \"status\":\"passed\"}\n";
    let (start, end) = (frames(&[json!({"event": "start"})]), frames(&[json!({"event": "end"})]));
    let output = format!("one {start}{split}\x1ethree\n{end}");
    for size in 1..=output.len() {
        let mut reader = reader(&Format::Auto, "jest", None);
        let chunks = output.as_bytes().chunks(size);
        let shown: Vec<u8> =
            chunks.flat_map(|it| reader.feed(Stream::Stderr, it).to_vec()).collect();
        assert_eq!(shown, b"one two \x1ethree\n");
        assert_eq!(told(&reader.finish(Exit::Code(0))), "green; 1 run; +a");
    }
}

#[test]
fn the_log_of_a_go_pass_is_the_text_in_its_json() {
    let event = json!({"Action": "output", "Package": "shop", "Output": "PASS\n"}).to_string();
    let shown = |command| {
        let mut reader = reader(&Format::Auto, command, None);
        String::from_utf8(reader.feed(Stream::Stdout, format!("{event}\n").as_bytes()).to_vec())
    };
    assert_eq!(shown("go test").unwrap(), "PASS\n");
    assert_eq!(shown("go test -json").unwrap().trim(), event);
}
