mod folder;
mod record;
pub mod signoff;

pub use folder::Slice;
pub use record::{Decision, Record};
