//! `cargo truekill`: becomes the `truekill` that was installed beside it.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    // Cargo runs `cargo truekill ARGS` as `cargo-truekill truekill ARGS`.
    let mut arguments = env::args_os().skip(1).peekable();
    arguments.next_if(|first| first == "truekill");
    let beside = env::current_exe().map(|own| own.with_file_name("truekill"));
    let program = beside.ok().filter(|path| path.is_file()).unwrap_or("truekill".into());
    let error = Command::new(&program).args(arguments).exec();
    eprintln!("error: cannot run {}: {error}. Install truekill again", program.display());
    ExitCode::FAILURE
}
