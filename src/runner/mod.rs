//! Test runners: their output to a result, and their seed and filter arguments.

mod cases;
mod command;
mod format;
mod junit;
mod known;
mod lines;
mod load_error;
mod panel;
mod patterns;
mod reader;
mod repeats;
mod report;
pub mod saved;
mod scan;

#[cfg(test)]
mod tests;

pub use command::{Abilities, Extras, Invocation, TestCommand};
pub use format::Format;
pub use patterns::Patterns;
pub use reader::{Reader, Reading};
