//! A Cargo project with no command of its own is built once for all the runs of a rate.

use anyhow::Result;

use super::Rating;
use crate::execute::Executor;
use crate::language::rust::cargo::{CargoCommand, Prebuilt, PrebuiltExecutor, Recipe};
use crate::measure::trees::TreeSource;
use crate::measure::{Observer, Setup};
use crate::runner::Format;
use crate::workspace::Access;

/// Executors of prebuilt tests, or `None` where the rate needs `cargo test` itself. Tests that do
/// not build also give `None`, so that the error is reported as for any command.
pub fn executors(
    setup: &Setup,
    rating: &Rating,
    source: &TreeSource,
    observer: &dyn Observer,
) -> Result<Option<Vec<Box<dyn Executor>>>> {
    let (suite, conditions) = (&setup.suite, &setup.suite.conditions);
    let plain = setup.detected
        && suite.build.is_none()
        && matches!(suite.format, Format::Auto)
        && (rating.mutant.is_none() && rating.plan.tests.is_empty())
        && !(rating.diagnose || conditions.shuffle)
        && conditions.profiles.iter().all(|profile| profile.revision.is_none())
        && conditions.profiles.iter().all(|profile| profile.conditions.is_empty());
    let command = CargoCommand::of(&suite.command, setup.repo.root());
    let Some(command) = command.filter(|it| plain && !it.nextest) else { return Ok(None) };
    let recipe = Recipe::common(&command.args, false, &conditions.profiles)?;
    let Some(recipe) = recipe.filter(|it| it.manifest.is_none()) else { return Ok(None) };

    let mut executors = Vec::new();
    for (mut workspace, job) in
        source.workspaces(setup, usize::MAX, Access::Build)?.into_iter().zip(1..)
    {
        observer.preparing("building the tests");
        let Some(prebuilt) = Prebuilt::build(&mut workspace, setup.repo.git_dir(), &recipe)? else {
            return workspace.close().map(|()| None);
        };
        executors
            .push(Box::new(PrebuiltExecutor::new(prebuilt, workspace, job, conditions)) as Box<_>);
    }
    Ok(Some(executors))
}
