//! What one trial makes of each pass.

use std::collections::BTreeSet;

use super::notation::{controls, each_pass, history, letters, selection, suspect, test};
use super::suite::{Mode, Suite};
use crate::model::Selection;
use crate::schedule::controls::Controls;
use crate::schedule::suspect::{Interleaving, Suspect};
use crate::schedule::trial::{Comparison, PassLimits, Plan, Trial};

/// A trial of the whole suite, whose suspects are `a`, `b` and so on.
pub fn trial_of(suspects: &[&str], controls: &mut Controls) -> Trial {
    let mut trial = Trial::new(Selection::Whole, 1, 0);
    for (letter, results) in ('a'..).zip(suspects) {
        trial.add(&test(letter), suspect(results), controls);
    }
    trial
}

fn plan(trial: &mut Trial, controls: &Controls, may_run: bool) -> Plan {
    let rules = Suite::new(Mode::Filter, 0, 0).rules;
    trial.plan(PassLimits { rules: &rules, may_run, must_run: false }, controls)
}

#[test]
fn a_pass_with_the_mutant_counts_for_the_suspects_that_it_bears_on() {
    // Then its tallies in all passes and in fresh ones, and the trial's population.
    for (process_per_test, control, passes, expected) in [
        (false, "ab", "Ab ab", "2/3 1/2 2"),
        (false, "ab", "b", "1/1 0/0 1"),
        (false, "ab", "~", "1/1 0/1 0"),
        (false, "ab?", "ab?", "1/2 0/1 2"),
        (false, "ab?", "b?", "1/1 0/1 1"),
        (false, "ab?", "Abc? ab?", "2/2 1/2 3"),
        (false, "ab", "a:A", "1/1 0/0 0"),
        (true, "ab", "a:A", "2/2 1/1 0"),
        (true, "ab?", "bc:bc?", "1/1 0/0 0"),
    ] {
        let mut controls = controls(control, process_per_test);
        let mut trial = trial_of(&["F"], &mut controls);
        each_pass(passes, process_per_test, |only, results| {
            trial.record(only, results, &mut controls)
        });
        let Suspect { all, fresh, .. } = trial.suspects[&test('a')];
        assert_eq!(
            format!("{all} {fresh} {}", trial.test_count.unwrap_or(0)),
            expected,
            "{passes}"
        );
    }
}

#[test]
fn a_control_counts_for_the_suspects_that_it_bears_on() {
    let (passed, failed) = (Interleaving::ControlPassed, Interleaving::Failed);
    // The trial is of `ab`. Then its suspect's stage, and the controls that left it out.
    for (process_per_test, passes, expected) in [
        (false, "ab:ab", (passed, 0)),
        (false, "ab:Ab", (failed, 0)),
        (false, "ab:b ab:b!", (passed, 1)),
        (false, "ab:ab?", (passed, 0)),
        (false, "ab:Ab? ab:b?", (failed, 1)),
        (false, "ab a:a", (failed, 0)),
        (true, "ab", (passed, 0)),
        (true, "a:a", (passed, 0)),
        (true, "a:a?", (failed, 1)),
        (true, "b:b", (failed, 0)),
    ] {
        let (mut controls, mut trial) =
            (Controls::new(process_per_test), Trial::new(selection("ab"), 1, 0));
        trial.add(&test('a'), suspect("F"), &mut controls);
        each_pass(passes, process_per_test, |only, results| {
            controls.record(only, results);
            trial.record_control(only, results, &controls);
        });
        let suspect = &trial.suspects[&test('a')];
        assert_eq!((suspect.interleaving, suspect.missed), expected, "{passes}");
    }
}

#[test]
fn clean_controls_are_distrusted_once_when_a_suspect_has_both_failed_and_passed() {
    // The controls that count, of 3 before the suspect and 2 after it.
    for (results, pass, counted) in [("F", "Ab", 5), ("F", "~", 5), ("F", "ab", 1), ("Fp", "ab", 3)]
    {
        let mut controls = controls("ab ab ab", false);
        let mut trial = trial_of(&[results], &mut controls);
        each_pass("ab ab", false, |only, results| controls.record(only, results));
        each_pass(pass, false, |only, results| trial.record(only, results, &mut controls));
        let history = controls.history(&Selection::Whole, &test('a'));
        assert_eq!((history.counted.ran, history.suspected), (counted, 1), "{results} {pass}");
    }
}

#[test]
fn suspects_pool_their_evidence_but_only_those_with_enough_of_their_own_are_named() {
    // Against 0 of 6, the e-value of 5 of 5 is 1,616, and that of 2 of 2 is 75.
    let (strong, weak) = ("FFF.FFF.", "FF.F.");
    for (suspects, weight, killers) in [
        (&[strong][..], 0.62, "a"),
        (&[strong], 0.61, ""),
        (&[strong, strong], 0.31, "ab"),
        (&[weak, strong], 0.6, "b"),
    ] {
        let mut controls = controls(&"ab ".repeat(6), false);
        let mut trial = trial_of(suspects, &mut controls);
        trial.suspects.values_mut().for_each(|suspect| suspect.weight = weight);
        let found = match plan(&mut trial, &controls, true) {
            Plan::Convict(killers) => letters(&killers),
            _ => String::new(),
        };
        assert_eq!(found, killers, "{suspects:?} at {weight}");
    }
}

/// Feeds a trial the passes that it asks for, and returns their order: `m` for a pass with the
/// mutant, and `c` for a control. It stops when it needs a pass that is not given, or none.
fn order(trial: &mut Trial, controls: &mut Controls, with: &str, without: &str) -> String {
    let (mut with, mut without) = (with.split_whitespace().peekable(), without.split_whitespace());
    let mut order = String::new();
    loop {
        match plan(trial, controls, with.peek().is_some()) {
            Plan::RunMutant => {
                each_pass(with.next().unwrap(), false, |only, results| {
                    trial.record(only, results, controls)
                });
                order.push('m');
            }
            Plan::RunControl => {
                let Some(pass) = without.next() else { return order };
                each_pass(pass, false, |only, results| {
                    controls.record(only, results);
                    trial.record_control(only, results, controls);
                });
                order.push('c');
            }
            _ => return order,
        }
    }
}

#[test]
fn a_first_block_has_a_random_length_but_keeps_the_last_failure_for_after_a_control() {
    // Two fresh failures convict against 25 controls, and 14 mutants would soon make as many.
    for (earlier, sharers, expected) in
        [(23, 1, &["m", "mm"][..]), (24, 1, &["m"]), (1, 14, &["m"])]
    {
        let first_block = |seed| {
            let mut controls = controls(&"ab ".repeat(earlier), false);
            let mut trial = Trial::new(Selection::Whole, sharers, seed);
            trial.add(&test('a'), suspect("F"), &mut controls);
            order(&mut trial, &mut controls, "Ab Ab Ab", "")
        };
        let blocks = BTreeSet::from_iter((0..12).map(first_block));
        assert_eq!(Vec::from_iter(blocks), expected, "{earlier} controls");
    }
}

#[test]
fn a_block_goes_on_until_it_has_what_a_kill_needs_and_controls_end_at_forty() {
    let (many, greens) = ("F".repeat(41), "ab ".repeat(50));
    for (earlier, results, without, first, with, second) in [
        (23, "F", "ab", "c", "Ab Ab Ab", "mm"),
        (22, "F", "ab", "c", "Ab Ab Ab Ab", "mmm"),
        // The evidence is there, but no failure has followed the control.
        (40, "FFFF", "ab", "c", "b b Ab Ab", "mmm"),
        // No control has passed since the failure.
        (10, "F", "Ab Ab ab ab", "ccc", "", ""),
        // A control of other tests is not one of the block.
        (40, "F.", "a:a ab ab", "cc", "", ""),
        (1, &many, &greens, &"c".repeat(40), "", ""),
    ] {
        let mut controls = controls(&"ab ".repeat(earlier), false);
        let mut trial = trial_of(&[results], &mut controls);
        assert_eq!(order(&mut trial, &mut controls, "", without), first, "{earlier} controls");
        assert_eq!(order(&mut trial, &mut controls, with, ""), second, "{earlier} controls");
    }
}

#[test]
fn the_lead_has_the_greatest_excess_and_then_the_most_failures() {
    for (suspects, control, lead) in [
        (["F", "FF"], "ab", "b"),
        (["FFFp", "F"], "ab", "b"),
        (["FF", "F"], "Ab ab", "b"),
        (["FF", "F"], "ab", "a"),
    ] {
        let mut controls = controls(control, false);
        let trial = trial_of(&suspects, &mut controls);
        assert_eq!(letters([trial.lead(&controls).unwrap().test]), lead, "{suspects:?}");
    }
}

#[test]
fn the_passes_that_would_convict_follow_from_the_rates_so_far() {
    for (results, controls, weight, passes) in [
        ("F", ".", 1.0, Some(5)),
        ("F", ".", 0.01, Some(8)),
        ("F", &*".".repeat(40), 1.0, Some(2)),
        ("FFFFFF", ".", 1.0, Some(6)),
        ("Fp", "x...", 1.0, Some(196)),
        ("Fp", "x.", 1.0, None),
    ] {
        let (mut suspect, history) = (suspect(results), history(controls));
        suspect.weight = weight;
        let entry = Comparison { test: &test('a'), suspect: &suspect, history: &history };
        assert_eq!(entry.passes_to_convict(0.001), passes, "{results} against {controls}");
    }
}
