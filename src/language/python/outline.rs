//! Which tests a change to a Python file may have weakened.

use std::collections::BTreeMap;
use std::path::Path;

use tree_sitter::Node;

use super::generate;
use crate::language::Tests;
use crate::language::syntax::{SyntaxFile, children, descendants};

/// A definition whose name has one of these prefixes is used without being named.
const IMPLICIT: [&str; 7] =
    ["__", "load_tests", "pytest", "setUp", "setup", "tearDown", "teardown"];

/// A file's code without its comments and spacing.
#[derive(Default)]
struct Outline {
    /// Each function, and the head of each class, by its path.
    definitions: BTreeMap<Vec<String>, String>,
    imports: Vec<String>,
    /// All other statements, in order.
    rest: Vec<String>,
}

/// `None` stands for any test.
pub fn weakened(path: &Path, old: &str, new: &str, product: bool) -> Option<Vec<Tests>> {
    let parse = |text| generate::parse(path, text).ok();
    let (old, new) = (parse(old)?, parse(new)?);
    if product {
        let kept = doctests(&new);
        return doctests(&old).iter().all(|it| kept.contains(it)).then(Vec::new);
    }
    let ([before, after], name) = ([&old, &new].map(Outline::of), path.file_name()?.to_str()?);
    let mentions = |file: &SyntaxFile, word: &str| {
        descendants(file.root())
            .filter(|it| it.child_count() == 0 && file.text_of(*it) == word)
            .count()
    };
    // Other files may use what a conftest or a helper defines.
    let holds_tests = name.starts_with("test") || name.ends_with("_test.py");
    let is_same_otherwise =
        before.rest == after.rest && before.imports.iter().all(|it| after.imports.contains(it));
    let mut tests = Vec::new();
    for (path, text) in &after.definitions {
        let name = path.last()?;
        let is_implicit =
            IMPLICIT.iter().any(|it| name.starts_with(it)) || text.contains("autouse");
        let is_new_class = |end| !before.definitions.contains_key(&path[..end]);
        let is_beside = name.starts_with("test") || !is_implicit && mentions(&old, name) == 0;
        let is_harmless = holds_tests && (is_beside || (1..path.len()).any(is_new_class));
        (before.definitions.contains_key(path) || is_harmless).then_some(())?;
    }
    for (path, text) in &before.definitions {
        if after.definitions.get(path) != Some(text) {
            let name = path.last()?;
            let defined = before.definitions.keys().filter(|it| it.last() == Some(name)).count();
            (name.starts_with("test") && mentions(&old, name) == defined).then_some(())?;
            tests.push(Tests::Containing(name.clone()));
        }
    }
    (is_same_otherwise || old.text.is_empty() && holds_tests && !new.text.contains("autouse"))
        .then_some(tests)
}

fn doctests(file: &SyntaxFile) -> Vec<&str> {
    let strings = descendants(file.root()).filter(|it| it.kind() == "string");
    strings.map(|it| file.text_of(it)).filter(|text| text.contains(">>>")).collect()
}

impl Outline {
    fn of(file: &SyntaxFile) -> Self {
        let mut outline = Self::default();
        outline.add(file, file.root(), &[]);
        outline
    }

    fn add(&mut self, file: &SyntaxFile, block: Node, around: &[String]) {
        for statement in children(block) {
            let definition = statement.child_by_field_name("definition").unwrap_or(statement);
            let field = |name| definition.child_by_field_name(name);
            match field("name").zip(field("body")) {
                Some((name, body)) => {
                    let path = [around, &[file.text_of(name).into()]].concat();
                    let is_class = definition.kind() == "class_definition";
                    let end = if is_class { body.start_byte() } else { statement.end_byte() };
                    *self.definitions.entry(path.clone()).or_default() +=
                        &words(file, statement, end);
                    if is_class {
                        self.add(file, body, &path);
                    }
                }
                None if statement.kind().starts_with("import") => {
                    let module = field("module_name").map_or("", |it| file.text_of(it));
                    let names = children(statement)
                        .into_iter()
                        .map(|it| format!("{module} {}", file.text_of(it)));
                    self.imports.extend(names);
                }
                None => {
                    self.rest.push(around.join(".") + &words(file, statement, statement.end_byte()))
                }
            }
        }
    }
}

/// The node's tokens up to `end`. A statement's column stands for its nesting.
fn words(file: &SyntaxFile, node: Node, end: usize) -> String {
    let word = |it: Node| match it.kind() {
        "comment" => None,
        kind if kind.ends_with("_statement") => Some(it.start_position().column.to_string()),
        kind => {
            (it.child_count() == 0 || kind == "string_content").then(|| file.text_of(it).into())
        }
    };
    Vec::from_iter(descendants(node).filter(|it| it.start_byte() < end).filter_map(word)).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "from a import b\ndef helper(): return 1\nclass TestIt:\n    def test_one(self):\n        assert helper()\n";

    fn after(old: &str, new: &str) -> Option<Vec<Tests>> {
        weakened("test_it.py".as_ref(), OLD, &OLD.replace(old, new), false)
    }

    #[test]
    fn only_a_change_to_what_the_old_tests_run_can_weaken_them() {
        assert_eq!(after("import b", "import c, b  # why"), Some(vec![]));
        assert_eq!(
            after("class", "def other(): pass\ndef test_new(): other()\nclass"),
            Some(vec![])
        );
        assert_eq!(after("assert ", ""), Some(vec![Tests::Containing("test_one".into())]));
        assert_eq!(after("return 1", "return 2"), None);
        assert_eq!(after("class", "pytestmark = skip\nclass"), None);
        assert_eq!(after("class", "@skip\nclass"), None);
        assert_eq!(after("TestIt:", "TestIt:\n    def setUp(self): pass"), None);
    }

    #[test]
    fn a_change_to_the_product_weakens_nothing_but_its_doctests() {
        let old = "def f():\n    '>>> f()'\n    return 1\n";
        let after = |from, to| weakened("a.py".as_ref(), old, &old.replace(from, to), true);
        assert_eq!((after("1", "2"), after(">>> f()", "")), (Some(vec![]), None));
    }
}
