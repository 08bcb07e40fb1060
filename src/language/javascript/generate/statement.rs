//! Emptying functions, blocks and cases, and deleting statements.

use tree_sitter::Node;

use super::{Change, STATEMENT_LISTS, Switch, Walk, field, is_directive, is_function, joins_lines};
use crate::language::syntax::{children, descendants};
use crate::mutant::generated::Family::{Arm, Body, Statement};

const BLOCK_OWNERS: [&str; 9] = [
    "if_statement",
    "else_clause",
    "for_statement",
    "for_in_statement",
    "while_statement",
    "do_statement",
    "try_statement",
    "catch_clause",
    "finally_clause",
];

impl<'a> Walk<'a> {
    pub(super) fn statement(&mut self, node: Node<'a>) {
        let parent = self.parent();
        match node.kind() {
            _ if is_function(parent) && field(parent, "body") == Some(node) => self.body(node),
            "statement_block" if BLOCK_OWNERS.contains(&parent.kind()) => self.block(node),
            "switch_case" | "switch_default" => self.case(node),
            "expression_statement" => self.deletion(node),
            _ => None,
        };
    }

    fn body(&mut self, body: Node<'a>) -> Option<()> {
        let function = self.parent();
        let is_named = field(function, "name").is_some()
            || !["arguments", "return_statement", "arrow_function", "jsx_expression"]
                .contains(&self.around[self.around.len() - 2].kind());
        let name = match self.names.last() {
            Some(name) if is_named => (*name).into(),
            Some(name) => format!("a function in {name}"),
            None => "a function".into(),
        };
        if body.kind() != "statement_block" {
            let change = self.replacing(body, "undefined", Body, "ArrowFunction");
            let description = format!("replace the result of {name} with undefined");
            if !["undefined", "void 0"].contains(&self.text(body)) {
                self.add_in(body, Change { description, ..change });
            }
            return None;
        }
        let statements = children(body);
        let first = statements.iter().position(|it| !is_directive(*it))?;
        let does_nothing = ["return", "return undefined"]
            .contains(&self.text(statements[first]).trim_end_matches(';'));
        // Without `super()` a constructor can only throw.
        let calls_super = || descendants(body).any(|it| self.is_super_call(it));
        if does_nothing || (name == "constructor" && calls_super()) {
            return None;
        }
        let at = statements[..first].last().map_or(body.start_byte() + 1, Node::end_byte);
        let description = format!("empty the body of {name}");
        let change = Change { description, ..self.replacing(body, "{}", Body, "BlockStatement") };
        self.add(change, Switch::Return { at });
        Some(())
    }

    fn is_super_call(&self, node: Node) -> bool {
        field(node, "function").is_some_and(|callee| callee.kind() == "super")
    }

    /// Whether the statements declare a name that is seen outside them, even when they do not run.
    fn hoists(statements: &[Node]) -> bool {
        let hoists = |node: &Node| match node.kind() {
            "variable_declaration" | "function_declaration" | "var" => true,
            _ if is_function(*node) => false,
            _ => Self::hoists(&Vec::from_iter(node.children(&mut node.walk()))),
        };
        statements.iter().any(hoists)
    }

    fn block(&mut self, block: Node<'a>) -> Option<()> {
        let (statements, owner) = (children(block), self.parent());
        // Emptying these blocks equals deleting their only statement, or a false condition.
        let repeats = matches!(statements[..], [only] if self.deletable(only).is_some())
            || (owner.kind() == "if_statement" && field(owner, "alternative").is_none())
            || owner.kind() == "while_statement";
        if statements.is_empty() || repeats || Self::hoists(&statements) {
            return None;
        }
        let description = format!("empty the block {}", self.file.excerpt(block));
        let change = self.replacing(block, "{}", Statement, "BlockStatement");
        let range = block.start_byte() + 1..block.end_byte() - 1;
        self.add(Change { description, ..change }, Switch::Skip { range });
        Some(())
    }

    fn case(&mut self, case: Node<'a>) -> Option<()> {
        let statements = Vec::from_iter(case.children_by_field_name("body", &mut case.walk()));
        let range = statements.first()?.start_byte()..statements.last()?.end_byte();
        let is_shared =
            |it: &Node| ["lexical_declaration", "class_declaration"].contains(&it.kind());
        let is_idle = self.file.text[range.clone()].trim_end_matches(';') == "break"
            && case.next_named_sibling().is_none();
        if is_idle || statements.iter().any(is_shared) || Self::hoists(&statements) {
            return None;
        }
        let label = field(case, "value").map(|value| format!("case {}", self.file.excerpt(value)));
        let change = Change {
            range: range.clone(),
            description: format!("empty the {}", label.as_deref().unwrap_or("default case")),
            ..self.replacing(case, "", Arm, "ConditionalExpression")
        };
        self.add(change, Switch::Skip { range });
        Some(())
    }

    /// The statement's expression, if it is there for an effect that a test could miss.
    fn deletable(&self, statement: Node<'a>) -> Option<Node<'a>> {
        let expression =
            statement.named_child(0).filter(|_| statement.kind() == "expression_statement")?;
        let callee = field(expression, "function").map_or("", |it| it.kind());
        let is_wanted = match expression.kind() {
            "call_expression" => {
                !["super", "parenthesized_expression", "function_expression"].contains(&callee)
                    && self.omission(expression).is_none()
            }
            // The definition of a method or of an export is no step of a program.
            "assignment_expression" => {
                let (left, right) =
                    (self.text(field(expression, "left")?), field(expression, "right")?);
                let is_export = ["module.exports", "exports"].iter().any(|it| left.starts_with(it));
                !is_export && !is_function(right) && right.kind() != "class"
            }
            "unary_expression" => self.text(expression).starts_with("delete"),
            kind => ["await_expression", "augmented_assignment_expression", "update_expression"]
                .contains(&kind),
        };
        is_wanted.then_some(expression)
    }

    fn deletion(&mut self, statement: Node<'a>) -> Option<()> {
        let (expression, list) = (self.deletable(statement)?, self.parent());
        let outer = self.around.iter().rev().nth(1);
        let is_whole_body =
            outer.is_some_and(|it| is_function(*it)) && list.named_child_count() == 1;
        if is_whole_body
            || (list.kind() == "for_statement" && field(list, "body") != Some(statement))
        {
            return None;
        }
        // In code without semicolons, a `;` that opens a later line still ends this statement.
        let after = &self.file.text[expression.end_byte()..];
        let end = expression.end_byte() + usize::from(after.starts_with(';'));
        let is_listed = STATEMENT_LISTS.contains(&list.kind());
        let is_followed =
            || statement.next_named_sibling().is_some_and(|it| joins_lines(self.text(it)));
        let replacement = match is_listed {
            true if end == statement.end_byte() && is_followed() => ";",
            true => "",
            false => "{}",
        };
        let change = Change {
            range: statement.start_byte()..if is_listed { end } else { statement.end_byte() },
            description: format!("delete {}", self.file.excerpt(expression)),
            ..self.replacing(statement, replacement, Statement, "CallExpression")
        };
        let (site, statement) =
            (expression.byte_range(), is_listed.then(|| statement.byte_range()));
        self.add(change, Switch::Choice { site, statement, is_deleted: true });
        Some(())
    }
}
