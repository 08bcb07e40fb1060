//! A document as aligned text, styled for a terminal.

use anstyle::Style;

use super::{Block, Cell, Document, Tone};
use crate::model::printable;
use crate::report::style::{BAD, DOUBT, GOOD, PLAIN, styled};

/// A longer cell pushes its own row out of line, instead of widening the whole table.
const WIDEST_COLUMN: usize = 60;

impl Document {
    pub fn terminal(&self) -> String {
        let mut lines = vec![styled(self.tone.style().bold(), format!("== {} ==", self.title))];
        for block in &self.blocks {
            match block {
                Block::Heading(text) => {
                    lines.extend([String::new(), styled(Style::new().bold(), text)]);
                }
                Block::Text(text) => lines.push(indented(text)),
                Block::Caveat(text) => lines.push(styled(DOUBT, format!("! {text}"))),
                Block::List(items) | Block::Sentences(items) => {
                    lines.extend(items.iter().map(|item| indented(item)))
                }
                Block::Code { text, .. } => lines.extend(text.lines().map(indented)),
                Block::Facts(facts) => {
                    let row = |(label, value): &(String, String)| vec![label.into(), value.into()];
                    lines.extend(aligned(&facts.iter().map(row).collect::<Vec<_>>()));
                }
                Block::Table { columns, rows } => lines.extend(table_lines(columns, rows)),
                Block::Intervals(_) | Block::Cards(_) | Block::Strip { .. } => {}
            }
        }
        lines.join("\n")
    }
}

impl Tone {
    pub fn style(self) -> Style {
        match self {
            Self::Plain => PLAIN,
            Self::Good => GOOD,
            Self::Bad => BAD,
            Self::Doubt => DOUBT,
        }
    }
}

pub fn table_lines(columns: &[&str], rows: &[Vec<Cell>]) -> Vec<String> {
    let mut all = vec![columns.iter().map(|&column| column.into()).collect()];
    all.extend_from_slice(rows);
    aligned(&all)
}

fn indented(text: &str) -> String {
    styled(Style::new(), format_args!("  {text}"))
}

fn aligned(rows: &[Vec<Cell>]) -> Vec<String> {
    let width = |cell: &Cell| printable(&cell.text).chars().count();
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows {
        for (widest, cell) in widths.iter_mut().zip(row) {
            *widest = width(cell).clamp(*widest, WIDEST_COLUMN);
        }
    }
    let line = |row: &Vec<Cell>| {
        let mut line = String::new();
        for (cell, widest) in row.iter().zip(&widths) {
            line += "  ";
            line += &styled(cell.tone.style(), &cell.text);
            line += &" ".repeat(widest.saturating_sub(width(cell)));
        }
        line.trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_line_up_and_nobodys_text_is_obeyed() {
        let mut document = Document::new("title", Tone::Plain);
        let rows =
            vec![vec!["::error::é".into(), "1".into()], vec!["\x1b[2J".into(), "##[x]".into()]];
        document.section("Rows", Block::Table { columns: vec!["name", "n"], rows });
        let text = anstream::adapter::strip_str(&document.terminal()).to_string();
        let expected =
            "== title ==\n\nRows\n  name        n\n  \\::error::é  1\n  \\u{1b}[2J   ##\\[x]";
        assert_eq!(text, expected);
    }
}
