//! What a supervisor's commands may write to. Paths are `OsString`s, since they cross the wire and
//! need not be UTF-8.

use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Sandbox {
    /// A private mount namespace, read-only except for these mounts. A later one may cover part
    /// of an earlier one.
    Mounts(Vec<Mount>),
    /// The mount namespace of the supervisor with this process id.
    MountsOf(u32),
    /// Landlock: only these files, and what is under these directories.
    WriteOnly(Vec<OsString>),
}

/// Every path but `at` is looked up before anything is mounted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Mount {
    Overlay(Overlay),
    Bind { from: OsString, at: OsString, writable: bool },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Overlay {
    pub at: OsString,
    /// The lower layers, topmost first.
    pub lower: Vec<OsString>,
    /// A directory that shows through the `lower` layers and may contain them, and an empty
    /// directory to mount it on.
    pub beneath: Option<(OsString, OsString)>,
    pub upper: OsString,
    /// An empty directory on the file system of `upper`.
    pub work: OsString,
}

impl Mount {
    /// Shows the real file or directory at its own path.
    pub fn real(path: &Path, writable: bool) -> Self {
        Self::Bind { from: path.into(), at: path.into(), writable }
    }

    pub fn at(&self) -> &Path {
        let (Self::Overlay(Overlay { at, .. }) | Self::Bind { at, .. }) = self;
        Path::new(at)
    }
}
