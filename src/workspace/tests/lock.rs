//! Taking, holding and inheriting a lock.

use std::cell::RefCell;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use super::{NO_RUN, abandon_lock};
use crate::process::fixture::Leftover;
use crate::process::{Flow, Mark, Spec, Supervisor};
use crate::repo::fixture::Fixture;
use crate::workspace::TreeLock;
use crate::workspace::lock::{Lock, LockState, state};

fn take(dir: &Path) -> Lock {
    Lock::try_take(dir, false).unwrap().unwrap()
}

#[test]
fn a_held_lock_names_its_holder_and_leaves_nothing_behind() {
    let fixture = Fixture::without_git(&[]);
    let dir = fixture.path("lock");
    let lock = take(&dir);
    assert!(Lock::try_take(&dir, false).unwrap().is_none());
    let LockState::Held(holder) = state(&dir) else { panic!("{:?}", state(&dir)) };
    let arguments = shell_words::join(std::env::args().skip(1));
    let command = format!("truekill {arguments}");
    let opening = format!("`{}` (pid {} on ", command.trim_end(), std::process::id());
    assert!(holder.to_string().starts_with(&opening), "{holder}");
    drop(lock);
    assert!(matches!(state(&dir), LockState::Free) && !dir.exists());
}

#[test]
fn a_dead_holders_lock_is_changing_until_its_helpers_let_go_and_then_stale() {
    let fixture = Fixture::without_git(&[]);
    let dir = fixture.path("lock");
    abandon_lock(&dir, NO_RUN);
    let helper = File::open(dir.join("owner")).unwrap();
    helper.lock().unwrap();
    assert!(matches!(state(&dir), LockState::Changing));
    assert!(Lock::try_take(&dir, false).unwrap().is_none());
    helper.unlock().unwrap();
    let LockState::Stale(Some(holder)) = state(&dir) else { panic!("{:?}", state(&dir)) };
    assert!(
        holder.to_string().ends_with("(pid 7 on there, since 2020-01-02T03:04:05Z)"),
        "{holder}"
    );
}

#[test]
fn taking_over_ends_the_dead_runs_processes_unless_the_lock_is_only_a_copy() {
    let (fixture, mut leftover) = (Fixture::without_git(&[]), Leftover::start());
    abandon_lock(&fixture.path("lock"), leftover.mark);
    fixture.write("copy/owner", &fixture.read("lock/owner"));
    assert_eq!((take(&fixture.path("copy")).ended, leftover.is_running()), (0, true));
    let lock = take(&fixture.path("lock"));
    assert_eq!((lock.ended, leftover.is_running()), (1, false));
    assert!(matches!(state(&fixture.path("lock")), LockState::Held(_)));
}

#[test]
fn a_run_that_meets_its_own_old_lock_ends_nothing() {
    let (fixture, mut supervisor) = (Fixture::without_git(&[]), Supervisor::start().unwrap());
    let spec = Spec { argv: vec!["true".into()], ..Spec::default() };
    supervisor.run(&spec, &mut |_, _| Flow::Continue).unwrap();
    abandon_lock(&fixture.path("lock"), Mark::of_this_run());
    assert_eq!(take(&fixture.path("lock")).ended, 0);
}

#[test]
fn a_lock_that_can_never_be_taken_is_an_error_and_no_wait() {
    let fixture = Fixture::without_git(&[("file", "")]);
    symlink("nowhere", fixture.path("link")).unwrap();
    fs::create_dir_all(fixture.path("unsigned/running")).unwrap();
    for dir in ["missing/lock", "file", "link", "unsigned"] {
        let error = Lock::try_take(&fixture.path(dir), false).err().unwrap().to_string();
        assert!(error.starts_with("cannot take the lock"), "{error}");
    }
    assert!(!fixture.path("unsigned/owner").exists());
}

#[test]
fn a_holder_is_waited_for_if_it_is_brief_or_on_request_and_else_refused() {
    let fixture = Fixture::without_git(&[]);
    let repo = fixture.repo();
    for (brief, wait, expected) in [
        (true, false, "waiting for `truekill"),
        (false, true, "waiting for `truekill"),
        (false, false, "REFUSING: `truekill"),
    ] {
        let first = match brief {
            true => TreeLock::take(&repo, false, &|_| {}),
            false => TreeLock::take_for(&repo, false, false, &|_| {}),
        };
        assert!(fixture.path(".git/truekill.lock").exists());
        let (first, said) = (RefCell::new(Some(first.unwrap())), RefCell::new(String::new()));
        let second = TreeLock::take(&repo, wait, &|line| {
            said.replace(line.into());
            first.take();
        });
        let said = second.map_or_else(|error| error.to_string(), |_| said.take());
        assert!(said.starts_with(expected), "{said}");
    }
}

#[test]
fn contenders_for_a_lock_never_hold_it_together() {
    let dir = tempfile::tempdir().unwrap();
    let (path, inside) = (dir.path().join("lock"), AtomicU32::new(0));
    let contend = |path: &Path| {
        for _ in 0..30 {
            let lock = std::iter::repeat_with(|| Lock::try_take(path, true).unwrap())
                .inspect(|_| std::thread::yield_now())
                .find_map(|lock| lock);
            assert_eq!(inside.fetch_add(1, SeqCst), 0);
            std::thread::yield_now();
            inside.fetch_sub(1, SeqCst);
            drop(lock);
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| contend(&path)))));
}
