//! Lock, journal, guardian and scratch copies: the only code that writes to sources.

/// Runs this process as one of truekill's own helper processes, if it was started as one.
pub fn helper_main() -> Option<std::process::ExitCode> {
    crate::process::supervisor_main()
}

/// Helpers are this program run again, which in a unit test is the test harness.
#[cfg(all(test, target_os = "linux"))]
#[used]
#[unsafe(link_section = ".init_array")]
static HELPERS_BEFORE_THE_HARNESS: extern "C" fn() = {
    extern "C" fn enter() {
        if helper_main().is_some() {
            std::process::exit(0);
        }
    }
    enter
};
