//! Where toolchains keep their downloads and compiled packages, outside any project.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

struct Tool {
    /// A file at the root of a project that uses it.
    manifest: &'static str,
    variable: &'static str,
    /// From the home directory, unless the variable is set.
    default: &'static str,
    /// The caches in that directory, if it also holds programs or settings.
    parts: &'static [&'static str],
}

const fn tool(manifest: &'static str, variable: &'static str, default: &'static str) -> Tool {
    Tool { manifest, variable, default, parts: &[""] }
}

const CARGO: &[&str] =
    &["git", "registry", ".global-cache", ".package-cache", ".package-cache-mutate"];
const GRADLE: &[&str] =
    &[".tmp", "caches", "daemon", "native", "notifications", "workers", "wrapper"];

/// The parts that are no directories.
const FILES: [&str; 4] = [".global-cache", ".package-cache", ".package-cache-mutate", "cache.ets"];

const TOOLS: [Tool; 13] = [
    Tool { parts: CARGO, ..tool("Cargo.toml", "CARGO_HOME", ".cargo") },
    Tool { parts: &["pkg"], ..tool("go.mod", "GOPATH", "go") },
    Tool { parts: GRADLE, ..tool("gradlew", "GRADLE_USER_HOME", ".gradle") },
    Tool { parts: &["repository", "wrapper"], ..tool("pom.xml", "MAVEN_USER_HOME", ".m2") },
    tool("go.mod", "GOMODCACHE", "go/pkg"),
    tool("go.mod", "GOCACHE", ".cache/go-build"),
    tool("package.json", "npm_config_cache", ".npm"),
    tool("package.json", "COREPACK_HOME", ".cache/node/corepack"),
    tool("uv.lock", "UV_CACHE_DIR", ".cache/uv"),
    tool("tox.ini", "PIP_CACHE_DIR", ".cache/pip"),
    Tool { parts: &["cache.ets", "packages"], ..tool("mix.exs", "HEX_HOME", ".hex") },
    tool("CMakeLists.txt", "CCACHE_DIR", ".cache/ccache"),
    tool("", "SCCACHE_DIR", ".cache/sccache"),
];

impl Tool {
    fn home(&self) -> Option<PathBuf> {
        let set = |name| env::var_os(name).map(PathBuf::from).filter(|dir| dir.is_absolute());
        let in_cache = || Some(set("XDG_CACHE_HOME")?.join(self.default.strip_prefix(".cache/")?));
        set(self.variable).or_else(in_cache).or_else(|| Some(env::home_dir()?.join(self.default)))
    }

    fn caches(&self) -> impl Iterator<Item = PathBuf> {
        let home = self.home();
        self.parts.iter().filter_map(move |part| Some(real(&home.as_ref()?.join(part))))
    }
}

/// The path without links, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    let resolved = |dir: &Path| Some(dir.canonicalize().ok()?.join(path.strip_prefix(dir).ok()?));
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.into()).components().collect()
}

/// The directories that hold the caches.
pub fn homes() -> impl Iterator<Item = PathBuf> {
    TOOLS.iter().filter_map(Tool::home)
}

pub fn all() -> Vec<PathBuf> {
    TOOLS.iter().flat_map(Tool::caches).collect()
}

/// Those that exist. The ones that the project at `root` needs are made first, since a confined
/// tool could not make them.
pub fn existing(root: &Path) -> Vec<PathBuf> {
    let needed = TOOLS.iter().filter(|tool| root.join(tool.manifest).is_file());
    let is_dir = |cache: &PathBuf| !FILES.iter().any(|name| cache.ends_with(name));
    for cache in needed.flat_map(Tool::caches).filter(is_dir) {
        // Where that fails, the tool would fail to make it too.
        let _ = fs::create_dir_all(cache);
    }
    all().into_iter().filter(|cache| cache.exists()).collect()
}
