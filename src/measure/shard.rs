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
        let (index, found) = from_engine(variable, of)?;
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
fn from_engine(
    variable: &dyn Fn(&str) -> Option<String>,
    of: Option<u32>,
) -> Result<(u32, Option<u32>)> {
    let read = |name: &str| {
        let set = variable(name).filter(|value| !value.trim().is_empty());
        set.map(|value| number(name, &value)).transpose()
    };
    if let Some(id) = read("SLURM_ARRAY_TASK_ID")? {
        let array = SlurmArray {
            first: read("SLURM_ARRAY_TASK_MIN")?.context("SLURM_ARRAY_TASK_MIN is not set")?,
            last: read("SLURM_ARRAY_TASK_MAX")?,
            step: read("SLURM_ARRAY_TASK_STEP")?.unwrap_or(1).max(1),
            count: read("SLURM_ARRAY_TASK_COUNT")?,
        };
        ensure!(
            array.is_whole(of),
            "task {id} may be resubmitted from a larger Slurm array, so `auto` cannot tell its \
             shard. Number the tasks from 1, and give --shard $SLURM_ARRAY_TASK_ID/N"
        );
        return Ok((id.saturating_sub(array.first) / array.step + 1, array.count));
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

/// The tasks that were submitted together. A resubmission has only those that are run again.
struct SlurmArray {
    first: u32,
    last: Option<u32>,
    step: u32,
    count: Option<u32>,
}

impl SlurmArray {
    /// Whether the array has a task for every shard. `of` is the shard count, if the user gave it.
    fn is_whole(&self, of: Option<u32>) -> bool {
        let span = self.last.map(|last| last.saturating_sub(self.first) / self.step + 1);
        let has_gaps = span.zip(self.count).is_some_and(|(span, count)| span != count);
        !has_gaps
            && match of.zip(self.count.or(span)) {
                Some((of, count)) => of == count,
                None => self.first <= 1 && self.step == 1 && self.count != Some(1),
            }
    }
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
    }

    /// Task `id` of an array of these tasks.
    fn slurm(text: &str, id: u32, tasks: &[u32], step: u32) -> Result<(u32, u32), String> {
        let values = [id, tasks[0], tasks[tasks.len() - 1], step, tasks.len() as u32];
        let names = ["ID", "MIN", "MAX", "STEP", "COUNT"].map(|n| format!("SLURM_ARRAY_TASK_{n}"));
        let values = values.map(|value| value.to_string());
        parsed(text, &Vec::from_iter(names.iter().zip(&values).map(|(n, v)| (&**n, &**v))))
    }

    #[test]
    fn a_whole_slurm_array_may_start_and_step_as_it_likes() {
        assert_eq!(slurm("auto", 3, &[1, 2, 3, 4], 1), Ok((3, 4)));
        assert_eq!(slurm("auto", 3, &[0, 1, 2, 3], 1), Ok((4, 4)));
        assert_eq!(slurm("auto/5", 14, &[10, 12, 14, 16, 18], 2), Ok((3, 5)));
    }

    #[test]
    fn a_resubmitted_slurm_task_is_never_given_another_shard() {
        let parts: [(&[u32], u32); 6] =
            [(&[3], 1), (&[1], 1), (&[3, 4], 1), (&[1, 3], 2), (&[1, 4], 1), (&[1, 2, 4], 1)];
        for (tasks, step) in parts {
            for text in ["auto", "auto/4"] {
                let refusal = slurm(text, tasks[0], tasks, step).unwrap_err();
                assert!(refusal.contains("$SLURM_ARRAY_TASK_ID/N"), "{text} {tasks:?}");
            }
        }
        assert!(slurm("auto/4", 2, &[1, 2], 1).is_err());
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
