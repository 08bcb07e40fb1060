//! Instrumented source: every mutant beside the original, behind a run-time switch.
//!
//! Text is only ever inserted, and never a line break, so each line keeps its number. The original
//! stays in place, with the switches inside it. A mutant's copy has none, so the text grows with the
//! number of mutants times the size of their sites, and not with their nesting.

mod blame;
mod one_line;
mod splice;
mod wrap;

use std::path::Path;

use rayon::prelude::*;

use super::{Plan, Switch};
use splice::Spliced;

pub use blame::Blame;

pub struct Instrumented<'a> {
    plan: &'a Plan,
    switches: Vec<Switch>,
    files: Vec<InstrumentedFile>,
}

struct InstrumentedFile {
    /// An index into the plan's files.
    index: usize,
    ids: std::ops::Range<usize>,
    spliced: Spliced,
}

/// `switches` has one entry for each mutant.
pub fn instrument<'a>(plan: &'a Plan, switches: &[Switch]) -> Instrumented<'a> {
    let instrument_file = |index: usize| {
        let from = |index| plan.mutants.partition_point(|mutant| mutant.file < index);
        let ids = from(index)..from(index + 1);
        (!ids.is_empty()).then(|| {
            let spliced = wrap::file(plan, index, ids.clone(), switches);
            InstrumentedFile { index, ids, spliced }
        })
    };
    let files = (0..plan.files.len()).into_par_iter().filter_map(instrument_file).collect();
    Instrumented { plan, switches: switches.into(), files }
}

impl Instrumented<'_> {
    /// Each file that has a mutant, switched or not, by its path from the root.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &str)> {
        let files = self.files.iter();
        files.map(|file| (self.plan.files[file.index].path.as_path(), file.spliced.text.as_str()))
    }
}
