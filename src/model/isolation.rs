//! How passes are kept away from the user's files.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum IsolationMode {
    /// A view where the kernel allows one, and otherwise a copy
    #[default]
    Auto,
    /// The repository at its own path, under an overlay whose writes are thrown away
    View,
    /// A scratch copy, with writes kept inside it
    Copy,
    /// The work tree itself, restored from a journal
    InPlace,
}

impl fmt::Display for IsolationMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Auto => "auto",
            Self::View => "view",
            Self::Copy => "copy",
            Self::InPlace => "in-place",
        })
    }
}
