//! A throwaway repository for unit tests.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{LOCATING_VARIABLES, Repo};

pub struct Fixture {
    _outer: tempfile::TempDir,
    pub root: PathBuf,
}

impl Fixture {
    /// A repository with these files committed.
    pub fn with(files: &[(&str, &str)]) -> Self {
        Self::of_kind(&[], files)
    }

    pub fn of_kind(init_flags: &[&str], files: &[(&str, &str)]) -> Self {
        let fixture = Self::without_git(files);
        fixture.git(&[&["init", "-q", "-b", "main"], init_flags].concat());
        fixture.commit();
        fixture
    }

    /// The files and an empty git dir, which costs no process.
    pub fn without_git(files: &[(&str, &str)]) -> Self {
        let outer = tempfile::tempdir().unwrap();
        let root = outer.path().canonicalize().unwrap().join("project");
        fs::create_dir_all(root.join(".git")).unwrap();
        let fixture = Self { _outer: outer, root };
        for (path, text) in files {
            fixture.write(path, text);
        }
        fixture
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn repo(&self) -> Repo {
        Repo::rooted_at(&self.root).unwrap()
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn commit(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "A change"]);
    }

    pub fn add_submodule(&self, other: &Self, path: &str) {
        let url = other.root.to_str().unwrap();
        self.git(&["-c", "protocol.file.allow=always", "submodule", "-q", "add", url, path]);
        self.commit();
    }

    pub fn git(&self, args: &[&str]) -> String {
        git_in(&self.root, args)
    }
}

/// Runs git, which must succeed, and returns its trimmed stdout.
pub fn git_in(dir: &Path, args: &[&str]) -> String {
    let mut git = Command::new("git");
    for name in LOCATING_VARIABLES {
        git.env_remove(name);
    }
    git.current_dir(dir).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]);
    let output = git.args(args).output().unwrap();
    assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
}
