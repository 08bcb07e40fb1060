//! Cuts a stream of bytes into lines of plain text, in bounded memory.

use std::borrow::Cow;

use crate::model::text_file::BOM;

/// A longer line is passed on in pieces of this many bytes.
const PIECE: usize = 64 * 1024;

pub struct Lines {
    piece: usize,
    held: Vec<u8>,
    /// Whether earlier pieces of the current line have been passed on.
    continued: bool,
}

impl Default for Lines {
    fn default() -> Self {
        Self { piece: PIECE, ..Self::whole() }
    }
}

impl Lines {
    /// For a trusted source whose lines must not be cut, however long they are.
    pub fn whole() -> Self {
        Self { piece: usize::MAX, held: Vec::new(), continued: false }
    }

    /// Calls `take` with each piece, and whether it starts its line. The pieces do not depend on
    /// how the stream was chunked.
    pub fn feed(&mut self, mut bytes: &[u8], mut take: impl FnMut(&[u8], bool)) {
        while !bytes.is_empty() {
            let room = self.piece - self.held.len();
            let window = &bytes[..bytes.len().min(room)];
            let end = memchr::memchr(b'\n', window);
            if end.is_none() && window.len() < room {
                self.held.extend_from_slice(window);
                return;
            }
            let piece = &window[..end.unwrap_or(room)];
            if self.held.is_empty() {
                take(piece, !self.continued);
            } else {
                self.held.extend_from_slice(piece);
                take(&self.held, !self.continued);
                self.held.clear();
            }
            self.continued = end.is_none();
            bytes = &bytes[end.map_or(room, |end| end + 1)..];
        }
    }

    /// The line that has begun and not ended.
    pub fn unfinished(&self) -> Cow<'_, str> {
        plain(if self.continued { &[] } else { &self.held })
    }
}

/// A line as a terminal would leave it: without colours, or what a carriage return overwrote.
pub fn plain(line: &[u8]) -> Cow<'_, str> {
    let mut line = line.strip_prefix(BOM).unwrap_or(line);
    while let Some(rest) = line.strip_suffix(b"\r") {
        line = rest;
    }
    if memchr::memchr2(b'\r', 0x1b, line).is_none() {
        return str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::Borrowed);
    }
    let shown = &line[memchr::memrchr(b'\r', line).map_or(0, |at| at + 1)..];
    Cow::Owned(anstream::adapter::strip_str(&String::from_utf8_lossy(shown)).to_string())
}
