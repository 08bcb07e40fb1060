//! Which `const fn`s can do without their `const`, so that switches can run in them.
//!
//! A function must stay `const` if the compiler evaluates a call to it: in a constant, or in a
//! function that stays `const`. Calls are found by name in the raw text, which takes in tests,
//! doctests and macro definitions, and errs towards keeping `const`.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cargo_metadata::Metadata;
use regex::Regex;
use walkdir::{DirEntry, WalkDir};

use super::RustFile;

/// The start of a constant, a static, a `const` block or a `const fn`; or a generic parameter.
static CONSTANT: LazyLock<Regex> = LazyLock::new(|| {
    let item = r"(?:const|static)\s+(?:mut\s+)?[$#\w]+\s*:";
    let block = r#"const\s*\{|const\s+(?:(?:unsafe|extern|"\w+")\s+)*fn\s|const_assert\w*!"#;
    Regex::new(&format!(r"(?-u)(?<parameter>[<,]\s*{item})|(?<item>{item})|{block}")).unwrap()
});
static CALL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\w+)(?:\(|::<)").unwrap());

/// Marks the functions of `files` that may lose their `const`.
pub fn release(files: &mut [&mut RustFile], root: &Path, metadata: &Metadata) {
    let mut callees: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut candidates: HashSet<(PathBuf, usize)> = HashSet::new();
    for file in &*files {
        for body in &file.layout.bodies {
            let Some(function) = &body.constant else { continue };
            callees
                .entry(&function.name)
                .or_default()
                .extend(calls(&file.text[body.range.clone()]));
            candidates.insert((root.join(&file.path), function.keyword.start));
        }
    }
    if candidates.is_empty() {
        return;
    }

    let mut pending = Vec::new();
    for (path, text) in texts(metadata) {
        for start in CONSTANT.captures_iter(&text).filter(|it| it.name("parameter").is_none()) {
            let at = start.get_match().start();
            if !candidates.contains(&(path.clone(), at)) {
                let code = extent(&text[at..], start.name("item").is_some());
                pending.extend(calls(code).map(String::from));
            }
        }
    }
    let mut evaluated = HashSet::new();
    while let Some(name) = pending.pop() {
        pending.extend(callees.remove(name.as_str()).into_iter().flatten().map(String::from));
        evaluated.insert(name);
    }
    let bodies = files.iter_mut().flat_map(|file| &mut file.layout.bodies);
    for function in bodies.filter_map(|body| body.constant.as_mut()) {
        function.released = !evaluated.contains(&function.name);
    }
}

fn calls(code: &str) -> impl Iterator<Item = &str> {
    CALL.captures_iter(code).filter_map(|call| Some(call.get(1)?.as_str()))
}

/// An item runs to its semicolon, and a block or a function to its closing brace.
fn extent(code: &str, is_item: bool) -> &str {
    let mut depth = 0;
    let end = code.bytes().position(|byte| {
        depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
        depth < 0 || (depth == 0 && (byte == b';' || (byte == b'}' && !is_item)))
    });
    &code[..end.unwrap_or(code.len())]
}

/// The members' Rust files, and the Markdown that their documentation may include.
pub fn texts(metadata: &Metadata) -> impl Iterator<Item = (PathBuf, String)> {
    let members = metadata.packages.iter().filter_map(|package| package.manifest_path.parent());
    let outside = members.filter(|folder| !folder.starts_with(&metadata.workspace_root));
    let is_own = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_foreign = name.starts_with('.') || name == "node_modules" || name == "target";
        entry.depth() == 0 || !(is_foreign || entry.path() == metadata.target_directory)
    };
    let folders = outside.chain([&*metadata.workspace_root]);
    let entries = folders.flat_map(move |it| WalkDir::new(it).into_iter().filter_entry(is_own));
    entries.filter_map(|entry| {
        let path = entry.ok()?.into_path();
        path.extension().filter(|extension| *extension == "rs" || *extension == "md")?;
        Some((path.canonicalize().ok()?, fs::read_to_string(path).ok()?))
    })
}
