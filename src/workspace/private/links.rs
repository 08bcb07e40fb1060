//! Keeping a copy's links meaningful: those into the tree must lead into the copy, and those out
//! of it must lead where they did.

use std::path::{Path, PathBuf};

use crate::model::normalised;

/// What the link at `path` should hold in the copy.
pub fn repointed(original: &Path, copy: &Path, path: &Path, target: &Path) -> PathBuf {
    let from_root = path.with_file_name(target);
    if target.is_relative() && !normalised(&from_root).starts_with("..") {
        return target.into();
    }
    let absolute = original.join(from_root);
    // The link may reach the tree by another name, or lead to a file that is yet to be built.
    let real = absolute.canonicalize().ok().filter(|real| real.starts_with(original));
    match real.unwrap_or_else(|| normalised(&absolute)).strip_prefix(original) {
        Ok(inner) => copy.join(inner),
        Err(_) => absolute,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repo::fixture::Fixture;

    #[test]
    fn a_link_leads_into_the_copy_exactly_if_it_led_into_the_tree() {
        let fixture = Fixture::without_git(&[("app/d/file", ""), ("outside", "")]);
        std::os::unix::fs::symlink("app", fixture.path("alias")).unwrap();
        std::os::unix::fs::symlink("../outside", fixture.path("app/out")).unwrap();
        let full = |path: &str| PathBuf::from(path.replace('@', fixture.root.to_str().unwrap()));
        for (target, expected) in [
            ("../d/./file", "../d/./file"),
            ("@/app/d/file", "/copy/d/file"),
            ("@/alias/d/file", "/copy/d/file"),
            ("@/app/out", "/copy/out"),
            ("../../app/unbuilt", "/copy/unbuilt"),
            ("../../outside", "@/app/d/../../outside"),
            ("../../../up", "@/app/d/../../../up"),
        ] {
            let found =
                repointed(&full("@/app"), "/copy".as_ref(), "d/link".as_ref(), &full(target));
            assert_eq!(found, full(expected));
        }
    }
}
