//! Generated mutants, in whatever language: their names, filters and patches.
//!
//! A language offers [`Mutations`]. [`Plan::make`] names them, and keeps those that the filter wants.

mod condition;
mod family;
mod filter;
mod line_starts;
mod mutation;
mod name;
pub mod noise;
mod omission;
mod patch;
mod plan;
mod skip;

pub use condition::ChangedCondition;
pub use family::Family;
pub use filter::{Filter, ProjectFilter};
pub use line_starts::{BOM, LineStarts};
pub use mutation::{FileMutations, Mutation, Mutations, excerpt};
pub use name::looks_generated;
pub use omission::Omission;
pub use plan::{Mutant, Plan, SourceFile};
pub use skip::{is_skip_comment, line_before};
