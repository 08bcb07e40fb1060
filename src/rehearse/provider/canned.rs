//! The fixed values in the mock provider's replies.

pub const TEXT: &str = "ok";
pub const MODEL: &str = "truekill-mock";
