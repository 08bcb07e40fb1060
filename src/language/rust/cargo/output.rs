//! The output of a command that must succeed.

use anyhow::{Result, ensure};

use crate::execute::log::Log;
use crate::model::Stream;
use crate::process::{Flow, Spec, Supervisor};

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
