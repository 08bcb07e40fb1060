//! The Python code that nobody should have to test, and the code that only declares something.

use tree_sitter::Node;

use super::{field, first_child};
use crate::language::syntax::{SyntaxFile, children};
use crate::mutant::generated::noise::{
    CAPACITY_HINTS, DEBUG_ASSERTIONS, DEBUG_OUTPUT, LOGGING, MESSAGES, METRICS,
};

type Names = &'static [&'static str];

/// Noise calls: the words to look for in the receiver's name, the methods, and the kind of noise.
const CALLS: [(Names, Names, &str); 4] = [
    (
        &["log", "logger", "logging", "getlogger", "structlog"],
        &[
            "critical",
            "debug",
            "error",
            "exception",
            "fatal",
            "info",
            "log",
            "trace",
            "warn",
            "warning",
        ],
        LOGGING,
    ),
    (&["logging", "structlog"], &["basicConfig", "getLogger", "get_logger"], LOGGING),
    (
        &["metric", "metrics", "statsd", "histogram", "gauge", "span"],
        &[
            "add_event",
            "gauge",
            "inc",
            "incr",
            "increment",
            "observe",
            "set_attribute",
            "set_tag",
            "timing",
        ],
        METRICS,
    ),
    (&["traceback"], &["print_exc", "print_exception", "print_stack"], DEBUG_OUTPUT),
];
const KEYWORDS: [(Names, &str); 3] = [
    (&["description", "doc", "epilog", "help", "help_text", "metavar", "verbose_name"], MESSAGES),
    (&["stacklevel"], MESSAGES),
    (&["buffering", "chunk_size", "chunksize"], CAPACITY_HINTS),
];
const FUNCTIONS: [(Names, &str); 1] = [(&["__repr__", "__rich_repr__"], DEBUG_OUTPUT)];
/// Strings passed to a `SPEAKING` function, or stored under a `SPOKEN` name, are messages.
const SPEAKING: Names =
    &["_", "echo", "fail", "gettext", "gettext_lazy", "ngettext", "print", "secho", "warn"];
const SPOKEN: Names = &["errmsg", "hint", "message", "msg", "reason"];
const ERRORS: Names = &["Error", "Exception", "Warning"];

/// Calls and names that only declare types, or describe the module.
const TYPING: Names = &["NewType", "ParamSpec", "TypeAliasType", "TypeVar", "TypeVarTuple"];
const TAKING_A_NAME: Names = &["Enum", "NamedTuple", "TypedDict", "cast", "namedtuple"];
const TYPES: Names = &["Annotated", "Callable", "Literal", "Optional", "Union"];
const METADATA: Names = &[
    "__all__",
    "__author__",
    "__copyright__",
    "__doc__",
    "__email__",
    "__license__",
    "__slots__",
    "__version__",
    "TYPE_CHECKING",
];

/// `c` of `a.b.c`.
fn last_name<'t>(file: &'t SyntaxFile, node: Node) -> &'t str {
    file.text_of(field(node, "attribute").unwrap_or(node))
}

fn callee<'t>(file: &'t SyntaxFile, call: Node) -> &'t str {
    field(call, "function").map_or("", |it| last_name(file, it))
}

/// The kind of noise that the whole node is.
pub fn kind_of(file: &SyntaxFile, node: Node) -> Option<&'static str> {
    let listed = |table: &[(Names, &'static str)]| {
        let name = file.text_of(field(node, "name")?);
        table.iter().find(|(names, _)| names.contains(&name)).map(|(_, kind)| *kind)
    };
    match node.kind() {
        "call" => kind_of_call(file, node),
        "expression_statement" | "await" => first_child(node).and_then(|it| kind_of(file, it)),
        "assert_statement" => Some(DEBUG_ASSERTIONS),
        "keyword_argument" => listed(&KEYWORDS),
        "function_definition" => listed(&FUNCTIONS),
        "if_statement" if first_child(node).is_some_and(|it| file.text_of(it) == "__debug__") => {
            Some(DEBUG_ASSERTIONS)
        }
        // A branch or a loop whose blocks hold only noise is noise too.
        "if_statement" | "for_statement" | "elif_clause" | "else_clause" => {
            let is_branch =
                |it: &Node| matches!(it.kind(), "block" | "elif_clause" | "else_clause");
            kind_of_all(file, &Vec::from_iter(children(node).into_iter().filter(is_branch)))
        }
        "block" => kind_of_all(file, &children(node)),
        _ => None,
    }
}

pub fn kind_of_all(file: &SyntaxFile, nodes: &[Node]) -> Option<&'static str> {
    let kinds: Option<Vec<_>> = nodes.iter().map(|it| kind_of(file, *it)).collect();
    kinds?.first().copied()
}

fn kind_of_call(file: &SyntaxFile, call: Node) -> Option<&'static str> {
    let method = callee(file, call);
    if method == "lru_cache" {
        return Some(CAPACITY_HINTS);
    }
    let object = field(field(call, "function")?, "object")?;
    let object = field(object, "function").unwrap_or(object);
    let name = last_name(file, object).to_lowercase();
    let is_made_on = |words: Names| name.split('_').any(|word| words.contains(&word));
    let rule =
        CALLS.iter().find(|(words, methods, _)| methods.contains(&method) && is_made_on(words));
    rule.map(|(.., kind)| *kind)
}

/// Whether the strings in `child` are only messages. `inherited` is the answer for `parent`.
pub fn is_message(
    file: &SyntaxFile,
    parent: Node,
    child: Node,
    index: usize,
    inherited: bool,
) -> bool {
    let is_spoken = |name: Node| {
        let name = last_name(file, name).to_lowercase();
        name.rsplit('_').next().is_some_and(|word| SPOKEN.contains(&word))
    };
    match parent.kind() {
        "raise_statement" => true,
        "call" if index > 0 => {
            let name = callee(file, parent);
            inherited || SPEAKING.contains(&name) || ERRORS.iter().any(|it| name.ends_with(it))
        }
        "assignment" | "augmented_assignment" | "keyword_argument" => {
            inherited || index > 0 && first_child(parent).is_some_and(is_spoken)
        }
        // A key or a comparison decides something, wherever it stands.
        "subscript" | "comparison_operator" | "lambda" => false,
        _ => inherited && child.kind() != "block",
    }
}

pub fn is_docstring(statement: Node) -> bool {
    let is_text = |it: Node| matches!(it.kind(), "string" | "concatenated_string");
    statement.kind() == "expression_statement"
        && matches!(children(statement)[..], [only] if is_text(super::bare(only)))
}

pub fn is_main_guard(file: &SyntaxFile, condition: Node) -> bool {
    condition.kind() == "comparison_operator"
        && first_child(condition).is_some_and(|it| file.text_of(it) == "__name__")
}

/// Whether the node has no behaviour that a test could check.
pub fn is_declaration(file: &SyntaxFile, node: Node) -> bool {
    let names = |field_name, names: Names| {
        field(node, field_name).is_some_and(|it| names.contains(&last_name(file, it)))
    };
    match node.kind() {
        "import_statement" | "import_from_statement" | "future_import_statement" => true,
        "expression_statement" => {
            is_docstring(node) || first_child(node).is_some_and(|it| is_declaration(file, it))
        }
        "assignment" | "augmented_assignment" => {
            names("left", METADATA)
                || field(node, "type").is_some_and(|it| file.text_of(it).ends_with("TypeAlias"))
        }
        "if_statement" => {
            names("condition", &["TYPE_CHECKING"]) && field(node, "alternative").is_none()
        }
        "call" => TYPING.contains(&callee(file, node)),
        "subscript" => names("value", TYPES),
        "decorated_definition" => {
            let is_overload =
                |it: &Node| first_child(*it).is_some_and(|it| last_name(file, it) == "overload");
            children(node).iter().filter(|it| it.kind() == "decorator").any(is_overload)
        }
        "string" | "binary_operator" if node.prev_sibling().is_some_and(|it| it.kind() == "(") => {
            let call = node.parent().and_then(|list| list.parent());
            call.is_some_and(|call| TAKING_A_NAME.contains(&callee(file, call)))
        }
        _ => false,
    }
}
