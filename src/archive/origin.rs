//! What a new record says about where it came from: the version, the time and the machine.

use jiff::Timestamp;

use super::event::{FORMAT_VERSION, Kind, Machine, Settings, Start, Tree};
use crate::process::cores;

impl Start {
    pub fn now(kind: Kind, settings: Settings, tree: Option<Tree>, fingerprint: String) -> Self {
        let args = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned());
        Self {
            format: FORMAT_VERSION,
            tool: env!("CARGO_PKG_VERSION").to_owned(),
            kind,
            time: Timestamp::now(),
            argv: std::iter::once("truekill".to_owned()).chain(args).collect(),
            settings,
            tree,
            machine: this_machine(),
            isolation: None,
            fingerprint,
            shard: None,
            imported: false,
            merged: false,
        }
    }
}

fn this_machine() -> Machine {
    let cpuinfo = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let cpu = cpuinfo.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    // `TRUEKILL_HOST` hides the real host name in an archive that will be published.
    let chosen = std::env::var("TRUEKILL_HOST").ok().filter(|name| !name.is_empty());
    Machine {
        host: chosen.unwrap_or_else(|| rustix::system::uname().nodename().to_string_lossy().into()),
        os: std::env::consts::OS.to_owned(),
        arch: std::env::consts::ARCH.to_owned(),
        cpu: cpu.map_or("", |(_, name)| name.trim()).to_owned(),
        cores: cores(),
    }
}
