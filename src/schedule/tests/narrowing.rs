//! Which tests are tried alone, and on what share of alpha.

use super::notation::{controls, each_pass, letters, test, tests};
use super::trials::trial_of;
use crate::model::{Selection, TestId, Verdict};
use crate::schedule::Candidate;
use crate::schedule::controls::Controls;
use crate::schedule::narrowing::Narrowing;
use crate::schedule::suspect::Suspect;
use crate::schedule::test_results::TestResults;
use crate::schedule::trial::Trial;

#[test]
fn the_shares_of_alpha_never_add_up_to_more_than_all_of_it() {
    for (narrows, expected) in [(false, [0.8, 0.1, 0.2 / 6.0]), (true, [0.12, 0.015, 0.005])] {
        let (narrowing, mut share) = Narrowing::new(narrows, 0);
        assert_eq!(narrowing.is_possible(), narrows);
        for part in expected {
            assert!((share.take() - part).abs() < 1e-12);
        }
    }
}

#[test]
fn only_the_requested_tests_become_suspects_of_a_narrowed_trial_and_they_split_its_share() {
    // Each suspect's tallies in all passes and in fresh ones, and its weight.
    for (hints, passes, expected) in [
        ("a", "ABc", "a 1/1 1/1 0.68"),
        ("ab", "A", "a 1/1 1/1 0.34"),
        ("ab", "Ab Ab ABC", "a 3/3 3/3 0.34, b 1/3 0/0 0.34"),
        ("a", "A!", "a 1/1 1/1 0.68"),
        ("a", "B!", "* 1/1 0/0 0.68"),
        ("a", "aB", ""),
    ] {
        let candidate = Candidate { try_first: tests(hints), ..Candidate::default() };
        let ((mut narrowing, _), mut controls) = (Narrowing::new(true, 0), Controls::new(false));
        narrowing.start_with(&candidate.try_first);
        each_pass(passes, false, |_, results| narrowing.record(results, &candidate, &mut controls));
        let suspects = narrowing.trial.as_ref().unwrap().suspects.iter();
        let shown = |(test, it): (&TestId, &Suspect)| {
            format!("{} {} {} {:.2}", letters([test]), it.all, it.fresh, it.weight)
        };
        assert_eq!(suspects.map(shown).collect::<Vec<_>>().join(", "), expected, "{passes}");
        assert_eq!((narrowing.hints_ran, narrowing.hints_missing), (!passes.contains('!'), false));
    }
}

#[test]
fn a_hint_without_a_group_stands_for_each_test_of_its_name() {
    let hinting = |group| Candidate {
        try_first: vec![TestId::new(group, "a"), test('z')],
        ..Candidate::default()
    };
    let hinted = ["", "one", "two"].map(|group| hinting(group).hints_at(&TestId::new("one", "a")));
    assert_eq!(hinted, [true, true, false]);
    assert!(!hinting("").hints_at(&test('b')));
}

#[test]
fn the_likeliest_killers_are_tried_alone_and_again_only_after_two_more_failures() {
    let chosen = |wide: &mut Trial, controls: &Controls, hints| {
        let candidate = Candidate { try_first: tests(hints), ..Candidate::default() };
        match Narrowing::new(true, 0).0.start(wide, &candidate, controls) {
            Some(Selection::Only(tests)) => letters(&*tests),
            _ => String::new(),
        }
    };
    for (suspects, control, test_count, hints, expected) in [
        (&["F", "F", "F", "FF"][..], "abcd", 19, "", "abd"),
        (&["F", "F", "F", "FF"], "abcd", 20, "", "d"),
        (&["F", "F"], "ab", 20, "b", "b"),
        (&["Fp", "FFp", "F"], "abC", 3, "", "b"),
        (&["F"], "", 3, "", "a"),
    ] {
        let mut controls = controls(control, false);
        let mut wide = trial_of(suspects, &mut controls);
        wide.test_count = Some(test_count);
        assert_eq!(chosen(&mut wide, &controls, hints), expected, "{suspects:?}");
    }
    for (since, expected) in [("A A", ""), ("a A", ""), ("a A A", "a")] {
        let mut controls = controls("a", false);
        let mut wide = trial_of(&["F"], &mut controls);
        wide.add(&test('*'), Suspect::new(1.0, Verdict::Killed, 0), &mut controls);
        assert_eq!(chosen(&mut wide, &controls, ""), "a");
        each_pass(since, false, |only, results| wide.record(only, results, &mut controls));
        assert_eq!(chosen(&mut wide, &controls, ""), expected, "{since}");
    }
}

#[test]
fn a_hint_that_stands_for_several_tests_splits_its_share_among_them() {
    let [one, two, three] = ["1", "2", "3"].map(|group| TestId::new(group, "a"));
    let candidate = Candidate { try_first: tests("a"), ..Candidate::default() };
    let (mut narrowing, _) = Narrowing::new(true, 0);
    narrowing.start_with(&candidate.try_first);
    let results = TestResults {
        failed: [one.clone()].into(),
        passed: Some([&two, &three].into()),
        ..TestResults::crash()
    };
    narrowing.record(&results, &candidate, &mut Controls::new(false));
    assert!((narrowing.trial.unwrap().suspects[&one].weight - 0.68 / 3.0).abs() < 1e-12);
}

#[test]
fn a_mutant_has_three_narrowed_trials_at_most() {
    let (mut narrowing, _) = Narrowing::new(true, 0);
    let possible = [(); 3].map(|()| {
        narrowing.start_with(&tests("a"));
        narrowing.record(&TestResults::crash(), &Candidate::default(), &mut Controls::new(false));
        narrowing.abandon(false);
        narrowing.is_possible()
    });
    assert_eq!(possible, [true, true, false]);
}
