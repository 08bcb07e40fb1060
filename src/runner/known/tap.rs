//! The Test Anything Protocol, as scripts, bats and many C suites print it.

use super::{Ending, ParseState, Parser, Runner};
use crate::model::{Stream, TestId};
use crate::runner::cases::Cases;
use crate::runner::command::Abilities;
use crate::runner::report::RunnerReport;
use crate::runner::scan::{clipped, number};

pub static TAP: Runner = Runner {
    name: "tap",
    aliases: &["bats"],
    abilities: |_| Abilities::default(),
    ..Runner::USUAL
};

#[derive(Clone, Copy, PartialEq)]
pub enum Directive {
    Skip,
    Todo,
}

impl Directive {
    /// The directive that a remark opens with. A longer word, as in `# skipped`, excuses no failure.
    fn opening(remark: &str, ok: bool) -> Option<Self> {
        let word = remark.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
        match word.to_lowercase().as_str() {
            "todo" => Some(Self::Todo),
            word if word == "skip" || ok && word.starts_with("skip") => Some(Self::Skip),
            _ => None,
        }
    }
}

/// A line such as `not ok 2 - rounds # TODO`.
pub struct Point {
    pub ok: bool,
    pub number: Option<u64>,
    pub name: String,
    pub directive: Option<Directive>,
}

impl Point {
    pub fn parse(line: &str) -> Option<Self> {
        let rest = line.strip_prefix("not ").unwrap_or(line).strip_prefix("ok")?;
        // `go test` has lines that start with `ok` too.
        if !(rest.is_empty() || rest.starts_with(' ')) || rest.starts_with("  \t") {
            return None;
        }
        let rest = rest.trim_start();
        let numbered = number(rest).filter(|(_, rest)| rest.is_empty() || rest.starts_with(' '));
        let text = numbered.map_or(rest, |(_, text)| text.trim_start());
        let text = text.strip_prefix("- ").unwrap_or(text);
        let ok = line.starts_with("ok");
        let (mut name, mut directive) = (String::new(), None);
        let mut chars = text.chars();
        while let Some(c) = chars.next() {
            let rest = chars.as_str();
            if c == '\\' && rest.starts_with(['#', '\\']) {
                name.extend(chars.next());
                continue;
            }
            if c == '#' && (name.is_empty() || name.ends_with([' ', '\t'])) {
                directive = Directive::opening(rest, ok);
                if directive.is_some() || is_timing(rest) {
                    break;
                }
            }
            name.push(c);
        }
        let number = numbered.map(|(number, _)| number);
        Some(Self { ok, number, name: name.trim().into(), directive })
    }
}

/// Whether the remark is the timing that node-tap or bats adds to a name. It varies between runs.
fn is_timing(remark: &str) -> bool {
    let measured = [" in ", " timeout after "].iter().find_map(|it| remark.strip_prefix(it));
    let unit = measured.and_then(number).map(|(_, unit)| unit.trim());
    remark.starts_with(" time=") || matches!(unit, Some("ms" | "s"))
}

#[derive(Default)]
pub struct Output {
    cases: Cases,
    /// Whether a version line has come, and no plan since.
    awaits_plan: bool,
    /// The sum of all plans, since one command may run several scripts.
    planned: Option<u64>,
    points: u64,
    skipped: u64,
    explaining: bool,
    bailed_out: Option<String>,
}

impl Output {
    fn point(&mut self, point: Point) {
        self.points += 1;
        let unnamed = || format!("test {}", point.number.unwrap_or(self.points));
        let test = TestId::named(&if point.name.is_empty() { unnamed() } else { point.name });
        self.explaining = !point.ok && point.directive.is_none();
        match point.directive {
            Some(Directive::Skip) => self.skipped += 1,
            None if !point.ok => self.cases.fail(test, None),
            _ => self.cases.pass(test),
        }
    }

    fn is_open(&self) -> bool {
        self.awaits_plan || self.planned.is_some_and(|planned| self.points < planned)
    }
}

impl Parser for Output {
    fn line(&mut self, stream: Stream, line: &str) {
        if stream == Stream::Stderr {
            return;
        }
        if let Some(point) = Point::parse(line) {
            // Outside a plan, a bare `ok` is probably ordinary output of a script.
            if point.number.is_some() || self.is_open() || line.contains("ok - ") {
                self.point(point);
            }
        } else if let Some((planned, rest)) = line.strip_prefix("1..").and_then(number) {
            if rest.trim().is_empty() || rest.trim_start().starts_with('#') {
                *self.planned.get_or_insert(0) += planned;
                self.awaits_plan = false;
            }
        } else if line.starts_with("TAP version ") {
            self.awaits_plan = true;
        } else if line.starts_with("Bail out!") {
            self.bailed_out = Some(clipped(line));
        } else if self.explaining {
            let text = line.trim_start();
            let message = ["#", "message:", "error:"].iter().find_map(|key| text.strip_prefix(key));
            self.cases.explain(message.filter(|m| !m.starts_with(" Subtest")).unwrap_or_default());
        }
    }

    fn state(&self) -> ParseState {
        match self.planned {
            _ if self.is_open() => ParseState::Running,
            Some(_) => ParseState::Ended,
            None if self.points > 0 || self.bailed_out.is_some() => ParseState::Hinted,
            None => ParseState::Unseen,
        }
    }

    fn finish(self: Box<Self>, _: Ending) -> RunnerReport {
        let unplanned =
            "the TAP output has no plan such as `1..3`, so nothing shows that it is whole";
        let cut_short = match self.planned.filter(|_| !self.awaits_plan) {
            None => Some(unplanned.into()),
            Some(planned) if planned == self.points => None,
            Some(planned) => Some(format!("{} of {planned} planned tests reported", self.points)),
        };
        RunnerReport {
            red: self.bailed_out.is_some(),
            cut_short: self.bailed_out.or(cut_short),
            ..RunnerReport::counted(self.cases, self.points - self.skipped, self.skipped)
        }
    }
}
