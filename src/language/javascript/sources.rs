//! Which files of a project are its product, and reading one.

use std::path::Path;

use tree_sitter::{Language as Grammar, Node};

use super::generate::NOT_RUN;
use crate::conventions::{JAVASCRIPT, has_extension, is_test_file};
use crate::language::syntax::SyntaxFile;

/// Folders that hold no product code, at any depth.
const NOT_PRODUCT_FOLDERS: [&str; 5] =
    ["node_modules", "vendor", "__fixtures__", "__generated__", "third_party"];
/// Folders that hold no product code when they are directly in a package's folder.
const NOT_PRODUCT_AT_THE_TOP: [&str; 23] = [
    "bench",
    "benchmark",
    "benchmarks",
    "build",
    "coverage",
    "cypress",
    "demo",
    "demos",
    "dist",
    "doc",
    "docs",
    "example",
    "examples",
    "out",
    "perf",
    "playground",
    "public",
    "scripts",
    "spec",
    "specs",
    "test-d",
    "tools",
    "website",
];
/// Dot-separated parts of a file's name, after the first, that mark it as not product code.
const NOT_PRODUCT_PARTS: [&str; 14] = [
    "bench",
    "bundle",
    "conf",
    "cy",
    "d",
    "e2e",
    "gen",
    "generated",
    "min",
    "spec",
    "stories",
    "story",
    "test-d",
    "tst",
];
/// Parts of a name, the first included, that mark a tool's file directly in a package's folder.
const TOOL_PARTS: [&str; 12] = [
    "bench",
    "benchmark",
    "build",
    "config",
    "example",
    "gruntfile",
    "gulpfile",
    "jakefile",
    "package-scripts",
    "preset",
    "setup",
    "workspace",
];

/// Takes a path from the folder of its package.
pub fn is_test(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    is_test_file(path)
        || name.contains(".spec.")
        || ["spec", "specs"].iter().any(|it| path.starts_with(it))
}

/// Takes a path from the folder of its package.
pub fn is_product(path: &Path) -> bool {
    let names = Vec::from_iter(path.iter().map(|name| name.to_string_lossy().to_lowercase()));
    let Some((name, folders)) = names.split_last() else { return false };
    let parts = Vec::from_iter(name.split('.'));
    let is_tool = match folders.first() {
        Some(top) => NOT_PRODUCT_AT_THE_TOP.contains(&top.as_str()),
        // A plain `config.js` is the product's own.
        None => parts.iter().any(|it| TOOL_PARTS.contains(it)) && !name.starts_with("config."),
    };
    JAVASCRIPT.has_file(path)
        && !is_test(path)
        && !is_tool
        && !name.starts_with("setuptests.")
        && !names.iter().any(|name| name.starts_with('.'))
        && !folders.iter().any(|folder| NOT_PRODUCT_FOLDERS.contains(&folder.as_str()))
        && !parts[1..].iter().any(|part| NOT_PRODUCT_PARTS.contains(part))
}

pub fn is_typescript(path: &Path) -> bool {
    has_extension(path, &["ts", "tsx", "mts", "cts"])
}

pub fn grammar(path: &Path) -> Grammar {
    match path {
        _ if has_extension(path, &["tsx"]) => tree_sitter_typescript::LANGUAGE_TSX.into(),
        _ if is_typescript(path) => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        _ => tree_sitter_javascript::LANGUAGE.into(),
    }
}

/// An `Err` holds a warning. The grammar lags behind TypeScript, so errors in types are ignored.
pub fn read(root: &Path, path: &Path) -> Result<SyntaxFile, String> {
    let file = SyntaxFile::read(root, path, &grammar(path))?;
    let is_harmless = |error: Node| {
        std::iter::successors(error.parent(), Node::parent).any(|outer| {
            let is_export = outer.kind() == "export_statement";
            NOT_RUN.contains(&outer.kind())
                || (is_export && outer.child_by_field_name("source").is_some())
        })
    };
    if file.errors().all(is_harmless) { Ok(file) } else { file.without_errors() }
}

/// Whether a tool has written the file.
pub fn is_generated(text: &str) -> bool {
    let marks = ["@generated", "DO NOT EDIT", "uto-generated", "utomatically generated"];
    let mut head = text.lines().take(5).filter(|line| line.trim_start().starts_with(['/', '*']));
    let is_minified = text.len() > 5000 && text.len() / text.lines().count().max(1) > 500;
    is_minified || head.any(|line| marks.iter().any(|mark| line.contains(mark)))
}
