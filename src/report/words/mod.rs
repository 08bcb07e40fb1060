//! Phrases that all formats share. They are plain text: each format escapes them.

mod figures;
pub mod probe;
mod rate;
pub mod rehearsal;
mod score;

pub use figures::*;
pub use rate::*;
pub use score::*;
