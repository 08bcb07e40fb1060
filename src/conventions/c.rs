//! C and C++.

use super::{BuildCache, Built, Conventions, ToolCache};

const COMPILED: &[&str] = &["c", "cc", "cpp", "cxx", "s", "S"];
const BUILT: Built = Built {
    names: &[
        ".ninja_deps",
        ".ninja_log",
        "CMakeFiles",
        "Makefile",
        "_deps",
        "meson-info",
        "meson-private",
    ],
    extensions: &["a", "cmake", "d", "ninja", "o", "so"],
};

pub const C: Conventions = Conventions {
    name: "C",
    extensions: &["c", "cc", "cpp", "h"],
    build_caches: &[
        BuildCache::Marked("CMakeCache.txt", BUILT),
        BuildCache::Marked("build.ninja", BUILT),
        BuildCache::Object("o", COMPILED),
        BuildCache::Object("d", COMPILED),
    ],
    files_with_paths: &["**/{CMakeCache.txt,Makefile,*.cmake,*.ninja}", "**/CMakeFiles/**"],
    tool_caches: &[ToolCache::new(
        &["CMakeLists.txt", "Makefile", "meson.build"],
        "CCACHE_DIR",
        ".cache/ccache",
    )],
    ..Conventions::NONE
};
