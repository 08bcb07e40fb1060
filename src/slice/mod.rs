//! Slices: a unit of work's evidence, its checks, and the sign-offs that bind reviews to a tree.

mod check;
mod citation;
mod files;
mod folder;
mod record;
pub mod signoff;

pub use check::{Checked, check, check_archive};
pub use folder::Slice;
pub use record::{Decision, Record};
