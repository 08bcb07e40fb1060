//! Styled lines for a terminal. Colour is optional, so the text must say the same without it.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

use crate::model::printable;
use crate::summary::Context;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBT: Style = AnsiColor::Yellow.on_default();
pub const BOLD: Style = Style::new().bold();
pub const PLAIN: Style = Style::new();

/// Applies a style to untrusted text, and escapes what a terminal or a CI runner would act on.
pub fn styled(style: Style, text: impl Display) -> String {
    // In a CI log, a line that opens with `::` or holds `##[` is a command to the runner.
    let mut text = printable(&text.to_string()).replace("##[", "##\\[");
    if text.trim_start().starts_with("::") {
        text = text.replacen("::", "\\::", 1);
    }
    format!("{style}{text}{style:#}")
}

#[derive(Default)]
pub struct Lines(Vec<String>);

impl Lines {
    pub fn add(&mut self, style: Style, text: impl Display) {
        self.0.push(styled(style, text));
    }

    /// Adds a line whose parts have already been through [`styled`].
    pub(super) fn add_styled(&mut self, line: &str) {
        self.0.push(line.to_owned());
    }

    pub fn caveats(&mut self, context: &Context) {
        for warning in &context.warnings {
            self.add(DOUBT, format_args!("warning: {}", warning.replace('\n', " ")));
        }
        for caveat in context.caveats() {
            self.add(DOUBT, caveat.replace('\n', " "));
        }
    }

    pub fn finish(self) -> String {
        self.0.join("\n")
    }
}
