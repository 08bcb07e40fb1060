//! Which of a project's Python files are its product.

use std::fs;
use std::path::Path;

const TEST_FOLDERS: [&str; 5] = ["test", "tests", "unittests", "e2e", "testdata"];
/// Folders of other people's code, at any depth.
const OTHERS_CODE: [&str; 8] = [
    "migrations",
    "node_modules",
    "site-packages",
    "third_party",
    "vendor",
    "vendored",
    "_vendor",
    "_vendored",
];
/// Names that are not product at the project's top. Further down, they may belong to the package.
const BESIDE_THE_PRODUCT: [&str; 22] = [
    "alembic",
    "bench",
    "benchmark",
    "benchmarks",
    "build",
    "ci",
    "demo",
    "dist",
    "doc",
    "docs",
    "example",
    "examples",
    "fixtures",
    "mutants",
    "scripts",
    "testing",
    "dodo.py",
    "manage.py",
    "noxfile.py",
    "runtests.py",
    "setup.py",
    "versioneer.py",
];

/// `path` is relative to the project's folder. `is_named` says that its settings list the path.
pub fn is_source(path: &Path, is_named: bool) -> bool {
    let parts = Vec::from_iter(path.iter().map(|part| part.to_string_lossy()));
    let Some((stem, folders)) =
        parts.split_last().and_then(|(name, folders)| Some((name.strip_suffix(".py")?, folders)))
    else {
        return false;
    };
    let is_in = |names: &[&str]| folders.iter().any(|folder| names.contains(&&**folder));
    let is_test = is_in(&TEST_FOLDERS)
        || ["conftest", "test", "tests"].contains(&stem)
        || stem.starts_with("test_")
        || stem.ends_with("_test")
        || stem.ends_with("_tests");
    let is_aside = is_in(&OTHERS_CODE)
        || BESIDE_THE_PRODUCT.contains(&&*parts[0])
        || parts.iter().any(|part| part.starts_with('.'))
        || stem.ends_with("_pb2")
        || stem.ends_with("_pb2_grpc");
    !is_test && (is_named || !is_aside)
}

/// A folder with tests is a project of its own, unless pytest is set up in the one around it.
pub fn includes(outer: &Path, inner: &Path) -> bool {
    let manifest = fs::read_to_string(outer.join("pyproject.toml")).unwrap_or_default();
    let is_one_suite = outer.join("pytest.ini").exists()
        || manifest.contains("[tool.pytest")
        || manifest.contains("[tool.uv.workspace]");
    let has = |name: &&str| inner.join(name).is_dir();
    !has(&".venv") && (is_one_suite || !TEST_FOLDERS.iter().any(has))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_tools_and_others_code_are_no_product() {
        let product = ["a.py", "src/flask/testing.py", "pkg/docs/page.py", "pkg/contest.py"];
        assert!(product.iter().all(|path| is_source(path.as_ref(), false)));
        let rest =
            ["setup.py", "docs/conf.py", "app/tests.py", "a/_vendor/b.py", "a.pyi", ".x/a.py"];
        assert!(!rest.iter().any(|path| is_source(path.as_ref(), false)));
        assert!(is_source("scripts/a.py".as_ref(), true));
        assert!(!is_source("scripts/test_a.py".as_ref(), true));
    }
}
