//! A report before it has a format. Its text is plain: each format does its own escaping.

mod markdown;
pub(super) mod terminal;

use crate::model::Tally;
use crate::summary::Conclusion;

#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    /// The result, in one line.
    pub title: String,
    pub tone: Tone,
    pub blocks: Vec<Block>,
}

/// The colour or emphasis of a result. The text must say the same without it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Good,
    Bad,
    Doubt,
}

impl Tone {
    pub fn css_class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Doubt => "doubt",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    /// Opens a section.
    Heading(String),
    Text(String),
    /// A limit on what the report shows, which no format may leave out.
    Caveat(String),
    List(Vec<String>),
    /// A list of sentences, whose code stands between backticks.
    Sentences(Vec<String>),
    /// Labels and their values.
    Facts(Vec<(String, String)>),
    Table {
        columns: Vec<&'static str>,
        rows: Vec<Vec<Cell>>,
    },
    /// `language` is one word, such as `sh` or `diff`.
    Code {
        language: &'static str,
        text: String,
    },
    /// Rates as dots with their intervals. Only HTML draws it, so give the figures in a table too.
    Intervals(Vec<Dot>),
    /// Only HTML draws cards, so add them only for a `Medium::Page`.
    Cards(Vec<Card>),
    /// Runs in their order. Only HTML draws it.
    Strip {
        label: String,
        marks: Vec<Mark>,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cell {
    pub text: String,
    pub tone: Tone,
    /// A name or a command, set in a fixed-width font.
    pub code: bool,
    /// A command to run. HTML gives it a copy button.
    pub copy: bool,
}

/// Where a document will be shown. A page has room to set things side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Medium {
    Text,
    Page,
}

/// One thing, measured under several conditions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Card {
    pub title: String,
    pub figures: Vec<Figure>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Figure {
    /// The condition.
    pub label: String,
    pub value: String,
    pub tone: Tone,
    /// The counts behind the value.
    pub detail: String,
    pub marks: Vec<Mark>,
    pub notes: Vec<String>,
    /// The command that reproduces this figure's failure.
    pub command: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dot {
    pub label: String,
    pub tally: Tally,
}

/// One run of a strip, or several neighbours when there are too many to draw.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub tone: Tone,
    pub title: String,
}

impl Document {
    pub fn new(title: impl Into<String>, tone: Tone) -> Self {
        Self { title: title.into(), tone, blocks: Vec::new() }
    }

    pub fn push(&mut self, block: Block) {
        self.blocks.push(block);
    }

    /// Adds a section that holds one block, unless that block is an empty list or table.
    pub fn section(&mut self, heading: impl Into<String>, block: Block) {
        let empty = match &block {
            Block::List(items) => items.is_empty(),
            Block::Table { rows, .. } => rows.is_empty(),
            Block::Cards(cards) => cards.is_empty(),
            _ => false,
        };
        if !empty {
            self.blocks.extend([Block::Heading(heading.into()), block]);
        }
    }
}

impl From<Conclusion> for Tone {
    fn from(conclusion: Conclusion) -> Self {
        match conclusion {
            Conclusion::AsExpected => Self::Good,
            Conclusion::NoVerdict => Self::Doubt,
            Conclusion::Finding => Self::Bad,
        }
    }
}

impl Cell {
    pub fn code(text: impl Into<String>) -> Self {
        Self { text: text.into(), code: true, ..Self::default() }
    }

    pub fn command(text: impl Into<String>) -> Self {
        Self { copy: true, ..Self::code(text) }
    }

    pub fn toned(text: impl Into<String>, tone: Tone) -> Self {
        Self { text: text.into(), tone, ..Self::default() }
    }
}

impl<Text: Into<String>> From<Text> for Cell {
    fn from(text: Text) -> Self {
        Self::toned(text, Tone::Plain)
    }
}
