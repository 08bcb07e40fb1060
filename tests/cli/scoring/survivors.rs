//! `score --survivors`, the loop of writing a test and checking it.

use serde_json::Value;

use crate::support::Project;

fn judged(document: &Value) -> Vec<String> {
    let rows = document["rows"].as_array().unwrap().iter();
    rows.map(|row| format!("{} {}", row["mutant"], row["verdict"]).replace('"', "")).collect()
}

#[test]
fn only_what_survived_is_judged_again_until_nothing_is_left() {
    let suite = |checks: &str| {
        format!(". ./lib.sh\necho 1..1\n[ {checks} ] && echo ok 1 || echo not ok 1\n")
    };
    let project = Project::with(&[
        ("lib.sh", "a=1\nb=1\nc=1\n"),
        ("test.sh", &suite("$a = 1")),
        ("truekill.toml", "test = 'sh test.sh'\n[score]\nmin_score = 10\n"),
    ]);
    for name in ["a", "b", "c"] {
        project.mutant(name, "", "lib.sh", &format!("{name}=1"), &format!("{name}=2"));
    }
    let again = |code| project.truekill(&["score", "--survivors", "--json"]).exits(code);
    again(1).says("no score yet");
    project.commit().truekill(&["score"]).exits(0);

    project.write("test.sh", suite("$a$b = 11"));
    let document = again(2).json();
    assert_eq!(judged(&document), ["b killed", "c survived"]);
    assert!(document["totals"]["survivors_of"].is_string());
    project.truekill(&["report"]).prints("partial: only the survivors of");

    // A run that judges nothing forgets nothing.
    project.truekill(&["score", "--survivors", "--budget", "1ms"]).exits(3);
    project.write("test.sh", suite("$a$b$c = 111"));
    assert_eq!(judged(&again(0).json()), ["c killed"]);
    assert!(judged(&again(0).says("0 survivors").json()).is_empty());
}
