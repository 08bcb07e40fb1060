//! Operators, conditions, methods and optional chains.

use tree_sitter::Node;

use super::{Change, Walk, field};
use crate::language::syntax::children;
use crate::mutant::generated::Family::{
    Assignment, Binary, Boundary, Call, Condition, Method, Unary,
};

const COMPARISONS: [(&str, &str); 8] = [
    ("<", ">="),
    ("<=", ">"),
    (">", "<="),
    (">=", "<"),
    ("==", "!="),
    ("!=", "=="),
    ("===", "!=="),
    ("!==", "==="),
];
const BOUNDARIES: [(&str, &str); 4] = [("<", "<="), ("<=", "<"), (">", ">="), (">=", ">")];
const ARITHMETIC: [(&str, &str); 7] =
    [("+", "-"), ("-", "+"), ("*", "/"), ("/", "*"), ("%", "*"), ("<<", ">>"), (">>", "<<")];
const LOGICAL: [(&str, &str); 3] = [("&&", "||"), ("||", "&&"), ("??", "&&")];
const BITWISE: [(&str, &str); 2] = [("&", "|"), ("|", "&")];
const UNARY: [(&str, &str); 6] =
    [("-", "+"), ("+", "-"), ("~", ""), ("!", ""), ("++", "--"), ("--", "++")];
/// Each method of a pair becomes the other.
const OPPOSITE_METHODS: [(&str, &str); 14] = [
    ("startsWith", "endsWith"),
    ("every", "some"),
    ("min", "max"),
    ("floor", "ceil"),
    ("toLowerCase", "toUpperCase"),
    ("toLocaleLowerCase", "toLocaleUpperCase"),
    ("trimStart", "trimEnd"),
    ("padStart", "padEnd"),
    ("setDate", "setTime"),
    ("setFullYear", "setMonth"),
    ("setHours", "setMinutes"),
    ("setSeconds", "setMilliseconds"),
    ("setUTCFullYear", "setUTCMonth"),
    ("setUTCHours", "setUTCMinutes"),
];
/// Methods that return a value of their receiver's type, so that a call can be removed.
const REMOVABLE_METHODS: [&str; 10] = [
    "charAt",
    "filter",
    "reverse",
    "slice",
    "sort",
    "substr",
    "substring",
    "toReversed",
    "toSorted",
    "trim",
];

fn swap(table: &[(&str, &'static str)], operator: &str) -> Option<&'static str> {
    table.iter().find(|(old, _)| *old == operator).map(|(_, new)| *new)
}

fn operator(node: Node<'_>) -> &str {
    field(node, "operator").map_or("", |it| it.kind())
}

fn is_logical(node: Node) -> bool {
    node.kind() == "binary_expression" && swap(&LOGICAL, operator(node)).is_some()
}

/// The expression that an `if`, a loop or a `?:` tests.
fn condition_of(node: Node) -> Option<Node> {
    let condition = field(node, "condition")?;
    match (node.kind(), condition.kind()) {
        ("ternary_expression", _) => Some(condition),
        (_, "parenthesized_expression" | "expression_statement") => children(condition).pop(),
        _ => Some(condition).filter(|it| it.is_named() && it.kind() != "empty_statement"),
    }
}

impl<'a> Walk<'a> {
    pub(super) fn expression(&mut self, node: Node<'a>) {
        match node.kind() {
            "binary_expression" => self.binary(node),
            "augmented_assignment_expression" => self.assignment(node),
            "unary_expression" | "update_expression" => self.unary(node),
            "call_expression" => self.method(node).or_else(|| self.optional_link(node)),
            "member_expression" | "subscript_expression" => self.optional_link(node),
            _ => None,
        };
        self.force(node);
    }

    /// The nearest ancestor that is not a pair of parentheses.
    fn user(&self) -> Node<'a> {
        let is_wrapper = |it: &&Node| it.kind() == "parenthesized_expression";
        *self.around.iter().rev().find(|it| !is_wrapper(it)).unwrap_or(&self.around[0])
    }

    /// Whether only the truth of the node's value matters.
    fn is_tested(&self, node: Node) -> bool {
        let mut inner = node;
        for outer in self.around.iter().rev() {
            let joins = is_logical(*outer) && operator(*outer) != "??";
            if !joins && outer.kind() != "parenthesized_expression" {
                return operator(*outer) == "!" || field(*outer, "condition") == Some(inner);
            }
            inner = *outer;
        }
        false
    }

    /// Makes a condition, or a part of one, always true or always false.
    fn force(&mut self, node: Node<'a>) {
        let owner = self.around.iter().rev().take(2).find(|it| condition_of(**it) == Some(node));
        let is_comparison =
            node.kind() == "binary_expression" && swap(&COMPARISONS, operator(node)).is_some();
        let is_part = is_comparison || (is_logical(node) && self.is_tested(node));
        let values: &[&str] = match (owner.map(Node::kind), operator(self.user())) {
            _ if ["true", "false", "number"].contains(&node.kind()) => &[],
            (Some("if_statement" | "ternary_expression"), _) => &["true", "false"],
            (Some(_), _) => &["false"],
            _ if !is_part => &[],
            // The other value would force the whole condition, or most of it.
            (None, "&&") => &["true"],
            (None, "||") => &["false"],
            (None, _) => &["true", "false"],
        };
        for value in values {
            let change = self.replacing(node, value, Condition, "ConditionalExpression");
            self.add_in(node, Change { condition: Some(node.byte_range()), ..change });
        }
    }

    fn binary(&mut self, node: Node<'a>) -> Option<()> {
        let (left, sign) = (field(node, "left")?, field(node, "operator")?);
        let (old, right) = (sign.kind(), field(node, "right")?);
        for (table, family) in [(&COMPARISONS[..], Binary), (&BOUNDARIES, Boundary)] {
            if let Some(new) = swap(table, old) {
                let change = self.replacing(sign, new, family, "EqualityOperator");
                self.add_in(node, Change { condition: Some(node.byte_range()), ..change });
            }
        }
        if let Some(new) = swap(&ARITHMETIC, old).filter(|_| self.is_arithmetic(old, node, right)) {
            let change = self.replacing(sign, new, Binary, "ArithmeticOperator");
            self.add_in(node, self.kept_apart(change));
        }
        let new = swap(&LOGICAL, old).or(swap(&BITWISE, old))?;
        let mutator = if is_logical(node) { "LogicalOperator" } else { "ArithmeticOperator" };
        let mut change = self.replacing(sign, new, Binary, mutator);
        change.condition =
            (old != "??" && is_logical(node) && self.is_tested(node)).then(|| node.byte_range());
        // The new operator has another precedence, and the patch must group as the original did.
        let binds_looser = |operand: Node, than: &str| {
            let looser: &[&str] = match than {
                "&&" => &["||", "??"],
                "&" => &["|", "^"],
                _ => &[],
            };
            operand.kind() == "binary_expression" && looser.contains(&operator(operand))
        };
        let outer = Some(self.parent()).filter(|it| it.kind() == "binary_expression");
        let outer = outer.map_or("", operator);
        let needs_brackets = outer == "??" && old == "??"
            || (new, outer) == ("||", "&&")
            || (new == "|" && ["&", "^"].contains(&outer));
        if needs_brackets || binds_looser(left, new) || binds_looser(right, new) {
            let text = |part: Node| match binds_looser(part, new) {
                true => format!("({})", self.text(part)),
                false => self.text(part).into(),
            };
            let source = &self.file.text;
            let [before, after] =
                [left.end_byte()..sign.start_byte(), sign.end_byte()..right.start_byte()];
            let whole = [&text(left), &source[before], new, &source[after], &text(right)].concat();
            change.replacement = if needs_brackets { format!("({whole})") } else { whole };
            change.range = node.byte_range();
        }
        self.add_in(node, change);
        Some(())
    }

    /// Joining strings is not arithmetic, and `* 1`, `<< 0` and the like equal their opposites.
    fn is_arithmetic(&self, old: &str, node: Node, right: Node) -> bool {
        let is_text = |node: Node| ["string", "template_string"].contains(&node.kind());
        let mut sums = std::iter::successors(Some(node), |sum| {
            field(*sum, "left").filter(|left| operator(*left) == "+")
        });
        let has_text =
            |sum: Node| ["left", "right"].iter().any(|it| field(sum, it).is_some_and(is_text));
        match (old, self.text(right)) {
            ("*" | "/", "1") | ("<<" | ">>", "0") => false,
            ("+", _) => !sums.any(has_text),
            _ => true,
        }
    }

    /// `a+-b` must not become `a--b`.
    fn kept_apart(&self, mut change: Change) -> Change {
        let (text, signs) = (&self.file.text, ['+', '-', '*', '/']);
        if text[change.range.end..].starts_with(signs) {
            change.replacement.push(' ');
        }
        if text[..change.range.start].ends_with(signs) {
            change.replacement.insert(0, ' ');
        }
        change
    }

    fn assignment(&mut self, node: Node<'a>) -> Option<()> {
        let (sign, right) = (field(node, "operator")?, field(node, "right")?);
        let old = sign.kind().strip_suffix('=')?;
        let new = swap(&ARITHMETIC, old).filter(|_| self.is_arithmetic(old, node, right));
        let new = new.or(swap(&LOGICAL, old)).or(swap(&BITWISE, old))?;
        self.add_in(
            node,
            self.replacing(sign, &format!("{new}="), Assignment, "AssignmentOperator"),
        );
        Some(())
    }

    fn unary(&mut self, node: Node<'a>) -> Option<()> {
        let (sign, argument) = (field(node, "operator")?, field(node, "argument")?);
        let new = swap(&UNARY, sign.kind())?;
        // Deleting either `!` of two makes the same program.
        if sign.kind() == "!" && operator(self.parent()) == "!" {
            return None;
        }
        let mutator = match (node.kind(), sign.kind()) {
            ("update_expression", _) => "UpdateOperator",
            (_, "!") => "BooleanLiteral",
            _ => "UnaryOperator",
        };
        let mut change = self.kept_apart(self.replacing(sign, new, Unary, mutator));
        if new.is_empty() {
            // `!function () {}()` is an idiom for a statement.
            if self.statement_opened_by(node).is_some() && argument.kind() != "identifier" {
                return None;
            }
            change.description = format!("delete {}", sign.kind());
            change.condition = (sign.kind() == "!").then(|| node.byte_range());
            let before = &self.file.text[..sign.start_byte()];
            change.replacement =
                if before.ends_with(char::is_alphabetic) { " " } else { "" }.into();
        }
        self.add_in(node, change);
        Some(())
    }

    fn method(&mut self, call: Node<'a>) -> Option<()> {
        let callee = field(call, "function").filter(|it| it.kind() == "member_expression")?;
        let (object, name) = (field(callee, "object")?, field(callee, "property")?);
        let (old, site) = (self.text(name), self.whole_chain(call));
        let opposite = OPPOSITE_METHODS.iter().find_map(|&(one, other)| {
            (old == one).then_some(other).or((old == other).then_some(one))
        });
        let is_used = self.parent().kind() != "expression_statement" && object.kind() != "super";
        if let Some(new) = opposite {
            self.add_in(site, self.replacing(name, new, Method, "MethodExpression"));
        } else if REMOVABLE_METHODS.contains(&old) && is_used {
            let change = Change {
                range: object.end_byte()..call.end_byte(),
                description: format!("delete .{old}()"),
                ..self.replacing(name, "", Call, "MethodExpression")
            };
            self.add_in(site, change);
        }
        None
    }

    fn optional_link(&mut self, link: Node<'a>) -> Option<()> {
        let is_mark = |it: &Node| ["optional_chain", "?."].contains(&it.kind());
        let mark = link.children(&mut link.walk()).find(is_mark)?;
        let new = if link.kind() == "member_expression" { "." } else { "" };
        let change = Change {
            description: format!("delete the ?. of {}", self.file.excerpt(link)),
            ..self.replacing(mark, new, Unary, "OptionalChaining")
        };
        self.add_in(self.whole_chain(link), change);
        Some(())
    }

    /// A switch inside an optional chain would end its short circuit, or lose `this`.
    fn whole_chain(&self, link: Node<'a>) -> Node<'a> {
        let mut top = link;
        for outer in self.around.iter().rev().filter(|_| self.text(link).contains("?.")) {
            let goes_on = match outer.kind() {
                "member_expression"
                | "subscript_expression"
                | "call_expression"
                | "assignment_expression"
                | "augmented_assignment_expression" => outer.start_byte() == top.start_byte(),
                "non_null_expression" | "update_expression" => true,
                "parenthesized_expression" => self
                    .around
                    .iter()
                    .any(|it| field(*it, "function") == Some(*outer) || operator(*it) == "delete"),
                _ => operator(*outer) == "delete",
            };
            if !goes_on {
                break;
            }
            top = *outer;
        }
        top
    }
}
