//! Shortens the long runs of text in XML as it is read, since the parser holds each one whole.

use std::io::{self, BufRead, Read};

/// About this much is kept of a text, a CDATA section, a comment or an attribute's value.
const KEPT: usize = 16 << 10;
/// An entity that is longer than this is cut like any text.
const LONGEST_ENTITY: usize = 32;
const LONGEST_TAG: usize = 1 << 20;

#[derive(Clone, Copy)]
enum State {
    /// Content that may be shortened. It lasts until `closer`.
    Content {
        closer: &'static [u8],
    },
    Tag,
}

pub struct Trimmed<R> {
    source: R,
    state: State,
    /// The start of the current tag, and how much of the tag has been passed on.
    opening: Vec<u8>,
    tag_length: usize,
    /// How much of the current content has been passed on, and whether the rest is being dropped.
    kept: usize,
    dropping: bool,
    in_entity: bool,
    /// The latest bytes of the content, kept or not.
    latest: [u8; 3],
    ready: Vec<u8>,
    taken: usize,
}

impl<R: BufRead> Trimmed<R> {
    pub fn new(source: R) -> Self {
        Self {
            source,
            state: State::Content { closer: b"<" },
            opening: Vec::new(),
            tag_length: 0,
            kept: 0,
            dropping: false,
            in_entity: false,
            latest: [0; 3],
            ready: Vec::new(),
            taken: 0,
        }
    }

    fn enter(&mut self, closer: &'static [u8]) {
        self.state = State::Content { closer };
        (self.kept, self.dropping, self.in_entity, self.latest) = (0, false, false, [0; 3]);
    }

    fn tag_byte(&mut self, byte: u8) {
        self.ready.push(byte);
        self.tag_length += 1;
        if self.opening.len() < 9 {
            self.opening.push(byte);
        }
        match (&self.opening[..], byte) {
            (b"![CDATA[", _) => self.enter(b"]]>"),
            (b"!--", _) => self.enter(b"-->"),
            (_, b'"') => self.enter(b"\""),
            (_, b'\'') => self.enter(b"'"),
            (_, b'>') => self.enter(b"<"),
            _ => {}
        }
    }

    fn content_byte(&mut self, byte: u8, closer: &'static [u8]) {
        self.latest = [self.latest[1], self.latest[2], byte];
        if self.latest.ends_with(closer) {
            self.ready.extend(if self.dropping { closer } else { &closer[closer.len() - 1..] });
            match closer {
                b"<" => (self.state, self.tag_length, self.opening) = (State::Tag, 0, Vec::new()),
                b"\"" | b"'" => {
                    (self.state, self.tag_length) = (State::Tag, self.tag_length + self.kept)
                }
                _ => self.enter(b"<"),
            }
            return;
        }
        // The cut falls between characters, and outside an entity.
        let starts_character = byte & 0xc0 != 0x80;
        let room = if self.in_entity { KEPT + LONGEST_ENTITY } else { KEPT };
        self.dropping |= self.kept >= room && starts_character || self.kept >= 2 * KEPT;
        if !self.dropping {
            self.in_entity = byte == b'&' || self.in_entity && byte != b';';
            self.kept += 1;
            self.ready.push(byte);
        }
    }

    fn take_in(&mut self, mut bytes: &[u8]) {
        while let Some((&byte, rest)) = bytes.split_first() {
            bytes = rest;
            let State::Content { closer } = self.state else {
                self.tag_byte(byte);
                continue;
            };
            self.content_byte(byte, closer);
            let still_inside = matches!(self.state, State::Content { .. }) && self.dropping;
            if still_inside {
                let end = memchr::memchr(closer[closer.len() - 1], bytes).unwrap_or(bytes.len());
                bytes = &bytes[end.saturating_sub(self.latest.len())..];
                let (before, rest) = bytes.split_at(end.min(self.latest.len()));
                before.iter().for_each(|&byte| self.content_byte(byte, closer));
                bytes = rest;
            }
        }
    }
}

impl<R: BufRead> Read for Trimmed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut chunk = [0; 8192];
        while self.taken == self.ready.len() {
            self.ready.clear();
            self.taken = 0;
            let length = self.source.read(&mut chunk)?;
            if length == 0 {
                break;
            }
            self.take_in(&chunk[..length]);
            if self.tag_length > LONGEST_TAG {
                return Err(io::Error::other("a tag is longer than the limit of 1 MiB"));
            }
        }
        let length = (&self.ready[self.taken..]).read(buffer)?;
        self.taken += length;
        Ok(length)
    }
}
