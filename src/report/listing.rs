//! The list of archives, a line each.

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::describe;
use super::document::{Block, Cell, Document, Tone};
use crate::archive::Archive;
use crate::archive::event::Kind;
use crate::model::counted;
use crate::summary::Summary;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Listing {
    schema: &'static str,
    archives: Vec<Entry>,
}

/// One archive. The nullable fields are null if it cannot be read.
#[derive(Debug, Default, Serialize, JsonSchema)]
struct Entry {
    /// The archive's directory.
    archive: String,
    id: Option<String>,
    kind: Option<Kind>,
    #[schemars(with = "Option<String>")]
    time: Option<Timestamp>,
    commit: Option<String>,
    complete: bool,
    /// The title of the archive's report, or why the archive cannot be read.
    result: String,
    #[serde(skip)]
    tone: Tone,
}

impl Listing {
    pub fn read(dirs: &[PathBuf]) -> Self {
        let entry = |dir: &PathBuf| {
            let entry = Entry::read(dir).unwrap_or_else(|error| Entry {
                result: format!("unreadable: {error:#}"),
                tone: Tone::Bad,
                ..Entry::default()
            });
            Entry { archive: dir.display().to_string(), ..entry }
        };
        Self { schema: "truekill/archives/1", archives: dirs.iter().map(entry).collect() }
    }

    pub fn describe(&self) -> Document {
        let mut document = Document::new(counted(self.archives.len(), "archive"), Tone::Plain);
        let cells = |entry: &Entry| {
            let name = Path::new(&entry.archive).file_name().unwrap_or(entry.archive.as_ref());
            vec![
                Cell::code(name.to_string_lossy()),
                Cell::code(entry.id.as_deref().unwrap_or_default()),
                Cell::code(format!("{:.8}", entry.commit.as_deref().unwrap_or_default())),
                Cell::toned(&entry.result, entry.tone),
            ]
        };
        if self.archives.is_empty() {
            document
                .push(Block::Text("Each `truekill score` or `truekill rate` makes one.".into()));
        } else {
            let rows = self.archives.iter().map(cells).collect();
            document.push(Block::Table { columns: vec!["name", "id", "commit", "result"], rows });
        }
        document
    }
}

impl Entry {
    fn read(dir: &Path) -> Result<Self> {
        let archive = Archive::open(dir)?;
        let (start, summary) = (archive.start(), Summary::read(&archive)?);
        let (document, complete) = (describe(&summary), summary.context().complete());
        let unsaid = !complete && !document.title.contains("INCOMPLETE");
        Ok(Self {
            id: Some(archive.id().to_owned()),
            kind: Some(start.kind),
            time: Some(start.time),
            commit: start.tree.as_ref().map(|tree| tree.commit.clone()),
            complete,
            result: document.title + if unsaid { " (incomplete)" } else { "" },
            tone: document.tone,
            ..Self::default()
        })
    }
}
