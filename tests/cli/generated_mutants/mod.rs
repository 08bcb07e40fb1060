//! Generated mutants.
