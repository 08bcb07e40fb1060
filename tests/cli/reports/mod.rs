//! `report`, `compare` and `merge`.

mod compare;
mod finding;
mod formats;
mod merge;
mod samples;
mod snapshots;
mod survivors;
mod written;
