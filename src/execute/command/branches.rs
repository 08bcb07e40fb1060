//! Which of a job's mutants still have their builds, kept beside the controls' build.

use std::collections::VecDeque;

use crate::model::{Request, Selection, Subject};

/// A job takes turns between several mutants only where each needs whole controls.
const KEPT_IF_NARROWED: usize = 1;
const KEPT_OTHERWISE: usize = 4;

#[derive(Default)]
pub struct Branches {
    /// The latest used first.
    kept: VecDeque<Kept>,
    named: u64,
    /// How many controls there have been.
    controls: u64,
}

struct Kept {
    name: u64,
    case: (Subject, usize),
    selections: Vec<Selection>,
    /// How many controls came before this branch was made.
    controls: u64,
}

impl Branches {
    /// The branch in which to make a pass. `None` for a control, and until a control has run.
    pub fn choose(&mut self, request: &Request, can_narrow: bool) -> Option<u64> {
        self.controls += u64::from(request.subject == Subject::Control);
        if request.subject == Subject::Control || self.controls == 0 {
            return None;
        }
        let (case, controls) = ((request.subject, request.profile), self.controls);
        // For other tests, a later control may have built something that is newer than the mutant.
        let is_current =
            |it: &Kept| it.controls == controls || it.selections.contains(&request.selection);
        let found = self.kept.iter().position(|it| it.case == case);
        let found = found.and_then(|at| self.kept.remove(at)).filter(is_current);
        let mut kept = found.unwrap_or_else(|| {
            self.named += 1;
            Kept { name: self.named, case, selections: Vec::new(), controls }
        });
        if !kept.selections.contains(&request.selection) {
            kept.selections.push(request.selection.clone());
        }
        self.kept.push_front(kept);
        self.kept.truncate(if can_narrow { KEPT_IF_NARROWED } else { KEPT_OTHERWISE });
        self.names().next()
    }

    /// Starts again, as if there had been no control.
    pub fn forget(&mut self) {
        *self = Self { named: self.named, ..Self::default() };
    }

    /// The names of the branches that are worth keeping.
    pub fn names(&self) -> impl Iterator<Item = u64> {
        self.kept.iter().map(|it| it.name)
    }
}
