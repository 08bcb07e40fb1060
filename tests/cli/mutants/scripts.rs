//! Script mutants.

use super::{LIMIT, as_git_applies, limit};
use crate::support::{Project, Ran};

const APPEND: &str = "#!/bin/sh\n# Expect: survived\necho more >> \"$1\"\n";

#[test]
fn a_script_edits_a_copy_of_its_target() {
    let project = limit();
    project.write("mutants/m.sh", format!("{APPEND}# Target: src/limit.rs\n"));
    assert_eq!(as_git_applies(&project, "m", "src/limit.rs"), format!("{LIMIT}more\n").as_bytes());
    let document = project.truekill(&["check", "--json"]).exits(0).json();
    assert_eq!(document["mutants"][0]["expected"], "survived");
    assert_eq!(project.read("src/limit.rs"), LIMIT);
}

#[test]
fn the_target_comes_from_the_header_the_flag_the_config_or_the_variable() {
    let project = Project::with(&["header", "flag", "config", "variable"].map(|file| (file, "")));
    project.write_executable("mutants/m", APPEND);
    project.truekill(&["check"]).exits(1).says("the script mutants/m has no target");
    let target = |flags: &[&str]| {
        let mut show = project.command(&["show", "m", "--json"]);
        Ran::of(show.args(flags).env("TARGET", "variable")).exits(0).json()["file"].clone()
    };
    assert_eq!(target(&[]), "variable");
    project.write("truekill.toml", "target = 'config'");
    assert_eq!(target(&[]), "config");
    assert_eq!(target(&["--target", "flag"]), "flag");
    project.write("mutants/m", format!("{APPEND}# target: header\n"));
    assert_eq!(target(&["--target", "flag"]), "header");
}

#[test]
fn a_script_that_fails_or_changes_nothing_is_not_applied() {
    let project = limit();
    project.write_executable("mutants/fails.sh", "echo x >> \"$1\"; echo no anchor >&2; exit 4");
    project.write_executable("mutants/idle.sh", "true");
    project
        .truekill(&["check", "--target", "src/limit.rs"])
        .exits(2)
        .prints("the script ended with exit 4")
        .prints("| no anchor")
        .prints("identical to the original")
        .prints("0 of 2 mutants");
}

#[test]
#[ignore = "needs python3"]
fn a_python_script_may_import_a_helper_and_keeps_crlf() {
    let project = Project::with(&[("a.txt", "one\r\ntwo\r\n")]);
    let helper = "import sys, pathlib\ndef swap(a, b):\n    p = pathlib.Path(sys.argv[1])\n    \
                  p.write_text(p.read_text().replace(a, b))\n";
    project.write("mutants/common.py", helper);
    project.write("mutants/m.py", "# Target: a.txt\nfrom common import swap\nswap('two', '2')\n");
    project.commit().truekill(&["check"]).exits(0).prints("1 of 1").says("taken for a helper");
    assert_eq!(as_git_applies(&project, "m", "a.txt"), b"one\r\n2\r\n");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}
