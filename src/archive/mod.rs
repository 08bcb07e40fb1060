//! Archives: versioned events, and their writing, reading, verifying and merging.

pub mod event;
