//! Cargo's configuration, from the same places and in the same order as Cargo takes it.
//!
//! `cargo config get` would say, but only a nightly Cargo has it. Whatever is malformed is left for
//! Cargo to complain of.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use toml::{Table, Value};

use super::Recipe;

/// One file, or one `--config KEY=VALUE`.
struct Layer {
    /// The folder that this layer's relative paths start from.
    base: PathBuf,
    table: Table,
}

impl Layer {
    fn get(&self, key: &[&str]) -> Option<&Value> {
        let (first, rest) = key.split_first()?;
        rest.iter().try_fold(self.table.get(*first)?, |value, key| value.get(key))
    }
}

/// The first place that has a key wins: the arguments, the environment, and then the files.
pub struct Config<'a> {
    cwd: &'a Path,
    recipe: &'a Recipe,
    arguments: Vec<Layer>,
    files: Vec<Layer>,
}

impl<'a> Config<'a> {
    pub fn read(cwd: &'a Path, recipe: &'a Recipe) -> Self {
        let mut config = Self { cwd, recipe, arguments: Vec::new(), files: Vec::new() };
        for argument in recipe.values("--config").rev() {
            let path = cwd.join(argument);
            if path.is_file() {
                load(&path, &mut config.arguments, &mut Vec::new());
            } else if let Ok(table) = argument.parse() {
                config.arguments.push(Layer { base: cwd.into(), table });
            }
        }
        let home = config.variable("CARGO_HOME").map(|home| cwd.join(home));
        let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
        for dir in cwd.ancestors().map(|dir| dir.join(".cargo")).chain(home) {
            let paths = ["config", "config.toml"].map(|name| dir.join(name));
            if let Some(path) = paths.iter().find(|path| path.is_file()) {
                load(path, &mut config.files, &mut Vec::new());
            }
        }
        config
    }

    /// A variable as Cargo will see it.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        let own = self.recipe.env.iter().find(|(known, _)| known == name);
        own.map(|(_, value)| value.into()).or_else(|| env::var_os(name))
    }

    /// A key's value, and the folder that a path in it counts from.
    pub fn get(&self, key: &[&str]) -> Option<(Value, &Path)> {
        fn first<'l>(layers: &'l [Layer], key: &[&str]) -> Option<(Value, &'l Path)> {
            layers.iter().find_map(|layer| Some((layer.get(key)?.clone(), &*layer.base)))
        }
        let variable = || Some((self.variable(&variable_for(key))?.to_str()?.into(), self.cwd));
        first(&self.arguments, key).or_else(variable).or_else(|| first(&self.files, key))
    }

    pub fn is_set_by_argument(&self, key: &[&str]) -> bool {
        self.arguments.iter().any(|layer| layer.get(key).is_some())
    }

    /// A setting that is a list of words, or a string of them.
    pub fn words(&self, key: &[&str]) -> Option<Vec<String>> {
        Some(match self.get(key)?.0 {
            Value::String(text) => text.split_whitespace().map(String::from).collect(),
            list => list.as_array()?.iter().filter_map(Value::as_str).map(String::from).collect(),
        })
    }

    /// A setting that is a program with no arguments.
    pub fn program(&self, key: &[&str]) -> Option<OsString> {
        let (value, base) = self.get(key)?;
        Some(located(value.as_str()?, base))
    }

    /// A setting that is a program and its arguments.
    pub fn command(&self, key: &[&str]) -> Option<Vec<OsString>> {
        let mut words = self.words(key)?.into_iter();
        let program = located(&words.next()?, self.get(key)?.1);
        Some([program].into_iter().chain(words.map(OsString::from)).collect())
    }

    /// The keys of one top-level table.
    pub fn keys(&self, table: &str) -> impl Iterator<Item = &str> {
        let layers = self.arguments.iter().chain(&self.files);
        let tables = layers.filter_map(move |layer| layer.get(&[table])?.as_table());
        tables.flat_map(Table::keys).map(String::as_str)
    }
}

/// Adds a file and then those that it includes, the last one first. `seen` ends a cycle.
fn load(path: &Path, layers: &mut Vec<Layer>, seen: &mut Vec<PathBuf>) {
    let table = fs::read_to_string(path).ok().and_then(|text| text.parse::<Table>().ok());
    let (Some(table), Some(dir), Ok(real)) = (table, path.parent(), path.canonicalize()) else {
        return;
    };
    if seen.contains(&real) {
        return;
    }
    seen.push(real);
    let included = table.get("include").and_then(Value::as_array).cloned().unwrap_or_default();
    layers.push(Layer { base: dir.parent().unwrap_or(dir).into(), table });
    for name in included.iter().rev().filter_map(|it| it.get("path").unwrap_or(it).as_str()) {
        load(&dir.join(name), layers, seen);
    }
}

/// A bare name is left for the `PATH`.
fn located(program: &str, base: &Path) -> OsString {
    if program.contains('/') { base.join(program).into() } else { program.into() }
}

/// The environment variable that sets a config key.
pub fn variable_for(key: &[&str]) -> String {
    format!("CARGO_{}", key.join("_").to_uppercase().replace(['-', '.'], "_"))
}

#[cfg(test)]
mod tests {
    use super::super::options::Arg;
    use super::*;

    #[test]
    fn arguments_win_over_variables_and_those_over_files_and_what_they_include() {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path();
        fs::create_dir_all(root.join(".cargo/more")).unwrap();
        for (file, text) in [
            ("config.toml", "include = ['one.toml', { path = 'more/two.toml' }]\nk.own = 'own'"),
            ("one.toml", "include = ['config.toml']\nk = { own = '', late = '', one = 'one' }"),
            ("more/two.toml", "k = { late = './two', set = '', given = '' }"),
        ] {
            fs::write(root.join(".cargo").join(file), text).unwrap();
        }
        let recipe = Recipe {
            cargo_args: vec![Arg::new("--config", Some("k.given='given'"))],
            env: ["CARGO_K_SET", "CARGO_K_GIVEN"].map(|name| (name.into(), "set".into())).into(),
            ..Recipe::default()
        };
        let config = Config::read(root, &recipe);
        for key in ["own", "one", "set", "given"] {
            assert_eq!(config.program(&["k", key]).unwrap(), key);
        }
        assert_eq!(config.program(&["k", "late"]).unwrap(), root.join(".cargo/./two"));
    }
}
