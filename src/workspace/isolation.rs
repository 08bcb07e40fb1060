//! Choosing how passes are isolated, from what the user asks and what the machine allows.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, ensure};

use super::private::{private_dir, tool_caches};
use super::view;
use crate::archive::event::IsolationRecord;
use crate::model::{IsolationMode, Refusal};
use crate::process::{Mount, Sandbox, Supervisor, has_landlock};
use crate::repo::Repo;

/// What the flags and the config ask for.
#[derive(Clone, Debug, Default)]
pub struct IsolationRequest {
    pub mode: IsolationMode,
    view_ruled_out: OnceLock<String>,
    /// Real paths, without links.
    pub(super) writable: Vec<PathBuf>,
}

/// A pass failed on something that a view refuses and a copy allows, as this line shows.
#[derive(Debug, thiserror::Error)]
#[error("the suite needs what a view refuses: {0}")]
pub struct NeedsCopy(String);

/// What an overlay says when a rename crosses its edge, or a file has another owner.
const VIEW_REFUSALS: [&str; 2] = ["cross-device link", "value too large for defined"];

/// What a run's passes get.
#[derive(Clone, Debug)]
pub struct Isolation {
    /// Never `Auto`.
    pub mode: IsolationMode,
    pub why: String,
    pub writable: Vec<PathBuf>,
    /// Whether Landlock guards a copy.
    pub(super) landlock: bool,
    /// The mode was left to `auto`, and a copy could take the place of a view.
    may_fall_back: bool,
}

impl IsolationRequest {
    /// A relative path counts from the root, and `~` is the home directory.
    pub fn new(mode: IsolationMode, writable: &[PathBuf], root: &Path) -> Result<Self> {
        let real = |path: &PathBuf| {
            let full = match (path.strip_prefix("~"), std::env::home_dir()) {
                (Ok(inner), Some(home)) => home.join(inner),
                _ => root.join(path),
            };
            let real = full.canonicalize().with_context(|| {
                format!("cannot find the writable path {}; create it first", full.display())
            })?;
            ensure!(
                real != root && real.parent().is_some(),
                "{} cannot be writable as a whole. Name the paths that passes share, or pass \
                 --isolation in-place",
                real.display()
            );
            Ok(real)
        };
        Ok(Self {
            mode,
            view_ruled_out: OnceLock::new(),
            writable: writable.iter().map(real).collect::<Result<_>>()?,
        })
    }

    pub fn decide(&self, repo: &Repo) -> Result<Isolation> {
        self.decide_by("a mutant", &|| view::try_mounting(repo.root(), &private_dir(repo)?))
    }

    /// Chooses the isolation. `who` names, for messages, what must be kept from the user's files.
    pub(super) fn decide_by(
        &self,
        who: &str,
        try_view: &dyn Fn() -> Result<()>,
    ) -> Result<Isolation> {
        let chosen = |mode, why: &str| Isolation {
            mode,
            why: why.into(),
            writable: self.writable.clone(),
            landlock: mode == IsolationMode::Copy && has_landlock(),
            may_fall_back: self.mode == IsolationMode::Auto && has_landlock(),
        };
        let allowed_view =
            || self.view_ruled_out.get().map_or_else(try_view, |why| Err(anyhow!("{why}")));
        Ok(match self.mode {
            IsolationMode::InPlace => {
                chosen(self.mode, &format!("as asked; {who} can reach your files"))
            }
            IsolationMode::Copy if has_landlock() => chosen(self.mode, "as asked"),
            IsolationMode::Copy => {
                chosen(self.mode, "as asked; without Landlock, passes can write outside it")
            }
            IsolationMode::View => {
                try_view().map_err(|why| {
                    Refusal(format!(
                        "there can be no view here: {why:#}.\n  Pass --isolation copy, or auto."
                    ))
                })?;
                chosen(self.mode, "as asked")
            }
            IsolationMode::Auto => match allowed_view() {
                Ok(()) => chosen(IsolationMode::View, "the kernel allows it"),
                Err(why) if has_landlock() => chosen(IsolationMode::Copy, &format!("{why:#}")),
                Err(why) => Err(Refusal(format!(
                    "nothing here can keep {who} away from your files: {why:#}, and there is no \
                     Landlock (Linux 5.19).\n  Pass --isolation copy to run in scratch copies from \
                     which {who} can still write elsewhere."
                )))?,
            },
        })
    }

    /// Has `auto` choose a copy from now on.
    pub fn rule_out_views(&self, why: &NeedsCopy) {
        self.view_ruled_out.get_or_init(|| why.to_string());
    }

    /// A supervisor for a script that works out a mutant in `dir`, and has no cause to write
    /// anywhere else.
    pub fn script_supervisor(&self, root: &Path, dir: &Path) -> Result<Supervisor> {
        let mut supervisor = Supervisor::start()?;
        let entries = std::fs::read_dir(root).into_iter().flatten().flatten();
        let caches = tool_caches::used_by(&entries.map(|entry| entry.path()).collect());
        let shared = self.writable.iter().cloned().chain(caches);
        let writable = shared.chain([dir.to_owned(), "/dev".into()]);
        match self.mode {
            IsolationMode::InPlace => {}
            _ if has_landlock() => {
                supervisor.enter(Sandbox::WriteOnly(writable.map(Into::into).collect()))?;
            }
            IsolationMode::Copy => {}
            IsolationMode::Auto | IsolationMode::View => {
                let mounts = writable.map(|path| Mount::real(&path, true)).collect();
                let entered = supervisor.enter(Sandbox::Mounts(mounts));
                entered
                    .context("cannot confine the script; --isolation copy runs it unconfined")?;
            }
        }
        Ok(supervisor)
    }
}

impl Isolation {
    pub fn record(&self) -> IsolationRecord {
        let writable = self.writable.iter().map(|path| path.display().to_string()).collect();
        IsolationRecord { mode: self.mode, why: self.why.clone(), writable }
    }

    /// See `Workspace::blame_the_view`.
    pub(super) fn blame_the_view(&self, output: &[u8]) -> Result<Option<String>> {
        let text =
            String::from_utf8_lossy(if self.mode == IsolationMode::View { output } else { &[] });
        let is_refusal =
            |line: &&str| VIEW_REFUSALS.iter().any(|it| line.to_ascii_lowercase().contains(it));
        let Some(line) = text.lines().find(is_refusal) else { return Ok(None) };
        if self.may_fall_back {
            return Err(NeedsCopy(line.trim().chars().take(200).collect()).into());
        }
        Ok(Some("a test failed on a rename or a write that a view refuses. Pass --isolation copy, or auto".into()))
    }

    pub fn is_in_place(&self) -> bool {
        self.mode == IsolationMode::InPlace
    }

    /// The words that the system's refusals leave in a suite's output, and what to do about each.
    fn denials(&self) -> &'static [(&'static str, &'static str)] {
        const NAME_IT: &str = "name the path with --writable or `writable`";
        match self.mode {
            IsolationMode::View => &[
                ("read-only file system", NAME_IT),
                ("cross-device link", "a view refuses some renames that --isolation copy allows"),
                (
                    "value too large for defined",
                    "pass --isolation copy, or name the path with --writable",
                ),
            ],
            IsolationMode::Copy if self.landlock => &[("permission denied", NAME_IT)],
            _ => &[],
        }
    }

    /// Each line of `output` that shows a refusal, and what to do about it.
    pub fn denials_in(&self, output: &[u8]) -> Vec<(String, &'static str)> {
        let denial = |line: &str| {
            let lower = line.to_ascii_lowercase();
            let (_, remedy) = self.denials().iter().find(|(words, _)| lower.contains(words))?;
            Some((line.trim().chars().take(200).collect(), *remedy))
        };
        String::from_utf8_lossy(output).lines().filter_map(denial).collect()
    }

    /// The first refusal that `output` shows, in a sentence.
    pub fn denial_in(&self, output: &[u8]) -> Option<String> {
        let (line, remedy) = self.denials_in(output).into_iter().next()?;
        Some(format!("the suite was denied something in its {}: {line}; {remedy}", self.mode))
    }

    /// What to tell the user when the suite never passed with no mutant, and printed `output`.
    pub(super) fn advice_on_red_suite(&self, output: &[u8]) -> Option<String> {
        let general = || {
            format!(
                "the suite never passed in its {}. If it passes without truekill, name what it must \
                 really write with --writable, or pass --isolation in-place if a daemon or a \
                 container reads its files",
                self.mode
            )
        };
        (!self.is_in_place()).then(|| self.denial_in(output).unwrap_or_else(general))
    }
}
