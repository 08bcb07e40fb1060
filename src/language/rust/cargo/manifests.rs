//! Whether a build depends on a package that is outside the tree, and so in no fingerprint.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::model::normalised;

/// `manifests` are the workspace's own; the path dependencies inside the tree are followed from there.
pub fn lead_outside(root: &Path, manifests: impl IntoIterator<Item = PathBuf>) -> bool {
    let (mut pending, mut seen) = (Vec::from_iter(manifests), BTreeSet::new());
    while let Some(manifest) = pending.pop() {
        if !manifest.starts_with(root) {
            return true;
        }
        // A manifest that cannot be read is left for cargo to complain of.
        let table = fs::read_to_string(&manifest).ok().and_then(|text| text.parse().ok());
        if let Some(table) = table.filter(|_| seen.insert(manifest.clone())) {
            let beside = |path: &str| normalised(&manifest.with_file_name(path)).join("Cargo.toml");
            each_path(&table, &mut |path| pending.push(beside(path)));
        }
    }
    false
}

fn each_path(table: &Table, visit: &mut dyn FnMut(&str)) {
    for (key, value) in table {
        match value {
            Value::String(path) if key == "path" => visit(path),
            Value::Table(inner) if key != "metadata" => each_path(inner, visit),
            Value::Array(items) => {
                items.iter().filter_map(Value::as_table).for_each(|inner| each_path(inner, visit));
            }
            _ => {}
        }
    }
}
