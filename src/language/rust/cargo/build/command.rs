//! A test command that is Cargo's or nextest's, and so can be followed by a build of our own.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::arguments::{Recipe, joined};
use super::config::Config;
use super::options::{Arg, CARGO};
use crate::archive::event::ProfileRecord;
use crate::language::rust::generate::CargoWorkspace;
use crate::model::normalised;
use crate::runner::TestCommand;

/// Cargo refuses a cycle of aliases. This limit only keeps truekill from looping on one.
const MOST_ALIASES: usize = 16;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct CargoCommand {
    pub nextest: bool,
    env: Vec<(String, String)>,
    pub args: Vec<String>,
}

impl CargoCommand {
    /// `None` unless the command, run in `root`, does nothing but `cargo test` or `cargo nextest
    /// run`. It may set variables, name a toolchain, and go by an alias.
    pub fn of(command: &TestCommand, root: &Path) -> Option<Self> {
        let words = command.literal_words()?;
        let mut words = words.iter().skip_while(|word| *word == "env").peekable();
        let mut env = Vec::new();
        while let Some(word) = words.next_if(|it| it.contains('=') && !it.starts_with('-')) {
            env.extend(word.split_once('=').map(|(name, value)| (name.into(), value.into())));
        }
        words.next().filter(|program| *program == "cargo")?;
        if let Some(toolchain) = words.next_if(|word| word.starts_with('+')) {
            env.push(("RUSTUP_TOOLCHAIN".into(), toolchain[1..].into()));
        }

        let recipe = Recipe { env, ..Recipe::default() };
        let config = Config::read(root, &recipe);
        let (mut words, mut args) = (Vec::from_iter(words.cloned()), Vec::new());
        for _ in 0..MOST_ALIASES {
            let mut rest = words.iter().map(String::as_str);
            let subcommand = loop {
                match &CARGO.next(&mut rest)?[..] {
                    [arg] if arg.is_positional() => break arg.value.clone()?,
                    options => args.extend(options.iter().map(Arg::word)),
                }
            };
            let alias = config.words(&["alias", &subcommand]).filter(|_| subcommand != "test");
            if let Some(alias) = alias {
                words = alias.into_iter().chain(rest.map(String::from)).collect();
                continue;
            }
            let nextest = match &*subcommand {
                "t" | "test" => false,
                "nextest" if matches!(rest.next(), Some("r" | "run")) => true,
                _ => return None,
            };
            args.extend(rest.map(String::from));
            return Some(Self { nextest, env: recipe.env, args });
        }
        None
    }

    /// Reads the command that the user chose. It is an error if that is not Cargo's or nextest's.
    pub fn configured(command: &TestCommand, root: &Path) -> Result<Self> {
        Self::of(command, root).with_context(|| {
            format!(
                "generated mutants are judged by `cargo test` or `cargo nextest run`, and the test \
                 command is `{command}`.\n  \
                 To judge them by Cargo's tests: truekill score --generated -- cargo test\n  \
                 To judge one by your command, make it a named mutant: truekill new NAME --from MUTANT"
            )
        })
    }

    /// The command of a project that has configured none.
    pub fn unconfigured(cargo: &CargoWorkspace) -> Self {
        Self { nextest: cargo.defaults.nextest, ..Self::default() }
    }

    /// How to build the workspace's tests. Each profile gets the command's arguments and variables.
    pub fn recipe(
        &self,
        cargo: &CargoWorkspace,
        configured: bool,
        profiles: &mut [ProfileRecord],
    ) -> Result<Recipe> {
        let mut args = self.args.clone();
        if self.nextest == cargo.defaults.nextest {
            args = joined(&cargo.defaults.test_args, &args);
        }
        for profile in profiles.iter_mut() {
            profile.args = joined(&args, &profile.args);
            profile.env.extend(self.env.iter().cloned());
        }
        let mut recipe = Recipe::common(&cargo.selection, self.nextest, profiles)?.context(
            "these profiles need different builds, and generated mutants are built once. \
             Score them one --profile at a time",
        )?;
        let implied = match recipe.manifest.take() {
            Some(manifest) => member_of(cargo, &normalised(&cargo.root.join(manifest)))?,
            None => {
                (cargo.defaults.workspace && !configured).then(|| Arg::new("--workspace", None))
            }
        };
        recipe.cargo_args.extend(implied.filter(|_| !recipe.selects_packages()));
        Ok(recipe)
    }
}

/// The argument that chooses this manifest's package. The workspace's own manifest needs none.
fn member_of(cargo: &CargoWorkspace, manifest: &Path) -> Result<Option<Arg>> {
    let metadata = &cargo.metadata;
    if manifest == metadata.workspace_root.join("Cargo.toml") {
        return Ok(None);
    }
    let Some(member) = metadata.packages.iter().find(|it| it.manifest_path == manifest) else {
        bail!(
            "the test command names {}, which is no part of the workspace in {}.\n  Give truekill \
             the same --manifest-path.",
            manifest.display(),
            metadata.workspace_root
        );
    };
    Ok(Some(Arg::new("--package", Some(&format!("{}@{}", member.name, member.version)))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_command_that_does_nothing_else_is_followed() {
        let root = tempfile::tempdir().unwrap();
        let read = |line: &str| {
            let command = CargoCommand::of(&TestCommand::Shell(line.into()), root.path())?;
            let env = command.env.iter().map(|(name, value)| format!("{name}={value}"));
            Some(format!(
                "{} {}",
                command.nextest,
                Vec::from_iter(env.chain(command.args)).join(",")
            ))
        };
        for (line, expected) in [
            ("cargo test --features 'a b' {args} 2>&1", "false --features,a b"),
            ("env A=1 cargo +beta --locked t x", "false A=1,RUSTUP_TOOLCHAIN=beta,--locked,x"),
            ("cargo nextest run -E 'test(/a$/) | test(b)'", "true -E,test(/a$/) | test(b)"),
            ("CARGO_ALIAS_U='t --lib' cargo u x", "false CARGO_ALIAS_U=t --lib,--lib,x"),
        ] {
            assert_eq!(read(line).as_deref(), Some(expected), "{line}");
        }
        for other in [
            "make test",
            "cargo test && ./smoke",
            "cargo test \"$FLAGS\"",
            "cargo miri test",
            "cargo nextest list",
            "CARGO_ALIAS_U=u cargo u",
        ] {
            assert_eq!(read(other), None, "{other}");
        }
    }
}
