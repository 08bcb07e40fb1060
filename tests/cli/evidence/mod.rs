//! Evidence.

mod signoff;
