//! Reads one hash chain of events, and checks the link on every line.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use fs_err::File;
use serde::{Deserialize, Serialize};

use super::EVENTS;
use super::event::{Event, FORMAT_VERSION, Start};
use super::line::{Link, bare};
use crate::model::sha256_hex;

/// The events of one writer, in one directory.
#[derive(Clone, Debug)]
pub struct Chain {
    /// The directory that the paths of the chain's logs are relative to.
    pub dir: PathBuf,
    pub start: Start,
    /// Derived from the chain's first line, so the id is the same wherever the chain is carried.
    pub id: String,
    pub(super) carries: Vec<Binding>,
}

/// The length and last hash of an earlier chain. A new chain records it in its first line, so that
/// an edit to the earlier one is detected too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    pub chain: String,
    pub events: u64,
    /// The link of its last whole line.
    pub last: String,
}

/// The error for an archive that was edited or lost a part. Other errors say nothing about its
/// integrity.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Damage(pub String);

/// Where and how a chain ends.
pub struct Extent {
    pub binding: Binding,
    /// Whether the chain's last event is the closing one.
    pub closed: bool,
    /// The file ends in an incomplete line.
    pub torn: bool,
}

/// The fields of a first line that keep their meaning in every version of the format.
#[derive(Deserialize)]
struct Version {
    format: u32,
    #[serde(default)]
    tool: String,
}

#[derive(Deserialize)]
struct Opening {
    #[serde(flatten)]
    start: Start,
    #[serde(default)]
    carries: Vec<Binding>,
}

impl Chain {
    pub(super) fn open(dir: &Path) -> Result<Self> {
        let path = dir.join(EVENTS);
        let shown = path.display();
        let first = first_line(&path)?;
        let line = bare(&first);
        if let Ok(Version { format, tool }) = serde_json::from_slice(line)
            && format > FORMAT_VERSION
        {
            bail!(
                "{shown} has format version {format}, written by truekill {tool}, and this \
                 truekill reads up to version {FORMAT_VERSION}. Upgrade truekill to read it."
            );
        }
        if Link::ORIGIN.follow(line).is_none() {
            let cause = if first.starts_with(b"\xff\xfe") || first.starts_with(b"\xfe\xff") {
                "was converted to UTF-16; copy the original byte for byte"
            } else if first.ends_with(b"\n") {
                "was edited at line 1, or is not a truekill archive"
            } else {
                "was cut short before its first event"
            };
            bail!(Damage(format!("{shown} {cause}")));
        }
        let Opening { start, carries } = serde_json::from_slice(line)
            .with_context(|| format!("{shown} does not open with a start event"))?;
        let id = sha256_hex(line)[..16].to_owned();
        Ok(Self { dir: dir.to_owned(), start, id, carries })
    }

    /// Visits each whole line, with its number in the file.
    pub(super) fn scan(&self, visit: &mut dyn FnMut(u64, &[u8]) -> Result<()>) -> Result<Extent> {
        let path = self.dir.join(EVENTS);
        let mut file = BufReader::with_capacity(1 << 16, File::open(&path)?);
        let (mut link, mut events, mut closed, mut torn) = (Link::ORIGIN, 0, false, false);
        let mut raw = Vec::new();
        for number in 1.. {
            raw.clear();
            if file.read_until(b'\n', &mut raw)? == 0 {
                break;
            }
            let line = bare(&raw);
            if line.is_empty() {
                continue;
            }
            match link.follow(line) {
                Some(next) => link = next,
                // A crash, or a writer still at work, leaves a last line with no end.
                None if !raw.ends_with(b"\n") && !closed => {
                    torn = true;
                    break;
                }
                None => bail!(Damage(format!(
                    "{} was edited: line {number} is not the line that was written there",
                    path.display()
                ))),
            }
            events += 1;
            closed = line.starts_with(br#"{"event":"end","#);
            visit(number, line)?;
        }
        let binding = Binding { chain: self.id.clone(), events, last: link.hex() };
        Ok(Extent { binding, closed, torn })
    }

    /// The event on a line, or `None` for a kind that a later truekill added.
    pub(super) fn parse(&self, number: u64, line: &[u8]) -> Result<Option<Event>> {
        #[derive(Deserialize)]
        struct Tag {
            event: String,
        }
        let error = match serde_json::from_slice(line) {
            Ok(event) => return Ok(Some(event)),
            Err(error) => error,
        };
        let unknown = |tag: Tag| {
            error.to_string().starts_with(&format!("unknown variant `{}`, expected", tag.event))
        };
        if serde_json::from_slice(line).is_ok_and(unknown) {
            return Ok(None);
        }
        bail!(
            "cannot understand line {number} of {}: {error}. It was written by truekill {}; read \
             it with that version or a later one.",
            self.dir.join(EVENTS).display(),
            self.start.tool
        )
    }
}

/// The first line that is not blank, with its line ending.
pub fn first_line(path: &Path) -> Result<Vec<u8>> {
    let mut file = BufReader::new(File::open(path)?);
    loop {
        let mut line = Vec::new();
        if file.read_until(b'\n', &mut line)? == 0 || !bare(&line).is_empty() {
            return Ok(line);
        }
    }
}
