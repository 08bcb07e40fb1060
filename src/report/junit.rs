//! JUnit XML: a suite per profile and a case per check.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestSuite};

use super::check::{Check, CheckStatus, NO_VERDICT, checks};
use crate::model::printable;
use crate::summary::Summary;

pub fn render(summary: &Summary) -> Result<String> {
    let context = summary.context();
    let mut all = checks(summary);
    let whole = |status, message| Check::new("run", "complete", status, NO_VERDICT, message);
    match context.why_incomplete() {
        // A dashboard would show an unfinished run as green.
        Some(why) => all.push(whole(CheckStatus::NoVerdict, format!("incomplete: {why}"))),
        // Jenkins fails a build whose report has no case.
        None if all.is_empty() => all.push(whole(CheckStatus::Passed, "nothing to judge".into())),
        None => {}
    }
    let mut suites = BTreeMap::<&str, Vec<&Check>>::new();
    for check in &all {
        suites.entry(&check.suite).or_default().push(check);
    }
    let mut properties = vec![("command", context.command_line())];
    properties.extend(context.start.tree.iter().map(|tree| ("commit", tree.commit.clone())));
    properties.extend(context.caveats().into_iter().map(|caveat| ("caveat", caveat)));
    properties.extend(context.warnings.iter().map(|warning| ("warning", warning.clone())));

    let mut report = quick_junit::Report::new(format!("truekill {}", context.start.kind));
    report.set_time(total_time(&all));
    for (name, checks) in suites {
        let mut suite = TestSuite::new(xml_safe(name));
        suite.set_time(total_time(checks.iter().copied()));
        suite.add_properties(
            properties.iter().map(|(name, value)| Property::new(name, xml_safe(value))),
        );
        suite.add_test_cases(checks.into_iter().map(case));
        report.add_test_suite(suite);
    }
    Ok(report.to_string()?)
}

fn case(check: &Check) -> TestCase {
    let mut status = match check.status {
        CheckStatus::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        CheckStatus::NoVerdict => TestCaseStatus::non_success(NonSuccessKind::Error),
        CheckStatus::Tolerated | CheckStatus::Skipped => TestCaseStatus::skipped(),
        CheckStatus::Passed => TestCaseStatus::success(),
    };
    let message = xml_safe(&check.message);
    status.set_type(check.rule.id).set_message(&message).set_description(description(check));
    let mut case = TestCase::new(xml_safe(&check.name), status);
    case.set_classname(xml_safe(&class_name(check))).set_time(total_time([check]));
    if check.status == CheckStatus::Passed {
        case.set_system_out(message);
    }
    if let Some(file) = &check.file {
        // GitLab links a case to this file.
        case.extra.insert("file".into(), xml_safe(file).into());
    }
    case
}

/// GitLab shows the element's text and not its `message`, so the text repeats the message.
fn description(check: &Check) -> String {
    let place = check.file.as_ref().zip(check.span);
    let place = place.map(|(file, span)| format!("{file}:{}", span.start.line));
    let lines = [&*check.message].into_iter().chain(place.as_deref()).chain(check.detail.lines());
    lines.map(xml_safe).collect::<Vec<_>>().join("\n")
}

/// `PROFILE.FILE`. Some dashboards identify a case by its class and name alone, so the class holds
/// the profile. Jenkins takes the part after the last dot for the class, so other dots become `_`.
fn class_name(check: &Check) -> String {
    let parts = std::iter::once(&check.suite).chain(&check.file);
    Vec::from_iter(parts.map(|part| part.replace('.', "_"))).join(".")
}

fn total_time<'a>(checks: impl IntoIterator<Item = &'a Check>) -> Duration {
    let seconds = checks.into_iter().map(|check| check.seconds).sum();
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

/// XML cannot hold control characters or these two noncharacters, even as references. Tabs become
/// spaces because quick-junit would drop them, and with them a diff's indentation.
fn xml_safe(line: &str) -> String {
    printable(line).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}").replace('\t', "    ")
}
