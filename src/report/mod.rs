//! Rendering, one file per format.

pub mod document;
mod html;

pub mod json;
pub mod terminal;
pub mod words;
