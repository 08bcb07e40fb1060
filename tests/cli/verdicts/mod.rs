//! Verdicts on suites that flake, hang or ignore the source.

mod flakes;
mod killers;
mod race;
mod survivors;

use serde_json::Value;

use crate::support::{Project, SHELL_LIB};

const ADD: &str = "add() { echo $(($1 + $2)); }";
const UNUSED: &str = "unused() { echo 7; }";

/// Runs the functions of `tests.sh`, with the filter and the output of a Rust test binary. `$pass`
/// counts the passes from 1, so that a test can fail at chosen moments.
const HARNESS: &str = r#"pass=$(($(cat ../shared/clock 2>/dev/null) + 1))
echo "$pass" > ../shared/clock
. ./lib.sh
. ./tests.sh
all=$(sed -n 's/() {.*//p' tests.sh)
asked=$(printf '%s\n' "$@" | grep '^[a-z]')
set -- $(echo "$all" | grep -xF "${asked:-$all}")
echo "running $# tests"
passed=0 failed=0 result=ok
for name; do
    if "$name" > ../shared/said; then word=ok passed=$((passed + 1)); else word=FAILED result=FAILED failed=$((failed + 1)); fi
    cat ../shared/said
    echo "test $name ... $word"
done
echo
echo "test result: $result. $passed passed; $failed failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s"
[ "$failed" = 0 ]
"#;

const CONFIG: &str = "test = 'sh harness.sh {args}'\nformat = 'cargo'\nwritable = ['../shared']\n";
const ADDS: &str = "adds() { [ \"$(add 2 3)\" = 5 ]; }\n";

/// A suite of `adds` and the shell functions in `tests`, one a line. `adds` kills the mutant
/// `broken-add`, and `harmless` is a known survivor.
fn suite(tests: &str) -> Project {
    let project = Project::empty();
    project.write("lib.sh", SHELL_LIB).write("harness.sh", HARNESS);
    project.write("tests.sh", format!("{ADDS}{tests}\n")).write("truekill.toml", CONFIG);
    project.mutant("broken-add", "", "lib.sh", ADD, "add() { echo $(($1 - $2)); }");
    project.mutant("harmless", "Expect: survived\n", "lib.sh", UNUSED, "unused() { echo 8; }");
    project.commit();
    project
}

fn configure(project: &Project, more: &str) {
    project.write("truekill.toml", format!("{CONFIG}{more}\n"));
}

/// The one row of `score` with these arguments, which must exit with `code`.
#[track_caller]
fn score(project: &Project, args: &[&str], code: i32) -> Value {
    let _ = std::fs::remove_file(project.shared("clock"));
    let args = [&["score", "--json", "--seed", "1"], args].concat();
    let mut document = project.truekill(&args).exits(code).json();
    assert_eq!(document["rows"].as_array().unwrap().len(), 1, "{document:#}");
    document["rows"][0].take()
}

fn whole_passes(row: &Value) -> usize {
    row["passes"].as_array().unwrap().iter().filter(|pass| pass["narrowed"] == false).count()
}

#[track_caller]
fn assert_row(row: &Value, verdict: &str, note: &str) {
    assert!(row["verdict"] == verdict && row["notes"].to_string().contains(note), "{row:#}");
}
