//! Test runners: their output to a result, and their seed and filter arguments.

mod caches;
mod cases;
mod command;
mod diagnostics;
mod events;
mod format;
mod junit;
mod known;
pub mod libtest;
mod lines;
mod messages;
mod no_results;
mod outline;
mod parser;
mod parser_set;
mod patterns;
mod plugins;
mod reader;
mod repeats;
mod report;
mod roster;
mod runs;
pub mod saved;
mod scan;

#[cfg(test)]
mod tests;

pub use command::{Abilities, Extras, Invocation, TestCommand};
pub use format::Format;
pub use lines::Lines;
pub use patterns::Patterns;
pub use plugins::write_plugins;
pub use reader::{Reader, Reading};
pub use roster::{Roster, Settled};
