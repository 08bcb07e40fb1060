//! Text files as people save them: with a BOM, in UTF-16, or far too large.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::Position;

pub const BOM: &[u8] = b"\xef\xbb\xbf";

/// Reads a regular file of at most `mebibytes`. Errors call it `shown`.
pub fn read_limited(path: &Path, shown: &Path, mebibytes: u64) -> Result<Vec<u8>> {
    let shown = shown.display();
    let limit = mebibytes << 20;
    let unreadable = || format!("cannot read {shown}");
    // Opening a named pipe would wait for a writer.
    ensure!(fs::metadata(path).with_context(unreadable)?.is_file(), "{shown} is not a file");
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .with_context(unreadable)?;
    ensure!(
        bytes.len() as u64 <= limit,
        "{shown} is larger than the limit of {mebibytes} MiB. Is it the file you meant?"
    );
    Ok(bytes)
}

/// Drops a BOM, and turns UTF-16 into UTF-8 and lone-CR line endings into LF. Other bytes stay.
pub fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        Cow::Owned(String::from_utf16_lossy(&units).into_bytes())
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [1..=127, 0, 1..=127, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=127, 0, 1..=127, ..] => utf16(bytes, u16::from_be_bytes),
        _ => Cow::Borrowed(bytes.strip_prefix(BOM).unwrap_or(bytes)),
    };
    if text.contains(&b'\n') || !text.contains(&b'\r') {
        return text;
    }
    text.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect()
}

/// The line and column of a byte offset.
pub fn position_at(text: &[u8], offset: usize) -> Position {
    let before = &text[..offset.min(text.len())];
    let before = before.strip_prefix(BOM).unwrap_or(before);
    let line_start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
    let from_one = |count: usize| u32::try_from(count + 1).unwrap_or(u32::MAX);
    Position {
        line: from_one(memchr::memchr_iter(b'\n', before).count()),
        column: from_one(String::from_utf8_lossy(&before[line_start..]).chars().count()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_reads_as_the_clean_text() {
        let saved: [&[u8]; 6] = [
            b"\xef\xbb\xbfab\xc3\xa9\n",
            b"\xff\xfea\0b\0\xe9\0\n\0",
            b"\xfe\xff\0a\0b\0\xe9\0\n",
            b"a\0b\0\xe9\0\n\0",
            b"\0a\0b\0\xe9\0\n",
            b"ab\xc3\xa9\r",
        ];
        for bytes in saved {
            assert_eq!(&*decode(bytes), "abé\n".as_bytes(), "{bytes:?}");
        }
        assert_eq!(&*decode(b"\xe9\r\n"), b"\xe9\r\n");
    }

    #[test]
    fn columns_count_characters_and_not_the_bom() {
        assert_eq!(position_at("\u{feff}éx".as_bytes(), 5), Position { line: 1, column: 2 });
        assert_eq!(position_at(b"a\nbc", 3), Position { line: 2, column: 2 });
    }
}
