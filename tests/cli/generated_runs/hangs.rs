//! Hangs that are proven at once, and waits that look like them.

use super::{NO_DOCTESTS, Scored, cargo_project};

const LIB: &str = r#"
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{atomic::AtomicBool, atomic::Ordering::SeqCst, mpsc};
use std::time::{Duration, Instant};

pub fn stuck() -> bool { false }
pub fn silent() -> bool { false }
pub fn mute() -> bool { false }
pub fn counts() -> bool { false }
pub fn watches_the_clock() -> bool { false }
pub fn awaits_a_thread() -> bool { false }
pub fn sleeps() -> bool { false }
pub fn asks_a_server() -> bool { false }

#[test]
fn cycles() {
    let mut at = 0;
    while stuck() { at = (at + 1) % 37; std::hint::black_box(at); }
}

#[test]
fn receives() {
    let (sender, receiver) = mpsc::channel();
    if !silent() { sender.send(()).unwrap(); }
    receiver.recv_timeout(Duration::from_secs(9000)).unwrap();
}

#[test]
fn talks_to_itself() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let mut server = listener.accept().unwrap().0;
    if !mute() { server.write_all(b"x").unwrap(); }
    client.read_exact(&mut [0]).unwrap();
}

#[test]
fn counts_on_the_heap() {
    let mut count = vec![0u32; 1000];
    while counts() && count[999] < 300_000 { count[999] += 1; }
}

#[test]
fn spins_for_a_while() {
    let start = Instant::now();
    while watches_the_clock() && start.elapsed() < Duration::from_millis(60) {}
}

#[test]
fn spins_beside_a_sleeper() {
    static DONE: AtomicBool = AtomicBool::new(false);
    if awaits_a_thread() {
        std::thread::spawn(|| { std::thread::sleep(Duration::from_millis(60)); DONE.store(true, SeqCst) });
    }
    while awaits_a_thread() && !DONE.load(SeqCst) {}
}

#[test]
fn joins_a_sleeper() {
    if sleeps() { std::thread::spawn(|| std::thread::sleep(Duration::from_millis(300))).join().unwrap(); }
}

#[test]
fn waits_for_an_answer() {
    if asks_a_server() {
        TcpStream::connect(std::env::var("SERVER").unwrap()).unwrap().read(&mut [0]).unwrap();
    }
}
"#;

#[test]
fn only_a_loop_or_a_wait_that_cannot_end_is_ended_early() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let config = format!("[profile.default]\nenv.SERVER = '{}'\n", server.local_addr().unwrap());
    std::thread::spawn(move || {
        for _client in server.incoming() {
            std::thread::sleep(std::time::Duration::from_millis(300));
        }
    });
    let files = [("src/lib.rs", LIB), ("truekill.toml", &config)];
    let project = cargo_project(2021, NO_DOCTESTS, &files);
    // With an hour to spare, no limit on time ends anything.
    let scored = Scored::of(&project, "body", &["--timeout", "1h"]);
    for (item, why) in [("stuck", "endless loop"), ("silent", "deadlock"), ("mute", "deadlock")] {
        let row = scored.has(item, &["timeout"]).rows_in(item)[0];
        let archive =
            std::path::Path::new(scored.ran.json()["archive"].as_str().unwrap()).to_owned();
        let events = std::fs::read_to_string(archive.join("events.jsonl")).unwrap();
        let is_its_pass = |line: &&str| line.contains(&row["mutant"].to_string());
        assert!(events.lines().filter(is_its_pass).any(|it| it.contains(why)), "{item}: {row:#}");
    }
    for item in ["counts", "watches_the_clock", "awaits_a_thread", "sleeps", "asks_a_server"] {
        scored.has(item, &["survived"]);
    }
}
