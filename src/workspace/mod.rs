//! The trees in which passes run: views, copies and the work tree itself. Nothing else writes to
//! sources.

mod copy;
mod guardian;
mod in_place;
mod isolation;
mod journal;
mod lock;
pub mod mtime;
mod private;
mod recovery_report;
mod refuse;
mod swap;
mod tree;
mod tree_lock;
mod view;
mod watch;

pub use in_place::RunLock;
pub use isolation::{Isolation, IsolationRequest, NeedsCopy};
pub use journal::{Found, Journal, Target};
pub use lock::LockState;
pub use private::files::{Temporary, make_empty, remove};
pub use private::listing::walk;
pub use private::sync::Mirror;
pub use private::{Access, IdleCopy, Snapshot, SnapshotPlan, idle_copies, remove_abandoned_copies};
pub use recovery_report::Recovery;
pub use refuse::refuse_dirty;
pub use tree::{Reset, Workspace};
pub use tree_lock::{TreeLock, lock_state, recover, recover_if_abandoned};
pub use view::{Confinement, Enclosure};

/// Receives what the user should hear of, such as a wait for the lock.
pub type Notify<'a> = &'a dyn Fn(&str);

/// Runs this process as one of truekill's own helper processes, if it was started as one.
pub fn helper_main() -> Option<std::process::ExitCode> {
    crate::process::supervisor_main().or_else(guardian::guardian_main)
}

/// Helpers are this program run again, which in a unit test is the test harness.
#[cfg(all(test, target_os = "linux"))]
#[used]
#[unsafe(link_section = ".init_array")]
static HELPERS_BEFORE_THE_HARNESS: extern "C" fn() = {
    extern "C" fn enter() {
        if let Some(code) = helper_main() {
            std::process::exit(i32::from(code != std::process::ExitCode::SUCCESS));
        }
    }
    enter
};

#[cfg(test)]
mod tests;
