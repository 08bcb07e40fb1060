//! Which tests a change to a `_test.go` file may have weakened.

use std::collections::BTreeSet;

use super::parse;
use crate::language::Tests;
use crate::language::syntax::{SyntaxFile, children, descendants};

/// `None` stands for any test. A test that is changed or gone weakens only itself, and a new
/// function weakens none.
pub fn tests(old: &str, new: &str) -> Option<Vec<Tests>> {
    let (old, new) = (parse(old).ok()?, parse(new).ok()?);
    let (before, after) = (declarations(&old), declarations(&new));
    let is_hook = |name: &str| matches!(name, "" | "init" | "TestMain");
    if after.difference(&before).any(|(name, _)| is_hook(name))
        || (!before.is_empty() && constraints(&old.text) != constraints(&new.text))
    {
        return None;
    }
    let weakened = before.difference(&after).map(|(name, _)| {
        let is_test =
            ["Test", "Example", "Fuzz", "Benchmark"].iter().any(|it| name.starts_with(it));
        let is_called = old.text.matches(&format!("{name}(")).count() > 1;
        (is_test && !is_hook(name) && !is_called).then(|| Tests::WithPart((*name).into()))
    });
    weakened
        .filter(|it| !matches!(it, Some(Tests::WithPart(name)) if name.starts_with("Benchmark")))
        .collect()
}

/// Each declaration's name, if it is a plain function, and its text. A new type does nothing by
/// itself, and nor does an import that has no name of its own.
fn declarations(file: &SyntaxFile) -> BTreeSet<(&str, &str)> {
    let mut found = BTreeSet::new();
    for node in children(file.root()) {
        let name =
            |node: tree_sitter::Node| node.child_by_field_name("name").map(|it| file.text_of(it));
        match node.kind() {
            "package_clause" => {}
            "import_declaration" => {
                let named = descendants(node).filter(|it| name(*it).is_some());
                found.extend(named.map(|it| ("", file.text_of(it))));
            }
            "function_declaration" => found.extend(name(node).zip(Some(file.text_of(node)))),
            "type_declaration" => drop(found.insert(("type", file.text_of(node)))),
            _ => drop(found.insert(("", file.text_of(node)))),
        }
    }
    found
}

fn constraints(text: &str) -> Vec<&str> {
    text.lines().filter(|it| it.starts_with("//go:") || it.starts_with("// +build")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_test_weakens_itself_and_a_changed_helper_any_test() {
        let old = "package p\nfunc check() {}\nfunc TestA(t *T) { check() }\n";
        let after = |from: &str, to: &str| tests(old, &old.replace(from, to));
        assert_eq!(after("func check", "import \"os\"\nfunc TestB() {}\nfunc check"), Some(vec![]));
        assert_eq!(tests("", old), Some(vec![]));
        assert_eq!(after("{ check() }", "{}"), Some(vec![Tests::WithPart("TestA".into())]));
        assert_eq!(after("check() {}", "check() { return }"), None);
        assert_eq!(after("func check", "func TestMain() {}\nfunc check"), None);
        assert_eq!(after("package", "//go:build slow\npackage"), None);
    }
}
