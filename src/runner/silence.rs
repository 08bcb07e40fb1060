//! What a pass comes to when no runner spoke in it.

use super::format::{EXIT, Format};
use super::known::{Runner, TAP};
use super::report::Report;
use crate::model::Exit;

pub struct Silence {
    pub exit: Exit,
    /// The output stops in a row of progress dots.
    pub in_mid_progress: bool,
    pub load_error: Option<String>,
    pub complaint: Option<String>,
}

impl Silence {
    pub fn read(
        self,
        format: &Format,
        expected: Option<&Runner>,
    ) -> (Option<&'static str>, Report) {
        let unbuilt = |why| (None, Report { build_error: Some(why), ..Report::default() });
        let cut_short = |why| (None, Report::unreadable(why));
        let complaint = self.complaint.unwrap_or_else(|| self.exit.to_string());
        if matches!(self.exit, Exit::Code(126 | 127)) {
            return unbuilt(format!("the test command could not be run: {complaint}"));
        }
        if matches!(format, Format::Exit) {
            return (Some(EXIT), Report::default());
        }
        if let Some(line) = self.load_error {
            return unbuilt(line);
        }
        let missing = match (format, expected) {
            (Format::Junit(glob), _) => Some(format!("the pass wrote no JUnit file at {glob}")),
            (_, Some(runner)) => Some(format!("the output has no results from {}", runner.name)),
            _ => None,
        };
        let died = (129..160).contains(&self.exit.status());
        // A TAP script has no start-up of its own that could fail, only the code under test.
        let is_script = expected.is_some_and(|runner| runner.name == TAP.name);
        match missing {
            _ if died => cut_short(format!("the suite died with {}", self.exit)),
            _ if self.in_mid_progress => cut_short("the output ends in mid-run".into()),
            Some(missing) if self.exit.success() && expected.is_some() && !is_script => {
                cut_short(format!("{missing}. If it reports in another way, set `format`"))
            }
            Some(missing) if self.exit.success() || is_script => cut_short(missing),
            Some(missing) => unbuilt(format!("{missing}: {complaint}")),
            None => (Some(EXIT), Report::default()),
        }
    }
}
