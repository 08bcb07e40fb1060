//! The engine, driven through two small languages that need no compiler.
//!
//! A `.sum` file has lines such as `five = 2 + 3`. Each line of a `.check` file is a test: `five 5`
//! wants that value, and `five` only works it out. Workers evaluate these in this process. The other
//! language is shell, which only offers mutations, so that its mutants are judged as plain patches.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::Request;
use crate::archive::Destination;
use crate::archive::event::probe::ProbeRun;
use crate::archive::event::{MutantEvent, PassEvent, ProfileRecord, ScorePlan, Start};
use crate::config::Detected;
use crate::conventions::Conventions;
use crate::execute::Conditions;
use crate::execute::command::Suite;
use crate::execute::switched::{
    Ending, Fate, Instrumented, Ran, Switched, TestGroup, TestRun, Tests, Worker,
};
use crate::language::{InstrumentRequest, Language, Project, ProjectOptions};
use crate::measure::score::{self, Scoring};
use crate::measure::{Observer, Setup};
use crate::model::{TestId, Verdict};
use crate::mutant::generated::{Family, FileMutations, Filter, Mutation, Mutations, Plan};
use crate::repo::fixture::Fixture;
use crate::runner::{Format, TestCommand};
use crate::summary::{ScoreRow, Summary};
use crate::workspace::{Access, Workspace};

/// A language of one file, in which each `+` can become `-`.
struct Tiny(&'static Conventions);

static SUMS: Tiny =
    Tiny(&Conventions { name: "Sums", manifests: &["all.sum"], ..Conventions::NONE });
static SHELL: Tiny =
    Tiny(&Conventions { name: "Shell", manifests: &["lib.sh"], ..Conventions::NONE });

struct TinyProject {
    file: &'static str,
    text: Arc<str>,
}

impl Language for Tiny {
    fn conventions(&self) -> &'static Conventions {
        self.0
    }

    fn test_command(&self, _: &Path) -> Option<Detected> {
        None
    }

    fn discover(&self, root: &Path, _: &ProjectOptions) -> Result<Option<Box<dyn Project>>> {
        let file = self.0.manifests[0];
        let text = fs::read_to_string(root.join(file)).ok();
        Ok(text.map(|text| Box::new(TinyProject { file, text: text.into() }) as Box<_>))
    }
}

impl Project for TinyProject {
    fn mutations(&self) -> Mutations {
        let mutation = |(at, _)| Mutation {
            family: Family::Binary,
            range: at..at + 1,
            replacement: "-".into(),
            description: "replace + with -".into(),
            function: self.text[..at]
                .lines()
                .last()
                .unwrap()
                .split(['=', ' '])
                .next()
                .unwrap()
                .into(),
            variant: String::new(),
            in_cargo_mutants: false,
            noise: None,
            condition: None,
        };
        let file = FileMutations {
            path: self.file.into(),
            text: Arc::clone(&self.text),
            package: String::new(),
            for_tests: false,
            omissions: Vec::new(),
            skipped: Vec::new(),
            mutations: self.text.match_indices('+').map(mutation).collect(),
        };
        Mutations { files: vec![file], ..Mutations::default() }
    }

    fn instrument(&self, request: &InstrumentRequest) -> Result<Option<Instrumented>> {
        if self.file != "all.sum" {
            return Ok(None);
        }
        let checks = fs::read_to_string(request.snapshot.dir().join("all.check"))?;
        let checks: Vec<String> = checks.lines().map(String::from).collect();
        let worker = |job| {
            let workspace = request.snapshot.workspace(&format!("job-{job}"), Access::Nothing)?;
            let (plan, checks) = (Arc::clone(request.plan), checks.clone());
            Ok(Box::new(Evaluator { workspace, plan, checks }) as Box<dyn Worker>)
        };
        let fate =
            |name: &str| if name.starts_with("patched") { Fate::Patch } else { Fate::Switched };
        let tests = checks.iter().map(|check| TestId::named(check)).collect();
        Ok(Some(Instrumented {
            fates: request.plan.mutants.iter().map(|mutant| fate(&mutant.name)).collect(),
            groups: vec![TestGroup { tests, is_slow_to_build: false }],
            workers: (0..request.jobs).map(worker).collect::<Result<_>>()?,
            runs_groups_together: true,
            slowdown: 1,
            runner: "sums",
            warnings: Vec::new(),
        }))
    }
}

struct Evaluator {
    workspace: Workspace,
    plan: Arc<Plan>,
    checks: Vec<String>,
}

impl Worker for Evaluator {
    fn workspace(&mut self) -> &mut Workspace {
        &mut self.workspace
    }

    fn run(&mut self, run: &TestRun) -> Result<Ran> {
        let mut ran = Ran::unrun(Ending::Passed);
        let is_chosen = |at: &usize| match run.tests {
            Tests::One(test) => *at == test,
            Tests::AllBut(left_out) => !left_out.contains(at),
            Tests::Series(_) => unreachable!("it runs no series"),
        };
        for check in (0..self.checks.len()).filter(is_chosen).map(|at| &self.checks[at]) {
            let (name, wanted) = check.split_once(' ').unwrap_or((check, ""));
            let mut lines = self.plan.files[0].text.lines().zip(1..);
            let (line, number) = lines.find(|(line, _)| line.starts_with(name)).unwrap();
            let id = self.plan.mutants.iter().position(|mutant| mutant.span.start.line == number);
            let sign = if id.map(Switched::On) == Some(run.switched) { -1 } else { 1 };
            let terms: Vec<i32> = line.split(' ').filter_map(|word| word.parse().ok()).collect();
            ran.reached.mutants.extend(id.map(|id| id as u32));
            // `flaky` fails at random, whatever is on.
            let flakes = name == "flaky" && run.seed % 5 < 2;
            if flakes
                || wanted.parse().is_ok_and(|wanted: i32| wanted != terms[0] + sign * terms[1])
            {
                ran.ending = Ending::Failed(None);
            }
        }
        Ok(ran)
    }
}

struct Silent;

impl Observer for Silent {
    fn notice(&self, _: &str) {}
    fn preparing(&self, _: &str) {}
    fn begun(&self, _: &Start, _: &[&MutantEvent], _: Option<u64>) {}
    fn passed(&self, _: &PassEvent) {}
    fn probed(&self, _: &ProbeRun) {}
    fn judged(&self, _: &ScoreRow) {}
}

/// Each mutant's function, with its verdict.
fn score(filter: Filter) -> Result<BTreeMap<String, Verdict>> {
    let sums = "checked = 2 + 3\nloose = 1 + 1\nflaky = 4 + 4\nunused = 7 + 1\npatched = 5 + 5\n";
    let test = ". ./lib.sh; echo 1..1; [ $six = 6 ] && grep -q '5 + 5' all.sum && echo ok 1 || echo not ok 1";
    let fixture = Fixture::with(&[
        ("all.sum", sums),
        ("all.check", "checked 5\nloose\nflaky\n"),
        ("lib.sh", "six=$((3 + 3))\nspare=$((1 + 1))\n"),
        ("test.sh", test),
    ]);
    let conditions = Conditions {
        profiles: vec![ProfileRecord { name: "default".into(), ..ProfileRecord::default() }],
        timeout: None,
        memory: 1 << 30,
        repeats: Vec::new(),
        shuffle: false,
    };
    let command = TestCommand::Shell("sh test.sh".into());
    let (format, roster) = (Format::Auto, Default::default());
    let setup = Setup {
        suite: Suite {
            command,
            folder: "".into(),
            build: None,
            format,
            conditions,
            echo: None,
            roster,
        },
        destination: Destination::Exactly(fixture.path("../archive")),
        repo: fixture.repo(),
        detected: false,
        junit: None,
        flaky: BTreeMap::from([("flaky".into(), 0.4)]),
        seed: Some(1),
        jobs: Some(1),
        isolation: Default::default(),
        always_private: false,
        memory: None,
        wait: false,
        allow_dirty: false,
        shard: None,
        resume: None,
    };
    static LANGUAGES: [&dyn Language; 2] = [&SUMS, &SHELL];
    let (options, accept) = Default::default();
    let scoring = Scoring {
        named: Vec::new(),
        named_total: 0,
        generated: Some(Request { languages: &LANGUAGES, options, filter, accept }),
        diff: None,
        plan: ScorePlan { alpha: 0.001, max_passes: 40, ..ScorePlan::default() },
        baseline: None,
        budget: None,
    };
    let measured = score::run(&setup, &scoring, &Silent)?;
    let (Summary::Score(summary), None) = (measured.summary, measured.stopped) else { panic!() };
    let function = |row: &ScoreRow| row.mutant.split('-').next().unwrap().to_owned();
    Ok(summary.rows.iter().map(|row| (function(row), row.verdict)).collect())
}

fn verdicts<const N: usize>(rows: [(&str, Verdict); N]) -> BTreeMap<String, Verdict> {
    rows.into_iter().map(|(function, verdict)| (function.into(), verdict)).collect()
}

#[test]
fn two_languages_in_one_repository_are_scored_together_by_switches_and_by_patches() {
    let expected = [
        ("checked", Verdict::Killed),
        ("loose", Verdict::Survived),
        ("flaky", Verdict::Survived),
        ("unused", Verdict::Uncovered),
        ("patched", Verdict::Killed),
        ("six", Verdict::Killed),
        ("spare", Verdict::Survived),
    ];
    assert_eq!(score(Filter::default()).unwrap(), verdicts(expected));
}

#[test]
fn a_filter_needs_to_match_in_only_one_of_the_languages() {
    let files = |glob: &str| Filter { files: vec![glob.into()], ..Filter::default() };
    let shell = [("six", Verdict::Killed), ("spare", Verdict::Survived)];
    assert_eq!(score(files("*.sh")).unwrap(), verdicts(shell));
    let named = Filter { names: vec!["checked-*".into()], ..Filter::default() };
    assert_eq!(score(named).unwrap(), verdicts([("checked", Verdict::Killed)]));
    assert!(score(files("*.go")).unwrap_err().to_string().contains("matches no source file"));
}
