//! Instrumented source: every mutant beside the original, behind a run-time switch.
//!
//! Text is only ever inserted, with no line break before the end, so lines keep their numbers. The original
//! stays in place, with the switches inside it. A mutant's copy has none, so the text grows with the
//! number of mutants times the size of their sites, and not with their nesting.

mod blame;
mod limit;
mod one_line;
mod wrap;

use std::path::Path;

use rayon::prelude::*;

use super::mutant::ConstFn;
use super::{RustFile, Switch, SwitchPlan};
use crate::language::splice::Spliced;

pub use blame::Blame;
pub use one_line::comments;

pub struct Instrumented<'a> {
    plan: &'a SwitchPlan,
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
pub fn instrument<'a>(plan: &'a SwitchPlan, switches: &[Switch]) -> Instrumented<'a> {
    // The released functions may call one another, so all lose their `const`, or none.
    let releases = (0..switches.len()).any(|id| is_released(plan, switches, id));
    let instrument_file = |index: usize| {
        let from = |index| plan.mutants.partition_point(|mutant| mutant.file < index);
        let ids = from(index)..from(index + 1);
        (!ids.is_empty() || released(&plan.files[index]).next().is_some()).then(|| {
            let spliced = wrap::file(plan, index, ids.clone(), switches, releases);
            InstrumentedFile { index, ids, spliced }
        })
    };
    let files = (0..plan.files.len()).into_par_iter().filter_map(instrument_file).collect();
    Instrumented { plan, switches: switches.into(), files }
}

/// Whether the mutant is switched in a function that loses its `const` for that.
fn is_released(plan: &SwitchPlan, switches: &[Switch], id: usize) -> bool {
    let mutant = &plan.mutants[id];
    let body = plan.files[mutant.file].body_of(mutant);
    switches[id].is_shared() && body.is_some_and(|body| body.constant.is_some())
}

fn released(file: &RustFile) -> impl Iterator<Item = &ConstFn> {
    file.layout.bodies.iter().filter_map(|body| body.constant.as_ref()).filter(|it| it.released)
}

impl Instrumented<'_> {
    /// The instrumented texts, by path from the root. The switches do not change which files
    /// appear.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &str)> {
        let files = self.files.iter();
        files.map(|file| (self.plan.files[file.index].path.as_path(), file.spliced.text.as_str()))
    }
}
