//! Which part of a run is this machine's.

use anyhow::{Context, Result, bail, ensure};

use crate::archive::event::Shard;

/// Reads `K/N`, `auto` or `auto/N`. `variable` looks a name up in the environment.
pub fn parse(text: &str, variable: &dyn Fn(&str) -> Option<String>) -> Result<Shard> {
    let (index, of) = match text.split_once('/') {
        Some((index, of)) => (index.trim(), Some(number("the number of shards", of)?)),
        None => (text.trim(), None),
    };
    let (index, of) = if index.eq_ignore_ascii_case("auto") {
        let (index, found) = from_engine(variable)?;
        let of = of.or(found).context(
            "the environment gives this shard's index but not how many there are. \
             Say it as auto/N",
        )?;
        (index, of)
    } else {
        let of = of.context("a shard is K/N, such as 2/8, or auto")?;
        (number("the shard", index)?, of)
    };
    ensure!((1..=of).contains(&index), "there is no shard {index} of {of}: they count from 1");
    Ok(Shard { index, of })
}

/// Whether the item at this place in the run's order belongs to the shard. Dealing in turn keeps
/// shards even, since neighbouring mutants cost about the same.
pub fn holds(shard: Option<Shard>, place: u64) -> bool {
    shard.is_none_or(|shard| place % u64::from(shard.of) + 1 == u64::from(shard.index))
}

/// The shard's part of `all`, which is in the run's order.
pub fn share<T>(shard: Option<Shard>, all: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    all.zip(0..).filter(move |(_, place)| holds(shard, *place)).map(|(item, _)| item)
}

/// The variable with the index, the first index, and the variable with the count.
const ENGINES: [(&str, u32, Option<&str>); 4] = [
    ("JOB_COMPLETION_INDEX", 0, None),           // Kubernetes
    ("CI_NODE_INDEX", 1, Some("CI_NODE_TOTAL")), // GitLab
    ("CIRCLE_NODE_INDEX", 0, Some("CIRCLE_NODE_TOTAL")),
    ("BUILDKITE_PARALLEL_JOB", 0, Some("BUILDKITE_PARALLEL_JOB_COUNT")),
];

/// The index, counted from 1, and the count if the engine tells it.
fn from_engine(variable: &dyn Fn(&str) -> Option<String>) -> Result<(u32, Option<u32>)> {
    let read = |name: &str| {
        let set = variable(name).filter(|value| !value.trim().is_empty());
        set.map(|value| number(name, &value)).transpose()
    };
    // A Slurm array starts and steps as its author chose.
    if let Some(id) = read("SLURM_ARRAY_TASK_ID")? {
        let first = read("SLURM_ARRAY_TASK_MIN")?.context("SLURM_ARRAY_TASK_MIN is not set")?;
        let step = read("SLURM_ARRAY_TASK_STEP")?.unwrap_or(1).max(1);
        return Ok((id.saturating_sub(first) / step + 1, read("SLURM_ARRAY_TASK_COUNT")?));
    }
    for (index, first, count) in ENGINES {
        if let Some(index) = read(index)? {
            return Ok((index.saturating_add(1 - first), count.map(read).transpose()?.flatten()));
        }
    }
    bail!(
        "found no shard index in the environment. `auto` reads those of Slurm arrays, Kubernetes \
         Indexed Jobs, GitLab, CircleCI and Buildkite; elsewhere give K/N"
    )
}

fn number(what: &str, text: &str) -> Result<u32> {
    text.trim().parse().ok().with_context(|| format!("{what} is `{text}`, not a whole number"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str, environment: &[(&str, &str)]) -> Result<(u32, u32), String> {
        let variable = |name: &str| {
            environment.iter().find(|(set, _)| *set == name).map(|(_, value)| value.to_string())
        };
        parse(text, &variable).map(|shard| (shard.index, shard.of)).map_err(|e| e.to_string())
    }

    #[test]
    fn each_engine_counts_from_its_own_number() {
        let gitlab = [("CI_NODE_INDEX", "1"), ("CI_NODE_TOTAL", "4")];
        let circle = [("CIRCLE_NODE_INDEX", "0"), ("CIRCLE_NODE_TOTAL", "4")];
        let buildkite = [("BUILDKITE_PARALLEL_JOB", "0"), ("BUILDKITE_PARALLEL_JOB_COUNT", "4")];
        for environment in [gitlab, circle, buildkite] {
            assert_eq!(parsed("auto", &environment), Ok((1, 4)));
        }
        assert_eq!(parsed("auto/4", &[("JOB_COMPLETION_INDEX", "3")]), Ok((4, 4)));
        let slurm = [
            ("SLURM_ARRAY_TASK_ID", "14"),
            ("SLURM_ARRAY_TASK_MIN", "10"),
            ("SLURM_ARRAY_TASK_STEP", "2"),
            ("SLURM_ARRAY_TASK_COUNT", "5"),
        ];
        assert_eq!(parsed("auto", &slurm), Ok((3, 5)));
    }

    #[test]
    fn a_shard_that_cannot_exist_is_named() {
        for (text, cause) in
            [("0/4", "count from 1"), ("5/4", "no shard 5 of 4"), ("2", "K/N"), ("x/4", "`x`")]
        {
            assert!(parsed(text, &[]).unwrap_err().contains(cause), "{text}");
        }
        assert!(parsed("auto", &[]).unwrap_err().contains("no shard index"));
        assert!(parsed("auto", &[("JOB_COMPLETION_INDEX", "0")]).unwrap_err().contains("auto/N"));
    }

    #[test]
    fn every_place_has_exactly_one_shard() {
        for place in 0..20 {
            let owners = (1..=3).filter(|&index| holds(Some(Shard { index, of: 3 }), place));
            assert_eq!(owners.count(), 1);
        }
    }
}
