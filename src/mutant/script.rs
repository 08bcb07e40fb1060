//! Script mutants: how one is started, and its run on a copy of the target.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use fs_err as fs;

use super::{NotApplied, lines};
use crate::process::{Ended, Flow, Spec, Supervisor, default_memory};

const TIME_LIMIT: Duration = Duration::from_secs(60);
const OUTPUT_KEPT: usize = 4096;
const LINES_SHOWN: usize = 6;

/// Starts a supervisor whose commands can write in this directory, and harm nothing outside it.
pub type Confine<'a> = &'a dyn Fn(&Path) -> Result<Supervisor>;

#[derive(Clone, Debug)]
pub struct Script {
    /// What goes before the script's path. Empty for a compiled program.
    interpreter: Vec<String>,
}

impl Script {
    /// `None` if nothing says how to run the file.
    pub fn recognise(extension: &str, text: &[u8], executable: bool) -> Option<Self> {
        // Reading `#!` here serves a script that has CRLF endings, or has lost its executable bit.
        let shebang = lines::split(text).next().and_then(|line| line.text.strip_prefix(b"#!"));
        let interpreter = match (shebang, extension) {
            (Some(line), _) => {
                String::from_utf8_lossy(line).split_whitespace().map(str::to_owned).collect()
            }
            (None, "py") => vec!["python3".into()],
            (None, "sh") => vec!["sh".into()],
            (None, _) if executable && is_compiled(text) => Vec::new(),
            (None, _) => return None,
        };
        Some(Self { interpreter })
    }

    /// Runs the script, whose path is `own`, on a copy of `pristine`, and returns the mutated
    /// bytes.
    pub fn run(
        &self,
        root: &Path,
        own: &Path,
        target: &Path,
        pristine: &[u8],
        confine: Confine,
    ) -> Result<Result<Vec<u8>, NotApplied>> {
        // The copy keeps its path below the script's working directory, so that a script which
        // ignores its argument and opens the target by name still reaches only the copy.
        let dir = tempfile::tempdir().context("cannot make a temporary directory")?;
        let copy = dir.path().join(target);
        fs::create_dir_all(copy.parent().unwrap_or(dir.path()))?;
        fs::write(&copy, pristine)?;

        let mut argv: Vec<OsString> = self.interpreter.iter().map(OsString::from).collect();
        argv.extend([root.join(own).into(), copy.clone().into()]);
        let env = [
            ("TARGET", copy.as_os_str()),
            ("TRUEKILL_ROOT", root.as_os_str()),
            ("TMPDIR", dir.path().as_os_str()),
            // Importing a helper would otherwise leave `__pycache__` in the tree.
            ("PYTHONDONTWRITEBYTECODE", "1".as_ref()),
        ];
        let spec = Spec {
            argv,
            cwd: dir.path().to_owned(),
            env: env.map(|(name, value)| (name.into(), Some(value.into()))).into(),
            timeout: Some(TIME_LIMIT),
            memory: Some(default_memory(1)),
            ..Spec::default()
        };
        let mut output = Vec::new();
        let finished = confine(dir.path())?
            .run(&spec, &mut |_, bytes| {
                output.extend_from_slice(bytes);
                output.drain(..output.len().saturating_sub(OUTPUT_KEPT));
                Flow::Continue
            })
            .with_context(|| format!("cannot run {}", own.display()))?;

        if fs::read(root.join(target)).ok().as_deref() != Some(pristine) {
            fs::write(&copy, pristine).context("cannot keep the target's earlier bytes")?;
            let _ = dir.keep();
            bail!(
                "{} changed while {} ran. A script must edit only the copy that it is given.\n  \
                 The earlier bytes are in {}",
                target.display(),
                own.display(),
                copy.display()
            );
        }
        let failure = match finished.ended {
            Ended::Exited if finished.exit.success() => match fs::read(&copy) {
                Ok(mutated) => return Ok(Ok(follow_endings(pristine, mutated))),
                Err(_) => "removed its copy of the target".to_owned(),
            },
            Ended::TimedOut => format!("ran for over {} s", TIME_LIMIT.as_secs()),
            Ended::OutOfMemory => "ran out of memory".to_owned(),
            Ended::Exited | Ended::Stopped => format!("ended with {}", finished.exit),
        };
        let output = String::from_utf8_lossy(&output);
        let said: Vec<&str> = output.lines().collect();
        let last = &said[said.len().saturating_sub(LINES_SHOWN)..];
        let quoted: String = last.iter().map(|line| format!("\n  | {line}")).collect();
        Ok(Err(NotApplied(format!("the script {failure}{quoted}"))))
    }
}

/// ELF, or 64-bit or universal Mach-O.
pub fn is_compiled(bytes: &[u8]) -> bool {
    [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"]
        .iter()
        .any(|magic| bytes.starts_with(*magic))
}

/// Python's text mode turns CRLF into LF, which would make a script that matched nothing seem to
/// have changed every line.
fn follow_endings(pristine: &[u8], mutated: Vec<u8>) -> Vec<u8> {
    let all_crlf = pristine.contains(&b'\n')
        && lines::split(pristine).all(|line| !line.is_ended() || line.ending == b"\r\n");
    if !all_crlf || mutated.contains(&b'\r') {
        return mutated;
    }
    mutated.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..])
}
