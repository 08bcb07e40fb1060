//! Works out a project's test command from the files at its root. A detected command goes on
//! after a failure, and calls the runner itself where it can.

mod jvm;
mod node;
mod python;
mod walk;

use std::fs;
use std::path::Path;

use crate::model::text_file::decode;
use crate::runner::TestCommand;

pub use node::detect as node;
pub use python::any as python;

#[derive(Clone, Debug)]
pub struct Detected {
    pub command: TestCommand,
    /// The file from which the command was detected.
    pub from: &'static str,
}

impl Detected {
    pub fn new(from: &'static str, command: impl Into<String>) -> Self {
        Self { command: TestCommand::Shell(command.into()), from }
    }
}

pub fn detect_test_command(root: &Path) -> Option<Detected> {
    let detectors = [
        cargo,
        mix,
        python::declared,
        go,
        node,
        jvm::gradle,
        jvm::maven,
        ruby,
        cmake,
        make,
        python,
    ];
    detectors.iter().find_map(|detect| detect(root))
}

/// The text of a file in the folder.
pub fn read(root: &Path, file: &str) -> Option<String> {
    let bytes = root.join(file).is_file().then(|| fs::read(root.join(file)).ok())??;
    Some(String::from_utf8_lossy(&decode(&bytes)).into_owned())
}

/// The first of these files that exists.
fn first_of(root: &Path, files: &[&'static str]) -> Option<&'static str> {
    files.iter().copied().find(|file| root.join(file).exists())
}

pub fn cargo(root: &Path) -> Option<Detected> {
    let manifest: toml::Table = read(root, "Cargo.toml")?.parse().unwrap_or_default();
    // In a workspace with a root package, plain `cargo test` would skip the other members.
    let has_members = manifest.get("workspace").is_some_and(|workspace| {
        workspace.get("members").is_some() && workspace.get("default-members").is_none()
    });
    let scope = if has_members { " --workspace" } else { "" };
    Some(Detected::new("Cargo.toml", format!("cargo test{scope} --no-fail-fast")))
}

pub fn mix(root: &Path) -> Option<Detected> {
    Some(Detected::new(first_of(root, &["mix.exs"])?, "mix test"))
}

pub fn go(root: &Path) -> Option<Detected> {
    let from = first_of(root, &["go.work", "go.mod"])?;
    // `./...` does not enter the other modules of a workspace.
    let mut modules = go_modules(&read(root, "go.work").unwrap_or_default());
    modules.extend(modules.is_empty().then(|| ".".to_owned()));
    let patterns = shell_words::join(modules.iter().map(|module| format!("{module}/...")));
    // Without -count=1, go replays a cached green result and runs nothing.
    Some(Detected::new(from, format!("go test -v -count=1 {patterns}")))
}

/// The folders that a `go.work` uses, except those outside the repository.
pub fn go_modules(workspace: &str) -> Vec<String> {
    let mut in_block = false;
    let used = workspace.lines().filter_map(|line| {
        let line = line.split("//").next()?.trim();
        let after_use = line.strip_prefix("use").filter(|it| it.starts_with([' ', '\t', '(']));
        let rest = if in_block { line } else { after_use?.trim() };
        in_block = (in_block || rest.starts_with('(')) && !rest.ends_with(')');
        Some(rest.trim_matches(['(', ')', '"', '`', ' ', '\t']).trim_end_matches('/'))
    });
    let inside = used.filter(|it| !it.is_empty() && !it.starts_with('/') && !it.starts_with(".."));
    inside
        .map(|it| if it == "." || it.starts_with("./") { it.into() } else { format!("./{it}") })
        .collect()
}

fn ruby(root: &Path) -> Option<Detected> {
    let gemfile = read(root, "Gemfile");
    let bundle = if gemfile.is_some() { "bundle exec " } else { "" };
    let uses_rspec = gemfile.as_ref().is_some_and(|gems| gems.contains("rspec"));
    let from =
        first_of(root, &[".rspec", "spec/spec_helper.rb"]).or(uses_rspec.then_some("Gemfile"));
    if let Some(from) = from {
        let stops = read(root, ".rspec").is_some_and(|options| options.contains("--fail-fast"));
        let go_on = if stops { " --no-fail-fast" } else { "" };
        return Some(Detected::new(from, format!("{bundle}rspec --format documentation{go_on}")));
    }
    let from = first_of(root, &["Rakefile"]).filter(|_| root.join("test").is_dir())?;
    Some(Detected::new(from, format!("{bundle}rake test")))
}

fn cmake(root: &Path) -> Option<Detected> {
    let from = first_of(root, &["CMakeLists.txt"])?;
    first_of(root, &["build/CTestTestfile.cmake"])?;
    Some(Detected::new(from, "cmake --build build && ctest --test-dir build {args}"))
}

fn make(root: &Path) -> Option<Detected> {
    let from = first_of(root, &["GNUmakefile", "makefile", "Makefile"])?;
    let makefile = read(root, from)?;
    let has_rule = |goal: &&str| {
        let mut rules = makefile.lines().filter_map(|line| line.split_once(':'));
        rules.any(|(goals, rest)| {
            !rest.starts_with('=')
                && goals.split(' ').any(|g| g == *goal)
                && !goals.starts_with(['\t', '#'])
        })
    };
    let goal = ["test", "check"].into_iter().find(has_rule)?;
    Some(Detected::new(from, format!("make -k {goal}")))
}
