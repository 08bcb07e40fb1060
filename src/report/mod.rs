//! Rendering, one file per format.

pub mod document;
mod html;
