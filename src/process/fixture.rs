//! A process that a dead run has left, for unit tests.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use super::{Mark, system};

pub struct Leftover {
    /// The mark of its run, which no other process has.
    pub mark: Mark,
    child: Child,
}

impl Leftover {
    pub fn start() -> Self {
        let mark = Mark(fastrand::u64(1 << 48..1 << 49));
        let mut cat = Command::new("cat");
        cat.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let set_mark = move || {
            system::set_mark(mark.for_supervisor(0));
            Ok(())
        };
        // SAFETY: getrlimit and setrlimit are plain system calls.
        Self { mark, child: unsafe { cat.pre_exec(set_mark) }.spawn().unwrap() }
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }
}

impl Drop for Leftover {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
