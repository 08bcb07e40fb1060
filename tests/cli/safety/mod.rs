//! The user's files come back byte for byte, and no process is left, however a run ends.

mod bad_input;
mod copies;
mod crashes;
mod edits;
mod isolation;
mod journal;
mod lock;
mod repositories;
mod scene;
mod suites;
