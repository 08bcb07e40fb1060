//! Just enough of sh's syntax to add arguments to a command line and leave the rest as written.

#[derive(Clone, Debug)]
pub struct Word {
    /// The word without its quotes, and with nothing expanded.
    pub text: String,
    /// The word as it is written in the command line, with its quotes.
    written: String,
}

impl Word {
    pub fn new(text: impl AsRef<str>) -> Self {
        let text = text.as_ref();
        Self { text: text.into(), written: shell_words::quote(text).into() }
    }

    pub fn append(&mut self, text: &str) {
        self.text.push_str(text);
        self.written.push_str(&shell_words::quote(text));
    }

    fn written(written: &str) -> Self {
        let unquoted = shell_words::split(written).map(|parts| parts.concat());
        Self { text: unquoted.unwrap_or_else(|_| written.into()), written: written.into() }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Bare,
    Escaped,
    Single,
    Double,
}

/// Each character of a line with its offset and the quoting that it stands in.
fn quoting(line: &str) -> impl Iterator<Item = (usize, char, Quoting)> {
    let (mut inside, mut escaped) = (Quoting::Bare, false);
    line.char_indices().map(move |(at, c)| {
        if std::mem::take(&mut escaped) {
            return (at, c, Quoting::Escaped);
        }
        let here = inside;
        match (inside, c) {
            (Quoting::Bare | Quoting::Double, '\\') => escaped = true,
            (Quoting::Bare, '\'') => inside = Quoting::Single,
            (Quoting::Bare, '"') => inside = Quoting::Double,
            (Quoting::Single, '\'') | (Quoting::Double, '"') => inside = Quoting::Bare,
            _ => {}
        }
        (at, c, here)
    })
}

/// The words of a line, cut at every operator. A simple command gives one list.
pub fn commands(line: &str) -> Vec<Vec<Word>> {
    let line = line.trim();
    let mut commands = Vec::new();
    let mut words = Vec::new();
    let mut start = 0;
    for (at, c, quoting) in quoting(line).chain([(line.len(), ' ', Quoting::Bare)]) {
        let merges_streams = || line[start..].starts_with("2>&1") && at < start + 4;
        let operator = ";&|<>()`\n".contains(c) && !merges_streams() || c == '#' && at == start;
        if quoting != Quoting::Bare || !(operator || c == ' ' || c == '\t') {
            continue;
        }
        if !matches!(&line[start..at], "" | "\\\n") {
            words.push(Word::written(&line[start..at]));
        }
        start = at + 1;
        if operator {
            commands.push(std::mem::take(&mut words));
        }
    }
    commands.push(words);
    commands
}

/// The words of a simple command in which sh expands no variable.
pub fn literal_words(line: &str) -> Option<Vec<String>> {
    let expands = |(_, c, quoting)| {
        matches!(c, '$' | '`') && matches!(quoting, Quoting::Bare | Quoting::Double)
    };
    let [words] = &commands(line)[..] else { return None };
    let words = words.iter().filter(|word| word.written != "2>&1");
    (!quoting(line).any(expands)).then(|| words.map(|word| word.text.clone()).collect())
}

pub fn join<'a>(words: impl IntoIterator<Item = &'a Word>) -> String {
    words.into_iter().map(|word| word.written.as_str()).collect::<Vec<_>>().join(" ")
}

pub fn run(line: String) -> Vec<String> {
    vec!["sh".into(), "-c".into(), line]
}

/// `args` as one string, which the wrapper `program` will hand to a shell of its own.
pub fn nested(program: &str, args: &[Word]) -> String {
    let is_make = matches!(program.rsplit('/').next(), Some("make" | "gmake"));
    if is_make { join(args).replace('$', "$$") } else { join(args) }
}

/// Puts `args` at each placeholder, quoted for where it stands.
pub fn fill(line: &str, placeholder: &str, args: &[Word]) -> String {
    let mut filled = String::new();
    let mut done = 0;
    for (at, _, quoting) in quoting(line).filter(|(at, ..)| line[*at..].starts_with(placeholder)) {
        let before = commands(&line[..at]).pop().unwrap_or_default();
        let program = before.iter().find(|word| !word.text.contains('='));
        let inner = nested(program.map_or("", |word| &word.text), args);
        filled.push_str(&line[done..at]);
        match quoting {
            Quoting::Single => filled.push_str(&inner.replace('\'', r"'\''")),
            Quoting::Double => filled.push_str(&format!("\"{}\"", shell_words::quote(&inner))),
            _ if line[..at].ends_with('=') => filled.push_str(&shell_words::quote(&inner)),
            _ => filled.push_str(&join(args)),
        }
        done = at + placeholder.len();
    }
    filled + &line[done..]
}
