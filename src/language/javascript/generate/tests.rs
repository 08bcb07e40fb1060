use std::collections::HashMap;
use std::path::Path;

use crate::language::javascript::switch::SwitchPlan;
use crate::language::javascript::{offer, sources};
use crate::language::syntax::SyntaxFile;
use crate::mutant::generated::{Filter, Mutations, Plan};

fn parse(name: &str, text: &str) -> SyntaxFile {
    let file = SyntaxFile::parse(name.as_ref(), text, &sources::grammar(name.as_ref()));
    file.unwrap().without_errors().unwrap_or_else(|why| panic!("{why}\n{text}"))
}

/// The text of each mutant, and the text with all switches. Each must parse.
fn mutants(name: &str, text: &str) -> (Vec<String>, String) {
    let (file, placements) = offer(&parse(name, text), "");
    let placements = HashMap::from([(file.path.clone(), placements)]);
    let mutations = Mutations { files: vec![file], ..Mutations::default() };
    let plan = Plan::make(vec![mutations], &Filter::default()).unwrap();
    let patched = |id| String::from_utf8(plan.edit(id).mutated).unwrap();
    let patched = Vec::from_iter((0..plan.mutants.len()).map(patched));
    let switches = SwitchPlan::new(&plan, &placements, false);
    let switched = switches.texts(&switches.switchable()).map(|(_, text)| text).collect();
    patched.iter().chain([&switched]).for_each(|text| drop(parse(name, text)));
    (patched, switched)
}

#[test]
fn a_patch_groups_as_the_original_did() {
    for (old, new) in [
        ("x = a && b && c", "x = (a || b) && c"),
        ("x = a || b || c", "x = (a || b) && c"),
        ("x = a ?? b ?? c", "x = (a && b) ?? c"),
        ("x = a+-b", "x = a- -b"),
        ("if (a) f(); else g()", "if (a) {} else g()"),
        ("a\nf();\n[b] = c", "a\n;\n[b] = c"),
        ("x = /^a+?[^b]\\d(?<n>c)/", "x = /^a[^b]\\d(?<n>c)/"),
    ] {
        let (patched, _) = mutants("f.js", old);
        assert!(patched.contains(&new.to_owned()), "{new} is not among {patched:#?}");
    }
}

#[test]
fn a_switch_keeps_chains_directives_lines_and_types_whole() {
    for (name, text, wanted) in [
        ("f.js", "let x = a?.b.c()", "(__tk(0)?(a.b.c()):(a?.b.c()))"),
        ("f.js", "let x = delete a?.b", "(__tk(0)?(delete a.b):(delete a?.b))"),
        ("f.js", "let x = y\nf()", "y\n;(__tk(0)?(void 0):(f()))"),
        ("f.js", "function f() {'use strict'\nreturn x}", "'use strict';if(__tk(0))return void 0;"),
        (
            "f.ts",
            "#!/bin/x\nlet x: 'a' = 'a'",
            "x\n// @ts-nocheck\nlet x: 'a' = (__tk(0)?(\"\") as never:('a'))",
        ),
        (
            "f.tsx",
            "\u{feff}let x = <a b='c'>{d - e}</a>\r\n",
            "b='c'>{(__tk(0)?(d + e) as never:(d - e))}",
        ),
    ] {
        let (_, switched) = mutants(name, text);
        assert!(switched.contains(wanted), "{switched}");
    }
}

#[test]
fn types_specifiers_keys_noise_and_disabled_code_get_no_mutants() {
    for text in [
        "import a from 'a'; export * from 'b'; const c = require('c'), d = import('d')",
        "type A = 'a' | 1; declare const b: true; enum C { D = 1 }; let e = f as 'g'",
        "module.exports = { 'a': b, 1: c }; let d = tag`e`",
        "if (a > 1) { console.log('b', c + 1) } throw new TypeError('it is ' + d)",
        "// Stryker disable next-line all: why\nlet a = 1",
        "// Stryker disable StringLiteral, BooleanLiteral\nlet a = 'b', c = true",
        "// Stryker disable all\nlet a = 1\n// Stryker restore all\nlet b = c",
        "if (import.meta.vitest) { a(1) }",
    ] {
        assert_eq!(mutants("f.ts", text).0, [""; 0], "{text}");
    }
    let restored = "// Stryker disable all\nlet a = 1\n// Stryker restore all\nlet b = 2";
    assert_eq!(mutants("f.ts", restored).0, [restored.replace('2', "3")]);
}

#[test]
fn only_the_product_is_mutated() {
    for path in ["index.js", "config.js", "src/build/a.mts", "src/app.config.ts", "lib/a.tsx"] {
        assert!(sources::is_product(Path::new(path)), "{path}");
    }
    for path in
        ["vite.config.ts", "a.spec.ts", "src/a.d.ts", "dist/a.js", ".eslintrc.js", "test/a.js"]
    {
        assert!(!sources::is_product(Path::new(path)), "{path}");
    }
}
