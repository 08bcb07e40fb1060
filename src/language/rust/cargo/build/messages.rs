//! Cargo's JSON messages, cut down as they arrive: a round may bring thousands of errors.

use std::ops::Range;
use std::path::PathBuf;

use serde::Deserialize;

use super::shim::{ENDLESS_LINT, FATAL_LINTS};

/// What one call of cargo printed.
#[derive(Default)]
pub struct BuildMessages {
    pub compiled: bool,
    pub errors: Vec<Diagnostic>,
    /// Warnings that plain `cargo test` would have made errors.
    pub fatal_lints: Vec<Diagnostic>,
    /// Constants that the compiler may never finish evaluating.
    pub endless: Vec<Diagnostic>,
    pub artifacts: Vec<Artifact>,
    /// What followed the build on stdout, which is rustdoc's.
    pub doctest_output: String,
    pub stderr: String,
}

pub struct Diagnostic {
    pub code: Option<String>,
    pub message: String,
    /// The message with its place, in one line.
    pub rendered: String,
    /// File and bytes, primary ones first. A place in a macro's expansion also gives its call.
    pub spans: Vec<(String, Range<usize>)>,
}

#[derive(Deserialize)]
pub struct Artifact {
    package_id: String,
    pub manifest_path: PathBuf,
    pub target: Target,
    pub filenames: Vec<PathBuf>,
    pub executable: Option<PathBuf>,
    profile: Profile,
}

#[derive(Deserialize)]
struct Profile {
    test: bool,
}

impl Artifact {
    /// The artifact's files that a test may start or load.
    pub fn companions(&self) -> &[PathBuf] {
        let runs = |kind: &String| ["bin", "cdylib", "dylib", "example"].contains(&kind.as_str());
        if !self.profile.test && self.target.kind.iter().any(runs) { &self.filenames } else { &[] }
    }
}

#[derive(Deserialize)]
pub struct Target {
    pub name: String,
    pub kind: Vec<String>,
    pub src_path: PathBuf,
}

impl Target {
    /// The name of the target's table in the manifest, which is also the option that selects it.
    pub fn table(&self) -> &str {
        let kind = self.kind.first().map(String::as_str);
        kind.filter(|kind| ["bench", "bin", "example", "test"].contains(kind)).unwrap_or("lib")
    }
}

#[derive(Deserialize)]
struct Line {
    reason: String,
    message: Option<Message>,
    #[serde(default)]
    success: bool,
}

#[derive(Deserialize)]
struct Message {
    level: String,
    message: String,
    rendered: Option<String>,
    code: Option<Code>,
    spans: Vec<Span>,
    children: Vec<Message>,
}

#[derive(Deserialize)]
struct Code {
    code: String,
}

#[derive(Deserialize)]
struct Span {
    file_name: String,
    byte_start: usize,
    byte_end: usize,
    is_primary: bool,
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct Expansion {
    span: Span,
}

impl BuildMessages {
    /// Takes one line of cargo's stdout.
    pub fn read(&mut self, line: &[u8]) {
        if self.compiled {
            self.doctest_output.extend([&String::from_utf8_lossy(line), "\n"]);
            return;
        }
        // A proc macro may print anything.
        let Ok(Line { reason, message, success }) = serde_json::from_slice(line) else { return };
        match (reason.as_str(), message) {
            ("build-finished", _) => self.compiled = success,
            ("compiler-artifact", _) => {
                let artifact = serde_json::from_slice::<Artifact>(line).ok();
                self.artifacts.extend(artifact.filter(|it| it.package_id.starts_with("path+")));
            }
            (_, Some(message)) if message.level.starts_with("error") => {
                self.errors.push(message.into());
            }
            (_, Some(message)) if message.is(&FATAL_LINTS) => self.fatal_lints.push(message.into()),
            (_, Some(message)) if message.is(&[ENDLESS_LINT]) => self.endless.push(message.into()),
            _ => {}
        }
    }

    /// Whether the compiler found fault with the code, so that another build would fail too.
    pub fn blames_the_code(&self) -> bool {
        self.errors.iter().any(|error| !error.spans.is_empty())
    }

    /// Why the build failed, in a few lines.
    pub fn failure(&self) -> String {
        let mut lines: Vec<&str> = Vec::new();
        for error in self.errors.iter().filter(|error| !error.spans.is_empty()) {
            if lines.len() < 10 && !lines.contains(&error.rendered.as_str()) {
                lines.push(&error.rendered);
            }
        }
        if lines.is_empty() {
            lines.extend(self.errors.first().map(|error| error.rendered.as_str()));
            lines
                .extend(self.stderr.lines().skip_while(|line| !line.starts_with("error")).take(30));
        }
        if lines.is_empty() { self.stderr.trim().to_owned() } else { lines.join("\n") }
    }
}

impl Message {
    fn is(&self, lints: &[&str]) -> bool {
        self.code.as_ref().is_some_and(|code| lints.contains(&code.code.as_str()))
    }
}

impl From<Message> for Diagnostic {
    fn from(mut message: Message) -> Self {
        message.spans.sort_by_key(|span| !span.is_primary);
        let notes = message.children.iter().flat_map(|child| &child.spans);
        let spans = message.spans.iter().chain(notes).flat_map(|span| {
            std::iter::successors(Some(span), |span| Some(&span.expansion.as_ref()?.span))
        });
        Self {
            spans: spans.map(|it| (it.file_name.clone(), it.byte_start..it.byte_end)).collect(),
            code: message.code.map(|code| code.code),
            rendered: message.rendered.as_ref().unwrap_or(&message.message).trim().to_owned(),
            message: message.message,
        }
    }
}
