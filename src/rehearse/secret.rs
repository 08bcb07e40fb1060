//! A synthetic credential, and a search for it in streams of any length.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use memchr::memmem;

#[derive(Clone)]
pub struct Secret {
    pub text: String,
    /// The secret's random part: plain, in hexadecimal, and in base64 at all three alignments.
    forms: Arc<[Vec<u8>]>,
}

impl Secret {
    pub fn random() -> Self {
        Self::of(&std::iter::repeat_with(fastrand::alphanumeric).take(26).collect::<String>())
    }

    fn of(core: &str) -> Self {
        let hex: String = core.bytes().map(|byte| format!("{byte:02x}")).collect();
        let mut forms = vec![core.into(), hex.to_uppercase().into(), hex.into()];
        forms.extend((0..3).map(|skip| base64(&core.as_bytes()[skip..])));
        Self { text: format!("truekill-synthetic-{core}"), forms: forms.into() }
    }

    pub fn search(&self) -> Search {
        Search { forms: self.forms.clone(), window: Vec::new(), found: false }
    }

    pub fn is_in(&self, bytes: &[u8]) -> bool {
        let mut search = self.search();
        search.feed(bytes);
        search.found
    }
}

/// Encodes only whole groups of three bytes, since a partial group depends on the bytes next to it.
fn base64(bytes: &[u8]) -> Vec<u8> {
    BASE64_STANDARD.encode(&bytes[..bytes.len() / 3 * 3]).into()
}

pub struct Search {
    forms: Arc<[Vec<u8>]>,
    window: Vec<u8>,
    pub found: bool,
}

impl Search {
    pub fn feed(&mut self, bytes: &[u8]) {
        const LONGER_THAN_ANY_FORM: usize = 64;
        // Encoders wrap their lines, and UTF-16 puts a zero beside each letter.
        self.window.extend(bytes.iter().filter(|byte| !matches!(byte, b'\n' | b'\r' | 0)));
        self.found |= self.forms.iter().any(|form| memmem::find(&self.window, form).is_some());
        self.window.drain(..self.window.len().saturating_sub(LONGER_THAN_ANY_FORM));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CORE: &str = "abcdefghijklmnopqrstuvwxyz";

    #[test]
    fn it_is_found_across_the_pieces_of_a_stream() {
        let mut search = Secret::of(CORE).search();
        search.feed(b"key=abcdefghijklm");
        assert!(!search.found);
        search.feed(b"nopqrstuvwxyz;");
        assert!(search.found);
    }

    #[test]
    fn it_is_found_in_base64_whatever_precedes_it() {
        // From coreutils' base64, of the core after nothing, "1" and "12".
        let encoded = [
            "YWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4eXo=",
            "MWFiY2RlZmdoaWprbG1u\nb3BxcnN0dXZ3eHl6",
            "MTJhYmNkZWZnaGlqa2xtbm9wcXJzdHV2d3h5eg==",
        ];
        for text in encoded {
            assert!(Secret::of(CORE).is_in(text.as_bytes()), "{text}");
        }
        assert!(!Secret::of(CORE).is_in(b"truekill-synthetic-key"));
    }
}
