//! Generated runs.
