//! A runner's process that waits for requests, and the files by which it gets and answers them.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::protocol::{Freshness, Reply, Request};
use crate::process::{Finished, Pipe, Spec, Supervisor, check_interrupt, named_pipe, readable};
use crate::workspace::Workspace;

const LONGEST_WAIT: Duration = Duration::from_millis(50);

/// Talks through named pipes, since Vitest's workers inherit no descriptor.
pub struct Server {
    // Declared first, so that its processes end before their folder is removed.
    supervisor: Supervisor,
    request: File,
    bell: File,
    replies: File,
    unread: Vec<u8>,
    /// `None` until the process has been started.
    output: Option<Pipe>,
    /// Whether the process has a test file loaded.
    is_warm: bool,
    spec: Spec,
    folder: TempDir,
}

pub enum Answer {
    Reply(Reply),
    /// The process has ended.
    Gone,
    Overdue(Duration),
}

/// How long an answer may take.
pub struct Deadlines<'a> {
    pub to_load: Duration,
    pub to_run: &'a dyn Fn(Freshness) -> Duration,
}

impl Server {
    /// The process starts with its first request. `scratch` is a folder that it can really write.
    pub fn new(mut spec: Spec, workspace: &Workspace, scratch: &Path) -> Result<Self> {
        let folder = tempfile::tempdir_in(scratch)?;
        spec.env.push(("TRUEKILL_CHANNEL".into(), Some(folder.path().into())));
        let pipe = |name| named_pipe(&folder.path().join(name)).context("cannot make a named pipe");
        Ok(Self {
            supervisor: workspace.another_supervisor()?,
            request: File::create(folder.path().join("request"))?,
            bell: pipe("bell")?,
            replies: pipe("replies")?,
            unread: Vec::new(),
            output: None,
            is_warm: false,
            spec,
            folder,
        })
    }

    pub fn ask(
        &mut self,
        request: &Request,
        deadlines: &Deadlines,
        output: &mut dyn FnMut(&[u8]),
    ) -> Result<Answer> {
        self.request.write_all_at((serde_json::to_string(request)? + "\n").as_bytes(), 0)?;
        let mut pipe = match self.output.take() {
            Some(pipe) => self.bell.write_all(&[0]).map(|()| pipe)?,
            None => {
                let (pipe, theirs) = Pipe::open()?;
                self.supervisor.launch(&self.spec, [theirs.as_fd(), theirs.as_fd()])?;
                pipe
            }
        };
        let answer = self.wait(&mut pipe, deadlines, output);
        self.output = Some(pipe);
        answer
    }

    fn wait(
        &mut self,
        pipe: &mut Pipe,
        deadlines: &Deadlines,
        output: &mut dyn FnMut(&[u8]),
    ) -> Result<Answer> {
        let mut started = Instant::now();
        let mut limit =
            if self.is_warm { (deadlines.to_run)(Freshness::Warm) } else { deadlines.to_load };
        let mut buffer = [0; 16 << 10];
        loop {
            readable([Some(self.replies.as_fd()), pipe.fd()], Some(LONGEST_WAIT))?;
            check_interrupt()?;
            pipe.drain(output);
            while let Ok(length @ 1..) = self.replies.read(&mut buffer) {
                self.unread.extend(&buffer[..length]);
            }
            while let Some(end) = memchr::memchr(b'\n', &self.unread) {
                let reply = serde_json::from_slice(self.unread.drain(..=end).as_slice());
                match reply.context("cannot read a reply from the test runner")? {
                    Reply::Loading => (started, limit) = (Instant::now(), deadlines.to_load),
                    Reply::Running(freshness) => {
                        self.is_warm = true;
                        (started, limit) = (Instant::now(), (deadlines.to_run)(freshness));
                    }
                    reply => return Ok(Answer::Reply(reply)),
                }
            }
            if pipe.is_closed() {
                return Ok(Answer::Gone);
            }
            if started.elapsed() >= limit {
                return Ok(Answer::Overdue(limit));
            }
        }
    }

    /// The mutants that the tests' child processes and threads have reached, since the last call.
    pub fn reached_by_children(&self) -> Result<Vec<u32>> {
        take_notes(&self.file("reached"))
    }

    /// The mutants reached outside tests, as by a config or a global set-up, since the last call.
    pub fn reached_outside(&self) -> Result<Vec<u32>> {
        take_notes(&self.file("outside"))
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn end(mut self) -> Result<Finished> {
        self.supervisor.recall()
    }
}

/// Reads a file to which processes add lines of JSON, and empties it.
pub fn take_notes<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    if !path.metadata().is_ok_and(|file| file.len() > 0) {
        return Ok(Vec::new());
    }
    let text = fs_err::read_to_string(path)?;
    fs_err::write(path, "")?;
    Ok(text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
}
