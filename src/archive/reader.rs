//! Opening an archive and streaming its events, and finding the archives in a directory.

use std::cmp::Reverse;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use fs_err as fs;
use jiff::Timestamp;
use serde::Deserialize;

use super::chain::{Binding, Chain, Damage, Extent, first_line};
use super::event::{Event, Start};
use super::line::bare;
use super::{CHAINS, EVENTS};

#[derive(Clone, Debug)]
pub struct Archive {
    carried: Vec<Chain>,
    own: Chain,
}

impl Archive {
    /// Takes the archive's directory, or its `events.jsonl`.
    pub fn open(dir: &Path) -> Result<Self> {
        let dir = match dir.parent() {
            Some(parent) if dir.ends_with(EVENTS) && dir.is_file() => {
                if parent.as_os_str().is_empty() { Path::new(".") } else { parent }
            }
            _ => dir,
        };
        if !is_archive(dir) {
            let cause = if dir.exists() { "it holds no events.jsonl" } else { "it does not exist" };
            bail!(
                "{} is not an archive: {cause}. `truekill report --list` lists the archives.",
                dir.display()
            );
        }
        let own = Chain::open(dir)?;
        let carried = own.carries.iter().map(|bound| open_carried(dir, bound));
        Ok(Self { carried: carried.collect::<Result<_>>()?, own })
    }

    pub fn dir(&self) -> &Path {
        &self.own.dir
    }

    /// The archive's id, which does not change when its directory is copied or renamed.
    pub fn id(&self) -> &str {
        &self.own.id
    }

    /// The start of the archive's own chain.
    pub fn start(&self) -> &Start {
        &self.own.start
    }

    /// The carried chains, earliest first, then the archive's own: the order of `for_each`.
    pub fn chains(&self) -> impl Iterator<Item = &Chain> {
        self.carried.iter().chain([&self.own])
    }

    /// Streams chain after chain, each opening with `Start`. A chain that was cut just lacks `End`;
    /// one that was edited is an error.
    pub fn for_each(&self, visit: &mut dyn FnMut(Event) -> Result<()>) -> Result<()> {
        for chain in self.chains() {
            self.scan(chain, &mut |number, line| {
                chain.parse(number, line)?.map_or(Ok(()), &mut *visit)
            })?;
        }
        Ok(())
    }

    /// Scans one of the archive's chains. A carried chain must also match its binding.
    pub(super) fn scan(
        &self,
        chain: &Chain,
        visit: &mut dyn FnMut(u64, &[u8]) -> Result<()>,
    ) -> Result<Extent> {
        let extent = chain.scan(visit)?;
        let bound = self.own.carries.iter().find(|bound| bound.chain == chain.id);
        if let Some(bound) = bound.filter(|bound| **bound != extent.binding) {
            let (path, found) = (chain.dir.join(EVENTS), extent.binding.events);
            bail!(Damage(if found < bound.events {
                format!(
                    "{} was cut short: it has {found} of {} events",
                    path.display(),
                    bound.events
                )
            } else {
                format!("{} was edited: it is not the chain that was carried", path.display())
            }));
        }
        Ok(extent)
    }
}

fn open_carried(archive: &Path, bound: &Binding) -> Result<Chain> {
    let dir = archive.join(CHAINS).join(&bound.chain);
    if !bound.chain.bytes().all(|byte| byte.is_ascii_hexdigit()) || !is_archive(&dir) {
        bail!(Damage(format!("the carried chain {} is lost", dir.display())));
    }
    let chain = Chain::open(&dir)?;
    if chain.id != bound.chain {
        bail!(Damage(format!("{} holds another chain than was carried", dir.display())));
    }
    Ok(chain)
}

pub fn is_archive(dir: &Path) -> bool {
    dir.join(EVENTS).is_file()
}

/// The archives directly in `runs_dir`, newest first.
pub fn list(runs_dir: &Path) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(runs_dir) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut archives = Vec::new();
    for entry in entries {
        let entry = entry?;
        // A hidden directory is an archive that is still being created.
        if !entry.file_name().as_encoded_bytes().starts_with(b".") && is_archive(&entry.path()) {
            archives.push(entry.path());
        }
    }
    newest_first(&mut archives);
    Ok(archives)
}

pub fn newest_first(archives: &mut [PathBuf]) {
    archives.sort_by_cached_key(|dir| Reverse((started(dir), dir.clone())));
}

/// When an archive was started. A damaged one gets a time too, or `latest` would silently mean an
/// older archive.
fn started(dir: &Path) -> Option<Timestamp> {
    #[derive(Deserialize)]
    struct Timed {
        time: Timestamp,
    }
    let path = dir.join(EVENTS);
    match serde_json::from_slice::<Timed>(bare(&first_line(&path).ok()?)) {
        Ok(timed) => Some(timed.time),
        Err(_) => fs::metadata(path).ok()?.modified().ok()?.try_into().ok(),
    }
}
