//! Elixir's ExUnit, as `mix test` runs it.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use super::{Ending, ParseState, Parser, Runner, SHUFFLES, names, parser, project_file, seed};
use crate::model::{Condition, Order, Stream, TestId};
use crate::runner::cases::Cases;
use crate::runner::command::{Abilities, Call, Extras};
use crate::runner::plugins;
use crate::runner::report::RunnerReport;
use crate::runner::runs::Runs;
use crate::runner::scan::{clipped, count, counts, number, numbered};

pub static EXUNIT: Runner = Runner {
    name: "exunit",
    aliases: &["mix", "mix test", "elixir"],
    parser: parser::<Output>,
    invoked: |program, args| program == "mix" && args.first() == Some(&"test"),
    abilities: |call| Abilities {
        declared: true,
        repeat: call.reads_events,
        random: true,
        ..SHUFFLES
    },
    may_filter,
    arrange,
    ..Runner::USUAL
};

/// ExUnit prints a longer name whole, and filters by a shortened one.
const LONGEST_NAME: usize = 255;
const STRICT: &str = "--warnings-as-errors";

fn may_filter(call: &Call, extras: &Extras) -> bool {
    let tests = extras.only.unwrap_or_default();
    tests.iter().all(|test| test.name.len() <= LONGEST_NAME)
        && (extras.vetted || !call.has(&["--only"]))
        && !may_be_excluded(call, extras, tests)
}

/// `--only` overrides `exclude`, in every module that has a test of that name. So a name is not
/// asked for if a file has both its title and a tag that the project excludes.
fn may_be_excluded(call: &Call, extras: &Extras, tests: &[TestId]) -> bool {
    let helper = project_file(extras, "test/test_helper.exs");
    let helper = if helper.contains("exclude") { helper.as_str() } else { "" };
    let excluded = [&call.values(&["--exclude"]).join(" "), helper].join(" ");
    if excluded.trim().is_empty() {
        return false;
    }
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let excludes = |line: &str| {
        let (attribute, tags) = line.trim_start().split_once(' ').unwrap_or_default();
        let mut words = tags.split(|c| !is_word(c)).filter(|it| !matches!(*it, "" | "true"));
        matches!(attribute, "@tag" | "@moduletag" | "@describetag")
            && words.any(|tag| excluded.split(|c| !is_word(c)).any(|word| word == tag))
    };
    let is_chosen = |line: &str| {
        let title = line.split('"').nth(1).filter(|_| line.trim_start().starts_with("test"));
        title.is_some_and(|title| tests.iter().any(|test| test.name.ends_with(title)))
    };
    scripts(extras).any(|(_, text)| text.lines().any(excludes) && text.lines().any(is_chosen))
}

/// The folders of the project and of its umbrella's applications, from the root.
fn applications(extras: &Extras) -> impl Iterator<Item = PathBuf> + use<> {
    let apps = fs::read_dir(extras.root.join("apps")).into_iter().flatten().flatten();
    apps.map(|app| PathBuf::from("apps").join(app.file_name())).chain([PathBuf::new()])
}

/// Each script in a folder of tests: its path from the root, and its text.
fn scripts(extras: &Extras) -> impl Iterator<Item = (String, String)> {
    let folders = applications(extras).map(|app| extras.root.join(app).join("test"));
    folders.flat_map(walkdir::WalkDir::new).flatten().filter_map(|file| {
        let path = file.path().strip_prefix(extras.root).ok()?.to_str()?;
        let text = path.ends_with(".exs").then(|| fs::read_to_string(file.path()).ok())??;
        Some((path.to_owned(), text))
    })
}

/// The files that define the modules of these tests, if all can be found. Mix compiles every file
/// of tests that it is not told to leave out, and that is most of the time of a narrowed pass.
fn files(extras: &Extras, tests: &[TestId]) -> Option<BTreeSet<String>> {
    let wanted = BTreeSet::from_iter(tests.iter().map(|test| &*test.group));
    let (mut files, mut missing) = (BTreeSet::new(), wanted.clone());
    for (path, text) in scripts(extras).filter(|(path, _)| path.ends_with("_test.exs")) {
        let modules =
            text.lines().filter_map(|it| it.strip_prefix("defmodule ")?.split(' ').next());
        for module in modules.filter(|module| wanted.contains(module)) {
            missing.remove(module);
            files.insert(path.clone());
        }
    }
    missing.is_empty().then_some(files)
}

/// Whether the project, or an application of its umbrella, makes warnings errors.
fn is_strict(extras: &Extras) -> bool {
    let mut manifests = applications(extras).map(|app| app.join("mix.exs"));
    manifests.any(|it| project_file(extras, &it.to_string_lossy()).contains("warnings_as_errors"))
}

fn arrange(call: &mut Call, extras: &Extras) {
    call.push(extras.args);
    // `--trace` runs one module at a time.
    if extras.conditions.order().is_some() && !call.has(&["--trace"]) {
        call.push(["--trace"]);
    }
    if extras.conditions.order() == Some(Order::Declared) {
        call.push(["--seed", "0"]);
    }
    // A mutant that only leaves a variable unused is for the tests to judge.
    if call.has(&[STRICT]) || is_strict(extras) {
        call.remove_switch(STRICT);
        call.push(["--no-warnings-as-errors"]);
    }
    // A project that sets a seed of its own has chosen its order.
    let pinned = !extras.shuffle && project_file(extras, "test/test_helper.exs").contains("seed:");
    if let Some(seed) = seed(extras).filter(|_| !pinned && !call.has(&["--seed"])) {
        call.push(["--seed", &seed.to_string()]);
    }
    if extras.stop_at_failure && !call.has(&["--max-failures"]) {
        call.push(["--max-failures", "1"]);
    }
    // Loading the plugin takes time, and a narrowed pass has few tests to tell apart.
    let repeat = extras.conditions.get::<u32>(Condition::Repeat);
    if call.reads_events && (extras.only.is_none() || repeat.is_some()) {
        call.set_variable("TRUEKILL_REPEAT", &repeat.unwrap_or(1).to_string());
        let loader = plugins::path(extras, plugins::EXUNIT_LOADER);
        call.extend_variable("ERL_AFLAGS", " ", &format!("-run file script {loader:?}"));
        call.set_variable("TRUEKILL_PLUGIN", &plugins::path(extras, plugins::EXUNIT));
    }
    if let Some(tests) = extras.only {
        call.remove_option(&["--only", "--include"]);
        // The coverage threshold is meant for the whole suite, and would fail a narrowed pass.
        call.remove_switch("--cover");
        let has_paths = call.has_operands(1, |it| it.starts_with("--no-") || it == "--trace");
        if call.is_direct && extras.vetted && extras.has_controls && !has_paths {
            call.put_after("test", files(extras, tests).into_iter().flatten());
        }
        for name in names(tests) {
            let has_kind = ["test ", "doctest ", "property "].iter().any(|k| name.starts_with(k));
            call.push(["--only", &format!("test:{}{name}", if has_kind { "" } else { "test " })]);
        }
    }
}

#[derive(Default)]
struct Output {
    state: ParseState,
    cases: Cases,
    /// With `--trace` or our formatter, the module whose tests are being listed.
    module: String,
    /// Lines until the latest failure's message.
    message_in: u8,
    after_time: bool,
    build_error: Option<String>,
    runs: Runs,
}

/// Tests run and skipped, and whether any failed, in either form of the summary.
fn summary(line: &str) -> Option<(u64, u64, bool)> {
    let invalid = count(line, &["invalid"]);
    let skipped = count(line, &["skipped", "excluded"]);
    // `Result: 667/669 passed (10/10 doctests, 657/659 tests), 2 skipped`
    if let Some(result) = line.strip_prefix("Result: ") {
        let (passed, rest) = number(result)?;
        let ran = rest.strip_prefix('/').and_then(number).map_or(passed, |(ran, _)| ran);
        return Some((ran, skipped, passed < ran || invalid > 0));
    }
    // `2 doctests, 3 tests, 1 failure, 1 skipped`. Excluded tests are in the total unless they
    // are in parentheses.
    let failures = counts(line).find(|(_, label)| label.starts_with("failure"))?.0;
    let kinds = counts(line).take_while(|(_, label)| !label.starts_with("failure"));
    let total: u64 = kinds.map(|(count, _)| count).sum();
    let unrun = count(line.split('(').next()?, &["skipped", "excluded", "invalid"]);
    Some((total.saturating_sub(unrun), skipped, failures + invalid > 0))
}

/// The test in `  * test adds (0.1ms) [L#3]`, which `--trace` prints once it has run.
fn traced(line: &str) -> Option<&str> {
    let (timed, _) = line.strip_prefix("  * ")?.rsplit_once("ms) [L#")?;
    Some(timed.rsplit_once(" (")?.0)
}

impl Parser for Output {
    fn line(&mut self, _: Stream, line: &str) {
        if let Some((name, module)) = numbered(line)
            .and_then(|title| title.strip_suffix(')')?.rsplit_once(" ("))
            .filter(|(_, module)| module.starts_with(char::is_uppercase) && !module.contains(' '))
        {
            let test = TestId::new(module, name);
            self.cases.passed.pop_if(|last| *last == test);
            self.cases.fail(test, None);
            self.message_in = 2;
        } else if let Some(name) = traced(line) {
            self.cases.pass(TestId::new(&self.module, name));
        } else if let Some((module, _)) =
            line.strip_suffix(".exs]").and_then(|it| it.split_once(" ["))
            && !module.contains(' ')
        {
            module.clone_into(&mut self.module);
        } else if line.starts_with("Finished in ") {
            // RSpec and Minitest have such a line too.
            self.after_time = line.contains(" seconds") && !line.contains("files took");
        } else if self.after_time
            && !line.contains(" assertions")
            && let Some((tests, skipped, red)) = summary(line)
        {
            let cases = std::mem::take(&mut self.cases);
            self.runs.replace(RunnerReport { red, ..RunnerReport::counted(cases, tests, skipped) });
            (self.state, self.after_time) = (ParseState::Ended, false);
        } else if line.starts_with("Running ExUnit with seed") {
            self.runs.close();
            self.state = ParseState::Running;
        } else if line.starts_with("Randomized with seed") || line.starts_with("==> ") {
            self.runs.close();
        } else if line.starts_with("== Compilation error in file")
            || line.contains("due to warnings while using the --warnings-as-errors option")
        {
            self.build_error = Some(clipped(line));
        } else if line == "There are no tests to run" {
            self.runs.close();
            self.runs.replace(RunnerReport::counted(Cases::default(), 0, 0));
            self.state = ParseState::Ended;
        } else if self.message_in > 0 && !line.starts_with("     Parameters: ") {
            self.message_in -= 1;
            self.cases.explain(if self.message_in == 0 { line } else { "" });
        }
    }

    fn state(&self) -> ParseState {
        match self.state {
            ParseState::Unseen if self.cases.len() > 0 && self.message_in == 0 => {
                ParseState::Hinted
            }
            state => state,
        }
    }

    fn finish(self: Box<Self>, Ending { failed, .. }: Ending) -> RunnerReport {
        let open =
            (self.state != ParseState::Ended).then_some(RunnerReport::unfinished(self.cases));
        let report = self.runs.total(open);
        // A test may compile broken code on purpose.
        let blames_no_test = failed && report.cases.failed.is_empty();
        RunnerReport { build_error: self.build_error.filter(|_| blames_no_test), ..report }
    }
}
