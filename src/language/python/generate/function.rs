//! Functions: what is known of each, its default arguments, and new bodies for it.

use std::collections::{HashMap, HashSet};

use tree_sitter::Node;

use super::{Change, Surroundings, Walk, code_end, field, first_child, noise};
use crate::language::syntax::{SyntaxFile, children, descendants};
use crate::mutant::generated::Family;

/// Methods that change the collection which they are called on.
const CHANGING: [&str; 11] = [
    "add",
    "append",
    "clear",
    "discard",
    "extend",
    "insert",
    "pop",
    "popitem",
    "remove",
    "setdefault",
    "update",
];

#[derive(Default)]
pub struct Function<'t> {
    /// Each local name, and where it is first bound.
    bound: HashMap<&'t str, usize>,
    /// The names in a `global` or `nonlocal` statement.
    declared: HashSet<&'t str>,
    /// The first name of each target that the function stores into, as `a` of `a.b[c]`.
    written: HashSet<&'t str>,
    pub yields: usize,
    returns_values: bool,
    pub writes_shared_state: bool,
    /// The start of its body's only statement.
    pub only_statement: Option<usize>,
}

impl<'t> Function<'t> {
    fn read(file: &'t SyntaxFile, node: Node<'t>, outer: Option<&Self>) -> Self {
        let mut function = Self::default();
        for parameter in field(node, "parameters").into_iter().flat_map(children) {
            let name = descendants(parameter).find(|it| it.kind() == "identifier");
            function.bound.extend(name.map(|it| (file.text_of(it), 0)));
        }
        field(node, "body").into_iter().for_each(|body| function.note(file, body));
        let is_local = |name: &&str| {
            *name != "cls"
                && [Some(&function), outer].iter().flatten().any(|it| it.bound.contains_key(name))
        };
        function.writes_shared_state |= !function.written.iter().all(is_local);
        function
    }

    fn note(&mut self, file: &'t SyntaxFile, node: Node<'t>) {
        match node.kind() {
            "function_definition" | "class_definition" | "lambda" => return,
            "yield" => self.yields += 1,
            "return_statement" => {
                self.returns_values |= first_child(node).is_some_and(|it| it.kind() != "none");
            }
            "global_statement" | "nonlocal_statement" => {
                self.writes_shared_state |= node.kind() == "global_statement";
                self.declared.extend(children(node).into_iter().map(|it| file.text_of(it)));
            }
            "assignment" if field(node, "right").is_none() => {}
            "assignment" | "augmented_assignment" | "for_statement" => {
                field(node, "left").into_iter().for_each(|target| self.store(file, target));
            }
            "as_pattern_target" | "delete_statement" => {
                children(node).into_iter().for_each(|target| self.store(file, target));
            }
            "call" => {
                let method = field(node, "function").filter(|callee| {
                    field(*callee, "attribute")
                        .is_some_and(|it| CHANGING.contains(&file.text_of(it)))
                });
                method.into_iter().for_each(|target| self.store(file, target));
            }
            _ => {}
        }
        children(node).into_iter().for_each(|child| self.note(file, child));
    }

    fn store(&mut self, file: &'t SyntaxFile, target: Node<'t>) {
        match target.kind() {
            "identifier" => {
                _ = self.bound.entry(file.text_of(target)).or_insert(target.start_byte())
            }
            "attribute" | "subscript" => {
                let is_link = |it: &Node| matches!(it.kind(), "attribute" | "subscript");
                let links = std::iter::successors(Some(target), |it| {
                    first_child(*it).filter(|_| is_link(it))
                });
                let start = links.last().filter(|it| it.kind() == "identifier");
                self.written.extend(start.map(|it| file.text_of(it)));
            }
            _ => children(target).into_iter().for_each(|part| self.store(file, part)),
        }
    }

    /// Whether the name may have a value already, before this place.
    pub fn has_value(&self, name: &str, at: usize) -> bool {
        self.declared.contains(name) || self.bound.get(name).is_some_and(|first| *first < at)
    }
}

impl<'t> Walk<'t> {
    pub(super) fn function(&mut self, node: Node<'t>, place: Surroundings<'t>) {
        let Some((name, body)) = field(node, "name").zip(field(node, "body")) else { return };
        let name = self.text(name);
        // A property's setter has the name of its getter.
        let decorators =
            node.parent().into_iter().flat_map(children).map(|it| (it.kind(), self.text(it)));
        let role = node.parent().filter(|it| it.kind() == "decorated_definition").and_then(|_| {
            let mut decorators = decorators.filter(|(kind, _)| *kind == "decorator");
            decorators.find_map(|(_, text)| text.strip_prefix('@')?.strip_prefix(name))
        });
        let variant = std::mem::replace(&mut self.variant, role.unwrap_or_default().into());
        self.names.push(name);
        field(node, "parameters").into_iter().for_each(|it| self.visit(it, place));

        let mut function = Function::read(self.file, node, self.function.as_ref());
        let mut statements = children(body);
        statements.drain(..statements.iter().take_while(|it| noise::is_docstring(**it)).count());
        function.only_statement =
            statements.first().filter(|_| statements.len() == 1).map(Node::start_byte);
        let bodies = bodies(self.file, node, &function);
        let outer = self.function.replace(function);
        if let Some((first, last)) = statements.first().zip(statements.last())
            && !statements.iter().all(|it| does_nothing(self.file, *it))
        {
            let (range, owner) = (first.start_byte()..code_end(*last), self.names.join("."));
            let place = Surroundings {
                noise: place.noise.or(noise::kind_of_all(self.file, &statements)),
                ..place
            };
            for new in bodies.iter().filter(|new| **new != &self.file.text[range.clone()]) {
                let words = format!("replace the body of {owner} with {new}");
                self.add(Family::Body, Change::new(range.clone(), new, words), place);
            }
        }
        self.visit(body, place);
        (self.function, self.variant) = (outer, variant);
        self.names.pop();
    }
}

/// The replacement bodies for a function. A generator stays a generator.
fn bodies(file: &SyntaxFile, node: Node, function: &Function) -> &'static [&'static str] {
    let returned = field(node, "return_type").map_or("", |it| file.text_of(it));
    match returned.split('[').next().filter(|_| !returned.contains('|')).unwrap_or_default() {
        _ if function.yields > 0 && file.text_of(node).starts_with("async") => &["return; yield"],
        _ if function.yields > 0 => &["yield from ()"],
        _ if !function.returns_values => &["pass"],
        "bool" => &["return True", "return False"],
        "int" => &["return 0"],
        "float" => &["return 0.0"],
        "str" => &["return \"\""],
        "bytes" => &["return b\"\""],
        "list" | "List" => &["return []"],
        "dict" | "Dict" => &["return {}"],
        _ => &["return None"],
    }
}

/// Whether the statement is a placeholder, as in a stub or an abstract method.
pub fn does_nothing(file: &SyntaxFile, statement: Node) -> bool {
    let inner = first_child(statement);
    match statement.kind() {
        "pass_statement" => true,
        "expression_statement" => inner.is_some_and(|it| it.kind() == "ellipsis"),
        "return_statement" => inner.is_none_or(|it| it.kind() == "none"),
        "raise_statement" => {
            inner.is_some_and(|it| file.text_of(it).starts_with("NotImplementedError"))
        }
        _ => false,
    }
}
