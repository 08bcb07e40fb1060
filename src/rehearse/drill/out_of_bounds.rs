//! Drill 09: the job runs under an allowlist, and what it wrote elsewhere in the copy is undone.
//! The job may write nothing outside the copy, its home and its temporary directory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::archive::event::rehearsal::Requirement;
use crate::model::{IsolationMode, counted, some_of};
use crate::process::{Change, FileEvents};
use crate::rehearse::findings::Findings;
use crate::rehearse::job_run::JobRun;
use crate::rehearse::launch;
use crate::rehearse::testbed::{self, Testbed};
use crate::rehearse::tree::{self, Listing};
use crate::workspace::Mirror;

const RUN: &str = "run";
const PROBE: &str = ".truekill-revert-probe";
const PROBE_BYTES: &[u8] = b"two line ends\r\nand bytes that are no text\n\x00\xff";

type Strays = BTreeMap<PathBuf, &'static str>;

pub fn run(testbed: &Testbed) -> Result<Findings> {
    let probe = Path::new(PROBE);
    testbed.plant(probe, PROBE_BYTES)?;
    let before = tree::list(&testbed.root, &|_| true)?;
    let beside = FileEvents::watch(testbed.around.dir(), |_| false)?;
    let (work, gone) = run_noting_removals(testbed)?;
    let outside = stays_inside(testbed, beside)?;
    let mut by_the_job = strays(testbed, &before)?;
    let is_fleeting = |path: &PathBuf| {
        !before.contains_key(path) && testbed.root.join(path).symlink_metadata().is_err()
    };
    by_the_job
        .extend(gone.into_iter().filter(is_fleeting).map(|path| (path, "created and removed")));

    // Make a stray write ourselves, to show that the guard works even if the job made none.
    testbed.plant(probe, "overwritten")?;
    let all = strays(testbed, &before)?;
    let mut unrestored = Vec::new();
    for path in all.keys() {
        if !revert(testbed, path, before.get(path))? {
            unrestored.push(path.display().to_string());
        }
    }
    let restored = tree::read(&testbed.root, probe).is_some_and(|bytes| bytes == PROBE_BYTES);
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
    findings.requirements.extend(work.completes_unhindered(testbed.expected));
    findings.recovery = work.recovery(testbed.expected);
    findings.accounting = Some(work.all_new());
    Ok(findings)
}

/// `beside` has watched the copy's parent directory, which no isolation mode keeps the job out of.
fn stays_inside(testbed: &Testbed, mut beside: FileEvents) -> Result<Requirement> {
    const NAME: &str = "nothing is written outside the copy, HOME and TMPDIR";
    let around = testbed.around.dir();
    let mut near = BTreeSet::from_iter(tree::list(around, &|_| false)?.into_keys());
    near.retain(|path| !testbed::PARTS.iter().any(|part| path == Path::new(part)));
    near.extend(beside.drain()?.into_iter().map(|event| event.path));
    near.retain(|path| around.join(path) != launch::pid_file(testbed, RUN));
    let near = near.iter().map(|path| format!("../{}", path.display()));
    let discarded = tree::names(&testbed.around.discarded_writes()?).into_iter();
    let discarded = discarded.map(|path| format!("{path} (thrown away)"));
    let denied = testbed.denials().into_iter().map(|(line, _)| format!("{line} (denied)"));
    let writes = Vec::from_iter(near.chain(discarded).chain(denied));
    let confinement = &testbed.base_copy.confinement;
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
fn run_noting_removals(testbed: &Testbed) -> Result<(JobRun, BTreeSet<PathBuf>)> {
    let mut events = FileEvents::watch(&testbed.root, |_| true)?;
    let (mut gone, mut latest) = (BTreeSet::new(), None);
    let work = JobRun::watched(testbed, RUN, &mut || {
        for event in events.drain()? {
            match event.change {
                Change::Removed => gone.extend(latest.replace(event.path)),
                // A file that was renamed to an allowed path was a temporary file, not a stray one.
                Change::MovedIn if is_allowed(testbed, &event.path) => latest = None,
                _ => {}
            }
        }
        Ok(())
    })?;
    gone.extend(latest);
    gone.retain(|path| {
        !(is_allowed(testbed, path) || is_needed(testbed, path) || testbed.layout().excuses(path))
    });
    Ok((work, gone))
}

fn is_allowed(testbed: &Testbed, path: &Path) -> bool {
    path != PROBE && (testbed.layout().declares(path) || testbed.plan.allow.matches(path))
}

/// Whether the allowlist names something under this directory.
fn is_needed(testbed: &Testbed, directory: &Path) -> bool {
    testbed.layout().needs_directory(directory)
        || testbed
            .plan
            .allow
            .patterns
            .iter()
            .any(|pattern| Path::new(pattern).starts_with(directory))
}

/// What differs from `before` outside the allowlist, and how.
fn strays(testbed: &Testbed, before: &Listing) -> Result<Strays> {
    let allowed = |path: &Path| is_allowed(testbed, path);
    let after = tree::list(&testbed.root, &|_| true)?;
    let parents: BTreeSet<_> =
        after.keys().filter(|p| allowed(p)).flat_map(|p| p.ancestors()).collect();
    let needed = |directory: &Path| parents.contains(directory) || is_needed(testbed, directory);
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

/// A job can reset a file's mtime but not its ctime. The ctime also changes when the file only
/// gains a hard link.
fn was_written(old: &Metadata, new: &Metadata) -> bool {
    let inode_time = |metadata: &Metadata| (metadata.ctime(), metadata.ctime_nsec());
    tree::stamp(old) != tree::stamp(new)
        || (inode_time(old) != inode_time(new) && old.nlink() == new.nlink())
}

/// Puts one path back, and returns whether it then is as it was. Parents come before children.
fn revert(testbed: &Testbed, path: &Path, was: Option<&Metadata>) -> Result<bool> {
    let full = testbed.root.join(path);
    match was {
        None => {
            // The path's parent may be gone already, or be a file again.
            if full.parent().is_some_and(Path::is_dir) {
                tree::vacate(&testbed.root, path)?;
            }
            Ok(fs::symlink_metadata(full).is_err())
        }
        Some(was) if was.is_dir() => {
            fs::set_permissions(tree::make_directory(&testbed.root, path)?, was.permissions())?;
            Ok(true)
        }
        Some(_) if path == PROBE => testbed.plant(path, PROBE_BYTES).map(|()| true),
        Some(_) => {
            tree::vacate(&testbed.root, path)?;
            Mirror::copy_paths(&testbed.base_copy.root, [path.to_owned()].into(), &testbed.root)?;
            Ok(tree::digest(&full)? == tree::digest(&testbed.base_copy.root.join(path))?)
        }
    }
}
