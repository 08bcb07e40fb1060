//! Go.

use super::{Conventions, TestNames, ToolCache, Toolchain};

pub const GO: Conventions = Conventions {
    name: "Go",
    names: &["go", "golang"],
    extensions: &["go"],
    manifests: &["go.mod", "go.work"],
    tests: TestNames { folders: &["testdata"], words: &["testutil"], ..TestNames::NONE },
    toolchain: Some(Toolchain { commands: &["go"], version: &["go", "version"], variables: &[] }),
    tool_caches: &[
        ToolCache { folders: &["pkg"], ..ToolCache::new(&["go.mod"], "GOPATH", "go") },
        ToolCache::new(&["go.mod"], "GOMODCACHE", "go/pkg"),
        ToolCache::new(&["go.mod"], "GOCACHE", ".cache/go-build"),
    ],
    ..Conventions::NONE
};
