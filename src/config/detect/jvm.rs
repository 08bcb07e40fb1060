//! The test command of a Gradle or Maven project, by its own wrapper script where it has one.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::{Detected, first_of};

pub fn gradle(root: &Path) -> Option<Detected> {
    let files = ["settings.gradle.kts", "settings.gradle", "build.gradle.kts", "build.gradle"];
    let from = first_of(root, &files)?;
    Some(Detected::new(from, format!("{} test --continue", program(root, "gradlew", "gradle"))))
}

pub fn maven(root: &Path) -> Option<Detected> {
    let from = first_of(root, &["pom.xml"])?;
    Some(Detected::new(from, format!("{} -B test --fail-at-end", program(root, "mvnw", "mvn"))))
}

/// A wrapper that was committed from Windows has lost its executable bit.
fn program(root: &Path, wrapper: &str, installed: &str) -> String {
    match root.join(wrapper).metadata() {
        Ok(file) if file.permissions().mode() & 0o100 != 0 => format!("./{wrapper}"),
        Ok(_) => format!("sh {wrapper}"),
        Err(_) => installed.to_owned(),
    }
}
