//! A clock that stops while truekill is paused, by Ctrl-Z or a frozen container, so that a pause
//! does not count against the job.

use std::sync::{LazyLock, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

const BEAT: Duration = Duration::from_millis(50);
/// A longer gap between two readings is taken for a pause, and counts as only this long.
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
