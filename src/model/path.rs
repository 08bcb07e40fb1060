//! Paths as text.

use std::path::{Component, Path, PathBuf};

/// Resolves `.` and `..` by the text alone, as cargo does with the paths in a manifest.
pub fn normalised(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    normal
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_above_the_start_are_kept() {
        assert_eq!(normalised("./a/../../../b".as_ref()).as_os_str(), "../../b");
    }
}
