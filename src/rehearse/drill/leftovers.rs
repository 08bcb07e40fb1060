//! The drills that kill the job, then leave something misleading for the resume to find.

use std::fs::{File, FileTimes};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::archive::event::rehearsal::Requirement;
use crate::model::counted;
use crate::rehearse::findings::Findings;
use crate::rehearse::kill::Kill;
use crate::rehearse::resume::resume;
use crate::rehearse::testbed::Testbed;
use crate::rehearse::{launch, tree};

const BACKDATED_BY: Duration = Duration::from_secs(26 * 3600);

type Fault = fn(&Testbed, &Kill) -> Result<Requirement>;

pub fn orphaned_lock(testbed: &Testbed) -> Result<Findings> {
    mislead(testbed, plant_lock, "the resume does not stand down for a dead holder")
}

pub fn stale_success_marker(testbed: &Testbed) -> Result<Findings> {
    mislead(testbed, plant_success, "the resume does not believe the marker")
}

pub fn missed_schedule(testbed: &Testbed) -> Result<Findings> {
    mislead(testbed, backdate, "the missed work really runs")
}

pub fn truncated_state(testbed: &Testbed) -> Result<Findings> {
    let kill = Kill::of(testbed)?;
    let mut findings = Findings::of(kill.requirements(kill.in_mid_work()));
    if kill.in_mid_work() {
        findings.require(cut_checkpoint(testbed)?);
        resume(testbed, &kill, &mut findings)?;
    }
    Ok(findings)
}

/// `goes_on` names the requirement that the resume makes outputs despite the fault.
fn mislead(testbed: &Testbed, fault: Fault, goes_on: &str) -> Result<Findings> {
    let kill = Kill::of(testbed)?;
    let mut findings = Findings::of(kill.requirements(kill.in_mid_work()));
    if !kill.in_mid_work() {
        return Ok(findings);
    }
    findings.requirements.extend(kill.checkpoint(testbed));
    findings.require(fault(testbed, &kill)?);
    resume(testbed, &kill, &mut findings)?;
    if let Some(new) = findings.accounting.as_ref().map(|accounting| accounting.new.len()) {
        let missing = counted(testbed.expected - kill.finished.len(), "missing output");
        findings.require(Requirement::new(goes_on, new > 0, format!("it made {new} of {missing}")));
    }
    Ok(findings)
}

/// Plants a lock with a dead pid, in the form of any lock the job left: file, JSON or directory.
fn plant_lock(testbed: &Testbed, kill: &Kill) -> Result<Requirement> {
    let dead = kill.ran.pid.context("the killed job left no pid")?;
    let (pid, mut lock) = (dead.as_raw_nonzero().get(), testbed.layout().lock.clone());
    if testbed.root.join(&lock).is_dir() {
        lock.push("pid");
    }
    let left = tree::read(&testbed.root, &lock).unwrap_or_default();
    let mut numbers = left.split(|byte| !byte.is_ascii_digit());
    if !numbers.any(|number| number == pid.to_string().as_bytes()) {
        match serde_json::from_slice(&left) {
            Ok(Value::Object(mut fields)) => {
                fields.insert("pid".into(), pid.into());
                testbed.plant(&lock, Value::Object(fields).to_string())?;
            }
            _ => testbed.plant(&lock, format!("{pid}\n"))?,
        }
    }
    let detail = format!("{} names {pid}, the killed job", lock.display());
    Ok(Requirement::new("the lock names a dead pid", launch::is_gone(dead).then_some(true), detail))
}

fn plant_success(testbed: &Testbed, kill: &Kill) -> Result<Requirement> {
    let layout = testbed.layout();
    let mut log = tree::read(&testbed.root, &layout.log).unwrap_or_default();
    if log.last().is_some_and(|last| *last != b'\n') {
        log.push(b'\n');
    }
    log.extend(b"SUCCESS\n");
    testbed.plant(&layout.log, log)?;
    testbed.plant(&layout.marker, "SUCCESS\n")?;
    let (marker, log) = (layout.marker.display(), layout.log.display());
    let done = format!("{} of {}", kill.finished.len(), counted(testbed.expected, "output"));
    let detail = format!("{marker}, and a SUCCESS line in {log}, with {done} finished");
    Ok(Requirement::new("a false success was planted", true, detail))
}

fn cut_checkpoint(testbed: &Testbed) -> Result<Requirement> {
    const NAME: &str = "the checkpoint was cut to half";
    let checkpoint = &testbed.layout().checkpoint;
    let shown = checkpoint.display();
    let Some(bytes) = tree::read(&testbed.root, checkpoint).filter(|bytes| !bytes.is_empty())
    else {
        return Ok(Requirement::new(NAME, None, format!("there was no {shown} to cut")));
    };
    let (whole, half) = (bytes.len(), bytes.len() / 2);
    testbed.plant(checkpoint, &bytes[..half])?;
    Ok(Requirement::new(NAME, true, format!("{shown} went from {whole} to {half} bytes")))
}

fn backdate(testbed: &Testbed, _: &Kill) -> Result<Requirement> {
    let mut listing = tree::list(&testbed.root, &|_| true)?;
    listing.insert(PathBuf::new(), testbed.root.metadata()?);
    // A file with more hard links than the copy holds is shared with a path outside the copy.
    let mut names = std::collections::HashMap::new();
    for metadata in listing.values() {
        *names.entry(metadata.ino()).or_insert(0) += 1;
    }
    listing.retain(|_, m| m.is_dir() || (m.is_file() && names[&m.ino()] == m.nlink()));
    for (path, metadata) in &listing {
        let (full, time) = (testbed.root.join(path), metadata.modified()? - BACKDATED_BY);
        let file =
            File::open(&full).with_context(|| format!("cannot backdate {}", path.display()))?;
        file.set_times(FileTimes::new().set_modified(time).set_accessed(time))?;
        ensure!(file.metadata()?.modified()? == time, "{} kept its time", path.display());
    }
    let files = counted(listing.values().filter(|metadata| metadata.is_file()).count(), "file");
    Ok(Requirement::new("everything was backdated", true, format!("{files}, by 26 hours")))
}
