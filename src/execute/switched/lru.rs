//! A cache by mutant, which drops the least recently used. An executor is never told that a mutant
//! has its verdict, so it cannot drop entries by itself.

use std::collections::VecDeque;

/// Twice as many mutants as the scheduler has open in one job.
const PER_JOB: usize = 32;

pub struct LruCache<T> {
    /// By mutant, the latest first.
    items: VecDeque<(usize, T)>,
    most: usize,
}

impl<T> LruCache<T> {
    pub fn new(jobs: usize) -> Self {
        Self { items: VecDeque::new(), most: PER_JOB * jobs }
    }

    /// The mutant's item, made if need be. A new item pushes out the one unused for longest.
    pub fn of(&mut self, mutant: usize, make: impl FnOnce() -> T) -> &mut T {
        let at = self.items.iter().position(|(known, _)| *known == mutant);
        let found = at.and_then(|at| self.items.remove(at));
        self.items.truncate(self.most - 1);
        self.items.push_front(found.unwrap_or_else(|| (mutant, make())));
        &mut self.items[0].1
    }
}
