//! Probes, slices and sign-offs.

mod probe;
mod signoff;
mod verify;
