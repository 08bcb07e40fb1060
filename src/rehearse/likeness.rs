//! Compares a drill's outputs with those of undisturbed runs. Only what those runs agree on among
//! themselves is compared, so that a timestamp or a random id does not count as a difference.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::tree;

/// How closely two files agree, from the closest down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Bytes,
    /// The same words and punctuation in any order, where all words with a digit count as one.
    Words,
    /// The same number of lines, and the same kind of ending on the last line.
    Lines,
    /// Both empty, or neither.
    Presence,
}

const LIKENESSES: [Likeness; 4] =
    [Likeness::Bytes, Likeness::Words, Likeness::Lines, Likeness::Presence];

/// A file's hash or count at each level of `Likeness`.
#[derive(Clone, Copy)]
pub struct Signature([u64; 4]);

pub type Outputs = BTreeMap<PathBuf, Signature>;

impl Signature {
    pub fn of(path: &Path) -> Result<Self> {
        let mut reader = Reader::default();
        tree::for_each_chunk(path, &mut |chunk| reader.feed(chunk))?;
        Ok(reader.finish())
    }
}

#[derive(Default)]
struct Reader {
    bytes: DefaultHasher,
    /// The sum of the hashes of the words and punctuation so far.
    words: u64,
    /// The word that is being read, and whether it has a digit.
    word: Option<(DefaultHasher, bool)>,
    line_ends: u64,
    last: Option<u8>,
    binary: bool,
}

impl Reader {
    fn feed(&mut self, chunk: &[u8]) {
        self.bytes.write(chunk);
        self.last = chunk.last().copied().or(self.last);
        self.binary |= memchr::memchr(0, chunk).is_some();
        if self.binary {
            return;
        }
        for &byte in chunk {
            // Counting these symbols as letters makes a date, path, signed number or base64 one
            // word.
            if byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"+-./:=_".contains(&byte) {
                let (hash, has_digit) = self.word.get_or_insert_default();
                hash.write_u8(byte);
                *has_digit |= byte.is_ascii_digit();
                continue;
            }
            self.end_word();
            self.line_ends += u64::from(byte == b'\n');
            // Spaces pad numbers, and so vary with them.
            if byte != b' ' {
                let mut hash = DefaultHasher::new();
                hash.write_u8(byte);
                self.words = self.words.wrapping_add(hash.finish());
            }
        }
    }

    fn end_word(&mut self) {
        if let Some((hash, has_digit)) = self.word.take() {
            self.words = self.words.wrapping_add(if has_digit { 1 } else { hash.finish() });
        }
    }

    fn finish(mut self) -> Signature {
        self.end_word();
        let (bytes, present) = (self.bytes.finish(), self.last.is_some().into());
        if self.binary {
            return Signature([bytes, bytes, bytes, present]);
        }
        let ending = self.last.map_or(0, |last| if b"\n]}>".contains(&last) { last } else { 1 });
        Signature([bytes, self.words, self.line_ends << 8 | u64::from(ending), present])
    }
}

/// One output, compared with the same output of the undisturbed runs.
pub struct Compared {
    pub path: PathBuf,
    /// The level at which the undisturbed runs agree, and which this output must reach. `None` if
    /// those runs agree on nothing.
    pub held_to: Option<Likeness>,
    /// The closest level at which this output agrees with the undisturbed runs.
    pub has: Option<Likeness>,
}

impl Compared {
    pub fn differs(&self) -> bool {
        self.held_to.is_some_and(|wanted| self.has.is_none_or(|has| has > wanted))
    }
}

/// Outputs are matched by name. Those whose names vary between runs, such as names with a time in
/// them, form one group and are matched one to one within it.
pub fn compare(outputs: &Outputs, undisturbed: &[&Outputs]) -> Vec<Compared> {
    let runs: Vec<Groups> = undisturbed.iter().map(|run| groups(run, undisturbed)).collect();
    let ours = groups(outputs, undisturbed);
    let agree = |name: &Option<&Path>, likeness| {
        let [first, others @ ..] = &runs[..] else { return false };
        others.iter().all(|run| counts(run, name, likeness) == counts(first, name, likeness))
    };
    // Where several outputs vary, the rest may agree by chance. One index or manifest that varies
    // says nothing of the rest.
    let is_reliable = |likeness: &Likeness| {
        let groups = runs.first().into_iter().flatten();
        groups.filter(|(name, _)| !agree(name, *likeness)).count() <= 1
    };
    let reliable: Vec<Likeness> = LIKENESSES.into_iter().filter(is_reliable).collect();

    let mut compared = Vec::new();
    for (name, files) in &ours {
        let held_to = reliable.iter().copied().find(|likeness| agree(name, *likeness));
        let mut unmatched = LIKENESSES.map(|likeness| {
            runs.first().map(|run| counts(run, name, likeness)).unwrap_or_default()
        });
        for (path, Signature(keys)) in files {
            let matches = LIKENESSES.map(|likeness| {
                let left = unmatched[likeness as usize].get_mut(&keys[likeness as usize]);
                left.filter(|left| **left > 0).map(|left| *left -= 1).is_some()
            });
            let mut likenesses = LIKENESSES.into_iter().filter(|each| matches[*each as usize]);
            // An output must match at the required level, even if a closer one matches by chance.
            let has = likenesses.find(|has| held_to.is_none_or(|to| *has >= to));
            compared.push(Compared { path: path.to_path_buf(), held_to, has });
        }
    }
    compared
}

type Groups<'a> = BTreeMap<Option<&'a Path>, Vec<(&'a Path, Signature)>>;

fn groups<'a>(outputs: &'a Outputs, undisturbed: &[&Outputs]) -> Groups<'a> {
    let mut groups = Groups::new();
    for (path, signature) in outputs {
        let is_usual = undisturbed.iter().all(|run| run.contains_key(path));
        groups.entry(is_usual.then_some(path)).or_default().push((path, *signature));
    }
    groups
}

/// How many files of a group have each hash or count, at this level of likeness.
fn counts(groups: &Groups, name: &Option<&Path>, likeness: Likeness) -> BTreeMap<u64, usize> {
    let mut counts = BTreeMap::new();
    for (_, Signature(keys)) in groups.get(name).into_iter().flatten() {
        *counts.entry(keys[likeness as usize]).or_default() += 1;
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Outputs from `name=text|name=text`.
    fn outputs(files: &str) -> Outputs {
        let file = |file: &str| {
            let (name, text) = file.split_once('=').unwrap();
            let mut reader = Reader::default();
            text.as_bytes().chunks(3).for_each(|chunk| reader.feed(chunk));
            (name.into(), reader.finish())
        };
        files.split('|').map(file).collect()
    }

    fn differing(ours: &str, undisturbed: [&str; 2]) -> String {
        let compared = compare(&outputs(ours), &undisturbed.map(outputs).each_ref());
        let differing = compared.iter().filter(|output| output.differs());
        differing.map(|output| output.path.display().to_string()).collect()
    }

    #[test]
    fn steady_outputs_are_held_to_their_bytes_even_beside_a_manifest_that_varies() {
        let runs = ["a=sum 1|m=at 10:00", "a=sum 1|m=at 10:02"];
        assert_eq!(differing("a=sum 1|m=at 9:59", runs), "");
        assert_eq!(differing("a=sum 2|m=at 9:59", runs), "a");
        assert_eq!(differing("b=sum 1|m=at 9:59", runs), "b");
    }

    #[test]
    fn numbers_ids_and_order_may_vary_but_not_the_words() {
        let runs = ["a=id 4f-1c\nx y\n|b=t -0.5\n", "a=id a9-77\ny x\n|b=t 3\n"];
        assert_eq!(differing("a=id 00-ee\nx y\n|b=t  12\n", runs), "");
        assert_eq!(differing("a=id 00-ee\n|b=error 429\n", runs), "ab");
    }

    #[test]
    fn free_text_is_held_to_its_lines_and_anything_to_not_being_empty() {
        let runs = ["a=head\nsome text\n|b=\0x", "a=head\nother\n|b=\0yy"];
        assert_eq!(differing("a=head\nnew words here\n|b=\0z", runs), "");
        assert_eq!(differing("a=head\n|b=", runs), "ab");
    }

    #[test]
    fn an_output_that_agreed_by_chance_among_varying_ones_may_differ() {
        let runs = ["a=heads|b=tails|c=heads", "a=tails|b=heads|c=heads"];
        assert_eq!(differing("a=heads|b=heads|c=tails", runs), "");
    }

    #[test]
    fn outputs_with_varying_names_each_need_a_counterpart() {
        let runs = ["p=one|q=two", "r=two|s=one"];
        assert_eq!(differing("t=one|u=two", runs), "");
        assert_eq!(differing("t=one|u=one", runs), "u");
    }
}
