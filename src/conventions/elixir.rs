//! Elixir and Erlang.

use super::{BuildCache, Conventions, EditDetection, ToolCache, Toolchain};

pub const ELIXIR: Conventions = Conventions {
    name: "Mix",
    names: &["elixir"],
    extensions: &["erl", "ex"],
    manifests: &["mix.exs"],
    toolchain: Some(Toolchain {
        commands: &["mix"],
        version: &["elixir", "--short-version"],
        variables: &[],
    }),
    by_products: &["_build"],
    edits: EditDetection {
        built_by_second: &["ex", "eex", "heex", "erl", "hrl", "xrl", "yrl"],
        // Mix also compiles in any file that a module names as an external resource.
        resources_but: Some(&["exs"]),
        ..EditDetection::EXACT
    },
    build_caches: &[BuildCache::InProject("_build", &["mix.exs", "rebar.config"])],
    tool_caches: &[ToolCache {
        folders: &["packages"],
        files: &["cache.ets"],
        ..ToolCache::new(&["mix.exs"], "HEX_HOME", ".hex")
    }],
    build_dir_variables: &["MIX_BUILD_PATH", "MIX_BUILD_ROOT"],
    ..Conventions::NONE
};
