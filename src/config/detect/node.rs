//! The test command of a JavaScript project: its `test` script, run directly where that is the
//! same thing.

use std::path::Path;

use serde_json::Value;

use super::{Detected, first_of, read};

const MANIFEST: &str = "package.json";
const RUNNERS: [&str; 3] = ["vitest", "jest", "mocha"];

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
    let has_hooks = scripts.get("pretest").or(scripts.get("posttest")).is_some();
    let command = direct(root, script).filter(|_| !has_hooks);
    Some(Detected::new(MANIFEST, command.unwrap_or_else(|| through_manager(root, script))))
}

/// `script` as a command of our own, if it does nothing but start a known runner.
fn direct(root: &Path, script: &str) -> Option<String> {
    if script.contains(['&', '|', ';', '<', '>', '$', '`', '\n']) {
        return None;
    }
    let (runner, rest) = script.trim().split_once(' ').unwrap_or((script.trim(), ""));
    if runner == "node" {
        return rest.split(' ').any(|word| word == "--test").then(|| script.trim().to_owned());
    }
    let program = format!("node_modules/.bin/{runner}");
    if !RUNNERS.contains(&runner) || !root.join(&program).exists() {
        return None;
    }
    let mut words: Vec<&str> = rest.split(' ').filter(|_| !rest.is_empty()).collect();
    // These would stop at the first failure, or never stop.
    while let Some(at) = words.iter().position(|word| {
        matches!(word.split('=').next(), Some("--bail" | "-b" | "--watch" | "--watchAll"))
    }) {
        let has_number = words.get(at + 1).is_some_and(|next| next.parse::<u32>().is_ok());
        words.drain(at..=at + usize::from(has_number));
    }
    match runner {
        "jest" if !words.contains(&"--verbose") => words.push("--verbose"),
        "vitest" => {
            words.splice(..usize::from(matches!(words.first(), Some(&("run" | "watch")))), ["run"]);
            if !rest.contains("--reporter") {
                words.push("--reporter=verbose");
            }
        }
        _ => {}
    }
    words.insert(0, &program);
    Some(words.join(" "))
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
        (false, _) => format!("{manager} test"),
        (true, "npm") => "npm test -- {args}".into(),
        (true, _) => format!("{manager} test {{args}}"),
    }
}
