//! Time in which truekill was running. A pause, by Ctrl-Z or a frozen container, is not held
//! against the job.

use std::sync::{LazyLock, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

const BEAT: Duration = Duration::from_millis(50);
/// A longer silence between two readings is a pause, and counts only for this much.
const LONGEST_STEP: Duration = Duration::from_millis(250);

/// The latest reading, and the running time up to it. A thread keeps the readings coming.
static CLOCK: LazyLock<Mutex<(Instant, Duration)>> = LazyLock::new(|| {
    thread::spawn(|| {
        loop {
            thread::sleep(BEAT);
            running_time();
        }
    });
    Mutex::new((Instant::now(), Duration::ZERO))
});

fn running_time() -> Duration {
    let (latest, total) = &mut *CLOCK.lock().unwrap_or_else(PoisonError::into_inner);
    let now = Instant::now();
    *total += (now - *latest).min(LONGEST_STEP);
    *latest = now;
    *total
}

#[derive(Clone, Copy)]
pub struct Timer(Duration);

impl Timer {
    pub fn start() -> Self {
        Self(running_time())
    }

    pub fn elapsed(self) -> Duration {
        running_time() - self.0
    }
}
