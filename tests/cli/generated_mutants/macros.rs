//! Code inside macro calls.

use super::switches::Verdicts;
use super::{each, library, manifest};
use crate::support::Project;

#[test]
fn whatever_parses_as_a_block_or_an_expression_is_mutated() {
    let code = r#"fn f() {
        tokio::select! { biased; Some(x) = next(-a), if !b => { g(-c) } _ = d => -e, else => {} }
        stream! { for await x in xs { yield -x; } }
        json!({ "key": [-g], "other": { "deep": !h } });
        html! { <p class={-i}>{ -j }</p> }
        retry!(|a, b| -k; times: -l);
        cfg_select! { test => { -no } _ => -m, }
    }
    lazy_static! { static ref N: i8 = -n; }
    proptest! { #[test] fn p(a in 0..9) { -no } }"#;
    let project = library(code);
    let lines = super::listed(&project, &["--family", "unary,binary"]);
    let lines: Vec<_> = lines.iter().map(|mutant| mutant["line"].as_u64().unwrap()).collect();
    assert_eq!(lines, [2, 2, 2, 2, 3, 4, 4, 5, 5, 6, 6, 7, 9]);
}

#[test]
fn an_equal_line_in_a_macro_call_does_not_rename_a_mutant() {
    let names = |first: &str| {
        let code = format!("fn f() {{\nown! {{\n{first}\n}}\ng(!a);\n}}");
        each("name", &library(&code), &["--family", "unary"])
    };
    let (alone, beside) = (names(""), names("g(!a);"));
    assert_eq!((beside.len(), &beside[1]), (2, &alone[0]));
}

#[test]
fn a_macro_meets_a_mutant_as_it_would_meet_its_patch() {
    let project = Project::with(&[
        ("Cargo.toml", &manifest("subject", 2021, "[lib]\ndoctest = false\n")),
        ("src/lib.rs", include_str!("fixtures/macro_calls.rs")),
    ]);
    let expected = "\
        killed     replace * with / in selects
        survived   replace > with >= in selects
        killed     replace - with + in quotes
        killed     replace << with >> in rebinds
        unviable   replace + with - in picky
        killed     delete ! in emitted
        not-built  delete ! in dropped
        killed     delete - in Methods::method";
    Verdicts::of(&project, &["--family", "binary,unary"]).are("src/lib.rs", expected);
}
