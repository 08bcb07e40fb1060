//! Copying earlier chains into a new archive, byte for byte and each of them once.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use fs_err as fs;

use super::chain::{Binding, Chain};
use super::line::Link;
use super::{Archive, CHAINS, EVENTS, LOGS};

/// Copies the chains of `archives` under `into`, and returns their bindings in reading order.
pub fn carry(archives: &[PathBuf], into: &Path) -> Result<Vec<Binding>> {
    let mut chosen: Vec<(Chain, Binding)> = Vec::new();
    for dir in archives {
        let archive = Archive::open(dir)?;
        for chain in archive.chains() {
            let found = (chain.clone(), archive.scan(chain, &mut |_, _| Ok(()))?.binding);
            match chosen.iter_mut().find(|(known, _)| known.id == chain.id) {
                None => chosen.push(found),
                // One copy may have been taken while the chain was still being written.
                Some(known) if extends(&known.0, &found.1)? => {}
                Some(known) if extends(chain, &known.1)? => *known = found,
                Some(known) => bail!(
                    "{} and {} start as one run but then differ, so one of them was rewritten",
                    known.0.dir.display(),
                    chain.dir.display()
                ),
            }
        }
    }
    chosen.iter().map(|(chain, binding)| copy(chain, binding, into)).collect()
}

/// Whether `chain` begins with all the events that `earlier` covers.
fn extends(chain: &Chain, earlier: &Binding) -> Result<bool> {
    let (mut link, mut holds) = (Link::ORIGIN, false);
    chain.scan(&mut |_, line| {
        link = link.follow(line).unwrap_or(link);
        holds |= link.hex() == earlier.last;
        Ok(())
    })?;
    Ok(holds)
}

fn copy(chain: &Chain, binding: &Binding, archive: &Path) -> Result<Binding> {
    let to = archive.join(CHAINS).join(&chain.id);

    fs::create_dir_all(to.join(LOGS))?;
    fs::copy(chain.dir.join(EVENTS), to.join(EVENTS))?;
    fs::File::open(to.join(EVENTS))?.sync_all()?;
    match fs::read_dir(chain.dir.join(LOGS)) {
        // Git does not keep an empty directory.
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        logs => {
            for log in logs? {
                let log = log?;
                if log.file_type()?.is_file() {
                    fs::copy(log.path(), to.join(LOGS).join(log.file_name()))?;
                }
            }
        }
    }

    if Chain::open(&to)?.scan(&mut |_, _| Ok(()))?.binding != *binding {
        bail!("{} is still being written. Wait for that run to end.", chain.dir.display());
    }
    Ok(binding.clone())
}
