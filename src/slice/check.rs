//! Verifies a slice: its archives are intact, its citations resolve, and its quotes match their
//! archives.

use std::path::Path;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::Serialize;
use walkdir::WalkDir;

use super::Slice;
use super::citation::citations;
use super::files::Files;
use super::folder::PAGES;
use crate::archive::{self, Archive, is_archive};
use crate::model::text_file::{decode_text, position_at, read_limited};
use crate::repo::Repo;
use crate::report::{describe, quote};
use crate::summary::Summary;

const LIMIT_MIB: u64 = 8;

/// What was checked of one archive or slice, and what was wrong.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Checked {
    pub path: String,
    pub is_slice: bool,
    pub archives: usize,
    pub citations: usize,
    pub quotes: usize,
    pub faults: Vec<String>,
}

pub fn check_archive(dir: &Path) -> Result<Checked> {
    let (path, faults) = (dir.display().to_string(), archive::verify(dir)?);
    Ok(Checked { path, archives: 1, faults, ..Checked::default() })
}

pub fn check(repo: &Repo, slice: &Slice) -> Result<Checked> {
    let checked =
        Checked { path: slice.dir.display().to_string(), is_slice: true, ..Checked::default() };
    let mut check = Check { root: repo.root(), slice, files: Files::of(repo)?, checked };
    for (page, _) in PAGES {
        check.in_a_clone(&slice.dir.join(page));
    }
    let mut pages = Vec::new();
    let mut walk = WalkDir::new(repo.root().join(&slice.dir)).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        let entry = entry.with_context(|| format!("cannot read {}", slice.dir.display()))?;
        let path = entry.path().strip_prefix(repo.root())?;
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if entry.path_is_symlink() && !check.in_a_clone(path) {
            continue;
        }
        let was_archive = archive::has_lost_events(entry.path());
        if entry.file_type().is_dir() && (was_archive || is_archive(entry.path())) {
            check.archive(path)?;
            walk.skip_current_dir();
        } else if entry.path().is_file() && (extension == "md" || extension == "markdown") {
            pages.push(path.to_owned());
        }
    }
    for page in pages {
        check.page(&page)?;
    }
    // Messages about an archive hold its absolute path, which is shortened to one from the root.
    let root = format!("{}/", repo.root().display());
    for fault in &mut check.checked.faults {
        *fault = fault.strip_prefix(&root).unwrap_or(fault).replace(&format!("log {root}"), "log ");
    }
    Ok(check.checked)
}

struct Check<'a> {
    root: &'a Path,
    slice: &'a Slice,
    files: Files<'a>,
    checked: Checked,
}

impl Check<'_> {
    /// Returns whether a clone would have this file, and notes a fault if not.
    fn in_a_clone(&mut self, path: &Path) -> bool {
        let why = self.files.unreachable(path);
        self.checked.faults.extend(why.map(|why| format!("{} {why}", path.display())));
        why.is_none()
    }

    fn archive(&mut self, dir: &Path) -> Result<()> {
        self.checked.archives += 1;
        if self.in_a_clone(dir) {
            self.checked.faults.extend(archive::verify(&self.root.join(dir))?);
        }
        Ok(())
    }

    fn page(&mut self, page: &Path) -> Result<()> {
        let bytes = read_limited(&self.root.join(page), page, LIMIT_MIB)?;
        let shown = page.display();
        let text = decode_text(&bytes).with_context(|| format!("cannot read {shown}"))?;
        let text = String::from_utf8_lossy(&text).into_owned();
        let quotes = quote::find(&text).unwrap_or_else(|error| {
            self.checked.faults.push(format!("{shown}: {error:#}"));
            Vec::new()
        });
        for quote in &quotes {
            self.checked.quotes += 1;
            let why = self.misquoted(quote);
            self.checked.faults.extend(why.map(|why| format!("{shown}: {why}")));
        }
        let folders = [page.parent().unwrap_or(page), &self.slice.dir];
        for cited in citations(&text) {
            let line = position_at(text.as_bytes(), cited.offset).line;
            // Paths inside a quoted report are not checked, since the page's author cannot edit
            // them.
            if quotes.iter().any(|quote| quote.holds_line(line as usize)) {
                continue;
            }
            self.checked.citations += 1;
            if let Some(why) = self.files.fault(&cited, folders) {
                self.checked.faults.push(format!("{shown}:{line}: {} {why}", cited.path));
            }
        }
        Ok(())
    }

    fn misquoted(&self, quote: &quote::Quote) -> Option<String> {
        let mut archives = self.files.archives().filter_map(|dir| Archive::open(&dir).ok());
        let Some(archive) = archives.find(|archive| archive.id() == quote.archive) else {
            return Some(format!(
                "line {} quotes the archive {}, which is not in the repository. Copy it into \
                 {}, or make the run with `--slice {}`",
                quote.line,
                quote.archive,
                self.slice.logs().display(),
                self.slice.name
            ));
        };
        match Summary::read(&archive) {
            Ok(summary) => quote.mismatch(&describe(&summary)),
            Err(error) => Some(format!("line {} quotes a damaged archive: {error:#}", quote.line)),
        }
    }
}
