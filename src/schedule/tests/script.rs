//! Scores mutants with passes that are written down beforehand, in the [notation](super::notation).

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::notation::{letters, outcome, test, tests};
use super::suite::{Mode, Suite};
use crate::model::{Judgement, PassOutcome, Purpose, Request, Selection, Subject, SuiteResult};
use crate::schedule::{Candidate, Next, Scheduler};

pub struct Played {
    pub requests: Vec<Request>,
    pub rows: Vec<Judgement>,
}

/// `setup` is a mode, `plain`, `filter` or `switched`, and then options as in [`configure`]. `with`
/// and `without` are what the whole suite would show with each mutant and in the controls. The
/// passes after a `|`, or else the last, repeat.
pub fn play(setup: &str, with: &str, without: &str) -> Played {
    let option = |name: &str| setup.split(' ').find_map(|word| word.strip_prefix(name));
    let suite = configure(setup);
    let mut scheduler = Scheduler::new(suite.rules, suite.candidates);
    let (mut requests, mut turns) = (Vec::new(), HashMap::new());
    while let Next::Run(request) = scheduler.next(0) {
        let (script, pace) = match request.subject {
            Subject::Control => (without, 100),
            Subject::Mutant(_) => (with, option("pace=").map_or(100, |pace| pace.parse().unwrap())),
            Subject::Canary(_) => (option("canary=").unwrap(), 100),
        };
        let turn = turns.entry(request.subject).or_insert(0);
        let (once, again) =
            script.split_once('|').or(script.rsplit_once(' ')).unwrap_or(("", script));
        let pass = once.split_whitespace().chain(again.split_whitespace().cycle()).nth(*turn);
        *turn += 1;
        scheduler.timed(&request, Duration::from_millis(pace));
        scheduler.record(0, &request, &answer(&request, pass.unwrap()), suite.can_narrow);
        requests.push(request);
        assert!(requests.len() < 1000, "it does not end");
    }
    assert_eq!(HashSet::<_>::from_iter(requests.iter().map(|it| it.id)).len(), requests.len());
    Played { requests, rows: scheduler.decided().into_iter().map(|it| it.judgement).collect() }
}

fn configure(setup: &str) -> Suite {
    let mut words = setup.split(' ');
    let mode = match words.next() {
        Some("plain") => Mode::NoFilter,
        Some("filter") => Mode::Filter,
        _ => Mode::Switched,
    };
    let mut suite = Suite::new(mode, 0, 1);
    let (rules, first) = (&mut suite.rules, &mut suite.candidates[0]);
    rules.seed = 1;
    first.reach = (mode == Mode::Switched).then(|| tests("ab").into());
    let mut mutants = 1;
    for word in words {
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        match name {
            "seed" => rules.seed = value.parse().unwrap(),
            "passes" => rules.passes = Some(value.parse().unwrap()),
            "max" => rules.max_passes = value.parse().unwrap(),
            "profiles" => rules.profiles = value.parse().unwrap(),
            "own-build" => first.own_build = true,
            "quick" => rules.quick = true,
            "no-build" => rules.has_build = false,
            "flaky" => rules.tolerated = vec![value.into()],
            "hint" | "killed-by" => {
                (first.try_first, first.declared) = (tests(value), name != "hint")
            }
            "reach" => first.reach = (value != "all").then(|| tests(value).into()),
            "canary" => first.canary = Some(70),
            "mutants" => mutants = value.parse().unwrap(),
            _ => assert_eq!(name, "pace"),
        }
    }
    let like_first = |key| Candidate { key, ..first.clone() };
    suite.candidates = (0..mutants).map(like_first).collect();
    suite
}

/// What is left of a pass of the whole suite when it is run as requested.
fn answer(request: &Request, pass: &str) -> PassOutcome {
    let mut stopped = false;
    let is_run = |&mark: &char| {
        let Selection::Only(only) = &request.selection else { return true };
        let runs = !stopped && only.contains(&test(mark));
        stopped |= runs && mark.is_uppercase() && request.stop_at_failure;
        runs || !mark.is_alphabetic()
    };
    match pass {
        "unbuilt" => PassOutcome::BuildFailed,
        "empty" => PassOutcome::NoTestsRan,
        "quits" => PassOutcome::Incomplete(SuiteResult::default()),
        "void" => PassOutcome::Void { reason: "HEAD moved".into() },
        _ => match &*String::from_iter(pass.chars().filter(is_run)) {
            "" | "?" if pass != "?" => PassOutcome::NoTestsRan,
            left => outcome(left),
        },
    }
}

impl Played {
    /// `C`ontrols, `S`earches, `F`resh passes and canaries (`K`). Before the letter is how many
    /// come in a row. After it are the chosen tests, `!` if a failure stops it, and the mutant.
    pub fn order(&self) -> String {
        let shown = |request: &Request| {
            let purpose = match request.purpose {
                Purpose::Control => 'C',
                Purpose::Search => 'S',
                Purpose::Confirm => 'F',
                _ => 'K',
            };
            let only = match &request.selection {
                Selection::Only(tests) => letters(&**tests),
                Selection::Whole => String::new(),
            };
            let mutant = match request.subject {
                Subject::Mutant(mutant) if self.rows.len() > 1 => format!("#{mutant}"),
                _ => String::new(),
            };
            format!("{purpose}{only}{}{mutant}", if request.stop_at_failure { "!" } else { "" })
        };
        if self.requests.is_empty() {
            return "none".into();
        }
        let passes: Vec<_> = self.requests.iter().map(shown).collect();
        let block = |block: &[String]| match block {
            [one] => one.clone(),
            _ => format!("{}{}", block.len(), block[0]),
        };
        passes.chunk_by(|a, b| a == b).map(block).collect::<Vec<_>>().join(" ")
    }

    /// The last row: its verdict, `?` if that is not confirmed, and all that it says.
    pub fn row(&self) -> String {
        let row = self.rows.last().unwrap();
        let verdict = format!("{}{}", row.verdict, if row.confirmed { "" } else { "?" });
        let killers = row.killers.iter().map(|killer| format!("by {killer}"));
        let bound = row.rules_out.map(|rate| format!("rules out {rate:.2}"));
        let flaky = row.flaky.iter().map(|flaky| format!("flaky {flaky}"));
        let parts = [verdict].into_iter().chain(killers).chain(bound).chain(flaky);
        parts.chain(row.notes.iter().cloned()).collect::<Vec<_>>().join(" | ")
    }
}
