//! Named mutants and the config: `new`, `list`, `show`, `check` and `init`.

mod catalogue;
mod check;
mod config;
mod new;
mod saved;
mod scripts;

use crate::support::Project;

const LIMIT: &str = "fn admit(body: &[u8]) -> bool {
    let size = body.len();
    if size > MAX {
        return false;
    }
    if size == 0 {
        return false;
    }
    true
}
";

/// A repository whose one committed file is `src/limit.rs`.
fn limit() -> Project {
    Project::with(&[("src/limit.rs", LIMIT)])
}

/// The bytes of `file` once git has applied what `truekill show` prints. The file is put back.
fn as_git_applies(project: &Project, mutant: &str, file: &str) -> Vec<u8> {
    let shown = project.command(&["show", mutant]).output().unwrap();
    assert!(shown.status.success(), "{}", String::from_utf8_lossy(&shown.stderr));
    let (diff, pristine) = (project.outside("shown.diff"), std::fs::read(project.path(file)));
    std::fs::write(&diff, shown.stdout).unwrap();
    project.git(&["apply", diff.to_str().unwrap()]);
    let mutated = std::fs::read(project.path(file)).unwrap();
    project.write(file, pristine.unwrap());
    mutated
}
