//! Walks a file's syntax, and finds its mutations and where the switch for each can stand.

mod expression;
mod literal;
mod pattern;
mod statement;
#[cfg(test)]
mod tests;

use std::ops::Range;

use tree_sitter::Node;

use super::noise;
use super::switch::Switch;
use crate::language::syntax::{SyntaxFile, children, field};
use crate::mutant::generated::{Family, Mutation, Omission};

/// Types, and what must be known before any code runs.
pub const NOT_RUN: [&str; 17] = [
    "abstract_method_signature",
    "ambient_declaration",
    "asserts_annotation",
    "export_clause",
    "function_signature",
    "implements_clause",
    "import_alias",
    "import_attribute",
    "import_statement",
    "index_signature",
    "interface_declaration",
    "method_signature",
    "type_alias_declaration",
    "type_annotation",
    "type_arguments",
    "type_parameters",
    "type_predicate_annotation",
];
const FUNCTIONS: [&str; 6] = [
    "arrow_function",
    "function_declaration",
    "function_expression",
    "generator_function",
    "generator_function_declaration",
    "method_definition",
];
const STATEMENT_LISTS: [&str; 4] = ["program", "statement_block", "switch_case", "switch_default"];
/// Loaders and bundlers read these calls as text.
const READ_AS_TEXT: [&str; 6] = [
    "import",
    "import.meta.glob",
    "import.meta.resolve",
    "import.meta.hot.accept",
    "require",
    "require.resolve",
];
const DECLARATIVE: Omission = Omission::because("enums and decorators get no mutants");

pub struct Found {
    pub mutation: Mutation,
    pub switch: Switch,
    /// Stryker's name for its kind, by which comments disable it.
    pub mutator: &'static str,
}

/// The mutations, in the order of the text, and the code that gets none.
pub fn mutations(file: &SyntaxFile) -> (Vec<Found>, Vec<(Range<usize>, Omission)>) {
    let (around, names, found, omissions) = Default::default();
    let mut walk = Walk { file, around, names, noise: None, found, omissions };
    walk.visit(file.root());
    (walk.found, walk.omissions)
}

struct Walk<'a> {
    file: &'a SyntaxFile,
    /// The ancestors of the node at hand, innermost last.
    around: Vec<Node<'a>>,
    names: Vec<&'a str>,
    noise: Option<&'static str>,
    found: Vec<Found>,
    omissions: Vec<(Range<usize>, Omission)>,
}

/// A mutation, less what the walk knows of its place.
struct Change {
    family: Family,
    mutator: &'static str,
    range: Range<usize>,
    replacement: String,
    description: String,
    condition: Option<Range<usize>>,
}

fn is_function(node: Node) -> bool {
    FUNCTIONS.contains(&node.kind())
}

/// Whether `text` would continue the previous line, if that line has no semicolon.
fn joins_lines(text: &str) -> bool {
    text.starts_with(['(', '[', '`', '+', '-', '/', '<'])
}

impl<'a> Walk<'a> {
    fn text(&self, node: Node) -> &'a str {
        self.file.text_of(node)
    }

    fn parent(&self) -> Node<'a> {
        self.around[self.around.len() - 1]
    }

    fn visit(&mut self, node: Node<'a>) {
        if let Some(why) = self.omission(node) {
            return self.omissions.push((node.byte_range(), why));
        }
        let (noise, names) = (self.noise, self.names.len());
        self.noise = noise.or_else(|| noise::of(self.file, node, &self.around));
        self.names.extend(self.name_of(node));
        if !self.around.is_empty() {
            self.statement(node);
            self.expression(node);
            self.literal(node);
        }
        self.around.push(node);
        let mut inner = children(node);
        match node.kind() {
            "as_expression" | "satisfies_expression" => inner.truncate(1),
            _ => {
                let fixed = ["key", "name", "source", "property"].map(|name| field(node, name));
                let is_literal = |child: &Node| ["string", "number"].contains(&child.kind());
                inner.retain(|child| !is_literal(child) || !fixed.contains(&Some(*child)));
            }
        }
        inner.into_iter().for_each(|child| self.visit(child));
        self.around.pop();
        self.names.truncate(names);
        self.noise = noise;
    }

    fn omission(&self, node: Node<'a>) -> Option<Omission> {
        let text = |name| field(node, name).map_or("", |it| self.text(it));
        let is_left = match node.kind() {
            "enum_declaration" | "decorator" => return Some(DECLARATIVE),
            "call_expression" => {
                let defines_export = text("function") == "Object.defineProperty"
                    && text("arguments").starts_with("(exports");
                READ_AS_TEXT.contains(&text("function")) || defines_export
            }
            "new_expression" => {
                text("constructor") == "URL" && text("arguments").contains("import.meta.url")
            }
            "if_statement" => text("condition").contains("import.meta.vitest"),
            "export_statement" => field(node, "source").is_some(),
            "expression_statement" => is_directive(node),
            kind => NOT_RUN.contains(&kind),
        };
        is_left.then_some(Omission::NOT_PRODUCT)
    }

    /// The name that a node adds to the path of the code inside it.
    fn name_of(&self, node: Node<'a>) -> Option<&'a str> {
        let holds_function = |name| field(node, name).is_some_and(is_function);
        let name = match node.kind() {
            "class" | "class_declaration" | "abstract_class_declaration" | "internal_module" => {
                field(node, "name")
            }
            "variable_declarator" if self.names.is_empty() || holds_function("value") => {
                field(node, "name").filter(|name| name.kind() == "identifier")
            }
            "public_field_definition" => field(node, "name"),
            "field_definition" => field(node, "property"),
            "pair" if holds_function("value") => field(node, "key"),
            "assignment_expression" if holds_function("right") => {
                field(node, "left").map(|left| field(left, "property").unwrap_or(left))
            }
            _ => field(node, "name").filter(|_| is_function(node)),
        };
        name.map(|name| self.text(name)).filter(|name| self.names.last() != Some(name))
    }

    fn add(&mut self, change: Change, switch: Switch) {
        let Change { family, mutator, range, replacement, mut description, condition } = change;
        if let Some(name) = self.names.last().filter(|_| family != Family::Body) {
            description += &format!(" in {name}");
        }
        let mutation = Mutation {
            family,
            range,
            replacement,
            description,
            function: self.names.join("::"),
            variant: String::new(),
            in_cargo_mutants: false,
            noise: self.noise,
            condition,
        };
        self.found.push(Found { mutation, switch, mutator });
    }

    /// Adds a change whose switch stands around the expression `site`.
    fn add_in(&mut self, site: Node, change: Change) {
        let statement = self.statement_opened_by(site);
        let is_first = statement.is_some() && change.range.start == site.start_byte();
        if is_first && joins_lines(&change.replacement) && !joins_lines(self.text(site)) {
            return;
        }
        self.add(change, Switch::Choice { site: site.byte_range(), statement, is_deleted: false });
    }

    /// The statement that starts with this expression, if it is in a list of statements.
    fn statement_opened_by(&self, site: Node) -> Option<Range<usize>> {
        let pairs = self.around.windows(2).rev();
        let mut opened = pairs.take_while(|pair| pair[1].start_byte() == site.start_byte());
        let is_listed = |pair: &&[Node]| {
            pair[1].kind() == "expression_statement" && STATEMENT_LISTS.contains(&pair[0].kind())
        };
        opened.find(is_listed).map(|pair| pair[1].byte_range())
    }

    fn replacing(&self, node: Node, with: &str, family: Family, mutator: &'static str) -> Change {
        let (old, new) = (self.file.excerpt(node), crate::mutant::generated::excerpt(with));
        Change {
            family,
            mutator,
            range: node.byte_range(),
            replacement: with.into(),
            description: format!("replace {old} with {new}"),
            condition: None,
        }
    }
}

/// Whether the statement is a directive, such as `"use strict"`.
fn is_directive(statement: Node) -> bool {
    statement.kind() == "expression_statement"
        && statement.named_child(0).is_some_and(|it| it.kind() == "string")
}
