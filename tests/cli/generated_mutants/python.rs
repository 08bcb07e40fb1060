//! Which mutants Python gets. None of this needs Python itself.

use crate::support::{Project, Ran};

const TESTS: (&str, &str) = ("tests/test_it.py", "def test_it():\n    assert 1 + 1\n");

fn project(files: &[(&str, &str)]) -> Project {
    Project::with(&[&[("setup.py", "setup(version=1 + 1)\n"), TESTS], files].concat())
}

/// Each as `FILE:LINE  DESCRIPTION`.
fn listed(project: &Project, args: &[&str]) -> Vec<String> {
    let ran = project.truekill(&[&["list", "--generated"], args].concat()).exits(0);
    let words = |line: &str| Vec::from_iter(line.split_whitespace().skip(1)).join(" ");
    ran.stdout.lines().map(words).collect()
}

const SAMPLE: &str = include_str!("fixtures/sample.py.txt");

#[test]
fn python_gets_each_family_and_no_noise() {
    let project = project(&[("shop.py", SAMPLE)]);
    let (usual, all) = (listed(&project, &[]), listed(&project, &["--include-noise"]));
    let noise = Vec::from_iter(all.into_iter().filter(|mutant| !usual.contains(mutant)));
    insta::assert_snapshot!(format!("{}\n\nnoise:\n{}", usual.join("\n"), noise.join("\n")));
}

#[test]
fn a_python_file_with_a_bom_and_crlf_has_the_same_names_and_patches_that_apply() {
    let clean = project(&[("shop.py", SAMPLE)]).truekill(&["list", "--generated"]).stdout;
    let project = project(&[("shop.py", &format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n")))]);
    assert_eq!(project.truekill(&["list", "--generated"]).stdout, clean);
    let body = clean.split_whitespace().find(|word| word.starts_with("total-body")).unwrap();
    let patch = project.outside("mutant.patch");
    std::fs::write(&patch, project.truekill(&["show", body]).exits(0).stdout).unwrap();
    Ran::of(project.program("git").arg("apply").arg(patch)).exits(0);
    assert!(project.read("shop.py").contains("Adds up.\"\"\"\r\n    return 0\r\n"));
}

#[test]
fn what_mutmut_was_told_holds() {
    let code = "a = 1  # pragma: no mutate\nif a:  # pragma: no mutate block\n    b = 2\n\
                # pragma: no mutate start\nc = 3\n# pragma: no mutate end\nd = 4  # truekill: skip\ne = 5\n";
    let files = [("pkg/a.py", code), ("pkg/deep/gen_b.py", "b = 1\n"), ("other.py", "c = 1\n")];
    let configs = [
        (
            "pyproject.toml",
            "[tool.mutmut]\nsource_paths = ['pkg/']\ndo_not_mutate = ['*gen_*.py']\n",
        ),
        ("setup.cfg", "[mutmut]\npaths_to_mutate=pkg/\ndo_not_mutate =\n    pkg/deep/*\n"),
    ];
    for config in configs {
        let project = project(&[&files[..], &[config]].concat());
        project.write("mutants/mutmut-stats.json", "{}").write("mutants/pkg/a.py", code);
        project.truekill(&["list"]).exits(0).prints("replace 5 with 6");
        assert_eq!(listed(&project, &[]), ["pkg/a.py:8 replace 5 with 6"], "{}", config.0);
    }
}

#[test]
fn a_python_file_that_does_not_parse_is_named_with_its_line() {
    let project = project(&[
        ("good.py", "a = 1\nlazy import b\nclass C[T = int]: ...\n"),
        ("bad.py", "a = 1\nb = )\n"),
    ]);
    project.truekill(&["list", "--generated"]).exits(0).prints("good.py:1").says("bad.py:2:");
}
