//! Walks a file, and has each family offer its mutations at each node.

mod expression;
mod function;
mod noise;
mod statement;

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::mutmut;
use crate::language::syntax::{SyntaxFile, children, field};
use crate::mutant::generated::{Family, FileMutations, Mutation, Omission};
use function::Function;

/// What the runtime needs to know of a mutation.
#[derive(Clone, Copy)]
pub struct Detail {
    /// Only the truth of its condition is used, and not the value.
    pub is_tested: bool,
    /// Its function writes to something that the tests share, such as a global.
    pub is_lasting: bool,
}

/// The grammar lacks `lazy import`, so it is parsed as a plain import of the same length.
pub fn parse(path: &Path, text: &str) -> Result<SyntaxFile, String> {
    static LAZY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m-u)^([ \t]*)lazy (import|from) ").expect("the pattern is valid")
    });
    let plain = LAZY.replace_all(text, "$1$2      ");
    let file = SyntaxFile::parse(path, &plain, &tree_sitter_python::LANGUAGE.into())?;
    Ok(SyntaxFile { text: text.into(), ..file })
}

pub fn offer(root: &Path, path: &Path) -> Result<FileMutations, String> {
    let file = SyntaxFile::read(root, path, &tree_sitter_python::LANGUAGE.into())?;
    let file = if file.root().has_error() { parse(path, &file.text)? } else { file };
    // The grammar lacks defaults for type parameters, which hold no mutants anyway.
    let is_in_types = |error| std::iter::successors(Some(error), Node::parent).any(is_type);
    let file = if file.errors().all(is_in_types) { file } else { file.without_errors()? };
    let Walk { mutations, omissions, .. } = Walk::of(&file);
    let mut offered = file.offer("", mutations, omissions);
    offered.skipped.extend(mutmut::skipped(&file));
    Ok(offered)
}

/// The details of a file's mutations, in the same order as the mutations.
pub fn details(file: &SyntaxFile) -> Vec<Detail> {
    Walk::of(file).details
}

fn is_type(node: Node) -> bool {
    matches!(node.kind(), "type" | "type_parameter" | "type_alias_statement")
}

/// Where a node stands.
#[derive(Clone, Copy, Default)]
struct Surroundings<'t> {
    noise: Option<&'static str>,
    /// The node's strings are only the text of messages.
    is_message: bool,
    /// Only the truth of the node's value is used.
    is_tested: bool,
    /// The outermost `and` or `or` of the chain that the node is in.
    chain: Option<Node<'t>>,
    /// The node is in an f-string, where the runtime can observe no condition.
    is_interpolated: bool,
}

struct Walk<'t> {
    file: &'t SyntaxFile,
    /// The classes and functions around the node.
    names: Vec<&'t str>,
    variant: String,
    function: Option<Function<'t>>,
    mutations: Vec<Mutation>,
    details: Vec<Detail>,
    omissions: Vec<(Range<usize>, Omission)>,
}

impl<'t> Walk<'t> {
    fn of(file: &'t SyntaxFile) -> Self {
        let (names, variant, function, mutations, details, omissions) = Default::default();
        let mut walk = Self { file, names, variant, function, mutations, details, omissions };
        walk.visit(file.root(), Surroundings::default());
        walk
    }

    fn text(&self, node: Node) -> &'t str {
        self.file.text_of(node)
    }

    fn visit(&mut self, node: Node<'t>, mut place: Surroundings<'t>) {
        if is_type(node) || noise::is_declaration(self.file, node) {
            return self.omissions.push((node.byte_range(), Omission::NOT_PRODUCT));
        }
        place.noise = place.noise.or_else(|| noise::kind_of(self.file, node));
        match node.kind() {
            "function_definition" => return self.function(node, place),
            "class_definition" => return self.class(node, place),
            "case_pattern" | "format_specifier" => return,
            _ => {}
        }
        self.statement(node, place);
        if self.expression(node, place) {
            self.descend(node, place);
        }
    }

    fn descend(&mut self, node: Node<'t>, place: Surroundings<'t>) {
        for (index, child) in children(node).into_iter().enumerate() {
            let is_tested = match node.kind() {
                "if_statement" | "elif_clause" | "while_statement" | "if_clause" => index == 0,
                "conditional_expression" => index == 1,
                "not_operator" => true,
                "boolean_operator" | "parenthesized_expression" => place.is_tested,
                _ => false,
            };
            let inner = Surroundings {
                noise: place.noise,
                is_message: noise::is_message(self.file, node, child, index, place.is_message),
                is_tested,
                chain: (node.kind() == "boolean_operator").then(|| place.chain.unwrap_or(node)),
                is_interpolated: place.is_interpolated || node.kind() == "interpolation",
            };
            self.visit(child, inner);
        }
    }

    fn class(&mut self, node: Node<'t>, place: Surroundings<'t>) {
        let Some((name, body)) = field(node, "name").zip(field(node, "body")) else { return };
        self.names.push(self.text(name));
        let outer = self.function.take();
        self.visit(body, place);
        self.function = outer;
        self.names.pop();
    }

    fn add(&mut self, family: Family, change: Change, place: Surroundings) {
        let Change { range, replacement, words, condition } = change;
        let owner = self.names.join(".");
        let is_whole = owner.is_empty() || family == Family::Body;
        self.details.push(Detail {
            is_tested: place.is_tested,
            is_lasting: self.function.as_ref().is_some_and(|it| it.writes_shared_state),
        });
        self.mutations.push(Mutation {
            family,
            range,
            replacement,
            description: if is_whole { words } else { format!("{words} in {owner}") },
            function: self.names.join("::"),
            variant: self.variant.clone(),
            in_cargo_mutants: false,
            noise: place.noise,
            condition: condition.filter(|_| !place.is_interpolated),
        });
    }

    fn replacing(&self, node: Node, replacement: &str) -> Change {
        let words = format!("replace {} with {replacement}", self.file.excerpt(node));
        Change::new(node.byte_range(), replacement, words)
    }
}

struct Change {
    range: Range<usize>,
    replacement: String,
    words: String,
    condition: Option<Range<usize>>,
}

impl Change {
    fn new(range: Range<usize>, replacement: &str, words: String) -> Self {
        Self { range, replacement: replacement.into(), words, condition: None }
    }

    fn seen_in(self, condition: Option<Node>) -> Self {
        Self { condition: condition.map(|it| it.byte_range()), ..self }
    }
}

fn first_child(node: Node<'_>) -> Option<Node<'_>> {
    children(node).first().copied()
}

/// The expression inside any parentheses.
fn bare(node: Node<'_>) -> Node<'_> {
    let inner = (node.kind() == "parenthesized_expression").then(|| first_child(node)).flatten();
    inner.map_or(node, bare)
}

/// Whether `node` is or holds a node of one of these kinds, outside nested functions.
fn holds(node: Node, kinds: &[&str]) -> bool {
    let is_own = |it: &Node| !matches!(it.kind(), "function_definition" | "lambda");
    kinds.contains(&node.kind())
        || children(node).into_iter().filter(is_own).any(|it| holds(it, kinds))
}

/// Where the node's code ends. A block's own range includes the comments that trail it.
fn code_end(node: Node) -> usize {
    let last = node.children(&mut node.walk()).filter(|it| !it.is_extra()).last();
    last.map_or(node.end_byte(), code_end)
}
