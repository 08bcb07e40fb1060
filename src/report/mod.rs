//! Rendering, one file per format.
//!
//! A summary is described once as a `Document`, for Markdown and HTML, and once as a list of
//! `Check`s, for JUnit, SARIF and GitHub.

pub mod check;
pub mod describe;
pub mod document;
pub mod github;
pub mod html;
pub mod json;
pub mod junit;
pub mod listing;
pub mod quote;
pub mod sarif;
pub mod stryker;
pub mod style;
pub mod terminal;
pub mod words;

pub use describe::describe;
