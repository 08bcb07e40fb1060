//! Test runners: their output to a result, and their seed and filter arguments.

mod cases;
mod command;
mod format;
mod junit;
mod known;
mod lines;
mod load_error;
mod messages;
mod outline;
mod panel;
mod parser;
mod patterns;
mod reader;
mod repeats;
mod report;
mod runs;
pub mod saved;
mod scan;
mod silence;

#[cfg(test)]
mod tests;

pub use command::{Abilities, Extras, Invocation, TestCommand};
pub use format::Format;
pub use patterns::Patterns;
pub use reader::{Reader, Reading};
