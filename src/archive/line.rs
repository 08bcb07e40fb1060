//! One line of `events.jsonl`: a JSON object whose last field, `link`, chains it to the line before.

use sha2::{Digest, Sha256};

use crate::model::text_file::BOM;

const OPENING: &[u8] = b",\"link\":\"";
const CLOSING: &[u8] = b"\"}";
const DIGITS: usize = 32;

/// The first 128 bits, in hex, of the SHA-256 of the previous link and the line up to this field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link([u8; DIGITS]);

impl Link {
    /// The previous link for the first line of a chain.
    pub const ORIGIN: Self = Self([b'0'; DIGITS]);

    fn then(self, fields: &[u8]) -> Self {
        let digest = Sha256::new().chain_update(self.0).chain_update(fields).finalize();
        Self(std::array::from_fn(|digit| {
            let nibble = (digest[digit / 2] >> (4 * (1 - digit % 2))) & 0xf;
            b"0123456789abcdef"[usize::from(nibble)]
        }))
    }

    /// Appends the `link` field to a serialised JSON object, chaining it to this link. Returns the
    /// new link.
    pub fn seal(self, object: &mut Vec<u8>) -> Self {
        object.pop();
        let link = self.then(object);
        for part in [OPENING, &link.0, CLOSING, b"\n"] {
            object.extend_from_slice(part);
        }
        link
    }

    /// The link of `line`, or `None` if its hash does not follow from this link.
    pub fn follow(self, line: &[u8]) -> Option<Self> {
        let (rest, claimed) = line.strip_suffix(CLOSING)?.split_last_chunk::<DIGITS>()?;
        Some(self.then(rest.strip_suffix(OPENING)?)).filter(|link| &link.0 == claimed)
    }

    pub fn hex(self) -> String {
        self.0.iter().copied().map(char::from).collect()
    }
}

/// The line without a BOM or surrounding white space, which an editor or a checkout may add.
pub fn bare(line: &[u8]) -> &[u8] {
    line.strip_prefix(BOM).unwrap_or(line).trim_ascii()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_is_the_documented_hash() {
        // printf '%032d{"a":1' 0 | sha256sum | cut -c-32
        let mut line = br#"{"a":1}"#.to_vec();
        let link = Link::ORIGIN.seal(&mut line);
        assert_eq!(line, b"{\"a\":1,\"link\":\"3b761163977a6bfc8429abc7c031558a\"}\n");
        assert_eq!(Link::ORIGIN.follow(bare(&line)), Some(link));
        assert_eq!(link.follow(bare(&line)), None);
    }
}
