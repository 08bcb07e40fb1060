//! A document as one HTML file that needs no network. It needs scripts only to explore mutants and
//! to copy commands.

mod explorer;

use anyhow::{Context, Result};
use minijinja::{Environment, Value, context};

use super::describe::describe_for;
use super::document::{Block, Card, Cell, Document, Dot, Figure, Mark, Medium};
use super::words;
use crate::model::printable;
use crate::stats;
use crate::summary::Summary;

/// Longer tables and lists are truncated, because they make a browser slow.
const MOST_ROWS: usize = 5000;
/// The element of `page.html` that holds the explorer's data, which is too large for a template.
const DATA: &str = r#"<script type="application/json" id="data">"#;

impl Document {
    pub fn html(&self) -> Result<String> {
        page(self, false)
    }
}

/// The page of an archive.
pub fn render(summary: &Summary) -> Result<String> {
    let document = describe_for(Medium::Page, summary);
    match summary {
        Summary::Score(score) => {
            let mut html = page(&document, true)?;
            let opened = html.find(DATA).context("the page has no place for its data")?;
            let rest = html.split_off(opened + DATA.len());
            explorer::append(score, &mut html)?;
            Ok(html + &rest)
        }
        _ => document.html(),
    }
}

/// The mutant explorer goes before the first section.
fn page(document: &Document, explorer: bool) -> Result<String> {
    let mut templates = Environment::new();
    // minijinja escapes values in a template whose name ends in `.html`.
    templates.add_template("page.html", include_str!("page.html"))?;
    let first_section = document.blocks.iter().position(|b| matches!(b, Block::Heading(_)));
    let (lead, sections) = document.blocks.split_at(first_section.unwrap_or(document.blocks.len()));
    let values = context! {
        title => text(&document.title),
        tone => document.tone.css_class(),
        lead => each(lead, block),
        sections => each(sections, block),
        style => Value::from_safe_string(include_str!("page.css").to_owned()),
        copy => Value::from_safe_string(include_str!("copy.js").to_owned()),
        explorer,
        script => Value::from_safe_string(explorer::script()),
    };
    templates.get_template("page.html")?.render(values).context("cannot render the HTML page")
}

fn each<T>(items: &[T], value: impl Fn(&T) -> Value) -> Value {
    items.iter().take(MOST_ROWS).map(value).collect::<Vec<_>>().into()
}

fn text(text: &str) -> Value {
    printable(text).into_owned().into()
}

fn block(block: &Block) -> Value {
    match block {
        Block::Heading(heading) => context! { kind => "heading", text => text(heading) },
        Block::Text(prose) => context! { kind => "text", text => text(prose) },
        Block::Caveat(caveat) => context! { kind => "caveat", text => text(caveat) },
        Block::List(items) | Block::Sentences(items) => {
            context! { kind => "list", rows => each(items, |item| text(item)), all => items.len() }
        }
        Block::Facts(facts) => {
            let rows = each(facts, |(label, value)| vec![text(label), text(value)].into());
            context! { kind => "facts", rows }
        }
        Block::Table { columns, rows } => table(columns, rows),
        Block::Code { language: "sh", text: command } => {
            context! { kind => "command", text => text(command) }
        }
        Block::Code { language, text: code } => {
            let lines: Vec<_> = code.lines().collect();
            let line = |line: &&str| {
                let class = match line.as_bytes().first() {
                    Some(b'+') if *language == "diff" => "added",
                    Some(b'-') if *language == "diff" => "removed",
                    _ => "kept",
                };
                context! { class, text => text(line) }
            };
            context! { kind => "code", rows => each(&lines, line), all => lines.len() }
        }
        Block::Intervals(dots) => intervals(dots),
        Block::Strip { label, marks } => {
            context! { kind => "strip", label => text(label), rows => each(marks, mark) }
        }
        Block::Cards(cards) => {
            context! { kind => "cards", rows => each(cards, card), all => cards.len() }
        }
    }
}

/// A column with nothing in it is left out, since a phone has no room for it.
fn table(columns: &[&str], rows: &[Vec<Cell>]) -> Value {
    let is_used =
        |at: &usize| rows.iter().filter_map(|row| row.get(*at)).any(|it| !it.text.is_empty());
    let used: Vec<usize> = (0..columns.len()).filter(is_used).collect();
    context! {
        kind => "table",
        columns => each(&used, |at| text(columns[*at])),
        rows => each(rows, |row| each(&used, |at| cell(row.get(*at).unwrap_or(&Cell::default())))),
        all => rows.len(),
    }
}

fn cell(cell: &Cell) -> Value {
    let Cell { tone, code, copy, .. } = cell;
    context! { text => text(&cell.text), tone => tone.css_class(), code => *code, copy => *copy }
}

fn mark(mark: &Mark) -> Value {
    vec![mark.tone.css_class().into(), text(&mark.title)].into()
}

fn card(card: &Card) -> Value {
    let figure = |figure: &Figure| {
        context! {
            label => text(&figure.label),
            value => text(&figure.value),
            tone => figure.tone.css_class(),
            detail => text(&figure.detail),
            marks => each(&figure.marks, mark),
            notes => each(&figure.notes, |note| each(&Vec::from_iter(note.lines()), |it| text(it))),
            command => text(figure.command.as_deref().unwrap_or_default()),
        }
    };
    context! { title => text(&card.title), figures => each(&card.figures, figure) }
}

/// Places each rate and its interval, in percent of an axis that ends at a round number.
fn intervals(dots: &[Dot]) -> Value {
    let measured = |dot: &'_ Dot| stats::interval(dot.tally.failed, dot.tally.ran);
    let highest = dots.iter().filter_map(measured).map(|[_, high]| high).fold(0.0, f64::max);
    let ends = [0.0004, 0.001, 0.004, 0.01, 0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 0.8];
    let end = ends.into_iter().find(|end| highest <= *end).unwrap_or(1.0);
    let rows = each(dots, |dot| {
        let Some([low, high]) = measured(dot) else {
            return context! { label => text(&dot.label), figure => "not measured" };
        };
        let rate = dot.tally.failed as f64 / dot.tally.ran as f64;
        let place = |rate: f64| format!("{:.2}", 100.0 * rate / end);
        context! {
            label => text(&dot.label),
            figure => format!("{} ({} of {})", words::percent(rate), dot.tally.failed, dot.tally.ran),
            tone => if dot.tally.failed > 0 { "bad" } else { "plain" },
            low => place(low),
            width => place(high - low),
            at => place(rate),
        }
    });
    let tick = |quarter: &f64| format!("{}%", (end * quarter * 25_000.0).round() / 1000.0).into();
    context! { kind => "intervals", rows, ticks => each(&[0.0, 1.0, 2.0, 3.0, 4.0], tick) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Tally;
    use crate::report::document::Tone;

    #[test]
    fn markup_in_a_name_stays_text() {
        let hostile = "</script><img src=x>\"";
        let mut document = Document::new(hostile, Tone::Bad);
        document.section(
            hostile,
            Block::Table { columns: vec!["a"], rows: vec![vec![hostile.into()]] },
        );
        let html = document.html().unwrap();
        assert!(!html.contains("<img"));
        assert_eq!(html.matches("&lt;img src=x&gt;&quot;").count(), 4);
    }

    #[test]
    fn a_dot_sits_in_its_interval_on_an_axis_that_holds_it() {
        let mut document = Document::new("rates", Tone::Plain);
        let tally = Tally { failed: 2, ran: 100 };
        document.push(Block::Intervals(vec![Dot { label: "mc8".to_owned(), tally }]));
        let html = document.html().unwrap();
        for expected in ["left:2.43%;width:67.95%", "left:20.00%", ">2.5%<", ">10%<"] {
            assert!(html.contains(expected), "{expected}");
        }
    }
}
