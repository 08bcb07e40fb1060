//! Earlier chains, carried into a new archive.

use super::*;

#[test]
fn a_crashed_chain_is_carried_verbatim_through_two_resumes() {
    let root = tempfile::tempdir().unwrap();
    let first = write(root.path(), "first", &["one", "two"], &[]);
    rewrite(&first, |text| text[..text.len() - 20].to_owned());
    assert_fault(&first, "cut short");
    let second = write(root.path(), "second", &["three"], &[&first]);
    let third = write(root.path(), "third", &[], &[&second]);
    assert_eq!(chain_names(&third), ["first", "second", "third"]);
    assert!(verify(&third).unwrap().is_empty());

    let carried = Archive::open(&third).unwrap().chains().next().unwrap().dir.clone();
    let bytes = |dir: &Path| fs::read(dir.join("events.jsonl")).unwrap();
    assert_eq!(bytes(&carried), bytes(&first));
}

#[test]
fn a_carried_chain_cannot_be_shortened_rewritten_or_lost() {
    let root = tempfile::tempdir().unwrap();
    let damages: [(&str, Harm); 4] = [
        ("has 2 of 3 events", |dir| keep_lines(dir, &[0, 1])),
        ("not the chain that was carried", |dir| forge(dir, "\"tests\":11", "\"tests\":162")),
        (".gz is lost", |dir| fs::remove_dir_all(dir.join("logs")).unwrap()),
        ("carried chain", |dir| fs::remove_dir_all(dir).unwrap()),
    ];
    let first = write(root.path(), "first", &["one"], &[]);
    for (number, (fault, damage)) in damages.into_iter().enumerate() {
        let dir = write(root.path(), &number.to_string(), &[], &[&first]);
        damage(&Archive::open(&dir).unwrap().chains().next().unwrap().dir);
        assert_fault(&dir, fault);
    }
}

#[test]
fn a_merge_of_merges_holds_each_chain_once_at_its_longest() {
    let root = tempfile::tempdir().unwrap();
    let [a, b, c] = ["a", "b", "c"].map(|name| write(root.path(), name, &[name], &[]));
    let bc = write(root.path(), "bc", &[], &[&b, &c]);
    keep_lines(&b, &[0]);
    let ab = write(root.path(), "ab", &[], &[&a, &b]);
    let all = write(root.path(), "all", &[], &[&ab, &bc, &b]);
    assert_eq!(chain_names(&all), ["a", "b", "ab", "c", "bc", "all"]);
    assert_eq!(events(&all).unwrap().iter().filter(|e| matches!(e, Event::Pass(_))).count(), 3);
    assert!(verify(&all).unwrap().is_empty());
}

#[test]
fn a_carried_chain_must_be_the_one_that_its_folder_names() {
    let root = tempfile::tempdir().unwrap();
    let [first, other] = ["first", "other"].map(|name| write(root.path(), name, &[], &[]));
    let dir = write(root.path(), "second", &[], &[&first]);
    let id = Archive::open(&first).unwrap().id().to_owned();
    fs::copy(other.join(EVENTS), dir.join("chains").join(&id).join(EVENTS)).unwrap();
    assert_fault(&dir, "holds another chain than was carried");
    forge(&dir, &id, "../../first");
    assert_fault(&dir, "first is lost");
}

#[test]
fn two_copies_of_a_chain_that_differ_are_not_carried() {
    let root = tempfile::tempdir().unwrap();
    let first = write(root.path(), "first", &["one"], &[]);
    let second = write(root.path(), "second", &[], &[&first]);
    forge(&first, "\"tests\":11", "\"tests\":162");
    let to = Destination::Under(root.path().into());
    assert_error(
        Writer::create(&to, &start("third"), &[first, second]),
        "start as one run but then differ",
    );
}

#[test]
fn only_the_files_among_the_logs_are_carried_and_there_may_be_none() {
    let root = tempfile::tempdir().unwrap();
    let [bare, odd, broken] =
        ["bare", "odd", "broken"].map(|name| write(root.path(), name, &[], &[]));
    fs::remove_dir(bare.join("logs")).unwrap();
    fs::create_dir(odd.join("logs/folder")).unwrap();
    assert!(verify(&write(root.path(), "both", &[], &[&bare, &odd])).unwrap().is_empty());

    fs::remove_dir(broken.join("logs")).and_then(|()| fs::write(broken.join("logs"), "")).unwrap();
    let to = Destination::Under(root.path().into());
    assert_error(Writer::create(&to, &start("next"), &[broken]), "failed to read directory");
}
