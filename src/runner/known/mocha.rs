//! Mocha.

use super::{Ending, ParseState, Parser, Runner, names, parser, settings_mention};
use crate::model::{Stream, TestId};
use crate::runner::cases::Cases;
use crate::runner::command::{Call, Extras};
use crate::runner::outline::Outline;
use crate::runner::plugins::{self, PluginOptions};
use crate::runner::report::RunnerReport;
use crate::runner::runs::Runs;
use crate::runner::scan::{any_of, indented, leading, number, numbered, without_time};

pub static MOCHA: Runner = Runner {
    name: "mocha",
    parser: parser::<Output>,
    invoked: |program, _| matches!(program, "mocha" | "_mocha"),
    may_filter,
    arrange,
    ..Runner::USUAL
};

/// Our `--grep` would replace the project's own, or be turned round by its `invert`.
fn may_filter(call: &Call, extras: &Extras) -> bool {
    let words = ["invert", "grep", " -i", " -g ", " -f "];
    plugin_selects(call, extras)
        || !call.has(&["-i", "--invert", "-f", "--fgrep", "-g", "--grep"])
            && !settings_mention(extras, &[".mocharc", "package.json"], &words)
}

/// Whether the plugin can select tests. In parallel mode it cannot, as workers load them without
/// it.
fn plugin_selects(call: &Call, extras: &Extras) -> bool {
    call.reads_events
        && !call.has(&["-p", "--parallel"])
        && !settings_mention(extras, &[".mocharc", "package.json"], &["\"parallel\"", "parallel:"])
}

fn arrange(call: &mut Call, extras: &Extras) {
    call.push(extras.args);
    let pattern = extras.only.map(|tests| any_of(names(tests)));
    if let Some(pattern) = pattern.as_ref().filter(|_| !plugin_selects(call, extras)) {
        call.push([format!("--grep=/{pattern}/")]);
    }
    if call.reads_events {
        PluginOptions { only: pattern.map(|pattern| vec![pattern]), ..PluginOptions::default() }
            .give(call);
        call.remove_option(&["-R", "--reporter"]);
        call.push([format!("--reporter={}", plugins::path(extras, plugins::MOCHA))]);
        call.events = Some(str::to_owned);
    }
}

/// What follows `N passing`.
#[derive(Default)]
struct Epilogue {
    passing: u64,
    failing: u64,
    pending: u64,
    hooks: u64,
    failures: Cases,
    listed: u64,
    /// The titles so far of a failure whose heading spans several lines.
    titles: Option<Vec<String>>,
    explaining: bool,
    /// Results printed between the epilogue before and this one.
    marks: u64,
}

impl Epilogue {
    /// Reads a line of the epilogue. Returns false if the line may belong to the next run.
    fn line(&mut self, line: &str) -> bool {
        let (indent, text) = indented(line);
        match number(text) {
            Some((count, " failing")) if indent == 2 => self.failing = count,
            Some((count, " pending")) if indent == 2 => self.pending = count,
            Some((nth, _)) if indent == 2 && nth == self.listed + 1 && nth <= self.failing => {
                self.listed = nth;
                self.titles = Some(Vec::new());
                self.title(numbered(line).unwrap_or(text));
            }
            _ if self.titles.is_some() => self.title(text),
            _ => {
                self.failures.explain(if self.explaining { line } else { "" });
                return false;
            }
        }
        true
    }

    fn end(self, mut passes: Cases, runs: &mut Runs) {
        passes.append(self.failures);
        let tests = self.passing + self.failing.saturating_sub(self.hooks);
        let counted = RunnerReport::counted(passes, tests, self.pending);
        runs.follow(RunnerReport { red: self.failing > 0, ..counted }, self.marks);
    }

    fn title(&mut self, text: &str) {
        let Some(titles) = self.titles.as_mut().filter(|titles| titles.len() < 64) else { return };
        let Some(last) = text.strip_suffix(':') else { return titles.push(text.into()) };
        let is_hook = last.starts_with("\"before ") || last.starts_with("\"after ");
        titles.push(last.into());
        if is_hook {
            self.hooks += 1;
        } else {
            self.failures.fail(TestId::named(&titles.join(" ")), None);
        }
        (self.titles, self.explaining) = (None, !is_hook);
    }
}

#[derive(Default)]
struct Output {
    outline: Outline,
    passes: Cases,
    /// Whether tests printed amid the tree, so that its titles cannot be trusted.
    noisy: bool,
    in_tree: bool,
    after_blank: bool,
    ends_in_pass: bool,
    epilogue: Option<Epilogue>,
    /// Results printed since the latest epilogue.
    marks: u64,
    runs: Runs,
}

fn passed_title(text: &str) -> Option<&str> {
    text.strip_prefix("✔ ").or(text.strip_prefix("✓ "))
}

/// How many results a line of the spec or the dot reporter shows.
fn marks(line: &str) -> u64 {
    let text = line.trim_start();
    leading(text, ".․!,") + u64::from(passed_title(text).or(numbered(text)).is_some())
}

impl Output {
    fn tree_line(&mut self, line: &str) {
        let (indent, text) = indented(line);
        let passed = passed_title(text);
        self.in_tree |= self.after_blank && indent == 2;
        self.ends_in_pass = self.in_tree && passed.is_some();
        if indent < 2 || indent % 2 == 1 {
            self.noisy |= self.in_tree;
        } else if let Some(title) = passed {
            let name = self.outline.name(indent, without_time(title).unwrap_or(title));
            self.passes.pass(TestId::named(&name));
        } else {
            // A test that did not pass can be treated as an empty suite.
            self.outline.enter(indent, text);
        }
    }
}

impl Parser for Output {
    fn line(&mut self, stream: Stream, line: &str) {
        if line.starts_with("Error: No test files found") {
            self.epilogue.get_or_insert_default();
        } else if stream == Stream::Stderr {
            return;
        } else if let Some((passing, rest)) = line.strip_prefix("  ").and_then(number)
            && rest.starts_with(" passing (")
        {
            let marks = std::mem::take(&mut self.marks);
            let next = Epilogue { passing, marks, ..Epilogue::default() };
            if let Some(earlier) = self.epilogue.replace(next) {
                // Nothing shows where the earlier run's last error ended and the next tree began.
                self.noisy = true;
                earlier.end(Cases::default(), &mut self.runs);
            }
        } else if let Some(epilogue) = &mut self.epilogue {
            if !epilogue.line(line) {
                self.marks += marks(line);
            }
        } else if !line.is_empty() {
            self.marks += marks(line);
            self.tree_line(line);
        }
        self.after_blank = line.is_empty();
    }

    fn state(&self) -> ParseState {
        match self.epilogue {
            Some(_) => ParseState::Ended,
            // Other programs print check marks too, but end with a summary of their own.
            None if self.ends_in_pass => ParseState::Hinted,
            None => ParseState::Unseen,
        }
    }

    fn finish(mut self: Box<Self>, ending: Ending) -> RunnerReport {
        let passes = if self.noisy { Cases::default() } else { self.passes };
        let Some(epilogue) = self.epilogue else { return RunnerReport::unfinished(passes) };
        epilogue.end(passes, &mut self.runs);
        self.runs.one_per_start(ending).total(None)
    }
}
