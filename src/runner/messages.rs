//! Failure messages, for runners that print them apart from the results.

use std::collections::HashMap;

use super::cases::Cases;
use super::lines::plain;
use super::scan::{clipped, whole};

const MOST_TESTS: usize = 4096;
/// The limit, in bytes, on messages of several lines. Past it, only a message's first line is kept.
const ROOM: usize = 128 << 10;
const LONGEST_NAME: usize = 1024;

/// A message without colours, and without the frames that JavaScript and Java put behind it.
pub fn without_stack(message: &str) -> String {
    let lines = message.lines().map(|line| plain(line.as_bytes()));
    let own = lines.take_while(|line| !line.starts_with("    at ") && !line.starts_with("\tat "));
    own.collect::<Vec<_>>().join("\n")
}

#[derive(Default)]
pub struct Messages {
    subject: Option<String>,
    by_name: HashMap<String, (u8, String)>,
    /// The bytes that `add` has used.
    added: usize,
}

impl Messages {
    /// Sets the test that the following lines are about, if any.
    pub fn about(&mut self, name: Option<&str>) {
        self.subject = name.filter(|name| name.len() <= LONGEST_NAME).map(str::to_owned);
    }

    /// Offers a line as the message. The first line with the highest `rank` wins.
    pub fn offer(&mut self, rank: u8, line: &str) {
        let Some(name) = self.subject.as_ref().filter(|_| !line.trim().is_empty()) else { return };
        let better = match self.by_name.get(name) {
            Some((kept, _)) => rank > *kept,
            None => self.by_name.len() < MOST_TESTS,
        };
        if better {
            self.by_name.insert(name.clone(), (rank, clipped(line)));
        }
    }

    /// Adds a line to the message.
    pub fn add(&mut self, line: &str) {
        match self.subject.as_ref().and_then(|name| self.by_name.get_mut(name)) {
            Some((_, message)) if self.added < ROOM => {
                let longer = whole(&format!("{message}\n{}", line.trim()));
                self.added += longer.len().saturating_sub(message.len());
                *message = longer;
            }
            Some(_) => {}
            None => self.offer(0, line),
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.by_name.get(name).map(|(_, message)| message.as_str())
    }

    pub fn forget(&mut self, name: &str) {
        if let Some((_, message)) = self.by_name.remove(name) {
            self.added = self.added.saturating_sub(message.len());
        }
    }

    /// Gives each failure the message kept under its name.
    pub fn explain(&self, cases: &mut Cases) {
        for failure in &mut cases.failed {
            if let Some((_, line)) = self.by_name.get(&*failure.test.name) {
                failure.message = Some(line.clone());
            }
        }
    }
}
