//! Python: `generate` reads the source, and `runtime/` runs in the suite, driven by a `worker`.

mod command;
mod generate;
mod instrument;
mod layout;
mod mutmut;
mod outline;
mod server;
mod worker;

use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

use super::{InstrumentRequest, Language, Project, ProjectOptions, Tests};
use crate::config::{Detected, detect};
use crate::conventions::{self, Conventions};
use crate::execute::switched::Instrumented;
use crate::mutant::generated::{Mutations, ProjectFilter};
use mutmut::Settings;

pub struct Python;

struct PythonProject {
    root: PathBuf,
    sources: Vec<PathBuf>,
    filter: ProjectFilter,
}

impl Language for Python {
    fn conventions(&self) -> &'static Conventions {
        &conventions::PYTHON
    }

    fn manifests(&self) -> &'static [&'static str] {
        &["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py"]
    }

    fn includes(&self, outer: &Path, inner: &Path) -> bool {
        layout::includes(outer, inner)
    }

    fn test_command(&self, folder: &Path) -> Option<Detected> {
        detect::python(folder)
    }

    fn weakened(&self, path: &Path, old: &str, new: &str, product: bool) -> Option<Vec<Tests>> {
        outline::weakened(path, old, new, product)
    }

    fn discover(&self, root: &Path, options: &ProjectOptions) -> Result<Option<Box<dyn Project>>> {
        let settings = Settings::read(root, &options.folder)?;
        let is_source = |path: &&PathBuf| {
            let inner = path.strip_prefix(&options.folder).unwrap_or(path);
            layout::is_source(inner, settings.names(inner)) && !root.join(path).is_symlink()
        };
        let mut sources = Vec::from_iter(options.files.iter().filter(is_source).cloned());
        sources.sort();
        let filter = settings.filter(&options.folder);
        Ok(Some(Box::new(PythonProject { root: root.into(), sources, filter })))
    }
}

impl Project for PythonProject {
    fn mutations(&self) -> Mutations {
        let read =
            |path: &PathBuf| generate::offer(&self.root, path).map_err(|why| (path.clone(), why));
        let mut all = Mutations { filter: self.filter.clone(), ..Mutations::default() };
        for file in Vec::from_par_iter(self.sources.par_iter().map(read)) {
            match file {
                Ok(file) => all.files.push(file),
                Err(unreadable) => all.unreadable.push(unreadable),
            }
        }
        all
    }

    fn instrument(&self, request: &InstrumentRequest) -> Result<Option<Instrumented>> {
        instrument::instrument(request)
    }
}
