//! A throwaway git repository, and truekill run in it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const TRUEKILL: &str = env!("CARGO_BIN_EXE_truekill");

/// A TAP suite of two tests over `lib.sh`. Nothing tests `unused`.
const SHELL_SUITE: &str = r#". ./lib.sh
check() { if [ "$3" = "$4" ]; then echo "ok $1 - $2"; else echo "not ok $1 - $2"; red=1; fi; }
echo 1..2
check 1 adds "$(add 2 3)" 5
check 2 doubles "$(double 4)" 8
exit "${red:-0}"
"#;

pub const SHELL_LIB: &str = "add() { echo $(($1 + $2)); }\n\
                             double() { echo $(($1 * 2)); }\n\
                             unused() { echo 7; }\n";

/// The line of config that lets passes leave something for the test, or for each other.
pub const SHARING: &str = "writable = ['../shared']\n";

pub struct Project {
    /// Holds the work tree, and whatever a test wants to keep outside it.
    outer: TempDir,
    pub root: PathBuf,
}

impl Project {
    /// A directory that is no repository.
    pub fn bare_directory() -> Self {
        let outer = tempfile::tempdir().unwrap();
        let root = outer.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        fs::create_dir(root.with_file_name("shared")).unwrap();
        Self { outer, root }
    }

    /// A repository with no commit.
    pub fn empty() -> Self {
        let project = Self::bare_directory();
        project.git(&["init", "-q", "-b", "main"]);
        project
    }

    /// A repository with these files committed.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self::empty();
        for (path, text) in files {
            project.write(path, text);
        }
        project.commit();
        project
    }

    /// A committed shell library and its suite, which runs in a few milliseconds.
    pub fn shell() -> Self {
        Self::with(&[
            ("lib.sh", SHELL_LIB),
            ("test.sh", SHELL_SUITE),
            ("truekill.toml", "test = \"sh test.sh\"\n"),
        ])
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    /// A path beside the work tree.
    pub fn outside(&self, path: &str) -> PathBuf {
        self.outer.path().join(path)
    }

    /// A path in a folder beside the work tree, which passes can write if it is `SHARING`.
    pub fn shared(&self, path: &str) -> PathBuf {
        self.outside("shared").join(path)
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    pub fn write_executable(&self, path: &str, text: &str) -> &Self {
        self.write(path, text);
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// Writes `mutants/NAME.patch`, which turns the line `old` of `file` into `new`.
    pub fn mutant(&self, name: &str, header: &str, file: &str, old: &str, new: &str) -> &Self {
        let patch = format!("{header}\n--- a/{file}\n+++ b/{file}\n@@\n-{old}\n+{new}\n");
        self.write(&format!("mutants/{name}.patch"), patch)
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn commit(&self) -> &Self {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "A change"]);
        self
    }

    /// Runs git, which must succeed, and returns its trimmed stdout.
    pub fn git(&self, args: &[&str]) -> String {
        let ran = Ran::of(self.program("git").args(args)).exits(0);
        ran.stdout.trim_end().to_owned()
    }

    /// Any program, set to run in the work tree and blind to the developer's own settings.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.root).stdin(Stdio::null());
        for (name, _) in std::env::vars_os() {
            if name.to_str().is_some_and(is_developers_own) {
                command.env_remove(name);
            }
        }
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("GIT_CEILING_DIRECTORIES", self.outer.path());
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test");
            command.env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        // CI also runs some tests as a user who cannot enter the checkout.
        let mut command =
            self.program(std::env::var_os("TRUEKILL_TEST_BINARY").unwrap_or(TRUEKILL.into()));
        command.args(args);
        command
    }

    pub fn truekill(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }
}

fn is_developers_own(variable: &str) -> bool {
    let names = [
        "CARGO_TARGET_DIR",
        "CI",
        "CLICOLOR_FORCE",
        "MUTANTS_DIR",
        "MUTATE_ALLOW_DIRTY_TARGET",
        "PASSES",
        "PYTHONDONTWRITEBYTECODE",
        "TARGET",
    ];
    names.contains(&variable)
        || ["GIT_", "GITHUB_", "NEXTEST"].iter().any(|prefix| variable.starts_with(prefix))
}

/// A finished process.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    fn both(&self) -> String {
        format!("\n--- stdout\n{}\n--- stderr\n{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.both());
        self
    }

    /// Asserts that stdout holds `text`.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "stdout lacks {text:?}{}", self.both());
        self
    }

    /// Asserts that stderr holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "stderr lacks {text:?}{}", self.both());
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}{}", self.both()))
    }
}

/// The row of a score document for this mutant.
#[track_caller]
pub fn row<'a>(document: &'a Value, mutant: &str) -> &'a Value {
    let rows = document["rows"].as_array().unwrap();
    let found = rows.iter().find(|row| row["mutant"] == mutant);
    found.unwrap_or_else(|| panic!("no row for {mutant} in {document:#}"))
}

/// Waits for an event. The limit only turns a hang into a failure.
#[track_caller]
pub fn wait_until(what: &str, mut happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !happened() {
        assert!(start.elapsed() < Duration::from_secs(120), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}
