//! One shared build, builds of their own for the rest, and a build that is kept.

use super::{NO_DOCTESTS, Scored, cargo_project};
use crate::support::{Project, Ran};

#[test]
fn constants_get_builds_of_their_own_and_the_compiler_sorts_out_the_rest() {
    let lib = r#"
        pub const IN_UNIT: u8 = 4 + 3;
        pub const TWINS: u8 = 2 + 0 + 0 + 2;
        pub const IN_CHILD: u8 = 4 + 3;
        /// ```
        /// assert_eq!(subject::IN_DOC, 7);
        /// ```
        pub const IN_DOC: u8 = 4 + 3;

        pub fn joined(text: String) -> String { text + "!" }

        #[cfg(windows)]
        pub fn elsewhere() -> u8 { 4 + 3 }

        #[test]
        fn unit() { assert_eq!((IN_UNIT, TWINS), (7, 4)); }
    "#;
    let child = r#"
        #[test]
        fn child() {
            let output = std::process::Command::new(env!("CARGO_BIN_EXE_subject")).output();
            assert_eq!(output.unwrap().stdout, b"7");
        }"#;
    let main = "fn main() { print!(\"{}\", subject::IN_CHILD) }";
    let files = [("src/lib.rs", lib), ("src/main.rs", main), ("tests/child.rs", child)];
    Scored::of(&cargo_project(2021, "", &files), "cargo-mutants", &["--re", "\\+"])
        .killed("IN_UNIT", "unit")
        .has("TWINS", &["killed", "survived"])
        .killed("IN_CHILD", "child")
        .killed("IN_DOC", "IN_DOC (line 5)")
        .has("joined", &["unviable"])
        .has("elsewhere", &["not-built"]);
}

#[test]
fn a_second_run_compiles_nothing_and_an_edit_is_seen() {
    let lib = |expected| {
        format!(
            "pub fn seven() -> u8 {{ 7 }}\n\
             pub fn wrong() -> std::fs::File {{ todo!() }}\n\
             #[test] fn checks() {{ assert!(seven() {expected} 7) }}\n"
        )
    };
    let project = cargo_project(2021, NO_DOCTESTS, &[("src/lib.rs", &lib("=="))]);
    let log = project.shared("compiled");
    project.write("truekill.toml", crate::support::SHARING);
    let wrapper = format!(
        "#!/bin/sh\ncase \"$*\" in *src/lib.rs*) echo >>'{}';; esac\nexec \"$@\"\n",
        log.display()
    );
    project.write_executable("tools/wrapper", &wrapper);
    project.write(".cargo/config.toml", "build.rustc-wrapper = \"tools/wrapper\"\n").commit();

    Scored::of(&project, "body", &[]).killed("seven", "checks").has("wrong", &["unviable"]);
    std::fs::remove_file(&log).expect("the project's own wrapper was used");
    Scored::of(&project, "body", &[]).killed("seven", "checks").has("wrong", &["unviable"]);
    assert!(!log.exists(), "the second run compiled the crate again");

    project.write("src/lib.rs", lib("<="));
    Scored::of(&project, "body", &[]).has("seven", &["survived"]);
}

#[test]
fn a_crate_that_does_not_build_is_an_error_with_the_compilers_words() {
    let lib = "pub fn seven() -> u8 { 7 }\npub fn broken() -> u8 { missing }\n";
    let project = cargo_project(2021, NO_DOCTESTS, &[("src/lib.rs", lib)]);
    project.truekill(&["score"]).exits(1).says("even with no mutant").says("`missing`");
}

#[test]
fn the_commands_features_apply_and_an_accepted_survivor_is_no_finding() {
    let lib = r#"
        #[cfg(feature = "extra")]
        pub fn extra() -> bool { true }

        #[cfg(feature = "extra")]
        #[test]
        fn calls() { extra(); }
    "#;
    let manifest = format!("{NO_DOCTESTS}[features]\nextra = []\n");
    let command = "test = \"cargo test --features extra\"\n";
    let project =
        cargo_project(2021, &manifest, &[("src/lib.rs", lib), ("truekill.toml", command)]);
    let scored = Scored::of(&project, "body", &[]);
    let name = scored.has("extra", &["survived"]).rows[0]["mutant"].to_string();
    scored.ran.exits(2);

    let accept = format!("{command}[generated.accept]\n{name} = \"a stub\"\ngone = \"old\"\n");
    project.write("truekill.toml", accept);
    let ran = Scored::of(&project, "body", &[]).ran.exits(0);
    assert!((ran.stdout + &ran.stderr).contains("gone matches no mutant"));

    project.write("other/Cargo.toml", "[package]\nname = 'other'\n[workspace]\n");
    project.write("other/src/lib.rs", "pub fn other() { drop(1) }\n#[test] fn t() {}\n").commit();
    let args = ["--manifest-path", "other/Cargo.toml", "--", "cargo", "test", "--lib"];
    let ran = Scored::of(&project, "body", &args).ran;
    assert_eq!(ran.json()["warnings"].to_string().matches("matches no mutant").count(), 1);
}

#[test]
fn a_large_run_is_optimised_and_keeps_overflow_checks_and_debug_assertions() {
    let unreached: String = (0..100).map(|n| format!("pub fn f{n}() -> u8 {{ 7 }}\n")).collect();
    let lib = r#"
        pub fn added() -> u8 { 1 }
        pub fn asserted() -> u8 { 7 }

        #[test]
        fn overflows() { let _ = std::hint::black_box(added()) - 1; }

        #[test]
        fn asserts() { debug_assert_eq!(asserted(), 7); }
    "#;
    let script = r#"fn main() { assert_eq!(std::env::var("OPT_LEVEL").unwrap(), "1") }"#;
    let files = [("src/lib.rs", &*(unreached + lib)), ("build.rs", script)];
    Scored::of(&cargo_project(2021, NO_DOCTESTS, &files), "body", &[])
        .has("added", &["killed"])
        .killed("asserted", "asserts");
}

#[test]
fn a_test_can_run_the_compiler_on_the_library_that_was_built() {
    let test = r#"
        use std::process::Command;
        #[test]
        fn compiles() {
            let program = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("user");
            let mut rustc = Command::new("rustc");
            rustc.arg("user.rs").arg("-o").arg(&program);
            rustc.arg("-L").arg(std::env::current_exe().unwrap().parent().unwrap());
            assert!(rustc.status().unwrap().success());
            assert!(Command::new(program).status().unwrap().success());
        }"#;
    let files = [
        ("src/lib.rs", "pub fn works() -> bool { 1 < 2 }"),
        ("user.rs", "extern crate subject; fn main() { assert!(subject::works()) }"),
        ("tests/compiles.rs", test),
    ];
    let project = cargo_project(2021, NO_DOCTESTS, &files);
    Scored::of(&project, "body", &["--re", "false", "--jobs", "1"]).killed("works", "compiles");
}

/// `timer` comes from a git repository, and `source` is its library.
fn with_a_benchmark(source: &str, lib: &str) -> (Project, Project) {
    let timer = Project::with(&[
        ("Cargo.toml", "[package]\nname = \"timer\"\nedition = \"2021\"\n"),
        ("src/lib.rs", source),
    ]);
    let url = format!("file://{}", timer.path("").display());
    let manifest = format!("[dev-dependencies]\ntimer = {{ git = \"{url}\" }}\n");
    let files = [("src/lib.rs", lib), ("benches/speed.rs", "use timer::seven;\n")];
    (cargo_project(2021, &manifest, &files), timer)
}

fn score_with_a_cargo_home_of_its_own(project: &Project) -> Ran {
    let mut command = project.command(&["score", "--family", "body"]);
    Ran::of(command.env("CARGO_HOME", project.outside("cargo-home")))
}

#[test]
fn what_only_benchmarks_use_is_not_compiled_until_a_test_uses_it() {
    let lib = |expected| {
        format!("pub fn f() -> u8 {{ 7 }}\n#[test] fn checks() {{ assert_eq!(f(), {expected}) }}\n")
    };
    let (project, _timer) = with_a_benchmark("compile_error!(\"timer was compiled\");", &lib("7"));
    score_with_a_cargo_home_of_its_own(&project).exits(0);
    project.write("src/lib.rs", lib("timer::seven()"));
    score_with_a_cargo_home_of_its_own(&project).exits(1).says("timer was compiled");
}

#[test]
fn a_benchmarks_dependency_is_compiled_if_a_doctest_names_it_through_a_macro() {
    let lib = "/// ```\n\
               /// macro_rules! from { ($name:ident) => { $name::seven() } }\n\
               /// assert_eq!(subject::f(), from!(timer));\n\
               /// ```\n\
               pub fn f() -> u8 { 7 }\n";
    let (project, _timer) = with_a_benchmark("pub fn seven() -> u8 { 7 }", lib);
    score_with_a_cargo_home_of_its_own(&project).exits(0);
}
