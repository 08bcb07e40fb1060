//! The programs that run inside Node, and where a job finds them.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::workspace::make_empty;

const FILES: [(&str, &str); 12] = [
    ("channel.cjs", include_str!("channel.cjs")),
    ("discover.cjs", include_str!("discover.cjs")),
    ("hook.cjs", include_str!("hook.cjs")),
    ("jest.cjs", include_str!("jest.cjs")),
    ("jest-sandbox.cjs", include_str!("jest-sandbox.cjs")),
    ("mocha.cjs", include_str!("mocha.cjs")),
    ("node.cjs", include_str!("node.cjs")),
    ("preload.cjs", include_str!("preload.cjs")),
    ("session.cjs", include_str!("session.cjs")),
    ("switches.cjs", include_str!("switches.cjs")),
    ("vitest.cjs", include_str!("vitest.cjs")),
    ("vitest-runner.mjs", include_str!("vitest-runner.mjs")),
];

pub struct Runtime {
    folder: PathBuf,
}

impl Runtime {
    /// Compilers and coverage tools leave alone what lies in a `node_modules`.
    pub fn write(side_dir: &Path) -> Result<Self> {
        let runtime = Self { folder: side_dir.join("node_modules/truekill") };
        make_empty(&runtime.folder)?;
        fs_err::create_dir(runtime.shims())?;
        FILES.iter().try_for_each(|(name, text)| fs_err::write(runtime.folder.join(name), text))?;
        let shim = runtime.file("bin/node");
        fs_err::write(&shim, include_str!("node.sh"))?;
        fs_err::set_permissions(shim, PermissionsExt::from_mode(0o755))?;
        Ok(runtime)
    }

    pub fn file(&self, name: &str) -> String {
        self.folder.join(name).to_string_lossy().into()
    }

    pub fn shims(&self) -> String {
        self.file("bin")
    }

    /// What NODE_OPTIONS must hold.
    pub fn preload(&self) -> String {
        format!("--require {}", serde_json::Value::from(self.file("preload.cjs")))
    }

    pub fn node_options(&self, own: Option<&str>) -> String {
        let own = own.unwrap_or_default().replace(&self.preload(), "");
        format!("{} {own}", self.preload())
    }
}
