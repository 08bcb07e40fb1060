//! The environment that a job is run in: no real credential, and a provider of ours.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use super::credentials;

pub type Changes = Vec<(OsString, Option<OsString>)>;

const SYNTHETIC_KEY: &str = "truekill-synthetic-key";

/// Variables through which a job could reach the real home, keyring or repository.
const LEADING_OUTSIDE: [&str; 11] = [
    "CARGO_HOME",
    "DBUS_SESSION_BUS_ADDRESS",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_WORK_TREE",
    "OLDPWD",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
    "XDG_STATE_HOME",
];

/// Toolchains that are found through the home directory, and hold no credentials.
const TOOLCHAINS: [(&str, &str); 5] = [
    ("ASDF_DATA_DIR", ".asdf"),
    ("PYENV_ROOT", ".pyenv"),
    ("PYTHONUSERBASE", ".local"),
    ("RBENV_ROOT", ".rbenv"),
    ("RUSTUP_HOME", ".rustup"),
];

pub fn scrubbed() -> Vec<OsString> {
    credentials::variables(env::vars_os())
}

pub fn changes(workdir: &Path, home: &Path, temporary: &Path, provider: &str) -> Changes {
    let removed = scrubbed().into_iter().chain(LEADING_OUTSIDE.map(OsString::from));
    let mut changes: Changes = removed.map(|name| (name, None)).collect();
    let mut set = |name: &str, value: OsString| {
        changes.retain(|(earlier, _)| earlier != name);
        changes.push((name.into(), Some(value)));
    };
    for (name, path) in [("PWD", workdir), ("HOME", home), ("TMPDIR", temporary)] {
        set(name, path.into());
    }
    for (name, directory) in TOOLCHAINS {
        let installed = env::home_dir().map(|home| home.join(directory)).filter(|p| p.is_dir());
        if let (None, Some(installed)) = (env::var_os(name), installed) {
            set(name, installed.into());
        }
    }
    set("LAB_PROVIDER_URL", provider.into());
    set("ANTHROPIC_BASE_URL", provider.into());
    set("OPENAI_BASE_URL", format!("{provider}/v1").into());
    for name in ["LAB_PROVIDER_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"] {
        set(name, SYNTHETIC_KEY.into());
    }
    let mut direct =
        env::var_os("no_proxy").or_else(|| env::var_os("NO_PROXY")).unwrap_or_default();
    if direct != "*" {
        direct.push(if direct.is_empty() { "127.0.0.1" } else { ",127.0.0.1" });
    }
    set("no_proxy", direct.clone());
    set("NO_PROXY", direct);
    // Python's cache would count as the job's own stray write.
    set("PYTHONDONTWRITEBYTECODE", "1".into());
    changes
}
