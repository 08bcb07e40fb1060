//! JavaScript and TypeScript.

use super::{BuildCache, Conventions, TestNames, ToolCache, Toolchain};

pub const JAVASCRIPT: Conventions = Conventions {
    name: "JavaScript",
    names: &["javascript", "typescript", "js", "ts"],
    extensions: &["cjs", "cts", "js", "jsx", "mjs", "mts", "ts", "tsx"],
    manifests: &["package.json"],
    tests: TestNames { folders: &["__mocks__", "__snapshots__", "__tests__"], ..TestNames::NONE },
    toolchain: Some(Toolchain {
        commands: &["node", "npm", "npx", "yarn", "pnpm", "jest", "vitest", "mocha"],
        version: &["node", "-v"],
        variables: &[],
    }),
    by_products: &["node_modules"],
    build_caches: &[
        BuildCache::Anywhere("node-compile-cache"),
        BuildCache::Anywhere("node_modules/.cache"),
        BuildCache::Anywhere("node_modules/.vite"),
        BuildCache::InProject(".vite", &["package.json"]),
    ],
    tool_caches: &[
        ToolCache::new(&["package.json"], "npm_config_cache", ".npm"),
        ToolCache::new(&["package.json"], "COREPACK_HOME", ".cache/node/corepack"),
    ],
    search_paths: &["NODE_PATH"],
    ..Conventions::NONE
};
