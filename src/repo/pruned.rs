//! The id of a tree with some folders left out, worked out without writing an object.

use anyhow::{Context, Result};
use git2::{ObjectType, Oid};

use super::Repo;
use super::program::run;
use crate::model::sha256_hex;

const FOLDER: &[u8] = b"40000";
const SHA1_DIGITS: usize = 40;

impl Repo {
    /// The id that git would give `tree` without the folders at `pattern`, in which the part `*`
    /// stands for any name.
    pub fn tree_without(&self, tree: &str, pattern: &[&str]) -> Result<String> {
        tree_id(&self.pruned(tree, pattern)?, tree.len())
    }

    /// The body of the tree object. Each entry is `MODE NAME`, a NUL, and an id in binary.
    fn pruned(&self, tree: &str, pattern: &[&str]) -> Result<Vec<u8>> {
        let body = run(self.git().args(["cat-file", "tree", tree]))?;
        let unreadable = || format!("cannot read the git tree {tree}");
        let (mut rest, mut kept) = (body.as_slice(), Vec::new());
        while !rest.is_empty() {
            let end = memchr::memchr(0, rest).with_context(unreadable)? + 1;
            let (entry, after) =
                rest.split_at_checked(end + tree.len() / 2).with_context(unreadable)?;
            rest = after;
            let (label, id) = entry.split_at(end);
            let folder = label[..end - 1].strip_prefix(FOLDER).and_then(|name| name.get(1..));
            match (folder, pattern) {
                (Some(name), [part, below @ ..]) if *part == "*" || name == part.as_bytes() => {
                    let inner =
                        if below.is_empty() { vec![] } else { self.pruned(&hex(id), below)? };
                    // Git leaves an empty folder out of a tree.
                    if !inner.is_empty() {
                        kept.extend(label);
                        kept.extend(unhex(&tree_id(&inner, tree.len())?));
                    }
                }
                _ => kept.extend(entry),
            }
        }
        Ok(kept)
    }
}

fn tree_id(body: &[u8], digits: usize) -> Result<String> {
    if digits == SHA1_DIGITS {
        return Ok(Oid::hash_object(ObjectType::Tree, body)?.to_string());
    }
    Ok(sha256_hex(&[format!("tree {}\0", body.len()).as_bytes(), body].concat()))
}

fn hex(id: &[u8]) -> String {
    id.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn unhex(id: &str) -> impl Iterator<Item = u8> {
    (0..id.len()).step_by(2).filter_map(|at| u8::from_str_radix(id.get(at..at + 2)?, 16).ok())
}
