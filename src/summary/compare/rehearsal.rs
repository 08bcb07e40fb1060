//! Two rehearsals, row against row. Either may come from an archive or from a receipt.

use std::path::Path;

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Change, Comparison, Fact, Row, Side};
use crate::archive::Receipt;
use crate::archive::event::Kind;
use crate::archive::event::rehearsal::{DrillVerdict, Setting};
use crate::model::{TestId, counted};
use crate::summary::Summary;
use crate::summary::rate::Difference;
use crate::summary::rehearsal::{self, DrillRow};

/// One side of the comparison.
pub struct Rehearsed {
    side: Side,
    tool: String,
    time: String,
    platform: String,
    setting: Setting,
    rows: Vec<DrillRow>,
}

/// A phase or a drill as each side has it.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DrillPair {
    pub before: Option<DrillRow>,
    pub after: Option<DrillRow>,
}

impl Rehearsed {
    pub fn in_archive(summary: &Summary) -> Result<Self> {
        let Summary::Rehearsal(rehearsal) = summary else {
            let kind = summary.context().start.kind;
            bail!("cannot compare a {kind} archive with a receipt, which records a rehearsal");
        };
        let start = &rehearsal.context.start;
        Ok(Self {
            side: Side::of(summary),
            tool: format!("truekill {}", start.tool),
            time: format!("{:.0}", start.time),
            platform: start.machine.os.clone(),
            setting: rehearsal.setting.clone(),
            rows: rehearsal.rows.clone(),
        })
    }

    pub fn in_receipt(path: &Path, receipt: Receipt) -> Self {
        let Receipt { tool, time, platform, setting, trials } = receipt;
        let rows = DrillRow::all(&setting, &trials);
        let side = Side {
            archive: path.display().to_string(),
            result: rehearsal::conclusion(&rows).word(),
            complete: true,
            caveats: Vec::new(),
        };
        Self { side, tool, time, platform, setting, rows }
    }

    pub fn against(self, after: Self) -> Comparison {
        let sides = [&self, &after];
        let added = after.rows.iter().filter(|row| self.row(&row.name).is_none());
        let compared =
            |DrillRow { name, .. }: &DrillRow| row(name, sides.map(|side| side.row(name)));
        let mut rows: Vec<_> = self.rows.iter().chain(added).map(compared).collect();
        compare_pass_rates(&mut rows);
        let facts = facts(sides);
        Comparison::new(Kind::Rehearse, self.side, after.side, facts, rows)
    }

    fn row(&self, name: &str) -> Option<&DrillRow> {
        self.rows.iter().find(|row| row.name == name)
    }
}

fn row(name: &str, sides: [Option<&DrillRow>; 2]) -> Row {
    use DrillVerdict::{Fail, Pass, Unproven};
    let verdicts = sides.map(|row| row.map(|row| row.verdict));
    let change = match verdicts {
        [Some(Fail), Some(Pass)] => Change::Fixed,
        [Some(Fail), Some(Fail)] => Change::StillFailing,
        [_, Some(Fail)] => Change::Regressed,
        [Some(Pass), Some(Pass)] | [Some(Unproven), Some(Unproven)] => Change::Same,
        // A failed drill that the later run left out is not counted as fixed.
        [_, Some(Unproven)] | [Some(Fail), None] => Change::NoVerdict,
        [_, Some(Pass)] => Change::Added,
        [_, None] => Change::Removed,
    };
    let [before, after] = verdicts.map(|verdict| verdict.map(|verdict| verdict.to_string()));
    let drill = Some(DrillPair { before: sides[0].cloned(), after: sides[1].cloned() });
    Row {
        name: name.to_owned(),
        profile: None,
        before,
        after,
        change,
        rate: None,
        note: None,
        drill,
    }
}

/// Compares only rows with repeated trials: one trial per side can show no difference of rates.
fn compare_pass_rates(rows: &mut [Row]) {
    let repeated = |row: &Row| {
        let pair = row.drill.as_ref()?;
        let (before, after) = (pair.before.as_ref()?.tally(), pair.after.as_ref()?.tally());
        let telling = before.ran.max(after.ran) > 1 && before.failed + after.failed > 0;
        telling.then(|| (TestId::named(&row.name), before, after))
    };
    for difference in Difference::corrected(rows.iter().filter_map(repeated).collect()) {
        if let Some(row) = rows.iter_mut().find(|row| row.name == *difference.test.name) {
            row.rate = Some(difference);
        }
    }
}

fn facts(sides: [&Rehearsed; 2]) -> Vec<Fact> {
    let each = |say: fn(&Rehearsed) -> String| sides.map(say);
    let mut facts = vec![
        Fact::varied("label", each(|side| side.setting.label.clone().unwrap_or_default())),
        Fact::varied("result", each(|side| rehearsal::totals(&side.rows))),
        Fact::varied("job", each(|side| side.setting.command.clone())),
        Fact::varied(
            "resume",
            each(|side| side.setting.resume_command.clone().unwrap_or_default()),
        ),
        Fact::held("outputs", each(|side| side.setting.expect_outputs.to_string())),
        Fact::held("trials", each(|side| side.setting.trials.to_string())),
        Fact::held("load", each(|side| counted(side.setting.load, "busy loop"))),
        Fact::held("tool", each(|side| side.tool.clone())),
        Fact::held("platform", each(|side| side.platform.clone())),
        Fact::varied("time", each(|side| side.time.clone())),
    ];
    facts.retain(|fact| !(fact.before.is_empty() && fact.after.is_empty()));
    facts
}
