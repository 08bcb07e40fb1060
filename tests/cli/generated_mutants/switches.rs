//! Instrumented code builds in every kind of crate, and behaves as the original or as the patch.

use std::collections::BTreeMap;
use std::fs;

use super::{listed, manifest};
use crate::support::{Project, Ran};

/// Verdicts by `FILE: DESCRIPTION`. Of equal descriptions, the last one's.
pub struct Verdicts(BTreeMap<String, String>, Ran);

impl Verdicts {
    #[track_caller]
    pub fn of(project: &Project, args: &[&str]) -> Self {
        let ran = project.truekill(&[&["score", "--generated", "--json"], args].concat());
        let document = ran.json();
        let verdicts = listed(project, args).into_iter().map(|mutant| {
            let [name, file, description] =
                ["name", "file", "description"].map(|key| mutant[key].as_str().unwrap());
            let mut rows = document["rows"].as_array().unwrap().iter();
            let row = rows.find(|row| row["mutant"] == name);
            let verdict = row.map_or("left-out", |row| row["verdict"].as_str().unwrap());
            (format!("{file}: {description}"), verdict.into())
        });
        let verdicts: BTreeMap<_, String> = verdicts.collect();
        // A test that the switches broke would be red in every control, and leave survivors so.
        assert!(verdicts.values().all(|it| it != "unproven"), "{verdicts:#?}\n{}", ran.stderr);
        Self(verdicts, ran)
    }

    /// Each line is a verdict and a description.
    #[track_caller]
    pub fn are(&self, file: &str, expected: &str) {
        for line in expected.lines() {
            let (verdict, description) = line.trim().split_once(' ').unwrap();
            let found = self.0.get(&format!("{file}: {}", description.trim())).map(String::as_str);
            assert_eq!(found, Some(verdict), "{description} in {:#?}\n{}", self.0, self.1.stderr);
        }
    }
}

const WORKSPACE: &str = "[workspace]\nresolver = '2'\nmembers = ['crates/*']\n";
const LIB: &str = "[lib]\ndoctest = false\n";

#[test]
fn order_drops_temporaries_and_lines_are_those_of_the_original() {
    let code = include_str!("fixtures/faithful.rs");
    let project = Project::with(&[
        ("Cargo.toml", WORKSPACE),
        ("crates/a/Cargo.toml", &manifest("a2021", 2021, LIB)),
        ("crates/a/src/lib.rs", code),
        ("crates/b/Cargo.toml", &manifest("b2024", 2024, LIB)),
        ("crates/b/src/lib.rs", &format!("\u{feff}{}", code.replace('\n', "\r\n"))),
    ]);
    // That one would need a build of its own.
    let verdicts =
        Verdicts::of(&project, &["--exclude-re", r"^SAME-literal|^ZERO-literal|\+$|/ in SAME"]);
    let expected = "\
        killed    replace 31 with 32 in tail
        survived  replace * with + in tail
        killed    replace + with - in extended
        killed    replace || with && in lazy
        killed    delete - in promoted
        killed    replace + with * in overflows
        killed    replace < with <= in asserts
        killed    replace + with - in line
        survived  replace + with * in regroups
        unviable  replace - with + in shifts
        killed    replace .. with ..= in retypes
        killed    delete call .rev() in retypes
        killed    replace hidden -> impl Iterator<Item = u32> with ::std::iter::once(0)
        killed    delete match arm 7 in starts_with_a_block
        unviable  delete statement all.push(current); in moves
        unviable  delete statement current = word; in moves
        timeout   delete statement total += a; in released
        killed    replace * with + in local_constant";
    verdicts.are("crates/a/src/lib.rs", expected);
    verdicts.are("crates/b/src/lib.rs", expected);
}

#[test]
fn constants_are_computed_and_a_const_fn_that_one_calls_stays_const() {
    let code = "pub const SAME: u8 = 2 + 2;
        pub const BIG: u8 = 200 - 100;
        pub const fn kept(a: bool) -> bool { !a }
        pub const fn unseen(a: bool) -> bool { !a }
        pub enum Flag { On = unseen(false) as isize }
        #[test] fn t() { const K: bool = kept(false); assert!(K && SAME > 0 && Flag::On as u8 == 1); }";
    let project =
        Project::with(&[("Cargo.toml", &manifest("subject", 2021, LIB)), ("src/lib.rs", code)]);
    let args = ["--family", "binary,unary", "--exclude-re", "with [/-]"];
    let expected = "\
        left-out  replace + with *
        unviable  replace - with +
        killed    delete ! in kept
        killed    delete ! in unseen";
    Verdicts::of(&project, &args).are("src/lib.rs", expected);
    let args = ["--family", "cargo-mutants", "--re", r"\+ with \*"];
    Verdicts::of(&project, &args).are("src/lib.rs", "survived replace + with *");
}

#[test]
fn every_kind_of_crate_is_instrumented() {
    let test = "#[test] fn t() { assert!(not(false)); }";
    let not = format!("pub fn not(a: bool) -> bool {{ !a }}\n{test}");
    let old = "pub trait T { fn f(&self, u8, Vec<(u8, u8)>) -> Box<Fn()>; }
        pub fn async(dyn: Result<bool, ()>) -> Result<bool, ()> { match 1 { 0...9 => Ok(!try!(dyn)), _ => dyn } }
        #[test] fn t() { assert_eq!(async(Ok(true)), Ok(false)); }";
    let strict = format!("#![no_std] #![deny(warnings)] #![forbid(unsafe_code)]\n{not}");
    let gated = r#"#[cfg(feature = "on")] pub fn on(a: bool) -> bool { !a }
        #[cfg(feature = "off")] pub fn off(a: bool) -> bool { !a }
        #[cfg(feature = "off")] mod absent;
        #[cfg(scripted)] pub fn scripted(a: i8) -> i8 {
            #[cfg(feature = "off")] let a = !a;
            -a * include!(concat!(env!("OUT_DIR"), "/one.rs")) * far::one()
        }
        #[test] fn t() { assert!(on(false) && scripted(1) < 0); }"#;
    let script = r#"fn main() {
        println!("cargo:rustc-cfg=scripted");
        std::fs::write(std::env::var("OUT_DIR").unwrap() + "/one.rs", "1").unwrap();
    }"#;
    let needs =
        format!("{LIB}[features]\non = []\noff = []\n[dependencies]\nfar.path = '../../../far'");
    let project = Project::with(&[
        ("Cargo.toml", WORKSPACE),
        ("crates/old/Cargo.toml", &manifest("old", 2015, LIB)),
        ("crates/old/src/lib.rs", old),
        ("crates/strict/Cargo.toml", &manifest("strict", 2018, LIB)),
        ("crates/strict/src/lib.rs", &strict),
        ("crates/gated/Cargo.toml", &manifest("gated", 2024, &needs)),
        ("crates/gated/build.rs", script),
        ("crates/gated/src/lib.rs", gated),
        ("crates/gated/src/absent.rs", &not),
    ]);
    fs::create_dir_all(project.outside("far/src")).unwrap();
    fs::write(project.outside("far/Cargo.toml"), manifest("far", 2021, "")).unwrap();
    fs::write(project.outside("far/src/lib.rs"), "pub fn one() -> i8 { !-2 }").unwrap();

    let verdicts = Verdicts::of(&project, &["--family", "unary,body", "--features", "gated/on"]);
    verdicts.are("crates/old/src/lib.rs", "killed delete ! in r#async");
    // Its patch leaves `a` unused, which is an error there. Lints are capped, so it is judged.
    verdicts.are("crates/strict/src/lib.rs", "killed replace not -> bool with false");
    verdicts.are("crates/gated/src/absent.rs", "not-built delete ! in not");
    let expected = "\
        killed     delete ! in on
        not-built  delete ! in off
        not-built  delete ! in scripted
        killed     delete - in scripted";
    verdicts.are("crates/gated/src/lib.rs", expected);
    assert!(verdicts.0.keys().all(|key| key.starts_with("crates/") && !key.contains("build.rs")));
}

#[test]
fn code_that_runs_while_building_is_judged_by_what_it_builds() {
    let emit = "#[proc_macro] pub fn both(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
        (!helper::not(true)).to_string().parse().unwrap()
    }";
    let quiet = |rest: &str| format!("{LIB}test = false\n{rest}");
    let project = Project::with(&[
        ("Cargo.toml", WORKSPACE),
        ("crates/helper/Cargo.toml", &manifest("helper", 2021, &quiet(""))),
        ("crates/helper/src/lib.rs", "pub fn not(a: bool) -> bool { !a }"),
        (
            "crates/emit/Cargo.toml",
            &manifest(
                "emit",
                2021,
                &quiet("proc-macro = true\n[dependencies]\nhelper.path = '../helper'"),
            ),
        ),
        ("crates/emit/src/lib.rs", emit),
        (
            "crates/user/Cargo.toml",
            &manifest("user", 2021, &format!("{LIB}[dependencies]\nemit.path = '../emit'")),
        ),
        ("crates/user/src/lib.rs", "#[test] fn t() { assert!(emit::both!()); }"),
    ]);
    let verdicts = Verdicts::of(&project, &["--family", "unary"]);
    verdicts.are("crates/helper/src/lib.rs", "killed delete ! in not");
    verdicts.are("crates/emit/src/lib.rs", "killed delete ! in both");
}
