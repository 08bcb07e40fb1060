//! Mutants that cannot be switched at run time. Each is built by itself, as far as its passes
//! need: first one test binary, then the others, then the doctests. No file is instrumented and no
//! lint is capped, so the compiler sees just what the patch would show it.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;

use super::build::{Binary, Build, BuildMessages, Builder, Suite};
use super::build_time::LongestBuild;
use super::hard_links::{Companions, HardLinks};
use super::sources::{Sources, Texts};
use crate::execute::switched::{Built, Ending, JobLock, LimitKind, LruCache};
use crate::model::FileEdit;
use crate::mutant::generated::Plan;
use crate::process::Ended;
use crate::workspace::Workspace;

/// What all jobs share to make such builds, one at a time, in one target directory.
pub struct MutantBuilder {
    pub plan: Arc<Plan>,
    pub builder: Builder,
    pub site: Mutex<(Workspace, Sources)>,
    /// The build that holds the switched mutants, and its binaries at the paths that cargo builds them.
    pub base: HardLinks,
    pub binaries: Vec<Binary>,
    pub kept_dir: PathBuf,
    /// Tests would notice a build going on beside them.
    pub disturbs: bool,
    /// Tests may start examples, and `cargo test` builds those only along with every test binary.
    pub needs_examples: bool,
    /// By file of the plan: whether it runs in the compiler, so may break any test binary's build.
    pub runs_early: Vec<bool>,
    pub variants: Mutex<LruCache<Arc<Mutex<Variant>>>>,
    /// Numbers the variants. A view remembers what a name stood for, so none is used twice.
    pub made: AtomicUsize,
}

/// One mutant's binaries, by their places in the suite.
pub struct Variant {
    mutant: usize,
    kept: HardLinks,
    /// `None` for a doctest that its build lacks.
    binaries: HashMap<usize, Option<Binary>>,
    /// The compile error, if the mutant's code caused one.
    rejection: Option<String>,
}

pub struct MutantBinary {
    pub binary: Binary,
    pub companions: Companions,
    /// Keeps the variant's files for as long as this binary is held.
    _variant: Arc<Mutex<Variant>>,
}

fn failure_of(build: &Build, limit: Duration) -> Built {
    match build.finished.ended {
        Ended::TimedOut => {
            Built::Ended(Ending::Hung(format!("its build had no end after {limit:.1?}")))
        }
        Ended::OutOfMemory => Built::Ended(Ending::OutOfMemory),
        Ended::Exited | Ended::Stopped => Built::Rejected(build.report.failure()),
    }
}

impl MutantBuilder {
    /// The mutant's version of the binary at that place in the suite, or why there is none.
    pub fn binary(
        &self,
        mutant: usize,
        wanted: usize,
        limit_kind: LimitKind,
        job_lock: &JobLock,
    ) -> Result<Result<MutantBinary, Built>> {
        let shared = self.variant(mutant);
        let mut variant = shared.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(failure) = self.build(&mut variant, wanted, limit_kind, job_lock)? {
            return Ok(Err(failure));
        }
        let companions = variant.kept.companions();
        let own = |binary| MutantBinary { binary, companions, _variant: Arc::clone(&shared) };
        Ok(variant.binaries[&wanted].clone().map(own).ok_or(Built::Ended(Ending::CutShort)))
    }

    fn variant(&self, mutant: usize) -> Arc<Mutex<Variant>> {
        let unbuilt = || {
            let kept = HardLinks::new(&self.kept_dir, self.made.fetch_add(1, Relaxed));
            Arc::new(Variant { mutant, kept, binaries: HashMap::new(), rejection: None }.into())
        };
        Arc::clone(self.variants.lock().unwrap_or_else(PoisonError::into_inner).of(mutant, unbuilt))
    }

    /// Builds the binary at that place in the suite, if the variant does not have it yet.
    fn build(
        &self,
        variant: &mut Variant,
        wanted: usize,
        limit_kind: LimitKind,
        job_lock: &JobLock,
    ) -> Result<Option<Built>> {
        if variant.rejection.is_some() || variant.binaries.contains_key(&wanted) {
            return Ok(variant.rejection.clone().map(Built::Rejected));
        }
        let doctests = self.binaries[wanted].harness.is_doctest();
        let runs_early = self.runs_early[self.plan.mutants[variant.mutant].file];
        let all_at_once = (self.needs_examples || runs_early) && !doctests;
        let missing = |place: &usize| {
            let binary = &self.binaries[*place];
            let in_stage = match variant.binaries.is_empty() && !all_at_once {
                true => binary.selector == self.binaries[wanted].selector,
                false => binary.harness.is_doctest() == doctests,
            };
            in_stage && !variant.binaries.contains_key(place)
        };
        let places: Vec<_> = (0..self.binaries.len()).filter(missing).collect();
        let mut selector: Vec<_> =
            places.iter().flat_map(|place| self.binaries[*place].selector.clone()).collect();
        selector.sort();
        selector.dedup();
        if all_at_once {
            selector = vec!["--no-run".into()];
        }

        let edit = self.plan.edit(variant.mutant);
        let texts = Texts::from([(edit.path.clone(), keeping_lines(edit).into())]);
        let limit = LongestBuild::kept_in(&self.builder.side).limit(limit_kind);
        let builder = Builder { timeout: Some(limit), ..self.builder.clone() };
        let (workspace, sources) = &mut *self.site.lock().unwrap_or_else(PoisonError::into_inner);
        let _guard = self.disturbs.then(|| job_lock.take(true));
        workspace.reset()?;
        let built = sources.with(workspace, &texts, |supervisor| {
            let build = builder.build(supervisor, &selector)?;
            if !build.report.compiled {
                variant.rejection = build.report.blames_the_code().then(|| build.report.failure());
                return Ok(Some(failure_of(&build, limit)));
            }
            variant.kept.keep_companions(&build.report)?;
            let rebuilt = doctests.then(|| builder.suite(supervisor, &build)).transpose()?;
            for place in places {
                let mut binary = counterpart(&self.binaries[place], rebuilt.as_ref());
                binary.iter_mut().try_for_each(|binary| variant.kept.keep_binary(binary))?;
                variant.binaries.insert(place, binary);
            }
            Ok(None)
        });
        self.base.companions().install().and(workspace.reset()).and(built)
    }
}

/// Whether the build has examples, and a string in any of these `files` names their folder.
pub fn may_run_examples(report: &BuildMessages, root: &Path, files: &[PathBuf]) -> bool {
    let names_them = |line: &str| {
        let mut strings = line.split('"').skip(1).step_by(2);
        strings.any(|string| string.contains("examples"))
    };
    let sources = files.iter().filter(|file| file.extension() == Some("rs".as_ref()));
    let mut texts = sources.filter_map(|file| fs::read_to_string(root.join(file)).ok());
    report.artifacts.iter().any(|artifact| artifact.target.table() == "example")
        && texts.any(|text| text.lines().any(names_them))
}

/// A test binary is rebuilt under its old name; a doctest has to be found again.
fn counterpart(binary: &Binary, doctests: Option<&Suite>) -> Option<Binary> {
    let Some(suite) = doctests else { return Some(binary.clone()) };
    Some(suite.binaries[suite.place(&binary.tests[0])?.0].clone())
}

/// The mutated text, with blank lines for those that it removed: a doctest is named by its line.
fn keeping_lines(FileEdit { pristine, mut mutated, .. }: FileEdit) -> Vec<u8> {
    let lines = |text: &[u8]| memchr::memchr_iter(b'\n', text).count();
    let lost = lines(&pristine).saturating_sub(lines(&mutated));
    let head = pristine.iter().zip(&mutated).take_while(|(old, new)| old == new).count();
    let tails = pristine[head..].iter().rev().zip(mutated[head..].iter().rev());
    let end = mutated.len() - tails.take_while(|(old, new)| old == new).count();
    let at = memchr::memchr(b'\n', &mutated[end..]).map_or(mutated.len(), |at| end + at + 1);
    mutated.splice(at..at, vec![b'\n'; lost]);
    mutated
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_after_a_shortened_body_keep_their_numbers() {
        let pristine = b"const fn f() -> u8 {\n    1\n        + 2\n}\n/// doc\n".to_vec();
        let mutated = b"const fn f() -> u8 { 0 }\n/// doc\n".to_vec();
        let kept = keeping_lines(FileEdit { path: "a.rs".into(), pristine, mutated });
        assert_eq!(kept, b"const fn f() -> u8 { 0 }\n\n\n\n/// doc\n");
    }
}
