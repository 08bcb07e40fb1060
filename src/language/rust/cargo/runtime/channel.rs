//! truekill's end of the file that the processes of one job share with it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::mem::offset_of;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use anyhow::{Context, Result};

use crate::execute::switched::{Guard, Outcomes, Switched};

include!("layout.rs");

const HEADER: usize = size_of::<Header>();
const TALLY: usize = size_of::<Tally>();

pub struct Channel {
    file: File,
    path: PathBuf,
    mark: u64,
    /// By mutant: the place of its condition's tally.
    tallies: Arc<[Option<u32>]>,
    /// By tally: the first of its mutants.
    owners: Vec<u32>,
}

impl Channel {
    pub fn create(dir: &Path, job: usize, tallies: &Arc<[Option<u32>]>) -> Result<Self> {
        let path = dir.join(format!("job-{job}"));
        let file = File::options().read(true).write(true).create(true).truncate(true).open(&path);
        let file = file.with_context(|| format!("cannot create {}", path.display()))?;
        let mut owners = Vec::new();
        for (tally, mutant) in tallies.iter().zip(0..) {
            owners.extend((*tally == Some(owners.len() as u32)).then_some(mutant));
        }
        let channel = Self { file, path, mark: 0, tallies: Arc::clone(tallies), owners };
        channel.arm(Switched::Recording, Guard::NONE)?;
        Ok(channel)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes it the channel of the job whose supervisor has this mark.
    pub fn adopt(&mut self, mark: u64) -> Result<()> {
        self.mark = mark;
        self.share_with(mark)
    }

    /// Lets the processes under the supervisor with this mark find it.
    pub fn share_with(&self, mark: u64) -> Result<()> {
        let link = self.link(mark);
        // Another job may have had a supervisor with this mark.
        let _ = std::fs::remove_file(&link);
        std::os::unix::fs::symlink(&self.path, &link)
            .with_context(|| format!("cannot create {}", link.display()))
    }

    fn link(&self, mark: u64) -> PathBuf {
        self.path.with_file_name(format!("{mark:016x}"))
    }

    /// Says so if it is gone, since a process that cannot find it runs with no mutant on.
    pub fn loss(&self) -> Option<String> {
        let is_lost = !self.link(self.mark).exists();
        is_lost.then(|| format!("{} was removed during the pass", self.path.display()))
    }

    /// Tells a process which channel is its own.
    pub fn variable(&self) -> (OsString, Option<OsString>) {
        ("TRUEKILL_CHANNEL".into(), Some(self.mark.to_string().into()))
    }

    /// Sets what the next process will find, and resets the loop count.
    pub fn arm(&self, switched: Switched, guard: Guard) -> Result<()> {
        let (recorded, active) = match switched {
            Switched::Off => (0, NO_MUTANT),
            Switched::Recording => (self.tallies.len(), NO_MUTANT),
            Switched::On(mutant) => (0, mutant as u32),
        };
        let tallied = self.tallied(switched);
        let mut bytes = vec![0; HEADER + TALLY * tallied.len() + recorded];
        let mut set = |at: usize, value: &[u8]| bytes[at..at + value.len()].copy_from_slice(value);
        set(offset_of!(Header, mutants), &(recorded as u32).to_ne_bytes());
        set(offset_of!(Header, active), &active.to_ne_bytes());
        set(offset_of!(Header, first_tally), &tallied.start.to_ne_bytes());
        set(offset_of!(Header, tallies), &(tallied.len() as u32).to_ne_bytes());
        set(offset_of!(Header, loop_limit), &guard.loops.to_ne_bytes());
        set(offset_of!(Header, cpu_floor_ns), &(guard.looping_cpu.as_nanos() as u64).to_ne_bytes());
        set(offset_of!(Header, cpu_limit_ns), &(guard.cpu.as_nanos() as u64).to_ne_bytes());
        self.file.write_all_at(&bytes, 0).context("cannot switch the mutant")
    }

    fn tallied(&self, switched: Switched) -> Range<u32> {
        match switched {
            Switched::Off => 0..0,
            Switched::Recording => 0..self.owners.len() as u32,
            Switched::On(mutant) => self.tallies[mutant].map_or(0..0, |tally| tally..tally + 1),
        }
    }

    /// What the conditions gave since it was armed in this way.
    pub fn outcomes(&self, switched: Switched) -> Result<Vec<(u32, Outcomes)>> {
        let tallied = self.tallied(switched);
        let mut bytes = vec![0; TALLY * tallied.len()];
        self.file.read_exact_at(&mut bytes, HEADER as u64).context("cannot read the tallies")?;
        let read = |tally: &[u8]| Outcomes {
            yes: number(tally, offset_of!(Tally, yes)),
            no: number(tally, offset_of!(Tally, no)),
            order: number(tally, offset_of!(Tally, order)) as u32,
        };
        let owners = self.owners[tallied.start as usize..].iter().copied();
        let all = owners.zip(bytes.chunks(TALLY).map(read));
        Ok(all.filter(|(_, it)| *it != Outcomes::default()).collect())
    }

    /// Where the reach starts while it is recorded.
    fn reach_offset(&self) -> usize {
        HEADER + TALLY * self.owners.len()
    }

    /// The turns of loops since `arm`, and why the runtime ended a process, or 0.
    pub fn loops(&self) -> Result<(u64, u64)> {
        let mut header = [0; HEADER];
        self.file.read_exact_at(&mut header, 0).context("cannot read the loop count")?;
        let field = |at| number(&header, at);
        Ok((field(offset_of!(Header, loops)), field(offset_of!(Header, hung))))
    }

    /// Takes what the compiler's stand-in has appended: for each call that a test's own cargo has
    /// made since the last time, the folder of the package, or an empty path for a mere query.
    pub fn take_compiler_calls(&self) -> Result<Vec<PathBuf>> {
        let (start, mut tail) = ((self.reach_offset() + self.tallies.len()) as u64, Vec::new());
        let mut file = &self.file;
        let read = file.seek(SeekFrom::Start(start)).and_then(|_| file.read_to_end(&mut tail));
        read.and_then(|_| file.set_len(start)).context("cannot read the calls of the compiler")?;
        let calls = tail.split_inclusive(|byte| *byte == 0);
        Ok(calls.map(|call| OsStr::from_bytes(&call[..call.len() - 1]).into()).collect())
    }

    /// The mutants reached since the last `Switched::Recording`, in order.
    pub fn reach(&self) -> Result<Vec<u32>> {
        let mut flags = vec![0; self.tallies.len()];
        self.file
            .read_exact_at(&mut flags, self.reach_offset() as u64)
            .context("cannot read the reach")?;
        Ok(memchr::memchr_iter(1, &flags).map(|mutant| mutant as u32).collect())
    }
}

fn number(bytes: &[u8], at: usize) -> u64 {
    u64::from_ne_bytes(std::array::from_fn(|byte| bytes[at + byte]))
}
