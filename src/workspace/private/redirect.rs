//! Making text that names the work tree name a copy instead.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::LazyLock;

use globset::{Glob, GlobSet};

use crate::conventions;

/// The size limit for a file that names the tree. Such scripts and lists are far smaller.
const LARGEST: u64 = 16 << 20;

/// Whether a tool may have written the tree's path into this ignored file.
pub fn may_name_the_tree(path: &Path, size: u64) -> bool {
    static GLOBS: LazyLock<GlobSet> = LazyLock::new(|| {
        let globs = conventions::all(|it| it.files_with_paths)
            .map(|it| Glob::new(it).expect("it is valid"));
        GlobSet::new(globs).expect("they are valid")
    });
    size <= LARGEST && GLOBS.is_match(path)
}

/// Replaces the path `original` with `copy` in `text`. Binary data comes back unchanged.
pub fn redirected(text: &[u8], original: &Path, copy: &Path) -> Vec<u8> {
    let [original, copy] = [original, copy].map(|path| path.as_os_str().as_bytes());
    let is_in_a_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte);
    if text.contains(&0) {
        return text.into();
    }
    let (mut result, mut done) = (Vec::new(), 0);
    for at in memchr::memmem::find_iter(text, original) {
        if !text.get(at + original.len()).is_some_and(is_in_a_name) {
            result.extend([&text[done..at], copy].concat());
            done = at + original.len();
        }
    }
    [&result, &text[done..]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_trees_own_path_is_redirected_and_only_in_text() {
        let redirected = |text: &str| {
            String::from_utf8(redirected(text.as_bytes(), "/app".as_ref(), "/app/c".as_ref()))
                .unwrap()
        };
        assert_eq!(
            redirected("#!/app/bin -I/app '/app-2/x' /apple"),
            "#!/app/c/bin -I/app/c '/app-2/x' /apple"
        );
        assert_eq!(redirected("\0/app/x"), "\0/app/x");
    }
}
