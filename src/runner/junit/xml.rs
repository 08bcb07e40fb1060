//! Reads one JUnit file. Its count attributes are ignored, because producers disagree on their
//! meaning.

use std::io::{BufRead, BufReader};

use anyhow::{Context, Result, ensure};
use quick_xml::events::{BytesStart, Event};

use super::trim::Trimmed;
use crate::model::TestId;
use crate::runner::cases::Cases;
use crate::runner::known::vitest_name;
use crate::runner::messages::without_stack;
use crate::runner::report::RunnerReport;

#[derive(Default)]
struct Case {
    class: String,
    name: String,
    failed: bool,
    skipped: bool,
    retries: u64,
    message: String,
}

#[derive(Default)]
struct Document {
    report: RunnerReport,
    /// The name of the outermost suite, which identifies the tool that wrote the file.
    producer: Option<String>,
    case: Option<Case>,
    /// Whether text is the start of a failure that has no message attribute.
    wants_text: bool,
}

/// The limit on nesting, since the parser holds the name of every open element.
const DEEPEST: u64 = 64;
const LONGEST_MESSAGE: usize = 16 << 10;

/// Reads a report. `None` for other XML, such as the summary that Failsafe puts beside its reports.
pub fn parse(source: impl BufRead) -> Result<Option<RunnerReport>> {
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(Trimmed::new(source)));
    reader.config_mut().expand_empty_elements = true;
    // The runner is unknown, so assume that it hid the output of passing tests.
    let report = RunnerReport { hid_output: true, ..RunnerReport::counted(Cases::default(), 0, 0) };
    let mut document = Document { report, ..Document::default() };
    let mut buffer = Vec::new();
    let (mut depth, mut has_root) = (0_u64, false);
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer);
        match event.context("the XML is unreadable")? {
            Event::Start(tag) => {
                (depth, has_root) = (depth + 1, true);
                ensure!(depth <= DEEPEST, "the XML is nested deeper than the limit of {DEEPEST}");
                document.open(&tag);
            }
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                document.close(tag.local_name().as_ref());
            }
            Event::Text(part) => document.text(&part),
            Event::CData(part) => document.text(&part),
            Event::GeneralRef(name) => document.text(&unescaped(&format!("&{};", &*name))),
            Event::Eof => break,
            _ => {}
        }
    }
    ensure!(has_root && depth == 0, "the XML is cut short");
    Ok(document.producer.map(|_| document.report))
}

fn unescaped(raw: &str) -> String {
    quick_xml::escape::unescape(raw).map_or_else(|_| raw.to_owned(), Into::into)
}

fn attribute(tag: &BytesStart, name: &str) -> String {
    let found = tag.try_get_attribute(name).ok().flatten();
    found.map(|attribute| unescaped(&attribute.value)).unwrap_or_default()
}

impl Document {
    fn open(&mut self, tag: &BytesStart) {
        match (tag.local_name().as_ref().to_lowercase().as_str(), &mut self.case) {
            ("testsuites" | "testsuite", _) => {
                let producer = self.producer.get_or_insert_default();
                if producer.is_empty() {
                    *producer = attribute(tag, "name");
                }
            }
            ("testcase", _) => {
                let status = attribute(tag, "status");
                self.case = Some(Case {
                    class: attribute(tag, "classname"),
                    name: attribute(tag, "name"),
                    skipped: matches!(status.as_str(), "notrun" | "disabled" | "skipped"),
                    ..Case::default()
                });
            }
            ("failure" | "error", Some(case)) if !case.failed => {
                case.failed = true;
                case.message = attribute(tag, "message");
                self.wants_text = case.message.trim().is_empty();
            }
            ("failure" | "error", None) => self.report.red = true,
            ("skipped", Some(case)) => case.skipped = attribute(tag, "type") != "pytest.xfail",
            ("flakyfailure" | "flakyerror" | "rerunfailure" | "rerunerror", Some(case)) => {
                case.retries += 1;
            }
            _ => {}
        }
    }

    fn text(&mut self, part: &str) {
        if let Some(case) = self.case.as_mut().filter(|_| self.wants_text) {
            case.message.push_str(part);
            self.wants_text = case.message.len() < LONGEST_MESSAGE;
        }
    }

    fn close(&mut self, tag: &str) {
        self.wants_text = false;
        let Some(case) = self.case.take_if(|_| tag.eq_ignore_ascii_case("testcase")) else {
            return;
        };
        let report = &mut self.report;
        let test = identify(self.producer.as_deref().unwrap_or_default(), &case.class, &case.name);
        if case.message == "collection failure" {
            report.load_error = Some(format!("{} did not load", case.name));
        } else if case.skipped && !case.failed {
            *report.skipped.get_or_insert(0) += 1;
        } else {
            *report.tests.get_or_insert(0) += 1;
            report.cases.retried(test.clone(), case.retries);
            if case.failed {
                report.cases.fail(test, Some(&without_stack(&case.message)));
            } else {
                report.cases.pass(test);
            }
        }
    }
}

/// Names a test as its runner's own output does, so that the two can be compared.
fn identify(producer: &str, class: &str, name: &str) -> TestId {
    match producer {
        "pytest" | "pytest tests" if !class.is_empty() => {
            let parts: Vec<&str> = class.split('.').collect();
            let classes = parts.iter().rev().take_while(|p| p.starts_with(char::is_uppercase));
            let (module, classes) = parts.split_at((parts.len() - classes.count()).max(1));
            let inner = [classes, &[name]].concat().join("::");
            TestId::named(&format!("{}.py::{inner}", module.join("/")))
        }
        "vitest tests" => TestId::new(class, &vitest_name(name)),
        "Mocha Tests" if !name.starts_with(class) => TestId::named(&format!("{class} {name}")),
        _ if class == name || class == "test" => TestId::named(name),
        _ => TestId::new(class, name),
    }
}
