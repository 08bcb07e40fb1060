//! Recognises what compilers and interpreters say when code does not build or load.

use std::sync::LazyLock;

use memchr::memmem::Finder;

const OPENINGS: [&str; 13] = [
    "error[E",
    "error: could not compile",
    "error: failed to run custom build command",
    "error: linking with",
    "SyntaxError",
    "IndentationError:",
    "TabError:",
    "ImportError",
    "ModuleNotFoundError:",
    "Error: Cannot find module",
    "Error [ERR_MODULE_NOT_FOUND]",
    "== Compilation error",
    "syntax error at ",
];

/// Whether `line` is such a complaint. It only counts where no test has reported.
pub fn is_load_error(line: &str) -> bool {
    static ERROR: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("rror"));
    let line = line.trim_start();
    if ERROR.find(line.as_bytes()).is_none() {
        return line.starts_with("Cannot find module")
            || line.starts_with("Compilation failed in require")
            || line.starts_with("[ERROR] COMPILATION ERROR");
    }
    let anywhere = [
        ": Syntax error: ",
        ": syntax error",
        "(SyntaxError)",
        "(LoadError)",
        "error TS",
        "error: ld returned",
    ];
    OPENINGS.iter().any(|words| line.starts_with(words))
        || anywhere.iter().any(|words| line.contains(words))
        || is_compiler_error(line)
}

/// `cart.c:12:5: error: …`, as C compilers and javac write it.
fn is_compiler_error(line: &str) -> bool {
    let place = line.split_once(": error: ").or_else(|| line.split_once(": fatal error: "));
    place.is_some_and(|(place, _)| {
        let mut parts = place.rsplit(':').map(|part| part.parse::<u32>().is_ok());
        // Without a column it could be an assertion of a C test framework.
        parts.next() == Some(true) && (parts.next() == Some(true) || place.contains(".java:"))
    })
}
