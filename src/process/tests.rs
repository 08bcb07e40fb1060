//! Real commands under a real supervisor.

use std::path::Path;

use super::*;
use crate::model::Stream;

fn shell(script: &str) -> Spec {
    Spec { argv: ["sh", "-c", script].map(Into::into).into(), ..Spec::default() }
}

/// Runs `spec`, answering each piece of output with `flow`.
fn run_with(spec: &Spec, flow: Flow) -> (Finished, String) {
    let mut printed = Vec::new();
    let finished = Supervisor::start().unwrap().run(spec, &mut |_, bytes| {
        printed.extend_from_slice(bytes);
        flow
    });
    (finished.unwrap(), String::from_utf8(printed).unwrap().trim().to_owned())
}

fn run(spec: &Spec) -> (Finished, String) {
    run_with(spec, Flow::Continue)
}

fn is_running(pid: &str) -> bool {
    system::processes().iter().any(|process| process.pid.as_raw_nonzero().to_string() == pid)
}

#[test]
fn streams_stay_apart_and_one_supervisor_serves_many_commands() {
    let mut supervisor = Supervisor::start().unwrap();
    for code in 0..3 {
        let mut spec = shell("cat; printf $WORD; printf \"$(pwd)$HOME\" >&2; exit $CODE");
        spec.cwd = Path::new("/").into();
        spec.env = vec![
            ("WORD".into(), Some("out".into())),
            ("CODE".into(), Some(code.to_string().into())),
            ("HOME".into(), None),
        ];
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let finished = supervisor.run(&spec, &mut |stream, bytes| {
            if stream == Stream::Stdout { &mut stdout } else { &mut stderr }
                .extend_from_slice(bytes);
            Flow::Continue
        });
        assert_eq!(finished.unwrap().exit, Exit::Code(code));
        assert_eq!((&stdout[..], &stderr[..]), (&b"out"[..], &b"/"[..]));
    }
}

#[test]
fn a_missing_program_is_named() {
    let spec = Spec { argv: vec!["no-such-program".into()], ..Spec::default() };
    let error = Supervisor::start().unwrap().run(&spec, &mut |_, _| Flow::Continue).unwrap_err();
    assert!(error.to_string().contains("`no-such-program`: not found"), "{error}");
}

#[test]
fn a_daemon_in_its_own_session_that_holds_stdout_is_ended() {
    let (finished, pid) = run(&shell("setsid sleep 1000 & echo $!"));
    assert_eq!((finished.ended, finished.leftovers), (Ended::Exited, 1));
    assert!(!is_running(&pid));
}

#[test]
fn a_command_that_ignores_sigterm_is_killed_at_its_deadline() {
    let spec = shell("trap '' TERM; echo ready; exec sleep 1000");
    let (finished, _) = run_with(&spec, Flow::Deadline(Some(Duration::ZERO)));
    assert_eq!((finished.ended, finished.exit), (Ended::TimedOut, Exit::Signal(9)));
}

#[test]
fn a_stop_is_sigterm_from_the_output_and_sigkill_from_the_watch() {
    let spec = shell("echo ready; exec sleep 1000");
    let (finished, _) = run_with(&spec, Flow::Stop);
    assert_eq!((finished.ended, finished.exit), (Ended::Stopped, Exit::Signal(15)));

    let mut supervisor = Supervisor::start().unwrap();
    let tick = Duration::from_millis(1);
    let finished =
        supervisor.run_watching(&spec, &mut |_, _| Flow::Continue, tick, &mut || Flow::Stop);
    assert_eq!(finished.unwrap().exit, Exit::Signal(9));
}

#[test]
fn a_pause_is_added_to_the_time_limit() {
    let pauses = Some(Pauses { longest: Duration::from_millis(320), seed: 1 });
    let spec = Spec { pauses, ..shell("echo $$; exec sleep 1000") };
    let mut paused = None;
    let finished = Supervisor::start().unwrap().run(&spec, &mut |_, pid| {
        let status = format!("/proc/{}/status", String::from_utf8_lossy(pid).trim());
        // Three pauses begin while the supervisor's notices are not read. None is under 20 ms.
        for is_held in [false, true].repeat(3) {
            while std::fs::read_to_string(&status).unwrap().contains("tracing stop") != is_held {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        paused = Some(std::time::Instant::now());
        Flow::Deadline(Some(Duration::ZERO))
    });
    assert_eq!(finished.unwrap().ended, Ended::TimedOut);
    assert!(paused.unwrap().elapsed() >= Duration::from_millis(60));
}

#[test]
fn memory_is_counted_over_all_descendants() {
    // tail keeps a line until it ends, and this one never does.
    let script = "(head -c 200000000 /dev/zero; sleep 1000) | tail -n 1";
    let (finished, _) = run(&Spec { memory: Some(30 << 20), ..shell(script) });
    assert_eq!(finished.ended, Ended::OutOfMemory);
}

#[test]
fn load_shares_the_one_core_that_the_command_is_confined_to() {
    let spec = Spec { cpus: Some(1), load: 3, ..shell("sleep 0.2; nproc") };
    let (finished, cores) = run(&spec);
    assert_eq!(cores, "1");
    assert!(finished.cpu_share.unwrap() < 0.3, "{finished:?}");
}

#[test]
fn what_a_killed_supervisor_leaves_is_found_by_its_mark() {
    let dir = tempfile::tempdir().unwrap();
    let mut spec = shell("setsid env -i sleep 1000 & echo $! > pid; kill -9 $PPID; wait");
    spec.cwd = dir.path().into();
    let error = Supervisor::start().unwrap().run(&spec, &mut |_, _| Flow::Continue).unwrap_err();
    assert!(error.to_string().contains("was it killed?"), "{error}");
    assert!(!is_running(std::fs::read_to_string(dir.path().join("pid")).unwrap().trim()));
}

#[test]
fn sizes_are_read_as_people_write_them() {
    assert_eq!(parse_size("2GiB").unwrap(), 2_147_483_648);
    assert_eq!(parse_size("512m").unwrap(), 536_870_912);
    assert_eq!(parse_size(" 1.5 KB ").unwrap(), 1536);
    for wrong in ["", "0", "-1G", "lots", "2 GiBs", "inf", "99999999999T"] {
        assert!(parse_size(wrong).is_err(), "{wrong}");
    }
}
