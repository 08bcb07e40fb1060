//! What each family changes, and what is left alone.

use super::{each, library};

#[track_caller]
fn makes(family: &str, code: &str, expected: &[&str]) {
    let descriptions = each("description", &library(code), &["--family", family]);
    let short: Vec<_> = descriptions.iter().map(|it| it.trim_end_matches(" in f")).collect();
    assert_eq!(short, expected);
}

#[test]
fn a_body_is_replaced_by_values_of_its_return_type() {
    let code = "fn a() { g() }
        fn b() -> Result<Option<bool>, E> { g() }
        fn c() -> (u8, &'static str) { g() }
        fn d() -> impl Iterator<Item = Thing> { g() }
        fn e() -> HashMap<Key, Rc<Thing>> { g() }
        fn same() -> bool { true }
        fn never() -> ! { g() }
        impl Thing { fn new() -> Self { g() } }";
    let descriptions = each("description", &library(code), &["--family", "body"]);
    assert_eq!(descriptions[0], "replace a with ()");
    assert_eq!(descriptions[1], "replace b -> Result<Option<bool>, E> with Ok(None)");
    let values: Vec<_> = descriptions.iter().map(|it| it.split_once(" with ").unwrap().1).collect();
    assert_eq!(
        values[2..].join("; "),
        "Ok(Some(true)); Ok(Some(false)); (0, \"\"); (0, \"xyzzy\"); (1, \"\"); (1, \"xyzzy\"); \
         ::std::iter::empty(); ::std::iter::once(Default::default()); HashMap::new(); \
         HashMap::from_iter([(Default::default(), Rc::new(Default::default()))]); false"
    );
}

#[test]
fn operators_are_swapped_or_deleted() {
    let code = "fn f() { a += -b * c; !d && e <= g }";
    makes(
        "binary",
        code,
        &["replace * with +", "replace * with /", "replace && with ||", "replace <= with >"],
    );
    makes("assignment", code, &["replace += with -=", "replace += with *="]);
    makes("unary", code, &["delete -", "delete !"]);
}

#[test]
fn arms_and_fields_are_deleted_only_where_something_takes_their_place() {
    let code = "fn f() {
        match a { 1 | 2 => P { x, ..b }, n if n.odd() => P { x }, _ => b };
        match a { true => b, false => c }
    }";
    makes("arm", code, &["delete match arm 1 | 2"]);
    makes("field", code, &["delete field x from struct P expression"]);
    makes(
        "guard",
        code,
        &["replace match guard n.odd() with true", "replace match guard n.odd() with false"],
    );
}

#[test]
fn boundaries_move() {
    let expected =
        ["replace <= with <", "replace >= with >", "replace .. with ..=", "replace ..= with .."];
    makes("boundary", "fn f() { g(a <= b, a >= b, a..b, ..=b, a.., ..) }", &expected);
}

#[test]
fn conditions_are_negated_and_forced() {
    let code = "fn f() { if a() {} while b {} if let Some(c) = d {} }";
    let of_if = [
        "negate condition a()",
        "replace condition a() with true",
        "replace condition a() with false",
    ];
    makes(
        "condition",
        code,
        &[&of_if[..], &["negate condition b", "replace condition b with false"]].concat(),
    );
}

#[test]
fn statements_and_calls_are_deleted() {
    let code = "fn f() { let x; x = a.trim().take(); b.c()?; y = z.take(2); exit(1); return; }";
    makes("statement", code, &["delete statement b.c()?;", "delete statement y = z.take(2);"]);
    makes("call", code, &["delete call .trim()", "delete call .take(2)"]);
}

#[test]
fn literals_move_by_one_and_stay_in_range() {
    let code = "fn f(a: [u8; 4]) { g(0, 1, 0xffu8, 2.5, true, \"7\", a.0); match a { 3 => {} } }";
    let expected = [
        "replace 0 with 1",
        "replace 1 with 0",
        "replace 0xffu8 with 0xfeu8",
        "replace 2.5 with 3.5",
        "replace true with false",
    ];
    makes("literal", code, &expected);
}

#[test]
fn jumps_and_paired_methods_are_swapped() {
    let code = "fn f() { loop { break; continue; break cmp::min(a.any(b), c.is_none()); } }";
    makes("jump", code, &["replace break with continue", "replace continue with break"]);
    makes(
        "method",
        code,
        &["replace min with max", "replace any with all", "replace is_none with is_some"],
    );
}

#[test]
fn macros_are_entered_and_what_is_passed_over_is_counted() {
    let table = "2, ".repeat(17);
    let code = format!(
        "fn f() {{ println!(\"{{n}}\", n = !a); vec![-b; c]; matches!(d, E(_) if !e); own!(g of + 1); }}
         unsafe fn g() -> bool {{ !a }}
         const T: [u8; 17] = [{table}];"
    );
    makes("unary,literal", &code, &["delete !", "delete -", "delete !"]);
    makes("cargo-mutants", &code, &["replace f with ()"]);
    library(&code)
        .truekill(&["list"])
        .exits(0)
        .says("1 constant table, 1 macro call, 1 unsafe function");
}

#[test]
fn test_code_and_code_marked_to_skip_get_no_mutants() {
    let code = "#[test] fn a() { !a }
        #[tokio::test] async fn b() { !a }
        #[cfg(test)] mod c { fn c() { !a } }
        #[cfg(all(unix, test))] impl D { fn d() { !a } }
        #[mutants::skip] fn e() { !a }
        #[cfg_attr(test, mutants::skip)] mod g { fn g() { !a } }
        mod h { #![cfg_attr(any(), mutants::skip)] fn h() { !a } }
        #[cfg(any(test, unix))] fn f() { #[mutants::skip] g(!a); Vec::with_capacity(!a); -a }";
    makes("unary", code, &["delete -"]);
}
