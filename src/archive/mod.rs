//! Archives: versioned events, and their writing, reading, verifying and merging.
//!
//! An archive is a directory that holds one chain of its own, and under `chains/` a copy of each
//! earlier chain that it continues or joins. A chain is an `events.jsonl` and the logs it cites.

mod carry;
mod chain;
pub mod event;
mod line;
mod log;
mod merge;
mod origin;
mod reader;
mod receipt;
#[cfg(test)]
mod tests;
mod verify;
mod writer;

pub use merge::merge;
pub use reader::{Archive, is_archive, list, newest_first};
pub use receipt::Receipt;
pub use verify::{has_lost_events, verify};
pub use writer::{Destination, Writer, is_being_written};

pub const EVENTS: &str = "events.jsonl";
const LOGS: &str = "logs";
const CHAINS: &str = "chains";
