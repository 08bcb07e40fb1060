//! The generated mutants of a repository, in all its languages.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::filter::Scope;
use super::line_starts::LineStarts;
use super::name::Namer;
use super::{Family, FileMutations, Filter, Mutations, Omission, noise, omission};
use crate::model::Span;

/// A mutant's id is its index. Mutants are ordered by project, file and position.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub files: Vec<SourceFile>,
    pub mutants: Vec<Mutant>,
    /// How many mutants there were before names and lines chose among them.
    pub total: usize,
    /// How many of the chosen mutants were not made because they are noise, by kind.
    pub noise: BTreeMap<String, u64>,
    /// The filter's names that chose nothing.
    pub unmatched: Vec<String>,
    /// Code that gets no mutants though nobody excluded it, and why.
    pub warnings: Vec<String>,
    /// The chosen files that cannot be parsed, each with its warning.
    pub unreadable: Vec<(PathBuf, String)>,
    /// The files that the filters leave out.
    pub(super) excluded: Vec<PathBuf>,
    /// The files, chosen or not, of packages that only serve the tests of others.
    for_tests: HashSet<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    /// Relative to the root.
    pub path: PathBuf,
    pub text: Arc<str>,
    /// The index of its project, among those that the plan was made from.
    pub project: usize,
    pub package: String,
    pub lines: LineStarts,
    pub(super) omissions: Vec<(Range<usize>, Omission)>,
}

#[derive(Clone, Debug)]
pub struct Mutant {
    pub name: String,
    /// An index into the plan's files.
    pub file: usize,
    /// Its index among the mutations that the project offered for that file.
    pub mutation: usize,
    /// The bytes that the mutant replaces, and the same range in lines and columns.
    pub range: Range<usize>,
    pub span: Span,
    pub family: Family,
    pub description: String,
    pub replacement: String,
    /// `function` and `condition` mean the same as in `Mutation`.
    pub function: String,
    pub condition: Option<Range<usize>>,
    /// Whether the filter demands that this mutant be judged even if it changes nothing.
    pub is_demanded: bool,
    /// The mutant's kind of noise, if the filter leaves it out of the plan as noise.
    noise: Option<&'static str>,
}

impl Plan {
    pub fn make(projects: Vec<Mutations>, filter: &Filter) -> Result<Self> {
        let scopes = projects.iter().map(|project| Scope::new(filter, &project.filter));
        let scopes = scopes.collect::<Result<Vec<_>>>()?;
        let paths = projects.iter().flat_map(|it| &it.files).map(|file| file.path.as_path());
        filter.check_files(&Vec::from_iter(paths))?;

        let mut plan = Self::default();
        for (index, (project, scope)) in projects.into_iter().zip(&scopes).enumerate() {
            plan.add(index, project, scope);
        }
        plan.warnings.extend(omission::warning(&plan.files));
        plan.total = plan.mutants.iter().filter(|mutant| mutant.noise.is_none()).count();
        plan.unmatched = filter.keep_named(&mut plan.mutants);
        plan.mutants.retain(|mutant| filter.has_lines(mutant, &plan.files[mutant.file].path));
        plan.drop_noise();
        Ok(plan)
    }

    fn drop_noise(&mut self) {
        for mutant in self.mutants.extract_if(.., |mutant| mutant.noise.is_some()) {
            let kind = mutant.noise.unwrap_or_default();
            self.files[mutant.file].omissions.push((mutant.range, noise::omission(kind)));
            if kind != noise::EQUIVALENT {
                *self.noise.entry(kind.into()).or_default() += 1;
            }
        }
    }

    fn add(&mut self, index: usize, project: Mutations, scope: &Scope) {
        let Mutations { mut files, warnings, mut unreadable, .. } = project;
        self.for_tests.extend(files.iter().filter(|it| it.for_tests).map(|it| it.path.clone()));
        self.excluded
            .extend(files.extract_if(.., |it| !scope.has_file(&it.path)).map(|it| it.path));
        unreadable.retain(|(path, _)| scope.has_file(path));
        self.warnings.extend(warnings);
        self.warnings.extend(unreadable.iter().map(|(_, warning)| warning.clone()));
        self.unreadable.extend(unreadable);
        let named: Vec<_> = files.into_par_iter().map(|it| mutants_of(it, index, scope)).collect();
        for (file, mutants) in named {
            let numbered = mutants.into_iter().map(|it| Mutant { file: self.files.len(), ..it });
            self.mutants.extend(numbered);
            self.files.push(file);
        }
    }

    /// The ids of one project's mutants.
    pub fn ids_of(&self, project: usize) -> Range<usize> {
        let first =
            |project| self.mutants.partition_point(|it| self.files[it.file].project < project);
        first(project)..first(project + 1)
    }

    /// One project's files and mutants, each numbered from 0.
    pub fn part(&self, project: usize) -> Self {
        let first = self.files.partition_point(|file| file.project < project);
        let files = self.files[first..].iter().take_while(|file| file.project == project);
        let mutants = self.mutants[self.ids_of(project)].iter();
        Self {
            files: files.cloned().collect(),
            mutants: mutants.map(|it| Mutant { file: it.file - first, ..it.clone() }).collect(),
            ..Self::default()
        }
    }

    /// Drops the mutants with these ids, and remembers why their code has none.
    pub fn omit(&mut self, ids: &HashSet<usize>, why: Omission) {
        let mut numbers = 0..;
        let is_omitted = |_: &mut Mutant| numbers.next().is_some_and(|id| ids.contains(&id));
        for mutant in self.mutants.extract_if(.., is_omitted) {
            self.files[mutant.file].omissions.push((mutant.range, why));
        }
    }

    /// Whether the file is part of a chosen library or program.
    pub fn is_source(&self, path: &Path) -> bool {
        self.files.iter().map(|file| &file.path).chain(&self.excluded).any(|known| known == path)
    }

    pub fn is_for_tests(&self, path: &Path) -> bool {
        self.for_tests.contains(path)
    }
}

fn mutants_of(file: FileMutations, project: usize, scope: &Scope) -> (SourceFile, Vec<Mutant>) {
    let FileMutations { path, text, package, mut omissions, mut skipped, mutations, .. } = file;
    let (lines, mut namer) = (LineStarts::new(&text), Namer::new(&path, &text));
    skipped.sort_by_key(|range| (range.start, Reverse(range.end)));
    skipped.dedup_by(|inner, outer| inner.end <= outer.end);
    // Skipping the first line of a function does not skip the mutant that replaces its body.
    let is_skipped = |Mutant { range, family, .. }: &Mutant| {
        let before = &skipped[..skipped.partition_point(|it| it.start <= range.start)];
        let end = if *family == Family::Body { range.end } else { range.start + 1 };
        before.last().is_some_and(|it| end <= it.end)
    };
    let (mut mutants, mut edits) = (Vec::new(), HashSet::new());
    for (index, mutation) in mutations.into_iter().enumerate() {
        // Two families can arrive at the same text, as for a body that is just `true`.
        if !edits.insert((mutation.range.clone(), mutation.replacement.clone())) {
            continue;
        }
        let [start, end] =
            [mutation.range.start, mutation.range.end].map(|at| lines.position(at, &text));
        let name = namer.name(&mutation);
        let is_unwanted = |kind: &&str| !scope.has_noise(&name, kind, mutation.in_cargo_mutants);
        let mutant = Mutant {
            noise: mutation.noise.filter(is_unwanted),
            is_demanded: !is_unwanted(&noise::EQUIVALENT),
            name,
            function: mutation.function,
            condition: mutation.condition,
            file: 0,
            mutation: index,
            span: Span { start, end },
            range: mutation.range,
            family: mutation.family,
            description: mutation.description,
            replacement: mutation.replacement,
        };
        if is_skipped(&mutant) {
            omissions.push((mutant.range, Omission::SKIPPED));
        } else if scope.has(&mutant, &path, mutation.in_cargo_mutants) {
            mutants.push(mutant);
        } else {
            omissions.push((mutant.range, Omission::FILTERED));
        }
    }
    mutants.sort_by_key(|it| (it.range.start, it.family));
    (SourceFile { path, text, project, package, lines, omissions }, mutants)
}
