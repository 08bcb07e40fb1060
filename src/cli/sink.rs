//! Where a rendering goes: to stdout, or to the file that `--output` names.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use fs_err::{self as fs, File};
use serde::Serialize;

use super::output;
use crate::archive::is_archive;
use crate::model::Refusal;
use crate::report::document::Document;

/// `F` is the formats that the command offers.
#[derive(Debug, clap::Args)]
pub struct SinkArgs<F: clap::ValueEnum + Send + Sync + 'static> {
    /// How to render it [default: by the extension of --output, or else terminal]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<F>,

    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,

    /// Write to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub struct Sink {
    output: Option<PathBuf>,
}

/// The formats that every document has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Terminal,
    Json,
    #[value(alias = "md")]
    Markdown,
    Html,
}

impl<F: clap::ValueEnum + Send + Sync + 'static> SinkArgs<F> {
    /// The format that the flags or else the file's extension ask for, and where it goes.
    pub fn resolve(self) -> (Option<F>, Sink) {
        let extension = self.output.as_deref().and_then(Path::extension);
        let name = match extension.map(|e| e.to_string_lossy().to_lowercase()).as_deref() {
            _ if self.json => "json".to_owned(),
            Some("xml") => "junit".to_owned(),
            Some("htm") => "html".to_owned(),
            other => other.unwrap_or_default().to_owned(),
        };
        (self.format.or_else(|| F::from_str(&name, true).ok()), Sink { output: self.output })
    }
}

impl Sink {
    pub fn document(
        &self,
        format: Format,
        document: &Document,
        json: &impl Serialize,
    ) -> Result<()> {
        match format {
            Format::Terminal => self.styled(&document.terminal()),
            Format::Json => self.json(json),
            Format::Markdown => self.text(&document.markdown()),
            Format::Html => self.text(&document.html()?),
        }
    }

    pub fn styled(&self, text: &str) -> Result<()> {
        match &self.output {
            None => output::print(text),
            Some(path) => {
                if path.extension().is_some_and(|extension| extension != "txt") {
                    output::say("note: this is plain text; --format names the other formats");
                }
                write(path, |file| writeln!(file, "{}", anstream::adapter::strip_str(text)))
            }
        }
    }

    pub fn text(&self, text: &str) -> Result<()> {
        match &self.output {
            None => output::print_bytes(text.as_bytes()),
            Some(path) => write(path, |file| file.write_all(text.as_bytes())),
        }
    }

    pub fn json(&self, document: &impl Serialize) -> Result<()> {
        let Some(path) = &self.output else { return output::print_json(document) };
        write(path, |file| {
            serde_json::to_writer(&mut *file, document)?;
            writeln!(file)
        })
    }
}

fn write(path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<()> {
    if let Ok(real) = path.canonicalize()
        && real.extension().is_some_and(|extension| extension == "jsonl" || extension == "gz")
        && real.ancestors().skip(1).take(2).any(is_archive)
    {
        bail!(Refusal(format!(
            "{} is part of an archive, which is never rewritten.\n  Give --output another file.",
            path.display()
        )));
    }

    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = BufWriter::new(File::create(path)?);
    fill(&mut file)?;
    file.flush()?;
    output::say(format_args!("wrote {}", path.display()));
    Ok(())
}
