//! Building the tests with every mutant behind a switch, and withdrawing those that the compiler
//! rejects, until the rest compile.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Result, anyhow, bail};
use rayon::prelude::*;
use regex::Regex;

use super::overlay::{Overlay, runtime_path};
use super::packages::Packages;
use super::tool::{Binary, Tool};
use crate::execute::switched::Fate;
use crate::language::go::generate::switch::{self, Chosen};
use crate::language::go::generate::{self, Found};
use crate::language::go::modules::Modules;
use crate::language::go::parse;
use crate::language::splice::Spliced;
use crate::mutant::generated::{LineStarts, Plan};
use crate::process::Supervisor;

/// With `-L`, the place in the overlay's file follows in brackets where a directive has moved it.
static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^\S.*?truekill-(\d+)\.go:(\d+)(?::\d+)?(?:\[.*?\.go:(\d+)(?::\d+)?\])?: (.*)")
        .expect("the pattern is valid")
});

/// One of the plan's files that has mutants and is built.
struct File {
    found: Found,
    switched: Vec<Chosen>,
    /// `None` until it has been written with the present switches.
    written: Option<(Spliced, LineStarts)>,
}

pub struct Rounds<'a> {
    plan: &'a Plan,
    modules: &'a Modules,
    files: BTreeMap<usize, File>,
    pub fates: Vec<Fate>,
    /// By mutant: the number of its condition.
    pub tallies: Vec<Option<u32>>,
}

impl<'a> Rounds<'a> {
    pub fn new(plan: &'a Plan, modules: &'a Modules, packages: &Packages) -> Result<Self> {
        let mut ids = BTreeMap::<usize, Vec<usize>>::new();
        for (id, mutant) in plan.mutants.iter().enumerate() {
            ids.entry(mutant.file).or_default().push(id);
        }
        ids.retain(|file, _| packages.builds(&plan.files[*file].path));
        let find = |file: &usize| parse(&plan.files[*file].text).map(|it| generate::find(&it));
        let found: Result<Vec<_>, _> = ids.par_iter().map(|(file, _)| find(file)).collect();

        let count = plan.mutants.len();
        let (fates, tallies) = (vec![Fate::NotBuilt; count], vec![None; count]);
        let mut rounds = Self { plan, modules, files: BTreeMap::new(), fates, tallies };
        let mut conditions = HashMap::new();
        for ((file, ids), found) in ids.into_iter().zip(found.map_err(|why| anyhow!(why))?) {
            let mut chosen = Vec::new();
            for id in ids {
                let (index, next) = (plan.mutants[id].mutation, conditions.len() as u32);
                let condition = found.mutations[index].condition.clone();
                let tally = condition.map(|range| *conditions.entry((file, range)).or_insert(next));
                (rounds.fates[id], rounds.tallies[id]) = (Fate::OwnBuild(id), tally);
                chosen.push(Chosen { id, index, tally });
            }
            let switched = switch::affordable(&found, chosen);
            switched.iter().for_each(|it| rounds.fates[it.id] = Fate::Switched);
            rounds.files.insert(file, File { found, switched, written: None });
        }
        Ok(rounds)
    }

    /// By file: where its package clause ends.
    pub fn headers(&self) -> HashMap<usize, usize> {
        self.files.iter().map(|(index, file)| (*index, file.found.header)).collect()
    }

    /// Gives the test binaries by the folders of their packages. `into` is a new folder for them.
    pub fn build(
        &mut self,
        tool: &Tool,
        supervisor: &mut Supervisor,
        packages: &Packages,
        overlay: &mut Overlay,
        into: &Path,
    ) -> Result<BTreeMap<PathBuf, Binary>> {
        let mut binaries = BTreeMap::new();
        let own = tool.test.compiler_flags();
        let all_errors =
            self.modules.all.iter().map(|it| format!("-gcflags={}/...=-e -L {own}", it.path));
        let all_errors = Vec::from_iter(all_errors);
        for round in 0.. {
            self.write(overlay)?;
            let pending =
                packages.wanted.iter().filter(|(_, folder)| !binaries.contains_key(folder));
            let pending = Vec::from_iter(pending.map(|(package, _)| package.clone()));
            if pending.is_empty() {
                break;
            }
            let flags = [&all_errors[..], &[overlay.write()?]].concat();
            let build = tool.build(supervisor, &pending, &flags, &into.join(round.to_string()))?;
            binaries.extend(build.binaries);
            let Some(failure) = build.failure else { break };
            if self.withdraw_blamed(&failure) {
                continue;
            }
            let plain =
                tool.build(supervisor, &pending, &[], &into.join(format!("{round}-plain")))?;
            if let Some(failure) = plain.failure {
                bail!("the tests do not build, with no mutant. Mend that first:\n{failure}");
            }
            if !self.withdraw_packages(&failure, packages) {
                bail!(
                    "the tests do not build with truekill's runtime, which needs Go 1.16:\n{failure}"
                );
            }
        }
        Ok(binaries)
    }

    fn write(&mut self, overlay: &mut Overlay) -> Result<()> {
        for (index, file) in self.files.iter_mut().filter(|(_, file)| file.written.is_none()) {
            let source = &self.plan.files[*index];
            let runtime = runtime_path(self.modules.of(&source.path));
            let spliced = switch::instrument(&source.text, &file.found, &file.switched, &runtime);
            overlay.put(&source.path, *index, spliced.text.as_bytes())?;
            let lines = LineStarts::new(&spliced.text);
            file.written = Some((spliced, lines));
        }
        Ok(())
    }

    /// An error in a mutant's copy shows it unviable. A switch may cause an error elsewhere, so
    /// each mutant of that declaration gets its own build. Returns whether any was withdrawn.
    fn withdraw_blamed(&mut self, failure: &str) -> bool {
        let (mut unviable, mut unswitchable) = (HashMap::new(), HashSet::new());
        for error in ERROR.captures_iter(failure) {
            let number = |group| error.get(group)?.as_str().parse::<usize>().ok();
            let (Some(index), Some(line)) = (number(1), number(3).or(number(2))) else { continue };
            let Some(File { found, written: Some((spliced, lines)), .. }) = self.files.get(&index)
            else {
                continue;
            };
            let at = lines.start(line.saturating_sub(1), &spliced.text);
            match spliced.arm_around(&(at..at + 1)) {
                Some((_, id)) => drop(unviable.entry(*id).or_insert_with(|| error[4].to_owned())),
                None => {
                    unswitchable.insert((index, found.declaration_at(spliced.original(at))));
                }
            }
        }
        let plan = self.plan;
        // cgo rewrites a file, so its errors have only the original's lines.
        for (index, file) in &self.files {
            let source = &plan.files[*index];
            if source.text.contains("import \"C\"") {
                let name = format!("/{}:", source.path.file_name().unwrap_or_default().display());
                let lines = failure.split(&name).skip(1);
                let lines = lines.filter_map(|rest| rest.split(':').next()?.parse::<usize>().ok());
                let starts =
                    lines.map(|line| source.lines.start(line.saturating_sub(1), &source.text));
                unswitchable.extend(starts.map(|at| (*index, file.found.declaration_at(at))));
            }
        }
        self.withdraw(|index, found, id| {
            let declaration = found.declaration_at(plan.mutants[id].range.start);
            let own_build =
                unswitchable.contains(&(index, declaration)).then_some(Fate::OwnBuild(id));
            own_build.or_else(|| unviable.get(&id).cloned().map(Fate::Unviable))
        })
    }

    /// Withdraws the mutants of the packages that go's failure names, or else all mutants.
    fn withdraw_packages(&mut self, failure: &str, packages: &Packages) -> bool {
        let named = failure.lines().filter_map(|line| line.strip_prefix("# ")?.split(' ').next());
        let folders: HashSet<_> = named.filter_map(|package| packages.folder_of(package)).collect();
        let plan = self.plan;
        let is_named =
            |index: usize| plan.files[index].path.parent().is_some_and(|it| folders.contains(it));
        self.withdraw(|index, _, id| is_named(index).then_some(Fate::OwnBuild(id)))
            || self.withdraw(|_, _, id| Some(Fate::OwnBuild(id)))
    }

    /// `fate` takes a file's index, what was found in it, and a mutant's id.
    fn withdraw(&mut self, fate: impl Fn(usize, &Found, usize) -> Option<Fate>) -> bool {
        let mut any = false;
        for (index, File { found, switched, written }) in &mut self.files {
            switched.retain(|it| {
                let Some(fate) = fate(*index, found, it.id) else { return true };
                (self.fates[it.id], *written, any) = (fate, None, true);
                false
            });
        }
        any
    }
}
