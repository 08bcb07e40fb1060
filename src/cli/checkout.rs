//! The repository and config that a command works in, and the flags shared by commands that read
//! named mutants or change the tree.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::FalseyValueParser;

use super::output;
use crate::config::Config;
use crate::model::{FileEdit, IsolationMode};
use crate::mutant::{Catalogue, Named, NotApplied};
use crate::repo::Repo;
use crate::workspace::{IsolationRequest, Workspace, recover_if_abandoned};

pub struct Checkout {
    pub repo: Repo,
    pub config: Config,
}

impl Checkout {
    pub fn here() -> Result<Self> {
        let repo = repo_here()?;
        let config = Config::load(repo.root())?;
        Ok(Self { repo, config })
    }

    /// For commands that read targets without the lock. It first restores files that a crashed run
    /// left mutated.
    pub fn settled() -> Result<Self> {
        let checkout = Self::here()?;
        recover_if_abandoned(&checkout.repo, &|text| output::say(text))?;
        Ok(checkout)
    }

    /// What a mutant does to the work tree as it is now.
    pub fn edits_of(&self, mutant: &Named) -> Result<Result<Vec<FileEdit>, NotApplied>> {
        let (root, config) = (self.repo.root(), &self.config);
        let request = || IsolationRequest::new(config.isolation, &config.writable, root);
        mutant.edits(root, &|dir| request()?.script_supervisor(root, dir))
    }

    /// A path from the root as the user would type it here, in a shell.
    pub fn path_to_type(&self, path: &Path) -> String {
        let path = self.repo.root().join(path);
        let short = env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
        shell_words::quote(&short.unwrap_or(&path).to_string_lossy()).into_owned()
    }

    /// A path from the command line, counted from the root. It may have been typed from the
    /// current directory or from the root.
    pub fn path_from_root(&self, typed: &Path) -> PathBuf {
        let folder = typed.parent().filter(|parent| !parent.as_os_str().is_empty());
        // Only the folder is canonicalised, so that a message about a symlink names the symlink.
        let found = match (folder.unwrap_or(Path::new(".")).canonicalize(), typed.file_name()) {
            (Ok(folder), Some(name)) if typed.symlink_metadata().is_ok() => folder.join(name),
            _ => typed.to_owned(),
        };
        found.strip_prefix(self.repo.root()).unwrap_or(&found).to_owned()
    }
}

/// For commands that have no use for the config, and so must not fail on it.
pub fn repo_here() -> Result<Repo> {
    Repo::discover(&env::current_dir().context("cannot find the current directory")?)
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct MutantArgs {
    /// The folder of named mutants [default: mutants] [env: MUTANTS_DIR]
    #[arg(long, value_name = "DIR")]
    mutants_dir: Option<PathBuf>,

    /// The target of script mutants that name none [env: TARGET]
    #[arg(long, value_name = "FILE")]
    target: Option<PathBuf>,
}

impl MutantArgs {
    /// The folder of named mutants, from the root. It need not exist.
    pub fn dir(&self, checkout: &Checkout) -> PathBuf {
        self.typed_dir(checkout).unwrap_or_else(|| checkout.config.mutants_dir.clone())
    }

    pub fn none_yet(&self, checkout: &Checkout) -> String {
        let dir = self.dir(checkout);
        format!("there are no mutants in {}/ yet. `truekill new` writes one", dir.display())
    }

    fn typed_dir(&self, checkout: &Checkout) -> Option<PathBuf> {
        let typed = self.mutants_dir.clone().or_else(|| variable("MUTANTS_DIR"))?;
        Some(checkout.path_from_root(&typed))
    }

    pub fn catalogue(&self, checkout: &Checkout) -> Result<Vec<Named>> {
        let (root, dir) = (checkout.repo.root(), self.dir(checkout));
        if self.typed_dir(checkout).is_some() {
            ensure!(root.join(&dir).exists(), "there is no folder of mutants at {}", dir.display());
        }
        // `TARGET` has the lowest priority, because build tools also set that variable.
        let target = (self.target.as_deref().map(|typed| checkout.path_from_root(typed)))
            .or_else(|| checkout.config.target.clone())
            .or_else(|| Some(checkout.path_from_root(&variable("TARGET")?)));
        let catalogue = Catalogue::read(root, &dir, target.as_deref())?;
        for note in &catalogue.notes {
            output::say(format_args!("note: {note}"));
        }
        Ok(catalogue.mutants)
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct IsolationArgs {
    /// How passes are kept away from your files [default: auto]
    #[arg(long, value_name = "MODE")]
    isolation: Option<IsolationMode>,

    /// A path that passes really write, and share. Repeat it for several
    #[arg(long, value_name = "PATH")]
    writable: Vec<PathBuf>,
}

impl IsolationArgs {
    /// The flag's mode replaces the config's, and its paths add to the config's.
    pub fn request(&self, checkout: &Checkout) -> Result<IsolationRequest> {
        self.request_in(&checkout.config, checkout.repo.root())
    }

    /// The same, for a config that lies in `root`, which need be no repository.
    pub fn request_in(&self, config: &Config, root: &Path) -> Result<IsolationRequest> {
        let typed = self.writable.iter().map(|path| path.canonicalize().unwrap_or(path.clone()));
        let writable = Vec::from_iter(typed.chain(config.writable.iter().cloned()));
        let mode = self.isolation.unwrap_or(config.isolation);
        IsolationRequest::new(mode, &writable, root)
    }

    pub fn is_given(&self) -> bool {
        self.isolation.is_some()
    }
}

#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct TreeArgs {
    /// Go on though a target has uncommitted changes. They are measured, and kept
    #[arg(long, env = "MUTATE_ALLOW_DIRTY_TARGET", value_parser = FalseyValueParser::new())]
    pub allow_dirty: bool,

    #[command(flatten)]
    pub lock: LockArgs,
}

#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct LockArgs {
    /// If another truekill is running in this work tree, wait for it instead of refusing
    #[arg(long)]
    pub wait: bool,
}

impl LockArgs {
    pub fn take(self, repo: &Repo) -> Result<Workspace> {
        Workspace::open(repo, self.wait, &|text| output::say(text))
    }
}
