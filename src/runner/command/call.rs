//! The arguments and variables of one call of a runner. The runner's module in `known/` edits them.

use super::shell::Word;
use crate::runner::events::Naming;

/// An item to append to an environment variable that holds a list, such as `PYTHONPATH`.
#[derive(Debug)]
pub struct Extension {
    pub name: &'static str,
    pub separator: &'static str,
    pub item: String,
    /// The list to extend if the variable is not set.
    pub if_unset: Option<String>,
}

#[derive(Debug, Default)]
pub struct Call {
    /// Arguments written before a placeholder. They can be read but not changed.
    fixed: Vec<Word>,
    own: Vec<Word>,
    pub(super) extensions: Vec<Extension>,
    /// Whether passing tests' output is shown, where the arguments tell.
    pub shows_output: Option<bool>,
    pub(super) variables: Vec<(String, String)>,
    /// Whether the runner can load our plugins.
    pub takes_plugins: bool,
    /// Whether results are read from a plugin's events: it can be loaded, and no other format was
    /// chosen.
    pub reads_events: bool,
    /// Set once a plugin has been added that sends events.
    pub events: Option<Naming>,
    /// Set once go has been asked for JSON that the user did not ask for.
    pub asks_for_json: bool,
    /// Whether the runner is invoked directly, so that these are all its arguments.
    pub is_direct: bool,
}

impl Call {
    pub(super) fn of(own: Vec<Word>) -> Self {
        Self { own, is_direct: true, ..Self::default() }
    }

    pub(super) fn after(fixed: &[Word]) -> Self {
        Self { fixed: fixed.to_vec(), ..Self::default() }
    }

    /// A copy with `args` added, for checking which flags would be present.
    pub(super) fn with(&self, args: &[String]) -> Self {
        let fixed = self.args().chain(args.iter().map(String::as_str)).map(Word::new).collect();
        let Self { is_direct, takes_plugins, reads_events, .. } = *self;
        Self { fixed, is_direct, takes_plugins, reads_events, ..Self::default() }
    }

    pub(super) fn own(&self) -> &[Word] {
        &self.own
    }

    pub fn args(&self) -> impl Iterator<Item = &str> {
        self.fixed.iter().chain(&self.own).map(|word| word.text.as_str())
    }

    /// Whether one of `flags` is given, alone or as `flag=value`.
    pub fn has(&self, flags: &[&str]) -> bool {
        self.args().any(|arg| flags.contains(&flag_of(arg)))
    }

    /// The values of these options.
    pub fn values(&self, flags: &[&str]) -> Vec<&str> {
        let before = [""].into_iter().chain(self.args());
        let values =
            before.zip(self.args()).filter_map(|(before, arg)| match arg.split_once('=') {
                _ if flags.contains(&before) => Some(arg),
                Some((flag, value)) if flags.contains(&flag) => Some(value),
                _ => None,
            });
        values.collect()
    }

    /// Whether any argument after the first `skipped` is certainly a path or name that selects
    /// tests.
    pub fn has_operands(&self, skipped: usize, is_switch: impl Fn(&str) -> bool) -> bool {
        let mut rest = Self::of(self.args().skip(skipped).map(Word::new).collect());
        let all = rest.own.len();
        rest.remove_operands(is_switch);
        rest.own.len() < all
    }

    pub fn push(&mut self, args: impl IntoIterator<Item: AsRef<str>>) {
        self.insert(self.own.len(), args);
    }

    /// Adds `args` in front of `marker`, or last if there is none.
    pub fn put_before(&mut self, marker: &str, args: impl IntoIterator<Item: AsRef<str>>) {
        self.insert(self.position(marker).unwrap_or(self.own.len()), args);
    }

    /// Adds `args` right behind `marker`, or first if there is none.
    pub fn put_after(&mut self, marker: &str, args: impl IntoIterator<Item: AsRef<str>>) {
        self.insert(self.position(marker).map_or(0, |at| at + 1), args);
    }

    /// Adds `args` behind a `--`.
    pub fn pass_on(&mut self, args: impl IntoIterator<Item: AsRef<str>>) {
        if !self.has(&["--"]) {
            self.push(["--"]);
        }
        self.push(args);
    }

    /// Adds `args`. Those after a `--` go after the call's own `--`, and the others before it.
    pub fn merge(&mut self, args: &[String]) {
        match args.iter().position(|arg| arg == "--") {
            Some(at) => {
                self.put_before("--", &args[..at]);
                self.pass_on(&args[at + 1..]);
            }
            None => self.push(args),
        }
    }

    /// Removes these options and their values, to make way for a filter of ours.
    pub fn remove_option(&mut self, flags: &[&str]) {
        let mut is_value = false;
        self.own.retain(|word| {
            let was_value = std::mem::replace(&mut is_value, flags.contains(&word.text.as_str()));
            !was_value && !flags.contains(&flag_of(&word.text))
        });
    }

    pub fn remove_where(&mut self, is_unwanted: impl Fn(&str) -> bool) {
        self.own.retain(|word| !is_unwanted(&word.text));
    }

    pub fn remove_switch(&mut self, flag: &str) {
        self.remove_where(|arg| flag_of(arg) == flag);
    }

    /// Removes the arguments that surely select tests. One that follows an option may be its value
    /// and stays, unless `is_switch` says that the option takes none.
    pub fn remove_operands(&mut self, is_switch: impl Fn(&str) -> bool) {
        let mut may_be_value = false;
        self.own.retain(|Word { text, .. }| {
            let is_option = text.starts_with('-');
            let stays = is_option || may_be_value || text == "2>&1" || text.starts_with('$');
            may_be_value = is_option && !text.contains('=') && !is_switch(text);
            stays
        });
    }

    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.variables.push((name.into(), value.into()));
    }

    /// Adds to a list that the environment may already have.
    pub fn extend_variable(
        &mut self,
        name: &'static str,
        separator: &'static str,
        item: &str,
    ) -> &mut Extension {
        self.extensions.push_mut(Extension { name, separator, item: item.into(), if_unset: None })
    }

    fn position(&self, marker: &str) -> Option<usize> {
        self.own.iter().position(|word| word.text == marker)
    }

    fn insert(&mut self, at: usize, args: impl IntoIterator<Item: AsRef<str>>) {
        self.own.splice(at..at, args.into_iter().map(Word::new));
    }
}

fn flag_of(arg: &str) -> &str {
    arg.split_once('=').map_or(arg, |(flag, _)| flag)
}
