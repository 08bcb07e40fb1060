//! A file as lines, with its BOM and line endings set aside so that they can be put back.

use memchr::memmem;

use crate::model::text_file::BOM;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    pub text: &'a [u8],
    pub ending: &'a [u8],
}

impl Line<'_> {
    pub fn is_ended(&self) -> bool {
        self.ending.ends_with(b"\n")
    }
}

pub fn split(bytes: &[u8]) -> impl Iterator<Item = Line<'_>> {
    bytes.split_inclusive(|&byte| byte == b'\n').map(|line| {
        // A diff of a CRLF file that is itself converted to CRLF has two CRs.
        let end = line.iter().rposition(|byte| !b"\r\n".contains(byte)).map_or(0, |at| at + 1);
        Line { text: &line[..end], ending: &line[end..] }
    })
}

/// The ending of the first line.
pub fn usual_ending(bytes: &[u8]) -> &[u8] {
    split(bytes).next().filter(Line::is_ended).map_or(b"\n", |line| line.ending)
}

pub struct Text<'a> {
    pub bom: &'a [u8],
    pub lines: Vec<Line<'a>>,
    /// All lines joined by LF, with one at each end, so that a run of lines is found in linear
    /// time.
    joined: Vec<u8>,
}

impl<'a> Text<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let (bom, body) = bytes.split_at(if bytes.starts_with(BOM) { BOM.len() } else { 0 });
        let lines: Vec<Line> = split(body).collect();
        let joined = join(lines.iter().map(|line| line.text));
        Self { bom, lines, joined }
    }

    pub fn texts(&self) -> Vec<&'a [u8]> {
        self.lines.iter().map(|line| line.text).collect()
    }

    pub fn usual_ending(&self) -> &'a [u8] {
        usual_ending(self.lines.first().map_or(b"", |line| line.ending))
    }

    pub fn ends_in_newline(&self) -> bool {
        self.lines.last().is_none_or(Line::is_ended)
    }

    /// The index of each line at which `run` begins, up to `most`. Matches may overlap.
    pub fn find(&self, run: &[&[u8]], most: usize) -> Vec<usize> {
        let needle = join(run.iter().copied());
        let finder = memmem::Finder::new(&needle);
        let (mut found, mut from) = (Vec::new(), 0);
        while found.len() < most
            && let Some(at) = finder.find(&self.joined[from..])
        {
            found.push(memchr::memchr_iter(b'\n', &self.joined[..from + at]).count());
            from += at + 1;
        }
        found
    }
}

fn join<'a>(lines: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut joined = vec![b'\n'];
    for line in lines {
        joined.extend_from_slice(line);
        joined.push(b'\n');
    }
    joined
}
