//! Places and targets that cannot be scored.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::scene::{assert_untouched, project};
use crate::support::Project;

#[test]
fn a_directory_outside_any_repository_is_named() {
    let project = Project::bare_directory();
    for command in ["score", "rate", "status", "recover"] {
        project.truekill(&[command]).exits(1).says("not in a git repository").says("git init");
    }
    assert_eq!(fs::read_dir(&project.root).unwrap().count(), 0);
}

#[test]
fn a_repository_needs_a_commit() {
    let project = project();
    fs::remove_dir_all(project.path(".git")).unwrap();
    project.git(&["init", "-q"]);
    for command in ["score", "rate", "check"] {
        project.truekill(&[command]).exits(1).says("has no commits");
    }
    assert!(!project.path(".git/truekill.lock").exists());
}

#[test]
fn a_read_only_target_is_refused_in_place_and_scored_in_private_trees() {
    let project = project();
    fs::set_permissions(project.path("lib.sh"), fs::Permissions::from_mode(0o444)).unwrap();
    project.truekill(&["score", "--isolation", "in-place"]).exits(1).says("lib.sh is read-only");
    project.truekill(&["score", "--jobs", "2"]).exits(0).prints("killed");
    assert_untouched(&project);
}

#[test]
fn a_missing_or_binary_target_gets_no_verdict() {
    let project = project();
    project.write("blob", b"old\n\0\x01\n").commit();
    for (target, cause) in [("absent", "absent"), ("blob", "binary")] {
        project.mutant("bad", "", target, "old", "new").commit();
        let ran = project.truekill(&["score", "bad"]);
        assert!(matches!(ran.code, Some(1 | 3)), "{ran:?}");
        assert!((ran.stdout.clone() + &ran.stderr).contains(cause), "{ran:?}");
        assert_untouched(&project);
    }
}
