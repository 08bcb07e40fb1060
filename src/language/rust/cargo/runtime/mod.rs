//! The runtime that instrumented code calls: compiling it, and talking to it.

mod channel;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::build::Toolchain;
use super::output::output_of;
use crate::model::sha256_hex;
use crate::process::{Spec, Supervisor};

pub use channel::{Channel, ENDLESS, REQUEST_BYTES, STILL_LOOPING};

const SOURCE: &str = concat!(
    include_str!("truekill_rt.rs"),
    include_str!("layout.rs"),
    include_str!("endless.rs"),
    include_str!("fork_server.rs")
);

/// The prefix of the variables that `on!` leaves in dep-info.
pub const BUILT_MARKER: &str = "TRUEKILL_BUILT_";

/// The compiled runtime, kept beside the snapshot.
pub struct Runtime {
    /// Holds `libtruekill_rt.rlib` for the host, and a folder with another for a configured target.
    pub dir: PathBuf,
    pub channels: PathBuf,
    /// Changes whenever the runtime does. Cargo cannot see that, and must be made to rebuild.
    pub key: String,
}

impl Runtime {
    pub fn prepare(
        side: &Path,
        toolchain: &Toolchain,
        supervisor: &mut Supervisor,
    ) -> Result<Self> {
        let (dir, channels) = (side.join("runtime"), side.join("channels"));
        // A channel left by a killed run could be taken for one of this run's.
        crate::workspace::make_empty(&channels)?;

        let key = format!("{SOURCE}{}{:?}{channels:?}", toolchain.version, toolchain.target);
        let runtime = Self { key: sha256_hex(key.as_bytes()), dir, channels };
        let stamp = runtime.dir.join(&runtime.key);
        if !stamp.exists() {
            crate::workspace::make_empty(&runtime.dir)?;
            runtime.compile(toolchain, None, supervisor)?;
            if let Some(target) = &toolchain.target {
                runtime.compile(toolchain, Some(target), supervisor)?;
            }
            fs_err::write(&stamp, b"")?;
        }
        Ok(runtime)
    }

    fn compile(
        &self,
        toolchain: &Toolchain,
        target: Option<&str>,
        supervisor: &mut Supervisor,
    ) -> Result<()> {
        let source = self.dir.join("truekill_rt.rs");
        fs_err::write(&source, SOURCE.as_bytes())?;
        let flags = "--edition=2018 --crate-type=rlib -Copt-level=2 -Ccodegen-units=1 -Awarnings";
        let mut argv = vec![toolchain.rustc.clone(), source.into(), "--out-dir".into()];
        argv.push(self.dir.join(target.unwrap_or_default()).into());
        argv.extend(flags.split(' ').map(OsString::from));
        argv.extend(target.map(|target| format!("--target={target}").into()));
        let mut spec = Spec { argv, ..toolchain.spec() };
        spec.env.push(("TRUEKILL_CHANNELS".into(), Some(self.channels.clone().into())));
        output_of(supervisor, &spec).context("cannot compile truekill's runtime")?;
        Ok(())
    }
}
