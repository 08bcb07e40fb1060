//! Rust source in, mutants and instrumented source out.
