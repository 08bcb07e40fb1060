//! Finds a runner in a command, behind programs that only start it and pass its arguments on.

use super::shell::Word;
use crate::runner::known::{RUNNERS, Runner};

/// The runner that `words` invoke, and where its own arguments start.
pub fn find(words: &[Word]) -> Option<(&'static Runner, usize)> {
    let words: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
    let mut at = 0;
    loop {
        let (word, args) = words.get(at..)?.split_first()?;
        let program = word.rsplit('/').next()?;
        if word.split_once('=').is_some_and(|(name, _)| !name.contains('/')) {
            at += 1;
        } else if let Some(runner) = RUNNERS.iter().find(|runner| (runner.invoked)(program, args)) {
            return Some((runner, at + 1));
        } else {
            at += 1 + own_arguments(program, args)?;
        }
    }
}

/// A launcher's options that take a value. The value must not be mistaken for the runner, as in `uv
/// run --with pytest pytest`.
fn options_with_values(launcher: &str) -> &'static [&'static str] {
    match launcher {
        "uv" => &["--with", "--group", "--extra", "--package", "--python", "-p", "-w"],
        "c8" | "nyc" => &["--reporter", "-r", "--include", "-n", "--exclude", "-x"],
        "npx" => &["--package", "-p"],
        "env" => &["--unset", "-u"],
        "nice" => &["--adjustment", "-n"],
        "timeout" => &["--kill-after", "--signal", "-k", "-s"],
        _ => &[],
    }
}

/// How many of `args` belong to the launcher `program`. `None` if it is no launcher.
fn own_arguments(program: &str, args: &[&str]) -> Option<usize> {
    let flags_from = |mut at: usize| {
        while let Some(flag) = args.get(at).filter(|arg| arg.starts_with('-')) {
            at += 1 + usize::from(options_with_values(program).contains(flag));
        }
        at
    };
    let is_python = program.starts_with("python") || program.starts_with("pypy");
    match (program, args.first().copied()) {
        // Without a `--` in front of the runner, npm keeps the runner's options for itself.
        ("npm", Some("exec")) => Some(args.iter().position(|arg| *arg == "--")? + 1),
        ("bundle" | "pnpm" | "yarn", Some("exec")) => Some(flags_from(1)),
        ("uv" | "poetry" | "pipenv" | "pdm", Some("run")) => Some(flags_from(1)),
        ("cross-env" | "env" | "exec" | "nice" | "npx" | "pnpm" | "yarn", _) => Some(flags_from(0)),
        ("c8" | "nyc", _) => Some(flags_from(0)),
        ("sh" | "bash", Some("gradlew" | "./gradlew" | "mvnw" | "./mvnw")) => Some(0),
        ("timeout", _) => Some(flags_from(0) + 1),
        _ if is_python || program == "coverage" => {
            let module = args.iter().position(|arg| *arg == "-m")?;
            let runs_script = args[..module].iter().any(|arg| arg.ends_with(".py") || *arg == "-c");
            (!runs_script).then_some(module + 1)
        }
        _ => None,
    }
}
