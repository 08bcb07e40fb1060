//! A command line of Cargo or nextest, cut into options with their values.

/// What a program's options look like. One that is not listed takes no value.
pub struct Syntax {
    /// The long name of each short option.
    pub short: &'static [(&'static str, &'static str)],
    /// The names of the options that take a value, with spaces between them.
    pub valued: &'static str,
}

pub const CARGO: Syntax = Syntax {
    short: &[
        ("-F", "--features"),
        ("-j", "--jobs"),
        ("-p", "--package"),
        ("-q", "--quiet"),
        ("-r", "--release"),
        ("-v", "--verbose"),
    ],
    valued: "--bench --bin --color --config --example --exclude --features --jobs \
             --lockfile-path --manifest-path --message-format --package --profile --target \
             --target-dir --test -Z",
};

/// An option under its long name. A positional argument is a value with an empty name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arg {
    pub name: String,
    pub value: Option<String>,
}

impl Arg {
    pub fn new(name: &str, value: Option<&str>) -> Self {
        Self { name: name.into(), value: value.map(String::from) }
    }

    /// Whether its name is one of these, which have spaces between them.
    pub fn is(&self, names: &str) -> bool {
        names.split(' ').any(|name| name == self.name)
    }

    pub fn is_positional(&self) -> bool {
        self.name.is_empty()
    }

    /// As one word of a command line.
    pub fn word(&self) -> String {
        match &self.value {
            None => self.name.clone(),
            Some(value) if self.name.starts_with("--") => format!("{}={value}", self.name),
            Some(value) => format!("{}{value}", self.name),
        }
    }
}

impl Syntax {
    pub fn parse(&self, words: &[String]) -> Vec<Arg> {
        let mut words = words.iter().map(String::as_str);
        std::iter::from_fn(|| self.next(&mut words)).flatten().collect()
    }

    /// The options in the next word, which may be several short ones, and in its value.
    pub fn next<'a>(&self, words: &mut impl Iterator<Item = &'a str>) -> Option<Vec<Arg>> {
        let word = words.next()?;
        let is_valued = |name: &str| self.valued.split(' ').any(|valued| valued == name);
        if word.starts_with("--") {
            return Some(vec![match word.split_once('=') {
                Some((name, value)) => Arg::new(name, Some(value)),
                None => Arg::new(word, is_valued(word).then(|| words.next()).flatten()),
            }]);
        }
        let Some(letters) = word.strip_prefix('-') else {
            return Some(vec![Arg::new("", Some(word))]);
        };
        let mut args = Vec::new();
        for (at, letter) in letters.char_indices() {
            let short = format!("-{letter}");
            let name = self.short.iter().find(|it| it.0 == short).map_or(&*short, |it| it.1);
            if is_valued(name) {
                let rest = &letters[at + letter.len_utf8()..];
                let attached = (!rest.is_empty()).then(|| rest.strip_prefix('=').unwrap_or(rest));
                args.push(Arg::new(name, attached.or_else(|| words.next())));
                break;
            }
            args.push(Arg::new(name, None));
        }
        Some(args)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_option_reads_the_same() {
        for line in [
            "--release --package a --features=x -Z y name",
            "-r -pa -F=x -Zy name",
            "-rp a --features x -Z y name",
        ] {
            let args = CARGO.parse(&shell_words::split(line).unwrap());
            let words: Vec<_> = args.iter().map(Arg::word).collect();
            assert_eq!(words, ["--release", "--package=a", "--features=x", "-Zy", "name"]);
        }
    }
}
