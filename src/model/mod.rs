//! The types that every other module shares: tests, passes, edits and verdicts.

mod condition;
mod edit;
mod explanation;
mod hash;
mod isolation;
mod outcome;
mod pass;
mod path;
mod refusal;
mod test;
pub mod text_file;
mod verdict;
mod wording;
mod write;

pub use condition::{Condition, ConditionSet, FlakeCause, Order, VARIED};
pub use edit::{FileEdit, Position, Span};
pub use explanation::{Explanation, Needs, Observed, ReachingTest, Truths};
pub use hash::{derive_seed, sha256_hex};
pub use isolation::IsolationMode;
pub use outcome::{Exit, Failure, PassOutcome, Stream, SuiteResult};
pub use pass::{PassId, Purpose, Request, Selection, Subject};
pub use path::normalised;
pub use refusal::Refusal;
pub use test::TestId;
pub use verdict::{Evidence, Expectation, Judgement, Tally, Verdict};
pub use wording::{counted, joined, near_miss, no_such, printable, some_of};
pub use write::{write_new, write_over};
