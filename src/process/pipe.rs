//! Pipes from which truekill reads without waiting.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// The most that a pipe can be made to hold, unless the system's limit was raised.
const CAPACITY: usize = 1 << 20;
const CHUNK: usize = 16 << 10;

/// The reading end of a command's output. It holds `None` once every writer has closed it.
pub struct Pipe(Option<PipeReader>);

impl Pipe {
    pub fn open() -> io::Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&reader, true)?;
        Ok((Self(Some(reader)), writer))
    }

    pub fn fd(&self) -> Option<BorrowedFd<'_>> {
        self.0.as_ref().map(AsFd::as_fd)
    }

    pub fn is_closed(&self) -> bool {
        self.0.is_none()
    }

    pub fn read<'a>(&mut self, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
        match self.0.as_mut()?.read(buffer) {
            Ok(length @ 1..) => return Some(&buffer[..length]),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            _ => self.0 = None,
        }
        None
    }

    /// Reads what is there, but no more than a pipe holds: a flood must not keep the caller from
    /// checking its time limit.
    pub fn drain(&mut self, output: &mut dyn FnMut(&[u8])) {
        let mut buffer = [0; CHUNK];
        for _ in 0..CAPACITY / CHUNK {
            let Some(bytes) = self.read(&mut buffer) else { break };
            output(bytes);
        }
    }
}

/// Makes a named pipe and opens both ends, so that neither side waits for the other to open it.
pub fn named_pipe(path: &Path) -> io::Result<File> {
    let name = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: mkfifo only reads the name, which ends in a zero.
    if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
        return Err(io::Error::last_os_error());
    }
    File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(path)
}
