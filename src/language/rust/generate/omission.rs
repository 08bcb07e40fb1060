//! The Rust code that gets no mutants.

use crate::mutant::generated::Omission;

pub const MARKED_TO_SKIP: Omission = Omission::because("marked `mutants::skip`");
pub const SKIPPED_CALL: Omission = Omission::because("a call that is set to be skipped");
pub const MACRO_DEFINITION: Omission = Omission::because("a `macro_rules!` definition");
pub const MACRO_SYNTAX: Omission =
    Omission::because("part of a macro call that does not parse as Rust").counted_as("macro call");
pub const UNSAFE_FUNCTION: Omission =
    Omission::because("an `unsafe fn`").counted_as("unsafe function");
pub const TABLE: Omission = Omission::because("a table of constants").counted_as("constant table");
pub const TOO_LONG: Omission = Omission::because("too long to copy for each of its mutants");
