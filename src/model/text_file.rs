//! Reading the text files that users save, which may have a BOM or be far too large.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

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

/// Text in UTF-16 becomes UTF-8 if it has a BOM, and any BOM is dropped. All other bytes are passed
/// on as they are, because a patch must match its target even where that is not UTF-8.
pub fn honour_bom(reader: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader)
}

/// The contents of a file that need not be text, after [`honour_bom`] and [`cr_to_lf`].
pub fn decode(bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(bytes.len());
    honour_bom(bytes).read_to_end(&mut text).expect("reading from memory cannot fail");
    cr_to_lf(&mut text);
    text
}

/// Like [`decode`], for a file that must be text.
pub fn decode_text(bytes: &[u8]) -> Result<Vec<u8>> {
    let text = decode(bytes);
    ensure_text(&text)?;
    Ok(text)
}

/// Refuses decoded bytes that are not text. Only the first line is checked, because a log or a
/// diff may quote a NUL further down.
pub fn ensure_text(text: &[u8]) -> Result<()> {
    let mut first_line = text.trim_ascii_start().iter().take_while(|&&byte| byte != b'\n');
    ensure!(
        !first_line.any(|&byte| byte == 0),
        "it is not text: it is binary, or UTF-16 with no BOM. Save it as UTF-8"
    );
    Ok(())
}

/// Gives LF line endings to a file whose lines all end in a lone CR.
fn cr_to_lf(text: &mut [u8]) {
    if !text.contains(&b'\n') {
        text.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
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
        let saved: [&[u8]; 4] = [
            b"\xef\xbb\xbfab\xc3\xa9\n",
            b"\xff\xfea\0b\0\xe9\0\n\0",
            b"\xfe\xff\0a\0b\0\xe9\0\n",
            b"ab\xc3\xa9\r",
        ];
        for bytes in saved {
            assert_eq!(&*decode(bytes), "abé\n".as_bytes(), "{bytes:?}");
        }
        assert_eq!(decode(b"\xe9\r\n"), b"\xe9\r\n");
        assert_eq!(decode(b"\xef\xbb\xbf\xe9"), b"\xe9");
        assert_eq!(decode(b"a"), b"a");
    }

    #[test]
    fn a_file_that_is_not_text_is_refused() {
        let files: [&[u8]; 4] =
            [b"a\0b\0\n\0", b"\0a\0b\0\n", b"\n\0a\0\n\0", b"\x7fELF\x02\x01\0"];
        for bytes in files {
            assert!(decode_text(bytes).unwrap_err().to_string().contains("not text"), "{bytes:?}");
        }
        assert_eq!(decode_text(b"diff\n+\0\n").unwrap(), b"diff\n+\0\n");
    }

    #[test]
    fn columns_count_characters_and_not_the_bom() {
        assert_eq!(position_at("\u{feff}éx".as_bytes(), 5), Position { line: 1, column: 2 });
        assert_eq!(position_at(b"a\nbc", 3), Position { line: 2, column: 2 });
    }
}
