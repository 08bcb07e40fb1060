//! A test that embeds a source file with `include_str!` must get the original text. So such a call
//! is pointed at a twin of the file, whose name is as long: `lib.r_` for `lib.rs`.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::sources::Texts;

/// Captures the name of the file, without its folder.
static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r#"(?-u)include_(?:str|bytes)!\s*\((?:\s*concat![^;]*?)?\s*"(?:[^"]*/)?([^"/]*\.rs)""#;
    Regex::new(pattern).expect("the pattern is valid")
});

#[derive(Default)]
pub struct Includes {
    /// The names of the files that have twins.
    twinned: HashSet<Vec<u8>>,
}

impl Includes {
    /// Also returns the texts of the twins and of the including files. Twins are made for all
    /// `files` with the right name, which spares resolving the paths.
    pub fn find(root: &Path, files: &[PathBuf]) -> (Self, Texts) {
        let sources = || files.iter().filter(|path| path.extension() == Some("rs".as_ref()));
        let (mut named, mut texts) = (HashSet::new(), Texts::new());
        for path in sources() {
            let text = fs::read(root.join(path)).unwrap_or_default();
            if mentions_include(&text) && INCLUDE.is_match(&text) {
                named.extend(INCLUDE.captures_iter(&text).map(|found| found[1].to_vec()));
                texts.insert(path.clone(), text.into());
            }
        }
        let mut includes = Self::default();
        for path in sources() {
            let name = path.file_name().map_or(&[][..], OsStr::as_bytes);
            if let Some(name) = named.get(name)
                && let Ok(text) = fs::read(root.join(path))
            {
                includes.twinned.insert(name.clone());
                texts.insert(path.with_extension("r_"), text.into());
            }
        }
        (includes, texts)
    }

    /// Points the calls in these texts at the twins. No byte moves.
    pub fn redirect(&self, texts: &mut Texts) {
        if self.twinned.is_empty() {
            return;
        }
        for (_, text) in
            texts.iter_mut().filter(|(path, _)| path.extension() == Some("rs".as_ref()))
        {
            let mut bytes = text.to_vec();
            for name in INCLUDE.captures_iter(text).filter_map(|found| found.get(1)) {
                if self.twinned.contains(name.as_bytes()) {
                    bytes[name.end() - 1] = b'_';
                }
            }
            *text = bytes.into();
        }
    }
}

/// Spares most projects the compiling of the pattern.
fn mentions_include(text: &[u8]) -> bool {
    memchr::memmem::find(text, b"include_").is_some()
}
