//! A command's raw output, of which only the head and the tail are kept.

use std::collections::VecDeque;

const HEAD: usize = 64 << 10;
const TAIL: usize = 192 << 10;

#[derive(Default)]
pub struct Log {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: u64,
}

impl Log {
    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let (head, rest) = bytes.split_at(bytes.len().min(HEAD - self.head.len()));
        self.head.extend_from_slice(head);
        let rest = &rest[rest.len().saturating_sub(TAIL)..];
        self.tail.drain(..(self.tail.len() + rest.len()).saturating_sub(TAIL));
        self.tail.extend(rest);
    }

    pub fn into_bytes(self) -> Vec<u8> {
        let cut = self.total - (self.head.len() + self.tail.len()) as u64;
        let mut bytes = self.head;
        if cut > 0 {
            let mark = format!("\n[truekill cut {cut} of {} bytes here]\n", self.total);
            bytes.extend_from_slice(mark.as_bytes());
        }
        bytes.extend(self.tail);
        bytes
    }

    pub fn into_text(self) -> String {
        String::from_utf8_lossy(&self.into_bytes()).into_owned()
    }
}

/// The line of some output that best says why a command failed.
pub fn telling_line(output: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(output);
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let error = lines.clone().find(|line| line.to_ascii_lowercase().contains("error"));
    error.or_else(|| lines.next_back()).map(|line| line.chars().take(300).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_output_is_kept_whole() {
        let mut log = Log::default();
        log.push(b"one ");
        log.push(&[b'x'; 200_000]);
        assert_eq!(log.into_bytes().len(), 200_004);
    }

    #[test]
    fn long_output_keeps_its_ends_and_says_what_was_cut() {
        let mut log = Log::default();
        log.push(b"first");
        log.push(&vec![b'x'; 1_000_000]);
        log.push(b"last");
        let text = String::from_utf8(log.into_bytes()).unwrap();
        assert!(text.starts_with("firstx") && text.ends_with("xlast"));
        assert!(text.contains("x\n[truekill cut 737865 of 1000009 bytes here]\nx"));
    }
}
