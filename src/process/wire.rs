//! What truekill and a supervisor say to each other. Both are the same program, so the format
//! needs no version.

use std::ffi::OsString;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::io::{FdFlags, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Ended, Pauses, Sandbox, Variable};

#[derive(Serialize, Deserialize)]
pub enum Instruction {
    /// Enters a sandbox for every later command. The answer is a `Result<(), String>`.
    Enter(Sandbox),
    /// Runs a command. The message comes with the descriptors for stdout and stderr.
    Run(Task),
    /// The command gets no further pauses.
    StopPausing,
    /// Ends the command. Ignored if it is already over.
    End { why: Ended, grace: Duration },
}

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub argv: Vec<OsString>,
    pub cwd: OsString,
    pub env: Vec<Variable>,
    pub memory: Option<u64>,
    pub cpus: Option<u32>,
    pub load: u32,
    pub pauses: Option<Pauses>,
}

/// What a supervisor says about the command that it runs.
#[derive(Serialize, Deserialize)]
pub enum Notice {
    /// The command is about to lose this much time to a pause.
    Pausing(Duration),
    Over(Reply),
}

pub type Reply = Result<TaskResult, String>;

#[derive(Serialize, Deserialize)]
pub struct TaskResult {
    pub ended: Ended,
    pub wait_status: i32,
    pub elapsed: Duration,
    pub cpu: Duration,
    pub cpu_share: Option<f64>,
    pub leftovers: u32,
}

pub fn send(
    mut socket: &UnixStream,
    message: &impl Serialize,
    fds: &[BorrowedFd],
) -> io::Result<()> {
    let body = serde_json::to_vec(message)?;
    let frame = [&body.len().to_ne_bytes()[..], &body].concat();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !fds.is_empty() {
        control.push(SendAncillaryMessage::ScmRights(fds));
    }
    let sent = retry_on_intr(|| {
        rustix::net::sendmsg(socket, &[IoSlice::new(&frame)], &mut control, SendFlags::empty())
    })?;
    socket.write_all(&frame[sent..])
}

/// Fails when the other end has gone.
pub fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<(T, Vec<OwnedFd>)> {
    let mut length = [0; size_of::<usize>()];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let received = retry_on_intr(|| {
        let into = &mut [IoSliceMut::new(&mut length)];
        rustix::net::recvmsg(socket, into, &mut control, RecvFlags::empty())
    })?;
    let mut fds = Vec::new();
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(rights) = message {
            fds.extend(rights);
        }
    }
    for fd in &fds {
        rustix::io::fcntl_setfd(fd, FdFlags::CLOEXEC)?;
    }
    socket.read_exact(&mut length[received.bytes..])?;
    let mut body = vec![0; usize::from_ne_bytes(length)];
    socket.read_exact(&mut body)?;
    Ok((serde_json::from_slice(&body)?, fds))
}
