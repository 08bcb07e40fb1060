//! Python.

use super::{BuildCache, Conventions, EditDetection, TestNames, ToolCache, Toolchain};

pub const PYTHON: Conventions = Conventions {
    name: "Python",
    names: &["python"],
    extensions: &["py"],
    manifests: &["pyproject.toml"],
    tests: TestNames { words: &["conftest"], ..TestNames::NONE },
    toolchain: Some(Toolchain {
        commands: &["python", "python3", "pytest", "tox"],
        version: &["python3", "-V"],
        variables: &[],
    }),
    by_products: &["__pycache__", ".pytest_cache", ".coverage"],
    edits: EditDetection { cached_by_second: &["py"], ..EditDetection::EXACT },
    build_caches: &[
        BuildCache::Anywhere("__pycache__"),
        BuildCache::Environment(".nox"),
        BuildCache::Environment(".tox"),
        BuildCache::Environment(".venv"),
    ],
    tool_caches: &[
        ToolCache::new(&["pyproject.toml", "uv.lock"], "UV_CACHE_DIR", ".cache/uv"),
        ToolCache::new(&["noxfile.py", "tox.ini"], "PIP_CACHE_DIR", ".cache/pip"),
    ],
    files_with_paths: &["**/*.{pth,egg-link}", "**/__editable__*.py", "**/*env*/bin/*"],
    search_paths: &["PYTHONPATH"],
    build_dir_variables: &["UV_PROJECT_ENVIRONMENT"],
    ..Conventions::NONE
};
