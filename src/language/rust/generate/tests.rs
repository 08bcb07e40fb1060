//! Properties of the instrumented text. What it does when it runs is tested through the binary.

use std::fs;
use std::path::Path;

use super::{RustProject, Switch, SwitchPlan, instrument};
use crate::language::{Project, ProjectOptions};
use crate::mutant::generated::{Filter, Plan};

fn read(root: &Path, filter: &Filter) -> (RustProject, Plan) {
    let project = RustProject::read(root, &ProjectOptions::default()).unwrap().unwrap();
    let plan = Plan::make(vec![project.mutations()], filter).unwrap();
    (project, plan)
}

fn with_code<T>(code: &str, filter: &Filter, then: impl FnOnce(RustProject, Plan) -> T) -> T {
    let root = tempfile::tempdir().unwrap();
    let manifest = "[package]\nname = 'a'\nedition = '2021'\n[lib]\npath = 'lib.rs'\n[workspace]";
    fs::write(root.path().join("Cargo.toml"), manifest).unwrap();
    fs::write(root.path().join("lib.rs"), code).unwrap();
    let (project, plan) = read(root.path(), filter);
    then(project, plan)
}

fn plan_of(code: &str) -> SwitchPlan {
    with_code(code, &Filter::default(), |project, plan| project.switch_plan(&plan))
}

/// With its warnings.
fn limited_plan_of(code: &str) -> (SwitchPlan, Vec<String>) {
    with_code(code, &Filter::default(), |project, mut plan| {
        project.limit(&mut plan, 0, &|_| false);
        (project.switch_plan(&plan), plan.warnings)
    })
}

#[test]
fn each_input_is_instrumented_as_the_file_beside_it_shows() {
    for (name, code) in [
        ("expressions", include_str!("snapshots/expressions.rs.txt")),
        ("statements", include_str!("snapshots/statements.rs.txt")),
        ("constants", include_str!("snapshots/constants.rs.txt")),
    ] {
        let plan = plan_of(code);
        let listed = plan.mutants.iter().enumerate().map(|(id, it)| {
            format!("// {id}: {} ({:?}): {}\n", it.name, it.switch, it.description)
        });
        let instrumented = instrument(&plan, &first_switches(&plan));
        let texts = instrumented.files().map(|(_, text)| text.to_owned());
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, String::from_iter(listed.chain(texts)));
        });
    }
}

fn first_switches(plan: &SwitchPlan) -> Vec<Switch> {
    plan.mutants.iter().map(|mutant| mutant.switch).collect()
}

#[test]
fn nesting_does_not_grow_the_text_exponentially() {
    let size = |depth: usize| {
        let nested = "a + (".repeat(depth) + "a" + &")".repeat(depth);
        let plan = plan_of(&format!("fn f(a: u8) -> u8 {{ {nested} }}"));
        assert_eq!(plan.mutants.len(), 2 * depth + 2);
        instrument(&plan, &first_switches(&plan)).files().map(|(_, text)| text.len()).sum::<usize>()
    };
    assert!(size(40) < 4 * size(20));
}

#[test]
fn the_text_of_a_long_expression_grows_no_faster_than_its_length() {
    let shapes: [fn(usize) -> String; 3] = [
        |n| format!("fn f(a: u8) -> u8 {{ {}a }}", "a + ".repeat(n)),
        |n| format!("fn f(a: u8) -> u8 {{ a{} }}", ".min(1)".repeat(n)),
        |n| format!("fn f(a: u8) {{ own!({}); }}", "!a, ".repeat(n)),
    ];
    for shape in shapes {
        let size = |terms: usize| {
            let (plan, warnings) = limited_plan_of(&shape(terms));
            assert!(warnings[0].contains("lib.rs:1: this code is too long"));
            let instrumented = instrument(&plan, &first_switches(&plan));
            instrumented.files().map(|(_, text)| text.len()).sum::<usize>()
        };
        assert!(size(600) < 4 * size(200), "{}", shape(1));
    }
    let (plan, warnings) = limited_plan_of(&shapes[0](48));
    assert_eq!((plan.mutants.len(), warnings.len()), (2 * 48 + 2, 0));
}

#[test]
fn this_module_instruments_to_valid_rust_on_the_same_lines() {
    let filter =
        Filter { files: vec!["src/language/rust/generate/walk".into()], ..Filter::default() };
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (project, plan) = read(root, &filter);
    let plan = project.switch_plan(&plan);
    let narrow = first_switches(&plan);
    let some_wide = narrow.iter().enumerate().map(|(id, first)| match id % 7 {
        0 => Switch::Wide.max(*first),
        _ => *first,
    });
    let instrumented = instrument(&plan, &some_wide.collect::<Vec<_>>());
    assert_eq!(instrumented.files().count(), plan.files.len());
    for ((path, text), file) in instrumented.files().zip(&plan.files) {
        syn::parse_file(text).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        for (new, old) in text.lines().zip(file.text.lines()) {
            let mut rest = new.chars();
            assert!(old.chars().all(|c| rest.any(|it| it == c)), "{old:?} became {new:?}");
        }
    }
}

#[test]
fn only_what_the_compiler_evaluates_is_left_out_of_the_shared_build() {
    let plan = plan_of(
        "pub const TOP: i8 = -called(X);
        impl<const N: usize> Sized<N> { fn plain() -> i8 { free(1) } }
        static TABLE: [i8; 1] = [-X];
        const fn called(a: i8) -> i8 { -inner(a) }
        const fn inner(a: i8) -> i8 { -a }
        /// ```
        /// static S: i8 = a::documented(1);
        /// ```
        pub const fn documented(a: i8) -> i8 { -a }
        const fn free(a: i8) -> i8 { -inner(a) }
        fn plain() -> i8 { const LOCAL: i8 = -X; -LOCAL }
        static LATER: fn() -> i8 = || -X;",
    );
    let deletions = plan.mutants.iter().filter(|mutant| mutant.family.name() == "unary");
    let switches: Vec<_> = deletions.map(|mutant| mutant.switch).collect();
    assert_eq!(
        format!("{switches:?}"),
        "[Computed, Off, Off, Off, Off, Narrow, Wide, Narrow, Narrow]"
    );
}

#[test]
fn a_constant_is_switched_only_if_each_mention_can_be() {
    let switch = |code: &str| plan_of(&format!("const N: usize = 4;\n{code}")).mutants[0].switch;
    for code in [
        "/// At most `N`.\nfn f(a: usize) -> bool { a < N }",
        "#[cfg(test)] mod tests { use super::*; #[test] fn t() { assert_eq!(f(N), N / 2) } }",
        "impl T for U { fn f(a: &[u8]) -> &[u8] { &a[..N] } }",
    ] {
        assert_eq!(switch(code), Switch::AtUses, "{code}");
    }
    for code in [
        "fn f(a: usize) -> bool { matches!(a, N) }",
        "fn f(a: usize) { match a { N => g(), _ => {} } }",
        "fn f() { g([0; N]) }",
        "fn f() { g::<N>() }",
        "fn f() { println!(\"{N}\") }",
        "fn f(a: usize) -> usize { a % N }",
        "fn f(a: [u8; 5]) -> u8 { a[N] }",
        "const fn f() -> usize { N }",
        "static M: usize = N;",
        "mod inner { fn f() -> usize { super::N } }",
        "mod inner { const N: usize = 4; }",
        "macro_rules! n { () => { N } }",
    ] {
        assert_eq!(switch(code), Switch::Computed, "{code}");
    }
}

#[test]
fn changed_lines_choose_the_mutants_that_touch_them() {
    let lines = [("lib.rs".into(), vec![3..4, 9..10])].into();
    let filter = Filter { lines: Some(lines), ..Filter::default() };
    let plan = with_code("fn f() -> bool {\n    g(-a);\n    !b\n}\n", &filter, |_, plan| plan);
    let families: Vec<_> = plan.mutants.iter().map(|mutant| mutant.family.name()).collect();
    assert_eq!(families, ["body", "body", "unary"]);
}
