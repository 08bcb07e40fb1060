//! Imports run one way, down the table in the page on the architecture.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use regex::Regex;

#[test]
fn a_module_imports_only_from_lower_layers() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let mut layers = HashMap::new();
    for row in Regex::new(r"(?m)^\| (\d) \| ([^|]+)").unwrap().captures_iter(&page) {
        for module in row.get(2).unwrap().as_str().split(',') {
            layers.insert(module.trim_matches([' ', '`', '/']), row[1].parse::<u8>().unwrap());
        }
    }
    let import = Regex::new(r"\bcrate::(?:\{([^;]+)|(\w+))").unwrap();
    for file in walkdir::WalkDir::new(root.join("src")).min_depth(2) {
        let path = file.unwrap().into_path();
        let module = path.strip_prefix(root).unwrap().iter().nth(1).unwrap().to_str().unwrap();
        if module == "bin" || path.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let text = fs::read_to_string(&path).unwrap();
        for found in import.captures_iter(&text) {
            let named = found.get(1).or(found.get(2)).unwrap().as_str();
            for other in named.split(|c: char| !c.is_alphanumeric()).filter(|name| *name != module)
            {
                let is_lower = layers.get(other).is_none_or(|layer| *layer < layers[module]);
                assert!(is_lower, "{} imports {other}", path.display());
            }
        }
    }
}
