//! A unit of work's evidence, and reviews bound to a tree.
