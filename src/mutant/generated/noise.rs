//! Noise: mutants that nobody should have to kill. Each language has its own rules for these kinds.

use super::Omission;

pub const LOGGING: &str = "logging";
pub const METRICS: &str = "metrics";
pub const DEBUG_ASSERTIONS: &str = "debug assertions";
pub const DEBUG_OUTPUT: &str = "debug output";
pub const CAPACITY_HINTS: &str = "capacity hints";
pub const MESSAGES: &str = "messages";
/// A mutation that the source shows to change nothing. It keeps its name, but is neither counted
/// nor made by `--include-noise`.
pub const EQUIVALENT: &str = "equivalent";

/// The reason given for code that has no mutant because all its mutations are equivalent.
pub const CHANGES_NOTHING: &str = "its mutants would change nothing";

/// The reason why code with this kind of noise has no mutant.
pub(super) fn omission(kind: &str) -> Omission {
    macro_rules! only {
        ($what:literal) => {
            concat!("it is only ", $what, ", which --include-noise mutates")
        };
    }
    Omission::because(match kind {
        LOGGING => only!("logging"),
        METRICS => only!("metrics"),
        DEBUG_ASSERTIONS => only!("a debug assertion"),
        DEBUG_OUTPUT => only!("debug output"),
        CAPACITY_HINTS => only!("a capacity hint"),
        MESSAGES => only!("the wording of a message"),
        EQUIVALENT => CHANGES_NOTHING,
        _ => only!("noise"),
    })
}
