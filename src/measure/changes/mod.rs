//! What a diff means for a score: which lines changed, and which tests it may have weakened.

mod change;
mod fit;
mod unmutated;

use std::cell::{LazyCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use memchr::memmem;
use regex::bytes::Regex;

use super::harness::Harness;
use crate::model::{TestId, sha256_hex};
use crate::mutant::changed_files;
use crate::repo::Repo;

pub use change::Change;
pub use unmutated::unmutated;

const TEST_FOLDERS: [&str; 11] = [
    "t",
    "test",
    "tests",
    "spec",
    "specs",
    "testdata",
    "fixtures",
    "e2e",
    "__tests__",
    "__mocks__",
    "__snapshots__",
];
const TEST_WORDS: [&str; 4] = ["test", "tests", "spec", "conftest"];
/// No test is defined in a file larger than this.
const LARGEST_SOURCE: u64 = 4 << 20;

static DEFINES_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    let definition = r#"(?m-u)#\[(\w+::)?test|@Test|def test|func Test|^\s*(test|it)\s*[("']"#;
    Regex::new(definition).expect("the pattern is valid")
});

#[derive(Clone, Debug)]
pub enum DiffSource {
    Since(String),
    /// A diff, and the folder that the user is in, from the root.
    Given(Vec<u8>, PathBuf),
}

type Texts = Vec<(PathBuf, Vec<u8>)>;

pub struct Changes {
    repo: Repo,
    /// The merge base, or a hash of the diff that was given.
    pub since: String,
    pub files: Vec<Change>,
    /// The changed files that hold tests or serve them, deleted ones too.
    tests: BTreeSet<PathBuf>,
    /// A change that no test can be named for: the harness, or a helper or fixture of the tests.
    pub reaches_every_test: bool,
    pub removes_a_test: bool,
    /// A file that holds or serves tests has lost a line.
    pub removes_test_lines: bool,
    /// The files that may define a test.
    texts: LazyCell<Texts, Box<dyn FnOnce() -> Texts>>,
    weakened: RefCell<HashMap<TestId, bool>>,
}

impl Changes {
    /// `known` are the tests known by name, which tell a file of tests from one of helpers.
    pub fn read(
        repo: &Repo,
        source: &DiffSource,
        known: &[TestId],
        harness: &Harness,
    ) -> Result<Self> {
        let parse = |diff: &[u8]| changed_files(diff).context("cannot read the diff");
        let (since, files) = match source {
            DiffSource::Since(revision) => {
                let base = repo.merge_base(revision)?;
                (base.clone(), parse(&repo.diff_since(&base)?)?)
            }
            DiffSource::Given(diff, here) => {
                (format!("diff {:.12}", sha256_hex(diff)), fit::fit(repo, here, &parse(diff)?)?)
            }
        };
        let files: Vec<_> = files.into_iter().map(|file| Change::of(repo, file)).collect();
        let text = |path: &Path| read(repo, path);
        let removes_a_test = removed(files.iter()).any(|line| DEFINES_TESTS.is_match(line));
        let mut tests = BTreeSet::new();
        let mut reaches_every_test = false;
        for file in &files {
            for path in file.old.iter().chain(&file.new) {
                if is_test_file(path) {
                    let holds_tests = text(path).map_or(has_test_name(path), |text| {
                        DEFINES_TESTS.is_match(&text) || known.iter().any(|t| names(&text, t))
                    });
                    // A new helper changes nothing for the tests that did not change with it.
                    reaches_every_test |= !holds_tests && file.old.is_some();
                    tests.insert(path.clone());
                } else if is_rust(path)
                    && (removes_a_test
                        || text(path).is_some_and(|t| changes_inline_tests(&t, file)))
                {
                    tests.insert(path.clone());
                }
                reaches_every_test |= harness.is_changed_by(path, file.old.is_none());
            }
        }
        let is_test = |file: &&Change| file.paths().any(|path| tests.contains(path));
        let removes_test_lines = removed(files.iter().filter(is_test)).next().is_some();
        let own = repo.clone();
        let texts = LazyCell::new(Box::new(move || test_texts(&own)) as Box<_>);
        let weakened = RefCell::default();
        Ok(Self {
            repo: repo.clone(),
            since,
            files,
            tests,
            reaches_every_test,
            removes_a_test,
            removes_test_lines,
            texts,
            weakened,
        })
    }

    fn text(&self, path: &Path) -> Option<Vec<u8>> {
        read(&self.repo, path)
    }

    pub fn touches(&self, path: &Path) -> bool {
        self.files.iter().any(|file| file.old.iter().chain(&file.new).any(|side| side == path))
    }

    /// Whether any test may have become weaker.
    pub fn touches_tests(&self) -> bool {
        self.reaches_every_test || !self.tests.is_empty()
    }

    /// Whether this test may have become weaker. It is safe only if it is found, and only in files
    /// that did not change.
    pub fn may_weaken(&self, test: &TestId) -> bool {
        if self.reaches_every_test || self.tests.is_empty() {
            return self.reaches_every_test;
        }
        *self.weakened.borrow_mut().entry(test.clone()).or_insert_with(|| {
            let cites = |path: &Path| {
                let path = path.to_string_lossy();
                test.group.contains(&*path) || test.name.contains(&*path)
            };
            if self.tests.iter().any(|path| cites(path)) {
                return true;
            }
            let homes = self.texts.iter().filter(|(path, text)| cites(path) || names(text, test));
            let mut homes = homes.peekable();
            homes.peek().is_none() || homes.any(|(path, _)| self.tests.contains(path))
        })
    }
}

fn removed<'a>(files: impl Iterator<Item = &'a Change>) -> impl Iterator<Item = &'a Vec<u8>> {
    files.flat_map(|file| &file.edits).flat_map(|edit| &edit.removed)
}

/// A working file as git sees it, which for a link is where it points.
fn read(repo: &Repo, path: &Path) -> Option<Vec<u8>> {
    let file = repo.root().join(path);
    let target = fs::read_link(&file).map(|target| target.into_os_string().into_encoded_bytes());
    target.or_else(|_| fs::read(file)).ok()
}

/// Whether a file is there for the tests alone, going by its path.
pub fn is_test_file(path: &Path) -> bool {
    let folders = path.parent().into_iter().flatten().map(|part| part.to_string_lossy());
    has_test_name(path)
        || folders.into_iter().any(|folder| TEST_FOLDERS.contains(&&*folder.to_lowercase()))
}

fn has_test_name(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    path.extension().is_some_and(|extension| extension == "t" || extension == "bats")
        || stem.ends_with("Test")
        || stem.ends_with("Tests")
        || stem.split(['_', '.', '-']).any(|word| TEST_WORDS.contains(&word))
}

fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}

/// Rust keeps tests beside the code: in a module at its end, and in doc comments.
fn changes_inline_tests(text: &[u8], file: &Change) -> bool {
    let lines: Vec<&[u8]> = text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).collect();
    let opens_tests = |at: &usize| {
        let declared_elsewhere = lines.get(at + 1).is_some_and(|next| next.ends_with(b";"));
        lines[*at] == b"#[test]" || (lines[*at] == b"#[cfg(test)]" && !declared_elsewhere)
    };
    let tests_from = (0..lines.len()).find(opens_tests).unwrap_or(usize::MAX);
    let in_doctest = |at: usize| {
        let is_doc = |line: &&&[u8]| line.starts_with(b"///") || line.starts_with(b"//!");
        let above = lines.iter().take(at + 1).rev().take_while(is_doc);
        above.filter(|line| memmem::find(line, b"```").is_some()).count() % 2 == 1
    };
    let changed =
        file.edits.iter().flat_map(|edit| edit.lines()).map(|line| line.saturating_sub(1) as usize);
    changed.into_iter().any(|at| at >= tests_from || in_doctest(at))
}

/// Whether the text holds the part of the test's name that its author typed.
fn names(text: &[u8], test: &TestId) -> bool {
    let name = test.name.split(['[', '(']).next().unwrap_or_default();
    let name = name.rsplit("::").next().unwrap_or(name).trim();
    let name = name.strip_prefix("test ").unwrap_or(name);
    let is_word = |byte: Option<&u8>| byte.is_some_and(|b| b.is_ascii_alphanumeric() || *b == b'_');
    !name.is_empty()
        && memmem::find_iter(text, name).any(|at| {
            !is_word(at.checked_sub(1).map(|at| &text[at])) && !is_word(text.get(at + name.len()))
        })
}

/// A file that cannot be listed or read leaves its tests unfound, and so suspect.
fn test_texts(repo: &Repo) -> Texts {
    let (files, _) = repo.files().unwrap_or_default();
    let read = |path: PathBuf| {
        let full = repo.root().join(&path);
        fs::metadata(&full).ok().filter(|file| file.is_file() && file.len() <= LARGEST_SOURCE)?;
        Some((path, fs::read(full).ok()?))
    };
    files.into_iter().filter(|path| is_test_file(path) || is_rust(path)).filter_map(read).collect()
}
