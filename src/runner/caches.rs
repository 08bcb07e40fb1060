//! Build tools can replay a cached test result. This turns their caches off, and detects a replay.

use std::path::Path;

use super::command::Call;
use super::scan::clipped;

type Variables = &'static [(&'static str, &'static str)];

/// The variables to set if the project has one of these files, since any wrapper may start that
/// tool. Daemons are turned off too: one that is already running would see neither the variables
/// nor the mutant.
const SWITCHES: [(&[&str], Variables); 2] = [
    (&["turbo.json", "turbo.jsonc"], &[("TURBO_FORCE", "true"), ("TURBO_LOG_ORDER", "grouped")]),
    (&["nx.json", "lerna.json"], &[("NX_SKIP_NX_CACHE", "true"), ("NX_DAEMON", "false")]),
];
const GRADLE_FILES: [&str; 4] =
    ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];
const LONGEST_PREFIX: usize = 256;

/// Turns the caches off through the environment, since arguments cannot get past a wrapper.
pub fn turn_off(call: &mut Call, root: &Path) {
    let has = |files: &[&str]| files.iter().any(|file| root.join(file).exists());
    for (_, variables) in SWITCHES.iter().filter(|(files, _)| has(files)) {
        variables.iter().for_each(|(name, value)| call.set_variable(name, value));
    }
    if has(&GRADLE_FILES) {
        call.extend_variable(
            "GRADLE_OPTS",
            " ",
            "-Dorg.gradle.caching=false -Dorg.gradle.daemon=false",
        );
    }
}

#[derive(Default)]
pub struct Replays {
    /// Set to an explanation once a replayed result has been seen.
    pub seen: Option<String>,
    /// What Turborepo puts in front of each line of the task that it is running.
    prefix: Option<String>,
}

impl Replays {
    /// Checks a line for a replay, and returns it without the build tool's prefix.
    pub fn line<'a>(&mut self, line: &'a str) -> &'a str {
        if let Some((task, _)) = turbo_task(line).filter(|(task, _)| task.len() < LONGEST_PREFIX) {
            self.prefix = Some(format!("{task}:"));
        }
        if self.seen.is_none()
            && let Some((task, remedy)) = replayed(line)
            && task.to_lowercase().contains("test")
        {
            self.seen = Some(format!("a cache replayed `{}`; {remedy}", clipped(task)));
        }
        let own = self.prefix.as_ref().and_then(|prefix| line.strip_prefix(prefix.as_str()));
        own.map_or(line, |own| own.strip_prefix(' ').unwrap_or(own))
    }
}

/// The task and the cache's result (hit, miss or bypass) in `shop:test: cache hit, replaying …`.
fn turbo_task(line: &str) -> Option<(&str, &str)> {
    let (task, rest) = line.split_once(": cache ").filter(|(task, _)| !task.contains(' '))?;
    let word = rest.split([',', ' ']).next()?;
    (task.contains(':') && matches!(word, "hit" | "miss" | "bypass")).then_some((task, word))
}

/// The task that this line says was not run, and how to have it run.
fn replayed(line: &str) -> Option<(&str, &'static str)> {
    if let Some((task, "hit")) = turbo_task(line) {
        return Some((task.split_once(':')?.1, "give turbo --force"));
    }
    if let Some(rest) = line.strip_prefix("> Task ") {
        let task = rest.strip_suffix(" FROM-CACHE").or(rest.strip_suffix(" UP-TO-DATE"))?;
        let name = task.rsplit(':').next()?;
        let helps = ["compile", "process", "generate", "clean", "jacoco", "kapt", "ksp"];
        let runs_tests = (name == "test" || name.ends_with("Test"))
            && !helps.iter().any(|verb| name.starts_with(verb))
            && !["checkstyleTest", "pmdTest", "spotbugsTest"].contains(&name);
        return runs_tests.then_some((task, "give gradle cleanTest --no-build-cache"));
    }
    if line.ends_with(']') {
        let (command, mark) = line.rsplit_once(" [")?;
        let is_cached = matches!(mark, "local cache]" | "remote cache]")
            || mark.starts_with("existing outputs match the cache");
        let target = command.split_once("nx run ")?.1.split_once(':')?.1.trim();
        return is_cached.then_some((target, "give nx --skip-nx-cache"));
    }
    None
}
