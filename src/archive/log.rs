//! Raw output, kept as gzip files that are named for their content, so equal logs are kept once.

use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use fs_err::{self as fs, File};

use super::LOGS;
use super::chain::Damage;
use super::event::LogRef;
use crate::model::sha256_hex;

/// No log that truekill writes nears this size, but a few kilobytes of gzip can unpack to
/// gigabytes.
const LIMIT_MIB: u64 = 16;
/// How flate2 reports a damaged file, as opposed to one that the system cannot read.
const BAD_GZIP: [ErrorKind; 2] = [ErrorKind::InvalidInput, ErrorKind::UnexpectedEof];

fn reference(sha256: &str) -> Option<LogRef> {
    let name = sha256.get(..20).filter(|name| name.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    Some(LogRef { path: format!("{LOGS}/{name}.gz"), sha256: sha256.to_owned() })
}

pub fn store(chain_dir: &Path, bytes: &[u8]) -> Result<LogRef> {
    let log = reference(&sha256_hex(bytes)).context("a SHA-256 is 64 hex digits")?;
    let path = chain_dir.join(&log.path);
    match File::create_new(&path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
        // Remove a partial file, or the next write of the same output would take it for complete.
        created => created.and_then(|file| compress(bytes, file)).inspect_err(|_| {
            let _ = fs::remove_file(&path);
        })?,
    }
    Ok(log)
}

fn compress(bytes: &[u8], mut file: File) -> io::Result<()> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    file.write_all(&encoder.finish()?)
}

/// The output of a log that is `cited`, checked against its hash.
pub fn read(chain_dir: &Path, log: &LogRef) -> Result<Vec<u8>> {
    let path = chain_dir.join(&log.path);
    let damage = |what: &str| Damage(format!("the log {} {what}", path.display()));
    let packed = match File::open(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!(damage("is lost")),
        packed => packed?,
    };
    let (mut bytes, limit) = (Vec::new(), LIMIT_MIB << 20);
    let unpacked = match MultiGzDecoder::new(packed).take(limit + 1).read_to_end(&mut bytes) {
        Err(error) if !BAD_GZIP.contains(&error.kind()) => return Err(error.into()),
        unpacked => unpacked,
    };
    if bytes.len() as u64 > limit {
        bail!(damage(&format!("was edited: it unpacks to over the limit of {LIMIT_MIB} MiB")));
    }
    if unpacked.is_err() || sha256_hex(&bytes) != log.sha256 {
        bail!(damage("was edited or cut short"));
    }
    Ok(bytes)
}

/// The logs that a line cites, in whatever kind of event, known to this version or not.
///
/// Quotes inside JSON strings are escaped, so no text in a string can look like a reference.
pub fn cited(line: &[u8]) -> impl Iterator<Item = LogRef> {
    memchr::memmem::find_iter(line, br#"{"path":"logs/"#)
        .filter_map(|at| serde_json::Deserializer::from_slice(&line[at..]).into_iter().next()?.ok())
        .filter(|log: &LogRef| reference(&log.sha256).as_ref() == Some(log))
}
