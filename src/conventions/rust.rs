//! Rust and Cargo.

use super::{BuildCache, Built, Conventions, ToolCache, Toolchain};

pub const RUST: Conventions = Conventions {
    name: "Cargo",
    names: &["rust"],
    extensions: &["rs"],
    manifests: &["Cargo.toml"],
    toolchain: Some(Toolchain {
        commands: &["cargo"],
        version: &["rustc", "-V"],
        variables: &["CARGO_BUILD_RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS"],
    }),
    build_caches: &[
        BuildCache::Marked(
            ".cargo-lock",
            Built {
                names: &[
                    ".cargo-artifact-lock",
                    ".cargo-build-lock",
                    ".fingerprint",
                    "build",
                    "incremental",
                ],
                extensions: &[
                    "a",
                    "d",
                    "dwo",
                    "dwp",
                    "dylib",
                    "o",
                    "rlib",
                    "rmeta",
                    "so",
                    "truekill-kept",
                    "wasm",
                ],
            },
        ),
        BuildCache::Note(".rustc_info.json"),
        BuildCache::Note("CACHEDIR.TAG"),
    ],
    build_scripts: &["build.rs"],
    tool_caches: &[
        ToolCache {
            folders: &["git", "registry"],
            files: &[".global-cache", ".package-cache", ".package-cache-mutate"],
            ..ToolCache::new(&["Cargo.toml"], "CARGO_HOME", ".cargo")
        },
        ToolCache::new(&["Cargo.toml"], "SCCACHE_DIR", ".cache/sccache"),
    ],
    build_dir_variables: &["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"],
    ..Conventions::NONE
};
