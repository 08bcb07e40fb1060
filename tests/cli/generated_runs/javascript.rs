//! JavaScript's mutants, switched on inside each runner.

use std::collections::HashSet;
use std::path::PathBuf;

use super::Scored;
use crate::support::{Project, SHARING};

/// The runners come from PATH. Their packages are found as a global install lays them out.
fn node_project(script: &str, files: &[(&str, &str)]) -> Project {
    let manifest = serde_json::json!({"name": "subject", "scripts": {"test": script}}).to_string();
    let own = [("package.json", &*manifest), (".gitignore", "node_modules\ndist\n")];
    let project = Project::with(&[&own, files].concat());
    std::fs::create_dir_all(project.path("node_modules/.bin")).unwrap();
    for runner in ["jest", "mocha", "vitest"] {
        let path = std::env::var_os("PATH").unwrap();
        let mut found = std::env::split_paths(&path).map(|folder| folder.join(runner));
        let program = found.find_map(|it| it.canonicalize().ok()).unwrap();
        let package: PathBuf = program.ancestors().find(|it| it.ends_with(runner)).unwrap().into();
        let link =
            |to: PathBuf, from: &str| std::os::unix::fs::symlink(to, project.path(from)).unwrap();
        link(package, &format!("node_modules/{runner}"));
        link(program, &format!("node_modules/.bin/{runner}"));
    }
    project
}

const LIBRARY: &str = "\
const LIMIT = 4 + 2
let cache
function checked(n) { return n + 1 }
function unchecked(n) { return n + 1 }
function unreached(n) { return n + 1 }
function cached() { return (cache ??= 5 + 2) }
function rejects(n) { if (n === 0) Promise.reject(new Error()) }
function endless(n) { while (n) n = n - 1 }
module.exports = { LIMIT, checked, unchecked, unreached, cached, rejects, endless }
";

const TESTS: &str = "\
let runs = 0
describe('it', () => {
  it('limits', () => assert.equal(lib.LIMIT, 6))
  it('fills', () => void lib.cached())
  it('reads', () => assert.equal(lib.cached(), 7))
  it('checks once', () => assert.equal(lib.checked(runs++), 1))
  it('runs', () => void lib.unchecked(1))
  it('settles', () => lib.rejects(1))
  it('ends', () => lib.endless(3))
})
";

const IMPORTS: &str = "const assert = require('assert'), lib = require('../lib.js')\n";

fn has_every_verdict(scored: &Scored) {
    scored.killed("checked", "checks once").has("unchecked", &["survived"]);
    scored.has("unreached", &["uncovered"]).has("endless", &["timeout"]);
    for item in ["LIMIT", "cached", "rejects"] {
        scored.has(item, &["killed"]);
    }
    assert!(!scored.ran.stderr.contains("as a patch"), "{}", scored.ran.stderr);
}

#[test]
#[ignore = "needs vitest"]
fn vitest_judges_typescript_that_runs_at_load_is_cached_rejects_or_loops() {
    let library = LIBRARY.replace("module.exports =", "export").replace("(n) {", "(n: number) {");
    let imports = "import assert from 'assert'\nimport { describe, it } from 'vitest'\n\
                   import * as lib from '../lib'\n";
    let files = [("lib.ts", &*library), ("test/lib.test.ts", &format!("{imports}{TESTS}"))];
    let project = node_project("vitest --coverage", &files);
    let scored = Scored::of(&project, "binary", &["--jobs", "1"]);
    has_every_verdict(&scored);
    assert_eq!(scored.rows_in("unchecked")[0]["reached_by"][0]["file"], "test/lib.test.ts");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
#[ignore = "needs jest"]
fn jest_does_so_in_a_copy_behind_a_script_that_sets_its_own_options() {
    let files = [("lib.js", LIBRARY), ("test/lib.test.js", &format!("{IMPORTS}{TESTS}"))];
    let project = node_project("true && NODE_OPTIONS=--no-warnings jest", &files);
    has_every_verdict(&Scored::of(&project, "binary", &["--jobs", "1", "--isolation", "copy"]));
}

#[test]
#[ignore = "needs jest"]
fn a_sandbox_of_jest_is_used_again_unless_a_load_has_changed_its_globals() {
    let files = [
        ("plain.js", "function plain() { exports.one = 1 }\nplain()\n"),
        ("global.js", "function marks() { globalThis.mark = 1 }\nmarks()\n"),
        ("fill.js", "function fills() { Array.prototype.one = 1 }\nfills()\n"),
        ("global.test.js", "require('./global')\nit('marked', () => expect(mark).toBe(1))\n"),
        ("fill.test.js", "require('./fill')\nit('filled', () => expect([].one).toBe(1))\n"),
        (
            "plain.test.js",
            "const fs = require('fs'), { one } = require('./plain')\n\
             fs.appendFileSync('../shared/loads', fs.last === Array ? 'again ' : 'anew ')\n\
             fs.last = Array\nit('set', () => expect(one).toBe(1))\n",
        ),
        ("truekill.toml", SHARING),
    ];
    let project = node_project("jest", &files);
    let scored = Scored::of(&project, "body", &["--jobs", "1"]);
    scored.killed("plain", "set").killed("marks", "marked").killed("fills", "filled");
    let loads = std::fs::read_to_string(project.shared("loads")).unwrap();
    assert_eq!(loads.matches("anew").count(), 1, "{loads}");
}

#[test]
#[ignore = "needs jest"]
fn the_mocks_and_spies_of_one_load_in_jest_hide_nothing_from_the_next() {
    let spies = "it('spies', () => { require('./lib').idle(1)\n\
        jest.spyOn(require('fs'), 'existsSync').mockReturnValue(true) })\n";
    let mocks = "it('real', () => { expect(require('./lib').late(1) ?? 2).toBe(2) })\n\
        it('mocked', () => { jest.resetModules(); jest.mock('./lib'); require('./lib') })\n";
    let files = [
        (
            "lib.js",
            "exports.idle = function (n) { return n + 1 }\n\
             exports.late = function (n) { return n + 1 }\n\
             exports.found = function (n) { return require('fs').existsSync('m' + (n + 1)) }\n",
        ),
        ("m2", ""),
        ("a.test.js", spies),
        ("b.test.js", "it('finds', () => expect(require('./lib').found(1)).toBe(true))\n"),
        ("c.test.js", mocks),
    ];
    let scored = Scored::of(&node_project("jest", &files), "binary", &["--jobs", "1"]);
    scored.has("idle", &["survived"]).has("late", &["killed"]).killed("found", "finds");
}

#[test]
#[ignore = "needs mocha"]
fn a_builtin_that_a_failed_test_has_left_replaced_costs_no_new_process() {
    let tests = "require('fs').appendFileSync('../shared/processes', process.pid + '\\n')\n\
        it('runs', () => void lib.unchecked(1))\n\
        it('checks', () => { const { random } = Math; assert.notEqual(random(), 2); Math.random = () => 2\n\
          assert.equal(lib.checked(1), 2); Math.random = random })\n";
    let tests = format!("{IMPORTS}{tests}");
    let files = [("lib.js", SUMS), ("test/lib.js", &tests), ("truekill.toml", SHARING)];
    let project = node_project("mocha", &files);
    Scored::of(&project, "binary", &["--jobs", "1"]).killed("checked", "checks");
    let processes = std::fs::read_to_string(project.shared("processes")).unwrap();
    assert_eq!(HashSet::<&str>::from_iter(processes.lines()).len(), 1, "{processes}");
}

const SUMS: &str = "\
exports.checked = function (n) { return n + 1 }
exports.unchecked = function (n) { return n + 1 }
exports.spawned = function (n) { return n + 1 }
";

#[test]
#[ignore = "needs mocha"]
fn mocha_tests_what_the_script_builds_and_what_a_child_process_runs() {
    let tests = "const assert = require('assert'), lib = require('../dist/lib.js')\n\
        it('checks', () => assert.equal(lib.checked(lib.unchecked(5) && 1), 2))\n\
        it('spawns', () => assert.equal(require('child_process').execFileSync(process.execPath,\n\
          ['-p', 'require(`./dist/lib.js`).spawned(1)'], { env: {} }), '2\\n')).timeout(0)\n";
    let files = [("src/lib.js", SUMS), ("test/lib.js", tests)];
    let project = node_project("mkdir -p dist && cp src/* dist && mocha --check-leaks", &files);
    let scored = Scored::of(&project, "binary", &["--jobs", "1"]);
    scored.killed("checked", "checks").killed("spawned", "spawns").has("unchecked", &["survived"]);
}

#[test]
#[ignore = "needs node"]
fn a_function_whose_text_a_test_reads_is_judged_as_a_patch() {
    let tests = "const { test } = require('node:test')\n\
        test('checks', (t) => t.test('inner', () => assert.equal(lib.checked(1), 2)))\n\
        test('reads', () => assert.match(String(lib.spawned), /return n . 1/))\n";
    let files = [("lib.js", SUMS), ("test/lib.js", &format!("{IMPORTS}{tests}"))];
    let scored = Scored::of(&node_project("node --test", &files), "binary", &["--jobs", "1"]);
    scored
        .killed("checked", "checks")
        .has("unchecked", &["uncovered"])
        .has("spawned", &["survived"]);
    scored.ran.says("the switches of 1 mutant make lib.js fail");
}

#[test]
#[ignore = "needs vitest"]
fn a_javascript_test_that_checks_nothing_and_flakes_kills_nothing() {
    let tests = "import { it } from 'vitest'\nimport { adds } from './lib.mjs'\n\
        it('flakes', () => { adds(1); if (Number(process.env.TRUEKILL_SEED) % 5 < 2) throw 1 })\n";
    let files = [("lib.mjs", "export const adds = (n) => n + 1\n"), ("lib.test.mjs", tests)];
    let args = ["--seed", "1", "--alpha", "1e-9", "--max-passes", "6", "--jobs", "1"];
    let scored = Scored::of(&node_project("vitest", &files), "binary", &args);
    let verdict = scored.rows_in("adds")[0]["verdict"].as_str().unwrap();
    assert!(["survived", "unproven"].contains(&verdict), "{:#?}", scored.rows);
}
