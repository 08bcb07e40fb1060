//! The test command, as far as the runtime can take it over.

use std::env::{join_paths, split_paths};
use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;

use crate::process::Variable;
use crate::runner::TestCommand;

pub struct PythonCommand {
    /// `pytest` or `unittest`.
    pub runner: &'static str,
    /// The variables that the command sets before its program.
    pub variables: Vec<(String, String)>,
    pub words: Vec<String>,
}

impl PythonCommand {
    /// `None` for a wrapper or a script, which may do anything around the runner.
    pub fn of(command: &TestCommand) -> Option<Self> {
        let words = command.literal_words()?;
        let is_django = words.windows(2).any(|it| it[0].ends_with("manage.py") && it[1] == "test");
        let runner = if is_django { "unittest" } else { command.runner()? };
        let mut words = words.into_iter().skip_while(|word| word == "env").peekable();
        let assignment = |word: &String| {
            let (name, value) =
                word.split_once('=').filter(|(name, _)| !name.contains(['/', '-']))?;
            Some((name.into(), value.into()))
        };
        let variables =
            std::iter::from_fn(|| assignment(&words.next_if(|it| assignment(it).is_some())?));
        let (variables, words) = (variables.collect(), Vec::from_iter(words));
        let is_followed = ["pytest", "unittest"].contains(&runner) && !words[0].starts_with('-');
        is_followed.then_some(Self { runner, variables, words })
    }
}

/// The value that a process gets, where later variables override earlier ones and our own.
pub fn value_of(name: &str, variables: &[&[Variable]]) -> Option<OsString> {
    let set = variables.iter().copied().flatten().rfind(|(known, _)| known == name);
    set.map_or_else(|| std::env::var_os(name), |(_, value)| value.clone())
}

/// PYTHONPATH, with the runtime first. The workspace's folders stay even if the command sets it.
pub fn search_path(runtime: &Path, workspace: &[Variable], own: &[Variable]) -> Result<OsString> {
    let of_the_workspace = workspace.iter().rfind(|(name, _)| name == "PYTHONPATH");
    let lists =
        [value_of("PYTHONPATH", &[workspace, own]), of_the_workspace.and_then(|it| it.1.clone())];
    let mut folders = vec![runtime.to_owned()];
    for folder in lists.iter().flatten().filter(|it| !it.is_empty()).flat_map(split_paths) {
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    Ok(join_paths(folders)?)
}
