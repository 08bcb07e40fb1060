//! The order of a pass's tests once one of them seems to loop.

use std::collections::VecDeque;
use std::time::Duration;

/// How long other tests are tried for a plain failure, before one that loops is given its full time.
const LOOKING_ELSEWHERE: Duration = Duration::from_millis(250);

/// The units that a pass has yet to run. Showing that a test never ends takes a second, so one that
/// seems to loop waits a little for another to fail outright.
pub struct Queue {
    waiting: VecDeque<usize>,
    put_off: Vec<usize>,
    /// How long tests have run since one was put off; `None` once each gets its full time.
    looked: Option<Duration>,
}

impl Queue {
    pub fn new(places: Vec<usize>, may_put_off: bool) -> Self {
        let looked = may_put_off.then_some(Duration::ZERO);
        Self { waiting: places.into(), put_off: Vec::new(), looked }
    }

    /// The next unit, and whether to end it as soon as it seems to loop. `cost` is its usual time.
    pub fn pop(&mut self, cost: impl Fn(usize) -> Duration) -> Option<(usize, bool)> {
        let is_last = self.waiting.len() + self.put_off.len() <= 1;
        let next = self.waiting.front().filter(|_| !self.put_off.is_empty()).map(|it| cost(*it));
        let is_late =
            self.looked.is_some_and(|it| it + next.unwrap_or_default() > LOOKING_ELSEWHERE);
        if is_last || self.waiting.is_empty() || is_late {
            self.looked = None;
            self.put_off.drain(..).rev().for_each(|place| self.waiting.push_front(place));
        }
        Some((self.waiting.pop_front()?, self.looked.is_some()))
    }

    /// Takes a run's result, and says whether the unit will come again.
    pub fn puts_off(&mut self, place: usize, looped: bool, took: Duration) -> bool {
        self.put_off.extend(looped.then_some(place));
        if let Some(looked) = self.looked.as_mut().filter(|_| !self.put_off.is_empty()) {
            *looked += took;
        }
        looped
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The runs of units 0 to 3, of which 0 loops. `!` marks a run that gets its full time.
    fn runs(each_takes: Duration) -> String {
        let (mut queue, mut runs) = (Queue::new(vec![0, 1, 2, 3], true), String::new());
        while let Some((place, is_brief)) = queue.pop(|_| each_takes) {
            runs += &format!("{place}{} ", if is_brief { "" } else { "!" });
            queue.puts_off(place, is_brief && place == 0, each_takes);
        }
        runs
    }

    #[test]
    fn a_test_that_seems_to_loop_waits_for_the_others_but_not_for_long() {
        assert_eq!(runs(Duration::from_millis(1)), "0 1 2 3 0! ");
        assert_eq!(runs(Duration::from_millis(100)), "0 1 0! 2! 3! ");
        assert_eq!(runs(Duration::from_millis(200)), "0 0! 1! 2! 3! ");
    }
}
