//! The mutations of operators, calls and literals.

use tree_sitter::Node;

use super::{Context, Finder, noise, statements_of};
use crate::language::syntax::children;
use crate::mutant::generated::{Family, Omission};

const OPERATORS: [(&str, &str); 19] = [
    ("==", "!="),
    ("!=", "=="),
    ("<", ">="),
    ("<=", ">"),
    (">", "<="),
    (">=", "<"),
    ("&&", "||"),
    ("||", "&&"),
    ("+", "-"),
    ("-", "+"),
    ("*", "/"),
    ("/", "*"),
    ("%", "/"),
    ("&", "|"),
    ("|", "&"),
    ("^", "&"),
    ("&^", "&"),
    ("<<", ">>"),
    (">>", "<<"),
];
const BOUNDARIES: [(&str, &str); 2] = [("<", "<="), (">", ">=")];
/// Opposite functions of the standard library, with their packages. Built-ins have no package.
const OPPOSITES: [(&[&str], (&str, &str)); 9] = [
    (&[], ("min", "max")),
    (&["math", "slices"], ("Min", "Max")),
    (&["math"], ("Floor", "Ceil")),
    (&["bytes", "strings"], ("HasPrefix", "HasSuffix")),
    (&["bytes", "strings"], ("TrimPrefix", "TrimSuffix")),
    (&["bytes", "strings"], ("TrimLeft", "TrimRight")),
    (&["bytes", "strings"], ("Index", "LastIndex")),
    (&["bytes", "strings"], ("IndexByte", "LastIndexByte")),
    (&["bytes", "strings", "unicode"], ("ToLower", "ToUpper")),
];
/// A literal with more entries is a table of data.
const MOST_ENTRIES: usize = 16;
const TABLE: Omission = Omission::because("it is a table of data").counted_as("data table");

fn opposite((one, other): (&'static str, &'static str), word: &str) -> Option<&'static str> {
    (word == one).then_some(other).or((word == other).then_some(one))
}

impl<'f> Finder<'f> {
    /// `decided` is the `if` whose whole condition is `node`, if there is one.
    pub(super) fn binary(&mut self, node: Node<'f>, context: &Context, decided: Option<Node>) {
        let is_arithmetic = !["=", "<", ">", "&&", "||"].iter().any(|it| {
            let operator = self.field_text(node, "operator");
            operator.contains(it) && !matches!(operator, "<<" | ">>")
        });
        let context = if is_arithmetic { context.clone() } else { context.at_truth(node) };
        self.operator(node, &context, decided);
    }

    fn operator(&mut self, node: Node<'f>, context: &Context, decided: Option<Node>) {
        let [Some(left), Some(operator), Some(right)] =
            ["left", "operator", "right"].map(|field| node.child_by_field_name(field))
        else {
            return;
        };
        let old = operator.kind();
        let is_neutral =
            matches!((old, self.text(right)), ("+" | "-" | "<<" | ">>", "0") | ("*" | "/", "1"));
        let new = OPERATORS.iter().find(|(from, _)| *from == old);
        if let Some((_, new)) = new.filter(|_| !is_neutral && !self.is_text(node)) {
            self.swap(Family::Binary, operator, new, context);
        }
        let new = BOUNDARIES.into_iter().find_map(|pair| opposite(pair, old));
        if let Some(new) = new.filter(|_| !decided.is_some_and(|it| self.picks(it, left, right))) {
            self.swap(Family::Boundary, operator, new, context);
        }
        for operand in [left, right] {
            // `&&` and `||` bind differently, so a change of one regroups the whole chain.
            if matches!(self.field_text(operand, "operator"), "&&" | "||") {
                self.operator(operand, context, None);
            } else {
                self.visit(operand, context);
            }
        }
    }

    /// Whether an `if` only picks the larger or smaller operand, so that a tie makes no difference.
    fn picks(&self, branch: Node, left: Node, right: Node) -> bool {
        let only = |block: Option<Node>| match block.map(statements_of).as_deref() {
            Some([only]) => self.text(*only),
            _ => "",
        };
        let then = only(branch.child_by_field_name("consequence"));
        let (otherwise, next) = (branch.child_by_field_name("alternative"), branch.end_byte());
        let next = self.file.text[next..].trim_start().lines().next().unwrap_or_default().trim();
        [(left, right), (right, left)].into_iter().any(|(one, other)| {
            let (one, other) = (self.text(one), self.text(other));
            let rest = if otherwise.is_some() { only(otherwise) } else { next };
            (then == format!("{one} = {other}") && otherwise.is_none())
                || (then == format!("return {one}") && rest == format!("return {other}"))
        })
    }

    /// Whether the source shows `node` to be a string. Strings have no `-` operator.
    pub(super) fn is_text(&self, node: Node) -> bool {
        match node.kind() {
            "binary_expression" if self.field_text(node, "operator") == "+" => {
                children(node).into_iter().any(|operand| self.is_text(operand))
            }
            "call_expression" => {
                let function = self.field_text(node, "function");
                matches!(function, "string" | "fmt.Sprintf" | "fmt.Sprint" | "strconv.Itoa")
                    || function.ends_with(".String")
            }
            kind => kind.ends_with("string_literal"),
        }
    }

    pub(super) fn unary(&mut self, node: Node<'f>, context: &Context) {
        let Some(operator) = node.child_by_field_name("operator") else { return };
        let context = if operator.kind() == "!" { context.at_truth(node) } else { context.clone() };
        if matches!(operator.kind(), "!" | "-" | "^") {
            let what = format!("delete {}", operator.kind());
            self.add(Family::Unary, operator.byte_range(), "", what, &context);
        }
        self.visit_children(node, &context);
    }

    pub(super) fn call(&mut self, node: Node<'f>, context: &Context) {
        let Some(function) = node.child_by_field_name("function") else { return };
        let name = function.child_by_field_name("field").unwrap_or(function);
        let package = self.field_text(function, "operand");
        let is_in = |packages: &[&str]| {
            packages.contains(&package) || (packages.is_empty() && name == function)
        };
        let pairs = OPPOSITES.into_iter().filter(|(packages, _)| is_in(packages));
        if let Some(new) = pairs.filter_map(|(_, pair)| opposite(pair, self.text(name))).next() {
            self.swap(Family::Method, name, new, context);
        }
        self.visit(function, context);
        let mut arguments = node.child_by_field_name("arguments").map(children).unwrap_or_default();
        // Any size but 32 means 64.
        arguments
            .pop_if(|last| self.text(function) == "strconv.ParseFloat" && self.text(*last) == "64");
        for (at, argument) in arguments.iter().enumerate() {
            let noise = noise::of_argument(self.file, node, arguments[0], at);
            self.visit(*argument, &context.with_noise(noise));
        }
    }

    pub(super) fn composite(&mut self, node: Node<'f>, context: &Context) {
        let Some(body) = node.child_by_field_name("body") else { return };
        let entries = children(body);
        let is_table =
            !entries.is_empty() && (!context.in_function || entries.len() > MOST_ENTRIES);
        if is_table && !context.in_table {
            self.found.omissions.push((node.byte_range(), TABLE));
        }
        let context = Context { in_table: context.in_table || is_table, ..context.clone() };
        let of_type = node.child_by_field_name("type").map_or("", |it| it.kind());
        for entry in entries {
            if matches!(of_type, "type_identifier" | "qualified_type" | "generic_type") {
                self.field(entry, &context);
            }
            self.visit(entry, &context);
        }
    }

    /// Deletes a field that is set from a variable or a call. Literals have mutants of their own.
    fn field(&mut self, entry: Node, context: &Context) {
        let value = entry.child_by_field_name("value").into_iter().flat_map(children).next();
        let is_computed =
            |it: Node| it.kind() == "identifier" || it.kind().ends_with("_expression");
        let mut range = entry.byte_range();
        range.end += usize::from(self.file.text[range.end..].starts_with(','));
        if value.is_some_and(is_computed) && !self.uses.are_lost_with(&range) {
            let what = format!("delete field {}", self.field_text(entry, "key"));
            self.add(Family::Field, range, "", what, context);
        }
    }

    pub(super) fn literal(&mut self, node: Node, context: &Context) {
        let text = self.text(node);
        let digits = text.replace('_', "").to_lowercase();
        let mut context = context.clone();
        let new = match node.kind() {
            "true" => Some("false".into()),
            "false" => Some("true".into()),
            "int_literal" => match digits.strip_prefix("0x") {
                Some(hex) => u64::from_str_radix(hex, 16).ok().map(|it| format!("{:#x}", it ^ 1)),
                // Other bases are for permissions and masks.
                None if digits.starts_with('0') && digits.len() > 1 => None,
                None if digits == "1" => Some("0".into()),
                None => digits.parse::<u64>().ok().map(|it| (u128::from(it) + 1).to_string()),
            },
            "float_literal" => {
                let small = digits.parse::<f64>().ok().filter(|it| *it < 1e6);
                small.map(|it| format!("{:?}", (it + 1.0).floor()))
            }
            // A string outside a function would cost a build, and is mostly a name or a message.
            kind if kind.ends_with("string_literal") && text.len() > 2 && context.in_function => {
                context = context.with_noise(noise::of_strings_in(&self.owner));
                Some("\"\"".into())
            }
            _ => None,
        };
        if let Some(new) = new {
            self.swap(Family::Literal, node, &new, &context);
        }
    }
}
