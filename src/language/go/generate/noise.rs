//! The Go code that nobody should have to test.

use tree_sitter::Node;

use super::statements_of;
use crate::language::syntax::{SyntaxFile, children};
use crate::mutant::generated::noise::{CAPACITY_HINTS, DEBUG_OUTPUT, LOGGING, MESSAGES, METRICS};

/// A call is of a kind if its function has one of the names, and is reached through one of the
/// receivers, such as `log` in `s.log.With(id).Infof(…)`.
struct Rule {
    kind: &'static str,
    /// An empty list matches any receiver. The empty string stands for a plain function.
    receivers: &'static [&'static str],
    names: &'static [&'static str],
    /// A name may have one of these added.
    endings: &'static [&'static str],
    /// The call itself matters, and only its arguments do not.
    only_arguments: bool,
}

const PLAIN: Rule =
    Rule { kind: "", receivers: &[], names: &[], endings: &[""], only_arguments: false };
const LOGGERS: &[&str] =
    &["glog", "klog", "log", "logger", "logging", "logrus", "slog", "sugar", "zap"];
const LOG_ENDINGS: &[&str] = &["", "f", "ln", "w", "S", "Attrs", "Context"];

const RULES: [Rule; 9] = [
    Rule {
        kind: LOGGING,
        receivers: LOGGERS,
        names: &[
            "Debug", "Error", "Info", "Log", "Msg", "Print", "Send", "Trace", "Warn", "Warning",
        ],
        endings: LOG_ENDINGS,
        ..PLAIN
    },
    Rule { kind: LOGGING, names: &["debugf", "debugLog", "logf", "tracef"], ..PLAIN },
    Rule {
        kind: METRICS,
        receivers: &["counter", "gauge", "histogram", "metrics", "statsd", "WithLabelValues"],
        names: &["Add", "Dec", "Inc", "Incr", "Observe", "Record", "Set", "Timing"],
        ..PLAIN
    },
    Rule {
        kind: METRICS,
        receivers: &["span"],
        names: &["AddEvent", "End", "RecordError", "SetAttributes", "SetStatus", "SetTag"],
        ..PLAIN
    },
    Rule { kind: CAPACITY_HINTS, names: &["Grow"], ..PLAIN },
    Rule { kind: DEBUG_OUTPUT, receivers: &[""], names: &["print", "println"], ..PLAIN },
    Rule {
        kind: MESSAGES,
        receivers: LOGGERS,
        names: &["Fatal", "Panic"],
        endings: LOG_ENDINGS,
        only_arguments: true,
    },
    Rule {
        kind: MESSAGES,
        receivers: &["errors", "fmt", "status", "xerrors"],
        names: &["Error", "New", "WithMessage", "Wrap"],
        endings: &["", "f"],
        only_arguments: true,
    },
    Rule { kind: MESSAGES, receivers: &[""], names: &["panic"], only_arguments: true, ..PLAIN },
];

/// The noise kind of a whole statement: a noise call, or an `if` that makes only such calls.
pub fn of_statement(file: &SyntaxFile, node: Node) -> Option<&'static str> {
    match node.kind() {
        "expression_statement" | "defer_statement" => {
            let rule = rule_of(file, *children(node).first()?)?;
            (!rule.only_arguments).then_some(rule.kind)
        }
        "block" => {
            let mut kinds = statements_of(node).into_iter().map(|it| of_statement(file, it));
            kinds.next()?.filter(|_| kinds.all(|kind| kind.is_some()))
        }
        "if_statement" => {
            let otherwise = node.child_by_field_name("alternative");
            let kind = of_statement(file, node.child_by_field_name("consequence")?)?;
            otherwise.is_none_or(|it| of_statement(file, it).is_some()).then_some(kind)
        }
        _ => None,
    }
}

/// The noise kind of a call's argument at index `at`.
pub fn of_argument(file: &SyntaxFile, call: Node, first: Node, at: usize) -> Option<&'static str> {
    if file.text_of(call.child_by_field_name("function")?) == "make" {
        return (at == 2 || (at == 1 && first.kind() == "map_type")).then_some(CAPACITY_HINTS);
    }
    rule_of(file, call).map(|rule| rule.kind)
}

pub fn of_method(name: &str) -> Option<&'static str> {
    (name == "GoString").then_some(DEBUG_OUTPUT)
}

/// The noise kind of the strings in a method.
pub fn of_strings_in(method: &str) -> Option<&'static str> {
    method.ends_with("::Error").then_some(MESSAGES)
}

fn rule_of(file: &SyntaxFile, call: Node) -> Option<&'static Rule> {
    let mut words = Vec::new();
    let mut link = call.child_by_field_name("function");
    while let Some(node) = link {
        let own = Some(node).filter(|it| it.kind() == "identifier");
        words.extend(node.child_by_field_name("field").or(own).map(|it| file.text_of(it)));
        link = node.child_by_field_name("operand").or(node.child_by_field_name("function"));
    }
    let (name, receivers) = words.split_first()?;
    RULES.iter().find(|rule| {
        let is_name =
            |stem: &&str| name.strip_prefix(stem).is_some_and(|it| rule.endings.contains(&it));
        let is_receiver = |wanted: &&str| match *wanted {
            "" => receivers.is_empty(),
            _ => receivers.iter().any(|word| ends_in_word(word, wanted)),
        };
        rule.names.iter().any(is_name)
            && (rule.receivers.is_empty() || rule.receivers.iter().any(is_receiver))
    })
}

/// `errorLog` ends in `log`, and `catalog` does not.
fn ends_in_word(name: &str, word: &str) -> bool {
    let tail = name.len().checked_sub(word.len()).and_then(|at| name.get(at..));
    tail.is_some_and(|tail| {
        tail.eq_ignore_ascii_case(word) && (tail == name || tail.starts_with(char::is_uppercase))
    })
}
