//! Phrases that all formats share. They are plain text: each format escapes them.

mod figures;
mod finding;
pub mod probe;
mod rate;
pub mod rehearsal;
mod score;

pub use figures::*;
pub use finding::*;
pub use rate::*;
pub use score::*;
