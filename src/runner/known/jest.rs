//! Jest.

use super::{
    Ending, ParseState, Parser, Runner, files, names, parser, project_file, seed, settings_mention,
    with_setup_file,
};
use crate::model::{Stream, TestId};
use crate::runner::cases::Cases;
use crate::runner::command::{Call, Extras};
use crate::runner::diagnostics::{is_compile_error, is_import_error};
use crate::runner::messages::Messages;
use crate::runner::outline::Outline;
use crate::runner::plugins::{self, PluginOptions};
use crate::runner::report::RunnerReport;
use crate::runner::runs::Runs;
use crate::runner::scan::{any_of, clipped, count, indented, literal, without_time};

pub static JEST: Runner = Runner {
    name: "jest",
    parser: parser::<Output>,
    invoked: |program, _| program == "jest",
    abilities: with_setup_file,
    may_filter,
    arrange,
    ..Runner::USUAL
};

/// Our pattern replaces the project's own.
fn may_filter(call: &Call, extras: &Extras) -> bool {
    let is_set =
        || settings_mention(extras, &["jest.config", "package.json"], &["testNamePattern", " -t "]);
    extras.vetted || !call.has(&["-t", "--testNamePattern"]) && !is_set()
}

fn arrange(call: &mut Call, extras: &Extras) {
    call.push(extras.args);
    if call.has(&["--silent"]) {
        call.shows_output = Some(false);
    }
    if let Some(tests) = extras.only {
        call.remove_option(&["-t", "--testNamePattern"]);
        call.push([format!("--testNamePattern={}", any_of(names(tests)))]);
        call.push(files(extras, tests).into_iter().flatten().map(literal));
        // Coverage thresholds are meant for the whole suite, and would fail a narrowed pass.
        call.remove_switch("--coverage");
        call.push(["--coverage=false"]);
    }
    if extras.shuffle && !call.has(&["--randomize"]) {
        call.push(["--randomize"]);
    }
    let wants_seed = !call.has(&["--seed"]) && (extras.shuffle || knows_seeds(extras));
    call.push(seed(extras).filter(|_| wants_seed).map(|seed| format!("--seed={seed}")));
    // This option consumes all the operands after it, so it goes last.
    if call.reads_events && !call.has(&["--"]) {
        if !call.has(&["--reporters"]) {
            call.push(["--reporters=default"]);
        }
        call.push([format!("--reporters={}", plugins::path(extras, plugins::JEST))]);
        PluginOptions::of_conditions(extras).give(call);
        call.events = Some(str::to_owned);
    }
}

/// Before 29.2, Jest refuses to run with `--seed`.
fn knows_seeds(extras: &Extras) -> bool {
    let manifest = project_file(extras, "node_modules/jest/package.json");
    let manifest: serde_json::Value = serde_json::from_str(&manifest).unwrap_or_default();
    let version = manifest["version"].as_str().unwrap_or_default().split('.');
    version.map_while(|part| part.parse().ok()).collect::<Vec<u32>>() >= vec![29, 2]
}

/// The output about one test file.
#[derive(Default)]
struct File {
    path: String,
    red: bool,
    outline: Outline,
    /// Whether lines still belong to the tree that `--verbose` prints under the file's name.
    in_tree: bool,
    tree: Cases,
    /// The failures as their `●` headings name them. Without a tree, nothing else names a test.
    headings: Cases,
    messages: Messages,
    /// Whether lines explain why the file as a whole failed.
    in_breakdown: bool,
}

impl File {
    fn tree_line(&mut self, line: &str) {
        let (indent, text) = indented(line);
        let (mark, title) = text.split_once(' ').unwrap_or_default();
        let title = without_time(title).unwrap_or(title);
        let test = || TestId::named(&self.outline.name(indent, title));
        match mark {
            "✓" | "√" => self.tree.pass(test()),
            "✕" | "×" => self.tree.fail(test(), None),
            // A skipped test can be treated as an empty suite.
            _ if indent >= 2 => self.outline.enter(indent, text),
            _ => self.in_tree = false,
        }
    }

    fn heading(&mut self, title: &str) {
        self.in_tree = false;
        self.in_breakdown = title == "Test suite failed to run";
        let name = title.replace(" › ", " ");
        let is_test =
            self.red && !self.in_breakdown && title != "Console" && !title.starts_with(' ');
        self.messages.about(is_test.then_some(&name));
        if is_test {
            self.headings.fail(TestId::named(&name), None);
        }
    }

    fn cases(mut self) -> Cases {
        self.headings.merge_mentions();
        let mut own = if self.tree.len() > 0 { self.tree } else { self.headings };
        self.messages.explain(&mut own);
        let mut cases = Cases::default();
        cases.append_in(&self.path, own);
        cases
    }
}

#[derive(Default)]
struct Output {
    state: ParseState,
    file: Option<File>,
    cases: Cases,
    /// Whether the failures are being listed a second time.
    in_recap: bool,
    /// Why a file failed as a whole.
    breakdown: Option<String>,
    load_error: Option<String>,
    crash: Option<String>,
    failed_files: Option<u64>,
    any_file_passed: bool,
    shows_passing_files: bool,
    runs: Runs,
}

/// Whether the file is red, and its path, in `FAIL test/cart.test.js (5.2 s)`.
fn file_line(line: &str) -> Option<(bool, &str)> {
    let line = line.strip_prefix(' ').unwrap_or(line);
    let path = line.strip_prefix("PASS ").or(line.strip_prefix("FAIL "))?.trim();
    let path =
        path.rsplit_once(" (").filter(|_| path.ends_with(')')).map_or(path, |(path, _)| path);
    let extension = path.rsplit_once('.')?.1;
    let is_script = extension.len() <= 3 && (extension.contains("js") || extension.contains("ts"));
    is_script.then_some((line.starts_with('F'), path))
}

impl Output {
    fn close_file(&mut self) {
        if let Some(file) = self.file.take() {
            self.cases.append(file.cases());
        }
    }

    fn breakdown_line(&mut self, line: &str) {
        self.breakdown.get_or_insert_with(|| clipped(line));
        if is_compile_error(line) || is_import_error(line) {
            self.load_error.get_or_insert_with(|| clipped(line));
        } else if line.contains("est worker ") {
            self.crash = Some(clipped(line));
        }
    }

    fn end(&mut self, summary: &str, failed_files: u64) {
        let tests = count(summary, &["passed", "failed"]);
        let nothing_loaded = self.breakdown.take().filter(|_| tests == 0 && self.crash.is_none());
        let skipped = count(summary, &["skipped", "todo"]);
        self.runs.replace(RunnerReport {
            red: failed_files > 0,
            load_error: self.load_error.take().or(nothing_loaded),
            cut_short: self.crash.take(),
            ..RunnerReport::counted(std::mem::take(&mut self.cases), tests, skipped)
        });
        (self.state, self.in_recap) = (ParseState::Ended, false);
    }
}

impl Parser for Output {
    fn line(&mut self, _: Stream, line: &str) {
        if let Some((red, path)) = file_line(line).filter(|_| !self.in_recap) {
            self.close_file();
            self.state.hint();
            self.shows_passing_files |= !red;
            self.file = Some(File { path: path.into(), red, in_tree: true, ..File::default() });
        } else if let Some(summary) = line.strip_prefix("Test Suites: ") {
            self.close_file();
            self.failed_files = Some(count(summary, &["failed"]));
            self.any_file_passed |= count(summary, &["passed"]) > 0;
        } else if let Some(summary) = line.strip_prefix("Tests: ")
            && let Some(failed_files) = self.failed_files.take()
        {
            self.end(summary, failed_files);
        } else if line.starts_with("Time:  ") {
            self.runs.close();
        } else if line.starts_with("No tests found, exiting with code") {
            self.end("", 0);
        } else if line == "Summary of all failing tests" {
            self.close_file();
            self.in_recap = true;
        } else if line.starts_with("  ●  process.exit called with") {
            self.state.hint();
        } else if let Some(file) = &mut self.file {
            match line.strip_prefix("  ● ") {
                Some(title) => file.heading(title),
                None if file.in_tree => file.tree_line(line),
                None if file.in_breakdown && !line.trim().is_empty() => self.breakdown_line(line),
                None => file.messages.offer(0, line),
            }
        }
    }

    fn state(&self) -> ParseState {
        self.state
    }

    fn finish(mut self: Box<Self>, _: Ending) -> RunnerReport {
        let open = self.file.is_some();
        self.close_file();
        let report = self.runs.total(open.then_some(RunnerReport::unfinished(self.cases)));
        // Some reporters leave out the files that pass, and what they printed with them.
        RunnerReport { hid_output: self.any_file_passed && !self.shows_passing_files, ..report }
    }
}
