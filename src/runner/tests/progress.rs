//! What is known of a pass while it runs.

use super::*;

fn after(output: &str) -> Reader {
    let mut reader = reader(&Format::Auto, "./suite", None);
    feed(&mut reader, output);
    reader
}

#[test]
fn compiling_is_told_from_testing_and_a_hanging_test_is_named() {
    let mut reader = reader(&Format::Auto, "cargo test", None);
    assert!(reader.building());
    reader.feed(Stream::Stderr, b"   Compiling shop v0.1.0\n");
    assert!(reader.building());
    reader.feed(Stream::Stderr, b"    Finished `test` profile\n     Running tests/a.rs (d/a-1)\n");
    reader.feed(Stream::Stdout, b"\nrunning 2 tests\ntest one ... ok\ntest two ... ");
    assert!(!reader.building());
    assert_eq!(reader.running(), Some(TestId::new("tests/a.rs", "two")));
}

#[test]
fn a_wrapper_is_building_from_cargos_first_word_to_its_last() {
    for (output, building) in [
        ("", false),
        ("   Updating index\n", false),
        ("   Compiling shop\n   warning\n", true),
        ("    Blocking waiting for file lock\n", true),
        ("   Compiling shop\n    Finished `test` profile\n", false),
        ("   Compiling shop\n1..2\n", false),
    ] {
        assert_eq!(after(output).building(), building, "{output}");
    }
    assert!(reader(&Format::Auto, "cargo nextest run", None).building());
    assert!(!reader(&Format::Auto, "pytest", None).building());
    assert!(!reader(&Format::Auto, "make", Some("cargo")).building());
}

#[test]
fn the_test_that_has_started_and_not_ended_is_named() {
    let cargo = "running 2 tests\ntest a has been running for over 60 seconds\n";
    let nextest = "    Starting 3 tests across 1 binary\n        SLOW [> 60s] shop a\n";
    let others = "        PASS [ 1s] shop b\n        FAIL [ 1s] shop c\n";
    let rows: [(&[&str], _); _] = [
        (&[cargo, "test b ... ok\n"], Some("a")),
        (&[cargo, "test a ... ok\n"], None),
        (&[nextest, others], Some("a")),
        (&[nextest, "        PASS [ 61s] shop a\n"], None),
        (&["Test project /p\n    Start 1: a\n"], Some("a")),
        (&["Test project /p\n    Start 1: a\n    Start 2: b\n"], None),
        (&["=== test session starts ===\nt.py::a "], Some("t.py::a")),
        (&["test_a (m.C.test_a) ... ok\ntest_b (m.C.test_b) ... "], Some("m.C.test_b")),
    ];
    for (output, expected) in rows {
        let running = after(&output.concat()).running();
        assert_eq!(running.as_ref().map(|test| &*test.name), expected, "{output:?}");
    }
}
