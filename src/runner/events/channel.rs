//! Takes a plugin's frames out of the stream that they share with the runner's own output.
//!
//! A frame is `MARK`, a piece of an event's JSON, and a byte that says whether more pieces follow.

use memchr::{memchr2, memmem};

const MARK: &[u8] = b"\x1etruekill:";
const LAST: u8 = b'\n';
const MORE: u8 = 0x1f;
const LONGEST_EVENT: usize = 256 << 10;

#[derive(Default)]
pub struct Channel {
    /// The end of the output so far, which may be the start of a mark.
    held: Vec<u8>,
    in_frame: bool,
    event: Vec<u8>,
}

impl Channel {
    /// Calls `take` with each event, and returns the rest of the output.
    pub fn feed(&mut self, bytes: &[u8], mut take: impl FnMut(&[u8])) -> Vec<u8> {
        let bytes = [&std::mem::take(&mut self.held), bytes].concat();
        let (mut rest, mut output) = (&bytes[..], Vec::new());
        loop {
            if self.in_frame {
                let end = memchr2(LAST, MORE, rest);
                let piece = &rest[..end.unwrap_or(rest.len())];
                self.event.extend(piece.iter().take(LONGEST_EVENT - self.event.len()));
                let Some(end) = end else { return output };
                if rest[end] == LAST {
                    take(&std::mem::take(&mut self.event));
                }
                (rest, self.in_frame) = (&rest[end + 1..], false);
            } else if let Some(at) = memmem::find(rest, MARK) {
                output.extend(&rest[..at]);
                (rest, self.in_frame) = (&rest[at + MARK.len()..], true);
            } else {
                let begun = (1..MARK.len()).find(|&length| rest.ends_with(&MARK[..length]));
                let (shown, held) = rest.split_at(rest.len() - begun.unwrap_or(0));
                output.extend(shown);
                self.held = held.to_vec();
                return output;
            }
        }
    }
}
