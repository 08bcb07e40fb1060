//! The Elixir code that nobody should have to test.

use crate::mutant::generated::noise::{DEBUG_OUTPUT, LOGGING, MESSAGES, METRICS};

/// Calls, by how their names start. Neither they nor their arguments matter.
const CALLS: [(&str, &str); 7] = [
    ("Logger.", LOGGING),
    (":logger.", LOGGING),
    ("IO.warn", LOGGING),
    (":telemetry.execute", METRICS),
    ("Tracer.set_", METRICS),
    ("IO.inspect", DEBUG_OUTPUT),
    ("dbg", DEBUG_OUTPUT),
];
/// These calls matter, but their arguments are noise.
const RAISING: [&str; 4] = ["raise", "reraise", "Mix.raise", "defexception"];

pub fn of_call(name: &str) -> Option<&'static str> {
    CALLS.iter().find(|(start, _)| name.starts_with(start)).map(|(_, kind)| *kind)
}

pub fn of_arguments(name: &str) -> Option<&'static str> {
    of_call(name).or(RAISING.contains(&name).then_some(MESSAGES))
}

/// The kind of noise that a whole function or protocol implementation is, if any.
pub fn of_definition(name: &str, arity: usize) -> Option<&'static str> {
    match (name, arity) {
        ("Inspect", _) => Some(DEBUG_OUTPUT),
        ("message", 1) => Some(MESSAGES),
        _ => None,
    }
}
