//! The code that nobody should have to test.

use std::sync::LazyLock;

use regex::RegexSet;
use tree_sitter::Node;

use crate::language::syntax::{SyntaxFile, children};
use crate::mutant::generated::noise::{DEBUG_ASSERTIONS, DEBUG_OUTPUT, LOGGING, MESSAGES, METRICS};

/// A callee longer than this is no plain name.
const LONGEST_CALLEE: usize = 80;

/// The calls that are noise with all their arguments: a kind, and a pattern for the callee.
const CALLS: [(&str, &str); 5] = [
    (
        LOGGING,
        r"(^|\.)[_#$]?(console|consola|log|logger|[a-z]+Logger|LOG|LOGGER)\??\.(log|trace|debug|verbose|silly|info|warn|warning|error|fatal|dir|table|group|groupEnd|time|timeEnd)$",
    ),
    (
        LOGGING,
        r"^(this\.)?[_#]?(debug|debuglog|deprecate|logDebug|logWarning|logError)$|^process\.emitWarning$",
    ),
    (
        METRICS,
        r"(^|\.)[_#]?(metrics|statsd|telemetry)\??\.[\w.]+$|^performance\.(mark|measure)$|(^|\.)span\??\.(setAttributes?|addEvent|setStatus|recordException)$",
    ),
    (DEBUG_ASSERTIONS, r"^console\.assert$"),
    (DEBUG_OUTPUT, r"^Error\.captureStackTrace$"),
];

/// The calls whose text is a message: a pattern for the callee, and the first argument that is one.
const MESSAGE_CALLS: [(&str, usize); 2] =
    [(r"(Error|Exception)$|^Symbol$", 0), (r"^(assert|assert\.ok|invariant|warning)$", 1)];

static CALL_PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| patterns(&CALLS.map(|it| it.1)));
static MESSAGE_PATTERNS: LazyLock<RegexSet> =
    LazyLock::new(|| patterns(&MESSAGE_CALLS.map(|it| it.0)));

fn patterns(list: &[&str]) -> RegexSet {
    RegexSet::new(list.iter().map(|it| format!("(?-u){it}"))).expect("the patterns are valid")
}

/// The kind of noise that a node is, with all that it holds. `around` ends with its parent.
pub fn of(file: &SyntaxFile, node: Node, around: &[Node]) -> Option<&'static str> {
    let text = |name| node.child_by_field_name(name).map_or("", |it| file.text_of(it));
    match node.kind() {
        "string" | "template_string" => is_message(file, node, around).then_some(MESSAGES),
        "method_definition" if text("name").contains("inspect.custom") => Some(DEBUG_OUTPUT),
        "assignment_expression" if text("left").ends_with(".displayName") => Some(DEBUG_OUTPUT),
        _ => effect(file, node),
    }
}

fn callee<'a>(file: &'a SyntaxFile, call: Node) -> Option<&'a str> {
    let callee = call.child_by_field_name("function").or(call.child_by_field_name("constructor"));
    callee.map(|it| file.text_of(it)).filter(|it| it.len() <= LONGEST_CALLEE)
}

/// The kind, if noise is all that the node does.
fn effect(file: &SyntaxFile, node: Node) -> Option<&'static str> {
    let part = |name| node.child_by_field_name(name);
    match node.kind() {
        "call_expression" => {
            CALL_PATTERNS.matches(callee(file, node)?).iter().next().map(|rule| CALLS[rule].0)
        }
        "expression_statement" => {
            let inner = node.named_child(0)?;
            // As in `verbose && console.log(…)`.
            let is_guard =
                inner.child_by_field_name("operator").is_some_and(|it| it.kind() == "&&");
            effect(file, if is_guard { inner.child_by_field_name("right")? } else { inner })
        }
        "statement_block" | "else_clause" => {
            let mut kinds = children(node).into_iter().map(|inner| effect(file, inner));
            let first = kinds.next()?;
            first.filter(|_| kinds.all(|kind| kind.is_some()))
        }
        "if_statement" => effect(file, part("consequence")?)
            .filter(|_| part("alternative").is_none_or(|other| effect(file, other).is_some())),
        _ => None,
    }
}

fn is_message(file: &SyntaxFile, text: Node, around: &[Node]) -> bool {
    let is_joint = |node: &&Node| match node.kind() {
        "binary_expression" => node
            .child_by_field_name("operator")
            .is_some_and(|it| ["+", "||", "??"].contains(&it.kind())),
        kind => ["parenthesized_expression", "ternary_expression"].contains(&kind),
    };
    let mut outer = around.iter().rev().skip_while(is_joint);
    let (Some(arguments), Some(call)) = (outer.next(), outer.next()) else { return false };
    let Some(callee) = callee(file, *call).filter(|_| arguments.kind() == "arguments") else {
        return arguments.kind() == "throw_statement";
    };
    let place = children(*arguments).iter().position(|it| it.end_byte() >= text.end_byte());
    let in_error_class = || {
        let class = around.iter().rev().find(|it| it.kind().contains("class_declaration"));
        class
            .and_then(|it| it.child_by_field_name("name"))
            .is_some_and(|it| file.text_of(it).ends_with("Error"))
    };
    // An error code, such as "ERR_EMPTY", is not a message.
    let is_wording = callee == "Symbol" || file.text_of(text).contains(' ') || place == Some(0);
    let is_argument =
        MESSAGE_PATTERNS.matches(callee).iter().any(|rule| place >= Some(MESSAGE_CALLS[rule].1));
    is_wording && (is_argument || (callee == "super" && in_error_class()))
}
