//! A view's layers for one mutant, on top of those of its controls.
//!
//! The mutant is built from the controls' caches and leaves them as they are. So switching between
//! mutant and control takes no build, and no mutant inherits what another has done to a cache.

use std::path::PathBuf;

use anyhow::Result;

use super::layer::Layer;
use crate::workspace::private::files::{Temporary, set_mode};

pub struct Branch {
    pub name: u64,
    /// The branch's layers. While it is mounted, the view holds them, and this holds the controls'.
    pub layers: Vec<Layer>,
    /// How many of the sources that the user has edited those layers have dealt with.
    pub edited: usize,
    _dir: Temporary,
}

impl Branch {
    pub fn new(name: u64, trunk: &[Layer], edited: usize) -> Result<Self> {
        let job_dir = PathBuf::from_iter(trunk[0].dir.parent());
        let dir = Temporary::inside(&job_dir)?;
        let layers =
            trunk.iter().map(|layer| layer.branch(&dir.0)).collect::<Result<Vec<_>, _>>()?;
        layers.iter().try_for_each(|layer| set_mode(&layer.upper, layer.mode))?;
        Ok(Self { name, layers, edited, _dir: dir })
    }
}
