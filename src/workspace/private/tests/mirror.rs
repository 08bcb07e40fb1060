//! Bringing a directory into line with its original.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::os::unix::net::UnixListener;
use std::path::Path;

use anyhow::Result;

use super::sources;
use crate::repo::fixture::Fixture;
use crate::workspace::mtime;
use crate::workspace::private::listing::Listing;
use crate::workspace::private::sync::{Mirror, with_headroom};
use crate::workspace::tests::{mode, modified, second, set_mode};

/// Copies `from/` to `to/`. What is not among the `tracked` files is ignored by git.
fn sync_after(
    fixture: &Fixture,
    tracked: &[&str],
    meddle: impl FnOnce(&mut Listing),
) -> Result<()> {
    let mut wanted = Listing::of(&fixture.path("from"), &|_| false)?;
    meddle(&mut wanted);
    fs::create_dir_all(fixture.path("to"))?;
    let mirror = Mirror::exact(&fixture.path("to"), wanted, sources(tracked).into());
    mirror
        .moved_from(&fixture.path("from"), Vec::new())
        .sync(&|dir| dir.ends_with("target") || dir.ends_with("__pycache__"))
}

fn sync(fixture: &Fixture, tracked: &[&str]) {
    sync_after(fixture, tracked, |_| {}).unwrap();
}

fn dated(fixture: &Fixture, path: &str, text: &str, time: u64) {
    fixture.write(path, text);
    mtime::set(&fixture.path(path), second(time)).unwrap();
}

#[test]
fn a_first_copy_keeps_its_times_except_for_rust_sources() {
    let (fixture, names) = (Fixture::without_git(&[]), ["a.c", "a.rs", "ignored.rs"]);
    names.iter().for_each(|name| dated(&fixture, &format!("from/{name}"), "", 100));
    dated(&fixture, "from/ahead.rs", "", 4_000_000_000);
    sync(&fixture, &["a.c", "a.rs", "ahead.rs"]);
    let kept = names.map(|name| modified(&fixture.path("to").join(name)) == second(100));
    assert_eq!(kept, [true, false, true]);
    assert_eq!(modified(&fixture.path("to/ahead.rs")), second(4_000_000_000));
}

#[test]
fn a_file_is_copied_again_unless_it_is_the_same_or_only_a_newer_source() {
    // The copy's bytes and time, against "same" at 100.
    for (text, time, tracked, stays) in [
        ("same", 100, false, true),
        ("same", 200, true, true),
        ("same", 200, false, false),
        ("same", 50, true, false),
        ("sane", 200, true, false),
        ("longer", 100, true, false),
    ] {
        let fixture = Fixture::without_git(&[("to/__pycache__/a.cpython-313.pyc", "")]);
        dated(&fixture, "from/a.py", "same", 100);
        dated(&fixture, "to/a.py", text, time);
        sync(&fixture, if tracked { &["a.py"] } else { &[] });
        let case = (text, time, tracked);
        assert_eq!(fixture.read("to/a.py"), "same", "{case:?}");
        assert_eq!(fixture.path("to/__pycache__/a.cpython-313.pyc").exists(), stays, "{case:?}");
        assert!(stays || (modified(&fixture.path("to/a.py")) > second(200)) == tracked, "{case:?}");
    }
}

#[test]
fn modes_links_and_kinds_follow_the_original_and_directories_stay_writable() {
    let files = [
        "from/d/a",
        "from/open/a",
        "from/was-file/a",
        "to/was-file",
        "to/d/build/target/CACHEDIR.TAG",
    ];
    let fixture = Fixture::without_git(&files.map(|path| (path, "")));
    fs::create_dir_all(fixture.path("from/d/build")).unwrap();
    set_mode(&fixture.path("from/open"), 0o700);
    for (path, target) in
        [("from/moved", "d"), ("to/moved", "open"), ("from/same", "d"), ("to/same", "d")]
    {
        symlink(target, fixture.path(path)).unwrap();
    }
    fs::hard_link(fixture.path("to/same"), fixture.path("twin")).unwrap();
    sync(&fixture, &[]);
    assert_eq!(fs::read_link(fixture.path("to/moved")).unwrap(), Path::new("d"));
    assert_eq!(fs::symlink_metadata(fixture.path("twin")).unwrap().nlink(), 2);
    assert!(fixture.path("to/was-file/a").exists());

    let changed = [("d", 0o550), ("open", 0o777), ("d/a", 0o711)];
    changed.iter().for_each(|(path, mode)| set_mode(&fixture.path("from").join(path), *mode));
    sync(&fixture, &[]);
    set_mode(&fixture.path("from/d"), 0o750);
    assert_eq!(
        changed.map(|(path, _)| mode(&fixture.path("to").join(path))),
        [0o750, 0o777, 0o711]
    );
    assert!(fixture.path("to/d/build/target/CACHEDIR.TAG").exists());
}

#[test]
fn a_file_that_vanishes_in_mid_copy_is_an_error_only_if_it_is_a_source() {
    for (tracked, copied) in [(&[][..], true), (&["log"], false)] {
        let fixture = Fixture::without_git(&[("from/log", "")]);
        let vanish = |_: &mut Listing| fs::remove_file(fixture.path("from/log")).unwrap();
        assert_eq!(sync_after(&fixture, tracked, vanish).is_ok(), copied);
    }
}

#[test]
fn a_copy_that_would_not_fit_is_refused_unless_it_takes_no_space() {
    assert_eq!([0, 5, 1 << 30].map(with_headroom), [0, 10, 1_140_850_688]);
    let fixture = Fixture::without_git(&[("from/d/huge", "")]);
    let free = reflink_copy::reflink(fixture.path("from/d/huge"), fixture.path("probe")).is_ok();
    let grow = |wanted: &mut Listing| {
        wanted.entries.get_mut(Path::new("d/huge")).unwrap().stat.size = 1 << 60;
    };
    let refusal = sync_after(&fixture, &[], grow).err().map(|error| error.to_string());
    let needs = |text: String| text.starts_with("REFUSING: a scratch copy needs 1.00 EiB");
    assert_eq!(refusal.map(needs), (!free).then_some(true));
}

#[test]
fn strays_and_sockets_are_removed() {
    let fixture = Fixture::without_git(&[("from/a", ""), ("to/new/file", "")]);
    drop(UnixListener::bind(fixture.path("to/s")).unwrap());
    sync(&fixture, &[]);
    assert_eq!(
        ["to/a", "to/new", "to/s"].map(|it| fixture.path(it).exists()),
        [true, false, false]
    );
}
