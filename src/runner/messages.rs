//! Failure messages, for runners that print them apart from the results.

use std::collections::HashMap;

use super::cases::Cases;
use super::scan::clipped;

const MOST_TESTS: usize = 4096;
const LONGEST_NAME: usize = 1024;

#[derive(Default)]
pub struct Messages {
    subject: Option<String>,
    by_name: HashMap<String, (u8, String)>,
}

impl Messages {
    /// The lines that follow are about this test, or about none.
    pub fn about(&mut self, name: Option<&str>) {
        self.subject = name.filter(|name| name.len() <= LONGEST_NAME).map(str::to_owned);
    }

    /// Keeps the first line of the highest rank.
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

    pub fn forget(&mut self, name: &str) {
        self.by_name.remove(name);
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
