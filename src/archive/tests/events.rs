//! What the types of the events work out for themselves.

use super::*;
use crate::archive::event::rehearsal::{DrillVerdict, Requirement};
use crate::archive::event::{Outcome, Roster, Stop};
use crate::model::TestId;

#[test]
fn a_roster_is_known_by_its_set_of_tests() {
    let id = |tests: &[(&str, &str)]| {
        Roster::of(tests.iter().map(|(group, name)| TestId::new(group, name)).collect()).id
    };
    assert_eq!(id(&[("", "a"), ("", "b")]), id(&[("", "b"), ("", "a"), ("", "b")]));
    assert_ne!(id(&[("a", "b")]), id(&[("", "ab")]));
    assert_ne!(id(&[("", "a")]), id(&[("", "b")]));
}

#[test]
fn an_outcome_is_green_red_or_no_measurement() {
    use Outcome::*;
    assert_eq!(Green.red(), Some(false));
    assert_eq!([Red, Crashed, Timeout, OutOfMemory].map(Outcome::red), [Some(true); 4]);
    assert_eq!([CutShort, BuildError, NoTests, Void].map(Outcome::red), [None; 4]);
}

#[test]
fn a_drill_is_as_good_as_its_worst_requirement() {
    let cases: [(&[Option<bool>], &str); 4] = [
        (&[], "unproven"),
        (&[Some(true)], "pass"),
        (&[None, Some(true)], "unproven"),
        (&[Some(false), None, Some(true)], "fail"),
    ];
    for (met, verdict) in cases {
        let parts = met.iter().map(|&ok| Requirement::new("", ok, "").verdict());
        assert_eq!(DrillVerdict::of_all(parts).to_string(), verdict);
    }
}

#[test]
fn a_start_is_neither_imported_nor_merged_and_knows_its_machine() {
    let start = start("a");
    assert_eq!((start.imported, start.merged, start.format), (false, false, 1));
    assert_eq!(start.argv[1..], std::env::args().skip(1).collect::<Vec<_>>());
    assert!(!start.machine.host.is_empty() && start.machine.cores > 0);
    assert_eq!(Stop::default(), Stop::Runs { runs: 20 });
}
