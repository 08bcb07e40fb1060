//! Names that stay the same when other lines move or change: `FUNCTION-FAMILY-HASH`.

use std::collections::HashMap;
use std::path::Path;

use super::{BOM, Family, Mutation};
use crate::model::sha256_hex;

/// How many characters of the line, on each side of a change, go into the name's hash.
const REACH: usize = 80;

/// Whether a name has the form of a generated mutant's.
pub fn looks_generated(name: &str) -> bool {
    name.rsplit('-').nth(1).is_some_and(|word| Family::ALL.iter().any(|it| it.name() == word))
}

/// Names the mutations of one file, in the order in which they appear there.
pub struct Namer<'a> {
    path: &'a Path,
    text: &'a str,
    /// How often each hash has come up, to tell equal lines of one function apart.
    seen: HashMap<String, u32>,
}

impl<'a> Namer<'a> {
    pub fn new(path: &'a Path, text: &'a str) -> Self {
        Self { path, text, seen: HashMap::new() }
    }

    pub fn name(&mut self, mutation: &Mutation) -> String {
        let Mutation { function: owner, variant, .. } = mutation;
        let family = mutation.family.name();
        let solid = |c: &char| !c.is_whitespace();
        let (before, after) = match mutation.family {
            Family::Body => ("", ""),
            _ => self.text.split_at(mutation.range.start),
        };
        let before = before.trim_start_matches(BOM).chars().rev().take_while(|c| *c != '\n');
        let before: String = before.filter(solid).take(REACH).collect();
        let after: String =
            after.chars().take_while(|c| *c != '\n').filter(solid).take(REACH).collect();
        let after = after.split("//").next().unwrap_or_default();
        let replacement: String = mutation.replacement.chars().filter(solid).collect();
        let path = self.path.to_string_lossy();

        let mut hash = sha256_hex(
            [&path, owner.as_str(), variant, family, &before, after, &replacement]
                .join("\n")
                .as_bytes(),
        );
        let earlier = self.seen.entry(hash.clone()).and_modify(|count| *count += 1).or_default();
        if *earlier > 0 {
            hash = sha256_hex(format!("{hash}{earlier}").as_bytes());
        }
        format!("{}-{family}-{}", self.label(owner), &hash[..8])
    }

    /// The last part of `owner`, or the file's stem if there is no owner.
    fn label(&self, owner: &str) -> String {
        let name = match owner.rsplit("::").next().filter(|name| !name.is_empty()) {
            Some(name) => name.trim_start_matches("r#").into(),
            None => self.path.file_stem().unwrap_or_default().to_string_lossy(),
        };
        // A leading underscore would make `new --from` write a helper, not a mutant.
        let word =
            name.chars().filter(|c| c.is_alphanumeric() || *c == '_').skip_while(|c| *c == '_');
        let label: String = word.take(40).collect();
        if label.is_empty() { "item".into() } else { label }
    }
}
