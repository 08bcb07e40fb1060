//! One job's executor, lent to two batches in turn.
//!
//! A test may flake on something that is drawn while the code loads. So passes that load it anew
//! must be compared with controls that do, and mutants that need that are a batch of their own.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use super::executor::SwitchedExecutor;
use crate::execute::{Executor, Explainer, Pass};
use crate::model::{Explanation, Request, Subject, Verdict};

pub struct Lane {
    executor: Arc<Mutex<SwitchedExecutor>>,
    /// Where this lane's batch starts among the executor's entries.
    first: usize,
    fresh: bool,
}

impl Lane {
    /// Makes two lanes. The entries from `first_fresh` on belong to the second.
    pub fn pair(executor: SwitchedExecutor, first_fresh: usize) -> [Box<dyn Executor>; 2] {
        let executor = Arc::new(Mutex::new(executor));
        let lane = |first, fresh| Box::new(Self { executor: Arc::clone(&executor), first, fresh });
        [lane(0, false), lane(first_fresh, true)]
    }
}

impl Executor for Lane {
    fn run(&mut self, request: &Request) -> Result<Pass> {
        let mut executor = self.executor.lock().unwrap_or_else(PoisonError::into_inner);
        executor.fresh = self.fresh;
        let subject = match request.subject {
            Subject::Mutant(entry) => Subject::Mutant(self.first + entry),
            other => other,
        };
        executor.run(&Request { subject, ..request.clone() })
    }

    fn explainer(&self) -> Option<Arc<dyn Explainer>> {
        let all = self.executor.lock().unwrap_or_else(PoisonError::into_inner).explainer()?;
        Some(Arc::new(LaneExplainer { all, first: self.first }))
    }

    fn can_narrow(&self) -> bool {
        true
    }
}

struct LaneExplainer {
    all: Arc<dyn Explainer>,
    first: usize,
}

impl Explainer for LaneExplainer {
    fn explain(&self, mutant: usize, profile: usize, verdict: Verdict) -> Option<Explanation> {
        self.all.explain(self.first + mutant, profile, verdict)
    }
}
