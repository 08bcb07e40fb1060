//! Clearing up after a run that died.

use std::cell::RefCell;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::thread;

use super::{NO_RUN, abandon_lock, mutate};
use crate::process::fixture::Leftover;
use crate::repo::fixture::Fixture;
use crate::workspace::{
    Journal, LockState, Notify, Recovery, TreeLock, lock_state, recover, recover_if_abandoned,
};

const LOCK: &str = ".git/truekill.lock";
const INDEX: &str = ".git/truekill/journal/journal.json";
const RESTORED: &str = "restored a, where a run that died had left a mutant";

/// What the user hears of an action.
fn heard(action: impl FnOnce(Notify)) -> Vec<String> {
    let lines = RefCell::new(Vec::new());
    action(&|line: &str| lines.borrow_mut().push(line.to_owned()));
    lines.take()
}

#[test]
fn the_processes_of_dead_runs_are_counted_with_or_without_a_journal() {
    let fixture = Fixture::without_git(&[("a", "old")]);
    let ended = "ended 3 processes left by a run that died";
    for (mutated, expected) in [(false, &[ended][..]), (true, &[ended, RESTORED])] {
        let locks = [LOCK, ".git/truekill/copies/job.lock", ".git/truekill/copies/job-2.lock"];
        let mut leftovers = locks.map(|lock| {
            let leftover = Leftover::start();
            abandon_lock(&fixture.path(lock), leftover.mark);
            leftover
        });
        if mutated {
            mutate(&fixture, &["a"]);
        }
        let lines = heard(|notify| drop(TreeLock::take(&fixture.repo(), false, notify).unwrap()));
        assert_eq!(lines, expected);
        assert!(!leftovers.iter_mut().any(Leftover::is_running));
        assert_eq!(fixture.read("a"), "old");
    }
}

#[test]
fn an_edited_target_stops_runs_until_it_is_kept() {
    let fixture = Fixture::with(&[("a", "old")]);
    let repo = fixture.repo();
    mutate(&fixture, &["a"]);
    fixture.write("a", "edited");
    let error = TreeLock::take(&repo, false, &|_| {}).err().unwrap().to_string();
    assert!(error.starts_with("REFUSING: a was edited while it held a mutant"), "{error}");
    assert!(
        error.contains("journal/0.pristine\n") && error.ends_with("`truekill recover --keep`.")
    );
    let lines = heard(|notify| recover_if_abandoned(&repo, notify).unwrap());
    assert_eq!(lines, [error.trim_start_matches("REFUSING: ")]);

    let recovery = recover(&repo, true, false, &|_| {}).unwrap();
    let copy = &recovery.kept[0].pristine_copy;
    assert!(copy.starts_with(fixture.path(".git/truekill/kept")), "{copy:?}");
    assert_eq!([fixture.read("a"), fs::read_to_string(copy).unwrap()], ["edited", "old"]);
    assert!(recovery.lines()[0].starts_with("kept a as it is") && recovery.unresolved.is_empty());
    assert!(Journal::read(&repo).unwrap().is_none());
}

#[test]
fn an_edit_that_has_been_committed_is_kept_unasked() {
    let fixture = Fixture::with(&[("a", "old")]);
    mutate(&fixture, &["a"]);
    fixture.write("a", "edited");
    fixture.commit();
    let recovery = recover(&fixture.repo(), false, false, &|_| {}).unwrap();
    assert_eq!((&recovery.kept[0].path, recovery.unresolved.len()), (&PathBuf::from("a"), 0));
}

#[test]
fn a_reader_clears_up_after_a_dead_run_and_leaves_a_live_one_alone() {
    let fixture = Fixture::without_git(&[("a", "old")]);
    let read = || heard(|notify| recover_if_abandoned(&fixture.repo(), notify).unwrap());
    let live = TreeLock::take_for(&fixture.repo(), false, false, &|_| {}).unwrap();
    mutate(&fixture, &["a"]);
    assert_eq!((read(), fixture.read("a")), (vec![], "new".into()));
    drop(live);
    assert_eq!((read(), fixture.read("a")), (vec![RESTORED.into()], "old".into()));

    abandon_lock(&fixture.path(LOCK), NO_RUN);
    assert_eq!((read(), fixture.path(LOCK).exists()), (vec![], false));
}

#[test]
fn a_reader_takes_no_lock_where_no_run_died() {
    let (fixture, mut leftover) = (Fixture::without_git(&[]), Leftover::start());
    // Whoever takes the work tree's lock looks at this one too.
    abandon_lock(&fixture.path(".git/truekill/copies/job.lock"), leftover.mark);
    recover_if_abandoned(&fixture.repo(), &|_| {}).unwrap();
    assert!(leftover.is_running());
}

#[test]
fn one_process_is_worth_a_line() {
    let lines = Recovery { ended: 1, ..Recovery::default() }.lines();
    assert_eq!(lines, ["ended 1 process left by a run that died"]);
}

/// Runs `action`, and `meanwhile` once that has begun to read an empty journal.
fn while_reading<T: Send, U>(
    fixture: &Fixture,
    action: impl FnOnce() -> T + Send,
    meanwhile: impl FnOnce() -> U,
) -> (T, U) {
    let index = fixture.path(INDEX);
    fs::create_dir_all(index.parent().unwrap()).unwrap();
    assert!(Command::new("mkfifo").arg(&index).status().unwrap().success());
    thread::scope(|scope| {
        let action = scope.spawn(action);
        let mut pipe = fs::File::create(&index).unwrap();
        fs::remove_file(&index).unwrap();
        let seen = meanwhile();
        pipe.write_all(br#"{"version": 1, "files": []}"#).unwrap();
        drop(pipe);
        (action.join().unwrap(), seen)
    })
}

#[test]
fn a_recovery_holds_the_lock_as_one_that_is_worth_waiting_for() {
    let fixture = Fixture::without_git(&[]);
    let repo = fixture.repo();
    let recovering = || recover(&repo, false, false, &|_| {}).unwrap();
    let (_, state) = while_reading(&fixture, recovering, || lock_state(&repo));
    assert!(matches!(state, LockState::Held(holder) if holder.brief));
}

#[test]
fn a_reader_does_not_wait_for_a_run_that_starts_as_it_looks() {
    let fixture = Fixture::without_git(&[]);
    let repo = fixture.repo();
    let reading = || recover_if_abandoned(&repo, &|line| panic!("{line}"));
    let starting = || TreeLock::take_for(&repo, false, false, &|_| {}).unwrap();
    let (read, _run) = while_reading(&fixture, reading, starting);
    assert!(read.unwrap_err().to_string().contains("holds the lock"));
}
