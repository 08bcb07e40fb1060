//! JUnit XML, as Jenkins' junit-10.xsd has it, and with the `file` that GitLab reads: a suite per
//! profile and a case per check.

use std::collections::BTreeMap;

use super::check::{Check, NO_VERDICT, Standing, checks};
use crate::model::printable;
use crate::summary::Summary;

pub fn render(summary: &Summary) -> String {
    let context = summary.context();
    let mut all = checks(summary);
    let whole = |standing, message| Check::new("run", "complete", standing, NO_VERDICT, message);
    match context.why_incomplete() {
        // A dashboard would show an unfinished run as green.
        Some(why) => all.push(whole(Standing::NoVerdict, format!("incomplete: {why}"))),
        // Jenkins fails a build whose report has no case.
        None if all.is_empty() => all.push(whole(Standing::Passed, "nothing to judge".into())),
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

    let (kind, totals) = (context.start.kind, counts(&all.iter().collect::<Vec<_>>()));
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    xml += &format!("<testsuites name=\"truekill {kind}\" {totals}>\n");
    for (name, checks) in &suites {
        let skipped = count(checks, Standing::Skipped) + count(checks, Standing::Tolerated);
        let (name, counts) = (escape(name), counts(checks));
        xml += &format!("  <testsuite name=\"{name}\" {counts} skipped=\"{skipped}\">\n");
        xml += "    <properties>\n";
        for (name, value) in &properties {
            xml += &format!("      <property name=\"{name}\" value=\"{}\"/>\n", escape(value));
        }
        xml += "    </properties>\n";
        xml.extend(checks.iter().map(|check| case(check)));
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn count(checks: &[&Check], standing: Standing) -> usize {
    checks.iter().filter(|check| check.standing == standing).count()
}

fn counts(checks: &[&Check]) -> String {
    format!(
        "tests=\"{}\" failures=\"{}\" errors=\"{}\" time=\"{:.3}\"",
        checks.len(),
        count(checks, Standing::Failed),
        count(checks, Standing::NoVerdict),
        checks.iter().fold(0.0, |sum, check| sum + check.seconds)
    )
}

fn case(check: &Check) -> String {
    let (message, rule) = (escape(&check.message), check.rule.id);
    // GitLab shows the element's text and not its `message`, so the text says it all.
    let place = check.file.as_ref().zip(check.span);
    let place = place.map(|(file, span)| format!("{file}:{}", span.start.line));
    let lines = [&*check.message].into_iter().chain(place.as_deref()).chain(check.detail.lines());
    let detail = lines.map(escape).collect::<Vec<_>>().join("\n");
    let element = |tag| format!("<{tag} type=\"{rule}\" message=\"{message}\">{detail}</{tag}>");
    let body = match check.standing {
        Standing::Failed => element("failure"),
        Standing::NoVerdict => element("error"),
        Standing::Tolerated | Standing::Skipped => element("skipped"),
        Standing::Passed => format!("<system-out>{message}</system-out>"),
    };
    // Some dashboards know a case by its class and name alone, so the class holds the profile.
    // Jenkins takes all before the last dot for the package, which would name each class `rs`.
    let parts = std::iter::once(&check.suite).chain(&check.file);
    let class = Vec::from_iter(parts.map(|part| part.replace('.', "_"))).join(".");
    let file = check.file.as_ref().map(|file| format!(" file=\"{}\"", escape(file)));
    let file = file.unwrap_or_default();
    format!(
        "    <testcase name=\"{}\" classname=\"{}\"{file} time=\"{:.3}\">{body}</testcase>\n",
        escape(&check.name),
        escape(&class),
        check.seconds
    )
}

/// XML cannot hold control characters or these two noncharacters, even as references.
fn escape(line: &str) -> String {
    let line = printable(line).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    quick_xml::escape::escape(&line).into_owned()
}
