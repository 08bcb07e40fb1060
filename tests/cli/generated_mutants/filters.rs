//! Choosing among the mutants, by flags and by both tools' config files.

use super::{each, files, library, listed};
use crate::support::{Project, Ran};

fn three_files() -> Project {
    let project = library("mod net; mod text;\nfn top(a: u8) -> u8 { pad(a + 2) }\n");
    project.write("src/net/mod.rs", "fn send() -> Result<(), E> { go() }\n");
    project.write("src/text.rs", "fn empty() -> bool { go() }\n");
    project
}

#[test]
fn files_are_chosen_by_glob_or_by_a_path_from_here() {
    let project = three_files();
    assert_eq!(files(&project, &["--file", "net"]), ["src/net/mod.rs"]);
    assert_eq!(files(&project, &["--file", "src/*.rs", "--exclude", "lib.rs"]), ["src/text.rs"]);
    let mut from_inside = project.command(&["list", "--json", "--file", "../text.rs"]);
    let document = Ran::of(from_inside.current_dir(project.path("src/net"))).exits(0).json();
    assert_eq!(document["mutants"][0]["file"], "src/text.rs");
}

#[test]
fn patterns_match_the_description_or_the_name() {
    let project = three_files();
    let args = ["--re", r"^src/text.rs:1:22: replace empty", "--exclude-re", "false$"];
    assert_eq!(each("description", &project, &args), ["replace empty -> bool with true"]);
    assert_eq!(
        each("description", &project, &["--re", "^top-literal"]),
        ["replace 2 with 3 in top"]
    );
}

#[test]
fn the_config_chooses_and_flags_override_it() {
    let project = three_files();
    project.write("truekill.toml", "[generated]\nfamilies = ['Literal']\nexclude = ['net']\n");
    assert_eq!(files(&project, &[]), ["src/lib.rs"]);
    assert_eq!(files(&project, &["--family", "body"]), ["src/lib.rs", "src/text.rs"]);
}

#[test]
fn the_settings_of_cargo_mutants_are_honoured() {
    let project = three_files();
    let settings = "\u{feff}exclude_globs = ['text.rs']\r\nexclude_re = ['replace top -> u8 with 1']\r\n\
                    skip_calls = ['pad']\r\nerror_values = ['E::Bad']\r\ntimeout_multiplier = 2.0\r\n";
    project.write(".cargo/mutants.toml", settings);
    let expected = [
        "replace top -> u8 with 0",
        "replace send -> Result<(), E> with Ok(())",
        "replace send -> Result<(), E> with Err(E::Bad)",
    ];
    assert_eq!(each("description", &project, &[]), expected);
    project.write(".cargo/mutants.toml", "examine_globs = ['src/text.rs']\nexamine_re = ['true']");
    assert_eq!(each("description", &project, &[]), ["replace empty -> bool with true"]);
    project.write(".cargo/mutants.toml", "\nexclude_re = 7");
    project.truekill(&["list"]).exits(1).says(".cargo/mutants.toml").says("line 2");
}

#[test]
fn a_mistyped_filter_is_an_error_and_not_an_empty_list() {
    let project = three_files();
    let refused = |args: &[&str]| project.truekill(&[&["list"], args].concat()).exits(1);
    refused(&["--family", "boundry"]).says("Did you mean `boundary`?");
    refused(&["--file", "src/txet.rs"]).says("Did you mean `src/text.rs`?");
    refused(&["-p", "subjcet"]).says("Did you mean `subject`?");
    refused(&["--exclude", "a["]).says("`a[` is no glob");
    refused(&["--re", "("]).says("unclosed group");
    Project::shell().truekill(&["list", "--generated"]).exits(1).says("projects only");
}

#[test]
fn list_shows_generated_mutants_until_there_is_a_named_one() {
    let project = library("fn f() -> bool { go() }\n");
    project.truekill(&["list"]).exits(0).prints("src/lib.rs:1  replace f -> bool with true");
    project.mutant("own", "", "src/lib.rs", "fn f() -> bool { go() }", "fn f() {}");
    let count = |args: &[&str]| project.truekill(args).exits(0).stdout.lines().count();
    assert_eq!((count(&["list"]), count(&["list", "--named", "--generated"])), (1, 3));
    assert_eq!(listed(&project, &[]).len(), 2);
}
