//! A document as GitHub-flavoured Markdown, short enough for a pull-request comment.

use super::{Block, Cell, Document, Tone};
use crate::model::{counted, printable};

/// GitHub refuses a comment of over 65,536 characters. The margin leaves room for quote marks.
const BUDGET: usize = 60_000;
const LONGEST_TEXT: usize = 400;

/// The text under one heading, or under the title.
#[derive(Debug)]
pub struct Section {
    /// Made from its heading, and unique in the document.
    pub name: String,
    pub text: String,
}

impl Document {
    pub fn markdown(&self) -> String {
        self.sections().into_iter().map(|section| section.text).collect::<Vec<_>>().join("\n")
    }

    /// Splits the document at its headings. Long tables, lists and code blocks are truncated, with
    /// a note, until the whole fits in `BUDGET`.
    pub fn sections(&self) -> Vec<Section> {
        let mut most = 200;
        loop {
            let sections = self.sections_of(most);
            if most == 1 || sections.iter().map(|s| s.text.len()).sum::<usize>() <= BUDGET {
                return sections;
            }
            most = most * 2 / 3;
        }
    }

    fn sections_of(&self, most: usize) -> Vec<Section> {
        let mut sections = Vec::new();
        let title = format!("## {}\n", escape(&self.title));
        let mut open = Section { name: "result".to_owned(), text: title };
        for block in &self.blocks {
            if let Block::Heading(heading) = block {
                sections.push(open);
                let text = format!("### {}\n", escape(heading));
                open = Section { name: unique_name(heading, &sections), text };
            } else if let Some(text) = render(block, most) {
                open.text = format!("{}\n{text}\n", open.text);
            }
        }
        sections.push(open);
        sections
    }
}

fn unique_name(heading: &str, earlier: &[Section]) -> String {
    let words = heading.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    let name = words.take(4).collect::<Vec<_>>().join("-").to_lowercase();
    if name.is_empty() || earlier.iter().any(|section| section.name == name) {
        return format!("{name}{}", earlier.len());
    }
    name
}

fn render(block: &Block, most: usize) -> Option<String> {
    Some(match block {
        Block::Text(text) => escape(text),
        Block::Caveat(text) => format!("> **Note:** {}", escape(text)),
        Block::List(items) | Block::Sentences(items) => {
            let text = if matches!(block, Block::List(_)) { escape } else { with_code };
            let lines = items.iter().take(most).map(|item| format!("- {}", text(item)));
            lines.collect::<Vec<_>>().join("\n") + &left_out(items.len(), most, "item")
        }
        Block::Facts(facts) => {
            let line = |(label, value): &(String, String)| {
                format!("- **{}:** {}", escape(label), escape(value))
            };
            facts.iter().map(line).collect::<Vec<_>>().join("\n")
        }
        Block::Table { columns, rows } => {
            let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
            let mut lines = vec![
                line(columns.iter().map(|column| escape(column)).collect()),
                line(vec!["---".to_owned(); columns.len()]),
            ];
            lines.extend(rows.iter().take(most).map(|row| line(row.iter().map(cell).collect())));
            lines.join("\n") + &left_out(rows.len(), most, "row")
        }
        Block::Code { language, text } => {
            let lines = text.lines().take(most).map(|line| shortened(line, 10 * LONGEST_TEXT));
            let shown = lines.collect::<Vec<_>>().join("\n");
            let fence = "`".repeat(longest_backticks(&shown).max(2) + 1);
            let rest = left_out(text.lines().count(), most, "line");
            format!("{fence}{language}\n{shown}\n{fence}{rest}")
        }
        Block::Heading(_) | Block::Intervals(_) | Block::Cards(_) | Block::Strip { .. } => {
            return None;
        }
    })
}

fn left_out(all: usize, shown: usize, noun: &str) -> String {
    if all <= shown {
        return String::new();
    }
    format!("\n\nThe first {shown} of {}. `--format html` shows more.", counted(all, noun))
}

fn cell(cell: &Cell) -> String {
    let text = shortened(&cell.text, LONGEST_TEXT);
    // Renderers disagree about a backslash before a pipe inside a code span in a table.
    if cell.code && !text.trim().is_empty() && !text.contains("\\|") {
        let ticks = "`".repeat(longest_backticks(&text) + 1);
        let pad = if text.contains('`') { " " } else { "" };
        format!("{ticks}{pad}{}{pad}{ticks}", text.replace('|', "\\|"))
    } else if cell.tone == Tone::Bad && !text.trim().is_empty() {
        format!("**{}**", escape(cell.text.trim()))
    } else {
        escape(&cell.text)
    }
}

/// Escapes a sentence, and sets what stands between its backticks as code.
fn with_code(sentence: &str) -> String {
    let sentence = shortened(sentence.trim_start(), LONGEST_TEXT);
    // Code that has backticks of its own cannot be told from the words around it.
    if sentence.contains("``") || sentence.matches('`').count() % 2 == 1 {
        return escape(&sentence);
    }
    let part = |(at, part): (usize, &str)| match at % 2 {
        1 => format!("`{part}`"),
        _ if part.starts_with(char::is_whitespace) => format!(" {}", escape(part)),
        _ => escape(part),
    };
    sentence.split('`').enumerate().map(part).collect()
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

fn shortened(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest) {
        Some((end, _)) => format!("{}…", printable(&text[..end])),
        None => printable(text).into_owned(),
    }
}

/// One line that renders as just this text: no markup, link or mention of a person.
fn escape(text: &str) -> String {
    let text = shortened(text.trim_start(), LONGEST_TEXT);
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let inside_word =
            before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        let marks_up = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' | '#' | '@' => true,
            '_' => !inside_word,
            '-' | '+' | '=' | ':' if at == 0 => true,
            ':' => after.starts_with("//"),
            '.' | ')' if at == digits && at > 0 => !inside_word,
            '.' => before.ends_with("www"),
            _ => false,
        };
        if marks_up {
            escaped.push('\\');
        }
        escaped.push(c);
        // GitHub finds mentions and issue numbers after it has undone the escapes.
        if matches!(c, '@' | '#') && after.starts_with(char::is_alphanumeric) {
            escaped.push_str("&#8288;");
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_a_name_stays_text() {
        assert_eq!(escape("</script> a|b *c* d_e _f"), r"\</script\> a\|b \*c\* d_e \_f");
        assert_eq!(escape("1. @me\nhttp://x"), r"1\. \@&#8288;me\\nhttp\://x");
        assert_eq!(escape("0.2% to 7.0%"), "0.2% to 7.0%");
        assert_eq!(cell(&Cell::code("a || `b`")), r"`` a \|\| `b` ``");
        let code = Block::Code { language: "diff", text: "-```\n+\x1b".to_owned() };
        assert_eq!(render(&code, 9).unwrap(), "````diff\n-```\n+\\u{1b}\n````");
    }

    #[test]
    fn a_huge_table_is_cut_to_fit_a_comment_and_says_so() {
        let mut document = Document::new("title", Tone::Plain);
        let rows = vec![vec![Cell::from("*".repeat(1000))]; 50_000];
        document.section("Rows", Block::Table { columns: vec!["name"], rows });
        let text = document.markdown();
        assert!((30_000..65_536).contains(&text.len()), "{}", text.len());
        assert!(text.contains(" of 50000 rows."));
    }
}
