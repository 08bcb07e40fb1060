//! What holds in any language, and the little that is known of the rest.

use super::{BuildCache, Conventions, TestNames};

pub const OTHERS: Conventions = Conventions {
    extensions: &["bash", "cs", "hs", "lua", "php", "pl", "sh", "swift"],
    tests: TestNames {
        folders: &["t", "test", "tests", "fixtures", "e2e"],
        words: &["test", "tests", "testing"],
        extensions: &["bats", "t"],
        ..TestNames::NONE
    },
    build_caches: &[
        BuildCache::InProject("_build", &["dune-project"]),
        BuildCache::InProject(".build", &["Package.swift"]),
        BuildCache::InProject(".stack-work", &["stack.yaml"]),
        BuildCache::InProject(".zig-cache", &["build.zig"]),
        BuildCache::Anywhere("dist-newstyle"),
    ],
    search_paths: &["PATH", "PERL5LIB"],
    ..Conventions::NONE
};
