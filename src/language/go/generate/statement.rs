//! The mutations of functions, declarations and statements.

use tree_sitter::Node;

use super::uses::names;
use super::{Context, Finder, Loop, Reassignment, Unit, noise, statements_of};
use crate::language::syntax::{children, descendants};
use crate::mutant::generated::Family;

const ASSIGNMENTS: [(&str, &str); 13] = [
    ("++", "--"),
    ("--", "++"),
    ("+=", "-="),
    ("-=", "+="),
    ("*=", "/="),
    ("/=", "*="),
    ("%=", "/="),
    ("&=", "|="),
    ("|=", "&="),
    ("^=", "&="),
    ("&^=", "&="),
    ("<<=", ">>="),
    (">>=", "<<="),
];

impl<'f> Finder<'f> {
    pub(super) fn function(&mut self, node: Node<'f>, context: &Context) {
        let Some(body) = node.child_by_field_name("body") else { return };
        let name = self.field_text(node, "name");
        let receiver = node.child_by_field_name("receiver").into_iter().flat_map(descendants);
        let receiver = receiver.filter(|it| it.kind() == "type_identifier").map(|it| self.text(it));
        self.owner = Vec::from_iter(receiver.take(1).chain([name])).join("::");
        let context = Context { in_function: true, ..context.with_noise(noise::of_method(name)) };
        self.body(node, body, &context);
        self.visit(body, &context);
    }

    fn body(&mut self, function: Node, body: Node, context: &Context) {
        let results = match function.child_by_field_name("result") {
            Some(list) if list.kind() == "parameter_list" => {
                Vec::from_iter(children(list).into_iter().flat_map(|it| {
                    it.child_by_field_name("type").into_iter().cycle().take(names(it).len().max(1))
                }))
            }
            single => Vec::from_iter(single),
        };
        let zeros = Vec::from_iter(results.iter().map(|it| self.zero(*it))).join(", ");
        let values = if zeros == "false" { vec![zeros, "true".into()] } else { vec![zeros] };
        let noise = noise::of_statement(self.file, body).or(noise::of_strings_in(&self.owner));
        for value in
            values.into_iter().filter(|it| !self.only_returns(body, it)).collect::<Vec<_>>()
        {
            let code = format!("return {value}").trim_end().to_owned();
            let replacement = if self.uses.are_lost_with(&body.byte_range()) {
                format!("{{ {code};{}", &self.text(body)[1..])
            } else if value.is_empty() {
                "{}".into()
            } else {
                format!("{{ {code} }}")
            };
            let what = format!("replace the body of {} with {code}", self.owner.replace("::", "."));
            let context = Context { unit: Unit::Return(code), ..context.with_noise(noise) };
            self.add(Family::Body, body.byte_range(), replacement, what, &context);
        }
    }

    fn zero(&self, of_type: Node) -> String {
        let name = self.text(of_type);
        let is_number = ["int", "uint", "float", "complex", "byte", "rune", "uintptr"]
            .contains(&name.trim_end_matches(char::is_numeric));
        match (of_type.kind(), name) {
            (_, "bool") => "false".into(),
            (_, "string") => "\"\"".into(),
            _ if is_number => "0".into(),
            (_, "error" | "any") => "nil".into(),
            ("pointer_type" | "slice_type" | "map_type" | "channel_type", _) => "nil".into(),
            ("function_type" | "interface_type", _) => "nil".into(),
            _ => format!("*new({name})"),
        }
    }

    /// Whether the body only returns `value`, or other zero values if `value` is made of zeros.
    fn only_returns(&self, body: Node, value: &str) -> bool {
        match statements_of(body)[..] {
            [] => true,
            [only] if only.kind() == "return_statement" => {
                let mut given =
                    children(only).into_iter().flat_map(children).map(|it| self.text(it));
                if value == "true" {
                    return given.eq(["true"]);
                }
                given.all(|it| {
                    ["0", "\"\"", "false", "nil"].contains(&it)
                        || (it.ends_with("{}")
                            && it.starts_with(char::is_alphabetic)
                            && value.contains("*new("))
                })
            }
            _ => false,
        }
    }

    pub(super) fn value_spec(&mut self, node: Node<'f>, context: &Context) {
        let Some(value) = node.child_by_field_name("value") else { return };
        if !context.in_function {
            self.owner = self.field_text(node, "name").into();
        }
        // The numbers of an enumeration are arbitrary, and `var _ I = T{}` only checks a type.
        if self.owner != "_" && !descendants(value).any(|it| it.kind() == "iota") {
            self.visit(
                value,
                &Context { is_constant: node.kind() == "const_spec", ..context.clone() },
            );
        }
    }

    pub(super) fn statements(&mut self, list: Node<'f>, context: &Context) {
        let all = children(list);
        // `fallthrough` cannot stand inside an `if`.
        let last = all.iter().rev().find(|it| it.kind() != "fallthrough_statement");
        let end = last.map_or(list.end_byte(), Node::end_byte);
        for &labelled in &all {
            let mut statement = labelled;
            while statement.kind() == "labeled_statement" {
                let parts = children(statement);
                self.visit(parts[0], context);
                statement = parts[parts.len() - 1];
            }
            let kind = statement.kind();
            let range = match kind {
                "label_name" => continue,
                _ if kind.ends_with("_declaration") => statement.start_byte()..end,
                // `break` and `continue` need the label right on these.
                "for_statement" | "select_statement" => labelled.byte_range(),
                _ if kind.ends_with("_switch_statement") => labelled.byte_range(),
                _ => statement.byte_range(),
            };
            if kind == "short_var_declaration" {
                self.note_reassignments(statement, list);
            }
            let noise =
                noise::of_statement(self.file, statement).filter(|_| kind != "if_statement");
            let context = Context { unit: Unit::Statements(range), ..context.with_noise(noise) };
            if statement == labelled {
                self.deletion(statement, &context);
            }
            self.visit(statement, &context);
        }
    }

    fn note_reassignments(&mut self, statement: Node, list: Node) {
        let left = statement.child_by_field_name("left").into_iter().flat_map(children);
        for name in left.filter(|name| self.uses.reassigned.contains(&name.start_byte())) {
            self.found.reassignments.push(Reassignment {
                name: name.byte_range(),
                statement_end: statement.end_byte(),
                block_start: list.start_byte(),
            });
        }
    }

    fn deletion(&mut self, statement: Node, context: &Context) {
        let text = self.text(statement);
        let has_effect = match statement.kind() {
            // A function may end in `panic` where it would otherwise have to return.
            "expression_statement" => !text.starts_with("panic("),
            "assignment_statement" => {
                !text.starts_with("_ =")
                    || descendants(statement).any(|it| it.kind() == "call_expression")
            }
            "inc_statement" | "dec_statement" | "send_statement" => true,
            "defer_statement" | "go_statement" => true,
            _ => false,
        };
        if has_effect {
            let range = statement.byte_range();
            let kept = self.uses.are_lost_with(&range).then(|| format!("if false {{ {text} }}"));
            let what = format!("delete {}", self.file.excerpt(statement));
            self.add(Family::Statement, range, kept.unwrap_or_default(), what, context);
        }
    }

    pub(super) fn branch(&mut self, node: Node<'f>, context: &Context) {
        let own = Context { unit: Unit::Statements(node.byte_range()), ..context.clone() };
        self.visit_field(node, "initializer", &own);
        if let Some(condition) = node.child_by_field_name("condition") {
            let inner = own.with_noise(noise::of_statement(self.file, node));
            let then =
                node.child_by_field_name("consequence").map(statements_of).unwrap_or_default();
            if !then.is_empty() || node.child_by_field_name("alternative").is_some() {
                self.force(Family::Condition, condition, &[true, false], &inner);
            }
            match condition.kind() {
                "binary_expression" => self.binary(condition, &inner, Some(node)),
                _ => self.visit(condition, &inner.at_truth(condition)),
            }
        }
        self.visit_field(node, "consequence", context);
        self.visit_field(node, "alternative", context);
    }

    fn force(&mut self, family: Family, condition: Node, values: &[bool], context: &Context) {
        let (range, text) = (condition.byte_range(), self.text(condition));
        // A literal condition already gets a literal mutant, which does the same.
        if matches!(text, "true" | "false") {
            return;
        }
        for value in values {
            let replacement = match self.uses.are_lost_with(&range) {
                true => format!("{value} {} ({text})", if *value { "||" } else { "&&" }),
                false => value.to_string(),
            };
            let what = format!("replace {} with {value}", self.file.excerpt(condition));
            self.add(family, range.clone(), replacement, what, &context.at_truth(condition));
        }
    }

    pub(super) fn repetition(&mut self, node: Node<'f>, context: &Context) {
        let Some(body) = node.child_by_field_name("body") else { return };
        let head = children(node).into_iter().find(|it| *it != body);
        let mut kind = Loop::Endless;
        let condition = match head {
            // The last clause is skipped: reversing its step would only hang or panic.
            Some(head) if head.kind() == "for_clause" => {
                self.visit_field(head, "initializer", context);
                head.child_by_field_name("condition")
            }
            Some(head) if head.kind() == "range_clause" => {
                self.visit_field(head, "right", context);
                kind = Loop::Bounded;
                None
            }
            condition => condition,
        };
        if let Some(condition) = condition {
            kind = Loop::Bounded;
            self.force(Family::Condition, condition, &[false], context);
            self.visit(condition, &context.at_truth(condition));
        }
        self.found.loops.push(body.start_byte() + 1);
        self.visit(body, &Context { breaks: Some(kind), ..context.clone() });
    }

    /// A `switch` or a `select`. The values of cases are patterns, and are left alone.
    pub(super) fn choice(&mut self, node: Node<'f>, context: &Context) {
        self.visit_field(node, "initializer", context);
        self.visit_field(node, "value", context);
        let has_conditions = node.child_by_field_name("value").is_none();
        let inside = Context { breaks: None, ..context.clone() };
        for case in children(node).into_iter().filter(|it| it.kind().ends_with("_case")) {
            let conditions = case.child_by_field_name("value").filter(|_| has_conditions);
            for condition in conditions.into_iter().flat_map(children) {
                self.force(Family::Guard, condition, &[true, false], context);
                self.visit(condition, &context.at_truth(condition));
            }
            self.visit_field(case, "communication", context);
            for list in children(case).into_iter().filter(|it| it.kind() == "statement_list") {
                self.visit(list, &inside);
            }
        }
    }

    pub(super) fn jump(&mut self, node: Node<'f>, context: &Context) {
        match (self.text(node), context.breaks) {
            ("break", Some(_)) => self.swap(Family::Jump, node, "continue", context),
            // A function may end in an endless loop where it would otherwise have to return.
            ("continue", Some(Loop::Bounded)) => self.swap(Family::Jump, node, "break", context),
            _ => self.visit_children(node, context),
        }
    }

    pub(super) fn assignment(&mut self, node: Node<'f>, context: &Context) {
        let operator = node.child_by_field_name("operator");
        let operator = operator.or_else(|| node.children(&mut node.walk()).last());
        let right = node.child_by_field_name("right").into_iter().flat_map(children).next();
        if let Some(operator) = operator.filter(|_| !right.is_some_and(|it| self.is_text(it)))
            && let Some((_, new)) = ASSIGNMENTS.iter().find(|(old, _)| *old == operator.kind())
        {
            self.swap(Family::Assignment, operator, new, context);
        }
        self.visit_children(node, context);
    }
}
