//! Generated mutants, built once and run from prebuilt test binaries.

mod building;
mod changes;
mod commands;
mod doctests;
mod elixir;
mod explanations;
mod flakes;
mod go;
mod hangs;
mod isolation;
mod javascript;
mod limits;
mod own_builds;
mod projects;
mod python;
mod rates;
mod reach;
mod unmeasured;

use serde_json::Value;

use crate::support::{Project, Ran};

/// A committed crate `subject` with these files. `manifest` is added to its Cargo.toml.
fn cargo_project(edition: u32, manifest: &str, files: &[(&str, &str)]) -> Project {
    let manifest = format!("[package]\nname = \"subject\"\nedition = \"{edition}\"\n{manifest}");
    let own = [("Cargo.toml", &*manifest), (".gitignore", "/target\nCargo.lock\n")];
    Project::with(&[&own, files].concat())
}

const NO_DOCTESTS: &str = "[lib]\ndoctest = false\n";

struct Scored {
    ran: Ran,
    rows: Vec<Value>,
}

impl Scored {
    /// Scores the mutants of one family.
    #[track_caller]
    fn of(project: &Project, family: &str, args: &[&str]) -> Self {
        let ran = project.truekill(&[&["score", "--json", "--family", family], args].concat());
        Self { rows: ran.json()["rows"].as_array().unwrap().clone(), ran }
    }

    /// The rows of the mutants in this function or constant.
    fn rows_in(&self, item: &str) -> Vec<&Value> {
        let is_in = |row: &&Value| {
            let name = row["mutant"].as_str().unwrap();
            name.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == item)
        };
        self.rows.iter().filter(is_in).collect()
    }

    /// Asserts the verdicts of the item's mutants, without order or repetition.
    #[track_caller]
    fn has(&self, item: &str, verdicts: &[&str]) -> &Self {
        let rows = self.rows_in(item);
        let mut found: Vec<_> = rows.iter().map(|row| row["verdict"].as_str().unwrap()).collect();
        found.sort_unstable();
        found.dedup();
        assert_eq!(found, verdicts, "{item}: {rows:#?}\n{}", self.ran.stderr);
        self
    }

    /// Asserts that each of the item's mutants is killed, by a test whose name holds `killer`.
    #[track_caller]
    fn killed(&self, item: &str, killer: &str) -> &Self {
        for row in self.has(item, &["killed"]).rows_in(item) {
            assert!(row["killed_by"].to_string().contains(killer), "{item}: {row:#}");
        }
        self
    }
}
