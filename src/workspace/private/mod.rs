//! What views and copies have in common: the snapshot that they start from, the folder in which
//! they are kept between runs, and the knowledge of what is a build cache.

pub mod caches;
pub mod environment;
pub mod files;
mod links;
pub mod listing;
mod outside;
pub mod redirect;
mod seal;
mod snapshot;
mod store;
mod survey;
pub mod sync;
pub mod tool_caches;

pub use outside::remove_abandoned_copies;
pub(super) use snapshot::Stored;
pub use snapshot::{Access, Snapshot, SnapshotPlan};
pub use store::{IdleCopy, end_leftovers, idle_copies, private_dir};

#[cfg(test)]
pub mod tests;
