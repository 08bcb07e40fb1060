//! The test command, and what is added to it for one pass.

mod call;
mod launcher;
mod shell;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use super::caches;
use super::events::Naming;
use super::format::JUNIT;
use super::known::{self, Runner};
use crate::model::{ConditionSet, TestId};
use call::Extension;
use shell::Word;

pub use call::Call;

/// Marks the place in a wrapper where the runner's arguments go.
const PLACEHOLDER: &str = "{args}";
/// The most bytes of test names on a command line. Linux allows 128 KiB in one argument.
const LONGEST_FILTER: usize = 32 * 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TestCommand {
    /// Runs through sh.
    Shell(String),
    /// Runs as it is.
    Argv(Vec<String>),
}

/// What one pass asks of the runner.
#[derive(Clone, Copy, Debug)]
pub struct Extras<'a> {
    /// Where the command runs.
    pub root: &'a Path,
    /// Where the suite finds what `write_plugins` wrote.
    pub plugins: &'a Path,
    /// The profile's arguments.
    pub args: &'a [String],
    pub seed: Option<u64>,
    pub shuffle: bool,
    /// The pass's conditions, limited to those that the command's `Abilities` allow.
    pub conditions: &'a ConditionSet,
    /// The tests to run. The runner may run more, where its filter is coarse.
    pub only: Option<&'a [TestId]>,
    /// Whether every test in `only` has run under the project's own selection. If so, our filter
    /// may safely replace that selection.
    pub vetted: bool,
    /// The pass is judged against controls of the same tests. So their files alone may be loaded,
    /// even though a test may need another file's helpers.
    pub has_controls: bool,
    /// The last test of `only` runs after each of the others, and its first failure ends the pass.
    pub sweep: bool,
    /// The runner may leave the remaining tests unrun once one has failed.
    pub stop_at_failure: bool,
    /// Asks for the output of passing tests.
    pub show_output: bool,
}

/// Which extra arguments a command supports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Abilities {
    /// The command takes a profile's arguments.
    pub args: bool,
    pub narrow: bool,
    pub shuffle: bool,
    /// A narrowed pass runs its tests in the order given.
    pub order: bool,
    /// The runner can run tests one by one in its listed order (`declared`), or in reverse.
    pub declared: bool,
    pub reverse: bool,
    /// The runner can run a test twice in one process.
    pub repeat: bool,
    /// It follows `Extras::sweep`.
    pub sweep: bool,
    /// The tests' clock can be set.
    pub date: bool,
    /// The language's default random generator follows the seed.
    pub random: bool,
    /// The language's runtime has locales of its own, so that none need be installed.
    pub any_locale: bool,
}

/// The command of one pass.
#[derive(Debug, Default)]
pub struct Invocation {
    pub argv: Vec<String>,
    extensions: Vec<Extension>,
    variables: Vec<(String, String)>,
    /// Whether passing tests' output is shown, where the arguments tell.
    pub(super) shows_output: Option<bool>,
    /// The runner whose output is expected.
    pub(super) runner: Option<&'static Runner>,
    /// The runner, if the command calls it directly and does nothing else.
    pub(super) direct: Option<&'static Runner>,
    /// Whether the runner is given a filter. If it cannot be, the whole suite runs.
    pub(super) filtered: bool,
    pub(super) events: Option<Naming>,
    pub(super) asks_for_json: bool,
}

impl Invocation {
    /// The variables to set on top of the profile's, which they extend.
    pub fn env(&self, profile: &BTreeMap<String, String>) -> Vec<(String, String)> {
        let extended = |Extension { name, separator, item, if_unset }: &Extension| {
            let list = profile.get(*name).cloned().or_else(|| std::env::var(name).ok());
            let list = list.filter(|list| !list.is_empty()).or_else(|| if_unset.clone());
            let parts = list.iter().chain([item]);
            ((*name).into(), parts.map(String::as_str).collect::<Vec<_>>().join(separator))
        };
        self.extensions.iter().map(extended).chain(self.variables.iter().cloned()).collect()
    }
}

/// How a command reaches its runner.
enum Route {
    /// These words lead up to the runner's own arguments.
    Direct(Vec<Word>),
    Placeholder,
    Closed,
}

impl TestCommand {
    /// The command with nothing added.
    pub fn plain(&self) -> Vec<String> {
        self.filled(&[])
    }

    /// The command's words, unless only a shell could work them out.
    pub fn literal_words(&self) -> Option<Vec<String>> {
        let mut words = match self {
            Self::Shell(line) => shell::literal_words(line)?,
            Self::Argv(words) => words.clone(),
        };
        words.retain(|word| word != PLACEHOLDER);
        Some(words)
    }

    /// The runner that the command invokes directly.
    pub fn runner(&self) -> Option<&'static str> {
        let (route, runner, _) = self.open(None);
        runner.filter(|_| matches!(route, Route::Direct(_))).map(|runner| runner.name)
    }

    /// `seen` is the runner that was recognised in an earlier pass, or that `format` names.
    pub fn abilities(&self, seen: Option<&str>) -> Abilities {
        let (route, runner, call) = self.open(seen);
        if matches!(route, Route::Closed) {
            return Abilities::default();
        }
        let able = runner.map(|runner| (runner.abilities)(&call)).unwrap_or_default();
        let names_fit = names_fit(runner, seen);
        Abilities {
            args: true,
            narrow: able.narrow && names_fit,
            order: able.order && names_fit,
            ..able
        }
    }

    pub fn invocation(&self, seen: Option<&str>, extras: &Extras) -> Invocation {
        let (mut route, runner, mut call) = self.open(seen);
        let fits = |tests: &&[TestId]| {
            let length = TestId::filter_length(tests);
            (1..=LONGEST_FILTER).contains(&length) && !tests.iter().any(TestId::is_suite)
        };
        let only = extras.only.filter(fits).filter(|_| self.abilities(seen).narrow);
        // A profile's arguments may select tests too.
        let may_filter = |runner: &Runner| (runner.may_filter)(&call.with(extras.args), extras);
        let only = only.filter(|_| runner.is_some_and(may_filter));
        let extras = Extras { only, ..*extras };
        match runner {
            Some(runner) if matches!(route, Route::Closed) => (runner.set_variables)(&mut call),
            Some(runner) => (runner.arrange)(&mut call, &extras),
            None => call.push(extras.args),
        }
        let is_wrapped = !matches!(route, Route::Direct(_));
        if is_wrapped && call.extensions.is_empty() && known::is_go_project(extras.root) {
            (known::GO.set_variables)(&mut call);
        }
        if is_wrapped {
            caches::turn_off(&mut call, extras.root);
        }
        if let Route::Direct(lead) = &mut route {
            // An assignment in the command would override the environment.
            for Extension { name, separator, item, .. } in &call.extensions {
                let assigning = lead.iter_mut().filter(|w| w.text.starts_with(&format!("{name}=")));
                assigning.for_each(|word| word.append(&format!("{separator}{item}")));
            }
        }
        let argv = match (&route, self) {
            (Route::Direct(lead), Self::Argv(_)) => {
                lead.iter().chain(call.own()).map(|word| word.text.clone()).collect()
            }
            (Route::Direct(lead), Self::Shell(_)) => {
                shell::run(shell::join(lead.iter().chain(call.own())))
            }
            (Route::Placeholder | Route::Closed, _) => self.filled(call.own()),
        };
        Invocation {
            argv,
            extensions: call.extensions,
            shows_output: call.shows_output,
            runner,
            direct: runner.filter(|_| matches!(route, Route::Direct(_))),
            variables: call.variables,
            filtered: only.is_some(),
            events: call.events,
            asks_for_json: call.asks_for_json,
        }
    }

    /// Finds the runner, and the arguments that it has so far.
    fn open(&self, seen: Option<&str>) -> (Route, Option<&'static Runner>, Call) {
        let (read_as, seen) = (seen, seen.and_then(known::named));
        let mut commands = match self {
            Self::Shell(line) => shell::commands(line),
            Self::Argv(argv) => vec![argv.iter().map(Word::new).collect()],
        };
        let is_placeholder = |word: &Word| word.text.contains(PLACEHOLDER);
        if let Some(words) = commands.iter().find(|words| words.iter().any(is_placeholder)) {
            let before = &words[..words.iter().position(is_placeholder).unwrap_or(0)];
            return match launcher::find(before) {
                Some((runner, start)) => {
                    (Route::Placeholder, Some(runner), Call::after(&before[start..]))
                }
                None => (Route::Placeholder, seen, Call::after(&[])),
            };
        }
        if let [words] = &mut commands[..]
            && let Some((runner, start)) = launcher::find(words)
        {
            let mut call = Call::of(words.split_off(start));
            // `env -i` and `python -I` keep our variables from the runner.
            let is_isolated = words.iter().any(|word| matches!(&*word.text, "-i" | "-I" | "-E"));
            call.takes_plugins = !is_isolated;
            call.reads_events = call.takes_plugins && names_fit(Some(runner), read_as);
            return (Route::Direct(std::mem::take(words)), Some(runner), call);
        }
        let written = commands.iter().find_map(|words| launcher::find(words));
        (Route::Closed, seen.or(written.map(|(runner, _)| runner)), Call::after(&[]))
    }

    /// The command with `args` at its placeholder.
    fn filled(&self, args: &[Word]) -> Vec<String> {
        match self {
            Self::Shell(line) => shell::run(shell::fill(line, PLACEHOLDER, args)),
            Self::Argv(argv) => {
                let fill = |word: &String| match word.as_str() {
                    PLACEHOLDER => args.iter().map(|arg| arg.text.clone()).collect(),
                    _ => vec![word.replace(PLACEHOLDER, &shell::nested(&argv[0], args))],
                };
                argv.iter().flat_map(fill).collect()
            }
        }
    }
}

/// Whether the runner's filter accepts the tests' names. Those from a JUnit report or a regex may
/// be in another form.
fn names_fit(runner: Option<&Runner>, seen: Option<&str>) -> bool {
    let fits =
        |runner: &Runner, seen| runner.name == seen || runner.reports.is_some() && seen == JUNIT;
    seen.is_none_or(|seen| runner.is_some_and(|runner| fits(runner, seen)))
}

impl fmt::Display for TestCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shell(line) => f.write_str(line),
            Self::Argv(argv) => f.write_str(&shell_words::join(argv)),
        }
    }
}
