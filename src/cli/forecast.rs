//! What `--dry-run` prints.

use anyhow::Result;

use super::{Status, output};
use crate::measure::Forecast;
use crate::model::{counted, printable};
use crate::report::words;

pub fn print(forecast: &Forecast, jobs: u32, json: bool) -> Result<Status> {
    if json {
        output::print_json(forecast)?;
        return Ok(Status::Ok);
    }
    let Forecast { command, profiles, mutants, passes, most_passes, .. } = forecast;
    let mut lines = vec![format!("command: {command}")];
    lines.push(format!("profiles: {}", profiles.join(", ")));
    lines.extend(mutants.iter().map(|name| format!("mutant: {name}")));
    let planned = counted(*passes, "pass");
    lines.push(match most_passes {
        Some(most) if most == passes => format!("planned: {planned}"),
        Some(most) => format!("planned: from {passes} to {}", counted(*most, "pass")),
        None => format!("planned: at least {planned}"),
    });
    lines.push(match forecast.seconds_per_pass {
        Some(each) => {
            let all = each * *passes as f64 / f64::from(jobs);
            let (each, all) = (words::duration(each), words::duration(all));
            format!("time: {each} a whole pass when last measured, so {all} for {planned}")
        }
        None => "time: unknown, since no score or rate here has run this command".into(),
    });
    lines.iter().try_for_each(|line| output::print(printable(line)))?;
    Ok(Status::Ok)
}
