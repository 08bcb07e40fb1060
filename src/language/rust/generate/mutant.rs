//! A generated mutant, and the places where its switch can stand.

use std::ops::{Deref, Range};

use serde::{Deserialize, Serialize};

use crate::mutant::generated::Mutant;

#[derive(Clone, Debug)]
pub struct RustMutant {
    pub(super) mutant: Mutant,
    /// Why it cannot compile, where the syntax alone makes that certain.
    pub unviable: Option<&'static str>,
    /// The switch to try first.
    pub switch: Switch,
    /// The marker that is compiled exactly when this mutant's code is.
    pub gate: usize,
    pub(super) site: Option<Site>,
    pub(super) condition: Option<Condition>,
    /// The place of its condition among those that the runtime tallies.
    pub tally: Option<u32>,
    /// An index into its file's bodies.
    pub(super) body: Option<usize>,
    /// An index into its file's constants.
    pub(super) constant: Option<usize>,
    /// Whether the mutant can change what is moved, borrowed or reachable in the code after it.
    pub(super) alters_flow: bool,
    pub(super) in_unknown_macro: bool,
}

impl Deref for RustMutant {
    type Target = Mutant;

    fn deref(&self) -> &Mutant {
        &self.mutant
    }
}

/// How a mutant is built, from the cheapest way to the dearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Switch {
    /// Beside a copy of the expression or statement that it changes.
    Narrow,
    /// As a copy of its function's whole body.
    Wide,
    /// At each use of the constant that it changes. The new value is computed as for `Computed`.
    AtUses,
    /// The mutant needs its own build, but the shared build computes the changed constant. That may
    /// show the mutant to be unviable, or to change nothing.
    Computed,
    /// Left out of the shared build.
    Off,
}

impl Switch {
    /// Whether the shared build can run the mutant.
    pub fn is_shared(self) -> bool {
        self <= Self::AtUses
    }
}

/// The code that a narrow switch wraps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub range: Range<usize>,
    pub form: Form,
    /// Whether its context dictates its type, so that a copy of another type is truly wrong.
    pub fixed: bool,
    /// Unique in the file, and larger for a site around another.
    pub order: usize,
}

/// A truth-valued expression, whose results show whether a mutant in it made a difference.
#[derive(Clone, Debug)]
pub struct Condition {
    pub range: Range<usize>,
    /// Numbered like `Site::order`.
    pub order: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Expression,
    /// An expression that ends in a block, and so may stand without a comma or semicolon.
    BlockLike,
    Statement,
    /// A block's last expression before edition 2024, whose temporaries outlive the block's locals.
    Tail,
    /// The empty place after a match arm's pattern.
    Guard,
}

/// The statements of a function.
#[derive(Clone, Debug)]
pub struct Body {
    pub range: Range<usize>,
    pub returns: Returns,
    pub constant: Option<ConstFn>,
    /// Whether a copy has a chance to compile. No copy of a closure has the original's type.
    pub can_copy: bool,
}

impl Body {
    pub fn can_switch(&self) -> bool {
        self.constant.as_ref().is_none_or(|function| function.released)
    }
}

#[derive(Clone, Debug)]
pub struct ConstFn {
    pub name: String,
    pub keyword: Range<usize>,
    /// Whether the instrumented source can do without the `const` keyword.
    pub released: bool,
}

/// A free `const` item whose value is a number, a `bool`, a `char` or a `Duration`.
#[derive(Clone, Debug)]
pub struct Constant {
    pub name: String,
    pub of: String,
    pub value: Range<usize>,
    /// The offset after the item.
    pub end: usize,
    /// Whether its values can be compared at compile time.
    pub is_comparable: bool,
    pub is_private: bool,
    /// Where its name stands, if each use can have a switch.
    pub uses: Option<Vec<usize>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Returns {
    /// A type that a `let` can name, written here.
    Named(Range<usize>),
    /// `()` or `!`.
    Nothing,
    /// A plain `impl Iterator` that only the last expression returns, so that it can be wrapped.
    Iterator,
    /// Any other `impl Trait`: every return must have the same hidden type.
    Opaque,
}

impl Returns {
    pub fn is_fixed(&self) -> bool {
        matches!(self, Self::Named(_) | Self::Nothing)
    }
}
