//! Where a file's variables and imports are used. Go rejects unused ones, so a mutant must not
//! remove a last use.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tree_sitter::Node;

use crate::language::syntax::{SyntaxFile, children};

#[derive(Default)]
pub struct Uses {
    /// Each place that may be a use, with the index of its binding. In the order of the text.
    mentions: Vec<(usize, usize)>,
    bindings: Vec<Binding>,
    /// The offsets of the names that a `:=` only assigns to, since its scope has them already.
    pub reassigned: HashSet<usize>,
    /// With a dot import, any name may be the last use of an import.
    has_dot_import: bool,
}

#[derive(Default)]
struct Binding {
    declared_at: usize,
    may_be_unused: bool,
    /// The first and the last place that is certainly a use.
    used: Option<(usize, usize)>,
}

impl Uses {
    pub fn of(file: &SyntaxFile) -> Self {
        let (uses, scopes, packages) = Default::default();
        let mut resolver = Resolver { file, uses, scopes, packages };
        resolver.visit(file.root());
        resolver.uses.mentions.sort_unstable();
        resolver.uses
    }

    /// Whether the file may no longer compile without this text.
    pub fn are_lost_with(&self, range: &Range<usize>) -> bool {
        let first = self.mentions.partition_point(|(at, _)| *at < range.start);
        let inside = self.mentions[first..].iter().take_while(|(at, _)| *at < range.end);
        self.has_dot_import
            || inside.map(|(_, index)| &self.bindings[*index]).any(|binding| {
                let is_outside = |(first, last)| first < range.start || last >= range.end;
                !binding.may_be_unused
                    && !range.contains(&binding.declared_at)
                    && !binding.used.is_some_and(is_outside)
            })
    }
}

struct Resolver<'f> {
    file: &'f SyntaxFile,
    uses: Uses,
    /// The scopes inside functions, the innermost last.
    scopes: Vec<HashMap<&'f str, usize>>,
    packages: HashMap<&'f str, usize>,
}

impl<'f> Resolver<'f> {
    fn visit(&mut self, node: Node<'f>) {
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            "import_spec" => match field("name") {
                Some(name) if name.kind() == "dot" => self.uses.has_dot_import = true,
                Some(name) => drop(self.package(self.file.text_of(name))),
                None => {}
            },
            "function_declaration" | "method_declaration" | "func_literal" => self.function(node),
            "block"
            | "if_statement"
            | "for_statement"
            | "expression_switch_statement"
            | "expression_case"
            | "default_case"
            | "type_case"
            | "communication_case" => {
                self.scopes.push(HashMap::new());
                self.visit_all(children(node));
                self.scopes.pop();
            }
            "type_switch_statement" => {
                self.scopes.push(HashMap::new());
                self.visit_all(field("initializer").into_iter().chain(field("value")));
                self.declare(field("alias").map(children).unwrap_or_default(), false);
                self.visit_all(
                    children(node).into_iter().filter(|it| it.kind().ends_with("_case")),
                );
                self.scopes.pop();
            }
            "short_var_declaration"
            | "range_clause"
            | "receive_statement"
            | "assignment_statement" => {
                self.visit_all(field("right"));
                let left = field("left").map(children).unwrap_or_default();
                if node.children(&mut node.walk()).any(|token| token.kind() == ":=") {
                    self.declare(left, false);
                } else {
                    left.into_iter().for_each(|target| self.visit_unread(target));
                }
            }
            "inc_statement" | "dec_statement" => {
                children(node).into_iter().for_each(|target| self.visit_unread(target));
            }
            "var_spec" | "const_spec" => {
                self.visit_all(field("type").into_iter().chain(field("value")));
                self.declare(names(node), node.kind() == "const_spec");
            }
            "parameter_declaration" | "variadic_parameter_declaration" => {
                self.visit_all(field("type"));
            }
            // A key may be a variable, or the name of a field.
            "keyed_element" => {
                field("key").into_iter().flat_map(children).for_each(|key| self.visit_unread(key));
                self.visit_all(field("value"));
            }
            "selector_expression" | "qualified_type" => {
                self.visit_before_dot(field("operand").or(field("package")).unwrap_or(node));
            }
            "identifier" | "type_identifier" => self.mention(node, self.local(node), true),
            _ => self.visit_all(children(node)),
        }
    }

    fn visit_all(&mut self, nodes: impl IntoIterator<Item = Node<'f>>) {
        nodes.into_iter().for_each(|node| self.visit(node));
    }

    /// A function's parameters and results share the scope of its body.
    fn function(&mut self, node: Node<'f>) {
        let lists = ["receiver", "type_parameters", "parameters", "result"];
        let lists = Vec::from_iter(lists.into_iter().filter_map(|it| node.child_by_field_name(it)));
        self.visit_all(lists.iter().copied());
        self.scopes.push(HashMap::new());
        self.declare(lists.into_iter().flat_map(children).flat_map(names).collect(), true);
        self.visit_all(node.child_by_field_name("body").into_iter().flat_map(children));
        self.scopes.pop();
    }

    fn visit_unread(&mut self, node: Node<'f>) {
        match node.kind() {
            "identifier" => self.mention(node, self.local(node), false),
            _ => self.visit(node),
        }
    }

    /// An import's path does not tell its package's name, so any name in lower case may be one.
    fn visit_before_dot(&mut self, node: Node<'f>) {
        let name = self.file.text_of(node);
        if !node.kind().ends_with("identifier") {
            return self.visit(node);
        }
        let is_package = self.packages.contains_key(name) || !name.contains(char::is_uppercase);
        let binding = self.local(node).or_else(|| is_package.then(|| self.package(name)));
        self.mention(node, binding, true);
    }

    fn package(&mut self, name: &'f str) -> usize {
        let bindings = &mut self.uses.bindings;
        *self.packages.entry(name).or_insert_with(|| {
            bindings.push(Binding::default());
            bindings.len() - 1
        })
    }

    fn local(&self, name: Node) -> Option<usize> {
        self.scopes.iter().rev().find_map(|scope| scope.get(self.file.text_of(name))).copied()
    }

    fn mention(&mut self, node: Node, binding: Option<usize>, is_certain: bool) {
        let (Some(binding), at) = (binding, node.start_byte()) else { return };
        self.uses.mentions.push((at, binding));
        if is_certain {
            let (first, last) = self.uses.bindings[binding].used.get_or_insert((at, at));
            (*first, *last) = (at.min(*first), at.max(*last));
        }
    }

    fn declare(&mut self, names: Vec<Node>, may_be_unused: bool) {
        let Some(scope) = self.scopes.last_mut() else { return };
        for name in names.into_iter().filter(|name| self.file.text_of(*name) != "_") {
            let (text, declared_at) = (self.file.text_of(name), name.start_byte());
            if scope.contains_key(text) {
                self.uses.reassigned.insert(declared_at);
            } else {
                scope.insert(text, self.uses.bindings.len());
                self.uses.bindings.push(Binding { declared_at, may_be_unused, used: None });
            }
        }
    }
}

/// What a declaration declares.
pub fn names(node: Node<'_>) -> Vec<Node<'_>> {
    node.children_by_field_name("name", &mut node.walk()).filter(Node::is_named).collect()
}
