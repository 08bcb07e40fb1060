//! Following the module tree, as the compiler does.

use std::os::unix::fs::symlink;

use super::{files, library, manifest};
use crate::support::{Project, Ran};

const CODE: &str = "fn f() { g() }\n";

#[test]
fn modules_are_found_by_every_rule_and_stray_files_are_not() {
    let project = library(
        r#"mod plain; mod folder; mod r#type;
        #[path = "odd/name.rs"] mod renamed;
        mod inline { mod deep; }
        #[path = "elsewhere"] mod moved { mod there; }
        #[cfg_attr(unix, path = "unix.rs")] #[cfg_attr(windows, path = "windows.rs")] mod system;
        #[cfg(feature = "gone")] mod missing;
        #[cfg(test)] mod tests;
        cfg_if::cfg_if! { if #[cfg(unix)] { mod first; } else { mod second; } }
        include!("included.rs");"#,
    );
    let plain =
        r#"mod child; #[path = "beside.rs"] mod a; mod inner { #[path = "far.rs"] mod b; }"#;
    project.write("src/plain.rs", plain).write("src/folder/mod.rs", "mod child;");
    project.write("src/odd/name.rs", "mod sibling;");
    let found = "beside bin/tool elsewhere/there first folder/child included inline/deep odd/sibling \
                 plain/child plain/inner/far second type unix windows";
    let path = |name| format!("src/{name}.rs");
    for name in
        found.split(' ').chain(["stray", "tests", "../tests/a", "../examples/a", "../build"])
    {
        project.write(&path(name), CODE);
    }
    assert_eq!(files(&project, &[]), found.split(' ').map(path).collect::<Vec<_>>());
    assert_eq!(project.truekill(&["list"]).stderr, "");
    assert!(!project.path("Cargo.lock").exists() && !project.path("target").exists());
}

#[test]
fn a_module_that_cannot_be_used_is_named_and_the_rest_go_on() {
    let project =
        library("mod broken; mod missing; mod latin; mod outside; mod cycle;\nfn f() { g() }");
    project.write("src/broken.rs", "\nfn f( {").write("src/latin.rs", b"// caf\xe9\n");
    project.write("src/cycle.rs", "#[path = \"lib.rs\"] mod again;");
    std::fs::write(project.outside("outside.rs"), CODE).unwrap();
    symlink(project.outside("outside.rs"), project.path("src/outside.rs")).unwrap();
    assert_eq!(files(&project, &[]), ["src/lib.rs"]);
    let ran = project.truekill(&["list"]).says("src/broken.rs:2:").says("src/missing.rs");
    ran.says("cannot read src/latin.rs").says("src/outside.rs lies outside the repository");
}

#[test]
fn a_workspace_may_lie_below_the_root_and_packages_choose_among_its_members() {
    let project = Project::with(&[
        ("rust/Cargo.toml", "[workspace]\nmembers = ['a', 'b']\nresolver = '2'"),
        ("rust/a/Cargo.toml", &manifest("a", 2018, "[lib]\npath = 'own.rs'")),
        ("rust/a/own.rs", CODE),
        ("rust/b/Cargo.toml", &manifest("b", 2021, "")),
        ("rust/b/src/main.rs", CODE),
    ]);
    let args = ["--manifest-path", "rust/Cargo.toml", "-p", "b"];
    assert_eq!(files(&project, &args[..2]), ["rust/a/own.rs", "rust/b/src/main.rs"]);
    assert_eq!(files(&project, &args), ["rust/b/src/main.rs"]);
    let from_a_member = Ran::of(project.command(&["list"]).current_dir(project.path("rust/a")));
    from_a_member.exits(0).prints("rust/a/own.rs:1").prints("rust/b/src/main.rs:1");
}
