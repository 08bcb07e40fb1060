//! The error for work that truekill declines to start.

/// Going on could lose an edit or give a false verdict. The text names the cause and the next step.
#[derive(Debug, thiserror::Error)]
#[error("REFUSING: {0}")]
pub struct Refusal(pub String);
