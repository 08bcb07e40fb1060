//! Starting this program again as one of its own detached helpers.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use super::{Variable, system};

/// The command for a helper in a session of its own, where no signal meant for truekill's
/// terminal or process group reaches it.
pub fn helper_command(role: &str) -> io::Result<Command> {
    let mut command = Command::new(system::own_program()?);
    command.arg0("truekill").arg(format!("__{role}"));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // SAFETY: setsid is async-signal-safe.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    Ok(command)
}

/// If this process was started as the helper for `role`, sets it up and returns its arguments.
pub fn helper_arguments(role: &str) -> Option<Vec<OsString>> {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next()?.to_str()?.strip_prefix("__")? != role {
        return None;
    }
    // A helper leaves when its work is done, even if every process is told to stop. These are
    // handlers because an ignored signal would stay ignored in the suite.
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
        // SAFETY: the handler does nothing.
        let _ = unsafe { signal_hook::low_level::register(signal, || {}) };
    }
    system::set_name(&format!("tk-{role}"));
    Some(arguments.collect())
}

pub(super) fn set_env(command: &mut Command, env: &[Variable]) {
    for (name, value) in env {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}
