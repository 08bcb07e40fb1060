//! Archives damaged in each way, then read and verified.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[test]
fn events_and_logs_come_back_and_equal_logs_are_kept_once() {
    let root = tempfile::tempdir().unwrap();
    let dir = write(root.path(), "a", &["one\r\n", "two", "one\r\n"], &[]);
    let events = events(&dir).unwrap();
    assert_eq!((events.len(), &events[4]), (5, &end()));
    let Event::Pass(pass) = &events[3] else { panic!("{events:?}") };
    assert_eq!(log::read(&dir, pass.log.as_ref().unwrap()).unwrap(), b"one\r\n");
    assert_eq!(logs(&dir).len(), 2);
    assert!(verify(&dir).unwrap().is_empty());
    assert_eq!(Archive::open(&dir.join("events.jsonl")).unwrap().start().argv[0], "truekill");
}

#[test]
fn an_edited_dropped_moved_or_added_line_is_a_fault_and_is_not_read() {
    let root = tempfile::tempdir().unwrap();
    let damages: [(&str, Harm); 5] = [
        ("line 1", |dir| rewrite(dir, |text| text.replace("\"rate\",\"time", "\"score\",\"time"))),
        ("line 2", |dir| rewrite(dir, |text| text.replace("\"tests\":11", "\"tests\":162"))),
        ("line 3", |dir| keep_lines(dir, &[0, 1, 3])),
        ("line 2", |dir| keep_lines(dir, &[0, 2, 1, 3])),
        ("line 5", |dir| rewrite(dir, |text| format!("{text}more"))),
    ];
    for (number, (place, damage)) in damages.into_iter().enumerate() {
        let dir = write(root.path(), &number.to_string(), &["one", "two"], &[]);
        damage(&dir);
        assert_fault(&dir, place);
        assert!(events(&dir).unwrap_err().to_string().contains("was edited"));
    }
}

#[test]
fn a_lost_or_changed_log_is_a_fault() {
    let root = tempfile::tempdir().unwrap();
    let dir = write(root.path(), "a", &["one", "two", "one"], &[]);
    let logs = logs(&dir);
    fs::copy(&logs[1], &logs[0]).unwrap();
    assert_fault(&dir, "was edited");
    fs::remove_file(&logs[0]).unwrap();
    assert_fault(&dir, "is lost");
}

#[test]
fn a_log_is_not_unpacked_past_the_limit() {
    let root = tempfile::tempdir().unwrap();
    let dir = write(root.path(), "a", &[&"x".repeat(1 << 20)], &[]);
    let log = logs(&dir).remove(0);
    // Joined gzip files unpack as one: these come to 20 GiB.
    fs::write(&log, fs::read(&log).unwrap().repeat(20 << 10)).unwrap();
    assert_fault(&dir, "unpacks to over the limit of 16 MiB");
}

#[test]
fn converted_line_endings_a_bom_and_blank_lines_change_nothing() {
    let root = tempfile::tempdir().unwrap();
    let dir = write(root.path(), "a", &["one\n"], &[]);
    let clean = events(&dir).unwrap();
    rewrite(&dir, |text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n\r\n")));
    assert_eq!(events(&dir).unwrap(), clean);
    assert!(verify(&dir).unwrap().is_empty());
}

#[test]
fn a_newer_format_is_refused_and_unknown_fields_and_events_are_ignored() {
    let root = tempfile::tempdir().unwrap();
    let dir = write(root.path(), "a", &["one"], &[]);
    let clean = events(&dir).unwrap();
    forge(&dir, "\"seed\":", "\"novelty\":[1],\"seed\":");
    assert_eq!(events(&dir).unwrap(), clean);
    forge(&dir, "\"green\"", "\"mauve\"");
    assert!(events(&dir).unwrap_err().to_string().contains("cannot understand line 2"));
    forge(&dir, "\"event\":\"pass\"", "\"event\":\"novelty\"");
    assert_eq!(events(&dir).unwrap().len(), 2);
    forge(&dir, "\"format\":1", "\"format\":2");
    assert!(verify(&dir).unwrap_err().to_string().contains("Upgrade truekill"));
}

#[test]
fn a_fault_says_what_became_of_the_file() {
    let root = tempfile::tempdir().unwrap();
    let damages: [(&str, Harm); 8] = [
        ("converted to UTF-16", |dir| fs::write(dir.join(EVENTS), b"\xff\xfe{\0\n").unwrap()),
        ("converted to UTF-16", |dir| fs::write(dir.join(EVENTS), b"\xfe\xff\0{").unwrap()),
        ("is not a truekill archive", |dir| rewrite(dir, |_| "\n{}\n".into())),
        ("cut short before its first event", |dir| rewrite(dir, |_| "\n".into())),
        ("cut short after event 2,", |dir| keep_lines(dir, &[0, 1])),
        ("in the line after event 2,", |dir| rewrite(dir, |text| text[..text.len() - 9].into())),
        ("has lost its events.jsonl", |dir| fs::remove_file(dir.join(EVENTS)).unwrap()),
        (".gz was edited or cut short", |dir| {
            let packed = fs::read(&logs(dir)[0]).unwrap();
            fs::write(&logs(dir)[0], &packed[..packed.len() - 1]).unwrap();
        }),
    ];
    for (number, (fault, damage)) in damages.into_iter().enumerate() {
        let dir = write(root.path(), &number.to_string(), &["one"], &[]);
        damage(&dir);
        assert_fault(&dir, fault);
    }
}

#[test]
fn what_cannot_be_checked_is_an_error_and_no_fault() {
    let root = tempfile::tempdir().unwrap();
    assert_error(verify(&root.path().join("gone")), "is not an archive: it does not exist");
    fs::write(root.path().join(".gitattributes"), "* text\n").unwrap();
    assert_error(verify(root.path()), "is not an archive: it holds no events.jsonl");

    let dir = write(root.path(), "a", &["one"], &[]);
    assert_error(Archive::open(&dir.join(".gitignore")), "is not an archive");
    let log = logs(&dir).remove(0);
    fs::remove_file(&log).and_then(|()| fs::create_dir(&log)).unwrap();
    assert_error(verify(&dir), "failed to read from file");
    forge(&dir, "\"machine\"", "\"engine\"");
    assert_error(verify(&dir), "does not open with a start event");
}

#[test]
fn a_path_that_is_not_the_hashs_own_cites_no_log() {
    let cited = |path: &str, sha256: &str| {
        log::cited(json!({"log": {"path": path, "sha256": sha256}}).to_string().as_bytes()).count()
    };
    assert_eq!(cited("logs/0123456789abcdef0123.gz", "0123456789abcdef01234"), 1);
    assert_eq!(cited("logs/other.gz", "0123456789abcdef01234"), 0);
    assert_eq!(cited("logs/../../../../../../ab.gz", "../../../../../../abc"), 0);
}

#[test]
fn an_archive_is_known_by_the_hash_of_its_first_line() {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/reports/version-1");
    // head -n 1 events.jsonl | tr -d '\n' | sha256sum
    assert_eq!(Archive::open(&samples.join("rate")).unwrap().id(), "835535e80987fcf0");
    for sample in list(&samples).unwrap() {
        assert!(verify(&sample).unwrap().is_empty() && events(&sample).unwrap().len() > 4);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 16,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_prefix_reads_as_its_whole_events_and_fails_verification(
        outputs in prop::collection::vec(any::<String>(), 0..5),
        cuts in prop::collection::vec(any::<prop::sample::Index>(), 12),
    ) {
        let root = tempfile::tempdir().unwrap();
        let outputs: Vec<_> = outputs.iter().map(String::as_str).collect();
        let dir = write(root.path(), "a", &outputs, &[]);
        let (all, bytes) = (events(&dir).unwrap(), fs::read(dir.join("events.jsonl")).unwrap());
        for cut in cuts.iter().map(|cut| cut.index(bytes.len() - 1)) {
            fs::write(dir.join("events.jsonl"), &bytes[..cut]).unwrap();
            // A line that lacks only its newline is whole.
            match bytes[..=cut].iter().filter(|byte| **byte == b'\n').count() {
                0 => prop_assert!(events(&dir).is_err()),
                whole => prop_assert_eq!(&events(&dir).unwrap()[..], &all[..whole]),
            }
            assert_fault(&dir, "cut short");
        }
    }
}
