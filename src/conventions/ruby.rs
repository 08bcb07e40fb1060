//! Ruby.

use super::{Conventions, EditDetection, TestNames, Toolchain};

pub const RUBY: Conventions = Conventions {
    name: "Ruby",
    extensions: &["rb"],
    manifests: &["Gemfile"],
    tests: TestNames { folders: &["spec", "specs"], words: &["spec"], ..TestNames::NONE },
    toolchain: Some(Toolchain {
        commands: &["ruby", "rspec", "bundle"],
        version: &["ruby", "-v"],
        variables: &[],
    }),
    edits: EditDetection { cached_by_second: &["rb"], ..EditDetection::EXACT },
    search_paths: &["RUBYLIB"],
    ..Conventions::NONE
};
