//! Rendering, one file per format.
