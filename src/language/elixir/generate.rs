//! What could be changed in an Elixir file. Patterns are left alone, since deleting their clause
//! says more, and each mutant costs a compilation.

use std::ops::Range;

use tree_sitter::Node;

use super::noise;
use crate::language::syntax::{SyntaxFile, children};
use crate::mutant::generated::{Family, Mutation, Omission, excerpt};

/// Each word of a pair becomes the other.
const OPPOSITES: [(Family, &str, &str); 25] = [
    (Family::Binary, "==", "!="),
    (Family::Binary, "===", "!=="),
    (Family::Binary, "<", ">="),
    (Family::Binary, ">", "<="),
    (Family::Binary, "and", "or"),
    (Family::Binary, "&&", "||"),
    (Family::Binary, "in", "not in"),
    (Family::Binary, "+", "-"),
    (Family::Binary, "*", "/"),
    (Family::Binary, "++", "--"),
    (Family::Binary, "&&&", "|||"),
    (Family::Binary, "<<<", ">>>"),
    (Family::Boundary, "<", "<="),
    (Family::Boundary, ">", ">="),
    (Family::Literal, "true", "false"),
    (Family::Literal, ":ok", ":error"),
    (Family::Method, "div", "rem"),
    (Family::Method, "min", "max"),
    (Family::Method, "Enum.all?", "Enum.any?"),
    (Family::Method, "Enum.filter", "Enum.reject"),
    (Family::Method, "Enum.min", "Enum.max"),
    (Family::Method, "Enum.take", "Enum.drop"),
    (Family::Method, "List.first", "List.last"),
    (Family::Method, "String.downcase", "String.upcase"),
    (Family::Method, "String.starts_with?", "String.ends_with?"),
];
const FUNCTIONS: [&str; 6] = ["def", "defp", "defmacro", "defmacrop", "defguard", "defguardp"];
/// The attributes that the compiler or the documentation reads.
const RESERVED: [&str; 14] = [
    "callback",
    "compile",
    "deprecated",
    "derive",
    "dialyzer",
    "doc",
    "impl",
    "macrocallback",
    "moduledoc",
    "opaque",
    "spec",
    "type",
    "typedoc",
    "typep",
];

struct Finder<'f> {
    file: &'f SyntaxFile,
    /// The modules around the node, and then its function or attribute.
    path: Vec<&'f str>,
    /// The head of the function clause around the node.
    variant: &'f str,
    noise: Option<&'static str>,
    mutations: Vec<Mutation>,
    omissions: Vec<(Range<usize>, Omission)>,
}

pub fn find(file: &SyntaxFile) -> (Vec<Mutation>, Vec<(Range<usize>, Omission)>) {
    let (path, variant, noise, mutations, omissions) = Default::default();
    let mut finder = Finder { file, path, variant, noise, mutations, omissions };
    finder.definitions(file.root());
    (finder.mutations, finder.omissions)
}

fn child<'f>(node: Node<'f>, kind: &str) -> Option<Node<'f>> {
    children(node).into_iter().find(|it| it.kind() == kind)
}

fn arguments(call: Node<'_>) -> Vec<Node<'_>> {
    child(call, "arguments").map(children).unwrap_or_default()
}

impl<'f> Finder<'f> {
    fn field(&self, node: Node, name: &str) -> &'f str {
        node.child_by_field_name(name).map_or("", |it| self.file.text_of(it))
    }

    /// What stands before a `when`, and the guard.
    fn guarded(&self, node: Node<'f>) -> (Node<'f>, Option<Node<'f>>) {
        let left =
            node.child_by_field_name("left").filter(|_| self.field(node, "operator") == "when");
        (left.unwrap_or(node), left.and(node.child_by_field_name("right")))
    }

    /// The name and the arity of the function of which this is a clause.
    fn signature(&self, node: Node<'f>) -> Option<(&'f str, usize)> {
        let head = FUNCTIONS.contains(&self.field(node, "target")).then(|| arguments(node))?;
        let head = self.guarded(*head.first()?).0;
        let name = head.child_by_field_name("target").or(head.child_by_field_name("operator"));
        Some((self.file.text_of(name.unwrap_or(head)), arguments(head).len()))
    }

    /// The expressions after `do`, in a block or as a keyword's value.
    fn body(&self, call: Node<'f>) -> Vec<Node<'f>> {
        let block = child(call, "do_block").into_iter().flat_map(children);
        let pairs =
            arguments(call).into_iter().filter(|it| it.kind() == "keywords").flat_map(children);
        let values = pairs.filter(|pair| self.field(*pair, "key").trim() == "do:");
        let block = block.filter(|it| !it.kind().ends_with("_block"));
        block.chain(values.filter_map(|pair| pair.child_by_field_name("value"))).collect()
    }

    fn within(
        &mut self,
        name: Option<&'f str>,
        noise: Option<&'static str>,
        then: impl FnOnce(&mut Self),
    ) {
        let (depth, outer) = (self.path.len(), (self.noise, self.variant));
        self.path.extend(name);
        self.noise = self.noise.or(noise);
        then(self);
        self.path.truncate(depth);
        (self.noise, self.variant) = outer;
    }

    /// Code outside functions only declares things, so it is searched for functions and attributes.
    fn definitions(&mut self, parent: Node<'f>) {
        let all = children(parent);
        let clauses = all.iter().filter(|it| !self.body(**it).is_empty());
        let mut signatures = Vec::from_iter(clauses.filter_map(|it| self.signature(*it)));
        signatures.sort_unstable();
        for node in all {
            let (target, attribute) =
                (self.field(node, "target"), node.child_by_field_name("operand"));
            if let Some(signature) = self.signature(node) {
                let first = signatures.partition_point(|it| *it < signature);
                self.function(node, signature, signatures.get(first + 1) == Some(&signature));
            } else if let Some(attribute) =
                attribute.filter(|_| self.field(node, "operator") == "@")
            {
                self.attribute(attribute);
            } else if matches!(target, "defmodule" | "defimpl") {
                let name = arguments(node).first().map(|it| self.file.text_of(*it));
                let noise = name.and_then(|name| noise::of_definition(name, 0));
                self.within(name, noise, |finder| finder.definitions(node));
            } else if matches!(target, "alias" | "import" | "require" | "use") {
                self.omissions.push((node.byte_range(), Omission::NOT_PRODUCT));
            } else {
                self.definitions(node);
            }
        }
    }

    fn attribute(&mut self, call: Node<'f>) {
        let name = self.field(call, "target");
        let is_scalar = |it: &Node| matches!(it.kind(), "integer" | "boolean" | "binary_operator");
        if RESERVED.contains(&name) {
            self.omissions.push((call.byte_range(), Omission::NOT_PRODUCT));
        } else if let Some(value) = arguments(call).into_iter().find(is_scalar) {
            self.within(Some(name), None, |finder| finder.visit(value));
        }
    }

    fn function(
        &mut self,
        node: Node<'f>,
        (name, arity): (&'f str, usize),
        has_other_clauses: bool,
    ) {
        self.within(Some(name), noise::of_definition(name, arity), |finder| {
            let (head, body) = (arguments(node)[0], finder.body(node));
            finder.variant = finder.file.text_of(head);
            if let (Some(first), Some(last)) = (body.first(), body.last()) {
                let range = first.start_byte()..last.end_byte();
                let values = if name.ends_with('?') { &["true", "false"][..] } else { &["nil"] };
                let text = &finder.file.text[range.clone()];
                finder.within(None, finder.noise_of(&body), |finder| {
                    // A body that is just a boolean already gets a literal mutant.
                    for value in values.iter().filter(|it| ![**it, "true", "false"].contains(&text))
                    {
                        finder.add(
                            Family::Body,
                            range.clone(),
                            value,
                            format!("replace the body with {value}"),
                        );
                    }
                });
                if has_other_clauses {
                    finder.delete(Family::Arm, node.byte_range(), head);
                }
            }
            finder.pattern(head);
            arguments(node)
                .into_iter()
                .skip(1)
                .chain(child(node, "do_block"))
                .for_each(|it| finder.visit(it));
        });
    }

    /// Mutates only the pattern's guard.
    fn pattern(&mut self, node: Node<'f>) {
        if let Some(guard) = self.guarded(node).1 {
            self.replace(Family::Guard, guard, "true");
            self.visit(guard);
        }
    }

    fn visit(&mut self, node: Node<'f>) {
        let (text, operator) = (self.file.text_of(node), node.child_by_field_name("operator"));
        let sides = node.child_by_field_name("left").zip(node.child_by_field_name("right"));
        match (node.kind(), self.field(node, "operator"), sides) {
            ("call", ..) => self.call(node),
            (_, "=" | "<-" | "->", Some((left, right))) => {
                self.pattern(left);
                self.visit(right);
            }
            (_, "::", Some((left, _))) => self.visit(left),
            ("binary_operator", word, Some((left, right))) => {
                if word == "|>" {
                    let noise = noise::of_call(self.field(right, "target"));
                    let stage = left.end_byte()..right.end_byte();
                    self.within(None, noise, |finder| finder.delete(Family::Call, stage, right));
                }
                if !matches!((word, self.file.text_of(right)), ("+" | "-", "0") | ("*" | "/", "1"))
                {
                    operator.into_iter().for_each(|it| self.swap(it));
                }
                [left, right].into_iter().for_each(|it| self.visit(it));
            }
            // `&1`, `&name/2` and `@name` hold nothing to change.
            ("unary_operator", "&", _) if !text.contains(['(', '[', '{', ' ', '"']) => {}
            ("unary_operator", "@", _) => {}
            ("unary_operator", "!" | "not" | "-", _) => {
                let Some(operand) = node.child_by_field_name("operand") else { return };
                self.replace(Family::Unary, node, self.file.text_of(operand));
                self.visit(operand);
            }
            ("boolean" | "atom", ..) => self.swap(node),
            ("integer", ..) => match text.replace('_', "").parse::<u64>() {
                Ok(1) => self.replace(Family::Literal, node, "0"),
                Ok(number) => {
                    self.replace(Family::Literal, node, &(u128::from(number) + 1).to_string())
                }
                Err(_) => {}
            },
            ("string", ..) if text != "\"\"" => self.replace(Family::Literal, node, "\"\""),
            _ => self.sequence(node),
        }
    }

    /// The children of a node. Among clauses or statements, each may be deleted.
    fn sequence(&mut self, node: Node<'f>) {
        let all = children(node);
        let own = all.iter().filter(|it| !it.kind().ends_with("_block")).count();
        let is_block = node.kind().ends_with("block") || node.kind() == "body";
        for (at, &item) in all.iter().enumerate() {
            if item.kind() == "stab_clause" && own > 1 {
                self.delete(
                    Family::Arm,
                    item.byte_range(),
                    item.child_by_field_name("left").unwrap_or(item),
                );
            } else if is_block
                && at + 1 < own
                && item.kind() == "call"
                && self.body(item).is_empty()
            {
                let is_directive =
                    matches!(self.field(item, "target"), "alias" | "import" | "require");
                if !is_directive && self.signature(item).is_none() {
                    self.within(None, self.noise_of(&[item]), |it| {
                        it.delete(Family::Statement, item.byte_range(), item)
                    });
                }
            }
            self.visit(item);
        }
    }

    fn call(&mut self, node: Node<'f>) {
        let (name, given) = (self.field(node, "target"), arguments(node));
        if let Some(signature) = self.signature(node) {
            return self.function(node, signature, false);
        }
        match (name, given.first()) {
            ("if" | "unless", Some(&condition)) => {
                let has_else = given.get(1).is_some_and(|it| children(*it).len() > 1)
                    || child(node, "do_block").is_some_and(|it| child(it, "else_block").is_some());
                let noise = self.noise_of(&self.body(node)).filter(|_| !has_else);
                self.within(None, noise, |finder| finder.condition(condition));
                given
                    .into_iter()
                    .skip(1)
                    .chain(child(node, "do_block"))
                    .for_each(|it| self.visit(it));
            }
            ("cond", _) => {
                for clause in self.body(node) {
                    let condition =
                        clause.child_by_field_name("left").into_iter().flat_map(children);
                    condition.for_each(|it| self.condition(it));
                    clause.child_by_field_name("right").into_iter().for_each(|it| self.visit(it));
                }
            }
            ("match?", Some(&pattern)) => {
                self.pattern(pattern);
                given.into_iter().skip(1).for_each(|it| self.visit(it));
            }
            _ => {
                node.child_by_field_name("target").into_iter().for_each(|it| self.swap(it));
                self.within(None, noise::of_arguments(name), |finder| finder.sequence(node));
            }
        }
    }

    fn condition(&mut self, node: Node<'f>) {
        if !matches!(node.kind(), "boolean" | "atom") {
            ["true", "false"].iter().for_each(|value| self.replace(Family::Condition, node, value));
            self.visit(node);
        }
    }

    /// If these expressions are all noise, the kind of the first.
    fn noise_of(&self, expressions: &[Node]) -> Option<&'static str> {
        let mut kinds = expressions.iter().map(|it| noise::of_call(self.field(*it, "target")));
        kinds.next()?.filter(|_| kinds.all(|kind| kind.is_some()))
    }

    fn swap(&mut self, word: Node) {
        for (family, one, other) in OPPOSITES {
            match self.file.text_of(word) {
                text if text == one => self.replace(family, word, other),
                text if text == other => self.replace(family, word, one),
                _ => {}
            }
        }
    }

    fn replace(&mut self, family: Family, node: Node, new: &str) {
        let what = format!("replace {} with {}", self.file.excerpt(node), excerpt(new));
        self.add(family, node.byte_range(), new, what);
    }

    fn delete(&mut self, family: Family, range: Range<usize>, shown: Node) {
        let kind = if family == Family::Arm { "clause " } else { "" };
        self.add(family, range, "", format!("delete {kind}{}", self.file.excerpt(shown)));
    }

    fn add(&mut self, family: Family, range: Range<usize>, replacement: &str, what: String) {
        self.mutations.push(Mutation {
            family,
            range,
            replacement: replacement.into(),
            description: format!("{what} in {}", self.path.last().unwrap_or(&"the file")),
            function: self.path.join("::"),
            variant: self.variant.split_whitespace().collect(),
            in_cargo_mutants: false,
            noise: self.noise,
            condition: None,
        });
    }
}
