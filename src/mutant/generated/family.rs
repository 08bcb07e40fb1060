//! The families of mutation. Each language makes those that have a meaning in it.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Family {
    Body,
    Binary,
    Assignment,
    Unary,
    Arm,
    Guard,
    Field,
    Boundary,
    Condition,
    Statement,
    Call,
    Literal,
    Jump,
    Method,
    Return,
    Argument,
}

impl Family {
    pub const ALL: [Self; 16] = [
        Self::Body,
        Self::Binary,
        Self::Assignment,
        Self::Unary,
        Self::Arm,
        Self::Guard,
        Self::Field,
        Self::Boundary,
        Self::Condition,
        Self::Statement,
        Self::Call,
        Self::Literal,
        Self::Jump,
        Self::Method,
        Self::Return,
        Self::Argument,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Body => "body",
            Self::Binary => "binary",
            Self::Assignment => "assignment",
            Self::Unary => "unary",
            Self::Arm => "arm",
            Self::Guard => "guard",
            Self::Field => "field",
            Self::Boundary => "boundary",
            Self::Condition => "condition",
            Self::Statement => "statement",
            Self::Call => "call",
            Self::Literal => "literal",
            Self::Jump => "jump",
            Self::Method => "method",
            Self::Return => "return",
            Self::Argument => "argument",
        }
    }

    pub fn is_in_cargo_mutants(self) -> bool {
        self <= Self::Field
    }
}
