//! The settings of `.cargo/mutants.toml` that say what to mutate, and which tests to build and run.
//! Its other keys are ignored.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;

use crate::model::text_file::{decode_text, read_limited};

pub const PATH: &str = ".cargo/mutants.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct MutantsToml {
    pub examine_globs: Vec<String>,
    pub exclude_globs: Vec<String>,
    pub examine_re: Vec<String>,
    pub exclude_re: Vec<String>,
    pub error_values: Vec<String>,
    /// Functions and methods whose calls, with their arguments, are left alone.
    pub skip_calls: Vec<String>,
    skip_calls_defaults: Option<bool>,
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
    pub profile: Option<String>,
    pub additional_cargo_args: Vec<String>,
    pub additional_cargo_test_args: Vec<String>,
    pub test_tool: Option<String>,
    pub test_workspace: bool,
    pub test_package: Vec<String>,
}

impl MutantsToml {
    pub fn read(workspace: &Path) -> Result<Self> {
        let path = workspace.join(PATH);
        let bytes = if path.exists() { read_limited(&path, PATH.as_ref(), 1)? } else { Vec::new() };
        let text = decode_text(&bytes).with_context(|| format!("cannot read {PATH}"))?;
        let mut settings: Self = toml::from_slice(&text)
            .map_err(|error| anyhow!("cannot read {PATH}: {}", error.to_string().trim_end()))?;
        for value in &settings.error_values {
            syn::parse_str::<syn::Expr>(value).with_context(|| {
                format!("{PATH}: `{value}` in error_values is no Rust expression")
            })?;
        }
        if settings.skip_calls_defaults != Some(false) {
            // Another capacity changes nothing that a test could see.
            settings.skip_calls.push("with_capacity".into());
        }
        Ok(settings)
    }
}
