//! Probes, slices and sign-offs.

mod signoff;
mod verify;
