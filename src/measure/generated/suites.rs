//! Which test command judges the mutants of each project.

use anyhow::Result;

use crate::execute::command::Suite;
use crate::language::locate::{self, Location};
use crate::language::{self, Planned, ProjectOptions};
use crate::measure::Setup;
use crate::runner::Format;

pub struct ProjectSuite {
    pub suite: Suite,
    /// The command was detected, not chosen by the user.
    pub detected: bool,
}

/// One suite for each project. The user's command goes to the projects whose language it runs, or
/// to all if it runs no language of the repository. Other projects use their own command.
pub fn of_each(setup: &Setup, planned: &Planned) -> Result<Vec<ProjectSuite>> {
    let (main, projects) = (&setup.suite, || planned.projects.iter().map(|(it, _)| it));
    let is_run = |project: &Location| project.is_run_by(&main.command);
    let is_for_all = !setup.detected && !projects().any(is_run) && {
        let options = ProjectOptions { command: Some(main.command.clone()), ..Default::default() };
        !locate::search(language::ALL, setup.repo.root(), &options)?.iter().any(is_run)
    };
    let suite = |project: &Location| {
        if is_for_all || (!setup.detected && is_run(project)) {
            return Ok(ProjectSuite { suite: main.clone(), detected: false });
        }
        let (command, folder) = (project.own_command()?.command.clone(), project.folder.clone());
        let mut suite = main.clone();
        // The build, the format and the profiles' arguments were written for the main command.
        if (&command, &folder) != (&main.command, &main.folder) {
            let (build, format, roster) = (None, Format::Auto, Default::default());
            suite = Suite { command, folder, build, format, roster, ..suite };
            suite.conditions.profiles.iter_mut().for_each(|profile| profile.args.clear());
        }
        Ok(ProjectSuite { suite, detected: true })
    };
    projects().map(suite).collect()
}

/// Every command of a run, as one line of shell.
pub fn command_line(setup: &Setup, planned: Option<&Planned>) -> Result<String> {
    let suites = planned.map(|planned| of_each(setup, planned)).transpose()?;
    let mut lines = vec![setup.suite.line()];
    for line in suites.iter().flatten().map(|it| it.suite.line()) {
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    Ok(lines.join(" && "))
}
