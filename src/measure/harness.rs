//! The files that decide which tests run, though their paths do not mark them as tests.

use std::path::{Path, PathBuf};

use super::changes::is_test_file;
use crate::config;

/// Words of a test command, and how the names of the files with that runner's settings begin.
const SETTINGS: [(&[&str], &[&str]); 7] = [
    (&["pytest", "tox"], &["pytest.", ".pytest.", "pyproject.toml", "setup.cfg", "tox.ini"]),
    (
        &["npm", "npx", "yarn", "pnpm", "jest", "vitest", "mocha"],
        &["package.json", "jest.config.", "vitest.config.", "vite.config.", ".mocharc."],
    ),
    (&["rspec"], &[".rspec"]),
    (&["mix"], &["mix.exs"]),
    (&["make"], &["Makefile", "makefile", "GNUmakefile"]),
    (&["ctest"], &["CMakeLists.txt"]),
    (&["nextest"], &["nextest.toml"]),
];

pub struct Harness {
    /// The words of the test command, any of which may be a path.
    words: Vec<PathBuf>,
    /// Code under test, which a command may name too, as `cc lib.c check.c` does.
    targets: Vec<PathBuf>,
}

impl Harness {
    pub fn new(command: &str, targets: Vec<PathBuf>) -> Self {
        let words = command.split(|c: char| c.is_whitespace() || ";&|()<>='\"".contains(c));
        let words = words.map(|word| word.trim_start_matches("./").into()).collect();
        Self { words, targets }
    }

    /// Whether a change to this file, counted from the root, may switch any test off.
    pub fn is_changed_by(&self, path: &Path, is_new: bool) -> bool {
        if path == Path::new(config::FILE_NAME) {
            return !is_new;
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let runs = |program: &&str| self.words.iter().any(|word| word.ends_with(program));
        let is_settings = SETTINGS.iter().any(|(programs, files)| {
            programs.iter().any(runs) && files.iter().any(|file| name.starts_with(file))
        });
        let is_among = |paths: &[PathBuf]| paths.iter().any(|other| other == path);
        // A file of tests bears only on the tests that it holds.
        is_settings || (is_among(&self.words) && !is_among(&self.targets) && !is_test_file(path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_commands_own_scripts_and_settings_are_its_harness() {
        for (command, path, is_harness) in [
            ("sh -c './ci/check.sh; true'", "ci/check.sh", true),
            ("cc lib.c check.c && ./a.out", "check.c", true),
            ("cc lib.c check.c && ./a.out", "lib.c", false),
            (".venv/bin/pytest", "pytest.ini", true),
            ("npm test", "web/jest.config.ts", true),
            ("cargo test", "package.json", false),
            ("make test", "README.md", false),
        ] {
            let harness = Harness::new(command, vec!["lib.c".into()]);
            assert_eq!(harness.is_changed_by(Path::new(path), false), is_harness, "{path}");
        }
    }
}
