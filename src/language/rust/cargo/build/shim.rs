//! What truekill does when cargo calls it in place of rustc, rustdoc or a test binary's runner.
//!
//! The role is the name of the link that it was called by. A shell script would not do: dash drops
//! variables such as `CARGO_BIN_EXE_my-tool`.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::merge;

pub const RUSTC: &str = "truekill-rustc";
pub const RUSTDOC: &str = "truekill-rustdoc";
pub const RUNNER: &str = "truekill-runner";
/// The compiler's wrapper for merged doctests.
pub const DOCTEST_RUSTC: &str = "truekill-doctest-rustc";
/// The compiler's wrapper for a cargo that a test runs.
pub const NESTED: &str = "truekill-nested-rustc";
/// These two variables give `NESTED` the file in which to log each call, and the user's wrapper.
pub const NESTED_LOG: &str = "TRUEKILL_NESTED_LOG";
pub const NESTED_WRAPPER: &str = "TRUEKILL_NESTED_WRAPPER";
/// Holds the `ShimConfig`, as JSON.
pub const CONFIG: &str = "TRUEKILL_SHIM";
/// Names the folder where the runner leaves its records.
pub const RECORDS: &str = "TRUEKILL_RECORDS";
/// Starts the line by which a doctest's runner names its record.
pub const KEPT: &str = "truekill kept ";
/// The setting that marks a package to be built as an empty crate. Since it is part of a profile,
/// cargo never takes that build for the real one, and features are resolved as ever.
pub const HOLLOW: &str = "codegen-units=9973";
/// The lints that are errors by default and that a mutant can set off.
pub const FATAL_LINTS: [&str; 3] =
    ["arithmetic_overflow", "overflowing_literals", "unconditional_panic"];
/// Another such lint. It ends the evaluation of a constant only when it is an error.
pub const ENDLESS_LINT: &str = "long_running_const_eval";
const RUNTIME: &str = "libtruekill_rt.rlib";

#[derive(Serialize, Deserialize)]
pub struct ShimConfig {
    /// Whether rustdoc is run at all.
    pub doctests: bool,
    /// Set if doctests may be merged: the link named `DOCTEST_RUSTC`.
    pub merging: Option<PathBuf>,
    pub linkage: Option<Linkage>,
    /// Whether doctests are linked without the standard library's debug information.
    pub lean: bool,
    /// The source of every hollow library and build script.
    pub empty_crate: PathBuf,
    pub wrapper: Option<OsString>,
    pub rustdoc: OsString,
    /// A hash of each variable that cargo inherits. These may be secret, and no record holds them.
    pub inherited: HashSet<u64>,
}

pub fn hash_of(variable: &(OsString, OsString)) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(variable)
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Linkage {
    /// The crates in this folder are linked with the runtime, and their lints are capped.
    pub instrumented: Option<PathBuf>,
    pub runtime: PathBuf,
}

/// How cargo or rustdoc would have run one test binary.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub cwd: PathBuf,
    /// What was added to the environment.
    pub env: Vec<(OsString, OsString)>,
    pub kind: Kind,
}

#[derive(Serialize, Deserialize)]
pub enum Kind {
    Tests,
    Doctest,
    /// Edition 2024's one binary for many doctests, with the source that rustdoc made for it.
    MergedDoctests(String),
}

/// Plays a shim's role, if this process was called by the name of one.
pub fn helper_main() -> Option<ExitCode> {
    let mut args = env::args_os();
    let called = PathBuf::from(args.next()?);
    let with_orders = |role: fn(&ShimConfig, _) -> _, args| role(&config()?, args);
    let played = match called.file_name()?.to_str()? {
        RUSTC => with_orders(rustc, args.collect()),
        RUSTDOC => with_orders(rustdoc, args.collect()),
        RUNNER => with_orders(keep, args.collect()),
        DOCTEST_RUSTC => doctest_rustc(args.collect()),
        NESTED => nested(args),
        _ => return None,
    };
    Some(played.unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "{}: {error:#}", called.display());
        ExitCode::FAILURE
    }))
}

fn config() -> Result<ShimConfig> {
    Ok(serde_json::from_str(
        &env::var(CONFIG).context("only truekill's own builds may call this")?,
    )?)
}

fn rustc(config: &ShimConfig, mut args: Vec<OsString>) -> Result<ExitCode> {
    let is_source = |arg: &&mut OsString| Path::new(arg).extension() == Some("rs".as_ref());
    if args.iter().any(|arg| arg == HOLLOW)
        && let Some(source) = args.iter_mut().find(is_source)
    {
        *source = config.empty_crate.clone().into();
    }
    let mut extra = runtime_flags(config, &args);
    if extra.iter().any(|flag| flag == "--extern") {
        // A test may run the compiler on what is built here, and name no other folder.
        if let Some((dir, out)) = runtime_dir(config, &args).zip(value_of("--out-dir", &args)) {
            // Another crate has usually made the link already.
            let _ = symlink(dir.join(RUNTIME), Path::new(out).join(RUNTIME));
        }
        extra.push("--cap-lints=allow".into());
        let lints = FATAL_LINTS.into_iter().chain([ENDLESS_LINT]);
        extra.extend(lints.map(|lint| format!("--force-warn={lint}").into()));
    }
    become_command(config.wrapper.iter().cloned().chain(args).chain(extra))
}

fn rustdoc(config: &ShimConfig, args: Vec<OsString>) -> Result<ExitCode> {
    if !config.doctests && args.iter().any(|arg| arg == "--test") {
        return Ok(ExitCode::SUCCESS);
    }
    let mut extra = runtime_flags(config, &args);
    if config.lean {
        extra.push("-Cstrip=debuginfo".into());
    }
    let argv = [vec![config.rustdoc.clone()], args, extra].concat();
    let merged = config.merging.as_ref().map(|wrapper| merge::doctests(&argv, wrapper));
    merged.transpose()?.flatten().map_or_else(|| become_command(argv.into_iter()), Ok)
}

fn doctest_rustc(args: Vec<OsString>) -> Result<ExitCode> {
    merge::declare_crates(&args)?;
    become_command(args.into_iter())
}

fn nested(args: impl Iterator<Item = OsString>) -> Result<ExitCode> {
    let args = Vec::from_iter(args);
    let compiles = args.iter().any(|arg| Path::new(arg).extension() == Some("rs".as_ref()));
    let mut call = env::var_os("CARGO_MANIFEST_DIR").filter(|_| compiles).unwrap_or_default();
    call.push("\0");
    if let Some(log) = env::var_os(NESTED_LOG) {
        let mut log = fs::File::options().append(true).open(log)?;
        log.write_all(call.as_encoded_bytes())?;
    }
    become_command(env::var_os(NESTED_WRAPPER).into_iter().chain(args))
}

/// Every crate must be able to find the runtime, and the instrumented ones to name it.
fn runtime_flags(config: &ShimConfig, args: &[OsString]) -> Vec<OsString> {
    let Some(dir) = runtime_dir(config, args) else { return Vec::new() };
    let joined =
        |prefix: &str, path: &Path| [prefix.as_ref(), path.as_os_str()].join(OsStr::new(""));
    let mut flags = vec!["-L".into(), joined("dependency=", &dir)];
    let library = dir.join(RUNTIME);
    let package = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    let is_instrumented =
        package.zip(config.linkage.as_ref().and_then(|it| it.instrumented.as_ref()));
    if is_instrumented.is_some_and(|(package, root)| package.starts_with(root)) && library.exists()
    {
        flags.extend(["--extern".into(), joined("truekill_rt=", &library)]);
    }
    flags
}

/// The folder of the runtime for the target that these arguments compile for.
fn runtime_dir(config: &ShimConfig, args: &[OsString]) -> Option<PathBuf> {
    let runtime = &config.linkage.as_ref()?.runtime;
    Some(value_of("--target", args).map_or_else(|| runtime.clone(), |target| runtime.join(target)))
}

fn value_of<'a>(option: &str, args: &'a [OsString]) -> Option<&'a OsString> {
    args.iter().skip_while(|arg| *arg != option).nth(1)
}

fn become_command(mut argv: impl Iterator<Item = OsString>) -> Result<ExitCode> {
    let program = argv.next().context("no program to run")?;
    let error = Command::new(&program).args(argv).exec();
    Err(error).with_context(|| format!("cannot run {}", program.display()))
}

/// Records how the binary was to be run, in place of running it.
fn keep(config: &ShimConfig, args: Vec<OsString>) -> Result<ExitCode> {
    let records = PathBuf::from(env::var_os(RECORDS).context("no folder for the records")?);
    let (program, args) = args.split_first().context("no binary to keep")?;
    let cwd = env::current_dir()?;
    let mut program = cwd.join(program);
    // Names in this form sort in the order of the calls.
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    let name = format!("{:012}{:09}-{}", now.tv_sec, now.tv_nsec, std::process::id());

    let mut kind = Kind::Tests;
    if program.ends_with("rust_out") {
        kind = merged_source(&program).map_or(Kind::Doctest, Kind::MergedDoctests);
        // rustdoc is about to delete the program.
        let kept = records.join(&name);
        fs::hard_link(&program, &kept)
            .or_else(|_| fs::copy(&program, &kept).map(drop))
            .with_context(|| format!("cannot keep a doctest as {}", kept.display()))?;
        program = kept;
    }
    let fails = matches!(kind, Kind::Doctest);
    let args = args.iter().map(|arg| arg.to_string_lossy().into_owned()).collect();
    let is_added = |it: &(OsString, _)| it.0 != CONFIG && !config.inherited.contains(&hash_of(it));
    let env = env::vars_os().filter(is_added).collect();
    let record = Record { program, args, cwd, env, kind };
    fs_err::write(records.join(format!("{name}.json")), &serde_json::to_vec(&record)?)?;
    if !fails {
        return Ok(ExitCode::SUCCESS);
    }
    // rustdoc shows a doctest's output, under its name, only if it fails.
    writeln!(io::stdout(), "{KEPT}{name}")?;
    Ok(ExitCode::from(101))
}

fn merged_source(program: &Path) -> Option<String> {
    let siblings = fs::read_dir(program.parent()?).ok()?.flatten().map(|entry| entry.path());
    let sources: Vec<PathBuf> =
        siblings.filter(|path| path.extension() == Some("rs".as_ref())).collect();
    let mut texts = sources.iter().filter_map(|path| fs::read_to_string(path).ok());
    (!sources.is_empty())
        .then(|| texts.find(|text| text.contains("mod __doctest_mod")).unwrap_or_default())
}
