//! Taking a command's output: whole, or line by line.

use anyhow::{Result, ensure};

use crate::execute::log::Log;
use crate::model::Stream;
use crate::process::{Flow, Spec, Supervisor};

/// The stdout of a command that must succeed.
pub fn output_of(supervisor: &mut Supervisor, spec: &Spec) -> Result<String> {
    let (mut stdout, mut stderr) = (Vec::new(), Log::default());
    let finished = supervisor.run(spec, &mut |stream, bytes| {
        match stream {
            Stream::Stdout => stdout.extend_from_slice(bytes),
            Stream::Stderr => stderr.push(bytes),
        }
        Flow::Continue
    })?;
    ensure!(
        finished.exit.success(),
        "`{}` ended with {}:\n{}",
        spec.argv[0].display(),
        finished.exit,
        stderr.into_text().trim_end()
    );
    Ok(String::from_utf8_lossy(&stdout).into_owned())
}

/// Joins chunks of output into lines, each with its line break.
pub struct LineBuffer {
    pending: Vec<u8>,
    longest: usize,
}

impl LineBuffer {
    /// A line of more than `longest` bytes is handed over in pieces.
    pub fn up_to(longest: usize) -> Self {
        Self { pending: Vec::new(), longest }
    }

    pub fn feed(&mut self, bytes: &[u8], mut each: impl FnMut(&[u8])) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.pending.extend_from_slice(piece);
            if piece.ends_with(b"\n") || self.pending.len() > self.longest {
                each(&self.pending);
                self.pending.clear();
            }
        }
    }
}
