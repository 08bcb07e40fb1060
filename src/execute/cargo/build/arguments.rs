//! A profile's arguments and environment, sorted by who needs them: the build or the test binary.

use crate::archive::event::ProfileRecord;

/// libtest's options that take a value.
const VALUED: [&str; 7] =
    ["--color", "--format", "--logfile", "--shuffle-seed", "--skip", "--test-threads", "-Z"];
const SHELL_SYNTAX: [char; 8] = ['&', '|', ';', '<', '>', '$', '`', '\n'];
const SELECTING: [&str; 5] =
    ["--exact", "--exclude-should-panic", "--ignored", "--include-ignored", "--skip"];

/// What decides which test binaries there are and which tests they hold. Profiles with equal
/// recipes share one build.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recipe {
    pub cargo_args: Vec<String>,
    /// The arguments after `--` that choose tests.
    pub filters: Vec<String>,
    pub env: Vec<(String, String)>,
}

impl Recipe {
    /// The recipe that all of these profiles share, if there is one.
    pub fn common(selection: &[String], profiles: &[ProfileRecord]) -> Option<Self> {
        let mut recipes = profiles.iter().map(|profile| Self::new(selection, profile));
        recipes.next().filter(|first| recipes.all(|recipe| recipe == *first))
    }

    pub fn builds_benchmarks(&self) -> bool {
        self.cargo_args.iter().any(|arg| arg.starts_with("--bench") || arg == "--all-targets")
    }

    fn new(selection: &[String], profile: &ProfileRecord) -> Self {
        let (before, after) = split(&profile.args);
        // These would change the output that is read, or be given twice.
        let wanted = |arg: &&String| !["-q", "--quiet", "--no-fail-fast"].contains(&arg.as_str());
        let overrides = before.iter().any(|arg| selects_packages(arg));
        let selection = selection.iter().filter(|arg| !before.contains(arg));
        let selection = selection.filter(|arg| !(overrides && selects_packages(arg)));
        let for_cargo = |name: &str| {
            ["CARGO_", "RUSTC", "RUSTDOC", "RUSTFLAGS"].iter().any(|start| name.starts_with(start))
        };
        Self {
            cargo_args: selection.chain(before).filter(wanted).cloned().collect(),
            filters: keep(after, |option| option.is_none_or(|name| SELECTING.contains(&name))),
            env: profile.env.clone().into_iter().filter(|(name, _)| for_cargo(name)).collect(),
        }
    }
}

fn selects_packages(arg: &str) -> bool {
    let name = arg.split('=').next().unwrap_or(arg);
    name.starts_with("-p") || ["--all", "--package", "--workspace"].contains(&name)
}

/// The arguments of a command that is nothing but `cargo test`.
pub fn of_cargo_test(command: &str) -> Option<Vec<String>> {
    let words = shell_words::split(command).ok().filter(|_| !command.contains(SHELL_SYNTAX))?;
    let mut words = words.into_iter().filter(|word| word != "{args}");
    if words.next()? != "cargo" || !["t", "test"].contains(&&*words.next()?) {
        return None;
    }
    // The build names the copy's manifest instead.
    let mut args: Vec<_> = words.filter(|word| !word.starts_with("--manifest-path=")).collect();
    if let Some(at) = args.iter().position(|arg| arg == "--manifest-path") {
        args.drain(at..args.len().min(at + 2));
    }
    Some(args)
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

    #[test]
    fn arguments_go_to_whoever_needs_them() {
        let args = "--release -q -- --test-threads 3 parse --skip slow --nocapture";
        let env = [("LOG", "warn"), ("RUSTFLAGS", "--cfg x")];
        let profile = ProfileRecord {
            args: args.split(' ').map(String::from).collect(),
            env: env.map(|(name, value)| (name.into(), value.into())).into(),
            ..ProfileRecord::default()
        };
        let recipe = Recipe::new(&["--workspace".into()], &profile);
        assert_eq!(recipe.cargo_args, ["--workspace", "--release"]);
        assert_eq!(recipe.filters, ["parse", "--skip", "slow"]);
        assert_eq!(recipe.env, [("RUSTFLAGS".into(), "--cfg x".into())]);
        assert_eq!(run_options(&profile), ["--test-threads", "3", "--nocapture"]);
    }

    #[test]
    fn only_a_plain_cargo_test_gives_its_arguments() {
        assert_eq!(of_cargo_test("cargo test --features 'a b'").unwrap(), ["--features", "a b"]);
        for other in ["cargo nextest run", "make test", "cargo test && ./smoke"] {
            assert_eq!(of_cargo_test(other), None);
        }
    }
}
