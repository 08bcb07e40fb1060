//! The one cleaned copy of the project that every drill's copy is made from, so that an edit
//! during the rehearsal reaches none of them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::plan::Plan;
use super::{credentials, tree};
use crate::archive::event::rehearsal::LeftOut;
use crate::model::{Refusal, sha256_hex};
use crate::process::check_interrupt;
use crate::runner::TestCommand;

/// A temporary directory that is removed even if a job made parts of it read-only.
pub struct Temporary(pub PathBuf);

impl Temporary {
    pub fn inside(parent: &Path) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("truekill-").permissions(fs::Permissions::from_mode(0o700));
        let made = builder.tempdir_in(parent).and_then(|made| made.keep().canonicalize());
        made.map(Self).with_context(|| format!("cannot create a directory in {}", parent.display()))
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        // What stays is in the system's temporary directory, and harms no verdict.
        let _ = tree::remove(&self.0);
    }
}

pub struct Master {
    /// Holds this copy and all the others.
    pub temporary: Temporary,
    pub root: PathBuf,
    /// A hash of the names and bytes that were copied.
    pub fingerprint: String,
    listing: tree::Listing,
}

#[derive(Clone, Copy)]
enum Reason {
    Credential,
    EarlierWork,
    Other,
}

/// What the copies will hold, and what they will lack.
pub struct Survey {
    listing: tree::Listing,
    pub left_out: LeftOut,
}

impl Survey {
    pub fn of(plan: &Plan) -> Result<Self> {
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        if plan.project.parent().is_none() || home.is_some_and(|home| home == plan.project) {
            bail!(Refusal(format!(
                "the project is {}, and every drill would get a copy of all of it.\n  \
                 Run from the job's own directory, or name that with --project.",
                plan.project.display()
            )));
        }
        let mut listing = tree::list(&plan.project, &|path| by_name(plan, path, true).is_none())?;
        let mut left_out = LeftOut::default();
        listing.retain(|path, metadata| {
            let list = match by_name(plan, path, metadata.is_dir()) {
                Some(Reason::Credential) => &mut left_out.credential_files,
                _ if metadata.is_symlink() => &mut left_out.symlinks,
                Some(Reason::EarlierWork) => &mut left_out.earlier_work,
                Some(Reason::Other) => &mut left_out.other,
                None if metadata.is_dir() => return true,
                None if !metadata.is_file() => &mut left_out.other,
                None if credentials::is_installed(path) => return true,
                None if !credentials::holds_one(&plan.project.join(path)) => return true,
                None => &mut left_out.credential_files,
            };
            list.push(path.display().to_string());
            false
        });
        let survey = Self { listing, left_out };
        [&plan.command]
            .into_iter()
            .chain(&plan.resume_command)
            .try_for_each(|job| survey.holds(plan, job))?;
        Ok(survey)
    }

    pub fn bytes(&self) -> u64 {
        self.listing.values().map(|metadata| metadata.len()).sum()
    }

    /// Refuses a program such as `./job.sh` that no copy would have.
    fn holds(&self, plan: &Plan, command: &TestCommand) -> Result<()> {
        let TestCommand::Argv(words) = command else { return Ok(()) };
        let Some(program) = words.first().filter(|program| program.contains('/')) else {
            return Ok(());
        };
        let path: PathBuf = Path::new(program.trim_start_matches("{workdir}/"))
            .components()
            .filter(|part| *part != Component::CurDir)
            .collect();
        if path.is_absolute() || self.listing.contains_key(&path) {
            return Ok(());
        }
        let project = plan.project.display();
        if plan.project.join(&path).exists() {
            bail!(
                "the job runs in a copy of {project}, and {program} is left out of it.\n  \
                 Give the program's absolute path."
            );
        }
        bail!(
            "the job runs in a copy of {project}, which has no {program}.\n  \
             Check the path, or name the job's directory with --project."
        )
    }
}

impl Master {
    pub fn prepare(plan: &Plan, Survey { listing, .. }: Survey) -> Result<Self> {
        let temporary = Temporary::inside(&std::env::temp_dir())?;
        let root = temporary.0.join("master");
        copy(&plan.project, &listing, &root)
            .context("cannot copy the project; --exclude leaves a path out")?;
        let mut contents = Vec::new();
        for (path, _) in listing.iter().filter(|(_, metadata)| metadata.is_file()) {
            contents.extend(path.as_os_str().as_encoded_bytes());
            contents.extend(tree::digest(&root.join(path))?);
        }
        Ok(Self { temporary, root, fingerprint: sha256_hex(&contents), listing })
    }

    pub fn copy_to(&self, to: &Path) -> Result<()> {
        copy(&self.root, &self.listing, to)
    }
}

fn by_name(plan: &Plan, path: &Path, is_directory: bool) -> Option<Reason> {
    // These can hold a remote's password, or lead to the real repository.
    let version_control = [".git", ".hg", ".svn", ".jj"].iter().any(|name| path.ends_with(name));
    if version_control || plan.exclude.matches(path) {
        Some(Reason::Other)
    } else if credentials::is_named_like_one(path) && !credentials::is_installed(path) {
        Some(Reason::Credential)
    } else if plan.layout.is_state(path) || (!is_directory && plan.layout.is_output(path)) {
        Some(Reason::EarlierWork)
    } else {
        None
    }
}

fn copy(from: &Path, listing: &tree::Listing, to: &Path) -> Result<()> {
    let create = |path: &Path| {
        fs::create_dir(path).with_context(|| format!("cannot create {}", path.display()))
    };
    create(to)?;
    for (path, metadata) in listing {
        check_interrupt()?;
        if metadata.is_dir() {
            create(&to.join(path))?;
        } else {
            tree::copy_file(&from.join(path), &to.join(path))?;
        }
    }
    Ok(())
}
