//! Test binaries with no switches: with one mutant written into the source, or with none.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::overlay::Overlay;
use super::packages::Tested;
use super::tool::{Binary, Tool};
use crate::mutant::generated::Plan;
use crate::process::Supervisor;

pub struct OwnBuilder {
    pub plan: Arc<Plan>,
    pub tool: Tool,
    /// An overlay that adds only the runtime, which limits a hang.
    pub runtime: Overlay,
    /// By file: where an import can go, and the runtime's path there.
    pub imports: HashMap<usize, (usize, String)>,
    /// A folder whose new files the jobs see at once.
    pub dir: PathBuf,
}

/// What has been built of one mutant, or of the project as it is.
pub struct Variant {
    pub mutant: Option<usize>,
    /// The flag for its overlay.
    pub overlay: Option<String>,
    /// By package: its test binary, or the compiler's error.
    binaries: HashMap<String, Result<Binary, String>>,
    dir: tempfile::TempDir,
}

impl OwnBuilder {
    pub fn variant(&self, mutant: Option<usize>) -> Result<Variant> {
        let dir = tempfile::tempdir_in(&self.dir)?;
        let write = |id: usize| {
            let (file, mut edit) = (self.plan.mutants[id].file, self.plan.edit(id));
            let (at, runtime) = &self.imports[&file];
            edit.mutated.splice(*at..*at, format!("; import _ \"{runtime}\"").into_bytes());
            let mut overlay = self.runtime.continued_in(dir.path().into())?;
            overlay.put(&edit.path, file, &edit.mutated)?;
            overlay.write()
        };
        Ok(Variant {
            mutant,
            overlay: mutant.map(write).transpose()?,
            binaries: HashMap::new(),
            dir,
        })
    }

    pub fn binary(
        &self,
        variant: &mut Variant,
        package: &Tested,
        supervisor: &mut Supervisor,
    ) -> Result<Result<Binary, String>> {
        let name = &package.import_path;
        if !variant.binaries.contains_key(name) {
            let (into, flags) = (
                variant.dir.path().join(variant.binaries.len().to_string()),
                variant.overlay.as_slice(),
            );
            let mut build =
                self.tool.build(supervisor, std::slice::from_ref(name), flags, &into)?;
            let built = match build.failure {
                // Anything else, such as a full disk, says nothing of the mutant.
                Some(failure) => Err(compiler_error(&failure)
                    .with_context(|| format!("cannot build the tests of {name}:\n{failure}"))?),
                None => {
                    Ok(build.binaries.remove(&package.dir).context("go built no test binary")?)
                }
            };
            variant.binaries.insert(name.clone(), built);
        }
        Ok(variant.binaries[name].clone())
    }
}

fn compiler_error(failure: &str) -> Option<String> {
    let after_place = |line: &str| {
        let (_, rest) = line.split_once(".go:")?;
        Some(rest.split_once(": ").filter(|_| rest.starts_with(char::is_numeric))?.1.into())
    };
    failure.lines().find_map(after_place)
}
