//! The JSON documents of scores, rates, hunts, probes and rehearsals.

use schemars::JsonSchema;
use serde::Serialize;

use super::words::rehearsal::limits;
use crate::archive::event::hunt::Searched;
use crate::archive::event::rehearsal::{DrillVerdict, Setting};
use crate::archive::event::{Diagnosis, IsolationRecord, Shard, Stop};
use crate::summary::hunt::{HuntRow, HuntSummary};
use crate::summary::probe::{ProbeSummary, VariantContrast, VariantRow};
use crate::summary::rate::Contrast;
use crate::summary::rehearsal::{DrillRow, Rehearsal};
use crate::summary::score::{Controls, Totals};
use crate::summary::{Context, RateRow, RateSummary, ScoreRow, ScoreSummary, Summary};

#[derive(Serialize)]
#[serde(untagged)]
pub enum Document<'a> {
    Score(ScoreDocument<'a>),
    Rate(RateDocument<'a>),
    Hunt(HuntDocument<'a>),
    Probe(ProbeDocument<'a>),
    Rehearsal(RehearsalDocument<'a>),
}

pub fn document(summary: &Summary) -> Document<'_> {
    match summary {
        Summary::Score(summary) => Document::Score(ScoreDocument::of(summary)),
        Summary::Rate(summary) => Document::Rate(RateDocument::of(summary)),
        Summary::Hunt(summary) => Document::Hunt(HuntDocument::of(summary)),
        Summary::Probe(summary) => Document::Probe(ProbeDocument::of(summary)),
        Summary::Rehearsal(summary) => Document::Rehearsal(RehearsalDocument::of(summary)),
    }
}

/// What every document made from an archive begins with.
#[derive(Serialize, JsonSchema)]
pub struct Head<'a> {
    schema: &'static str,
    /// The archive's directory.
    archive: &'a str,
    /// False when the run was interrupted, broke off or crashed, or a shard is missing.
    complete: bool,
    /// The command that was measured.
    command: &'a str,
    commit: Option<&'a str>,
    seed: u64,
    jobs: u32,
    /// Null where the passes needed no isolation, or the archive predates this field.
    isolation: Option<&'a IsolationRecord>,
    shard: Option<Shard>,
    /// What a reader must know before trusting the rows.
    caveats: Vec<String>,
    warnings: &'a [String],
}

impl<'a> Head<'a> {
    pub fn new(schema: &'static str, context: &'a Context) -> Self {
        let start = &context.start;
        Self {
            schema,
            archive: &context.archive,
            complete: context.complete(),
            command: &start.settings.command,
            commit: start.tree.as_ref().map(|tree| tree.commit.as_str()),
            seed: start.settings.seed,
            jobs: start.settings.jobs,
            isolation: start.isolation.as_ref(),
            shard: start.shard,
            caveats: context.caveats(),
            warnings: &context.warnings,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct ScoreDocument<'a> {
    #[serde(flatten)]
    head: Head<'a>,
    /// Confirmation was skipped.
    quick: bool,
    totals: Totals,
    /// Why the gates fail. Empty when they pass.
    findings: Vec<String>,
    controls: &'a [Controls],
    rows: &'a [ScoreRow],
}

impl<'a> ScoreDocument<'a> {
    fn of(summary: &'a ScoreSummary) -> Self {
        Self {
            head: Head::new("truekill/score/1", &summary.context),
            quick: summary.context.start.settings.score.as_ref().is_some_and(|plan| plan.quick),
            totals: summary.totals(),
            findings: summary.findings(),
            controls: &summary.controls,
            rows: &summary.rows,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct RateDocument<'a> {
    #[serde(flatten)]
    head: Head<'a>,
    /// The runs were read from saved logs.
    imported: bool,
    stop: Stop,
    /// The tests that the runs were narrowed to. Empty for the whole suite.
    narrowed: &'a [String],
    /// The mutant applied during every run.
    mutant: Option<&'a str>,
    /// Why the check fails. Empty when it passes.
    findings: Vec<String>,
    rows: &'a [RateRow],
    contrasts: &'a [Contrast],
    diagnoses: &'a [Diagnosis],
}

impl<'a> RateDocument<'a> {
    fn of(summary: &'a RateSummary) -> Self {
        Self {
            head: Head::new("truekill/rate/1", &summary.context),
            imported: summary.context.start.imported,
            stop: summary.plan.stop,
            narrowed: &summary.plan.tests,
            mutant: summary.plan.mutant.as_deref(),
            findings: summary.findings(),
            rows: &summary.rows,
            contrasts: &summary.contrasts,
            diagnoses: &summary.diagnoses,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct HuntDocument<'a> {
    #[serde(flatten)]
    head: Head<'a>,
    passes: u64,
    /// The tests that the search was narrowed to. Empty for the whole suite.
    narrowed: &'a [String],
    #[serde(flatten)]
    searched: &'a Searched,
    /// The tests that never passed.
    always_failing: Vec<&'a str>,
    /// One for each flaky test.
    rows: &'a [HuntRow],
}

impl<'a> HuntDocument<'a> {
    fn of(summary: &'a HuntSummary) -> Self {
        Self {
            head: Head::new("truekill/hunt/1", &summary.context),
            passes: summary.passes,
            narrowed: &summary.plan.tests,
            searched: &summary.searched,
            always_failing: summary.always_failing.iter().map(|test| &*test.name).collect(),
            rows: &summary.rows,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct ProbeDocument<'a> {
    #[serde(flatten)]
    head: Head<'a>,
    probe: &'a str,
    about: Option<&'a str>,
    /// The files that the archive holds verbatim.
    files: Vec<&'a str>,
    rows: &'a [VariantRow],
    contrasts: &'a [VariantContrast],
}

impl<'a> ProbeDocument<'a> {
    fn of(summary: &'a ProbeSummary) -> Self {
        Self {
            head: Head::new("truekill/probe/1", &summary.context),
            probe: &summary.plan.name,
            about: summary.plan.about.as_deref(),
            files: summary.plan.files.iter().map(|kept| kept.file.as_str()).collect(),
            rows: &summary.rows,
            contrasts: &summary.contrasts,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct RehearsalDocument<'a> {
    #[serde(flatten)]
    head: Head<'a>,
    verdict: DrillVerdict,
    setting: &'a Setting,
    /// What the rehearsal could not see.
    limits: &'static str,
    rows: &'a [DrillRow],
}

impl<'a> RehearsalDocument<'a> {
    fn of(rehearsal: &'a Rehearsal) -> Self {
        Self {
            head: Head::new("truekill/rehearse/1", &rehearsal.context),
            verdict: rehearsal.verdict(),
            setting: &rehearsal.setting,
            limits: limits(rehearsal),
            rows: &rehearsal.rows,
        }
    }
}

/// What `--dry-run` prints.
#[derive(Serialize, JsonSchema)]
pub struct PlanDocument {
    schema: &'static str,
    setting: Setting,
}

impl PlanDocument {
    pub fn new(setting: Setting) -> Self {
        Self { schema: "truekill/rehearse-plan/1", setting }
    }
}
