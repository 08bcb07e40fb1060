//! Git: the root, dirtiness, trees and diffs.
