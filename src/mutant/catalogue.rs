//! Loads the named mutants, and separates them from helpers and other files in their folder.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::folder::{Entry, entries, is_patch};
use super::script::{Script, is_compiled};
use super::{Header, Named, patch};
use crate::model::text_file::decode;
use crate::model::{Refusal, near_miss};

#[derive(Debug, Default)]
pub struct Catalogue {
    /// In order of name.
    pub mutants: Vec<Named>,
    /// A note for each file that was skipped, though it may have been meant as a mutant.
    pub notes: Vec<String>,
}

impl Catalogue {
    /// `dir` is relative to the root. If it does not exist, there are no mutants.
    pub fn read(root: &Path, dir: &Path, default_target: Option<&Path>) -> Result<Self> {
        let (patches, others): (Vec<_>, Vec<_>) =
            entries(root, dir)?.into_iter().partition(|entry| is_patch(&entry.extension));
        let mut catalogue = Self::default();
        for Entry { name, path, bytes, .. } in patches {
            catalogue.mutants.push(Named::patch(root, name, path, &bytes)?);
        }
        for entry in others.iter().filter(|entry| !is_private(&entry.name)) {
            if let Some((script, mut header)) = catalogue.as_script(entry, &others)? {
                header.target = header.target.or_else(|| default_target.map(Path::to_owned));
                let (name, path) = (entry.name.clone(), entry.path.clone());
                let named = Named::script(root, name, path, &entry.bytes, (script, header));
                catalogue.mutants.push(named);
            }
        }
        catalogue.mutants.sort_by(|a, b| a.name.cmp(&b.name));
        if let Some([a, b]) = catalogue.mutants.array_windows().find(|[a, b]| a.name == b.name) {
            let (first, second) = (a.path.display(), b.path.display());
            bail!("{first} and {second} are both the mutant `{}`. Rename one", a.name);
        }
        Ok(catalogue)
    }

    fn as_script(&mut self, entry: &Entry, all: &[Entry]) -> Result<Option<(Script, Header)>> {
        let text = decode(&entry.bytes);
        let script = entry.script();
        let header = match &script {
            Some(_) if is_compiled(&text) => Header::default(),
            Some(_) => Header::of_script(&text).map_err(|fault| fault.in_file(&entry.path))?,
            None => Header::of_script(&text).unwrap_or_default(),
        };
        // A lone `Why:` is too common a comment to make a helper a mutant.
        let declared =
            header.expected.is_some() || header.target.is_some() || !header.killed_by.is_empty();
        let runnable = entry.executable || entry.extension == "py";
        let user = || all.iter().find(|other| other.path != entry.path && uses(other, entry));
        let why = match script {
            Some(script) if declared => return Ok(Some((script, header))),
            Some(script) => match user() {
                Some(user) => format!(
                    "{} uses it, so it is taken for a helper. Begin its name with `_` if it is \
                     one, or give it an `# Expect:` line if it is not",
                    user.path.display()
                ),
                None if runnable => return Ok(Some((script, header))),
                None => "it is not executable. If it is a mutant, run chmod +x on it".into(),
            },
            None if patch::parse(&text).is_ok() => {
                "it holds a diff, but its name does not end in .patch or .diff".into()
            }
            None if declared => "it has a mutant's headers, but no `#!` line to run it by".into(),
            None => return Ok(None),
        };
        self.notes.push(format!("{} is passed over: {why}", entry.path.display()));
        Ok(None)
    }
}

/// The mutants with these names or file names, once each. No names selects them all.
pub fn select(all: &[Named], names: &[String]) -> Result<Vec<Named>> {
    if names.is_empty() {
        return Ok(all.to_vec());
    }
    let mut chosen: Vec<Named> = Vec::new();
    for name in names {
        let file = Path::new(name.strip_prefix("./").unwrap_or(name));
        let by_name = all.iter().find(|mutant| mutant.name == *name);
        let Some(mutant) =
            by_name.or_else(|| all.iter().find(|mutant| mutant.path.ends_with(file)))
        else {
            let hint = match near_miss(name, all.iter().map(|mutant| mutant.name.as_str())) {
                Some(meant) => format!("Did you mean `{meant}`?"),
                None if all.is_empty() => "There are none yet: `truekill new` writes one.".into(),
                None => "`truekill list` shows them all.".into(),
            };
            bail!("there is no mutant named `{name}`. {hint}");
        };
        if chosen.iter().all(|earlier| earlier.name != mutant.name) {
            chosen.push(mutant.clone());
        }
    }
    Ok(chosen)
}

/// Where the patch of a new mutant belongs, from the root. Refuses a name that is taken, or that
/// would not be read back.
pub fn new_patch_path(root: &Path, dir: &Path, typed: &str) -> Result<(String, PathBuf)> {
    let name = match typed.rsplit_once('.') {
        Some((stem, extension)) if is_patch(&extension.to_lowercase()) => stem,
        _ => typed,
    };
    let readable = |part: &str| !part.is_empty() && !part.starts_with(['.', '#', '-']);
    ensure!(
        name.split('/').all(readable) && !name.contains(char::is_control),
        "`{typed}` cannot name a mutant. Give a plain name such as off-by-one or parser/off-by-one"
    );
    let is_mutant = |entry: &Entry| is_patch(&entry.extension) || entry.script().is_some();
    // Names that differ only in case would be one file in a checkout on macOS.
    let same = |entry: &Entry| entry.name.to_lowercase() == name.to_lowercase() && is_mutant(entry);
    if let Some(taken) = entries(root, dir)?.into_iter().find(same) {
        bail!(Refusal(format!(
            "{} already exists, and a mutant is never overwritten.\n  Choose another name, or \
             delete it first.",
            taken.path.display()
        )));
    }
    Ok((name.to_owned(), dir.join(format!("{name}.patch"))))
}

/// A script is a helper if its name, or a folder's above it, begins with `_`.
fn is_private(name: &str) -> bool {
    name == "conftest" || name.split('/').any(|part| part.starts_with('_'))
}

/// Whether `user` is a script that imports `helper`, or names its file outside a comment.
fn uses(user: &Entry, helper: &Entry) -> bool {
    if user.script().is_none() {
        return false;
    }
    let file = helper.path.file_name().unwrap_or_default().to_string_lossy();
    let module = helper.name.rsplit('/').next().unwrap_or_default();
    String::from_utf8_lossy(&user.bytes).lines().map(str::trim_start).any(|line| {
        let code = line.split('#').next().unwrap_or_default();
        if helper.extension == "py" && (code.starts_with("import ") || code.starts_with("from ")) {
            return code.split([' ', ',', '.', ';']).any(|word| word == module);
        }
        let mut paths = code.split([' ', '"', '\'', ';', ')']);
        paths.any(|path| path.strip_suffix(&*file).is_some_and(|dir| dir.ends_with('/')))
            && user.extension != "py"
    })
}
