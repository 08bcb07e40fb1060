//! Makes a rate archive from runs that were saved elsewhere, such as the logs of a CI service.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use flate2::bufread::MultiGzDecoder;
use regex::Regex;
use sha2::{Digest, Sha256};

use super::recorder::Recorder;
use super::{Measured, Observer};
use crate::archive::Destination;
use crate::archive::event::{
    Event, Imported, Kind, Machine, ProfileRecord, RatePlan, Settings, Start, Stop,
};
use crate::execute::Pass;
use crate::execute::command::Log;
use crate::model::text_file::{ensure_text, honour_bom};
use crate::model::{PassId, PassOutcome, Purpose, Request, Selection, Subject, sha256_hex};
use crate::process::check_interrupt;
use crate::runner::{Format, Reading, saved};

pub struct Import {
    /// One run each: a log, a JUnit file, or a folder of JUnit files.
    pub runs: Vec<PathBuf>,
    pub profile: String,
    pub format: Format,
    pub repeats: Vec<(String, Regex)>,
    pub flaky: BTreeMap<String, f64>,
    pub to: Destination,
}

pub fn run(import: &Import, observer: &dyn Observer) -> Result<Measured> {
    let started = Instant::now();
    import.check()?;
    let start = import.start();
    let mut recorder = Recorder::create(&import.to, &start, None, started, observer)?;
    observer.begun(&start, &[], Some(import.runs.len() as u64));
    let recorded = (1..).zip(&import.runs).try_for_each(|(id, path)| {
        check_interrupt()?;
        let request = Request {
            id,
            subject: Subject::Control,
            profile: 0,
            selection: Selection::Whole,
            purpose: Purpose::Rate,
            seed: 0,
            stop_at_failure: false,
        };
        recorder.event(Event::Imported(origin(id, path)?))?;
        recorder.pass(0, &request, None, &import.pass(path)?)
    });
    Ok(recorder.close(recorded))
}

impl Import {
    /// Checks the input before an archive exists, so that a mistyped command leaves no record.
    fn check(&self) -> Result<()> {
        let mut given = HashSet::new();
        for path in &self.runs {
            let shown = path.display();
            let real = path.canonicalize().with_context(|| format!("cannot read {shown}"))?;
            ensure!(given.insert(real), "{shown} is given twice, and would count as two runs");
            ensure!(
                path.is_file() || path.is_dir(),
                "{shown} is not a regular file. Save it to one first"
            );
            ensure!(
                path.is_file() || !saved::reports_in(path).is_empty(),
                "{shown} is a folder with no JUnit files. To import the logs in it, name them: {}",
                path.join("*").display()
            );
            if path.is_file() {
                open(path).with_context(|| format!("cannot read {shown}"))?;
            }
        }
        let mut first_reason = None;
        for path in &self.runs {
            let pass = self.pass(path)?;
            if pass.runner.is_some() || pass.outcome == PassOutcome::BuildFailed {
                return Ok(());
            }
            first_reason = first_reason.or(pass.warnings.into_iter().next());
        }
        bail!(
            "{}\n  Nothing was imported. Give logs of a known runner or JUnit XML, or describe the \
             logs under [regex] in truekill.toml",
            first_reason.unwrap_or_default()
        )
    }

    fn start(&self) -> Start {
        let runs = self.runs.len() as u64;
        let settings = Settings {
            format: self.format.to_string(),
            jobs: 1,
            profiles: vec![ProfileRecord { name: self.profile.clone(), ..Default::default() }],
            flaky: self.flaky.clone(),
            rate: Some(RatePlan { stop: Stop::Runs { runs }, ..RatePlan::default() }),
            ..Settings::default()
        };
        // Which tree and machine made these runs is not known, so they join no other archive.
        let start = Start::now(Kind::Rate, settings, None, String::new());
        let fingerprint = sha256_hex(format!("{} {:?}", start.time, self.runs).as_bytes());
        Start { imported: true, machine: Machine::default(), fingerprint, ..start }
    }

    fn pass(&self, path: &Path) -> Result<Pass> {
        let shown = path.display();
        let mut log = Log::default();
        let reading = self.read(path, &mut log).with_context(|| format!("cannot read {shown}"))?;
        let measured_nothing = reading.outcome.red().is_none();
        let why = reading.detail.as_deref().unwrap_or("no test ran");
        Ok(Pass {
            warnings: Vec::from_iter(measured_nothing.then(|| format!("{shown}: {why}"))),
            repeats: reading.repeats,
            runner: reading.runner,
            detail: reading.detail,
            log: log.into_bytes(),
            ..Pass::bare(reading.outcome)
        })
    }

    fn read(&self, path: &Path, log: &mut Log) -> Result<Reading> {
        let mut reports = saved::Reports::default();
        for file in &files_of(path) {
            log.push(format!("[imported from {}]\n", file.display()).as_bytes());
            let mut text = BufReader::new(Copied { from: open(file)?, to: log });
            if !saved::is_xml(text.fill_buf()?) && !path.is_dir() {
                return Ok(saved::read_log(text, &self.format, &self.repeats)?);
            }
            reports.read(text);
        }
        Ok(reports.finish(&self.repeats))
    }
}

fn files_of(run: &Path) -> Vec<PathBuf> {
    if run.is_dir() { saved::reports_in(run) } else { vec![run.to_owned()] }
}

/// A run with a date is identified by its text. Undated runs may have the same text, so their
/// files' paths and modification times count too.
fn origin(pass: PassId, run: &Path) -> Result<Imported> {
    let (mut hash, mut time, mut places) = (Sha256::new(), None, Vec::new());
    for file in files_of(run) {
        let mut text = open(&file)?;
        while let chunk @ [_, ..] = text.fill_buf()? {
            let length = chunk.len();
            hash.update(chunk);
            text.consume(length);
        }
        let mut head = Vec::new();
        open(&file)?.take(64 << 10).read_to_end(&mut head)?;
        time = time.into_iter().chain(saved::time_of(&String::from_utf8_lossy(&head))).min();
        places.push((file.canonicalize()?, file.metadata()?.modified()?));
    }
    if time.is_none() {
        hash.update(format!("{places:?}"));
    }
    Ok(Imported { pass, identity: sha256_hex(&hash.finalize()), time })
}

/// The file's text, unpacked and in UTF-8.
fn open(path: &Path) -> Result<Box<dyn BufRead>> {
    let mut file: Box<dyn BufRead> = Box::new(BufReader::new(File::open(path)?));
    if file.fill_buf()?.starts_with(b"\x1f\x8b") {
        file = Box::new(BufReader::new(MultiGzDecoder::new(file)));
    }
    let start = file.fill_buf()?;
    ensure!(!start.starts_with(b"PK\x03\x04"), "it is a zip file. Unpack it first");
    let mut file = BufReader::new(honour_bom(file));
    // Read far ahead, to tell a file with CR line ends from one that opens with a progress bar.
    let mut head = Vec::new();
    file.by_ref().take(1 << 20).read_to_end(&mut head)?;
    ensure_text(&head)?;
    let has_lone_crs = !head.contains(&b'\n') && head.contains(&b'\r');
    let file = io::Cursor::new(head).chain(file);
    Ok(if has_lone_crs { Box::new(BufReader::new(CrToLf(file))) } else { Box::new(file) })
}

struct CrToLf<R>(R);

impl<R: Read> Read for CrToLf<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        buffer[..length].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        Ok(length)
    }
}

/// Keeps what is read, for the archive.
struct Copied<'a> {
    from: Box<dyn BufRead>,
    to: &'a mut Log,
}

impl Read for Copied<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.from.read(buffer)?;
        self.to.push(&buffer[..length]);
        Ok(length)
    }
}
