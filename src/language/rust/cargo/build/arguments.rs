//! A profile's arguments and environment, sorted by who needs them: the build or the test binary.

use anyhow::Result;

use super::nextest;
use super::options::{Arg, CARGO};
use crate::archive::event::ProfileRecord;

/// libtest's options that take a value.
const VALUED: [&str; 7] =
    ["--color", "--format", "--logfile", "--shuffle-seed", "--skip", "--test-threads", "-Z"];
const SELECTING: [&str; 5] =
    ["--exact", "--exclude-should-panic", "--ignored", "--include-ignored", "--skip"];

/// Cargo's options for where its output goes and how it looks, which the build sets for itself.
const OUTPUT: &str = "--color --message-format --no-fail-fast --quiet --target-dir --verbose";
const PACKAGES: &str = "--all --package --workspace";
/// Options that Cargo takes only once. The last of a group wins.
const EXCLUSIVE: [&str; 2] = ["--profile --release", "--jobs"];

/// What decides which test binaries there are and which tests they hold. Profiles with equal
/// recipes share one build.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recipe {
    pub cargo_args: Vec<Arg>,
    /// The value of `--manifest-path`, which is not in `cargo_args`.
    pub manifest: Option<String>,
    /// The arguments after `--` that choose tests.
    pub filters: Vec<String>,
    /// Where nextest chooses the tests: the arguments of `cargo nextest list` that are not Cargo's.
    pub nextest: Option<Vec<String>>,
    pub env: Vec<(String, String)>,
}

impl Recipe {
    /// The recipe that all of these profiles share, if there is one. `selection` holds arguments of
    /// `cargo test`, and the profiles hold nextest's if `nextest` is set.
    pub fn common(
        selection: &[String],
        nextest: bool,
        profiles: &[ProfileRecord],
    ) -> Result<Option<Self>> {
        // A build script or `env!` may read any variable. Profiles may differ in test-only ones.
        let for_build = |(name, value): &(String, String)| {
            let starts = ["CARGO_", "RUSTC", "RUSTDOC", "RUSTFLAGS", "RUSTUP_"];
            starts.iter().any(|start| name.starts_with(start))
                || profiles.iter().all(|profile| profile.env.get(name) == Some(value))
        };
        let mut recipes = Vec::new();
        for profile in profiles {
            let env = profile.env.clone().into_iter().filter(for_build).collect();
            recipes.push(Self { env, ..Self::new(selection, nextest, &profile.args)? });
        }
        Ok(recipes.pop().filter(|last| recipes.iter().all(|recipe| recipe == last)))
    }

    pub fn has(&self, names: &str) -> bool {
        self.cargo_args.iter().any(|arg| arg.is(names))
    }

    pub fn values(&self, name: &str) -> impl DoubleEndedIterator<Item = &str> {
        self.cargo_args.iter().filter(move |arg| arg.is(name)).filter_map(|it| it.value.as_deref())
    }

    pub fn builds_benchmarks(&self) -> bool {
        self.has("--all-targets --bench --benches")
    }

    pub fn selects_packages(&self) -> bool {
        self.has(PACKAGES)
    }

    pub fn filters_tests(&self) -> bool {
        !self.filters.is_empty() || self.cargo_args.iter().any(Arg::is_positional)
    }

    fn new(selection: &[String], nextest: bool, args: &[String]) -> Result<Self> {
        let (before, after) = split(args);
        let filters = keep(after, |option| option.is_none_or(|name| SELECTING.contains(&name)));
        let mut recipe = Self::default();
        let own = if nextest {
            let (building, selecting) = nextest::sort(before)?;
            recipe.nextest = Some([selecting, vec!["--".into()], filters].concat());
            building
        } else {
            recipe.filters = filters;
            CARGO.parse(before)
        };
        let mut selection = CARGO.parse(selection);
        if own.iter().any(|arg| arg.is(PACKAGES)) {
            selection.retain(|arg| !arg.is(PACKAGES) && !arg.is("--exclude"));
        }
        for arg in selection.into_iter().chain(own).filter(|arg| !arg.is(OUTPUT)) {
            if arg.is("--manifest-path") {
                recipe.manifest = arg.value;
                continue;
            }
            let rivals = |old: &Arg| EXCLUSIVE.iter().any(|group| old.is(group) && arg.is(group));
            recipe.cargo_args.retain(|old| *old != arg && !rivals(old));
            recipe.cargo_args.push(arg);
        }
        Ok(recipe)
    }
}

/// A command's arguments and a profile's, each on its own side of `--`.
pub fn joined(command: &[String], profile: &[String]) -> Vec<String> {
    let (command, profile) = (split(command), split(profile));
    [command.0, profile.0, &["--".into()], command.1, profile.1].concat()
}

/// The profile's arguments after `--` that say how tests run, rather than which.
pub fn run_options(profile: &ProfileRecord) -> Vec<String> {
    keep(split(&profile.args).1, |option| option.is_some_and(|name| !SELECTING.contains(&name)))
}

fn split(args: &[String]) -> (&[String], &[String]) {
    let at = args.iter().position(|arg| arg == "--");
    at.map_or((args, &[]), |at| (&args[..at], &args[at + 1..]))
}

/// Filters libtest's arguments. `wanted` is given an option's name, or `None` for a filter.
pub fn keep(args: &[String], wanted: impl Fn(Option<&str>) -> bool) -> Vec<String> {
    let mut kept = Vec::new();
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        let value = VALUED.contains(&arg.as_str()).then(|| args.next()).flatten();
        let option = arg.split('=').next().filter(|name| name.starts_with('-'));
        if wanted(option) {
            kept.extend([arg].into_iter().chain(value).cloned());
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn profile(args: &str, env: &[(&str, &str)]) -> ProfileRecord {
        ProfileRecord {
            args: shell_words::split(args).unwrap(),
            env: env.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
            ..ProfileRecord::default()
        }
    }

    fn words(recipe: &Recipe) -> Vec<String> {
        recipe.cargo_args.iter().map(Arg::word).collect()
    }

    #[test]
    fn arguments_go_to_whoever_needs_them() {
        let args = "-rq --color always -- --test-threads 3 parse --skip slow --nocapture";
        let profiles = ["warn", "info"].map(|level| profile(args, &[("LOG", level), ("DB", "up")]));
        let selection = ["--workspace".into(), "--profile=mutants".into()];
        let recipe = Recipe::common(&selection, false, &profiles).unwrap().unwrap();
        assert_eq!(words(&recipe), ["--workspace", "--release"]);
        assert_eq!(recipe.filters, ["parse", "--skip", "slow"]);
        assert_eq!(recipe.env, [("DB".into(), "up".into())]);
        assert_eq!(run_options(&profiles[0]), ["--test-threads", "3", "--nocapture"]);

        let profiles = ["-O", "-g"].map(|flags| profile("", &[("RUSTFLAGS", flags)]));
        assert_eq!(Recipe::common(&[], false, &profiles).unwrap(), None);
    }

    #[test]
    fn nextests_arguments_build_or_select_or_are_refused() {
        let recipe = |args| Recipe::common(&["--workspace".into()], true, &[profile(args, &[])]);
        let known = recipe("-pa -P ci --cargo-profile fast -j 2 parse -- --skip slow");
        let known = known.unwrap().unwrap();
        assert_eq!(words(&known), ["--package=a", "--profile=fast"]);
        assert_eq!(known.nextest.unwrap(), ["--profile=ci", "parse", "--", "--skip", "slow"]);
        assert!(recipe("--archive-file a").unwrap_err().to_string().contains("--archive-file"));
    }
}
