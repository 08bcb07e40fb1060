//! Taking a command's output: whole, line by line, or cut to its head and tail.

use anyhow::{Result, ensure};

use crate::model::Stream;
use crate::process::{Flow, Spec, Supervisor};

/// How much of each end of an output is kept.
const KEPT: usize = 32 << 10;

/// The stdout of a command that must succeed.
pub fn output_of(supervisor: &mut Supervisor, spec: &Spec) -> Result<String> {
    let (mut stdout, mut stderr) = (Vec::new(), Capture::default());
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

/// The head and the tail of an output of any length.
#[derive(Default)]
pub struct Capture {
    bytes: Vec<u8>,
    dropped: usize,
}

impl Capture {
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        // Cutting only now and then keeps the cost linear.
        if self.bytes.len() > 4 * KEPT {
            self.dropped += self.bytes.drain(KEPT..self.bytes.len() - KEPT).len();
        }
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        if self.dropped > 0 {
            let gap = format!("\n[{} bytes left out]\n", self.dropped);
            self.bytes.splice(KEPT..KEPT, gap.into_bytes());
        }
        self.bytes
    }

    pub fn into_text(self) -> String {
        String::from_utf8_lossy(&self.into_bytes()).into_owned()
    }
}

/// Joins chunks of output into lines, each with its line break.
pub struct Lines {
    pending: Vec<u8>,
    longest: usize,
}

impl Lines {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_keeps_its_first_and_last_words() {
        let mut capture = Capture::default();
        capture.push(b"first");
        (0..1000).for_each(|_| capture.push(&[b'.'; 1000]));
        capture.push(b"last");
        let text = capture.into_text();
        assert!(text.starts_with("first") && text.ends_with("last") && text.len() < 200_000);
        assert!(text.contains("bytes left out"));
    }
}
