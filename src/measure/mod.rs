//! Drivers that join settings, schedule, executors and archive. They print nothing.

mod batch;
mod changes;
pub mod chosen_tests;
pub mod clean;
mod forecast;
pub mod generated;
mod history;
pub mod hunt;
pub mod import;
mod named;
mod pool;
pub mod probe;
pub mod rate;
mod recorder;
mod resume;
pub mod score;
mod setup;
pub mod shard;
mod tree;
mod trees;

use crate::archive::event::probe::ProbeRun;
use crate::archive::event::{MutantEvent, PassEvent, Start};
use crate::summary::{ScoreRow, Summary};

pub use changes::DiffSource;
pub use forecast::Forecast;
pub use recorder::end;
pub use resume::Resume;
pub use setup::Setup;
pub use tree::TreeState;

/// The seed of a run that was given none. It fits a signed 32-bit integer.
pub fn random_seed() -> u64 {
    fastrand::u64(1..1 << 31)
}

/// Follows a run as it happens. Any job's thread may call it.
pub trait Observer: Sync {
    /// Something the user should read.
    fn notice(&self, text: &str);

    /// What is taking time before the first pass.
    fn preparing(&self, what: &str);

    /// The archive is open. `work` is the verdicts or runs still to come, where that is known.
    fn begun(&self, start: &Start, mutants: &[&MutantEvent], work: Option<u64>);

    fn passed(&self, pass: &PassEvent);

    fn probed(&self, run: &ProbeRun);

    fn judged(&self, row: &ScoreRow);
}

/// A run that got as far as an archive.
pub struct Measured {
    pub summary: Summary,
    /// Why the run ended early: an interrupt, or the error that broke it off.
    pub stopped: Option<anyhow::Error>,
}
