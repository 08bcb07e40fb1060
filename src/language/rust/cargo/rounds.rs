//! Compiling the instrumented code, and taking out what the compiler rejects, until it builds.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::build::{Binary, Build, BuildMessages, Builder, Diagnostic, Harness, open_gates};
use super::build_time::LongestBuild;
use super::sources::{Sources, Texts};
use crate::execute::switched::Fate;
use crate::language::rust::generate::{Blame, Switch, SwitchPlan, instrument};
use crate::model::normalised;
use crate::process::check_interrupt;
use crate::workspace::Workspace;

pub struct Compiled {
    pub build: Build,
    pub fates: Vec<Fate>,
    pub binaries: Vec<Binary>,
}

pub struct Rounds<'a> {
    pub plan: &'a SwitchPlan,
    pub builder: &'a mut Builder,
    pub sources: &'a mut Sources,
    pub workspace: &'a mut Workspace,
    pub announce: &'a dyn Fn(&str),
    /// A hash of all that the compiler's answers depend on, if that can be had.
    pub inputs: Option<String>,
}

/// What the rounds of a run found out, which spares a run with the same inputs their builds.
#[derive(Serialize, Deserialize)]
struct Findings {
    inputs: Option<String>,
    /// Whether any package was built as an empty crate.
    hollow: bool,
    switches: Vec<Switch>,
    settled: Vec<Option<Fate>>,
}

/// One build, and what its errors are put down to.
struct Round {
    build: Build,
    settled: BTreeMap<usize, Fate>,
    retries: Vec<(usize, Switch)>,
}

impl Round {
    fn is_stuck(&self) -> bool {
        !self.build.report.compiled && self.settled.is_empty() && self.retries.is_empty()
    }
}

impl Rounds<'_> {
    /// If the build needs a package that was built hollow, it is repeated with no hollow packages.
    pub fn compile(mut self) -> Result<Compiled> {
        let file = self.builder.side.join("findings.json");
        let earlier = fs::read(&file).ok().and_then(|it| serde_json::from_slice(&it).ok());
        let holds = |earlier: &Findings| self.inputs.is_some() && earlier.inputs == self.inputs;
        let earlier = earlier.filter(holds);
        if earlier.as_ref().is_some_and(|earlier| !earlier.hollow) {
            self.builder.hollow.clear();
        }
        let compiled = self.until_it_builds(earlier, &file);
        let is_broken = |it: &Binary| matches!(it.harness, Harness::Compiled { failure: Some(_) });
        let is_whole = compiled.as_ref().is_ok_and(|it| !it.binaries.iter().any(is_broken));
        if is_whole || self.builder.hollow.is_empty() {
            return compiled;
        }
        check_interrupt()?;
        self.builder.hollow.clear();
        self.until_it_builds(None, &file)
    }

    fn until_it_builds(&mut self, earlier: Option<Findings>, file: &Path) -> Result<Compiled> {
        let mutants = &self.plan.mutants;
        let mut found = earlier.unwrap_or_else(|| Findings {
            inputs: self.inputs.clone(),
            hollow: !self.builder.hollow.is_empty(),
            switches: mutants.iter().map(|mutant| mutant.switch).collect(),
            settled: mutants
                .iter()
                .map(|it| it.unviable.map(|why| Fate::Unviable(why.into())))
                .collect(),
        });
        let mut number = 0;
        let Round { build, .. } = loop {
            number += 1;
            (self.announce)(&format!("building the mutants, round {number}"));
            let mut round = self.round(&found.switches)?;
            if round.is_stuck() {
                round.retries = self.bisect(&found.switches, &round.build)?;
            }
            for (mutant, fate) in std::mem::take(&mut round.settled) {
                found.settled[mutant] = Some(fate);
                round.retries.push((mutant, Switch::Off));
            }
            if round.build.report.compiled {
                break round;
            }
            for (mutant, switch) in round.retries {
                found.switches[mutant] = found.switches[mutant].max(switch);
            }
        };
        fs_err::write(file, &serde_json::to_vec(&found)?)?;

        let gates = open_gates(&build.report.artifacts)?;
        let fates = mutants.iter().zip(found.switches).zip(found.settled).enumerate();
        let fates = fates.map(|(id, ((mutant, switch), settled))| match settled {
            _ if !gates.contains(&mutant.gate) => Fate::NotBuilt,
            Some(fate) => fate,
            None if switch.is_shared() => Fate::Switched,
            None => Fate::OwnBuild(id),
        });
        let binaries = self.builder.suite(self.workspace.supervisor(), &build)?.binaries;
        Ok(Compiled { fates: fates.collect(), build, binaries })
    }

    fn round(&mut self, switches: &[Switch]) -> Result<Round> {
        let instrumented = instrument(self.plan, switches);
        let texts = instrumented.files().map(|(path, text)| (path.into(), text.as_bytes().into()));
        let texts: Texts = texts.collect();
        let builder = &*self.builder;
        // In a build of its own, the compiler ends such a mutant itself, unless it is told not to.
        let endless = |report: &BuildMessages| -> Vec<_> {
            let mutant = |constant| instrumented.mutant_at(&places(builder, constant));
            report.endless.iter().filter_map(mutant).map(|id| (id, Switch::Off)).collect()
        };
        let hopeless = |report: &BuildMessages| !endless(report).is_empty();
        let mut build =
            self.sources.with(self.workspace, &texts, |it| builder.build_unless(it, &hopeless))?;
        build.report.compiled &= !hopeless(&build.report);
        LongestBuild::kept_in(&builder.side).note(build.finished.elapsed)?;
        let (mut settled, mut twins) = (BTreeMap::new(), Vec::new());
        let mut retries = endless(&build.report);
        for error in build.report.errors.iter().chain(&build.report.fatal_lints) {
            match instrumented.blame(&places(builder, error), error.code.as_deref()) {
                Some(Blame::Unviable(mutant)) => {
                    settled.entry(mutant).or_insert_with(|| Fate::Unviable(error.message.clone()));
                }
                Some(Blame::Equivalent(mutant)) => drop(settled.insert(mutant, Fate::Unchanged)),
                Some(Blame::Twin(mutant, other)) => twins.push((mutant, other)),
                Some(Blame::Retry(switches)) => retries.extend(switches),
                None => {}
            }
        }
        twins.sort_unstable();
        for (mutant, other) in twins {
            settled.entry(mutant).or_insert(Fate::OwnBuild(other));
        }
        Ok(Round { build, settled, retries })
    }

    /// Finds by halving a line whose switches cause an error that points at none of them.
    fn bisect(&mut self, switches: &[Switch], failed: &Build) -> Result<Vec<(usize, Switch)>> {
        (self.announce)("looking for the cause of a build error");
        let plan = self.plan;
        let spans = failed.report.errors.iter().flat_map(|error| &error.spans);
        let cited: Vec<_> = spans.map(|(file, _)| relative(self.builder, file)).collect();
        let is_cited = |id: &usize| cited.contains(&plan.files[plan.mutants[*id].file].path);
        let mut on: Vec<_> =
            (0..switches.len()).filter(|id| switches[*id] != Switch::Off).collect();
        on.sort_by_key(|id| !is_cited(id));

        let mut with_first = |count: usize| {
            let mut fewer = vec![Switch::Off; switches.len()];
            on[..count].iter().for_each(|id| fewer[*id] = switches[*id]);
            self.round(&fewer)
        };
        let bare = with_first(0)?.build.report;
        if !bare.compiled || on.is_empty() {
            let report = if bare.compiled { &failed.report } else { &bare };
            bail!(
                "the tests do not build, even with no mutant:\n{}\n  Make `cargo test` build, \
                 then run again.",
                report.failure()
            );
        }
        let (mut good, mut bad) = (0, on.len());
        let mut guess = on.iter().take_while(|id| is_cited(id)).count();
        while bad - good > 1 {
            let middle = if good < guess && guess < bad { guess } else { good.midpoint(bad) };
            guess = 0;
            if with_first(middle)?.is_stuck() { bad = middle } else { good = middle }
        }
        let line = |id: usize| (plan.mutants[id].file, plan.mutants[id].span.start.line);
        let culprits = on.iter().filter(|id| line(**id) == line(on[bad - 1]));
        Ok(culprits.map(|id| (*id, Switch::Off)).collect())
    }
}

/// The diagnostic's spans, with paths from the root.
fn places(builder: &Builder, diagnostic: &Diagnostic) -> Vec<(PathBuf, Range<usize>)> {
    diagnostic.spans.iter().map(|(file, bytes)| (relative(builder, file), bytes.clone())).collect()
}

fn relative(builder: &Builder, file: &str) -> PathBuf {
    let path = normalised(&builder.workspace.join(file));
    path.strip_prefix(&builder.root).map_or_else(|_| path.clone(), Path::to_owned)
}
