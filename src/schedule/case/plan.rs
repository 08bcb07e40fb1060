//! Which pass a case needs next, until it has a verdict.

use super::{Case, Want};
use crate::model::{Purpose, Selection};
use crate::schedule::Rules;
use crate::schedule::controls::{CONTROLS_TO_KNOW_TESTS, Controls};
use crate::schedule::judgement::StopReason;
use crate::schedule::trial::{PassLimits, Plan};

/// The most passes spent waiting for a missing test to run. A green one counts three times, since
/// no failure can have hidden the test.
const MAX_WAIT_FOR_MISSING_TESTS: u32 = 9;
/// Up to this many passes asked for by `--passes` may run with no control between them.
const MAX_PASSES_WITHOUT_CONTROL: u32 = 4;

impl Case {
    pub(super) fn plan(&mut self, rules: &Rules, controls: &Controls) {
        self.want =
            self.plan_narrowed(rules, controls).unwrap_or_else(|| self.plan_wide(rules, controls));
    }

    fn plan_narrowed(&mut self, rules: &Rules, controls: &Controls) -> Option<Want> {
        let limits = PassLimits { rules, may_run: self.may_run(), must_run: false };
        let trial = self.narrowing.trial.as_mut()?;
        match trial.plan(limits, controls) {
            Plan::Convict(killers) => Some(Want::Verdict(StopReason::Detected(killers))),
            Plan::RunMutant => Some(Want::Mutant(trial.selection.clone(), Purpose::Confirm)),
            Plan::RunControl => Some(Want::Control(trial.selection.clone())),
            Plan::Stuck if !limits.may_run => Some(Want::Verdict(StopReason::Unsettled)),
            Plan::NoOpenSuspect | Plan::Stuck => {
                self.narrowing.abandon(false);
                None
            }
        }
    }

    fn plan_wide(&mut self, rules: &Rules, controls: &Controls) -> Want {
        let must_run = self.coverage.passes < self.required_passes && self.may_run();
        let search = Want::Mutant(self.wide.selection.clone(), Purpose::Search);
        if must_run
            && self.narrowing.is_possible()
            && self.required_passes <= MAX_PASSES_WITHOUT_CONTROL
        {
            return search;
        }
        let plan =
            self.wide.plan(PassLimits { rules, may_run: self.may_run(), must_run }, controls);
        // The search stopped early at a test that has since passed. Search again first, since a
        // test that has not run yet may fail every time.
        if rules.process_per_test
            && matches!(plan, Plan::RunMutant | Plan::RunControl)
            && self.coverage.passes == 1
            && self.may_run()
            && self.wide.lead(controls).is_some_and(|lead| lead.suspect.has_passed())
            && self.coverage.fewest_runs(&self.wide.selection, controls) == 0
        {
            return search;
        }
        // Half of the passes are kept for the whole suite, where a survivor has to be shown.
        let affordable = (self.passes.len() as u32) < self.required_passes.midpoint(self.limit);
        if matches!(plan, Plan::RunMutant | Plan::RunControl) && affordable && !must_run {
            let narrowed = self.narrowing.start(&mut self.wide, &self.candidate, controls);
            if let Some(selection) = narrowed {
                return Want::Mutant(selection, Purpose::Confirm);
            }
        }
        match plan {
            Plan::Convict(killers) => Want::Verdict(StopReason::Detected(killers)),
            Plan::RunMutant if must_run => search,
            Plan::RunMutant => Want::Mutant(self.suspects_only(controls), Purpose::Confirm),
            Plan::RunControl => Want::Control(self.suspects_only(controls)),
            Plan::Stuck => Want::Verdict(StopReason::Unsettled),
            Plan::NoOpenSuspect => match self.nearest.pop().filter(|_| self.may_search_nearest()) {
                Some(nearest) => Want::Mutant(nearest, Purpose::Search),
                None => self.plan_survival(search, controls),
            },
        }
    }

    /// The nearest tests are tried only before the whole suite has run, and with passes to spare.
    fn may_search_nearest(&self) -> bool {
        self.coverage.passes == 0 && (self.passes.len() as u32) < self.limit / 4
    }

    fn plan_survival(&self, search: Want, controls: &Controls) -> Want {
        let scope = &self.wide.selection;
        let runs = self.coverage.fewest_runs(scope, controls);
        if runs >= self.runs_to_survive {
            return Want::Verdict(StopReason::NoOpenSuspect);
        }
        let overdue = self.coverage.passes >= self.runs_to_survive && runs == 0;
        if overdue && *scope == Selection::Whole && controls.whole_passes() < CONTROLS_TO_KNOW_TESTS
        {
            return Want::Control(Selection::Whole);
        }
        if self.may_run() && self.waited < MAX_WAIT_FOR_MISSING_TESTS {
            return search;
        }
        Want::Verdict(if runs > 0 { StopReason::NoOpenSuspect } else { StopReason::TestsMissing })
    }

    /// The smallest selection whose passes count for the open suspects of the wide trial.
    fn suspects_only(&self, controls: &Controls) -> Selection {
        let open = || self.wide.open(controls).map(|entry| entry.test);
        if open().all(|test| controls.is_shared(test)) {
            Selection::Only(open().cloned().collect())
        } else {
            self.wide.selection.clone()
        }
    }
}
