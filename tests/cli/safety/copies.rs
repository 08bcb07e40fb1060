//! Where scratch copies stand, and what they find around them.

use std::fs;

use super::scene::project;
use crate::support::Ran;

#[test]
fn a_dependency_two_levels_above_the_root_is_found_from_a_copy() {
    let project = project();
    project.write("go.mod", "replace example.invalid/far => ../../far\n");
    project.write("test.sh", format!(". ../../far/lib.sh\n{}", project.read("test.sh"))).commit();
    project.write("../far/lib.sh", "true\n");
    project.git(&["worktree", "add", "-q", "../deep/app"]);
    let mut score = project.command(&["score", "--isolation", "copy"]);
    Ran::of(score.current_dir(project.outside("deep/app"))).exits(0).prints("killed");
}

#[test]
fn the_cached_copy_of_a_deleted_javascript_project_is_cleaned_from_any_other() {
    let (deleted, other) = (project(), project());
    let cache = other.outside("cache");
    let cached = || fs::read_dir(cache.join("truekill")).unwrap().count();
    let clean = || Ran::of(other.command(&["clean"]).env("XDG_CACHE_HOME", &cache)).exits(0);
    deleted.write("package.json", "{}").commit();
    Ran::of(deleted.command(&["score", "--isolation", "copy"]).env("XDG_CACHE_HOME", &cache))
        .exits(0);
    clean();
    assert_ne!(cached(), 0);
    fs::remove_dir_all(&deleted.root).unwrap();
    clean();
    assert_eq!(cached(), 0);
}
