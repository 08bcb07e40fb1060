//! Mutants that cannot be switched, and are compiled as their patches would be.

use super::{NO_DOCTESTS, Scored, cargo_project};
use crate::support::Project;

const LIMIT: &str =
    "pub const LIMIT: u32 = 6 + 4;\n#[test] fn checks() { assert_eq!(LIMIT, 10) }\n";

#[test]
fn what_other_files_hold_makes_no_mutant_unviable() {
    let lib = format!("mod other;\npub const fn outer() -> u32 {{ other::inner() + 1 }}\n{LIMIT}");
    let other = "pub const fn inner() -> u32 { 4 + 8 }\n\
                 #[allow(overflowing_literals)] pub fn wraps() -> u8 { 256 }\n";
    let files = [("src/lib.rs", &*lib), ("src/other.rs", other)];
    Scored::of(&cargo_project(2021, NO_DOCTESTS, &files), "binary", &[]).killed("LIMIT", "checks");
}

#[test]
fn a_private_constant_is_switched_where_it_is_used_if_it_can_be() {
    let lib = "mod child;
        const CHECKED: u32 = 6 + 4;
        const UNREACHED: std::time::Duration = std::time::Duration::from_secs(6 + 4);
        const NEGATIVE: u8 = 4 + 6;
        const PROMOTED: u32 = 6 + 4;
        const IN_CHILD: u32 = 6 + 4;
        const IN_MACRO: usize = 6 + 4;
        macro_rules! zeros { ($n:expr) => { [0u8; $n] } }
        pub fn unreached() -> (std::time::Duration, u8) { (UNREACHED, NEGATIVE) }
        fn promoted() -> &'static u32 { &PROMOTED }
        #[test] fn checks() { assert_eq!((CHECKED, *promoted(), zeros!(IN_MACRO).len()), (10, 10, 10)) }";
    let child = "use super::*;\n#[test] fn in_child() { assert_eq!(IN_CHILD, 10) }";
    let project = cargo_project(2021, NO_DOCTESTS, &[("src/lib.rs", lib), ("src/child.rs", child)]);
    let scored = Scored::of(&project, "binary", &["--re", "with -"]);
    // A mutant with a build of its own is never `uncovered`.
    scored.has("UNREACHED", &["uncovered"]).has("NEGATIVE", &["unviable"]);
    scored.killed("CHECKED", "checks").killed("PROMOTED", "checks").killed("IN_MACRO", "checks");
    scored.killed("IN_CHILD", "in_child");
}

#[test]
fn a_constant_that_loops_for_ever_is_unviable() {
    let count = "{ let mut i = 0; while i < 4 { i += 1; } i }";
    let lib = format!(
        "pub const INLINE: u32 = {count};\n\
         const fn called() -> u32 {count}\n\
         pub static CALLER: u32 = called();\n\
         pub fn local() -> u32 {{ const N: u32 = {count}; N }}\n\
         #[test] fn checks() {{ assert_eq!(INLINE + CALLER + local(), 12) }}\n"
    );
    let project = cargo_project(2021, NO_DOCTESTS, &[("src/lib.rs", &lib)]);
    Scored::of(&project, "assignment", &["--re", r"with \*="])
        .has("INLINE", &["unviable"])
        .has("called", &["unviable"])
        .has("local", &["unviable"]);
}

#[test]
fn a_build_that_fails_by_chance_is_made_again() {
    let project = cargo_project(2021, NO_DOCTESTS, &[("src/lib.rs", LIMIT)]);
    let failed = project.shared("failed");
    project.write("truekill.toml", crate::support::SHARING);
    let wrapper = format!(
        "#!/bin/sh\ngrep -qs 'LIMIT: u32 = 6 - 4' src/lib.rs && mkdir '{}' && exit 9\nexec \"$@\"\n",
        failed.display()
    );
    project.write_executable("tools/wrapper", &wrapper);
    project.write(".cargo/config.toml", "build.rustc-wrapper = \"tools/wrapper\"\n").commit();
    Scored::of(&project, "binary", &["--re", "with -"]).killed("LIMIT", "checks");
    assert!(failed.exists());
}

#[test]
fn an_example_that_a_test_starts_is_built_with_the_mutant() {
    let test = r#"#[test] fn shows() {
        let deps = std::env::current_exe().unwrap().parent().unwrap().to_owned();
        let output = std::process::Command::new(deps.join("../examples/show")).output();
        assert_eq!(output.unwrap().stdout, b"7");
    }"#;
    let files = [
        ("src/lib.rs", "pub const SHOWN: u8 = 4 + 3;"),
        ("examples/show.rs", "fn main() { print!(\"{}\", subject::SHOWN) }"),
        ("tests/show.rs", test),
    ];
    let project = cargo_project(2021, NO_DOCTESTS, &files);
    Scored::of(&project, "binary", &["--re", "with -"]).killed("SHOWN", "shows");
}

fn with_a_proc_macro(manifest: &str, more: &[(&str, &str)]) -> Project {
    let emit = "fn blocks() -> bool { false }
        #[proc_macro] pub fn same(code: proc_macro::TokenStream) -> proc_macro::TokenStream {
            while blocks() { std::thread::park() }
            code
        }";
    let files = [("src/lib.rs", emit), ("tests/uses.rs", "subject::same! { #[test] fn t() {} }")];
    let manifest = format!("{NO_DOCTESTS}test = false\nproc-macro = true\n{manifest}");
    cargo_project(2021, &manifest, &[&files, more].concat())
}

#[test]
fn a_proc_macro_that_breaks_one_tests_build_is_unviable_though_another_test_fails() {
    let emit = "fn fits() -> bool { true }
        #[proc_macro] pub fn same(code: proc_macro::TokenStream) -> proc_macro::TokenStream {
            assert!(fits());
            code
        }
        #[test] fn checks() { assert!(fits()) }";
    let files = [("src/lib.rs", emit), ("tests/uses.rs", "subject::same! { #[test] fn t() {} }")];
    let project = cargo_project(2021, &format!("{NO_DOCTESTS}proc-macro = true\n"), &files);
    Scored::of(&project, "body", &["--re", "fits.* false"]).has("fits", &["unviable"]);
}

#[test]
#[ignore = "waits out several time limits"]
fn a_mutant_that_hangs_the_compiler_is_a_timeout() {
    let project = with_a_proc_macro("", &[]);
    Scored::of(&project, "body", &["--re", "blocks"]).has("blocks", &["timeout"]);
}
