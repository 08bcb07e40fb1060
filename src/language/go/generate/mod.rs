//! What could be changed in a Go file, and how each change can be put behind a switch.

mod expression;
mod noise;
mod statement;
pub mod switch;
mod uses;

use std::ops::Range;

use tree_sitter::Node;

use crate::language::syntax::{SyntaxFile, children};
use crate::mutant::generated::{Family, Mutation, Omission};
use uses::Uses;

/// What the instrumenter writes twice: with the change, and as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unit {
    /// An expression that is true or false.
    Truth(Range<usize>),
    /// A statement. One that declares a name takes the rest of its block along.
    Statements(Range<usize>),
    /// Nothing is copied: this `return` is put at the start of the function's body.
    Return(String),
    /// The compiler or the package's initialiser evaluates the code, so it needs its own build.
    None,
}

#[derive(Default)]
pub struct Found {
    pub mutations: Vec<Mutation>,
    pub omissions: Vec<(Range<usize>, Omission)>,
    /// The unit of each mutation.
    pub units: Vec<Unit>,
    /// The ranges of the top-level declarations.
    pub declarations: Vec<Range<usize>>,
    /// Where the body of each loop starts.
    loops: Vec<usize>,
    /// Every label, where it is defined and where it is named.
    labels: Vec<Label>,
    reassignments: Vec<Reassignment>,
    /// Where the package clause ends.
    pub header: usize,
}

struct Label {
    name: Range<usize>,
    is_definition: bool,
}

/// A name that a `:=` assigns to. Inside the block of a switch, it would declare a new variable.
struct Reassignment {
    name: Range<usize>,
    statement_end: usize,
    block_start: usize,
}

/// What a node inherits from the nodes around it.
#[derive(Clone)]
struct Context {
    unit: Unit,
    noise: Option<&'static str>,
    in_function: bool,
    is_constant: bool,
    /// Whether the node is inside a table of data, which gets no mutants.
    in_table: bool,
    /// The kind of loop that a `break` here leaves, if it leaves a loop.
    breaks: Option<Loop>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Loop {
    Endless,
    Bounded,
}

struct Finder<'f> {
    file: &'f SyntaxFile,
    uses: Uses,
    /// The top-level declaration that is being visited.
    owner: String,
    found: Found,
}

pub fn find(file: &SyntaxFile) -> Found {
    let (uses, owner) = (Uses::of(file), String::new());
    let mut finder = Finder { file, uses, owner, found: Found::default() };
    let context = Context {
        unit: Unit::None,
        noise: None,
        in_function: false,
        is_constant: false,
        in_table: false,
        breaks: None,
    };
    for node in children(file.root()) {
        finder.found.declarations.push(node.byte_range());
        finder.visit(node, &context);
    }
    finder.found
}

impl<'f> Finder<'f> {
    fn visit(&mut self, node: Node<'f>, context: &Context) {
        match node.kind() {
            "package_clause" | "import_declaration" | "type_declaration" => {
                if node.kind() == "package_clause" {
                    self.found.header = node.end_byte();
                }
                self.found.omissions.push((node.byte_range(), Omission::NOT_PRODUCT));
            }
            "function_declaration" | "method_declaration" => self.function(node, context),
            "func_literal" => {
                let inner =
                    Context { in_function: true, in_table: false, breaks: None, ..context.clone() };
                self.visit_field(node, "body", &inner);
            }
            "const_spec" | "var_spec" => self.value_spec(node, context),
            "statement_list" => self.statements(node, context),
            "if_statement" => self.branch(node, context),
            "for_statement" => self.repetition(node, context),
            "expression_switch_statement" | "type_switch_statement" | "select_statement" => {
                self.choice(node, context);
            }
            "break_statement" | "continue_statement" => self.jump(node, context),
            "assignment_statement" | "inc_statement" | "dec_statement" => {
                self.assignment(node, context);
            }
            "label_name" => {
                let is_definition = self.file.text[node.end_byte()..].trim_start().starts_with(':');
                self.found.labels.push(Label { name: node.byte_range(), is_definition });
            }
            "binary_expression" => self.binary(node, context, None),
            "unary_expression" => self.unary(node, context),
            "call_expression" => self.call(node, context),
            "composite_literal" => self.composite(node, context),
            "keyed_element" => self.visit_field(node, "value", context),
            "true" | "false" => self.literal(node, context),
            kind if kind.ends_with("_literal") => self.literal(node, context),
            kind if kind.ends_with("_type") || kind == "type_arguments" => {}
            _ => self.visit_children(node, context),
        }
    }

    fn visit_children(&mut self, node: Node<'f>, context: &Context) {
        children(node).into_iter().for_each(|child| self.visit(child, context));
    }

    fn visit_field(&mut self, node: Node<'f>, field: &str, context: &Context) {
        if let Some(child) = node.child_by_field_name(field) {
            self.visit(child, context);
        }
    }

    fn text(&self, node: Node) -> &'f str {
        self.file.text_of(node)
    }

    fn field_text(&self, node: Node, field: &str) -> &'f str {
        node.child_by_field_name(field).map_or("", |child| self.text(child))
    }

    /// `what` is the start of the mutation's description.
    fn add(
        &mut self,
        family: Family,
        range: Range<usize>,
        replacement: impl Into<String>,
        what: String,
        context: &Context,
    ) {
        if context.in_table {
            return;
        }
        let decides = matches!(family, Family::Condition | Family::Guard)
            || matches!(
                &self.file.text[range.clone()],
                "==" | "!=" | "<" | "<=" | ">" | ">=" | "&&" | "||" | "!"
            );
        let condition = match &context.unit {
            Unit::Truth(whole) if decides => Some(whole.clone()),
            _ => None,
        };
        let place = self.owner.replace("::", ".");
        self.found.units.push(context.unit.clone());
        self.found.mutations.push(Mutation {
            family,
            range,
            replacement: replacement.into(),
            description: if family == Family::Body { what } else { format!("{what} in {place}") },
            function: self.owner.clone(),
            variant: String::new(),
            in_cargo_mutants: false,
            noise: context.noise,
            condition,
        });
    }

    /// Replaces one token with another.
    fn swap(&mut self, family: Family, token: Node, new: &str, context: &Context) {
        // In `a**b` or `a+-b`, the new operator would run into the next.
        let touches =
            self.file.text[token.end_byte()..].starts_with(['-', '+', '*', '&', '^', '<']);
        let is_operator = new.starts_with(|c: char| c.is_ascii_punctuation() && c != '"');
        let replacement = if touches && is_operator { format!("{new} ") } else { new.into() };
        let what = format!("replace {} with {new}", self.file.excerpt(token));
        self.add(family, token.byte_range(), replacement, what, context);
    }
}

impl Context {
    fn with_noise(&self, noise: Option<&'static str>) -> Self {
        Self { noise: self.noise.or(noise), ..self.clone() }
    }

    /// The context for a boolean expression.
    fn at_truth(&self, node: Node) -> Self {
        match self.is_constant {
            true => self.clone(),
            false => Self { unit: Unit::Truth(node.byte_range()), in_table: false, ..self.clone() },
        }
    }
}

/// The statements of a block or a case.
fn statements_of(block: Node<'_>) -> Vec<Node<'_>> {
    let lists = children(block).into_iter().filter(|it| it.kind() == "statement_list");
    lists.flat_map(children).collect()
}
