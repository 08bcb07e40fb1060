//! Lock, journal, guardian and scratch copies: the only code that writes to sources.

/// Runs this process as one of truekill's own helper processes, if it was started as one.
pub fn helper_main() -> Option<std::process::ExitCode> {
    None
}
