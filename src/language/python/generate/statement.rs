//! Mutations of statements and clauses.

use tree_sitter::Node;

use super::function::does_nothing;
use super::{Change, Surroundings, Walk, bare, code_end, field, first_child, holds, noise};
use crate::language::syntax::children;
use crate::mutant::generated::Family;

impl<'t> Walk<'t> {
    pub(super) fn statement(&mut self, node: Node<'t>, place: Surroundings<'t>) {
        let is_whole_body =
            self.function.as_ref().is_some_and(|it| it.only_statement == Some(node.start_byte()));
        match node.kind() {
            "if_statement" | "elif_clause" => {
                self.force(first_child(node), Family::Condition, place)
            }
            "conditional_expression" => {
                self.force(children(node).get(1).copied(), Family::Condition, place);
            }
            "if_clause" => {
                let is_guard = node.parent().is_some_and(|it| it.kind() == "case_clause");
                let family = if is_guard { Family::Guard } else { Family::Condition };
                self.force(first_child(node), family, place);
            }
            "while_statement" => {
                self.force_to(first_child(node), &["False"], Family::Condition, place)
            }
            "break_statement" => self.add(Family::Jump, self.replacing(node, "continue"), place),
            "continue_statement" => self.add(Family::Jump, self.replacing(node, "break"), place),
            "except_clause" => self.handler(node, place),
            "match_statement" => self.cases(node, place),
            _ if is_whole_body => {}
            "return_statement" => self.returned(node, place),
            "raise_statement" if does_nothing(self.file, node) => {}
            "raise_statement" | "delete_statement" => self.delete(node, place),
            "expression_statement" if first_child(node).is_some_and(|it| self.has_effect(it)) => {
                self.delete(node, place);
            }
            _ => {}
        }
    }

    fn force(&mut self, condition: Option<Node<'t>>, family: Family, place: Surroundings<'t>) {
        self.force_to(condition, &["True", "False"], family, place);
    }

    fn force_to(
        &mut self,
        condition: Option<Node>,
        values: &[&str],
        family: Family,
        place: Surroundings,
    ) {
        // Without its binding or its `yield`, the function would fail for another reason.
        let can_go = |it: &Node| {
            !matches!(it.kind(), "true" | "false" | "integer")
                && !holds(*it, &["named_expression", "yield"])
                && !noise::is_main_guard(self.file, *it)
        };
        let Some(condition) = condition.map(bare).filter(can_go) else { return };
        for value in values {
            let mut change = self.replacing(condition, value).seen_in(Some(condition));
            self.keep_apart(&mut change);
            self.add(family, change, Surroundings { is_tested: true, ..place });
        }
    }

    /// `if[a]` needs no space, and `ifTrue` does.
    pub(super) fn keep_apart(&self, change: &mut Change) {
        let text = &self.file.text;
        if text[..change.range.start].ends_with(char::is_alphanumeric) {
            change.replacement.insert(0, ' ');
        }
        if text[change.range.end..].starts_with(char::is_alphanumeric) {
            change.replacement.push(' ');
        }
    }

    fn returned(&mut self, node: Node<'t>, place: Surroundings<'t>) {
        let is_worth_it =
            |it: &Node| !matches!(it.kind(), "none" | "true" | "false") && !holds(*it, &["yield"]);
        if let Some(value) = first_child(node).filter(is_worth_it) {
            let words = format!("return None in place of {}", self.file.excerpt(value));
            let mut change = Change::new(value.byte_range(), "None", words);
            self.keep_apart(&mut change);
            self.add(Family::Return, change, place);
        }
    }

    /// The first assignment to a name is kept, since deleting it would only raise a `NameError`.
    fn has_effect(&self, node: Node) -> bool {
        let is_stored_again = |target: Node| match target.kind() {
            "attribute" | "subscript" => true,
            "identifier" => (self.function.as_ref())
                .is_some_and(|it| it.has_value(self.text(target), target.start_byte())),
            _ => false,
        };
        match node.kind() {
            "yield" => self.function.as_ref().is_some_and(|it| it.yields > 1),
            _ if holds(node, &["yield", "named_expression"]) => false,
            "call" | "await" | "augmented_assignment" => true,
            "assignment" => {
                field(node, "right").is_some_and(|it| it.kind() != "assignment")
                    && field(node, "left").is_some_and(is_stored_again)
            }
            _ => false,
        }
    }

    fn delete(&mut self, node: Node<'t>, place: Surroundings<'t>) {
        let words = format!("delete {}", self.file.excerpt(node));
        self.add(Family::Statement, Change::new(node.byte_range(), "pass", words), place);
    }

    /// An empty tuple catches nothing.
    fn handler(&mut self, node: Node<'t>, place: Surroundings<'t>) {
        let values = Vec::from_iter(node.children_by_field_name("value", &mut node.walk()));
        let [caught] = values[..] else { return };
        let caught = if caught.kind() == "as_pattern" { first_child(caught) } else { Some(caught) };
        let body = children(node).last().copied().map(children).unwrap_or_default();
        let only_raises = matches!(body[..], [only] if self.text(only) == "raise");
        let is_last = node.next_named_sibling().is_none_or(|it| it.kind() != "except_clause");
        if let Some(caught) = caught.map(bare).filter(|_| !(only_raises && is_last)) {
            let words = format!("stop catching {}", self.file.excerpt(caught));
            self.add(Family::Arm, Change::new(caught.byte_range(), "()", words), place);
        }
    }

    fn cases(&mut self, node: Node<'t>, place: Surroundings<'t>) {
        let cases = field(node, "body").map(children).unwrap_or_default();
        for case in cases.iter().filter(|it| cases.len() > 1 && !holds(**it, &["yield"])) {
            let pattern = first_child(*case).map(|it| self.file.excerpt(it)).unwrap_or_default();
            let body = field(*case, "consequence").map(children).unwrap_or_default();
            if pattern != "_" || !body.iter().all(|it| it.kind() == "pass_statement") {
                let change = Change::new(
                    case.start_byte()..code_end(*case),
                    "",
                    format!("delete case {pattern}"),
                );
                self.add(Family::Arm, change, place);
            }
        }
    }
}
