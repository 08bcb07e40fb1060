//! The packages, config and arguments that Cargo would use, and the command that the user chose.

use super::{NO_DOCTESTS, Scored, cargo_project};
use crate::support::{Project, Ran};

const SEVEN: &str = "pub fn seven() -> u8 { 7 }\n";

fn member(name: &str, more: &str) -> String {
    format!("[package]\nname = '{name}'\nversion = '0.2.0'\nedition = '2021'\n{NO_DOCTESTS}{more}")
}

/// A function, and a test that kills its mutants.
fn tested(name: &str) -> String {
    format!("pub fn {name}() -> u8 {{ 7 }}\n#[test] fn checks() {{ assert_eq!({name}(), 7) }}\n")
}

#[test]
fn a_doctest_that_compiles_with_a_warning_kills_even_where_cargo_is_quiet() {
    let lib = "/// ```\n/// assert_eq!(subject::seven(), 7);\n/// ```\n\
               #[deprecated] pub fn seven() -> u8 { 7 }\n\
               /// ```should_panic\n/// subject::fails();\n/// ```\n\
               #[deprecated] pub fn fails() { None::<u8>.unwrap(); }\n";
    let files = [("src/lib.rs", lib), (".cargo/config.toml", "term.quiet = true\n")];
    Scored::of(&cargo_project(2021, "", &files), "body", &[])
        .killed("seven", "seven (line 1)")
        .killed("fails", "fails (line 5)");
}

#[test]
fn a_runner_is_found_in_an_included_file_and_in_an_argument() {
    let lib = "pub fn seven() -> u8 { 7 }\n\
               #[test] fn checks() { if std::env::var(\"DB\").unwrap() == \"up\" { assert_eq!(seven(), 7) } }";
    let files = [
        ("src/lib.rs", lib),
        (".cargo/config.toml", "include = ['ci.toml']\n"),
        (".cargo/ci.toml", "[target.'cfg(unix)']\nrunner = 'env DB=up'\n"),
    ];
    let project = cargo_project(2021, NO_DOCTESTS, &files);
    Scored::of(&project, "body", &[]).killed("seven", "checks");

    let version = Ran::of(project.program("rustc").arg("-vV")).stdout;
    let host = version.lines().find_map(|line| line.strip_prefix("host: ")).unwrap();
    let runner = format!("--config=target.{host}.runner='env DB=down'");
    Scored::of(&project, "body", &["--", "cargo", "test", &runner]).has("seven", &["uncovered"]);
}

#[test]
fn the_packages_tested_are_those_that_cargo_would_test() {
    let workspace = "[workspace]\nmembers = ['side', 'chip']\ndefault-members = ['.', 'side']\n";
    let project = Project::with(&[
        (".gitignore", "/target\nCargo.lock\n"),
        ("Cargo.toml", &member("top", workspace)),
        ("src/lib.rs", &tested("top")),
        ("side/Cargo.toml", &member("side", "")),
        ("side/src/lib.rs", &tested("side")),
        ("chip/Cargo.toml", &member("chip", "")),
        ("chip/src/lib.rs", "compile_error!(\"not here\"); pub fn chip() -> u8 { 7 }"),
    ]);
    Scored::of(&project, "body", &[])
        .has("top", &["killed"])
        .has("side", &["killed"])
        .has("chip", &["not-built"]);
    Scored::of(&project, "body", &["--", "cargo", "test", "--manifest-path", "side/Cargo.toml"])
        .has("top", &["not-built"])
        .has("side", &["killed"]);

    project.write("Cargo.toml", member("top", "[workspace]\nmembers = ['side', 'chip']\n"));
    Scored::of(&project, "body", &["--", "cargo", "test"])
        .has("top", &["killed"])
        .has("side", &["not-built"]);
}

#[test]
fn a_member_can_be_chosen_though_a_dependency_has_its_name() {
    let older = member("twin", "[workspace]").replace("0.2.0", "0.1.0");
    let older = Project::with(&[("Cargo.toml", &older), ("src/lib.rs", SEVEN)]);
    let path = older.root.display();
    let dependency = format!("[dev-dependencies]\nolder = {{ package = 'twin', path = '{path}' }}");
    let lib = format!("{SEVEN}#[test] fn checks() {{ assert_eq!(seven(), older::seven()) }}");
    let project = Project::with(&[
        (".gitignore", "/target\nCargo.lock\n"),
        ("Cargo.toml", &member("twin", &dependency)),
        ("src/lib.rs", &lib),
    ]);
    Scored::of(&project, "body", &["-p", "twin"]).killed("seven", "checks");
    for spec in ["twin@0.2.0", "twin@0.2", "tw*"] {
        project.truekill(&["list", "--generated", "-p", spec]).exits(0).prints("seven");
    }
    project.truekill(&["list", "--generated", "-p", "twin@0.1.0"]).exits(1).says("twin@0.1.0");
}

#[test]
fn the_arguments_in_mutants_toml_hold() {
    let lib = format!(
        "{SEVEN}#[cfg(all(feature = \"slow\", not(debug_assertions)))]\n\
         #[test] #[ignore] fn checks() {{ assert_eq!(seven(), 7) }}\n"
    );
    let settings = "profile = 'release'\nadditional_cargo_args = ['--all-features']\n\
                    additional_cargo_test_args = ['--', '--include-ignored']\n";
    let manifest = format!("{NO_DOCTESTS}[features]\nslow = []\n");
    let files = [("src/lib.rs", &*lib), (".cargo/mutants.toml", settings)];
    Scored::of(&cargo_project(2021, &manifest, &files), "body", &[]).killed("seven", "checks");
}

#[test]
fn a_commands_variables_and_alias_are_followed_and_another_command_is_refused() {
    let lib = format!(
        "{SEVEN}#[test] fn checks() {{ assert_eq!(seven().to_string(), env!(\"WANTED\")) }}\n"
    );
    let files = [
        ("src/lib.rs", &*lib),
        ("tests/other.rs", "compile_error!(\"not among the tests\");"),
        (".cargo/config.toml", "alias.unit = 'test --lib --message-format short'\n"),
        ("truekill.toml", "test = 'WANTED=7 cargo unit --color always'\n"),
    ];
    let project = cargo_project(2021, NO_DOCTESTS, &files);
    Scored::of(&project, "body", &[]).killed("seven", "checks");

    project.write("truekill.toml", "test = 'cargo test && ./smoke'\n");
    project.truekill(&["score"]).exits(1).says("./smoke").says("--generated -- cargo test");
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_chooses_the_tests_and_each_has_a_process_of_its_own() {
    let lib = r#"
        pub fn chosen() -> u8 { 7 }
        pub const LIMIT: u8 = 4 + 3;
        pub fn by_profile() -> u8 { 7 }
        pub fn by_argument() -> u8 { 7 }
        pub fn ignored() -> u8 { 7 }
        /// ```
        /// assert_eq!(subject::documented(), 7);
        /// ```
        pub fn documented() -> u8 { 7 }

        #[test] fn quick() { std::env::var("NEXTEST").unwrap(); assert_eq!((chosen(), LIMIT), (7, 7)) }
        #[test] fn slow() { assert_eq!(by_profile(), 7) }
        #[test] fn online() { assert_eq!(by_argument(), 7) }
        #[test] #[ignore] fn rare() { assert_eq!(ignored(), 7) }
    "#;
    let config = "[profile.ci]\ndefault-filter = 'not test(slow)'\n";
    let project = cargo_project(2021, "", &[("src/lib.rs", lib), (".config/nextest.toml", config)]);
    let command = "cargo nextest run -P ci --retries 2 --run-ignored all -E 'not test(online)'";
    project.write("truekill.toml", format!("test = \"{command}\"\n"));
    Scored::of(&project, "body,binary", &[])
        .killed("chosen", "quick")
        .killed("LIMIT", "quick")
        .killed("ignored", "rare")
        .has("by_profile", &["uncovered"])
        .has("by_argument", &["uncovered"])
        .has("documented", &["uncovered"]);
}
