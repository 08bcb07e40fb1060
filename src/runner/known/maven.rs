//! Maven, whose results are read from the JUnit files of Surefire and Failsafe.

use super::{Runner, java_method};
use crate::runner::cases::group_of;
use crate::runner::command::{Call, Extras};
use crate::runner::scan::VARIES;

pub static MAVEN: Runner = Runner {
    name: "maven",
    aliases: &["mvn"],
    invoked: |program, _| matches!(program, "mvn" | "mvnw"),
    may_filter,
    arrange,
    reports: Some("**/{surefire,failsafe}-reports/TEST-*.xml"),
    ..Runner::USUAL
};

/// `-Dtest` overrides the project's includes and excludes. It would also have Surefire run an
/// integration test, without the set-up that Failsafe's phases give it.
fn may_filter(call: &Call, extras: &Extras) -> bool {
    let has_classes = extras.only.into_iter().flatten().all(|test| !test.group.is_empty());
    extras.vetted && has_classes && !call.has(&["integration-test", "verify", "install", "deploy"])
}

fn arrange(call: &mut Call, extras: &Extras) {
    call.push(extras.args);
    if let Some(tests) = extras.only {
        // A test with a display name is selected by its class.
        let filters = tests.iter().map(|test| {
            let class = group_of(&test.group);
            let method = java_method(test).filter(|_| !test.name.contains(VARIES));
            method.map_or_else(|| class.to_owned(), |method| format!("{class}#{method}*"))
        });
        call.remove_switch("-Dtest");
        call.push([format!("-Dtest={}", filters.collect::<Vec<_>>().join(","))]);
        // Without this, every module that has none of the chosen tests would fail.
        call.push(["-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"]);
    }
    // The build cache extension would restore an earlier result.
    if extras.root.join(".mvn/extensions.xml").exists() {
        call.push(["-Dmaven.build.cache.enabled=false"]);
    }
}
