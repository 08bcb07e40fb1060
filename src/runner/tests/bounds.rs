//! What is kept of output that has no end.

use super::*;
use crate::runner::cases::Cases;
use crate::runner::lines::{Lines, plain};
use crate::runner::report::RunnerReport;

#[test]
fn a_long_line_comes_in_pieces_of_64_kib() {
    let (mut lines, mut pieces) = (Lines::default(), Vec::new());
    for chunk in [&[b'x'; 10][..], &[b'x'; 65_526], b"0123456789\nab", b"c\n"] {
        lines.feed(chunk, |piece, starts_line| pieces.push((piece.len(), starts_line)));
        pieces.push((lines.unfinished().len(), false));
    }
    let unfinished = |length| (length, false);
    assert_eq!(pieces[..3], [unfinished(10), (65_536, true), unfinished(0)]);
    assert_eq!(pieces[3..], [(10, false), unfinished(2), (3, true), unfinished(0)]);
}

#[test]
fn a_line_reads_as_a_terminal_leaves_it() {
    assert_eq!(plain(b"10%\r\x1b[1mdone\x1b[0m\r\r"), "done");
}

#[test]
fn passes_and_failures_each_have_room_of_their_own() {
    let half = "x".repeat(1 << 19);
    let mebibyte = TestId::new(&half, &half);
    let mut cases = Cases::default();
    (0..13).for_each(|_| cases.pass(mebibyte.clone()));
    (0..5).for_each(|_| cases.fail(mebibyte.clone(), None));
    cases.retried(TestId::named("late"), 1);
    assert_eq!((cases.passed.len(), cases.failed.len(), cases.retries.len()), (11, 3, 0));
}

#[test]
fn a_list_that_lost_a_name_is_not_taken_for_whole() {
    let mut overflowed = Cases::default();
    overflowed.pass(TestId::named("a"));
    overflowed.overflowed = true;
    let mut cases = Cases::default();
    cases.append(overflowed);
    let (outcome, _) = RunnerReport::counted(cases, 1, 0).outcome(Exit::Code(0));
    assert!(!outcome.result().unwrap().passes_named);
}

#[test]
fn a_test_that_finds_no_room_marks_the_list() {
    let adds: [fn(&mut Cases, TestId); 2] = [Cases::pass, |cases, test| cases.fail(test, None)];
    for add in adds {
        let mut cases = Cases::default();
        add(&mut cases, TestId::named(&"x".repeat(12 << 20)));
        assert_eq!((cases.len(), cases.overflowed), (0, true));
    }
}

#[test]
fn retries_share_the_room_for_failures() {
    let mut cases = Cases::default();
    ["a", "b", "c", "d"].iter().for_each(|it| cases.retried(TestId::named(&it.repeat(1 << 20)), 1));
    assert_eq!(cases.retries.len(), 3);
}

#[test]
fn equal_lines_count_as_tests_until_they_are_a_flood() {
    let flood = "ok - a\n".repeat(reader::FLOOD as usize + 5);
    let tap = reader(&Format::Auto, "./suite", Some("tap"));
    let reading = finish(tap, &format!("TAP version 13\n{flood}ok - b\nok - b\n"), 1);
    assert_eq!(reading.outcome.result().unwrap().passed.len() as u64, reader::FLOOD + 3);
}
