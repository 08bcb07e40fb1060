//! Keeps every job busy with the passes that a dealer hands out.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use anyhow::{Error, Result, anyhow};

use super::recorder::Recorder;
use crate::execute::{Executor, Pass};
use crate::model::Request;
use crate::process::check_interrupt;
use crate::schedule::Next;

pub trait Dealer: Send {
    fn next(&mut self, job: usize) -> Result<Next>;

    fn record(&mut self, job: usize, request: &Request, pass: Pass, can_narrow: bool)
    -> Result<()>;
}

struct Table<'a> {
    dealer: &'a mut dyn Dealer,
    /// The first error. The other jobs end their passes, and start no more.
    error: Option<Error>,
}

struct Pool<'a> {
    table: Mutex<Table<'a>>,
    changed: Condvar,
}

/// Runs until the dealer is done or something fails.
pub fn drive(executors: &mut [Box<dyn Executor>], dealer: &mut dyn Dealer) -> Result<()> {
    let pool = Pool { table: Mutex::new(Table { dealer, error: None }), changed: Condvar::new() };
    std::thread::scope(|scope| {
        for (job, executor) in executors.iter_mut().enumerate() {
            let pool = &pool;
            scope.spawn(move || {
                let mut leaving = Leaving { pool, error: Some(anyhow!("a job panicked")) };
                leaving.error = pool.work(job, executor.as_mut()).err();
            });
        }
    });
    pool.lock().error.take().map_or(Ok(()), Err)
}

/// Closes every executor, however the run went. An interrupt after which the tree could not be
/// put back is reported as a failure, since its exit code would promise a restored tree.
pub fn close(
    mut executors: Vec<Box<dyn Executor>>,
    ran: Result<()>,
    recorder: &mut Recorder,
) -> Result<()> {
    let ran = ran.and_then(|()| {
        executors.iter_mut().try_for_each(|executor| {
            executor.warnings()?.into_iter().try_for_each(|warning| recorder.warn(warning))
        })
    });
    let closed: Vec<_> = executors.into_iter().map(Executor::close).collect();
    match (ran, closed.into_iter().collect::<Result<()>>()) {
        (Err(first), Err(second)) if first.to_string() != second.to_string() => {
            Err(anyhow!("{first:#}\n{second:#}"))
        }
        (ran, closed) => closed.and(ran),
    }
}

impl<'a> Pool<'a> {
    fn lock(&self) -> MutexGuard<'_, Table<'a>> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self, job: usize, executor: &mut dyn Executor) -> Result<()> {
        let mut table = self.lock();
        while table.error.is_none() {
            check_interrupt()?;
            match table.dealer.next(job)? {
                Next::Done => break,
                Next::Wait => {
                    table = self.changed.wait(table).unwrap_or_else(PoisonError::into_inner);
                }
                Next::Run(request) => {
                    drop(table);
                    let pass = executor.run(&request)?;
                    table = self.lock();
                    table.dealer.record(job, &request, pass, executor.can_narrow())?;
                    self.changed.notify_all();
                }
            }
        }
        Ok(())
    }
}

/// A guard that records a job's error and wakes the waiting jobs, however the job ends.
struct Leaving<'p, 'a> {
    pool: &'p Pool<'a>,
    error: Option<Error>,
}

impl Drop for Leaving<'_, '_> {
    fn drop(&mut self) {
        let mut table = self.pool.lock();
        table.error = table.error.take().or(self.error.take());
        self.pool.changed.notify_all();
    }
}
