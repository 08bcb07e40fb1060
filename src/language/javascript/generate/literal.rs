//! Booleans, numbers, strings, arrays, objects and regular expressions.

use tree_sitter::Node;

use super::{Change, Walk, field, pattern};
use crate::language::syntax::children;
use crate::mutant::generated::Family::Literal;
use crate::mutant::generated::excerpt;

const FILLER: &str = "\"truekill\"";

impl<'a> Walk<'a> {
    pub(super) fn literal(&mut self, node: Node<'a>) {
        let (parent, text) = (self.parent(), self.text(node));
        let is_empty = || children(node).is_empty();
        let (new, mutator) = match node.kind() {
            "true"
                if field(self.around[self.around.len().saturating_sub(2)], "condition")
                    == Some(parent) =>
            {
                return;
            }
            "true" => ("false".into(), "BooleanLiteral"),
            "false" => ("true".into(), "BooleanLiteral"),
            "number" if field(parent, "operator").is_some_and(|it| it.kind() == "void") => return,
            "number" => match text.parse::<u32>() {
                Ok(value) if value.to_string() == text => {
                    ((u64::from(value) + 1).to_string(), "NumberLiteral")
                }
                _ => return,
            },
            "string" | "template_string" if self.is_fixed_text() => return,
            "string" | "template_string" => {
                (if text.len() == 2 { FILLER } else { "\"\"" }.into(), "StringLiteral")
            }
            "array" if is_empty() => (format!("[{FILLER}]"), "ArrayDeclaration"),
            "array" => ("[]".into(), "ArrayDeclaration"),
            // Node finds a CommonJS module's exports in its text.
            "object"
                if field(parent, "left").is_some_and(|it| self.text(it) == "module.exports") =>
            {
                return;
            }
            "object" if !is_empty() => ("{}".into(), "ObjectLiteral"),
            "regex" => return self.regex(node),
            _ => return,
        };
        // `as const` takes only a literal.
        let is_asserted = parent.kind() == "as_expression";
        let site = if is_asserted { parent } else { node };
        self.add_in(site, self.replacing(node, &new, Literal, mutator));
    }

    fn is_fixed_text(&self) -> bool {
        let parent = self.parent();
        let is_typeof =
            |side| field(parent, side).is_some_and(|it| self.text(it).starts_with("typeof "));
        // A tagged template is a call's arguments. `typeof` never gives "", so emptying the string
        // compared with it would repeat a forced condition.
        ["jsx_attribute", "call_expression"].contains(&parent.kind())
            || (parent.kind() == "binary_expression" && (is_typeof("left") || is_typeof("right")))
    }

    fn regex(&mut self, node: Node<'a>) {
        let Some(body) = field(node, "pattern") else { return };
        let (start, old) = (body.start_byte(), self.text(body));
        for (range, new) in pattern::changes(old) {
            let mutated = [&old[..range.start], &new, &old[range.end..]].concat();
            let change = Change {
                range: start + range.start..start + range.end,
                description: format!("replace /{}/ with /{}/", excerpt(old), excerpt(&mutated)),
                ..self.replacing(body, &new, Literal, "Regex")
            };
            self.add_in(node, change);
        }
    }
}
