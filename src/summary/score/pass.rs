//! One pass, as a row cites it.

use std::collections::{BTreeMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use crate::archive::event::{Outcome, PassEvent};
use crate::model::{PassId, Purpose};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PassRow {
    pub id: PassId,
    pub purpose: Purpose,
    pub outcome: Outcome,
    pub exit: Option<i32>,
    pub tests: Option<u64>,
    /// Only some tests were asked for.
    pub narrowed: bool,
    pub failing: Arc<Vec<Arc<str>>>,
    /// Counts by label; null where the output could not show them.
    pub repeats: Arc<BTreeMap<String, Option<u64>>>,
    pub seed: u64,
    pub seconds: f64,
    pub job: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_share: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<Box<str>>,
    /// The raw output, relative to the directory of the pass's chain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<Box<str>>,
}

/// Interns the lists of failures and the counts of repeats. Most passes have the same ones as some
/// other pass, so a million passes fit in memory.
#[derive(Default)]
pub(super) struct Shared {
    failing: HashSet<Arc<Vec<Arc<str>>>>,
    repeats: HashSet<Arc<BTreeMap<String, Option<u64>>>>,
}

fn share<T: Eq + Hash>(known: &mut HashSet<Arc<T>>, value: T) -> Arc<T> {
    known.get(&value).cloned().unwrap_or_else(|| {
        let value = Arc::new(value);
        known.insert(value.clone());
        value
    })
}

impl PassRow {
    pub(super) fn new(pass: PassEvent, shared: &mut Shared) -> Self {
        let failing = pass.failing.iter().map(|failure| failure.test.name.clone()).collect();
        Self {
            id: pass.id,
            purpose: pass.purpose,
            outcome: pass.outcome,
            exit: pass.exit,
            tests: pass.tests,
            narrowed: pass.only.is_some(),
            failing: share(&mut shared.failing, failing),
            repeats: share(&mut shared.repeats, pass.repeats),
            seed: pass.seed,
            seconds: pass.seconds,
            job: pass.job,
            cpu_share: pass.cpu_share,
            detail: pass.detail.map(Into::into),
            log: pass.log.map(|log| log.path.into()),
        }
    }
}
