//! The user's files come back byte for byte, and no process is left, however a run ends.

mod journal;
