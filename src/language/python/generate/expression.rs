//! Mutations of expressions: operators, literals, calls and slices.

use tree_sitter::Node;

use super::{Change, Surroundings, Walk, bare, field, first_child, holds, noise};
use crate::language::syntax::children;
use crate::mutant::generated::noise::MESSAGES;
use crate::mutant::generated::{Family, Omission};

/// Each comparison, its opposite, and what differs from it only at the boundary.
const COMPARISONS: [(&str, &str, Option<&str>); 10] = [
    ("==", "!=", None),
    ("!=", "==", None),
    ("<", ">=", Some("<=")),
    ("<=", ">", Some("<")),
    (">", "<=", Some(">=")),
    (">=", "<", Some(">")),
    ("is", "is not", None),
    ("is not", "is", None),
    ("in", "not in", None),
    ("not in", "in", None),
];
const OPERATORS: [(&str, &str); 12] = [
    ("+", "-"),
    ("-", "+"),
    ("*", "/"),
    ("/", "*"),
    ("//", "*"),
    ("%", "//"),
    ("**", "*"),
    ("<<", ">>"),
    (">>", "<<"),
    ("&", "|"),
    ("|", "&"),
    ("^", "&"),
];
const FUNCTION_PAIRS: [[&str; 2]; 2] = [["min", "max"], ["any", "all"]];
const METHOD_PAIRS: [[&str; 2]; 9] = [
    ["startswith", "endswith"],
    ["lower", "upper"],
    ["lstrip", "rstrip"],
    ["find", "rfind"],
    ["partition", "rpartition"],
    ["ljust", "rjust"],
    ["removeprefix", "removesuffix"],
    ["min", "max"],
    ["floor", "ceil"],
];
/// These methods return their receiver's kind of value, and `WRAPPERS` their argument's kind.
const LINKS: [&str; 12] = [
    "capitalize",
    "casefold",
    "copy",
    "distinct",
    "exclude",
    "filter",
    "lower",
    "lstrip",
    "replace",
    "rstrip",
    "strip",
    "upper",
];
const WRAPPERS: [&str; 4] = ["abs", "deepcopy", "reversed", "sorted"];
/// The most constants in a collection that each get a mutant.
const LONGEST_TABLE: usize = 16;
const TABLE: Omission =
    Omission::because("it is a table of more than 16 constants").counted_as("long table");

impl<'t> Walk<'t> {
    /// Returns whether the walk should go on into the node's children.
    pub(super) fn expression(&mut self, node: Node<'t>, place: Surroundings<'t>) -> bool {
        match node.kind() {
            "comparison_operator" if noise::is_main_guard(self.file, node) => return false,
            "comparison_operator" => self.comparison(node, place),
            "boolean_operator" => self.connective(node, place),
            "binary_operator" => self.operator(node, Family::Binary, place),
            "augmented_assignment" => self.operator(node, Family::Assignment, place),
            "not_operator" | "unary_operator" => self.unary(node, place),
            "true" | "false" | "integer" | "float" => self.literal(node, place),
            "string" | "concatenated_string" => return self.string(node, place),
            "call" => self.call(node, place),
            "slice" => self.slice(node, place),
            "default_parameter" | "typed_default_parameter" => self.default_value(node, place),
            "list" | "tuple" | "set" | "dictionary" | "expression_list"
                if node.named_child_count() > LONGEST_TABLE && is_constant(node) =>
            {
                self.omissions.push((node.byte_range(), TABLE));
                return false;
            }
            _ => {}
        }
        true
    }

    fn swap(
        &mut self,
        operator: Node,
        new: &str,
        family: Family,
        seen: Option<Node>,
        place: Surroundings,
    ) {
        let mut change = self.replacing(operator, new).seen_in(seen);
        if new.starts_with(char::is_alphabetic) {
            self.keep_apart(&mut change);
        }
        self.add(family, change, place);
    }

    fn comparison(&mut self, node: Node<'t>, place: Surroundings<'t>) {
        for operator in Vec::from_iter(node.children_by_field_name("operators", &mut node.walk())) {
            let known = COMPARISONS.iter().find(|(old, ..)| *old == operator.kind());
            let Some((_, opposite, boundary)) = known else { continue };
            self.swap(operator, opposite, Family::Binary, Some(node), place);
            if let Some(boundary) = boundary {
                self.swap(operator, boundary, Family::Boundary, Some(node), place);
            }
        }
    }

    fn connective(&mut self, node: Node<'t>, place: Surroundings<'t>) {
        let Some(operator) = field(node, "operator") else { return };
        let new = if operator.kind() == "and" { "or" } else { "and" };
        let chain = place.is_tested.then(|| place.chain.unwrap_or(node));
        self.swap(operator, new, Family::Binary, chain, place);
    }

    fn operator(&mut self, node: Node<'t>, family: Family, place: Surroundings<'t>) {
        let [Some(left), Some(operator), Some(right)] =
            ["left", "operator", "right"].map(|name| field(node, name))
        else {
            return;
        };
        let old = operator.kind().trim_end_matches('=');
        let Some((_, new)) = OPERATORS.iter().find(|(known, _)| *known == old) else { return };
        // On text and lists the other operator is only a `TypeError`.
        let is_sequence = |it: Node| {
            matches!(bare(it).kind(), "string" | "concatenated_string" | "list" | "tuple")
        };
        let changes_nothing = match self.text(right) {
            "0" => matches!(old, "+" | "-" | "<<" | ">>"),
            "1" => matches!(old, "//" | "**"),
            _ => false,
        };
        if !(is_sequence(left) || is_sequence(right) || changes_nothing) {
            self.swap(
                operator,
                &format!("{new}{}", &operator.kind()[old.len()..]),
                family,
                None,
                place,
            );
        }
    }

    fn unary(&mut self, node: Node<'t>, place: Surroundings<'t>) {
        let (Some(operator), Some(operand)) = (node.child(0), field(node, "argument")) else {
            return;
        };
        let gap = &self.file.text[operator.end_byte()..operand.start_byte()];
        let end = if gap.trim_matches(' ').is_empty() {
            operand.start_byte()
        } else {
            operator.end_byte()
        };
        if operator.kind() != "+" && self.text(operand) != "0" {
            let words = format!("delete {} before {}", operator.kind(), self.file.excerpt(operand));
            let is_seen = operator.kind() == "not" && place.is_tested;
            let mut change =
                Change::new(operator.start_byte()..end, "", words).seen_in(is_seen.then_some(node));
            if self.file.text[..operator.start_byte()].ends_with(char::is_alphanumeric) {
                change.replacement.push(' ');
            }
            self.add(Family::Unary, change, place);
        }
    }

    fn literal(&mut self, node: Node<'t>, place: Surroundings<'t>) {
        let is_endless_loop = node.parent().is_some_and(|it| it.kind() == "while_statement");
        let digits = self.text(node).replace('_', "").to_lowercase();
        let moved = |digits: &str, radix| u128::from_str_radix(digits, radix).ok()?.checked_add(1);
        let new = match (node.kind(), digits.split_at(digits.len().min(2))) {
            _ if is_endless_loop => None,
            ("true", _) => Some("False".into()),
            ("false", _) => Some("True".into()),
            ("float", _) => {
                let value = digits.parse::<f64>().ok().filter(|it| it + 1.0 != *it);
                value.map(|it| format!("{:?}", it + 1.0))
            }
            (_, ("0x", rest)) => moved(rest, 16).map(|it| format!("{it:#x}")),
            (_, ("0o", rest)) => moved(rest, 8).map(|it| format!("{it:#o}")),
            (_, ("0b", rest)) => moved(rest, 2).map(|it| format!("{it:#b}")),
            _ => moved(&digits, 10).map(|it| it.to_string()),
        };
        if let Some(new) = new {
            self.add(Family::Literal, self.replacing(node, &new), place);
        }
    }

    /// Appends `XX`, since at the end it breaks no pattern or format. Joined parts get it once.
    fn string(&mut self, node: Node<'t>, place: Surroundings<'t>) -> bool {
        let parts = if node.kind() == "string" { vec![node] } else { children(node) };
        if let Some(quote) = parts.last().and_then(|last| children(*last).pop()) {
            let old = self.text(node);
            let quotes = self.text(quote).trim_start_matches('\\').len();
            let new = format!("{}XX{}", &old[..old.len() - quotes], &old[old.len() - quotes..]);
            let words = format!("append XX to {}", self.file.excerpt(node));
            let noise = place.noise.or(place.is_message.then_some(MESSAGES));
            self.add(
                Family::Literal,
                Change::new(node.byte_range(), &new, words),
                Surroundings { noise, ..place },
            );
        }
        let noise = place.noise.or(place.is_message.then_some(MESSAGES));
        parts.into_iter().for_each(|part| self.descend(part, Surroundings { noise, ..place }));
        false
    }

    fn call(&mut self, node: Node<'t>, place: Surroundings<'t>) {
        let Some((callee, list)) = field(node, "function").zip(field(node, "arguments")) else {
            return;
        };
        let (object, name) =
            (field(callee, "object"), field(callee, "attribute").unwrap_or(callee));
        let arguments = if list.kind() == "argument_list" { children(list) } else { vec![list] };
        let pairs: &[_] = if object.is_some() { &METHOD_PAIRS } else { &FUNCTION_PAIRS };
        let text = self.text(name);
        if let Some([one, other]) = pairs.iter().find(|pair| pair.contains(&text)) {
            self.add(
                Family::Method,
                self.replacing(name, if text == *one { other } else { one }),
                place,
            );
        }
        let is_statement = node.parent().is_some_and(|it| it.kind() == "expression_statement");
        let is_module = |it: Node| ["copy", "dataclasses", "os", "shutil"].contains(&self.text(it));
        let link = object.filter(|it| LINKS.contains(&text) && !is_module(*it));
        if let Some(object) = link.filter(|_| !is_statement && !holds(list, &["yield"])) {
            let words = format!("delete .{text}{}", self.file.excerpt(list));
            self.add(
                Family::Call,
                Change::new(object.end_byte()..node.end_byte(), "", words),
                place,
            );
        }
        let is_plain = |it: &Node| !it.kind().ends_with("splat") && it.kind() != "keyword_argument";
        if WRAPPERS.contains(&text) && matches!(&arguments[..], [only] if is_plain(only)) {
            self.add(
                Family::Call,
                Change::new(callee.byte_range(), "", format!("delete the call of {text}")),
                place,
            );
        }
        for keyword in arguments.iter().filter(|it| it.kind() == "keyword_argument") {
            self.keyword(*keyword, place);
        }
    }

    fn keyword(&mut self, node: Node<'t>, place: Surroundings<'t>) {
        let is_comma = |it: &Node| it.kind() == ",";
        let (before, after) =
            (node.prev_sibling().filter(is_comma), node.next_sibling().filter(is_comma));
        let text = &self.file.text;
        let range = match (before, after) {
            (_, Some(comma)) => {
                let rest = &text[comma.end_byte()..];
                node.start_byte()..text.len() - rest.trim_start_matches(' ').len()
            }
            _ if node.next_named_sibling().is_some_and(|it| it.is_extra()) => return,
            (Some(comma), _) if comma.end_position().row == node.start_position().row => {
                comma.start_byte()..node.end_byte()
            }
            _ => node.byte_range(),
        };
        if !holds(node, &["yield", "named_expression"]) {
            let words = format!("delete the argument {}", self.file.excerpt(node));
            let noise = place.noise.or(noise::kind_of(self.file, node));
            self.add(
                Family::Argument,
                Change::new(range, "", words),
                Surroundings { noise, ..place },
            );
        }
    }

    /// Replaces a named default with `None`. A literal default has a mutant of its own.
    fn default_value(&mut self, node: Node<'t>, place: Surroundings<'t>) {
        let is_named = |it: &Node| matches!(it.kind(), "identifier" | "attribute");
        if let Some(value) = field(node, "value").filter(is_named) {
            let words = format!("replace the default {} with None", self.file.excerpt(value));
            self.add(Family::Argument, Change::new(value.byte_range(), "None", words), place);
        }
    }

    fn slice(&mut self, node: Node<'t>, place: Surroundings<'t>) {
        for bound in children(node) {
            let is_first = bound.start_byte() == node.start_byte();
            if !(is_first && self.text(bound) == "0") {
                let words = format!(
                    "delete {} from [{}]",
                    self.file.excerpt(bound),
                    self.file.excerpt(node)
                );
                self.add(Family::Boundary, Change::new(bound.byte_range(), "", words), place);
            }
        }
    }
}

fn is_constant(node: Node) -> bool {
    match node.kind() {
        "true" | "false" | "none" | "integer" | "float" | "identifier" | "attribute" => true,
        "string" | "concatenated_string" => !holds(node, &["interpolation"]),
        "unary_operator" => first_child(node).is_some_and(is_constant),
        "list" | "tuple" | "set" | "dictionary" | "pair" | "expression_list" => {
            children(node).into_iter().all(is_constant)
        }
        _ => false,
    }
}
