//! The test command of a Python project: pytest where it is used or installed, else unittest.

use std::env;
use std::path::{Path, PathBuf};

use super::{Detected, first_of, read, walk};

const MARKERS: [&str; 9] = [
    "pyproject.toml",
    "pytest.ini",
    "setup.cfg",
    "setup.py",
    "tox.ini",
    "conftest.py",
    "manage.py",
    "requirements-dev.txt",
    "requirements.txt",
];

/// Detects a project that has both a Python config file and tests. The file alone is not enough,
/// since projects in other languages keep a `pyproject.toml` for tools.
pub fn declared(root: &Path) -> Option<Detected> {
    let from = first_of(root, &MARKERS)?;
    let test = a_test_file(root)?;
    Some(Detected::new(from, command(root, Some(&test))))
}

/// Detects a project that has either a Python config file or tests.
pub fn any(root: &Path) -> Option<Detected> {
    let test = a_test_file(root);
    let from = first_of(root, &MARKERS).or(test.as_ref().map(|_| "test_*.py"))?;
    Some(Detected::new(from, command(root, test.as_deref())))
}

/// The shallowest file that pytest takes for a test, or failing that one which only unittest does.
fn a_test_file(root: &Path) -> Option<PathBuf> {
    let is_for_unittest = |path: &Path| {
        stem(path).is_some_and(|it| it.starts_with("test")) || path.ends_with("tests/__init__.py")
    };
    shallowest(root, &is_for_pytest).or_else(|| shallowest(root, &is_for_unittest))
}

fn is_for_pytest(path: &Path) -> bool {
    stem(path).is_some_and(|stem| stem.starts_with("test_") || stem.ends_with("_test"))
}

fn stem(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.strip_suffix(".py")
}

/// The shallowest file that `is_wanted` accepts, relative to the root.
fn shallowest(root: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> Option<PathBuf> {
    let is_source =
        |folder: &str| !folder.starts_with('.') && !["build", "dist", "vendor"].contains(&folder);
    (1..=4).find_map(|depth| {
        let found = walk::files(root, depth, is_source).find(|entry| is_wanted(entry.path()))?;
        Some(found.path().strip_prefix(root).ok()?.to_owned())
    })
}

fn command(root: &Path, test: Option<&Path>) -> String {
    let settings: String = MARKERS.iter().filter_map(|file| read(root, file)).collect();
    let venv = first_of(root, &[".venv/bin/python", "venv/bin/python"]);
    // Poetry keeps its environments outside the project.
    let is_poetrys = root.join("poetry.lock").exists()
        && env::var_os("VIRTUAL_ENV").is_none()
        && folder_on_path("poetry").is_some();
    let python = venv.unwrap_or(if is_poetrys { "poetry run python" } else { "python3" });
    let wanted = settings.contains("pytest") || root.join("conftest.py").exists();
    if !wanted && root.join("manage.py").exists() {
        return format!("{python} manage.py test -v 2");
    }
    let has_pytest = match venv {
        Some(venv) => root.join(venv).with_file_name("pytest").exists().then(|| venv.to_owned()),
        None if is_poetrys => None,
        None => python_with_pytest(),
    };
    let source = test.and_then(|test| read(root, test.to_str()?)).unwrap_or_default();
    let escapes_pytest = test.is_some_and(|test| !is_for_pytest(test));
    if !wanted && (escapes_pytest || has_pytest.is_none() && source.contains("unittest")) {
        // unittest's discovery does not enter a folder that has no `__init__.py`.
        let folder = test.and_then(Path::parent).filter(|folder| {
            !folder.as_os_str().is_empty() && !root.join(folder).join("__init__.py").exists()
        });
        return match folder.map(Path::to_string_lossy) {
            Some(dir) => {
                format!("{python} -m unittest discover -v -s {}", shell_words::quote(&dir))
            }
            None => format!("{python} -m unittest -v"),
        };
    }
    let mut words = settings.split([' ', '"', '\'', '=', '\n', '\r']);
    let stops = words.any(|word| matches!(word, "-x" | "--exitfirst" | "--maxfail"));
    let go_on = if stops { " --maxfail=0" } else { "" };
    // Unlike plain `pytest`, `-m pytest` lets tests import modules that lie at the root.
    format!(
        "{} -m pytest -v{go_on}",
        has_pytest.as_deref().map_or(python.into(), shell_words::quote)
    )
}

fn folder_on_path(program: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).find(|dir| dir.join(program).is_file())
}

/// The interpreter of the `pytest` on the PATH, which pipx, for one, keeps apart from `python3`.
fn python_with_pytest() -> Option<String> {
    let launcher = read(&folder_on_path("pytest")?, "pytest")?;
    let own = launcher.strip_prefix("#!").and_then(|line| line.split_whitespace().next());
    let apart = own.filter(|own| {
        own.contains("python") && Path::new(own).parent() != folder_on_path("python3").as_deref()
    });
    Some(apart.unwrap_or("python3").to_owned())
}
