//! The commands that repeat the runs of an archive.

use std::borrow::Cow;
use std::fmt::Display;

use crate::archive::event::{ProfileRecord, Start};
use crate::summary::argv;

/// A `truekill rate` command that runs the suite the way that `start` records.
pub struct Rerun<'a> {
    start: &'a Start,
    words: Vec<String>,
}

impl<'a> Rerun<'a> {
    pub fn of(start: &'a Start, profile: &str) -> Self {
        let mut rerun = Self { start, words: vec!["truekill".into(), "rate".into()] };
        let mut configured = profile;
        while let Some(base) = find(start, configured).and_then(|profile| profile.base.as_ref()) {
            if base == configured {
                break;
            }
            configured = base;
        }
        rerun.option("--profile", configured);
        rerun.keep(&["--format", "--timeout", "--memory", "--mutants-dir", "--target"]);
        rerun.keep(&["--isolation", "--writable"]);
        let mutant = start.settings.rate.as_ref().and_then(|plan| plan.mutant.as_ref());
        mutant.into_iter().for_each(|mutant| rerun.option("--mutant", mutant));
        rerun
    }

    pub fn option(&mut self, flag: &str, value: impl Display) {
        self.words.extend([flag.to_owned(), value.to_string()]);
    }

    /// Copies these options from the original run's command line.
    fn keep(&mut self, flags: &[&str]) {
        for flag in flags {
            argv::values(self.start, flag).into_iter().for_each(|value| self.option(flag, value));
        }
    }

    pub fn finish(mut self) -> String {
        self.words.extend(argv::has(self.start, "--allow-dirty").then(|| "--allow-dirty".into()));
        // `=` needs no quoting inside a shell argument, although `quote` would quote it.
        let quoted = |word: &String| match shell_words::quote(&word.replace('=', "-")) {
            Cow::Borrowed(_) if !word.starts_with('=') => word.clone(),
            _ => shell_words::quote(word).into_owned(),
        };
        Vec::from_iter(self.words.iter().chain(argv::split(self.start).1).map(quoted)).join(" ")
    }
}

fn find<'a>(start: &'a Start, name: &str) -> Option<&'a ProfileRecord> {
    start.settings.profiles.iter().find(|profile| profile.name == name)
}

/// The command that makes one run of a rate again. `None` for a run that truekill did not make.
pub fn replay_command(start: &Start, profile: &str, seed: u64) -> Option<String> {
    let profile = find(start, profile).filter(|_| !start.imported)?;
    let mut rerun = Rerun::of(start, &profile.name);
    rerun.words.splice(2..2, ["--replay".to_owned(), seed.to_string()]);
    if argv::has(start, "--load") {
        rerun.option("--load", profile.load);
    }
    rerun.keep(&["--cpus", "--with", "--since", "--test"]);
    profile.revision.iter().for_each(|revision| rerun.option("--against", revision));
    let shuffles = start.settings.rate.as_ref().is_some_and(|plan| plan.shuffle);
    rerun.words.extend(shuffles.then(|| "--shuffle".to_owned()));
    Some(rerun.finish())
}
