//! The first start of the test runner: which tests there are, and how late it can be forked.

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::{Collected, Kind, PythonWorker, dismiss};
use crate::execute::log::telling_line;
use crate::execute::switched::{Cost, Limits, Worker};
use crate::execute::time_limit::UNMEASURED;
use crate::language::python::server::{Event, Loaded, Point, Request, Test};
use crate::workspace::Reset;

pub struct Listing {
    pub tests: Vec<Test>,
    /// The files that only a patch on disk can change.
    pub unseen: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

enum Attempt {
    Listed(Loaded),
    /// Holds what the suite does that a fork would not inherit.
    Unforkable(String),
    /// Holds the reason, and the full output about the failure.
    Failed(String, Vec<u8>),
}

impl PythonWorker {
    /// `None` if the command passes without ever calling on the runtime.
    pub fn list(workers: &mut [Self]) -> Result<Option<Listing>> {
        let kind = Kind { point: Point::Collected, profile: 0, is_plain: false };
        let started = Instant::now();
        let [first, others @ ..] = workers else { bail!("there is no job") };
        // The other workers' servers start meanwhile. One that fails is restarted when needed.
        let mut attempt = thread::scope(|scope| {
            for other in others.iter_mut() {
                scope.spawn(move || {
                    let ready = other.start(kind).ok().and_then(Result::ok);
                    other
                        .servers
                        .extend(ready.filter(|it| it.obstacle.is_none()).map(|it| (kind, it)));
                });
            }
            first.try_listing(kind)
        })?;
        let (elapsed, mut point, mut warnings) = (started.elapsed(), kind.point, Vec::new());
        while let Attempt::Unforkable(obstacle) = &attempt {
            point = if point == Point::Collected { Point::Import } else { Point::Start };
            warnings.truncate(0);
            warnings.push(format!(
                "loading the tests {obstacle}, so they are loaded anew for each pass, which is slower"
            ));
            for worker in others.iter_mut().chain([&mut *first]) {
                dismiss(&mut worker.servers);
                worker.reset(Reset::Leftovers)?;
            }
            attempt = first.try_listing(Kind { point, ..kind })?;
        }
        let suite = std::sync::Arc::clone(&first.suite);
        let (loaded, unseen) = match attempt {
            Attempt::Listed(loaded) => {
                let unseen = loaded.unseen.clone();
                (loaded, unseen)
            }
            _ => match first.list_plainly()? {
                Some(loaded) => (loaded, Vec::from_iter(0..suite.files.len())),
                None => return Ok(None),
            },
        };
        first.reset(Reset::Leftovers)?;
        let paths = unseen.iter().map(|file| suite.files[*file].clone()).collect();
        let cost = Cost { elapsed, cpu: Duration::from_secs_f64(loaded.cpu), loops: loaded.loops };
        suite.collected.get_or_init(|| Collected {
            tests: loaded.tests.clone(),
            point,
            unseen,
            cost,
        });
        Ok(Some(Listing { tests: loaded.tests, unseen: paths, warnings }))
    }

    /// Tells a suite that does not load from one that instrumenting has broken.
    fn list_plainly(&mut self) -> Result<Option<Loaded>> {
        dismiss(&mut self.servers);
        self.reset(Reset::Leftovers)?;
        let (why, output) =
            match self.try_listing(Kind { point: Point::Start, profile: 0, is_plain: true })? {
                Attempt::Listed(loaded) => return Ok(Some(loaded)),
                Attempt::Unforkable(_) => return Ok(None),
                Attempt::Failed(why, output) => (why, output),
            };
        let command = shell_words::join(&self.suite.command.words);
        let denial = self.workspace.snapshot().and_then(|it| it.isolation().denial_in(&output));
        let advice = denial.unwrap_or_else(|| advice(&why, &command));
        bail!("`{command}` fails with no mutant, before any test runs: {why}\n  {advice}")
    }

    fn try_listing(&mut self, kind: Kind) -> Result<Attempt> {
        let failed = |output: Vec<u8>| Attempt::Failed(last_words(&output), output);
        let mut ready = match self.start(kind)? {
            Ok(ready) => ready,
            // The runtime was never started, as under `python -I`, or the program is no runner.
            Err(_) if kind.point == Point::Start => return Ok(Attempt::Unforkable(String::new())),
            Err(output) => return Ok(failed(output)),
        };
        let has_written = ready.has_written && self.workspace.has_leftovers()?;
        if let Some(obstacle) = ready.obstacle.take().or(has_written.then(|| "writes files".into()))
        {
            ready.server.dismiss(super::SESSION_END);
            return Ok(Attempt::Unforkable(obstacle));
        }
        ready.server.send(&Request {
            tests: Vec::new(),
            loading: Limits::unmeasured(None).into(),
            mutant: None,
            recording: true,
            twice: false,
            shows_output: false,
            seed: "0".into(),
            warm: false,
            joins: false,
        })?;
        let mut listed = None;
        while let Some(Event::Loaded(loaded)) = ready.server.next(UNMEASURED)? {
            listed = Some(loaded);
        }
        let output = ready.server.take_output();
        let Some(loaded) = listed else { return Ok(failed(output)) };
        if let Some((file, why)) = loaded.errors.first_key_value() {
            let words = format!("{file}: {}", why.lines().next().unwrap_or_default());
            return Ok(Attempt::Failed(words, why.clone().into_bytes()));
        }
        self.servers.insert(kind, ready);
        Ok(Attempt::Listed(loaded))
    }
}

/// A traceback ends with its error, and pytest marks that with an `E`.
fn last_words(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    let marked = text.lines().rev().find_map(|line| line.strip_prefix("E   "));
    let raised = || text.lines().rev().find(|line| line.contains("Error: "));
    marked.or_else(raised).map(String::from).or_else(|| telling_line(output)).unwrap_or_default()
}

fn advice(why: &str, command: &str) -> String {
    if why.contains("No module named pytest") {
        "Install pytest, or activate the environment that has it, or give the test command after \
         --, as in `truekill score -- uv run pytest`."
            .into()
    } else if why.contains("No module named") {
        "Install the project and what its tests need, as with `pip install -e .`, in the \
         environment of that command."
            .into()
    } else {
        format!("Run `{command}` to see more, and mend that first.")
    }
}
