//! Gradle, whose results are read from its JUnit files.

use super::{Runner, java_method};
use crate::runner::cases::group_of;
use crate::runner::command::{Call, Extras};
use crate::runner::plugins;
use crate::runner::scan::VARIES;

pub static GRADLE: Runner = Runner {
    name: "gradle",
    invoked: |program, _| matches!(program, "gradle" | "gradlew"),
    // Without the init script, a filter fails every project in which it matches nothing.
    may_filter: |call, extras| {
        call.takes_plugins
            && test_task(call).is_some()
            && (extras.vetted || !call.has(&["--tests"]))
            && filters(extras).is_some()
    },
    arrange,
    reports: Some("**/build/test-results/**/*.xml"),
    ..Runner::USUAL
};

/// `--tests` belongs to the task in front of it, which must be one that runs tests.
fn test_task(call: &Call) -> Option<&str> {
    let is_test = |task: &&str| {
        let name = task.rsplit(':').next().unwrap_or(task);
        name == "test"
            || name.ends_with("Test") && !task.starts_with('-') && !name.starts_with("clean")
    };
    call.args().take_while(|arg| *arg != "--tests").find(is_test)
}

/// The `--tests` filters. A display name is selected by its class; `None` if that is unknown.
fn filters(extras: &Extras) -> Option<Vec<String>> {
    let filters = extras.only?.iter().map(|test| {
        let method = java_method(test).filter(|_| !test.name.contains(VARIES));
        match (group_of(&test.group), method) {
            ("", method) => Some(format!("*.{}", method?)),
            (class, Some(method)) => Some(format!("{class}.{method}*")),
            (class, None) => Some(class.to_owned()),
        }
    });
    filters.collect()
}

fn arrange(call: &mut Call, extras: &Extras) {
    call.push(extras.args);
    if let Some((task, filters)) = test_task(call).map(str::to_owned).zip(filters(extras)) {
        call.remove_option(&["--tests"]);
        call.put_after(&task, filters.iter().flat_map(|filter| ["--tests", filter]));
    }
    if call.takes_plugins {
        call.push(["--init-script", &plugins::path(extras, plugins::GRADLE)]);
    }
    // A daemon that is already running would be outside the pass, its limits and its files.
    if !call.has(&["--daemon", "--no-daemon"]) {
        call.push(["--no-daemon"]);
    }
}
