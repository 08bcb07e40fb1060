//! Waiting for several descriptors at once.

use std::io;
use std::os::fd::BorrowedFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;

/// Waits until one of `fds` can be read or has closed, and says which.
pub fn readable<const N: usize>(
    fds: [Option<BorrowedFd>; N],
    at_most: Option<Duration>,
) -> io::Result<[bool; N]> {
    let mut polled: Vec<_> =
        fds.iter().flatten().map(|fd| PollFd::new(fd, PollFlags::IN)).collect();
    let at_most = at_most.and_then(|limit| Timespec::try_from(limit).ok());
    match rustix::event::poll(&mut polled, at_most.as_ref()) {
        Ok(_) | Err(Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    let mut ready = polled.iter().map(|fd| !fd.revents().is_empty());
    Ok(fds.map(|fd| fd.is_some() && ready.next() == Some(true)))
}
