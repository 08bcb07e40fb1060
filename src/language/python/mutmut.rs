//! What a project has told mutmut: the paths in its config, and `# pragma: no mutate`.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use tree_sitter::Node;

use crate::language::syntax::{SyntaxFile, descendants};
use crate::model::text_file::decode_text;
use crate::mutant::generated::ProjectFilter;

#[derive(Default)]
pub struct Settings {
    source: &'static str,
    paths: Vec<String>,
    only: Vec<String>,
    exclude: Vec<String>,
}

impl Settings {
    pub fn read(root: &Path, folder: &Path) -> Result<Self> {
        let read = |name: &str| -> Result<String> {
            let bytes = std::fs::read(root.join(folder).join(name)).unwrap_or_default();
            Ok(String::from_utf8_lossy(&decode_text(&bytes)?).into_owned())
        };
        let cannot = |name: &str| format!("cannot read {}", folder.join(name).display());
        let manifest = read("pyproject.toml").and_then(|text| Ok(text.parse::<toml::Table>()?));
        let manifest = manifest.with_context(|| cannot("pyproject.toml"))?;
        if let Some(table) = manifest.get("tool").and_then(|tool| tool.get("mutmut")) {
            return Ok(Self::of("pyproject.toml", &|key| match table.get(key) {
                Some(toml::Value::Array(items)) => {
                    Vec::from_iter(items.iter().filter_map(|it| it.as_str())).join("\n")
                }
                other => other.and_then(|it| it.as_str()).unwrap_or_default().into(),
            }));
        }
        let config = read("setup.cfg").with_context(|| cannot("setup.cfg"))?;
        Ok(Self::of("setup.cfg", &|key| ini_value(&config, key)))
    }

    fn of(source: &'static str, value: &dyn Fn(&str) -> String) -> Self {
        let list = |keys: &[&str]| {
            let values = Vec::from_iter(keys.iter().map(|key| value(key))).join("\n");
            let items = values.split([',', '\n']).map(|it| it.trim().trim_start_matches("./"));
            items.filter(|it| !["", "."].contains(it)).map(String::from).collect()
        };
        Self {
            source,
            paths: list(&["source_paths", "paths_to_mutate"]),
            only: list(&["only_mutate"]),
            exclude: list(&["do_not_mutate", "paths_to_exclude"]),
        }
    }

    pub fn names(&self, path: &Path) -> bool {
        self.paths.iter().any(|named| path.starts_with(named))
    }

    pub fn filter(&self, folder: &Path) -> ProjectFilter {
        let globs = |patterns: &[String]| patterns.iter().flat_map(|it| as_globs(it)).collect();
        let paths = self.paths.iter().map(|path| format!("./{path}")).collect();
        ProjectFilter {
            source: self.source,
            folder: folder.into(),
            files: if self.only.is_empty() { paths } else { globs(&self.only) },
            exclude: globs(&self.exclude),
            ..ProjectFilter::default()
        }
    }
}

/// In mutmut's patterns a star may stand for folders too.
fn as_globs(pattern: &str) -> [String; 2] {
    let pattern = pattern.replace("**", "*");
    [pattern.replace("*/", "**/"), pattern.replace('*', "*/**/*")]
}

/// The value of `key` in the section `[mutmut]`. A value continues over indented lines.
fn ini_value(text: &str, key: &str) -> String {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with(['#', ';']));
    let section = lines.skip_while(|line| line.trim_end() != "[mutmut]").skip(1);
    let mut section = section.take_while(|line| !line.starts_with('['));
    let first =
        section.find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix(['=', ':']));
    let rest = section.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
    Vec::from_iter(first.into_iter().chain(rest)).join("\n")
}

/// The word after `no mutate`, if the comment is that pragma.
fn pragma(comment: &str) -> Option<&str> {
    let rest = comment.split_once("pragma:")?.1.split_once("no mutate")?.1;
    Some(rest.trim_start_matches([' ', ':']).split([' ', ',', '\r']).next().unwrap_or_default())
}

/// A bare pragma skips its line. `block` skips the block that it heads, or the rest of the block
/// around it. `start` skips everything up to `end`.
pub fn skipped(file: &SyntaxFile) -> Vec<Range<usize>> {
    if !file.text.contains("no mutate") {
        return Vec::new();
    }
    let (mut ranges, mut open) = (Vec::new(), None);
    for comment in descendants(file.root()).filter(|node| node.kind() == "comment") {
        let start = comment.start_byte();
        let line = file.text[..start].rfind('\n').map_or(0, |at| at + 1);
        match pragma(file.text_of(comment)) {
            Some("start") => open = open.or(Some(line)),
            Some("end") => ranges.extend(open.take().map(|from| from..start)),
            Some("block" | "class" | "function") => {
                ranges.push(line..comment.parent().as_ref().map_or(start, Node::end_byte));
            }
            Some(_) => ranges.push(line..start),
            None => {}
        }
    }
    ranges.extend(open.map(|from| from..file.text.len()));
    ranges
}
