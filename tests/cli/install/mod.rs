//! What comes with the program: `cargo truekill`, completions, man pages and schemas.

use std::fs;
use std::path::Path;

use crate::support::{Project, Ran};

#[test]
fn cargo_runs_it_as_a_subcommand_and_passes_on_its_exit_code() {
    let project = Project::shell();
    let installed = Path::new(env!("CARGO_BIN_EXE_cargo-truekill")).parent().unwrap();
    let path = format!("{}:{}", installed.display(), std::env::var("PATH").unwrap());
    let cargo = |args: &[&str]| {
        Ran::of(project.program(env!("CARGO")).env("PATH", &path).arg("truekill").args(args))
    };
    assert_eq!(cargo(&["rate", "-n", "2", "--json"]).exits(0).json()["rows"][0]["runs"], 2);
    cargo(&["rate", "-n", "1", "--", "false"]).exits(2);
}

#[test]
fn each_shell_gets_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Project::bare_directory().truekill(&["completions", shell]).exits(0);
        script.prints("rehearse").prints("max-passes");
    }
}

#[test]
fn there_is_a_man_page_for_the_program_and_one_for_each_command() {
    let project = Project::bare_directory();
    project.truekill(&["man"]).exits(0).prints(".TH truekill 1").prints(r"truekill\-score(1)");
    project.truekill(&["man", "--out", "man1"]).exits(0);
    assert!(project.read("man1/truekill-score.1").contains(r"max\-passes"));
}

#[test]
fn a_schema_names_its_document_and_requires_its_fields() {
    let project = Project::bare_directory();
    let score = project.truekill(&["schema", "score"]).exits(0).json();
    assert_eq!(score["properties"]["schema"]["const"], "truekill/score/1");
    assert!(score["required"].as_array().unwrap().contains(&"rows".into()));
    let names = project.truekill(&["schema"]).exits(0).prints("config\n").stdout;
    project.truekill(&["schema", "--out", "all"]).exits(0);
    assert_eq!(fs::read_dir(project.path("all")).unwrap().count(), names.lines().count());
    project.truekill(&["schema", "scroe"]).exits(1).says("score");
}
