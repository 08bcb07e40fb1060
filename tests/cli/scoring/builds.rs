//! How often a named mutant is built, and what its build can do to another's.

use crate::support::{Project, SHARING, row};

/// Builds by time stamps into a folder that counts as a cache, and notes each build.
const BUILD: &str = r#"
mkdir -p __pycache__
if [ ! -e __pycache__/lib ] || [ -n "$(find lib.sh -newer __pycache__/lib)" ]; then
    cp lib.sh __pycache__/lib && echo built >> "$BUILDS"
fi
[ -e __pycache__/spoilt ] && exit 1
"#;

#[test]
fn in_a_view_each_mutant_is_built_once_and_leaves_the_caches_alone() {
    let project = Project::shell();
    let suite = project.read("test.sh").replace("./lib.sh", "./__pycache__/lib");
    let builds = format!("BUILDS='{}'", project.shared("builds").display());
    project.write("test.sh", [&builds, BUILD, &suite].concat());
    project.write("truekill.toml", format!("test = 'sh test.sh'\n{SHARING}"));
    let (add, unused) = ("add() { echo $(($1 + $2)); }", "unused() { echo 7; }");
    project.mutant("a-spoils", "", "lib.sh", add, "touch __pycache__/spoilt; add() { :; }");
    project.mutant("b-minus", "", "lib.sh", add, "add() { echo $(($1 - $2)); }");
    project.mutant("c-harmless", "", "lib.sh", unused, "unused() { echo 8; }").commit();

    let ran = project.truekill(&["score", "--json"]);
    if !ran.stderr.contains("isolation: view") {
        return eprintln!("NOT RUN: this machine has no views");
    }
    let document = ran.exits(2).json();
    let verdicts = ["a-spoils", "b-minus", "c-harmless"].map(|it| &row(&document, it)["verdict"]);
    assert_eq!(verdicts, ["killed", "killed", "survived"], "{document:#}");
    // The control, the three mutants and the canary.
    let builds = std::fs::read_to_string(project.shared("builds")).unwrap();
    assert_eq!(builds.lines().count(), 5);
}
