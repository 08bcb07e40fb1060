//! Explains a pass whose output holds no results from any runner.

use super::diagnostics::Diagnostics;
use super::format::{EXIT, Format};
use super::known::{Runner, TAP};
use super::report::RunnerReport;
use crate::model::Exit;

pub struct NoResults<'a> {
    pub exit: Exit,
    /// The output stops in a row of progress dots.
    pub in_mid_progress: bool,
    pub diagnostics: &'a Diagnostics,
    /// The best line on stderr to explain a command that never reached its tests.
    pub last_error: Option<String>,
}

impl NoResults<'_> {
    pub fn read(
        self,
        format: &Format,
        expected: Option<&Runner>,
    ) -> (Option<&'static str>, RunnerReport) {
        let unbuilt =
            |why| (None, RunnerReport { build_error: Some(why), ..RunnerReport::default() });
        let cut_short = |why| (None, RunnerReport::unreadable(why));
        let complaint = self.last_error.unwrap_or_else(|| self.exit.to_string());
        if matches!(self.exit, Exit::Code(126 | 127)) {
            return unbuilt(format!("the test command could not be run: {complaint}"));
        }
        if matches!(format, Format::Exit) {
            return (Some(EXIT), RunnerReport::default());
        }
        let Diagnostics { compile_error, import_error, death, .. } = self.diagnostics;
        let unloaded =
            |why| (None, RunnerReport { load_error: Some(why), ..RunnerReport::default() });
        if let Some(line) = compile_error.clone() {
            return unbuilt(line);
        }
        if let Some(line) = import_error.clone() {
            return unloaded(line);
        }
        let missing = match (format, expected) {
            (Format::Junit(glob), _) => Some(format!("the pass wrote no JUnit file at {glob}")),
            (_, Some(runner)) => Some(format!("the output has no results from {}", runner.name)),
            _ => None,
        };
        let died = (129..160).contains(&self.exit.status());
        // A TAP script has no runner that could fail to start, so a failure is the tested code's.
        let is_script = expected.is_some_and(|runner| runner.name == TAP.name);
        match missing {
            _ if died => cut_short(format!("the suite died with {}", self.exit)),
            _ if self.in_mid_progress => cut_short("the output ends in mid-run".into()),
            Some(missing) if self.exit.success() && expected.is_some() && !is_script => {
                cut_short(format!("{missing}. If it reports in another way, set `format`"))
            }
            Some(missing) if self.exit.success() || is_script => cut_short(missing),
            Some(missing) => match self.diagnostics.raised().or(death.clone()) {
                Some(line) => unloaded(line),
                None => unbuilt(format!("{missing}: {complaint}")),
            },
            None => (Some(EXIT), RunnerReport::default()),
        }
    }
}
