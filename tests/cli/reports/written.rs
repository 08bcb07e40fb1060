//! Archives written from the documented format, for results that a real run could not fix in advance.

use std::fs;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::Project;

pub const SOURCE: &str = "fn fits(size: u64) -> bool {\n    /* 😀 */ size > MAX\n}\n";

pub struct Written {
    pub start: Value,
    pub events: Vec<(String, Value)>,
}

impl Written {
    fn new(kind: &str, plan: Value) -> Self {
        static CLOCK: AtomicU32 = AtomicU32::new(0);
        let tick = CLOCK.fetch_add(1, Ordering::Relaxed);
        let start = json!({
            "format": 1, "tool": "0.1.0", "kind": kind, "fingerprint": "one",
            "time": format!("2031-02-03T04:05:06.{tick:06}Z"),
            "argv": ["truekill", kind, "--out", "there", "--", "sh", "my test.sh"],
            "settings": {
                "command": "sh 'my test.sh'", "seed": 7, "jobs": 1,
                "profiles": [{"name": "default"}], kind: plan,
            },
            "tree": {"commit": "c".repeat(40), "tree": "d".repeat(40), "dirty": []},
            "machine": {"host": "one", "os": "linux", "arch": "x86_64", "cpu": "", "cores": 2},
        });
        Self { start, events: Vec::new() }
    }

    /// Each mutant is named, expected to die, and has one pass; `rejects` kills the killed ones.
    pub fn score(verdicts: &[(&str, &str)]) -> Self {
        let mut score = Self::new("score", json!({}));
        score.events.push(("source".into(), json!({"file": "src/a b.rs", "text": SOURCE})));
        score.events.push(("pass".into(), pass(0, "control", None)));
        for (id, (name, verdict)) in (1..).zip(verdicts) {
            let killer = (*verdict == "killed").then_some("rejects");
            let mutant = json!({
                "name": name, "origin": "named", "file": "src/a b.rs", "expected": "killed",
                "span": {"start": {"line": 2, "column": 18}, "end": {"line": 2, "column": 19}},
                "replacement": ">=", "diff": "@@\n-size > MAX\n+size >= MAX\n",
            });
            let mut searched = pass(id, "search", killer);
            searched["mutant"] = json!(name);
            let evidence = killer.map(|name| {
                let (with, without) =
                    (json!({"failed": 3, "ran": 3}), json!({"failed": 0, "ran": 20}));
                json!({"test": {"name": name}, "with": with, "without": without})
            });
            let verdict = json!({
                "mutant": name, "profile": "default", "verdict": verdict, "confirmed": true,
                "killers": Vec::from_iter(evidence), "passes": [id], "controls": [0],
            });
            score.events.extend([
                ("mutant".into(), mutant),
                ("pass".into(), searched),
                ("verdict".into(), verdict),
            ]);
        }
        score.ended()
    }

    /// `test` fails in the first `red` of the runs.
    pub fn rate(test: &str, red: u64, runs: u64) -> Self {
        let mut rate = Self::new("rate", json!({"stop": {"rule": "runs", "runs": runs}}));
        let run = |id| ("pass".into(), pass(id, "rate", (id < red).then_some(test)));
        rate.events.extend((0..runs).map(run));
        rate.ended()
    }

    /// The events of a chain, to be changed and written anew.
    pub fn read(lines: &str) -> Self {
        let event = |line| {
            let mut fields: serde_json::Map<String, Value> = serde_json::from_str(line).unwrap();
            fields.remove("link");
            (fields.remove("event").unwrap().as_str().unwrap().to_owned(), Value::Object(fields))
        };
        let mut events = lines.lines().map(event);
        Self { start: events.next().unwrap().1, events: events.collect() }
    }

    fn ended(mut self) -> Self {
        self.events.push(("end".into(), json!({"status": "finished", "seconds": 2.0})));
        self
    }

    pub fn crashed(mut self) -> Self {
        self.events.pop();
        self
    }

    /// Sets a field of the start, given as `settings/score/quick`.
    pub fn set(mut self, path: &str, value: Value) -> Self {
        *path.split('/').fold(&mut self.start, |object, key| &mut object[key]) = value;
        self
    }

    /// Sets a field in every event of a kind.
    pub fn each(mut self, kind: &str, key: &str, value: Value) -> Self {
        for (_, event) in self.events.iter_mut().filter(|(event, _)| event == kind) {
            event[key] = value.clone();
        }
        self
    }

    pub fn shard(mut self, index: u64, of: u64) -> Self {
        if self.start["kind"] == "rate" {
            for id in self.events.iter_mut().filter_map(|(_, event)| event.get_mut("id")) {
                *id = json!(id.as_u64().unwrap() * of + index - 1);
            }
        }
        let argv = self.start["argv"].as_array_mut().unwrap();
        argv.insert(2, json!(format!("--shard={index}/{of}")));
        self.set("shard", json!({"index": index, "of": of}))
    }

    pub fn write(&self, project: &Project, dir: &str) {
        let (mut link, mut text) = ("0".repeat(32), String::new());
        for (event, fields) in
            [&("start".into(), self.start.clone())].into_iter().chain(&self.events)
        {
            let fields = fields.to_string();
            let open = format!("{{\"event\":\"{event}\",{}", &fields[1..fields.len() - 1]);
            let digest = Sha256::digest(format!("{link}{open}"));
            link = digest[..16].iter().map(|byte| format!("{byte:02x}")).collect();
            text += &format!("{open},\"link\":\"{link}\"}}\n");
        }
        fs::create_dir_all(project.path(dir)).unwrap();
        fs::write(project.path(dir).join("events.jsonl"), text).unwrap();
    }

    /// A directory that is no repository, with this archive in `run`.
    pub fn alone(&self) -> Project {
        let project = Project::bare_directory();
        self.write(&project, "run");
        project
    }
}

fn pass(id: u64, purpose: &str, failing: Option<&str>) -> Value {
    json!({
        "id": id, "profile": "default", "purpose": purpose, "seed": 100 + id, "job": 0,
        "outcome": if failing.is_some() { "red" } else { "green" },
        "exit": i32::from(failing.is_some()), "tests": 11, "seconds": 0.25,
        "failing": Vec::from_iter(failing.map(|name| json!({"name": name}))),
    })
}
