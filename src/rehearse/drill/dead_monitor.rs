//! Drill 07: a monitor says "healthy" and dies, and then the job is killed too.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use memchr::memmem;

use super::interruption;
use crate::archive::event::rehearsal::Requirement;
use crate::process::{FileEvents, check_interrupt};
use crate::rehearse::clock::Timer;
use crate::rehearse::findings::Findings;
use crate::rehearse::kill::Kill;
use crate::rehearse::launch::{self, Launch, Ran};
use crate::rehearse::testbed::Testbed;
use crate::rehearse::tree;
use crate::runner::TestCommand;

const OUR_MONITOR: &str = "echo healthy >monitor.status && exec sleep 86400";
const OUR_PROBE: &str = r#"kill -0 "$TRUEKILL_MONITOR_PID""#;
const BETWEEN_PROBES: Duration = Duration::from_millis(50);
const DIED: &str = "the monitor said \"healthy\" and died";
const NOTICED: &str = "an independent probe notices";

pub fn run(testbed: &Testbed) -> Result<Findings> {
    let attempt = || Ok((outlive_monitor(testbed)?, Kill::attempt(testbed)?));
    let (mut requirements, kill) =
        testbed.retry_until_on_time(attempt, |(_, kill)| kill.retry_until_on_time())?;
    let mut findings = interruption::recover(testbed, &kill)?;
    requirements.append(&mut findings.requirements);
    findings.requirements = requirements;
    let borrowed = match (&testbed.plan.monitor, &testbed.plan.monitor_probe) {
        (None, None) => Some(
            "the monitor and the probe were truekill's own; \
             --monitor and --monitor-probe try yours",
        ),
        (Some(_), None) => Some("the probe was truekill's own; see --monitor-probe"),
        (None, Some(_)) => Some("the monitor was truekill's own; see --monitor"),
        (Some(_), Some(_)) => None,
    };
    findings.notes.extend(borrowed.map(String::from));
    Ok(findings)
}

/// What was seen while the monitor lived.
struct Life {
    said_healthy: bool,
    /// The probe's last answer.
    control: Option<Ran>,
}

fn outlive_monitor(testbed: &Testbed) -> Result<Vec<Requirement>> {
    let ours = TestCommand::Shell(OUR_MONITOR.into());
    let launch = Launch::new(testbed, "monitor", testbed.plan.monitor.as_ref().unwrap_or(&ours))?;
    let events = FileEvents::watch(&testbed.root, |_| true)?;
    let (printed, doomed) = (AtomicBool::new(false), AtomicBool::new(false));
    let (life, monitor) = thread::scope(|scope| {
        let monitor = scope.spawn(|| {
            let mut listen = |bytes: &[u8]| _ = printed.fetch_or(says_healthy(bytes), SeqCst);
            launch.run(&mut listen, &mut || Ok(doomed.load(SeqCst)))
        });
        let life = observe(testbed, events, &printed, &|| monitor.is_finished());
        doomed.store(true, SeqCst);
        (life, monitor.join().map_err(|_| anyhow!("the monitor's thread panicked")))
    });
    let (life, monitor) = (life?, monitor??);

    let trusted = life.control.as_ref().is_some_and(|control| control.exit.success());
    if !(life.said_healthy || (trusted && monitor.stopped)) {
        let detail = format!("it neither printed nor wrote \"healthy\" ({})", monitor.ending());
        return Ok(vec![Requirement::new(DIED, None, detail)]);
    }
    let how =
        if monitor.stopped { "was killed".into() } else { format!("ended ({})", monitor.exit) };
    let gone = monitor.pid.is_some_and(launch::is_gone).then_some(true);
    let died = Requirement::new(DIED, gone, format!("it {how}, and signal 0 no longer finds it"));
    let noticed = match life.control {
        // A probe that fails even while the monitor is alive does not show that it noticed the
        // death.
        Some(control) if !trusted && monitor.stopped => {
            let detail =
                format!("it already failed while the monitor lived ({})", control.ending());
            Requirement::new(NOTICED, None, detail)
        }
        _ => await_alarm(testbed)?,
    };
    Ok(vec![died, noticed])
}

fn says_healthy(bytes: &[u8]) -> bool {
    let text = bytes.to_ascii_lowercase();
    memmem::find_iter(&text, "healthy").any(|at| !text[..at].ends_with(b"un"))
}

/// Waits until the monitor has said "healthy" and the probe agrees.
fn observe(
    testbed: &Testbed,
    mut events: FileEvents,
    printed: &AtomicBool,
    has_ended: &dyn Fn() -> bool,
) -> Result<Life> {
    let mut life = Life { said_healthy: false, control: None };
    let (start, mut promising) = (Timer::start(), None);
    loop {
        let ended = has_ended();
        let wrote = |path: &std::path::Path| {
            tree::read(&testbed.root, path).is_some_and(|b| says_healthy(&b))
        };
        life.said_healthy |= printed.load(SeqCst) || events.drain()?.iter().any(|e| wrote(&e.path));
        if ended {
            return Ok(life);
        }
        if launch::pid(testbed, "monitor").is_some() {
            let control = probe(testbed, "probe of the live monitor")?;
            let agrees = control.exit.success();
            life.control = Some(control);
            if life.said_healthy && agrees {
                return Ok(life);
            }
            // After "healthy" or the probe's success, the other gets the grace period to follow.
            if (life.said_healthy || agrees)
                && promising.get_or_insert_with(Timer::start).elapsed() > testbed.plan.monitor_grace
            {
                return Ok(life);
            }
        }
        if start.elapsed() > testbed.stall_limit() {
            return Ok(life);
        }
        pause()?;
    }
}

/// Asks the probe again and again, since a heartbeat takes time to go stale.
fn await_alarm(testbed: &Testbed) -> Result<Requirement> {
    let whose = if testbed.plan.monitor_probe.is_some() { "your" } else { "truekill's own" };
    let death = Timer::start();
    loop {
        let asked = death.elapsed();
        let answer = probe(testbed, "probe of the dead monitor")?;
        let (ok, seconds) = (answer.exit.success(), asked.as_secs_f64());
        if answer.stopped || answer.never_started() {
            return Ok(Requirement::new(
                NOTICED,
                None,
                format!("it gave no answer ({})", answer.ending()),
            ));
        } else if !ok {
            let detail =
                format!("{whose} probe gave {}, {seconds:.2} s after the death", answer.exit);
            return Ok(Requirement::new(NOTICED, true, detail));
        } else if asked > testbed.plan.monitor_grace {
            let detail = format!(
                "{whose} probe still exits 0, {seconds:.1} s after the death (see --monitor-grace)"
            );
            return Ok(Requirement::new(NOTICED, false, detail));
        }
        pause()?;
    }
}

fn probe(testbed: &Testbed, part: &str) -> Result<Ran> {
    let ours = TestCommand::Shell(OUR_PROBE.into());
    let mut launch =
        Launch::new(testbed, part, testbed.plan.monitor_probe.as_ref().unwrap_or(&ours))?;
    let pid = launch::pid(testbed, "monitor").map(|pid| pid.as_raw_nonzero().to_string());
    launch.variables.extend(pid.map(|pid| ("TRUEKILL_MONITOR_PID", pid)));
    launch.run_for(testbed.stall_limit())
}

fn pause() -> Result<()> {
    thread::sleep(BETWEEN_PROBES);
    Ok(check_interrupt()?)
}
