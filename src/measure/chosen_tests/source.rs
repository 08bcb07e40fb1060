//! Which tests a file holds, and on which lines. It goes by names and indentation, which serves every
//! language that truekill has a runner for.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::conventions::{has_extension, is_test_file};
use crate::model::TestId;
use crate::mutant::LineEdit;

/// A function's name, or the title that a test or a group of tests is given.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    let function = r"\b(?:def|fn|func|void)\s+(\w+)";
    let call = r"^\s*(?:await\s+)?(?:test|it|specify|property|describe|context)\b[^'\x22`]*";
    let title = r"(?:'([^']+)'|\x22([^\x22]+)\x22|`([^`]+)`)";
    Regex::new(&format!("{function}|{call}{title}")).expect("the pattern is valid")
});
/// The characters that start a placeholder in a title, as in `adds %d` or `adds #{n}`.
const PLACEHOLDERS: [char; 3] = ['%', '$', '#'];

pub struct Source {
    path: PathBuf,
    lines: Vec<String>,
    /// By name, the lines of each function.
    functions: HashMap<String, Vec<Range<usize>>>,
    /// Each title up to its first placeholder, with its lines.
    titles: Vec<(String, Range<usize>)>,
}

/// The function that a test's name stands for, without its module, its class and its case.
pub fn leaf(name: &str) -> &str {
    let path = if name.contains("::") { name } else { name.split('/').next().unwrap_or(name) };
    let path = path.split(['[', '(']).next().unwrap_or(path).trim_end();
    path.rsplit([':', '.']).next().unwrap_or(path)
}

impl Source {
    pub fn read(root: &Path, path: &Path) -> Option<Self> {
        Some(Self::new(path, &String::from_utf8_lossy(&std::fs::read(root.join(path)).ok()?)))
    }

    fn new(path: &Path, text: &str) -> Self {
        let lines = Vec::from_iter(text.lines().map(str::to_owned));
        let (mut functions, mut titles) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (at, line) in lines.iter().enumerate() {
            let Some(found) = DECLARATION.captures(line) else { continue };
            if let Some(name) = found.get(1) {
                functions.entry(name.as_str().to_owned()).or_default().push(extent(&lines, at));
            } else if let Some(title) = found.iter().skip(2).flatten().next() {
                let fixed = title.as_str().split(PLACEHOLDERS).next().unwrap_or_default();
                titles.push((fixed.trim().to_owned(), extent(&lines, at)));
            }
        }
        Self { path: path.to_owned(), lines, functions, titles }
    }

    pub fn tests<'a>(&self, all: &'a [TestId]) -> Vec<&'a TestId> {
        all.iter().filter(|test| self.holds(test)).collect()
    }

    /// The tests whose own lines the edits touch. In a file of tests, an edit to shared code, such
    /// as a helper or a fixture, alters them all.
    pub fn altered<'a>(&self, all: &'a [TestId], edits: &[LineEdit]) -> Vec<&'a TestId> {
        let tests = Vec::from_iter(self.tests(all).into_iter().map(|it| (it, self.lines_of(it))));
        let is_code = |line: &str| {
            let line = line.trim();
            !line.is_empty() && !line.starts_with("//") && !line.starts_with("# ")
        };
        let touches = |edit: &LineEdit, lines: &Range<usize>| {
            edit.added.start < lines.end && lines.start < edit.added.end
                || edit.added.is_empty()
                    && edit.added.start == lines.end
                    && self.is_inner(edit, lines)
        };
        let alters_what_is_shared = |edit: &LineEdit| {
            let removed = Vec::from_iter(edit.removed.iter().map(|it| String::from_utf8_lossy(it)));
            let added = self.lines.get(edit.added.clone()).unwrap_or_default();
            let first_added = added.iter().find(|line| is_code(line));
            let is_in_a_test = tests.iter().flat_map(|it| &it.1).any(|lines| touches(edit, lines));
            let drops_a_test =
                added.is_empty() && removed.iter().any(|it| DECLARATION.is_match(it));
            let is_import =
                |line: &str| ["import ", "from ", "use "].iter().any(|it| line.starts_with(it));
            let grows_a_block =
                first_added.is_some_and(|it| indent(it) > 0 && !it.trim().starts_with('"'));
            !is_in_a_test
                && !drops_a_test
                && (grows_a_block || removed.iter().any(|line| is_code(line) && !is_import(line)))
        };
        let is_all = is_test_file(&self.path) && edits.iter().any(alters_what_is_shared);
        let is_altered = |own: &[Range<usize>]| match own {
            [] => !edits.is_empty(),
            own => own.iter().any(|lines| edits.iter().any(|edit| touches(edit, lines))),
        };
        tests.iter().filter(|(_, own)| is_all || is_altered(own)).map(|(test, _)| *test).collect()
    }

    /// Whether the lines that were removed right after a block were its last ones.
    fn is_inner(&self, edit: &LineEdit, block: &Range<usize>) -> bool {
        let first = edit.removed.first().map(|line| String::from_utf8_lossy(line));
        first.is_some_and(|it| {
            !it.trim().is_empty() && indent(&it) > indent(&self.lines[block.start])
        })
    }

    fn holds(&self, test: &TestId) -> bool {
        let path = self.path.to_string_lossy();
        let ends_with_path = |file: &str| Path::new(&*path).ends_with(file);
        let in_name = test.name.split_once("::").or(test.name.split_once(" - ")).map(|it| it.0);
        if let Some(file) = in_name.filter(|file| Path::new(file).extension().is_some()) {
            return ends_with_path(file);
        }
        // Cargo's group is the root of a crate, and Go's a package whose last part is the folder.
        let is_a_file = crate::conventions::is_code(Path::new(&*test.group))
            && !has_extension(&self.path, &["rs", "go"]);
        if is_a_file { ends_with_path(&test.group) } else { !self.lines_of(test).is_empty() }
    }

    /// The test's lines in this file. Empty if they are not found.
    fn lines_of(&self, test: &TestId) -> Vec<Range<usize>> {
        if let Some(functions) = self.functions.get(leaf(&test.name)) {
            return functions.clone();
        }
        // A test's full name joins the enclosing titles, so its own is the innermost that matches.
        let fitting = self.titles.iter().filter(|(title, _)| test.name.contains(title.as_str()));
        let fitting = Vec::from_iter(fitting.filter(|(title, _)| !title.is_empty()));
        let is_outer = |lines: &Range<usize>| {
            self.titles.iter().any(|(_, inner)| inner != lines && lines.contains(&inner.start))
        };
        let own = Vec::from_iter(fitting.into_iter().filter(|(_, lines)| !is_outer(lines)));
        let longest = own.iter().map(|(title, _)| title.len()).max();
        let own = own.into_iter().filter(|(title, _)| Some(title.len()) == longest);
        own.map(|(_, lines)| lines.clone()).collect()
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The lines of what is declared at `at`, with the attributes or decorators above it.
fn extent(lines: &[String], at: usize) -> Range<usize> {
    let depth = indent(&lines[at]);
    let mut start = at;
    for (above, line) in lines[..at].iter().enumerate().rev() {
        let text = line.trim();
        if indent(line) == depth && (text.starts_with('@') || text.starts_with("#[")) {
            start = above;
        } else if text.is_empty() || indent(line) <= depth && !text.starts_with([')', ']']) {
            break;
        }
    }
    let mut end = at + 1;
    for (below, line) in lines.iter().enumerate().skip(at + 1) {
        let text = line.trim();
        let closes =
            indent(line) == depth && (text.starts_with([')', ']', '}', '{']) || text == "end");
        if indent(line) > depth && !text.is_empty() || closes {
            end = below + 1;
        } else if !text.is_empty() {
            break;
        }
    }
    start..end
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tests that are altered when `old` in the text becomes `new`.
    fn altered(path: &str, text: &str, tests: &[(&str, &str)], old: &str, new: &str) -> String {
        assert!(text.contains(old), "{old}");
        let changed = text.replacen(old, new, 1);
        let all = Vec::from_iter(tests.iter().map(|(group, name)| TestId::new(group, name)));
        let edits = LineEdit::between(text.as_bytes(), changed.as_bytes());
        let found = Source::new(Path::new(path), &changed).altered(&all, &edits);
        Vec::from_iter(found.iter().map(|test| leaf(&test.name))).join(",")
    }

    #[test]
    fn an_edit_alters_the_test_that_it_is_in_or_all_that_share_it() {
        let text = "import a\n\ndef helper():\n    return 1\n\n@mark(\n    2,\n)\n\
                    def test_a(n):\n    x = 3\n    assert x\n\ndef test_b():\n    assert 4\n";
        let tests = ["t/test_x.py::test_a[2]", "t/test_x.py::test_b", "t/test_y.py::test_b"];
        for (old, new, expected) in [
            ("x = 3", "x = 5", "test_a"),
            ("2,", "2, 6,", "test_a"),
            ("    assert x\n", "", "test_a"),
            ("assert 4", "assert 5", "test_b"),
            ("return 1", "return 2", "test_a,test_b"),
            ("import a", "import a, b", ""),
            ("import a\n", "import a\n\ndef other():\n    pass\n", ""),
        ] {
            let found = altered("t/test_x.py", text, &tests.map(|it| ("", it)), old, new);
            assert_eq!(found, expected, "{old}");
        }
    }

    #[test]
    fn tests_are_found_by_their_function_or_their_title() {
        let rust = "fn f() -> u8 { 1 }\nmod tests {\n    #[test]\n    fn a() {\n        2;\n    }\n    \
                    #[test]\n    fn b() {}\n}\n";
        let tests = [("p src/lib.rs", "m::tests::a"), ("p src/lib.rs", "m::tests::b")];
        assert_eq!(altered("src/m.rs", rust, &tests, "2;", "3;"), "a");
        assert_eq!(altered("src/m.rs", rust, &tests, "{ 1 }", "{ 2 }"), "");

        let go =
            "func TestA(t *testing.T) {\n\tone()\n}\n\nfunc TestB(t *testing.T) {\n\ttwo()\n}\n";
        let tests = [("m/p", "TestA"), ("m/p", "TestB/case")];
        assert_eq!(altered("p/p_test.go", go, &tests, "two", "three"), "TestB");

        let js = "describe('cart', () => {\n  it('adds', () => {\n    one()\n  })\n  \
                  it.each([1])('adds up %d', () => {\n    two()\n  })\n})\n";
        let tests = [("a.test.js", "cart adds"), ("a.test.js", "cart adds up 1"), ("b.js", "adds")];
        assert_eq!(altered("a.test.js", js, &tests, "one", "uno"), "cart adds");
        assert_eq!(altered("a.test.js", js, &tests, "two", "dos"), "cart adds up 1");

        let elixir =
            "  test \"adds\" do\n    one()\n  end\n\n  test \"takes\" do\n    two()\n  end\n";
        let tests = [("CartTest", "test adds"), ("CartTest", "test takes")];
        assert_eq!(altered("test/cart_test.exs", elixir, &tests, "two", "dos"), "test takes");
    }
}
