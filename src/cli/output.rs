//! The two streams: results go to stdout, everything else to stderr.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::{Context, Result};
use rustix::fs::fstat;
use serde::Serialize;

use crate::model::printable;

/// Writes results. Styles are dropped unless stdout is a terminal that wants them.
pub fn print(text: impl Display) -> Result<()> {
    quiet_on_closed_pipe(writeln!(anstream::stdout(), "{text}"))
}

/// Writes results byte for byte.
pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    quiet_on_closed_pipe(stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

pub fn print_json(document: &impl Serialize) -> Result<()> {
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    let written = serde_json::to_writer(&mut stdout, document).map_err(io::Error::from);
    quiet_on_closed_pipe(written.and_then(|()| writeln!(stdout)).and_then(|()| stdout.flush()))
}

/// Writes a diagnostic to stderr. Control characters are escaped, since it may quote untrusted
/// text.
pub fn say(text: impl Display) {
    let mut stderr = io::stderr().lock();
    for line in text.to_string().lines() {
        // There is nowhere left to report a failure to write to stderr.
        let _ = writeln!(stderr, "{}", printable(line));
    }
}

/// Whether both streams go to one place, such as a terminal.
pub fn is_one_stream() -> bool {
    match (fstat(io::stdout()), fstat(io::stderr())) {
        (Ok(out), Ok(err)) => (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino),
        _ => false,
    }
}

fn quiet_on_closed_pipe(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to stdout"),
    }
}
