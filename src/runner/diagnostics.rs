//! Recognises the errors of compilers, interpreters and crashing programs in any runner's output.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::lines::plain;
use super::report::RunnerReport;
use super::scan::{clipped, number};

const MOST_PLACED: usize = 32;
/// Python and Node name the place of a syntax error up to this many lines above it.
const PLACE_ABOVE: u8 = 5;

const COMPILE_OPENINGS: [&str; 14] = [
    "error[E",
    "error: could not compile",
    "error: failed to run custom build command",
    "error: linking with",
    "SyntaxError",
    "IndentationError:",
    "TabError:",
    "== Compilation error",
    "syntax error at ",
    "RollupError: ",
    "RolldownError: ",
    "Error: Parse failure",
    "Error: Transform failed",
    "Error: Failed to parse source",
];
/// These may be compile errors, but databases and parsers also use them in runtime exceptions.
const SYNTAX_PHRASES: [&str; 3] = [": Syntax error: ", ": syntax error", "Syntax Error"];
/// JavaScript's `SyntaxError`s that come from code which has compiled.
const THROWN_PHRASES: [&str; 3] = ["JSON", "to a BigInt", "Invalid flags supplied to RegExp"];
const COMPILE_PHRASES: [&str; 5] = [
    "(SyntaxError)",
    "error TS",
    "error: ld returned",
    "aborted due to compilation errors",
    "had compilation errors",
];
const IMPORT_OPENINGS: [&str; 6] = [
    "ImportError",
    "ModuleNotFoundError:",
    "Error: Cannot find module",
    "Error [ERR_MODULE_NOT_FOUND]",
    "Cannot find module",
    "Compilation failed in require",
];
const DEATHS: [&str; 11] = [
    "Segmentation fault",
    "Aborted",
    "core dumped",
    "Bus error",
    "Floating point exception",
    "Illegal instruction",
    "' panicked at ",
    ") panicked at ",
    "Assertion `",
    "forked VM terminated",
    "Process 'Gradle Test Executor",
];

/// A quick filter that skips most lines before the slower checks.
static MAY_BE_DIAGNOSTIC: LazyLock<Regex> = LazyLock::new(|| {
    let words = "rror|ERROR|xception|^e: |Cannot find|Compilation|Traceback|Sanitizer";
    Regex::new(&format!("{words}|{}", DEATHS.map(regex::escape).join("|"))).expect("it is valid")
});

#[derive(Default)]
pub struct Diagnostics {
    /// The first line which says that code does not compile.
    pub compile_error: Option<String>,
    /// Whether such a line came while no runner was in mid-run.
    pub compile_error_between_runs: bool,
    /// The first line which says that an import found nothing.
    pub import_error: Option<String>,
    /// The latest line that names an exception.
    pub exception: Option<String>,
    /// Whether an interpreter printed a stack trace.
    traced: bool,
    /// The first line which says that a program died.
    pub death: Option<String>,
    /// A sanitizer's summary, which may come as a program ends.
    pub sanitizer: Option<String>,
    /// Compile errors, each with the file that it names.
    placed: Vec<String>,
    /// The source location that a recent line named, and for how many more lines it applies.
    place: Option<(String, u8)>,
    /// The previous line, if it looks like a rustc error. It counts only if a `-->` line follows.
    rustc_error: Option<String>,
}

impl Diagnostics {
    pub fn of(text: &str) -> Self {
        let mut diagnostics = Self::default();
        text.lines().for_each(|line| diagnostics.line(&plain(line.as_bytes()), false));
        diagnostics
    }

    pub fn line(&mut self, line: &str, in_mid_run: bool) {
        let text = undecorated(line);
        if let Some(error) = self.rustc_error.take().filter(|_| text.starts_with("--> ")) {
            self.compile_error.get_or_insert(error);
        }
        // The error for a bad regex is the same for a literal as for one built at run time.
        if let Some(error) = self.compile_error.take_if(|error| {
            text.starts_with("at new RegExp ") && error.contains("Invalid regular expression")
        }) {
            self.placed.retain(|placed| *placed != error);
            self.exception = Some(error);
        }
        self.follow_place(text);
        self.traced |= is_frame(text);
        if !MAY_BE_DIAGNOSTIC.is_match(text) {
            return;
        }
        if is_compile_error(text) {
            return self.compile_line(text, in_mid_run);
        }
        if text.starts_with("error: ") {
            self.rustc_error = Some(clipped(text));
        } else if text.starts_with("SUMMARY: ") && text.contains("Sanitizer: ") {
            self.sanitizer.get_or_insert_with(|| clipped(text));
        } else if DEATHS.iter().any(|words| text.contains(words)) {
            self.death.get_or_insert_with(|| clipped(text));
        }
        if is_import_error(text) {
            self.import_error.get_or_insert_with(|| clipped(text));
        }
        if is_exception(text) {
            self.exception = Some(clipped(text));
        }
    }

    /// Says why a runner did not build or load, in the compiler's or interpreter's own words.
    /// `unreached` is whether it stopped before any test reported.
    pub fn explain(&self, report: &mut RunnerReport, unreached: bool) {
        let broke = unreached || report.build_error.is_some() || report.load_error.is_some();
        if self.compile_error.is_some() && broke {
            report.build_error.clone_from(&self.compile_error);
        } else if report.load_error.is_some() && self.exception.is_some() {
            report.load_error.clone_from(&self.exception);
        } else if unreached && report.load_error.is_none() {
            report.load_error.clone_from(&self.import_error);
        }
    }

    /// The exception with which an interpreter ended a program.
    pub fn raised(&self) -> Option<String> {
        self.exception.clone().filter(|_| self.traced)
    }

    /// A compile error in one of these files.
    pub fn compile_error_in(&self, files: &[&Path]) -> Option<String> {
        let is_boundary = |c: char| !c.is_alphanumeric() && !"._-".contains(c);
        let names = |error: &&String| {
            let mut words = error.split(is_boundary).map(|word| word.trim_end_matches('.'));
            words.any(|word| files.iter().any(|file| file.file_name() == Some(word.as_ref())))
        };
        self.placed.iter().find(names).cloned()
    }

    fn compile_line(&mut self, text: &str, in_mid_run: bool) {
        let place = self.place.take().filter(|_| !text.contains('/'));
        let error = match place {
            Some((place, _)) => format!("{place}: {}", clipped(text)),
            None => clipped(text),
        };
        self.compile_error.get_or_insert_with(|| error.clone());
        self.compile_error_between_runs |= !in_mid_run;
        if self.placed.len() < MOST_PLACED && !self.placed.contains(&error) {
            self.placed.push(error);
        }
    }

    fn follow_place(&mut self, text: &str) {
        // Node prints a location in the same form for a `throw new SyntaxError` at run time.
        let held = self.place.take().filter(|(_, left)| *left > 0 && !text.contains("throw "));
        let named = place(text).map(|place| (place, PLACE_ABOVE));
        self.place = named.or(held.map(|(place, left)| (place, left - 1)));
    }
}

/// Without the indent, and the marks with which pytest, Mocha and TAP quote an error.
fn undecorated(line: &str) -> &str {
    let quoted = line.strip_prefix("E  ").or(line.strip_prefix(" Exception during run:"));
    quoted.unwrap_or(line).trim_start_matches('#').trim()
}

/// Python's `File "cart.py", line 3` or Node's `/shop/cart.js:3`, as the file's name and the line.
fn place(text: &str) -> Option<String> {
    let (path, line) = match text.strip_prefix("File \"") {
        Some(rest) => rest.split_once("\", line ")?,
        None if text.starts_with('/') || text.starts_with("file:///") => text.rsplit_once(':')?,
        None => return None,
    };
    let (line, rest) = number(line)?;
    rest.is_empty().then(|| format!("{}:{line}", clipped(path.rsplit('/').next().unwrap_or(path))))
}

/// The start of Python's stack trace, or a frame of Node's or Ruby's.
fn is_frame(text: &str) -> bool {
    let is_number = |part: &str| part.parse::<u32>().is_ok();
    text.starts_with("Traceback (most recent call last)")
        || text.starts_with("ImportError while loading conftest")
        || text.starts_with("from ") && text.contains(".rb:")
        || text.starts_with("at ") && text.trim_end_matches(')').rsplit(':').take(2).all(is_number)
}

pub fn is_compile_error(line: &str) -> bool {
    let text = undecorated(line);
    let has = |phrases: &[&str]| phrases.iter().any(|words| text.contains(words));
    let is_thrown = has(&THROWN_PHRASES) && !text.contains(".json:");
    COMPILE_OPENINGS.iter().any(|words| text.starts_with(words)) && !is_thrown
        || has(&COMPILE_PHRASES)
        || has(&SYNTAX_PHRASES) && !is_exception(text)
        || is_c_error(text)
        || is_jvm_error(text)
}

pub fn is_import_error(line: &str) -> bool {
    let text = undecorated(line);
    IMPORT_OPENINGS.iter().any(|words| text.starts_with(words)) || text.contains("(LoadError)")
}

/// `cart.c:12:5: error: …`, as C compilers and javac write it. Some linters do too.
fn is_c_error(text: &str) -> bool {
    let place = text.split_once(": error: ").or_else(|| text.split_once(": fatal error: "));
    place.is_some_and(|(place, why)| {
        let mut parts = place.rsplit(':').map(|part| part.parse::<u32>().is_ok());
        let is_lint = [".py:", ".sh:"].iter().any(|it| place.contains(it))
            || why.contains("warnings-as-errors");
        // Without a column it could be an assertion of a C test framework.
        parts.next() == Some(true)
            && (parts.next() == Some(true) || place.contains(".java:"))
            && !is_lint
    })
}

/// Maven's `[ERROR] Cart.java:[3,5] …`, and Kotlin's `e: Cart.kt:3:5 …`.
fn is_jvm_error(text: &str) -> bool {
    // Checkstyle writes `Cart.java:[3,5] (coding) MagicNumber: …`.
    let is_javac = text.contains(".java:[") && !text.contains("] (");
    text.starts_with("[ERROR] ") && (is_javac || text.contains(".kt: ("))
        || text.starts_with("e: ") && text.contains(".kt")
}

/// `TypeError: …`, `struct.error: …`, or Ruby's `… (NameError)`.
fn is_exception(text: &str) -> bool {
    let name = text.split([':', ' ']).next().unwrap_or_default();
    let is_class = ["Error", "Exception", ".error"].iter().any(|end| name.ends_with(end));
    let rest = &text[name.len()..];
    // A script that runs a linter before the tests throws this when the linter fails.
    let relays = rest.contains("Command failed") || name.ends_with("CalledProcessError");
    is_class && (rest.starts_with(':') || rest.starts_with(" [")) && !relays
        || text.ends_with("Error)")
}
