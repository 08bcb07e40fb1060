//! Which mutants are wanted: by family, file, description, name and line.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};
use regex::RegexSet;

use super::{Family, Mutant, noise};
use crate::model::{near_miss, no_such};

/// The `--family` value that chooses exactly the mutants that cargo-mutants makes.
const CARGO_MUTANTS: &str = "cargo-mutants";

/// An empty list chooses everything and excludes nothing.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub families: Vec<String>,
    /// Globs. One without a slash matches a file or folder of that name anywhere.
    pub files: Vec<String>,
    pub exclude: Vec<String>,
    /// Patterns for `FILE:LINE:COLUMN: DESCRIPTION`, or for the name.
    pub re: Vec<String>,
    pub exclude_re: Vec<String>,
    /// Whole names, or globs.
    pub names: Vec<String>,
    /// The lines of each file, counted from 1, that a mutant must touch.
    pub lines: Option<BTreeMap<PathBuf, Vec<Range<u32>>>>,
    pub include_noise: bool,
    /// The names of accepted survivors. Like a mutant asked for by its whole name, each is made
    /// even if it is noise.
    pub accepted: Vec<String>,
    /// Even the mutants that change nothing are made, so that any name can be looked up.
    pub everything: bool,
}

/// What a project's own settings choose, such as those that it has for another mutation tool.
#[derive(Clone, Debug, Default)]
pub struct ProjectFilter {
    /// The file that holds these settings, for messages.
    pub source: &'static str,
    /// The folder that the settings' paths start from, relative to the root.
    pub folder: PathBuf,
    pub files: Vec<String>,
    pub exclude: Vec<String>,
    pub re: Vec<String>,
    pub exclude_re: Vec<String>,
}

/// The part of a filter that defines the project's mutants. Names and lines then pick among those.
pub struct Scope {
    families: BTreeSet<Family>,
    cargo_mutants: bool,
    include_noise: bool,
    everything: bool,
    by_name: HashSet<String>,
    own: Rules,
    /// The rules from the project's settings, and the folder that their paths start from.
    inherited: Rules,
    folder: PathBuf,
}

struct Rules {
    files: GlobSet,
    exclude: GlobSet,
    re: RegexSet,
    exclude_re: RegexSet,
}

impl Scope {
    pub fn new(filter: &Filter, settings: &ProjectFilter) -> Result<Self> {
        let mut families = BTreeSet::new();
        let mut cargo_mutants = false;
        for typed in &filter.families {
            match typed.trim().to_lowercase().as_str() {
                CARGO_MUTANTS => cargo_mutants = true,
                "all" => families.extend(Family::ALL),
                name => families.extend([family(name)?]),
            }
        }
        if filter.families.is_empty() {
            families.extend(Family::ALL);
        }
        // The user's own `files` and `re` lists, if given, replace the project's.
        let unless = |own: &[String], inherited: &'_ Vec<String>| {
            if own.is_empty() { inherited.clone() } else { Vec::new() }
        };
        let inherited = Rules::new(
            &unless(&filter.files, &settings.files),
            &settings.exclude,
            &unless(&filter.re, &settings.re),
            &settings.exclude_re,
        );
        Ok(Self {
            families,
            cargo_mutants,
            include_noise: filter.include_noise,
            everything: filter.everything,
            by_name: filter.names.iter().chain(&filter.accepted).cloned().collect(),
            folder: settings.folder.clone(),
            own: Rules::new(&filter.files, &filter.exclude, &filter.re, &filter.exclude_re)?,
            inherited: inherited.context(settings.source)?,
        })
    }

    pub fn has_file(&self, path: &Path) -> bool {
        self.own.has_file(path) && self.inherited.has_file(self.in_folder(path))
    }

    pub fn has(&self, mutant: &Mutant, path: &Path, in_cargo_mutants: bool) -> bool {
        (self.families.contains(&mutant.family) || (self.cargo_mutants && in_cargo_mutants))
            && self.own.has(mutant, path, &mutant.name)
            && self.inherited.has(mutant, self.in_folder(path), "")
    }

    /// Whether a mutant is wanted although it is noise of this kind.
    pub fn has_noise(&self, name: &str, kind: &str, in_cargo_mutants: bool) -> bool {
        self.everything
            || (self.include_noise && kind != noise::EQUIVALENT)
            || (self.cargo_mutants && in_cargo_mutants)
            || self.by_name.contains(name)
    }

    fn in_folder<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(&self.folder).unwrap_or(path)
    }
}

impl Rules {
    fn new(
        files: &[String],
        exclude: &[String],
        re: &[String],
        exclude_re: &[String],
    ) -> Result<Self> {
        let patterns =
            |patterns| RegexSet::new(patterns).context("cannot read a pattern for mutants");
        Ok(Self {
            files: file_globs(files)?,
            exclude: file_globs(exclude)?,
            re: patterns(re)?,
            exclude_re: patterns(exclude_re)?,
        })
    }

    fn has_file(&self, path: &Path) -> bool {
        (self.files.is_empty() || self.files.is_match(path)) && !self.exclude.is_match(path)
    }

    fn has(&self, mutant: &Mutant, path: &Path, name: &str) -> bool {
        if self.re.is_empty() && self.exclude_re.is_empty() {
            return true;
        }
        let at = mutant.span.start;
        let line = format!("{}:{}:{}: {}", path.display(), at.line, at.column, mutant.description);
        let matches =
            |set: &RegexSet| set.is_match(&line) || (!name.is_empty() && set.is_match(name));
        (self.re.is_empty() || matches(&self.re)) && !matches(&self.exclude_re)
    }
}

fn family(typed: &str) -> Result<Family> {
    if let Some(family) = Family::ALL.into_iter().find(|family| family.name() == typed) {
        return Ok(family);
    }
    let names: Vec<&str> =
        Family::ALL.map(Family::name).into_iter().chain([CARGO_MUTANTS]).collect();
    bail!(no_such("family", typed, &names))
}

fn file_globs(globs: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for typed in globs {
        let anywhere = if typed.contains('/') { "" } else { "**/" };
        let glob = typed.trim_start_matches("./").trim_matches('/');
        for glob in [format!("{anywhere}{glob}"), format!("{anywhere}{glob}/**")] {
            let built = GlobBuilder::new(&glob).literal_separator(true).build();
            set.add(
                built.map_err(|error| anyhow::anyhow!("`{typed}` is no glob: {}", error.kind()))?,
            );
        }
    }
    Ok(set.build()?)
}

impl Filter {
    pub fn everything() -> Self {
        Self { everything: true, ..Self::default() }
    }

    /// Refuses a glob that chooses no file, since a run of no mutants would look like a clean one.
    pub(super) fn check_files(&self, paths: &[&Path]) -> Result<()> {
        for typed in &self.files {
            let glob = file_globs(std::slice::from_ref(typed))?;
            if !paths.iter().any(|path| glob.is_match(path)) {
                let hint = near_miss(typed, paths.iter().filter_map(|path| path.to_str()));
                let hint = hint.map_or_else(
                    || {
                        "Paths are relative to the repository's root, and test code is skipped."
                            .into()
                    },
                    |meant| format!("Did you mean `{meant}`?"),
                );
                bail!("`{typed}` matches no source file of the chosen packages. {hint}");
            }
        }
        Ok(())
    }

    /// Keeps the mutants that the names choose, and returns the names that chose none.
    pub(super) fn keep_named(&self, mutants: &mut Vec<Mutant>) -> Vec<String> {
        if self.names.is_empty() {
            return Vec::new();
        }
        let whole: HashSet<&str> = self.names.iter().map(String::as_str).collect();
        let wild = self.names.iter().filter(|name| name.contains(['*', '?', '[']));
        let globs: Vec<_> =
            wild.filter_map(|name| Some(Glob::new(name).ok()?.compile_matcher())).collect();
        let mut used = HashSet::new();
        mutants.retain(|mutant| {
            let matching = globs.iter().filter(|glob| glob.is_match(&mutant.name));
            let choosers = matching.map(|glob| glob.glob().glob());
            let choosers: Vec<&str> =
                choosers.chain(whole.get(mutant.name.as_str()).copied()).collect();
            used.extend(choosers.iter().copied());
            !choosers.is_empty()
        });
        self.names.iter().filter(|name| !used.contains(name.as_str())).cloned().collect()
    }

    pub(super) fn has_lines(&self, mutant: &Mutant, path: &Path) -> bool {
        let (first, last) = (mutant.span.start.line, mutant.span.end.line);
        self.lines.as_ref().is_none_or(|changed| {
            changed.get(path).into_iter().flatten().any(|it| it.start <= last && first < it.end)
        })
    }
}
