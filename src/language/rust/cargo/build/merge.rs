//! Has rustdoc compile a crate's doctests as one program, as it does by itself from edition 2024 on.
//!
//! Each doctest otherwise takes a compiler and a linker of its own, which is most of the build of
//! many a small crate. rustdoc's option for this is unstable, so any failure leads back to the usual
//! way. This code runs in the shims.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::Result;
use memchr::memmem;

use crate::conventions::has_extension;

/// Lets a stable rustdoc take unstable options. No test may see it.
pub const UNSTABLE: &str = "RUSTC_BOOTSTRAP";
/// The merged program takes two compilers in a row, so fewer doctests are quicker apart.
const FEWEST_DOCTESTS: usize = 5;

/// Runs rustdoc's command line with its doctests merged. `None` if it should run as it is.
/// `wrapper` is the shim that calls `declare_crates`.
pub fn doctests(argv: &[OsString], wrapper: &Path) -> Result<Option<ExitCode>> {
    let edition = argv.iter().find_map(|arg| arg.to_str()?.strip_prefix("--edition="));
    let source = argv.iter().map(Path::new).find(|arg| has_extension(arg, &["rs"]));
    if edition.is_none_or(|it| it >= "2024") || !source.is_some_and(has_many_doctests) {
        return Ok(None);
    }
    let mut rustdoc = Command::new(&argv[0]);
    rustdoc
        .args(&argv[1..])
        .args(["-Zunstable-options", "--merge-doctests=yes"])
        .env(UNSTABLE, "1");
    if edition == Some("2015") {
        rustdoc.arg("--test-builder-wrapper").arg(wrapper);
    }
    let output = rustdoc.output()?;
    // The doctests that cannot be merged fail on purpose, which `doctests.rs` explains.
    if !output.status.success() && memmem::find(&output.stdout, b"\ntest result: ").is_none() {
        return Ok(None);
    }
    io::stdout().write_all(&output.stdout)?;
    io::stderr().write_all(&output.stderr)?;
    Ok(Some(if output.status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }))
}

/// Goes by the fences in the sources beside the crate's root.
fn has_many_doctests(root: &Path) -> bool {
    let folder = Path::new(".").join(root).with_file_name("");
    let files = walkdir::WalkDir::new(folder).into_iter().flatten();
    let sources = files.filter(|file| has_extension(file.path(), &["rs"]));
    let mut fences = 0;
    sources.filter_map(|file| fs::read(file.path()).ok()).any(|text| {
        fences += memmem::find_iter(&text, "```").count();
        fences >= 2 * FEWEST_DOCTESTS
    })
}

/// In edition 2015 an import starts at the root of the crate, where the merged doctests declare
/// nothing. So if these arguments of the compiler name their source, it gets the declarations.
pub fn declare_crates(args: &[OsString]) -> Result<()> {
    let is_bundle = |it: &&Path| it.file_name() == Some(OsStr::new("doctest_bundle_2015.rs"));
    let Some(bundle) = args.iter().map(Path::new).find(is_bundle) else { return Ok(()) };
    let (mut source, own) = (fs_err::read_to_string(bundle)?, env::var("CARGO_CRATE_NAME")?);
    let declared = source.lines().filter_map(|it| it.trim().strip_prefix("extern crate "));
    let crates = declared.filter_map(|rest| rest.strip_suffix(';')).chain([&*own]);
    let lines = BTreeSet::from_iter(crates.map(|name| format!("extern crate {name};\n")));
    source.extend(lines);
    Ok(fs_err::write(bundle, source)?)
}
