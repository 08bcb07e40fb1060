//! Building a Cargo project's tests once, and running them. docs/generated-runs.md has the reasoning.
//!
//! `instrument` compiles the instrumented source in `rounds`, and makes a `worker` for each job.
//! A worker starts each test with `launch`, and builds mutants that have no switch with
//! `own_build`. `prebuilt` runs the tests for flake rates.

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

/// The runner's name in archives.
const RUNNER: &str = "cargo";
