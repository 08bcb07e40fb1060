//! Properties of the instrumented text. What it does when it runs is tested through the binary.

use std::fs;
use std::path::Path;

use super::{CargoSelection, Filter, Plan, Switch, instrument, plan};

fn plan_of(code: &str) -> Plan {
    let root = tempfile::tempdir().unwrap();
    let manifest = "[package]\nname = 'a'\nedition = '2021'\n[lib]\npath = 'lib.rs'\n[workspace]";
    fs::write(root.path().join("Cargo.toml"), manifest).unwrap();
    fs::write(root.path().join("lib.rs"), code).unwrap();
    plan(root.path(), &CargoSelection::default(), &Filter::default()).unwrap()
}

fn first_switches(plan: &Plan) -> Vec<Switch> {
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
            let mut plan = plan_of(&shape(terms));
            plan.limit_copies(|_| false);
            assert!(plan.warnings[0].contains("lib.rs:1: this code is too long"));
            let instrumented = instrument(&plan, &first_switches(&plan));
            instrumented.files().map(|(_, text)| text.len()).sum::<usize>()
        };
        assert!(size(600) < 4 * size(200), "{}", shape(1));
    }
    let mut plan = plan_of(&shapes[0](48));
    plan.limit_copies(|_| false);
    assert_eq!((plan.mutants.len(), plan.warnings.len()), (2 * 48 + 2, 0));
}

#[test]
fn this_module_instruments_to_valid_rust_on_the_same_lines() {
    let filter = Filter { files: vec!["src/generate/walk".into()], ..Filter::default() };
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let plan = plan(root, &CargoSelection::default(), &filter).unwrap();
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
        "const TOP: i8 = -called(X);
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
fn changed_lines_choose_the_mutants_that_touch_them() {
    let plan = plan_of("fn f() -> bool {\n    g(-a);\n    !b\n}\n");
    let lines = [("lib.rs".into(), vec![3..4, 9..10])].into();
    let filter = Filter { lines: Some(lines), ..Filter::default() };
    let touched = plan.mutants.iter().filter(|it| filter.has_lines(it, Path::new("lib.rs")));
    let families: Vec<_> = touched.map(|mutant| mutant.family.name()).collect();
    assert_eq!(families, ["body", "body", "unary"]);
}
