//! What truekill knows of each language's files and tools: one table to a language.
//!
//! Every language that a suite may be written in has one, whether or not its mutants are generated.

mod c;
mod elixir;
mod go;
mod javascript;
mod jvm;
mod others;
mod python;
mod ruby;
mod rust;

use std::path::Path;

pub use elixir::ELIXIR;
pub use go::GO;
pub use javascript::JAVASCRIPT;
pub use python::PYTHON;
pub use rust::RUST;

pub const ALL: [&Conventions; 9] = [
    &RUST,
    &PYTHON,
    &GO,
    &javascript::JAVASCRIPT,
    &ELIXIR,
    &ruby::RUBY,
    &jvm::JVM,
    &c::C,
    &others::OTHERS,
];

type Names = &'static [&'static str];

pub struct Conventions {
    /// The word that names such a project in messages, as in "a Cargo project".
    pub name: &'static str,
    /// What `--language` takes, the usual one first.
    pub names: Names,
    /// The extensions of the language's source files.
    pub extensions: Names,
    /// The files that describe a project, the usual one first. They can name a dependency by a
    /// relative path.
    pub manifests: Names,
    pub tests: TestNames,
    pub toolchain: Option<Toolchain>,
    /// What test runs leave behind in a project that does not tell git to ignore it.
    pub by_products: Names,
    /// How its builds notice an edit, where that is not by nanoseconds or by content.
    pub edits: EditDetection,
    /// The build caches: the only output of a pass that may outlast it.
    pub build_caches: &'static [BuildCache],
    /// Files that may write to the tree during a build, and run again only once they have changed.
    pub build_scripts: Names,
    pub tool_caches: &'static [ToolCache],
    /// Globs for ignored files in which its tools write the tree's own path.
    pub files_with_paths: Names,
    /// Variables that list folders of code.
    pub search_paths: Names,
    /// Variables that move a build directory.
    pub build_dir_variables: Names,
}

/// What marks a file as being there for the tests alone.
pub struct TestNames {
    pub folders: Names,
    /// Words in the file's name, between `_`, `.` or `-`.
    pub words: Names,
    pub stem_endings: Names,
    pub extensions: Names,
}

pub struct Toolchain {
    /// Words in a test command that show that it uses this toolchain.
    pub commands: Names,
    /// The command that prints the toolchain's version.
    pub version: Names,
    /// Variables that choose which code is built.
    pub variables: Names,
}

/// The files whose edits a build may miss. Each field lists extensions.
pub struct EditDetection {
    /// A cached file is known by its size and the whole second of its mtime.
    pub cached_by_second: Names,
    /// The build compares whole seconds, and resets an mtime that lies in the future.
    pub built_by_second: Names,
    /// If set, `built_by_second` covers every file but these, in a project with the manifest.
    pub resources_but: Option<Names>,
}

/// The rules are narrow on purpose. A cache that is missed costs a rebuild, while a test's output
/// that is taken for a cache could hide a kill.
pub enum BuildCache {
    /// A folder with this path at its end, wherever it is. Only its tool writes there.
    Anywhere(&'static str),
    /// Like `Anywhere`, but only in the tree, and in a project that has one of these files.
    InProject(&'static str, Names),
    /// An environment of this name that a test command has made, where the user had none.
    Environment(&'static str),
    /// A folder that holds this file. Tests may write there too, so only what is `Built` stays.
    Marked(&'static str, Built),
    /// A file that a build tool keeps beside `Marked` folders.
    Note(&'static str),
    /// A file with the first extension, beside a source of the same name with one of the others.
    Object(&'static str, Names),
}

/// What a build makes in a marked folder, beside programs.
pub struct Built {
    /// Folders that tests have no cause to write to, and files, by name.
    pub names: Names,
    pub extensions: Names,
}

/// Where a toolchain keeps its downloads and compiled packages, outside any project.
pub struct ToolCache {
    /// Files, any of which shows that a project uses this cache.
    pub manifests: Names,
    pub variable: &'static str,
    /// The directory, relative to the home directory, if the variable is not set.
    pub default: &'static str,
    /// The caches in that directory, which may also hold programs or settings. `""` is all of it.
    pub folders: Names,
    pub files: Names,
}

impl ToolCache {
    const fn new(manifests: Names, variable: &'static str, default: &'static str) -> Self {
        Self { manifests, variable, default, folders: &[""], files: &[] }
    }
}

impl TestNames {
    const NONE: Self = Self { folders: &[], words: &[], stem_endings: &[], extensions: &[] };
}

impl EditDetection {
    const EXACT: Self = Self { cached_by_second: &[], built_by_second: &[], resources_but: None };
}

impl Conventions {
    pub const NONE: Self = Self {
        name: "",
        names: &[],
        extensions: &[],
        manifests: &[],
        tests: TestNames::NONE,
        toolchain: None,
        by_products: &[],
        edits: EditDetection::EXACT,
        build_caches: &[],
        build_scripts: &[],
        tool_caches: &[],
        files_with_paths: &[],
        search_paths: &[],
        build_dir_variables: &[],
    };

    pub fn has_file(&self, path: &Path) -> bool {
        has_extension(path, self.extensions)
    }
}

pub fn any(holds: impl Fn(&Conventions) -> bool) -> bool {
    ALL.into_iter().any(holds)
}

/// The items of one field, from every language's table in turn.
pub fn all<T>(list: fn(&Conventions) -> &'static [T]) -> impl Iterator<Item = &'static T> + Clone {
    ALL.into_iter().flat_map(list)
}

/// The languages whose tools a command line starts. In each command only the first word that names
/// a tool counts, since later ones are arguments.
pub fn run_by(line: &str) -> impl Iterator<Item = &'static Conventions> {
    let of_word = |word: &str| {
        let program =
            word.rsplit('/').next()?.trim_end_matches(|c: char| c == '.' || c.is_numeric());
        let starts = |toolchain: &Toolchain| toolchain.commands.contains(&program);
        ALL.into_iter().find(|it| it.toolchain.as_ref().is_some_and(starts))
    };
    line.split([';', '&', '|', '\n']).filter_map(move |command| {
        let words = command.split([' ', '(', '\'', '"']).filter(|it| !it.is_empty());
        let words = words.take_while(|word| *word != "cd");
        words.filter(|word| !word.contains('=')).find_map(of_word)
    })
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found == *extension))
}

pub fn is_code(path: &Path) -> bool {
    any(|language| language.has_file(path))
}

/// Whether a file is there for the tests alone, going by its path.
pub fn is_test_file(path: &Path) -> bool {
    let folders = path.parent().into_iter().flatten();
    let folders: Vec<_> = folders.map(|name| name.to_string_lossy().to_lowercase()).collect();
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    any(|Conventions { tests, .. }| {
        folders.iter().any(|folder| tests.folders.contains(&&**folder))
            || stem.split(['_', '.', '-']).any(|word| tests.words.contains(&word))
            || tests.stem_endings.iter().any(|ending| stem.ends_with(ending))
            || has_extension(path, tests.extensions)
    })
}
