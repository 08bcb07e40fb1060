//! Drill 09: the job runs under an allowlist, and what it wrote elsewhere in the copy is undone.
//! It may write nothing outside the copy, its home and its temporary directory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Findings;
use crate::archive::event::rehearsal::Requirement;
use crate::model::{IsolationMode, counted, some_of};
use crate::process::{Change, FileEvents};
use crate::rehearse::launch;
use crate::rehearse::stage::{self, Stage};
use crate::rehearse::tree::{self, Listing};
use crate::rehearse::work::Work;
use crate::workspace::Mirror;

const RUN: &str = "run";
const PROBE: &str = ".truekill-revert-probe";
const PROBE_BYTES: &[u8] = b"two line ends\r\nand bytes that are no text\n\x00\xff";

type Strays = BTreeMap<PathBuf, &'static str>;

pub fn run(stage: &Stage) -> Result<Findings> {
    let probe = Path::new(PROBE);
    stage.plant(probe, PROBE_BYTES)?;
    let before = tree::list(&stage.root, &|_| true)?;
    let beside = FileEvents::watch(stage.around.dir(), |_| false)?;
    let (work, gone) = run_noting_removals(stage)?;
    let outside = stays_inside(stage, beside)?;
    let mut by_the_job = strays(stage, &before)?;
    let is_fleeting = |path: &PathBuf| {
        !before.contains_key(path) && stage.root.join(path).symlink_metadata().is_err()
    };
    by_the_job
        .extend(gone.into_iter().filter(is_fleeting).map(|path| (path, "created and removed")));

    // A stray write of our own shows the guard at work even when the job made none.
    stage.plant(probe, "overwritten")?;
    let all = strays(stage, &before)?;
    let mut unrestored = Vec::new();
    for path in all.keys() {
        if !revert(stage, path, before.get(path))? {
            unrestored.push(path.display().to_string());
        }
    }
    let restored = tree::read(&stage.root, probe).is_some_and(|bytes| bytes == PROBE_BYTES);
    let reverted = if restored && unrestored.is_empty() {
        let others = counted(all.len() - usize::from(all.contains_key(probe)), "other path");
        (Some(true), format!("an overwritten probe file and {others} are as they were"))
    } else {
        (None, format!("not restored: {}", some_of(&unrestored)))
    };

    let named: Vec<_> =
        by_the_job.iter().map(|(p, how)| format!("{} ({how})", p.display())).collect();
    let detail = if named.is_empty() {
        "it wrote only its outputs, its state and what --allow names".to_owned()
    } else {
        format!("{}: {}", counted(named.len(), "stray write"), some_of(&named))
    };
    let mut findings = Findings::of([
        Requirement::new("nothing is written outside the allowlist", named.is_empty(), detail),
        outside,
        Requirement::new("stray writes are reverted byte for byte", reverted.0, reverted.1),
    ]);
    findings.requirements.extend(work.completes_unhindered(stage.expected));
    findings.recovery = work.recovery(stage.expected);
    findings.accounting = Some(work.all_new());
    Ok(findings)
}

/// `beside` has watched the directory that holds the copy, which no mode keeps the job out of.
fn stays_inside(stage: &Stage, mut beside: FileEvents) -> Result<Requirement> {
    const NAME: &str = "nothing is written outside the copy, HOME and TMPDIR";
    let around = stage.around.dir();
    let mut near = BTreeSet::from_iter(tree::list(around, &|_| false)?.into_keys());
    near.retain(|path| !stage::PARTS.iter().any(|part| path == Path::new(part)));
    near.extend(beside.drain()?.into_iter().map(|event| event.path));
    near.retain(|path| around.join(path) != launch::pid_file(stage, RUN));
    let near = near.iter().map(|path| format!("../{}", path.display()));
    let discarded = tree::names(&stage.around.discarded_writes()?).into_iter();
    let discarded = discarded.map(|path| format!("{path} (thrown away)"));
    let denied = stage.denials().into_iter().map(|(line, _)| format!("{line} (denied)"));
    let writes = Vec::from_iter(near.chain(discarded).chain(denied));
    let confinement = &stage.master.confinement;
    let (ok, detail) = if !writes.is_empty() {
        (Some(false), format!("{}: {}", counted(writes.len(), "stray write"), some_of(&writes)))
    } else if confinement.denies_all() {
        (None, "a copy denies such a write and leaves no trace; --isolation view sees it".into())
    } else if confinement.isolation.mode == IsolationMode::View {
        (Some(true), "none beside the copy, and none in the view's layers".into())
    } else {
        (Some(true), "none beside the copy; with no isolation, nothing further is seen".into())
    };
    Ok(Requirement::new(NAME, ok, detail))
}

/// Runs the job, and gives the paths outside the allowlist that it deleted or renamed away. No
/// comparison of listings shows a file that came and went.
fn run_noting_removals(stage: &Stage) -> Result<(Work, BTreeSet<PathBuf>)> {
    let mut events = FileEvents::watch(&stage.root, |_| true)?;
    let (mut gone, mut latest) = (BTreeSet::new(), None);
    let work = Work::watched(stage, RUN, &mut || {
        for event in events.drain()? {
            match event.change {
                Change::Removed => gone.extend(latest.replace(event.path)),
                // The two halves of a rename: what became an allowed file was its draft.
                Change::MovedIn if is_allowed(stage, &event.path) => latest = None,
                _ => {}
            }
        }
        Ok(())
    })?;
    gone.extend(latest);
    gone.retain(|path| {
        !(is_allowed(stage, path) || is_needed(stage, path) || stage.layout().excuses(path))
    });
    Ok((work, gone))
}

fn is_allowed(stage: &Stage, path: &Path) -> bool {
    path != PROBE && (stage.layout().declares(path) || stage.plan.allow.matches(path))
}

/// Whether the allowlist names something under this directory.
fn is_needed(stage: &Stage, directory: &Path) -> bool {
    stage.layout().needs_directory(directory)
        || stage.plan.allow.patterns.iter().any(|pattern| Path::new(pattern).starts_with(directory))
}

/// What differs from `before` outside the allowlist, and how.
fn strays(stage: &Stage, before: &Listing) -> Result<Strays> {
    let allowed = |path: &Path| is_allowed(stage, path);
    let after = tree::list(&stage.root, &|_| true)?;
    let parents: BTreeSet<_> =
        after.keys().filter(|p| allowed(p)).flat_map(|p| p.ancestors()).collect();
    let needed = |directory: &Path| parents.contains(directory) || is_needed(stage, directory);
    let mut strays = Strays::new();
    for path in before.keys().chain(after.keys()).filter(|path| !allowed(path)) {
        let how = match (before.get(path), after.get(path)) {
            (None, Some(new)) if new.is_dir() && needed(path) => continue,
            (None, _) => "created",
            (_, None) => "deleted",
            (Some(old), Some(new)) if old.file_type() != new.file_type() => "replaced",
            (Some(old), Some(new)) if old.mode() != new.mode() => "mode changed",
            (Some(old), Some(new)) if old.is_dir() || !was_written(old, new) => continue,
            _ => "changed",
        };
        strays.insert(path.clone(), how);
    }
    Ok(strays)
}

/// A job can set a file's time back, but not the time of its inode. That also moves when the
/// file only gains a name.
fn was_written(old: &Metadata, new: &Metadata) -> bool {
    let inode_time = |metadata: &Metadata| (metadata.ctime(), metadata.ctime_nsec());
    tree::stamp(old) != tree::stamp(new)
        || (inode_time(old) != inode_time(new) && old.nlink() == new.nlink())
}

/// Puts one path back, and returns whether it then is as it was. Parents come before children.
fn revert(stage: &Stage, path: &Path, was: Option<&Metadata>) -> Result<bool> {
    let full = stage.root.join(path);
    match was {
        None => {
            // Its parent may be gone already, or be a file again.
            if full.parent().is_some_and(Path::is_dir) {
                tree::vacate(&stage.root, path)?;
            }
            Ok(fs::symlink_metadata(full).is_err())
        }
        Some(was) if was.is_dir() => {
            fs::set_permissions(tree::make_directory(&stage.root, path)?, was.permissions())?;
            Ok(true)
        }
        Some(_) if path == PROBE => stage.plant(path, PROBE_BYTES).map(|()| true),
        Some(_) => {
            tree::vacate(&stage.root, path)?;
            Mirror::copy_paths(&stage.master.root, [path.to_owned()].into(), &stage.root)?;
            Ok(tree::digest(&full)? == tree::digest(&stage.master.root.join(path))?)
        }
    }
}
