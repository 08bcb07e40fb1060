//! GitHub Actions workflow commands: an annotation at each finding.

use super::check::{Check, CheckStatus, grouped_checks};
use crate::model::printable;
use crate::summary::Summary;

/// GitHub shows ten annotations of a level for a step, and silently drops the rest.
const SHOWN_OF_A_LEVEL: usize = 10;
/// The Checks API's limit, in characters.
const LONGEST_TITLE: usize = 255;
const DETAIL_LINES: usize = 30;

pub fn annotations(summary: &Summary) -> String {
    let (context, all) = (summary.context(), grouped_checks(summary));
    let profiled = context.start.settings.profiles.len() > 1;
    let mut notices: Vec<_> =
        context.caveats().into_iter().chain(context.warnings.clone()).collect();
    let mut lines = Vec::new();
    for (status, level) in [
        (CheckStatus::Failed, "error"),
        (CheckStatus::NoVerdict, "warning"),
        (CheckStatus::Tolerated, "notice"),
    ] {
        let found: Vec<_> = all.iter().filter(|check| check.status == status).collect();
        // One of the ten warnings is reserved for the caveats.
        let most = SHOWN_OF_A_LEVEL - usize::from(status == CheckStatus::NoVerdict);
        lines.extend(found.iter().take(most).map(|check| annotation(level, check, profiled)));
        if found.len() > most {
            let all = found.len();
            // This goes first, because GitHub cuts a message at 4,096 characters.
            notices
                .insert(0, format!("{most} of {all} {level}s are annotated: see the job summary"));
        }
    }
    if !notices.is_empty() {
        let text = data(notices.iter().map(String::as_str));
        lines.push(format!("::warning title=truekill::{text}\n"));
    }
    lines.concat()
}

fn annotation(level: &str, check: &Check, profiled: bool) -> String {
    let mut properties = Vec::new();
    if let Some(file) = &check.file {
        properties.push(format!("file={}", property(file)));
        if let Some(span) = check.span {
            let (start, end) = (span.start, span.end);
            // The end is exclusive, so a span that ends in column 1 does not include that line.
            let last = end.line.saturating_sub(u32::from(end.column == 1)).max(start.line);
            properties.push(format!("line={},endLine={last}", start.line));
            if start.line == end.line {
                properties.push(format!("col={},endColumn={}", start.column, end.column));
            }
        }
    }
    let under = if profiled { format!(" under {}", check.suite) } else { String::new() };
    let title = printable(&format!("{}{under}", check.name)).into_owned();
    let title: String = title.chars().take(LONGEST_TITLE).collect();
    properties.push(format!("title={}", property(&title)));
    let lines = std::iter::once(&*check.message).chain(check.detail.lines().take(DETAIL_LINES));
    format!("::{level} {}::{}\n", properties.join(","), data(lines))
}

fn data<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.map(|line| printable(line).replace('%', "%25")).collect::<Vec<_>>().join("%0A")
}

fn property(text: &str) -> String {
    data(std::iter::once(text)).replace(':', "%3A").replace(',', "%2C")
}
