//! Exit codes.

use crate::summary::Conclusion;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Everything was measured and is as expected.
    Ok,
    /// Refused, or a usage or config error. Nothing was measured.
    Refused,
    /// An unexpected survivor, a known survivor killed, a red run, a regression, a failed check.
    Finding,
    /// No finding, but something asked for got no verdict, or the run broke off.
    NoVerdict,
    /// Interrupted by this signal, after restoring the tree.
    Interrupted(i32),
}

impl Status {
    pub fn code(self) -> u8 {
        match self {
            Self::Ok => 0,
            Self::Refused => 1,
            Self::Finding => 2,
            Self::NoVerdict => 3,
            Self::Interrupted(signal) => u8::try_from(128 + signal).unwrap_or(u8::MAX),
        }
    }
}

impl From<Conclusion> for Status {
    fn from(conclusion: Conclusion) -> Self {
        match conclusion {
            Conclusion::AsExpected => Self::Ok,
            Conclusion::NoVerdict => Self::NoVerdict,
            Conclusion::Finding => Self::Finding,
        }
    }
}
