//! truekill's end of the file that the processes of one job share with it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::mem::offset_of;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;

use anyhow::{Context, Result};

use crate::execute::switched::{Guard, Switched};

include!("layout.rs");

const HEADER: usize = size_of::<Header>();

pub struct Channel {
    file: File,
    path: PathBuf,
    mark: u64,
    mutants: usize,
}

impl Channel {
    pub fn create(dir: &Path, job: usize, mutants: usize) -> Result<Self> {
        let path = dir.join(format!("job-{job}"));
        let file = File::options().read(true).write(true).create(true).truncate(true).open(&path);
        let file = file.with_context(|| format!("cannot create {}", path.display()))?;
        let channel = Self { file, path, mark: 0, mutants };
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

    /// A process that cannot find its channel runs with no mutant on.
    pub fn can_be_found(&self) -> bool {
        self.link(self.mark).exists()
    }

    /// Tells a process which channel is its own.
    pub fn variable(&self) -> (OsString, Option<OsString>) {
        ("TRUEKILL_CHANNEL".into(), Some(self.mark.to_string().into()))
    }

    /// Sets what the next process will find, and resets the loop count.
    pub fn arm(&self, switched: Switched, guard: Guard) -> Result<()> {
        let (recorded, active) = match switched {
            Switched::Off => (0, NO_MUTANT),
            Switched::Recording => (self.mutants, NO_MUTANT),
            Switched::On(mutant) => (0, mutant as u32),
        };
        let mut bytes = vec![0; HEADER + recorded];
        let mut set = |at: usize, value: &[u8]| bytes[at..at + value.len()].copy_from_slice(value);
        set(offset_of!(Header, mutants), &(recorded as u32).to_ne_bytes());
        set(offset_of!(Header, active), &active.to_ne_bytes());
        set(offset_of!(Header, loop_limit), &guard.loops.to_ne_bytes());
        set(offset_of!(Header, cpu_floor_ns), &(guard.looping_cpu.as_nanos() as u64).to_ne_bytes());
        set(offset_of!(Header, cpu_limit_ns), &(guard.cpu.as_nanos() as u64).to_ne_bytes());
        self.file.write_all_at(&bytes, 0).context("cannot switch the mutant")
    }

    /// The turns of loops since `arm`, and whether the guard ended a process.
    pub fn loops(&self) -> Result<(u64, bool)> {
        let mut header = [0; HEADER];
        self.file.read_exact_at(&mut header, 0).context("cannot read the loop count")?;
        let number = |at: usize| u64::from_ne_bytes(std::array::from_fn(|byte| header[at + byte]));
        Ok((number(offset_of!(Header, loops)), number(offset_of!(Header, hung)) != 0))
    }

    /// Takes what the compiler's stand-in has appended: for each call that a test's own cargo has
    /// made since the last time, the folder of the package, or an empty path for a mere query.
    pub fn take_compiler_calls(&self) -> Result<Vec<PathBuf>> {
        let (start, mut tail) = ((HEADER + self.mutants) as u64, Vec::new());
        let mut file = &self.file;
        let read = file.seek(SeekFrom::Start(start)).and_then(|_| file.read_to_end(&mut tail));
        read.and_then(|_| file.set_len(start)).context("cannot read the calls of the compiler")?;
        let calls = tail.split_inclusive(|byte| *byte == 0);
        Ok(calls.map(|call| OsStr::from_bytes(&call[..call.len() - 1]).into()).collect())
    }

    /// The mutants reached since the last `Switched::Recording`, in order.
    pub fn reach(&self) -> Result<Vec<u32>> {
        let mut flags = vec![0; self.mutants];
        self.file.read_exact_at(&mut flags, HEADER as u64).context("cannot read the reach")?;
        Ok(memchr::memchr_iter(1, &flags).map(|mutant| mutant as u32).collect())
    }
}
