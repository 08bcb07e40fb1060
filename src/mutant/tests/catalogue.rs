//! Which files of the folder are mutants, and the names that they go by.

use super::*;

const PATCH: &str = "--- a/x\n+++ b/x\n@@\n-a\n+b\n";
const SHELL: &str = "#!/bin/sh\n";

type Files<'a> = &'a [(&'a str, &'a str)];

fn names(mutants: &[Named]) -> String {
    mutants.iter().map(|mutant| &*mutant.name).collect::<Vec<_>>().join(" ")
}

/// The names of the mutants, then the first sentence of each note.
fn listed(root: &TempDir) -> String {
    said(catalogue(root).map(|found| {
        let notes = found.notes.into_iter().map(|note| format!("; {}", said(Err(note))));
        names(&found.mutants) + &notes.collect::<String>()
    }))
}

#[test]
fn patches_and_scripts_are_mutants_and_other_files_are_passed_over() {
    let cases: [(Files, &str); 17] = [
        (&[], ""),
        (&[("m", "")], "m should be the folder of mutants, but is a file"),
        (&[("m/c.diff", PATCH), ("m/b.py", ""), ("m/a/_d.PATCH", PATCH)], "a/_d b c"),
        (&[("m/.a.patch", ""), ("m/#b.patch", ""), ("m/c~*", SHELL), ("m/.d/e.py", "")], ""),
        (&[("m/a.patch.orig", PATCH), ("m/b.md", PATCH), ("m/c.txt", "prose")], ""),
        (&[("m/_a.py", ""), ("m/_b/c.py", ""), ("m/conftest.py", "")], ""),
        (&[("m/a.patch/b.diff", PATCH)], "a.patch/b"),
        (
            &[
                ("m/a*", SHELL),
                ("m/b.sh*", ""),
                ("m/c*", "\x7fELF\n# Expect: x"),
                ("m/d", "\x7fELF"),
            ],
            "a b c",
        ),
        (
            &[
                ("m/a.sh", "# Expect: killed"),
                ("m/b.sh", "# Target: x"),
                ("m/c.sh", "# Killed-by: t"),
            ],
            "a b c",
        ),
        (&[("m/a.sh", "# Why: w")], "; m/a.sh is passed over: it is not executable"),
        (
            &[("m/a.txt", PATCH)],
            "; m/a.txt is passed over: it holds a diff, but its name does not end in .patch or .diff",
        ),
        (
            &[("m/a.rb*", "# Expect: killed")],
            "; m/a.rb is passed over: it has a mutant's headers, but no `#!` line to run it by",
        ),
        (&[("m/a.txt", "# Expect: x")], ""),
        (&[("m/a.py", "# Expect: x")], "m/a.py:1:11: `Expect:` is `killed` or `survived`, not `x`"),
        (&[("m/a.patch", "")], "m/a.patch:1:1: there is no diff here"),
        (&[("m/a.patch", PATCH), ("m/a.py", "")], "m/a.patch and m/a.py are both the mutant `a`"),
        (&[("m/a.py", "import a")], "a"),
    ];
    table(&cases, |files| listed(&tree(files)));

    let root = tree(&[(".hidden/a.patch", PATCH)]);
    assert_eq!(
        names(&Catalogue::read(root.path(), Path::new(".hidden"), None).unwrap().mutants),
        "a"
    );
}

#[test]
fn a_script_without_headers_that_another_uses_is_a_helper() {
    let cases = [
        (("m/lib/h.py", "m/u.py", "  import os, h"), true),
        (("m/lib/h.py", "m/u.py", "from lib.h import f"), true),
        (("m/h.py", "m/u.sh", "python3 \"$dir/h.py\""), true),
        (("m/h.sh*", "m/u.sh", ". ./h.sh"), true),
        (("m/h.py", "m/u.py", "import high # h"), false),
        (("m/h.py", "m/u.py", "print h"), false),
        (("m/h.py", "m/u.py", "edit('src/h.py')"), false),
        (("m/h.py", "m/u.txt", "import h"), false),
        (("m/h.sh*", "m/u.sh", "import h"), false),
        (("m/h.sh*", "m/u.sh", "cat h.sh ./high.sh # ./h.sh"), false),
    ];
    table(&cases, |(helper, user, line)| {
        let listed = listed(&tree(&[(helper, ""), (user, line)]));
        listed.contains(&format!("is passed over: {user} uses it"))
    });
    assert_eq!(listed(&tree(&[("m/h.py", "# Target: x"), ("m/u.py", "import h")])), "h u");
}

#[test]
fn a_file_that_cannot_be_read_is_an_error_only_if_it_may_be_a_mutant() {
    let too_large = |name: &str| format!("m/{name} is larger than the limit of 8 MiB");
    let cases = [
        (("a.patch", ""), too_large("a.patch")),
        (("a.py", ""), too_large("a.py")),
        (("a", SHELL), too_large("a")),
        (("a", "\x7fELF"), too_large("a")),
        (("a.csv", ""), String::new()),
    ];
    table(&cases, |(name, start)| {
        let path = format!("m/{name}");
        let root = tree(&[(&path, start)]);
        let file = fs::File::options().append(true).open(root.path().join(path)).unwrap();
        file.set_len((8 << 20) + 1).unwrap();
        listed(&root)
    });
    table(&[("m/a.patch", "cannot read m/a.patch"), ("m/a.py", "")], |link| {
        let root = tree(&[("m/README.md", "")]);
        std::os::unix::fs::symlink("gone", root.path().join(link)).unwrap();
        listed(&root)
    });
}

#[test]
fn a_mutant_is_selected_once_by_its_name_or_its_file() {
    let root = tree(&[("m/edge.patch", PATCH), ("m/deep/other.patch", PATCH)]);
    let all = catalogue(&root).unwrap().mutants;
    let chosen = |all: &[Named], typed: &str| {
        let typed: Vec<String> = typed.split_whitespace().map(Into::into).collect();
        select(all, &typed).map_or_else(|error| error.to_string(), |chosen| names(&chosen))
    };
    let cases = [
        ("", "deep/other edge"),
        ("edge other.patch ./m/edge.patch", "edge deep/other"),
        ("egde", "there is no mutant named `egde`. Did you mean `edge`?"),
        ("banana", "there is no mutant named `banana`. `truekill list` shows them all."),
    ];
    table(&cases, |typed| chosen(&all, typed));
    assert!(chosen(&[], "a").ends_with("There are none yet: `truekill new` writes one."));
}

#[test]
fn a_new_mutant_needs_a_free_name_that_will_be_read_back() {
    let root = tree(&[("m/Patch.diff", ""), ("m/script.py", ""), ("m/data.csv", "")]);
    let taken =
        |file| format!("REFUSING: m/{file} already exists, and a mutant is never overwritten");
    let path = |typed: &str| {
        let new = new_patch_path(root.path(), Path::new("m"), typed);
        said(new.map(|(name, path)| format!("{name} in {}", path.display())))
    };
    let cases = [
        ("a/b.DIFF", "a/b in m/a/b.patch".to_owned()),
        ("v1.2", "v1.2 in m/v1.2.patch".into()),
        ("data", "data in m/data.patch".into()),
        ("pATCH", taken("Patch.diff")),
        ("script", taken("script.py")),
    ];
    table(&cases, path);
    for typed in ["", "/a", "../a", "a/#b", "-a", "a\tb"] {
        assert_eq!(path(typed), format!("`{typed}` cannot name a mutant"));
    }
}
