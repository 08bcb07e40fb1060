//! A slice's folder: finding one, and starting one.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use fs_err as fs;

use crate::model::{Refusal, near_miss};

pub(super) const SLICES: &str = "slices";
pub(super) const SIGNOFF: &str = "signoff";
const LOGS: &str = "logs";
const KEEP_LOGS: &str = "# Many projects ignore logs, but these are evidence.\n!logs/\n!*.log\n";

pub(super) const PAGES: [(&str, &str); 2] =
    [("PLAN.md", include_str!("plan.md")), ("FINDINGS.md", include_str!("findings.md"))];

#[derive(Clone, Debug)]
pub struct Slice {
    pub name: String,
    /// Relative to the root.
    pub dir: PathBuf,
}

impl Slice {
    fn named(typed: &str) -> Result<Self> {
        let path = typed.trim_start_matches("./").trim_end_matches('/');
        let name = path.strip_prefix("slices/").unwrap_or(path);
        let allowed = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        ensure!(
            name.starts_with(char::is_alphanumeric) && name.chars().all(allowed),
            "`{typed}` cannot name a slice. Use letters, digits, `-`, `_` and `.`"
        );
        Ok(Self { name: name.to_owned(), dir: Path::new(SLICES).join(name) })
    }

    /// A slice that exists, by its name or as `slices/NAME`.
    pub fn open(root: &Path, typed: &str) -> Result<Self> {
        let slice = Self::named(typed)?;
        if !root.join(&slice.dir).is_dir() {
            let all = Self::all(root)?;
            let hint = match near_miss(&slice.name, all.iter().map(|other| other.name.as_str())) {
                Some(meant) => format!("Did you mean `{meant}`?"),
                None => format!("`truekill slice new {}` starts it.", slice.name),
            };
            bail!("there is no slice `{}`. {hint}", slice.name);
        }
        slice.refuse_links(root)?;
        Ok(slice)
    }

    /// The slice that has this name, or that lies at this path.
    pub fn meant_by(root: &Path, typed: &Path) -> Result<Self> {
        let real = typed.canonicalize().ok();
        let path = real.as_ref().and_then(|real| real.strip_prefix(root.join(SLICES)).ok());
        Self::open(root, &path.unwrap_or(typed).to_string_lossy())
    }

    /// In order of name.
    pub fn all(root: &Path) -> Result<Vec<Self>> {
        let names = names_in(&root.join(SLICES))?;
        let slices = names.iter().filter_map(|name| Self::named(name).ok());
        Ok(slices.filter(|slice| root.join(&slice.dir).is_dir()).collect())
    }

    pub fn start(root: &Path, typed: &str) -> Result<Self> {
        let slice = Self::named(typed)?;
        slice.refuse_links(root)?;
        let (dir, shown) = (root.join(&slice.dir), slice.dir.display());
        if dir.exists() {
            bail!(Refusal(format!("{shown} already exists.\n  Choose another name.")));
        }
        for folder in [LOGS, SIGNOFF] {
            fs::create_dir_all(dir.join(folder))?;
        }
        fs::write(dir.join(".gitignore"), KEEP_LOGS)?;
        for (file, text) in PAGES {
            fs::write(dir.join(file), text.replace("{name}", &slice.name))?;
        }
        Ok(slice)
    }

    /// The folder of the slice's archives, relative to the root.
    pub fn logs(&self) -> PathBuf {
        self.dir.join(LOGS)
    }

    pub(super) fn signoffs(&self) -> PathBuf {
        self.dir.join(SIGNOFF)
    }

    /// Refuses symlinks, because git would commit the link and not the files behind it.
    fn refuse_links(&self, root: &Path) -> Result<()> {
        match [Path::new(SLICES), &self.dir].iter().find(|dir| root.join(dir).is_symlink()) {
            None => Ok(()),
            Some(link) => bail!(Refusal(format!(
                "{} is a symlink, so git would not keep the evidence in it.\n  Make it a folder.",
                link.display()
            ))),
        }
    }
}

/// The sorted names in a folder. A missing folder counts as empty, since git keeps no empty one.
pub(super) fn names_in(dir: &Path) -> Result<Vec<String>> {
    let entries = match fs::read_dir(dir) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        listed => listed?.collect::<Result<Vec<_>, _>>()?,
    };
    let mut names: Vec<String> =
        entries.iter().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    Ok(names)
}
