//! A compact form of edits, which stores only the changed bytes. The mutants of one target share
//! its original bytes, and a mutated file is built only when a pass needs it.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::model::FileEdit;

/// Changes more than this many bytes apart are stored separately.
const NEAR: usize = 4096;

/// One mutant's edits.
#[derive(Clone, Debug, Default)]
pub struct Delta(Vec<FileDelta>);

#[derive(Clone, Debug)]
struct FileDelta {
    path: PathBuf,
    pristine: Arc<[u8]>,
    replacements: Vec<(Range<usize>, Vec<u8>)>,
}

/// The original bytes of each target, shared among its mutants.
#[derive(Default)]
pub struct Targets(HashMap<PathBuf, Arc<[u8]>>);

impl Targets {
    pub fn delta(&mut self, edits: Vec<FileEdit>) -> Delta {
        let file = |FileEdit { path, pristine, mutated }| {
            let replacement = |(old, new): Stretch| (old, mutated[new].to_vec());
            let replacements =
                stretches(&pristine, &mutated).into_iter().map(replacement).collect();
            let shared = self.0.entry(path.clone()).or_default();
            if **shared != *pristine {
                *shared = pristine.into();
            }
            FileDelta { path, pristine: shared.clone(), replacements }
        };
        Delta(edits.into_iter().map(file).collect())
    }
}

impl From<Vec<FileEdit>> for Delta {
    fn from(edits: Vec<FileEdit>) -> Self {
        Targets::default().delta(edits)
    }
}

impl Delta {
    /// Each target, with its bytes as they are without the mutant.
    pub fn targets(&self) -> impl Iterator<Item = (&Path, &[u8])> {
        self.0.iter().map(|file| (&*file.path, &*file.pristine))
    }

    pub fn edits(&self) -> Vec<FileEdit> {
        let edit = |FileDelta { path, pristine, replacements }: &FileDelta| {
            let (mut mutated, mut done) = (Vec::with_capacity(pristine.len()), 0);
            for (old, new) in replacements {
                mutated.extend_from_slice(&pristine[done..old.start]);
                mutated.extend_from_slice(new);
                done = old.end;
            }
            mutated.extend_from_slice(&pristine[done..]);
            FileEdit { path: path.clone(), pristine: pristine.to_vec(), mutated }
        };
        self.0.iter().map(edit).collect()
    }
}

/// A range of the old bytes, and the range of the new bytes that replaces it.
type Stretch = (Range<usize>, Range<usize>);

/// Where two files differ, in order.
pub(super) fn stretches(old: &[u8], new: &[u8]) -> Vec<Stretch> {
    let (head, tail) = common_ends(old, new);
    let middle = (head..old.len() - tail, head..new.len() - tail);
    if middle.0.len().min(middle.1.len()) <= NEAR {
        return vec![middle];
    }
    let [old_lines, new_lines] = [&old[middle.0], &new[middle.1]]
        .map(|bytes| Vec::from_iter(bytes.split_inclusive(|&byte| byte == b'\n')));
    let size = |lines: &[&[u8]]| lines.iter().map(|line| line.len()).sum::<usize>();
    let (mut found, mut old_at, mut new_at) = (Vec::<Stretch>::new(), head, head);
    for op in capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines) {
        let old_end = old_at + size(&old_lines[op.old_range()]);
        let new_end = new_at + size(&new_lines[op.new_range()]);
        match found.last_mut() {
            _ if op.tag() == DiffTag::Equal => {}
            Some((old, new)) if old_at - old.end <= NEAR => (old.end, new.end) = (old_end, new_end),
            _ => found.push((old_at..old_end, new_at..new_end)),
        }
        (old_at, new_at) = (old_end, new_end);
    }
    found
}

/// The lengths of the common prefix and the common suffix of two files. They do not overlap.
pub(super) fn common_ends(old: &[u8], new: &[u8]) -> (usize, usize) {
    // Comparing blocks is many times faster than comparing bytes.
    fn equal<'a>(pairs: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len()).sum()
    }
    let (mut head, mut tail) = (0, 0);
    for size in [1024, 1] {
        head += equal(old[head..].chunks(size).zip(new[head..].chunks(size)));
    }
    for size in [1024, 1] {
        let [old, new] = [old, new].map(|bytes| &bytes[head..bytes.len() - tail]);
        tail += equal(old.rchunks(size).zip(new.rchunks(size)));
    }
    (head, tail)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mutant::describe;

    fn lines(count: usize) -> Vec<u8> {
        (0..count).flat_map(|n| format!("line {n} of the file\n").into_bytes()).collect()
    }

    #[test]
    fn any_edit_comes_back_byte_for_byte() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let pristine = lines(random.usize(..900));
            let mut mutated = pristine.clone();
            for _ in 0..random.usize(..4) {
                let start = random.usize(..=mutated.len());
                let end = mutated.len().min(start + random.usize(..60));
                mutated.splice(start..end, b"\nline 1\n"[..random.usize(..9)].iter().copied());
            }
            let edits = vec![FileEdit { path: "a".into(), pristine, mutated }];
            assert_eq!(Delta::from(edits.clone()).edits(), edits);
        }
    }

    #[test]
    fn a_mutant_of_both_ends_of_a_file_holds_neither_the_file_nor_its_middle() {
        let pristine = lines(2000);
        let mutated = [b"first", &pristine[4..], b"last\n"].concat();
        let edits = vec![FileEdit { path: "a".into(), pristine, mutated }];
        let mut targets = Targets::default();
        let [one, other] = [(); 2].map(|()| targets.delta(edits.clone()).0.remove(0));
        assert!(Arc::ptr_eq(&one.pristine, &other.pristine));
        assert!(one.replacements.iter().map(|(_, new)| new.len()).sum::<usize>() < 100);
        assert_eq!(describe(&edits).replacement, "first");
    }

    #[test]
    fn the_diff_of_a_change_deep_in_a_file_has_its_line_numbers() {
        let pristine = lines(2000);
        let mutated = String::from_utf8_lossy(&pristine).replace("line 999 of the file\n", "");
        let diff =
            describe(&[FileEdit { path: "a".into(), pristine, mutated: mutated.into() }]).diff;
        let shown: Vec<_> = diff.lines().skip(2).map(|it| it.replace(" of the file", "")).collect();
        let expected = "@@ -997,7 +997,6 @@| line 996| line 997| line 998|-line 999| line 1000| line 1001| line 1002";
        assert_eq!(shown.join("|"), expected);
    }
}
