//! A relative path in a manifest that leads out of the tree would, in a copy, lead nowhere.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::sources::Texts;
use crate::model::normalised;

/// The manifests that have such paths, with those made absolute. `manifests` are the workspace's
/// own; the path dependencies inside the tree are followed from there.
pub fn repointed(root: &Path, manifests: impl IntoIterator<Item = PathBuf>) -> Texts {
    let mut texts = Texts::new();
    let mut pending: Vec<_> = manifests.into_iter().collect();
    let mut seen = BTreeSet::new();
    while let Some(manifest) = pending.pop() {
        let (Ok(relative), Some(dir)) = (manifest.strip_prefix(root), manifest.parent()) else {
            continue;
        };
        // One that cannot be read is left for cargo to complain of.
        let text = fs::read_to_string(&manifest).unwrap_or_default();
        let Ok(mut table) = text.parse::<Table>() else { continue };
        if !seen.insert(manifest.clone()) {
            continue;
        }
        let mut changed = false;
        each_path(&mut table, &mut |path| {
            let target = normalised(&dir.join(&*path));
            if target.starts_with(root) {
                pending.push(target.join("Cargo.toml"));
            } else if Path::new(path).is_relative() {
                *path = target.to_string_lossy().into_owned();
                changed = true;
            }
        });
        if changed {
            texts.insert(relative.into(), table.to_string().as_bytes().into());
        }
    }
    texts
}

fn each_path(table: &mut Table, visit: &mut dyn FnMut(&mut String)) {
    for (key, value) in table {
        match value {
            Value::String(path) if key == "path" => visit(path),
            Value::Table(inner) if key != "metadata" => each_path(inner, visit),
            Value::Array(items) => {
                let tables = items.iter_mut().filter_map(Value::as_table_mut);
                tables.for_each(|inner| each_path(inner, visit));
            }
            _ => {}
        }
    }
}
