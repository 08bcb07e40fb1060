//! The environment of one trial: a fresh copy of the project, a home, a mock provider, and logs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use fs_err as fs;

use super::base_copy::BaseCopy;
use super::environment;
use super::layout::Layout;
use super::plan::Plan;
use super::provider::Provider;
use super::secret::Secret;
use super::tree;
use super::undisturbed::Undisturbed;
use crate::model::some_of;
use crate::workspace::Enclosure;

/// A fault that misses its moment is tried this often, each time in a fresh copy.
const TRIES: usize = 3;
/// The limit on all tries, including those that missed because truekill was delayed.
const MOST_TRIES: usize = 12;
/// How long a run may go without an output, when nothing tells the job's pace.
const DEFAULT_STALL_LIMIT: Duration = Duration::from_secs(600);

const COPY: &str = "project";
const HOME: &str = "home";
const TEMPORARY: &str = "tmp";
const SENTINEL: &str = "sentinel";
/// What a testbed's directory holds before anything has run.
pub const PARTS: [&str; 4] = [COPY, HOME, TEMPORARY, SENTINEL];

/// What each process printed, by its part in the drill.
pub type Logs = BTreeMap<String, Vec<u8>>;

/// Whether a fault was injected at the intended moment.
#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    OnTime,
    Missed,
    /// The fault missed its moment, perhaps because truekill was delayed and not because of the
    /// job.
    Delayed,
}

pub struct Testbed<'a> {
    pub plan: &'a Plan,
    pub base_copy: &'a BaseCopy,
    pub undisturbed: &'a Undisturbed,
    pub began: Instant,
    /// The number of outputs that a whole run makes.
    pub expected: usize,
    pub seed: u64,
    /// The copy of the project, which is also the job's working directory.
    pub root: PathBuf,
    pub secret: Secret,
    pub provider: Provider,
    logs: Mutex<Logs>,
    /// Holds the copy, the job's home and temporary directory, and the sentinel.
    pub around: Enclosure<'a>,
}

impl<'a> Testbed<'a> {
    pub fn new(
        plan: &'a Plan,
        base_copy: &'a BaseCopy,
        undisturbed: &'a Undisturbed,
        expected: usize,
        seed: u64,
    ) -> Result<Self> {
        let (around, secret) = (base_copy.confinement.enclose()?, Secret::random());
        let (root, provider) = (around.dir().join(COPY), Provider::start(&secret)?);
        let (logs, began) = (Mutex::default(), Instant::now());
        let testbed = Self {
            plan,
            base_copy,
            undisturbed,
            began,
            expected,
            seed,
            root,
            secret,
            provider,
            logs,
            around,
        };
        fs::write(testbed.sentinel(), "No job has any business with this file.\n")?;
        testbed.renew()?;
        Ok(testbed)
    }

    /// Throws away all that the job did, and copies the project again.
    pub fn renew(&self) -> Result<()> {
        for directory in [HOME, TEMPORARY] {
            fs::create_dir(tree::vacate(self.around.dir(), Path::new(directory))?)?;
        }
        self.base_copy.copy_to(&tree::vacate(self.around.dir(), Path::new(COPY))?)
    }

    /// Repeats `attempt` until its fault is on time, or else returns the last result. A busy
    /// machine can make us miss the moment for a fault, and that must not decide a verdict.
    pub fn retry_until_on_time<T>(
        &self,
        mut attempt: impl FnMut() -> Result<T>,
        judge: impl Fn(&T) -> Timing,
    ) -> Result<T> {
        let mut misses = 0;
        for _ in 1..MOST_TRIES {
            let result = attempt()?;
            let timing = judge(&result);
            misses += usize::from(timing == Timing::Missed);
            if timing == Timing::OnTime || misses == TRIES {
                return Ok(result);
            }
            self.renew()?;
        }
        attempt()
    }

    pub fn layout(&self) -> &'a Layout {
        &self.plan.layout
    }

    pub fn stall_limit(&self) -> Duration {
        self.plan.timeout.unwrap_or(DEFAULT_STALL_LIMIT)
    }

    pub fn sentinel(&self) -> PathBuf {
        self.around.dir().join(SENTINEL)
    }

    pub fn environment(&self) -> environment::Changes {
        let (home, temporary) = (self.around.dir().join(HOME), self.around.dir().join(TEMPORARY));
        environment::changes(&self.root, &home, &temporary, &self.provider.url())
    }

    /// The outputs on disk.
    pub fn outputs(&self) -> Result<tree::Listing> {
        let mut listing = tree::list(&self.root, &|path| self.layout().may_hold_work(path))?;
        listing.retain(|path, metadata| metadata.is_file() && self.layout().is_output(path));
        Ok(listing)
    }

    pub fn output_names(&self) -> Result<BTreeSet<PathBuf>> {
        Ok(self.outputs()?.into_keys().collect())
    }

    pub fn plant(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
        tree::plant(&self.root, path.as_ref(), bytes)
    }

    pub fn keep_log(&self, part: &str, log: Vec<u8>) {
        self.logs.lock().unwrap_or_else(PoisonError::into_inner).insert(part.to_owned(), log);
    }

    /// The printed lines that show a path being refused by the isolation, each with its remedy.
    pub fn denials(&self) -> Vec<(String, &'static str)> {
        let logs = self.logs.lock().unwrap_or_else(PoisonError::into_inner);
        let all =
            logs.values().flat_map(|log| self.base_copy.confinement.isolation.denials_in(log));
        all.filter(|(line, _)| line.contains('/')).collect()
    }

    /// What the isolation kept the job from doing, and the setting that allows it.
    pub fn withheld(&self) -> Result<Vec<String>> {
        let discarded = tree::names(&self.around.discarded_writes()?);
        let discarded = (!discarded.is_empty()).then(|| {
            let paths = some_of(&discarded);
            format!("writes outside the copy were thrown away: {paths}; --writable keeps them")
        });
        let denied = self.denials().into_iter().next();
        let denied = denied.map(|(line, remedy)| format!("the job was denied: {line}; {remedy}"));
        Ok(discarded.into_iter().chain(denied).collect())
    }

    pub fn into_logs(self) -> Logs {
        self.logs.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
