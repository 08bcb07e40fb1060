//! HTML comments around each section of a Markdown report. With them, `verify` can check a pasted
//! section against its archive.

use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};
use regex::Regex;

use super::document::Document;

const OPENING: &str = "<!-- truekill:quote";
const CLOSING: &str = "<!-- truekill:end -->";
static MISPLACED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[-+*>.)\d\s]*<!--\s*truekill:").expect("a fixed pattern"));

/// A section of a report that was pasted into a page.
#[derive(Debug)]
pub struct Quote {
    /// The line of the quote's opening mark, counted from 1.
    pub line: usize,
    /// The archive's id.
    pub archive: String,
    pub section: String,
    /// The lines that are not blank, with their numbers.
    lines: Vec<(usize, String)>,
}

/// The document as Markdown, marked as quoted from the archive with this id.
pub fn marked(document: &Document, archive: &str) -> String {
    let sections = document.sections().into_iter().map(|section| {
        let opening = format!("{OPENING} archive={archive} section={} -->", section.name);
        format!("{opening}\n{}\n{CLOSING}\n", section.text)
    });
    sections.collect::<Vec<_>>().join("\n")
}

/// Fails on a mark that is malformed or unpaired, since the text under it would go unchecked.
pub fn find(markdown: &str) -> Result<Vec<Quote>> {
    let mut quotes = Vec::new();
    let mut open: Option<Quote> = None;
    // A quoted diff may itself hold marks, and a manual may show them.
    let mut fence = 0;
    for (number, line) in (1..).zip(markdown.trim_start_matches('\u{feff}').lines()) {
        let ticks = line.bytes().take_while(|byte| *byte == b'`').count();
        let line = line.trim();
        if fence == 0 && ticks >= 3 && !line[ticks..].contains('`') {
            fence = ticks;
        } else if ticks >= fence && ticks == line.len() {
            fence = 0;
        }
        let mark = line.to_ascii_lowercase();
        ensure!(
            fence > 0 || mark.starts_with("<!-- truekill:") || !MISPLACED.is_match(&mark),
            "line {number} has a mark in a list or a block quote, or without its space, so the \
             text under it cannot be checked. Start the line with `<!-- truekill:`"
        );
        match (&mut open, fence == 0 && mark.starts_with("<!-- truekill:")) {
            (Some(quote), false) if !line.is_empty() => quote.lines.push((number, line.to_owned())),
            (_, false) => {}
            (Some(_), true) if mark == CLOSING => quotes.extend(open.take()),
            (Some(_), true) => break,
            (None, true) => match opening(number, &mark) {
                Some(quote) => open = Some(quote),
                None => bail!(
                    "line {number} does not open a quotation: expected `{OPENING} archive=ID \
                     section=NAME -->`, as `truekill report --format markdown` writes it"
                ),
            },
        }
    }
    match open {
        Some(quote) => bail!("the quotation at line {} has no `{CLOSING}`", quote.line),
        None => Ok(quotes),
    }
}

fn opening(line: usize, mark: &str) -> Option<Quote> {
    let words: Vec<_> = mark.strip_prefix(OPENING)?.split_whitespace().collect();
    let [archive, section, "-->"] = words[..] else { return None };
    let archive = archive.strip_prefix("archive=")?.to_owned();
    let section = section.strip_prefix("section=")?.to_owned();
    Some(Quote { line, archive, section, lines: Vec::new() })
}

impl Quote {
    pub fn holds_line(&self, line: usize) -> bool {
        self.lines.iter().any(|(number, _)| *number == line)
    }

    /// How the quotation differs from the archive's document, if it does.
    pub fn mismatch(&self, document: &Document) -> Option<String> {
        let sections = document.sections();
        let Some(section) = sections.iter().find(|section| section.name == self.section) else {
            let (line, name) = (self.line, &self.section);
            return Some(format!(
                "line {line} quotes {name:?}, but the archive has no such section"
            ));
        };
        let mut expected = section.text.lines().map(str::trim).filter(|line| !line.is_empty());
        for (number, line) in &self.lines {
            match expected.next() {
                Some(expected) if essence(expected) == essence(line) => {}
                Some(expected) => {
                    return Some(format!(
                        "line {number} reads `{line}`, but the archive gives `{expected}`"
                    ));
                }
                None => return Some(format!("line {number} is not in the archive: `{line}`")),
            }
        }
        let missing = expected.next()?;
        Some(format!("the quotation at line {} leaves out `{missing}`", self.line))
    }
}

/// The words of a line, without what a Markdown formatter may change: padding, the dashes under a
/// table's header, and the level of a heading.
fn essence(line: &str) -> Vec<&str> {
    let is_rule = line.starts_with('|') && line.bytes().all(|byte| b"|-: ".contains(&byte));
    if is_rule { Vec::new() } else { line.trim_start_matches('#').split_whitespace().collect() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::document::{Block, Tone};

    fn document() -> Document {
        let mut document = Document::new("score PASS", Tone::Good);
        let rows = vec![vec!["11 tests".into()], vec![CLOSING.into()]];
        document.section("Rows", Block::Table { columns: vec!["population"], rows });
        document.push(Block::Code { language: "diff", text: format!(" ```\n {CLOSING}") });
        document
    }

    fn mismatches(change: impl Fn(String) -> String) -> Vec<String> {
        let quotes = find(&change(marked(&document(), "ab12"))).unwrap();
        assert_eq!(quotes.iter().filter(|quote| quote.archive == "ab12").count(), 2);
        quotes.iter().filter_map(|quote| quote.mismatch(&document())).collect()
    }

    #[test]
    fn a_quotation_survives_line_endings_and_a_formatter() {
        let reformat = |text: String| {
            let text = text.replace("| --- |", "| :------- |").replace("tests |", "tests    |");
            format!("\u{feff}{}", text.replace("###", "#").replace('\n', "\r\n"))
        };
        assert_eq!(mismatches(reformat), [""; 0]);
    }

    #[test]
    fn a_typed_added_or_dropped_line_is_a_mismatch() {
        assert_eq!(
            mismatches(|text| text.replace("11 tests", "162 tests")),
            ["line 11 reads `| 162 tests |`, but the archive gives `| 11 tests |`"]
        );
        let added = mismatches(|text| text.replace("PASS\n", "PASS\nall killed\n"));
        assert_eq!(added, ["line 3 is not in the archive: `all killed`"]);
        let dropped = mismatches(|text| text.replace("## score PASS\n", ""));
        assert_eq!(dropped, ["the quotation at line 1 leaves out `## score PASS`"]);
        assert!(mismatches(|text| text.replace("=rows", "=other"))[0].contains("no such section"));
    }

    #[test]
    fn a_broken_mark_is_an_error_and_not_an_unchecked_table() {
        let text = marked(&document(), "ab12");
        let error = |text: String| find(&text).unwrap_err().to_string();
        assert!(error(text.replacen(CLOSING, "", 1)).contains("line 1 has no"));
        assert!(error(text.replace("archive=", "")).contains("line 1 does not open"));
        assert!(error(text.replacen(OPENING, "", 1)).contains("line 4 does not open"));
        for start in ["> <!-- ", "- <!-- ", "1. <!-- ", "<!--"] {
            assert!(error(text.replace("<!-- ", start)).contains("line 1 has a mark"), "{start}");
        }
    }
}
