//! Building a Cargo project's tests once, and running them. docs/generated-runs.md has the reasoning.
//!
//! `instrument` compiles the instrumented source in `rounds`, and makes a `worker` for each job.
//! That has `launch` start each test, and `own_build` build the mutants that have no switch.
//! `prebuilt` serves rates.

mod benchmarks;
mod build;
mod build_time;
mod forks;
mod hard_links;
mod includes;
mod instrument;
mod launch;
mod locate;
mod manifests;
mod output;
mod own_build;
mod prebuilt;
mod rounds;
mod runtime;
mod sources;
mod worker;

pub use build::{CargoCommand, Recipe, helper_main};
pub use instrument::instrument;
pub use prebuilt::{Prebuilt, PrebuiltExecutor};
pub use runtime::Channel;

/// As archives name the runner.
const RUNNER: &str = "cargo";
