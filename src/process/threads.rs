//! Jobs that run at the same time.

use std::{panic, thread};

use anyhow::Result;

/// Has each job do `work` in a thread of its own. Waits for all of them, also after an error.
pub fn side_by_side<J: Send, T: Send>(
    jobs: impl IntoIterator<Item = J>,
    work: impl Fn(J) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    thread::scope(|scope| {
        let threads = Vec::from_iter(jobs.into_iter().map(|job| scope.spawn(|| work(job))));
        let ended = threads.into_iter().map(|thread| thread.join());
        ended.map(|it| it.unwrap_or_else(|panic| panic::resume_unwind(panic))).collect()
    })
}
