//! Logs as CI services keep them.

use super::*;

fn imported(log: &str) -> String {
    told(&saved::read_log(log.as_bytes(), &Format::Auto, &[]).unwrap())
}

const STAMPS: [&str; 9] = [
    "",
    "2026-03-01T10:00:00.1234567Z ",
    "\u{feff}2026-03-01T10:00:00.1234567Z ",
    "test (linux)\tRun tests\t2026-03-01T10:00:00.1234567Z ",
    "2026-03-01T10:00:00.123456Z 01O ",
    "2026-03-01T10:00:00.123456Z 0aE ",
    "[2026-03-01T10:00:00.123Z] ",
    "10:00:00  ",
    "\x1b_bk;t=1772359200123\x07",
];

fn stamped(output: &str, stamp: &str) -> String {
    output.lines().flat_map(|line| [stamp, line, " \r\n"]).collect()
}

#[test]
fn every_services_timestamps_are_removed_and_indents_kept() {
    for stamp in STAMPS {
        let log = stamped("\n  cart\n    ✔ adds\n\n  1 passing (1ms)\n", stamp);
        assert_eq!(imported(&log), "green; 1 run; +cart adds", "{stamp}");
    }
}

#[test]
fn a_saved_log_gives_the_failures_of_the_run() {
    let cases = corpus::cases().iter().filter(|case| case.name.contains("/several"));
    for (case, stamp) in cases.zip(STAMPS.iter().cycle()) {
        let log = stamped(&recorded(&case.name), stamp);
        let reading = saved::read_log(log.as_bytes(), &Format::Auto, &[]).unwrap();
        assert_eq!(case.mistake(&reading), None, "{stamp}");
    }
}

#[test]
fn gitlab_continues_a_line_only_on_its_own_stream() {
    let lines = ["01O 1..2", "00O+section_end:1\r", "01O ok 1 - in ", "01O+two", "01O ok 2 - b"];
    let log = lines.map(|line| format!("2026-03-01T10:00:00.123456Z {line}\n")).concat();
    assert_eq!(imported(&log), "green; 2 run; +in two; +b");
}

#[test]
fn a_log_needs_no_final_newline() {
    assert_eq!(imported("1..1\nok 1 - a"), "green; 1 run; +a");
}

#[test]
fn a_failed_job_makes_a_crash_of_a_suite_that_stopped_early() {
    for line in [
        "2026-03-01T10:00:00.1234567Z ##[error]Process completed with exit code 139.",
        "2026-03-01T10:00:00.1234567Z ##[error]Bash exited with code '139'.",
        "section_end:1:step\r\x1b[0K\x1b[31;1mERROR: Job failed: exit code 139",
        "ERROR: Job failed: command terminated with exit code 139",
        "[2026-03-01T10:00:00.123Z] ERROR: script returned exit code 139",
        "\x1b_bk;t=1\x07\x1b[31m🚨 Error: The command exited with status 139\x1b[0m",
    ] {
        let log = |suite| imported(&format!("{suite}\n{line}\ncleaning up\n"));
        assert_eq!(log("1..2\nok 1 - a"), "crashed; +a; 1 of 2 planned tests reported", "{line}");
        assert_eq!(log("1..1\nok 1 - a"), "green; 1 run; +a");
        assert_eq!(log("no disk"), "cut short; the log has no results from a known runner");
    }
    let cancelled = imported("1..2\nok 1 - a\nERROR: Job failed: canceled\n");
    assert_eq!(cancelled, "cut short; +a; 1 of 2 planned tests reported");
}
