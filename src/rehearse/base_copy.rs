//! The base copy of the project, without credentials. Every trial copies this one, so that edits
//! made during the rehearsal reach none of them.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::plan::Plan;
use super::{credentials, tree};
use crate::archive::event::rehearsal::LeftOut;
use crate::model::{Refusal, sha256_hex};
use crate::runner::TestCommand;
use crate::workspace::{Confinement, Mirror, Temporary};

pub struct BaseCopy {
    /// Holds this copy and all the others.
    pub temporary: Temporary,
    pub root: PathBuf,
    /// A hash of the names and bytes that were copied.
    pub fingerprint: String,
    pub confinement: Confinement,
    paths: BTreeSet<PathBuf>,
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

impl BaseCopy {
    pub fn prepare(plan: &Plan, Survey { listing, .. }: Survey) -> Result<Self> {
        let temporary = Temporary::inside(&std::env::temp_dir())?;
        let guarded = [&plan.watch[..], std::slice::from_ref(&plan.project)].concat();
        let confinement = Confinement::decide(&plan.isolation, &temporary.0, &guarded)?;
        let root = temporary.0.join("master");
        Mirror::copy_paths(&plan.project, listing.into_keys().collect(), &root)
            .context("cannot copy the project; --exclude leaves a path out")?;
        let (listing, mut contents) = (tree::list(&root, &|_| true)?, Vec::new());
        // A copy may lack Python's bytecode.
        let is_bytecode = |path: &Path| path.iter().any(|part| part == "__pycache__");
        for (path, _) in listing.iter().filter(|(path, it)| it.is_file() && !is_bytecode(path)) {
            contents.extend(path.as_os_str().as_encoded_bytes());
            contents.extend(tree::digest(&root.join(path))?);
        }
        let (fingerprint, paths) = (sha256_hex(&contents), listing.into_keys().collect());
        Ok(Self { temporary, root, fingerprint, confinement, paths })
    }

    pub fn copy_to(&self, to: &Path) -> Result<()> {
        Mirror::copy_paths(&self.root, self.paths.clone(), to)
    }
}

fn by_name(plan: &Plan, path: &Path, is_directory: bool) -> Option<Reason> {
    // Version control folders can hold a remote's password, or lead to the real repository.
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
