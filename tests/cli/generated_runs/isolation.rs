//! Each test starts clean, and the verdict is that of `cargo test`.

use std::fs;

use super::{NO_DOCTESTS, Scored, cargo_project};
use crate::support::{Project, Ran};

fn with_lib(lib: &str) -> Project {
    cargo_project(2021, NO_DOCTESTS, &[("src/lib.rs", lib)])
}

#[test]
fn what_one_test_writes_neither_makes_nor_hides_a_kill_in_any_job() {
    let project = with_lib(
        r#"
        use std::{env::temp_dir, fs, path::Path};
        pub fn save(path: &Path) { fs::write(path, "").unwrap() }
        pub fn tight() -> bool { true }
        pub fn loose() -> bool { true }
        #[test]
        fn works() {
            let dirs = [Path::new("work"), &temp_dir().join("tk-work"), Path::new(env!("CARGO_MANIFEST_DIR"))];
            dirs[..2].iter().for_each(|dir| fs::create_dir(dir).unwrap());
            save(&dirs[2].join("saved"));
            loose();
            assert!(tight() && Path::new("saved").exists());
        }"#,
    );
    for mode in ["auto", "copy"] {
        Scored::of(&project, "body", &["--isolation", mode, "--jobs", "2"])
            .killed("save", "works")
            .killed("tight", "works")
            .has("loose", &["survived"]);
        assert!(!project.path("saved").exists());
    }
}

#[test]
fn a_mutant_that_only_the_tests_together_notice_is_killed_beside_a_listed_red_test() {
    let project = with_lib(
        r#"
        use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
        static BUSY: AtomicBool = AtomicBool::new(false);
        pub fn release() { BUSY.store(false, SeqCst) }
        #[test] fn a_borrows() { BUSY.store(true, SeqCst); release() }
        #[test] fn b_finds_it_free() { assert!(!BUSY.load(SeqCst)) }
        #[test] fn c_is_red() { panic!() }"#,
    );
    project.write("truekill.toml", "test = 'cargo test -- --test-threads=1'\nflaky.c_is_red = 1.0");
    Scored::of(&project, "body", &[]).killed("release", "all tests in one process");
}

#[test]
fn a_test_that_runs_cargo_meets_the_mutant_in_every_run_even_with_no_environment() {
    let test = r#"#[test] fn prints() {
        let output = std::process::Command::new(env!("CARGO")).CHANGES.args(["run", "-q"]).output();
        assert_eq!(output.unwrap().stdout, b"5");
    }"#;
    let main = "fn shown() -> u8 { 3 + 2 }\nfn idle() -> u8 { 3 + 2 }\nfn main() { idle(); print!(\"{}\", shown()) }";
    let project = cargo_project(2021, "", &[("src/main.rs", main)]);
    let cleared =
        r#"env_clear().envs(std::env::vars().filter(|it| ["PATH", "HOME"].contains(&&*it.0)))"#;
    for changes in [r#"env("A", "1")"#, r#"env("A", "2")"#, cleared] {
        project.write("tests/cli.rs", test.replace("CHANGES", changes));
        let scored = Scored::of(&project, "binary", &["--re", "with -", "--alpha", "0.1"]);
        scored.killed("shown", "prints");
        scored.has("idle", &["survived"]);
    }
}

#[test]
fn what_a_red_test_might_have_reached_is_unproven_and_the_test_is_named() {
    let project = with_lib(
        r#"
        pub fn behind() -> bool { true }
        #[test] fn needs_a_database() { std::env::var("NO_SUCH_URL").unwrap(); assert!(behind()) }"#,
    );
    let scored = Scored::of(&project, "body", &[]);
    scored.has("behind", &["unproven"]);
    assert!(scored.rows[0]["notes"].to_string().contains("unable to kill: needs_a_database"));
}

#[test]
fn a_mutant_that_is_only_slower_is_no_timeout() {
    let project = with_lib(
        r#"
        pub fn is_cached() -> bool { true }
        pub fn answer() -> u8 {
            if !is_cached() { for turn in 0..10_000_000 { std::hint::black_box(turn); } }
            7
        }
        #[test] fn one() { assert_eq!(answer(), 7) }
        #[test] fn two() { assert_ne!(answer(), 8) }"#,
    );
    Scored::of(&project, "body", &["--re", "is_cached"]).has("is_cached", &["survived"]);
}

#[test]
fn a_damaged_cache_is_made_again_and_none_holds_the_environment() {
    let lib = "/// ```\n/// assert!(subject::yes())\n/// ```\npub fn yes() -> bool { true }";
    let project = cargo_project(2021, "", &[("src/lib.rs", lib)]);
    let mut score = project.command(&["score", "--family", "body"]);
    Ran::of(score.env("MADE_UP_TOKEN", "tok3n")).exits(0);
    let kept = walkdir::WalkDir::new(project.path(".git/truekill")).into_iter().flatten();
    let mut damaged = 0;
    for file in kept.map(walkdir::DirEntry::into_path).filter(|it| it.is_file() && !it.is_symlink())
    {
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        assert!(!text.contains("tok3n") && !text.contains("116,111,107,51,110"), "{file:?}");
        if file.extension() == Some("rlib".as_ref()) {
            fs::write(file, "").unwrap();
            damaged += 1;
        }
    }
    assert!(damaged > 0);
    Ran::of(&mut score).exits(0);
}

#[test]
fn a_pass_that_could_not_find_its_switch_makes_no_survivor() {
    let project = with_lib(
        r#"
        pub fn first() -> bool { true }
        pub fn second() -> bool { true }
        #[test]
        fn checks() {
            let copies = std::env::var("COPIES").unwrap();
            if !first() {
                for entry in std::fs::read_dir(copies).unwrap().flatten() {
                    let _ = std::fs::remove_dir_all(entry.path().join("side/channels"));
                }
            }
            assert!(second());
        }"#,
    );
    let mut score = project.command(&["score", "--json", "--family", "body", "-j", "1"]);
    score.args(["--isolation", "in-place"]).env("COPIES", project.path(".git/truekill/copies"));
    let ran = Ran::of(&mut score).exits(3).says("was removed during the pass");
    assert!(ran.json()["rows"].as_array().unwrap().iter().all(|row| row["verdict"] != "survived"));
}

#[test]
fn a_file_that_a_mutant_leaves_for_the_next_binary_kills_it() {
    let lib = r#"pub fn take() -> bool { std::fs::File::create_new("lock").is_ok() }
        pub fn release() { let _ = std::fs::remove_file("lock"); }"#;
    let test = "#[test] fn locks() { assert!(subject::take()); subject::release() }";
    let files = [("src/lib.rs", lib), ("tests/a.rs", test), ("tests/b.rs", test)];
    let project = cargo_project(2021, NO_DOCTESTS, &files);
    for mode in ["auto", "copy"] {
        Scored::of(&project, "body", &["--re", "release", "--isolation", mode])
            .killed("release", "in turn");
    }
}

#[test]
fn a_source_that_a_build_script_writes_is_there_for_generated_and_named_mutants() {
    let script = r#"fn main() {
        std::fs::write("src/made.rs", "const TWO: u8 = 2;").unwrap();
        println!("cargo:rerun-if-changed=build.rs");
    }"#;
    let code = "pub fn double(n: u8) -> u8 { n * TWO }";
    let lib = format!(
        "include!(\"made.rs\");\n{code}\n#[test] fn doubles() {{ assert_eq!(double(3), 6) }}\n"
    );
    let project = cargo_project(2021, NO_DOCTESTS, &[("src/lib.rs", &lib), ("build.rs", script)]);
    Scored::of(&project, "body", &[]).killed("double", "doubles");
    project.mutant("plus", "", "src/lib.rs", code, &code.replace('*', "+"));
    project.truekill(&["score", "--quick"]).exits(0).prints("1 killed");
    assert!(!project.path("src/made.rs").exists());
}
