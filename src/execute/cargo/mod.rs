//! Making passes from prebuilt Cargo test binaries. docs/generated-runs.md has the reasoning.
//!
//! `stage` compiles the instrumented copy in `rounds` and records `reach`. `switching` then makes
//! the passes, leaving to `own` the mutants that need a build. `whole` serves rates.

mod benchmarks;
mod build;
mod files;
mod forks;
mod includes;
mod kept;
mod launch;
mod limits;
mod manifests;
mod output;
mod own;
mod reach;
mod recent;
mod roster;
mod rounds;
mod runtime;
mod sources;
mod stage;
mod sum;
mod switching;
mod turns;
mod whole;

pub use build::{CargoCommand, Recipe, helper_main};
pub use rounds::Fate;
pub use stage::{Order, Prepared};
pub use whole::{Prebuilt, Whole};
