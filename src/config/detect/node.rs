//! The test command of a JavaScript project: its `test` script, run directly where that is the
//! same thing.

use std::path::Path;

use serde_json::Value;

use super::{Detected, first_of, read, walk};
use crate::runner::TestCommand;

const MANIFEST: &str = "package.json";
/// A package manager runs a script with the programs of the project's dependencies on its path.
const OWN_PATH: &str = r#"PATH="$PWD/node_modules/.bin:$PATH""#;
const VARIABLES: [&str; 6] =
    ["npm_package_", "npm_lifecycle_", "npm_config_", "npm_execpath", "npm_command", "INIT_CWD"];
const RUNNERS: [&str; 3] = ["vitest", "jest", "mocha"];
/// Tools whose `test` command runs Jest in watch mode, unless they detect CI.
const WATCHERS: [&str; 5] =
    ["craco", "kcd-scripts", "react-app-rewired", "react-scripts", "rescripts"];

pub fn detect(root: &Path) -> Option<Detected> {
    let package: Value = serde_json::from_str(&read(root, MANIFEST)?).ok()?;
    let scripts = &package["scripts"];
    // `npm init` writes a script that only fails.
    let script = scripts["test"].as_str().filter(|script| !script.contains("no test specified"));
    let Some(script) = script else {
        let lists = [&package["devDependencies"], &package["dependencies"]];
        let depended_on = RUNNERS.into_iter().find(|r| lists.iter().any(|l| l.get(r).is_some()));
        let runner = depended_on.or(root.join("test").is_dir().then_some("node --test"))?;
        return Some(Detected::new(MANIFEST, direct(root, runner)?));
    };
    let command = direct(root, followed(scripts, script))
        .filter(|_| !has_hooks(scripts, "test") && !needs_manager(root));
    Some(Detected::new(MANIFEST, command.unwrap_or_else(|| through_manager(root, script))))
}

fn has_hooks(scripts: &Value, name: &str) -> bool {
    ["pre", "post"].iter().any(|when| scripts.get(format!("{when}{name}")).is_some())
}

/// If `script` is only a call of another script, such as `npm run unit`, returns that other script.
fn followed<'a>(scripts: &'a Value, script: &'a str) -> &'a str {
    match script.split_whitespace().collect::<Vec<_>>()[..] {
        ["npm" | "pnpm" | "yarn", "run", name] if !has_hooks(scripts, name) => {
            scripts[name].as_str().unwrap_or(script)
        }
        _ => script,
    }
}

/// `script` as a command that needs no package manager, if it only starts a known runner.
fn direct(root: &Path, script: &str) -> Option<String> {
    let runner = TestCommand::Shell(script.into()).runner().filter(|_| !script.contains('$'))?;
    let is_installed =
        RUNNERS.contains(&runner) && root.join("node_modules/.bin").join(runner).exists();
    if !is_installed && runner != "node" {
        return None;
    }
    let mut words: Vec<&str> = script.trim().split(' ').collect();
    // These flags would stop the run at the first failure, or keep it from ever ending.
    while let Some(at) = words.iter().position(|word| {
        matches!(word.split('=').next(), Some("--bail" | "-b" | "--watch" | "--watchAll"))
    }) {
        let has_number = words.get(at + 1).is_some_and(|next| next.parse::<u32>().is_ok());
        words.drain(at..=at + usize::from(has_number));
    }
    if let Some(at) = words.iter().position(|word| *word == "vitest") {
        let has_mode = matches!(words.get(at + 1), Some(&("run" | "watch")));
        words.splice(at..=at + usize::from(has_mode), ["vitest", "run"]);
    }
    Some(format!("{OWN_PATH} {}", words.join(" ")))
}

/// Whether the tests rely on the package manager for its variables, its Node options or
/// Plug'n'Play.
fn needs_manager(root: &Path) -> bool {
    let settings = read(root, ".npmrc").unwrap_or_default();
    if ["node-options", "script-shell"].iter().any(|key| settings.contains(key))
        || first_of(root, &[".pnp.cjs", ".pnp.js", ".env.yarn"]).is_some()
    {
        return true;
    }
    walk::files(root, usize::MAX, |_| true).any(|entry| {
        let extension = entry.path().extension().unwrap_or_default().to_string_lossy();
        let is_code =
            extension != "json" && ["js", "ts", "sh"].iter().any(|it| extension.contains(it));
        let is_small = || entry.metadata().is_ok_and(|file| file.len() <= 256 << 10);
        let text =
            (is_code && is_small()).then(|| std::fs::read_to_string(entry.path()).ok()).flatten();
        text.is_some_and(|text| VARIABLES.iter().any(|name| text.contains(name)))
    })
}

fn through_manager(root: &Path, script: &str) -> String {
    let manager = match first_of(root, &["pnpm-lock.yaml", "yarn.lock"]) {
        Some("yarn.lock") => "yarn",
        Some(_) => "pnpm",
        None => "npm",
    };
    // A manager appends arguments to the script, so they reach only its last command.
    let last = script.rsplit(['&', '|', ';']).next().unwrap_or_default();
    let takes_args = last.split(' ').any(|word| RUNNERS.contains(&word));
    match (takes_args, manager) {
        _ if script.split(' ').any(|word| WATCHERS.contains(&word)) => {
            format!("CI=true {manager} test")
        }
        (false, _) => format!("{manager} test"),
        (true, "npm") => "npm test -- {args}".into(),
        (true, _) => format!("{manager} test {{args}}"),
    }
}
