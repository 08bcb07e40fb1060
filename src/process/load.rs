//! Busy loops. They are threads of the supervisor, so they cannot outlive it, and they share the
//! suite's session: with scheduler autogroups, loops in another session would together get no
//! more CPU than the suite, however many there were.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, RwLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

pub struct Load {
    stop: Arc<AtomicBool>,
    loops: Vec<JoinHandle<()>>,
    started: Instant,
    cpu_before: Duration,
    cores: u32,
}

impl Load {
    pub fn start(count: u32) -> io::Result<Self> {
        let mut load = Self {
            stop: Arc::default(),
            loops: Vec::new(),
            started: Instant::now(),
            cpu_before: own_cpu(),
            cores: super::cores(),
        };
        // Held shut so that the first loops do not slow the start of the rest.
        let gate = Arc::new(RwLock::new(()));
        let shut = gate.write();
        for _ in 0..count {
            let (stop, gate) = (Arc::clone(&load.stop), Arc::clone(&gate));
            load.loops.push(thread::Builder::new().stack_size(64 << 10).spawn(move || {
                drop(gate.read());
                // No spin hint: a hypervisor takes one as a reason to give the core away.
                while !std::hint::black_box(stop.load(Relaxed)) {}
            })?);
        }
        drop(shut);
        Ok(load)
    }

    /// The share of one core that was there for a thread of the suite, which used `suite_cpu`.
    pub fn share_left(&self, suite_cpu: Duration) -> f64 {
        let elapsed = self.started.elapsed().as_secs_f64();
        let used = own_cpu().saturating_sub(self.cpu_before).as_secs_f64();
        share(
            self.loops.len() as f64,
            used / elapsed,
            suite_cpu.as_secs_f64() / elapsed,
            self.cores,
        )
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.stop.store(true, Relaxed);
        for busy in self.loops.drain(..) {
            let _ = busy.join();
        }
    }
}

/// A runnable thread gets what each loop gets. The suite's own use would not do, as it may sleep;
/// and while it sleeps on a full machine the loops get more than they would with it awake.
fn share(loops: f64, loop_cores: f64, suite_cores: f64, cores: u32) -> f64 {
    let each = (loop_cores / loops).min(1.0);
    if loops < f64::from(cores) {
        each
    } else {
        each.min((loop_cores + suite_cores) / (loops + 1.0))
    }
}

fn own_cpu() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::share;

    #[test]
    fn the_share_is_the_same_for_a_busy_suite_and_a_sleeping_one() {
        assert_eq!(share(3.0, 0.75, 0.25, 1), 0.25);
        assert_eq!(share(3.0, 1.0, 0.0, 1), 0.25);
    }

    #[test]
    fn a_spare_core_leaves_the_suite_all_of_it() {
        assert_eq!(share(2.0, 2.0, 0.0, 8), 1.0);
    }
}
