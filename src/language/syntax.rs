//! Source files parsed by tree-sitter, for the languages that have no parser of their own here.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::iter::Either;
use rayon::prelude::*;
use tree_sitter::{Language as Grammar, Node, Parser, Tree};

use crate::model::text_file::{position_at, read_limited};
use crate::mutant::generated::{
    FileMutations, Mutation, Mutations, Omission, excerpt, is_skip_comment, line_before,
};

/// The largest file that gets mutants, in MiB.
const LARGEST: u64 = 16;
/// The deepest nesting of syntax in such a file, so that code may walk it by recursion.
const DEEPEST: u32 = 500;

pub struct SyntaxFile {
    /// Relative to the root.
    pub path: PathBuf,
    /// The text as it is on disk, with any BOM. The nodes' ranges refer to this text.
    pub text: Arc<str>,
    pub tree: Tree,
}

impl SyntaxFile {
    /// The error is the warning for `Mutations::unreadable`. See also [`Self::without_errors`].
    pub fn read(root: &Path, path: &Path, grammar: &Grammar) -> Result<Self, String> {
        let text = read_limited(&root.join(path), path, LARGEST)
            .map_err(|error| format!("{error:#}. It gets no mutants"))?;
        let text = String::from_utf8(text)
            .map_err(|_| format!("{} is not UTF-8, so it gets no mutants", path.display()))?;
        Self::parse(path, &text, grammar)
    }

    pub fn parse(path: &Path, text: &str, grammar: &Grammar) -> Result<Self, String> {
        let mut parser = Parser::new();
        parser.set_language(grammar).expect("the grammars are built with their library");
        let tree = parser.parse(text, None).expect("nothing cancels the parser");
        let file = Self { path: path.into(), text: text.into(), tree };
        let too_deep = nodes(file.root()).find(|(_, depth)| *depth > DEEPEST);
        match too_deep.map(|(node, _)| file.place(node)) {
            Some(place) => {
                Err(format!("{place}: nested over {DEEPEST} deep. The file gets no mutants"))
            }
            None => Ok(file),
        }
    }

    /// Refuses a file with a syntax error, and names the first.
    pub fn without_errors(self) -> Result<Self, String> {
        let first = self.errors().next().map(|node| self.place(node));
        match first {
            Some(place) => Err(format!("{place}: this does not parse. The file gets no mutants")),
            None => Ok(self),
        }
    }

    pub fn errors(&self) -> impl Iterator<Item = Node<'_>> {
        let suspect = Some(self.root()).filter(Node::has_error);
        suspect.into_iter().flat_map(descendants).filter(|it| it.is_error() || it.is_missing())
    }

    pub fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    pub fn text_of(&self, node: Node) -> &str {
        &self.text[node.byte_range()]
    }

    /// The node's text on one line and cut short, for a description.
    pub fn excerpt(&self, node: Node) -> String {
        excerpt(self.text_of(node))
    }

    /// As `FILE:LINE:COLUMN`.
    pub fn place(&self, node: Node) -> String {
        let at = position_at(self.text.as_bytes(), node.start_byte());
        format!("{}:{}:{}", self.path.display(), at.line, at.column)
    }

    /// For each comment that `asks` accepts: its line, or the item below it if it stands alone.
    pub fn marked(&self, asks: &dyn Fn(&str) -> bool) -> Vec<Range<usize>> {
        let is_comment = |node: &Node| node.kind().contains("comment");
        let comments = descendants(self.root()).filter(is_comment);
        let marks = comments.filter(|comment| asks(self.text_of(*comment)));
        marks.filter_map(|comment| self.marked_by(comment)).collect()
    }

    fn marked_by(&self, comment: Node) -> Option<Range<usize>> {
        if let Some(line) = line_before(&self.text, comment.start_byte()) {
            return Some(line);
        }
        let mut below = comment;
        while below.is_extra() || below.kind().contains("comment") {
            let start = below.end_byte() + self.text[below.end_byte()..].find(is_code)?;
            below = self.root().descendant_for_byte_range(start, start + 1)?;
        }
        // The largest node that starts there, short of a list of statements.
        let is_item = |outer: &Node| {
            let is_list = ["block", "statement_list", "body"].contains(&outer.kind());
            outer.start_byte() > comment.start_byte() && outer.parent().is_some() && !is_list
        };
        let start = below.start_byte();
        while let Some(outer) = below.parent().filter(|it| it.start_byte() == start && is_item(it))
        {
            below = outer;
        }
        Some(below.byte_range())
    }

    /// What the engine takes of this file.
    pub fn offer(
        &self,
        package: &str,
        mutations: Vec<Mutation>,
        omissions: Vec<(Range<usize>, Omission)>,
    ) -> FileMutations {
        FileMutations {
            path: self.path.clone(),
            text: Arc::clone(&self.text),
            package: package.into(),
            for_tests: false,
            omissions,
            skipped: self.marked(&is_skip_comment),
            mutations,
        }
    }
}

/// What `offer` makes of each file. Its error is the warning for a file that cannot be read.
pub fn offer_each(
    paths: &[PathBuf],
    offer: impl Fn(&Path) -> Result<FileMutations, String> + Sync,
) -> Mutations {
    let (files, unreadable) = paths.par_iter().partition_map(|path| match offer(path) {
        Ok(file) => Either::Left(file),
        Err(warning) => Either::Right((path.clone(), warning)),
    });
    Mutations { files, unreadable, ..Mutations::default() }
}

fn is_code(character: char) -> bool {
    !character.is_whitespace() && character != '\u{feff}'
}

/// The node and all below it, in the order of the text.
pub fn descendants(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    nodes(node).map(|(node, _)| node)
}

/// The named children, less comments.
pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    let is_code = |child: &Node| !child.is_extra() && child.kind() != "comment";
    node.named_children(&mut node.walk()).filter(is_code).collect()
}

pub fn field<'t>(node: Node<'t>, name: &str) -> Option<Node<'t>> {
    node.child_by_field_name(name)
}

/// `top` and every node below it, each with its depth.
fn nodes(top: Node<'_>) -> impl Iterator<Item = (Node<'_>, u32)> {
    let (mut cursor, mut depth) = (top.walk(), Some(0_u32));
    std::iter::from_fn(move || {
        let here = (cursor.node(), depth?);
        if cursor.goto_first_child() {
            depth = Some(here.1 + 1);
        } else {
            while depth.is_some() && !cursor.goto_next_sibling() {
                cursor.goto_parent();
                depth = depth?.checked_sub(1);
            }
        }
        Some(here)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(grammar: impl Into<Grammar>, text: &str) -> Result<SyntaxFile, String> {
        SyntaxFile::parse("f".as_ref(), text, &grammar.into())?.without_errors()
    }

    fn skipped(grammar: impl Into<Grammar>, text: &str) -> Vec<&str> {
        let ranges = parse(grammar, text).unwrap().marked(&is_skip_comment);
        ranges.into_iter().map(|range| text[range].trim()).collect()
    }

    #[test]
    fn a_comment_skips_its_line_or_the_item_below() {
        let python = "a = 1  # truekill: skip why\n# truekill: skip\n# more\n@d\ndef f():\n    \
                      # truekill: skip\n    b = 2\n    c = '# truekill: skip'\n";
        let function = python[python.find('@').unwrap()..].trim();
        assert_eq!(skipped(tree_sitter_python::LANGUAGE, python), ["a = 1", function, "b = 2"]);
        let go = "package p\nfunc f() {\n\t// truekill: skip\n\tif a {\n\t}\n\tg()\n}\n";
        assert_eq!(skipped(tree_sitter_go::LANGUAGE, go), ["if a {\n\t}"]);
        let javascript = "\u{feff}/* truekill: skip */\r\nf(1,\r\n2);\r\ng();\r\n";
        assert_eq!(skipped(tree_sitter_javascript::LANGUAGE, javascript), ["f(1,\r\n2);"]);
        let elixir = "defmodule M do\n  # truekill: skip\n  def f, do: 1\n  def g, do: 2\nend\n";
        assert_eq!(skipped(tree_sitter_elixir::LANGUAGE, elixir), ["def f, do: 1"]);
    }

    #[test]
    fn a_file_that_does_not_parse_or_nests_too_deep_is_named_with_its_line() {
        let refusal =
            |text| parse(tree_sitter_typescript::LANGUAGE_TYPESCRIPT, text).err().unwrap();
        assert!(refusal("let a = 1;\nlet b = );\n").starts_with("f:2:"));
        let deep = format!("\n{}1{}", "(".repeat(600), ")".repeat(600));
        assert!(refusal(&deep).starts_with("f:2:") && refusal(&deep).contains("500 deep"));
    }
}
