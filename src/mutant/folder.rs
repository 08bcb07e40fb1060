//! Reads the files in the folder of mutants.

use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use super::script::{Script, is_compiled};
use crate::model::text_file::{decode, read_limited};

/// The largest patch or script.
pub const LIMIT_MIB: u64 = 8;

const PATCH_EXTENSIONS: [&str; 2] = ["patch", "diff"];
/// Files that are skipped without a note: prose, and the backups of editors and merge tools.
const QUIET_EXTENSIONS: [&str; 9] =
    ["md", "markdown", "rst", "adoc", "orig", "rej", "bak", "swp", "pyc"];

pub struct Entry {
    /// The file's path within the folder, without the extension.
    pub name: String,
    /// Relative to the root.
    pub path: PathBuf,
    /// In lower case.
    pub extension: String,
    pub executable: bool,
    pub bytes: Vec<u8>,
}

impl Entry {
    pub fn script(&self) -> Option<Script> {
        Script::recognise(&self.extension, &decode(&self.bytes), self.executable)
    }
}

pub fn is_patch(extension: &str) -> bool {
    PATCH_EXTENSIONS.contains(&extension)
}

/// Every file that may be a mutant, or be mistaken for one, in order of name.
pub fn entries(root: &Path, dir: &Path) -> Result<Vec<Entry>> {
    let folder = root.join(dir);
    if !folder.exists() {
        return Ok(Vec::new());
    }
    ensure!(folder.is_dir(), "{} should be the folder of mutants, but is a file", dir.display());
    let visible = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with(['.', '#']) || name.ends_with('~'))
    };
    // mutmut keeps its copy of the project in a folder of the same name.
    let is_mutmuts = folder.join("mutmut-stats.json").exists();
    let mut entries = Vec::new();
    for found in WalkDir::new(&folder).sort_by_file_name().into_iter().filter_entry(visible) {
        let found = found.with_context(|| format!("cannot read the folder {}", dir.display()))?;
        let within = found.path().strip_prefix(&folder)?;
        let extension = within.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let metadata = fs::metadata(found.path()).ok().filter(fs::Metadata::is_file);
        let wanted = metadata.is_some() || (is_patch(&extension) && !found.file_type().is_dir());
        if !wanted
            || QUIET_EXTENSIONS.contains(&extension.as_str())
            || is_mutmuts && !is_patch(&extension)
        {
            continue;
        }
        let path = dir.join(within);
        let may_be_mutant =
            || is_patch(&extension) || extension == "py" || opens_like_a_program(found.path());
        let bytes = match read_limited(found.path(), &path, LIMIT_MIB) {
            // A file that cannot be a mutant, such as a large data file, need not be readable.
            Err(_) if !may_be_mutant() => continue,
            read => read?,
        };
        let name = within.with_extension("").to_string_lossy().into_owned();
        let executable = metadata.is_some_and(|file| file.permissions().mode() & 0o111 != 0);
        entries.push(Entry { name, path, extension, executable, bytes });
    }
    Ok(entries)
}

fn opens_like_a_program(path: &Path) -> bool {
    let mut start = [0; 4];
    let read = fs::File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && (start.starts_with(b"#!") || is_compiled(&start))
}
