//! What counts as a kill: a failed test or an exception while loading, and nothing else.

use serde_json::{Value, json};

use super::first_row;
use crate::support::{Project, SHELL_LIB, row};

/// The row of a mutant that turns the line `old` of `file` into `new`.
fn judged(project: &Project, file: &str, old: &str, new: &str) -> Value {
    project.write(".gitignore", "__pycache__\n.coverage\n*.out\n");
    project.mutant("m", "", file, old, new).commit();
    row(&project.truekill(&["score", "--json"]).json(), "m").clone()
}

#[test]
fn a_linter_after_green_tests_kills_nothing() {
    let project = Project::shell();
    project.write("truekill.toml", "test = 'sh test.sh && grep -q \"echo 7\" lib.sh'");
    let line = SHELL_LIB.lines().last().unwrap();
    assert_eq!(judged(&project, "lib.sh", line, "unused() { :; }")["verdict"], "survived");
}

#[test]
fn a_mutant_that_breaks_the_build_of_one_program_is_unviable_in_the_compilers_words() {
    let program = "#include <stdio.h>\nint main(void) {\nint n = 1;\n\
                   printf(\"1..1\\nok %d - %s\\n\", n, __FILE__);\n}\n";
    let script = "for t in a b; do cc -o $t.out $t.c && ./$t.out || exit; done";
    let config = format!("test = '{script}'");
    let project = Project::with(&[("a.c", program), ("b.c", program), ("truekill.toml", &config)]);
    let row = judged(&project, "b.c", "int n = 1;", "int n = nope;");
    assert_eq!(row["verdict"], "unviable");
    project.truekill(&["report"]).prints("b.c:3:9: error: ").prints("nope");
}

const PYTHON: [(&str, &str); 2] = [
    (
        "shop.py",
        "import struct\nS = struct.Struct('>Q')\ndef size(n):\n    if n:\n        return 8\n    return 8\n",
    ),
    (
        "test_shop.py",
        "import shop\ndef test_a(): assert shop.size(0) == shop.size(1) == 8\ndef test_b(): pass\n",
    ),
];

#[test]
#[ignore = "needs pytest"]
fn an_import_that_raises_kills_and_one_that_does_not_compile_does_not() {
    let (project, old) = (Project::with(&PYTHON), "S = struct.Struct('>Q')");
    assert_eq!(judged(&project, "shop.py", old, "S = struct.Struct('>Y')")["verdict"], "killed");
    assert_eq!(judged(&project, "shop.py", old, "S = = 1")["verdict"], "unviable");
}

#[test]
#[ignore = "needs pytest-cov"]
fn a_coverage_floor_kills_nothing_and_does_not_count_our_plugin() {
    let project = Project::with(&PYTHON);
    project.write("pytest.ini", "[pytest]\naddopts = --cov --cov-fail-under=100\n");
    assert_eq!(
        judged(&project, "shop.py", "    if n:", "    if None is n:")["verdict"],
        "survived"
    );
    project.truekill(&["rate", "-n", "1"]).exits(0);
    project.truekill(&["rate", "-n", "1", "--test", "test_shop.py::test_b"]).exits(0);
}

#[test]
#[ignore = "needs pytest"]
fn a_message_arrives_whole() {
    let message = format!("{}\nand its second line", "long ".repeat(100).trim());
    let project = Project::with(&[(
        "test_a.py",
        &format!("def test_a(): raise ERROR\nERROR = OSError({message:?})\n"),
    )]);
    let row = first_row(&project, &["rate", "-n", "1"], 2);
    assert_eq!(row["tests"][0]["messages"], json!({format!("OSError: {message}"): 1}));
}

#[test]
#[ignore = "needs jest, mocha, vitest and node"]
fn javascript_that_throws_in_a_hook_or_as_it_loads_is_red_unless_it_does_not_compile() {
    let lib = "exports.open = () => 1\n";
    let test = "const { it, before = beforeAll } = globalThis.it ? globalThis : require('node:test')\n\
                const lib = require('../lib.js')\nbefore(() => { lib.open() })\nit('a', () => {})\n";
    let project = Project::with(&[
        ("lib.js", lib),
        ("test/a.test.js", test),
        ("test/b.test.js", test),
        ("package.json", "{}"),
    ]);
    project.mutant("hook", "", "lib.js", lib.trim(), "exports.open = () => null.x");
    project.mutant("load", "", "lib.js", lib.trim(), "exports.open = new RegExp('(')");
    project.mutant("syntax", "", "lib.js", lib.trim(), "exports.open = = 1").commit();
    for runner in ["jest", "mocha", "mocha --parallel", "vitest run --globals", "node --test"] {
        project.write("truekill.toml", format!("test = '{runner}'\ntimeout = '2m'"));
        for mutant in ["hook", "load"] {
            let row = first_row(&project, &["rate", "-n", "1", "--mutant", mutant], 2);
            assert_eq!(row["strip"], "X", "{runner}: {row:#}");
        }
        project.truekill(&["rate", "-n", "1", "--mutant", "syntax"]).exits(3).prints("SyntaxError");
    }
}
