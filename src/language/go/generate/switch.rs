//! Writes a file with its mutants behind switches.
//!
//! Go has no conditional expression, and a helper would need the types. So each mutant gets a copy
//! of the condition or the statement around it. Line directives keep every position as it was.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::{Found, Unit};
use crate::language::splice::{Insertion, Rank, Spliced};
use crate::mutant::generated::LineStarts;

/// What the runtime's package is called in a file.
const RUNTIME: &str = "truekill_";
/// A declaration's copies may take `SPARE_BYTES`, plus `MOST_COPIES` times its own size.
const SPARE_BYTES: usize = 256 << 10;
const MOST_COPIES: usize = 50;

#[derive(Clone, Copy)]
pub struct Chosen {
    pub id: usize,
    /// The index of the mutant's mutation in its file.
    pub index: usize,
    /// The number of its condition.
    pub tally: Option<u32>,
}

/// The mutants that can be switched without making a function too large to compile.
pub fn affordable(found: &Found, mut chosen: Vec<Chosen>) -> Vec<Chosen> {
    let size = |it: &Chosen| match &found.units[it.index] {
        Unit::Truth(range) | Unit::Statements(range) => Some(range.len()),
        Unit::Return(_) => Some(0),
        Unit::None => None,
    };
    chosen.sort_by_key(size);
    let mut spent = vec![0; found.declarations.len()];
    chosen.retain(|it| {
        let Some(size) = size(it) else { return false };
        let owner = found.declaration_at(found.mutations[it.index].range.start);
        spent[owner] += size;
        spent[owner] <= SPARE_BYTES + MOST_COPIES * found.declarations[owner].len()
    });
    chosen
}

impl Found {
    /// The index of the top-level declaration that holds this offset.
    pub fn declaration_at(&self, offset: usize) -> usize {
        self.declarations.partition_point(|it| it.start <= offset).saturating_sub(1)
    }
}

/// `runtime` is the import path of the runtime's package.
pub fn instrument(text: &str, found: &Found, chosen: &[Chosen], runtime: &str) -> Spliced {
    let mut insertions = Vec::new();
    // The mutants, by their unit's range and by whether the unit is an expression.
    let mut sites = BTreeMap::<(usize, usize, bool), Vec<Chosen>>::new();
    let mut writer = Writer { text, found, lines: LineStarts::new(text), common: Vec::new() };
    for &it @ Chosen { id, index, .. } in chosen {
        let mut add = |range: &Range<usize>, is_truth| {
            sites.entry((range.start, range.end, is_truth)).or_default().push(it);
        };
        match &found.units[index] {
            Unit::Truth(range) => add(range, true),
            Unit::Statements(range) => add(range, false),
            Unit::Return(code) => insertions.push(writer.early_return(id, index, code)),
            Unit::None => {}
        }
    }
    let blocks = sites.keys().filter(|(.., is_truth)| !is_truth);
    writer.add_common(&Vec::from_iter(blocks.map(|(start, end, _)| *start..*end)));
    for ((start, end, is_truth), mutants) in sites {
        let write = if is_truth { Writer::truth } else { Writer::statements };
        let (open, close) = write(&writer, start..end, &mutants);
        insertions
            .extend([open, Insertion::new(end, Rank::Close(nesting(start..end, is_truth)), close)]);
    }
    insertions
        .extend(writer.common.into_iter().map(|(at, rank, code)| Insertion::new(at, rank, code)));
    let import = format!("; import {RUNTIME} \"{runtime}\"");
    insertions.push(Insertion::new(found.header, Rank::Between, import));
    insertions.push(Insertion::new(
        text.len(),
        Rank::Between,
        format!("\nvar _ = {RUNTIME}.Yes\n"),
    ));
    Spliced::new(text, insertions)
}

fn nesting(range: Range<usize>, is_truth: bool) -> (usize, usize) {
    (range.len(), if is_truth { 0 } else { 2 })
}

struct Writer<'a> {
    text: &'a str,
    found: &'a Found,
    lines: LineStarts,
    /// What goes into the original and into its copies alike, in order.
    common: Vec<(usize, Rank, String)>,
}

impl Writer<'_> {
    /// Counts the turns of loops. Where a switch puts `a, err := f()` into a block of its own, `err`
    /// is still assigned to, by way of a new variable.
    fn add_common(&mut self, blocks: &[Range<usize>]) {
        let ticks =
            self.found.loops.iter().map(|at| (*at, Rank::Between, format!("{RUNTIME}.Tick();")));
        self.common.extend(ticks);
        for it in &self.found.reassignments {
            let earlier = &blocks[..blocks.partition_point(|block| block.start <= it.name.start)];
            let mut siblings =
                earlier.iter().rev().take_while(|block| block.start >= it.block_start);
            if siblings.any(|block| block.end >= it.statement_end) {
                let (prefix, name) =
                    (format!("{RUNTIME}{}", it.name.start), &self.text[it.name.clone()]);
                // After the switches of expressions close, and before those of statements do.
                let length = it.statement_end - it.name.start;
                let assignment = format!("; {name} = {prefix}{name}");
                self.common.push((it.statement_end, Rank::Close((length, 1)), assignment));
                self.common.push((it.name.start, Rank::Open(Reverse((0, 0))), prefix));
            }
        }
        self.common.sort_by_key(|(at, rank, _)| (*at, *rank));
    }

    fn early_return(&self, id: usize, index: usize, code: &str) -> Insertion {
        let at = self.found.mutations[index].range.start + 1;
        let mut insertion =
            Insertion::new(at, Rank::Between, format!("if {RUNTIME}.On({id}) {{\n"));
        insertion.push_arm(id, &format!("{}{code}", self.position(at)));
        insertion.push(&format!("\n}};{}", self.position(at)));
        insertion
    }

    /// Comparisons are untyped, so the switched expression keeps the original's type.
    fn truth(&self, range: Range<usize>, mutants: &[Chosen]) -> (Insertion, String) {
        let rank = Rank::Open(Reverse(nesting(range.clone(), true)));
        let (start, end) = match mutants.iter().find_map(|it| it.tally) {
            Some(tally) => (
                format!("({RUNTIME}.Saw({tally}, ("),
                format!(")) == {RUNTIME}.Yes) == {RUNTIME}.Yes)"),
            ),
            None => ("(".into(), "))".into()),
        };
        let mut open = Insertion::new(range.start, rank, start);
        for &Chosen { id, index, .. } in mutants {
            open.push(&format!("{RUNTIME}.On({id}) == {RUNTIME}.Yes && (\n"));
            open.push_arm(id, &self.copy(&range, id, index));
            open.push(") ||\n");
        }
        mutants.iter().for_each(|it| open.push(&format!("{RUNTIME}.Active != {} && ", it.id)));
        open.push(&format!("({}", self.position(range.start)));
        (open, end)
    }

    fn statements(&self, range: Range<usize>, mutants: &[Chosen]) -> (Insertion, String) {
        let rank = Rank::Open(Reverse(nesting(range.clone(), false)));
        let mut open = Insertion::new(range.start, rank, "");
        for &Chosen { id, index, .. } in mutants {
            open.push(&format!("if {RUNTIME}.On({id}) {{\n"));
            open.push_arm(id, &self.copy(&range, id, index));
            open.push("\n} else ");
        }
        open.push(&format!("{{{}", self.position(range.start)));
        (open, "}".into())
    }

    /// The code in `range`, with one mutation made. Its labels are renamed to stay unique.
    fn copy(&self, range: &Range<usize>, id: usize, index: usize) -> String {
        let mutation = &self.found.mutations[index];
        let first = self.common.partition_point(|(at, ..)| *at < range.start);
        let common = self.common[first..].iter().take_while(|(at, ..)| *at <= range.end);
        let is_statement = matches!(self.found.units[index], Unit::Statements(_));
        let common =
            common.filter(|(at, ..)| is_statement || (range.start < *at && *at < range.end));
        let mut edits = Vec::from_iter(common.map(|(at, _, code)| (*at..*at, code.clone())));

        let first = self.found.labels.partition_point(|it| it.name.start < range.start);
        let labels = self.found.labels[first..].iter().take_while(|it| it.name.end <= range.end);
        let name = |range: &Range<usize>| &self.text[range.clone()];
        let defined: HashSet<_> =
            labels.clone().filter(|it| it.is_definition).map(|it| name(&it.name)).collect();
        let own = labels.filter(|it| defined.contains(name(&it.name)));
        edits.extend(own.map(|it| (it.name.start..it.name.start, format!("{RUNTIME}{id}"))));

        let changed = &mutation.range;
        edits.retain(|(at, _)| at.start <= changed.start || at.start >= changed.end);
        edits.push((changed.clone(), mutation.replacement.clone()));
        edits.sort_by_key(|(at, _)| (at.start, at.end));
        let (mut copy, mut done) = (self.position(range.start), range.start);
        for (at, code) in edits {
            copy.extend([&self.text[done..at.start], &code]);
            done = at.end;
        }
        copy + &self.text[done..range.end]
    }

    /// The directive which says that the next character stands at this offset.
    fn position(&self, offset: usize) -> String {
        let index = self.lines.index(offset);
        format!("/*line :{}:{}*/", index + 1, offset - self.lines.start(index, self.text) + 1)
    }
}
