//! The text of the switches. `pick(first, mask)` answers which mutant of a switch is on: `k` for
//! the mutant `first + k`, and 64 for none. `saw(tally, value)` passes on a condition's value.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use cargo_metadata::Edition;

use super::one_line::one_line;
use crate::language::rust::generate::mutant::{Body, Condition, Constant, Form, Returns, Site};
use crate::language::rust::generate::{Family, RustFile, RustMutant, Switch, SwitchPlan};
use crate::language::splice::{Insertion, Nesting, Rank, Spliced};

/// The bits in a mask.
const WIDTH: usize = 64;
/// How the expression starts that fails to evaluate when two values of a constant are the same.
pub const SAME_VALUE: &str = "[()]";
/// The name of a mutated constant is this prefix plus the mutant's id.
pub const MUTATED_VALUE: &str = "TRUEKILL_";
/// How many earlier mutants of a constant each one is compared with.
const SIBLINGS: usize = 24;

struct Wrapper<'a> {
    file: &'a RustFile,
    mutants: &'a [RustMutant],
    /// The path of the runtime crate.
    runtime: &'static str,
    insertions: Vec<Insertion>,
}

pub fn file(
    plan: &SwitchPlan,
    index: usize,
    ids: Range<usize>,
    switches: &[Switch],
    releases: bool,
) -> Spliced {
    let file = &plan.files[index];
    // In 2015 a leading `::` means the crate's own root.
    let runtime = if file.edition == Edition::E2015 { "truekill_rt" } else { "::truekill_rt" };
    let mut wrapper = Wrapper { file, mutants: &plan.mutants, runtime, insertions: Vec::new() };

    let mut sites: BTreeMap<usize, (&Site, Vec<usize>)> = BTreeMap::new();
    let mut bodies: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    let mut computed: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    let mut at_uses: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    let mut conditions = BTreeMap::new();
    for id in ids.clone() {
        match (switches[id], &plan.mutants[id]) {
            (Switch::Narrow, RustMutant { site: Some(site), tally, condition, .. }) => {
                conditions.extend(tally.zip(condition.as_ref()));
                sites.entry(site.order).or_insert((site, Vec::new())).1.push(id);
            }
            (Switch::Wide, RustMutant { body: Some(body), .. }) => {
                bodies.entry(*body).or_default().push(id)
            }
            (Switch::AtUses, RustMutant { constant: Some(constant), .. }) => {
                wrapper.compute(&file.layout.constants[*constant], id, &[]);
                at_uses.entry(*constant).or_default().push(id);
            }
            (Switch::Computed, RustMutant { constant: Some(constant), .. }) => {
                let siblings = computed.entry(*constant).or_default();
                wrapper.compute(&file.layout.constants[*constant], id, siblings);
                siblings.push(id);
            }
            _ => {}
        }
    }
    for function in super::released(file).filter(|_| releases) {
        wrapper.insert(function.keyword.start, "/*");
        wrapper.insert(function.keyword.end, "*/");
    }
    if !sites.is_empty() || !bodies.is_empty() || !at_uses.is_empty() {
        let runs = |body: &Body| body.constant.is_none() || (releases && body.can_switch());
        for &(at, body) in &file.layout.loops {
            if body.is_none_or(|body| runs(&file.layout.bodies[body])) {
                wrapper.insert(at, format!("{runtime}::tick();"));
            }
        }
    }
    for (site, ids) in sites.values() {
        windows(ids).for_each(|ids| wrapper.narrow(site, ids));
    }
    for (constant, ids) in &at_uses {
        windows(ids).for_each(|ids| wrapper.at_uses(&file.layout.constants[*constant], ids));
    }
    conditions.into_iter().for_each(|(tally, condition)| wrapper.tally(tally, condition));
    for (body, ids) in &bodies {
        wrapper.wide(&file.layout.bodies[*body], ids);
    }
    let mut gates = BTreeMap::new();
    for id in ids {
        *gates.entry(plan.mutants[id].gate).or_default() |= switches[id].is_shared();
    }
    wrapper.mark(gates);
    Spliced::new(&file.text, wrapper.insertions)
}

/// Runs of ids that one mask can hold.
fn windows(mut ids: &[usize]) -> impl Iterator<Item = &[usize]> {
    std::iter::from_fn(move || {
        let first = *ids.first()?;
        ids.split_off(..ids.partition_point(|id| *id < first + WIDTH))
    })
}

fn open(at: usize, nesting: Nesting, text: impl Into<String>) -> Insertion {
    Insertion::new(at, Rank::Open(Reverse(nesting)), text)
}

impl Wrapper<'_> {
    fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.insertions.push(Insertion::new(at, Rank::Between, text));
    }

    fn predicate(&self, gate: usize) -> &str {
        &self.file.layout.gates[gate - self.file.first_gate].predicate
    }

    fn pick(&self, ids: &[usize]) -> String {
        let mask = ids.iter().fold(0u64, |mask, id| mask | 1 << (id - ids[0]));
        format!("{}::pick({}, {mask})", self.runtime, ids[0])
    }

    /// The leading space keeps the call apart from a keyword or a colon before it.
    fn saw(&self, tally: u32) -> String {
        format!(" {}::saw({tally}, ", self.runtime)
    }

    fn tally(&mut self, tally: u32, Condition { range, order }: &Condition) {
        let nesting = (*order, 0);
        let close = Insertion::new(range.end, Rank::Close(nesting), ")");
        self.insertions.extend([open(range.start, nesting, self.saw(tally)), close]);
    }

    /// The original text of `range` with one mutant's change, and no switch. If the mutant's
    /// condition is only a part of that text, the copy tallies it.
    fn copy(&self, range: &Range<usize>, id: usize) -> String {
        let (text, mutant) = (&self.file.text, &self.mutants[id]);
        let changed = |range: &Range<usize>| {
            let (before, after) = (range.start..mutant.range.start, mutant.range.end..range.end);
            [&text[before], &mutant.replacement, &text[after]].concat()
        };
        let condition = mutant.condition.as_ref().map(|it| &it.range);
        let inside = condition.filter(|it| it.len() < range.len());
        let copy = match mutant.tally.zip(inside) {
            Some((tally, it)) => {
                let (before, after) = (&text[range.start..it.start], &text[it.end..range.end]);
                [before, &self.saw(tally), &changed(it), ")", after].concat()
            }
            None => changed(range),
        };
        one_line(&copy).into_owned()
    }

    /// The original comes first, so that its type is the one that the copies are held to.
    fn narrow(&mut self, site: &Site, ids: &[usize]) {
        let (pick, nesting) = (self.pick(ids), (site.order, ids[0]));
        let (before, after, end) = match site.form {
            Form::Expression => (format!("(match {pick} {{ {WIDTH} => ("), "),", "})"),
            Form::BlockLike => (format!("match {pick} {{ {WIDTH} => "), ",", "}"),
            Form::Statement => (format!("match {pick} {{ {WIDTH} => {{ "), " }", "};"),
            Form::Tail => return self.tail(site, ids),
            Form::Guard => {
                let mut guard = Insertion::new(site.range.start, Rank::Between, " ");
                guard.push_arm(ids[0], &format!("if {pick} == {WIDTH} "));
                return self.insertions.push(guard);
            }
        };
        let mut arms = Insertion::new(site.range.end, Rank::Close(nesting), after);
        for &id in ids {
            let pattern =
                if Some(&id) == ids.last() { "_".into() } else { (id - ids[0]).to_string() };
            let copy = self.copy(&site.range, id);
            arms.push(&format!(" {pattern} => "));
            // Without brackets, a copy that starts with a block would end with that block.
            let (left, right) =
                if site.form == Form::Statement { ("{ ", " }") } else { ("(", ")") };
            arms.push_arm(id, &[left, &copy, right].concat());
            arms.push(", ");
        }
        arms.push(end);
        self.insertions.extend([open(site.range.start, nesting, before), arms]);
    }

    /// Match arms and statements would end the temporaries. Elements of a tuple and the ends of
    /// plain blocks do not, so each version is one of those, and leaves the switch with its value.
    fn tail(&mut self, site: &Site, ids: &[usize]) {
        let (pick, nesting) = (self.pick(ids), (site.order, ids[0]));
        let name = format!("truekill_{}", ids[0]);
        let only_if = |k| format!("'pass: {{ if {name} != {k} {{ break 'pass; }} break '{name} ");
        let before = format!("'{name}: {{ let {name} = {pick}; ({}(", only_if(WIDTH));
        let mut arms = Insertion::new(site.range.end, Rank::Close(nesting), ") }, ");
        for &id in ids {
            arms.push(&only_if(id - ids[0]));
            arms.push_arm(id, &format!("({})", self.copy(&site.range, id)));
            arms.push(" }, ");
        }
        arms.push(&format!("loop {{}}).{} }}", ids.len() + 1));
        self.insertions.extend([open(site.range.start, nesting, before), arms]);
    }

    /// Each copy returns before the original body starts, so it cannot disturb the original.
    fn wide(&mut self, body: &Body, ids: &[usize]) {
        let nesting = (usize::MAX, 0);
        let mut arms = open(body.range.start, nesting, "");
        let wraps_iterator = body.returns == Returns::Iterator;
        for ids in windows(ids) {
            arms.push(&format!("match {} {{", self.pick(ids)));
            for &id in ids {
                let copy = self.copy(&body.range, id);
                let arm = match &body.returns {
                    // Of several `return`s of a wrong type, the compiler reports only the first.
                    Returns::Named(named) => {
                        let named = one_line(&self.file.text[named.clone()]);
                        format!(
                            "{{ let truekill_value: {named} = {{ {copy} }}; return truekill_value }}"
                        )
                    }
                    Returns::Iterator if self.mutants[id].family == Family::Body => {
                        format!("return {}::Items::first_of({copy})", self.runtime)
                    }
                    Returns::Iterator => {
                        format!("return {}::Items::Original({{ {copy} }})", self.runtime)
                    }
                    _ => format!("return {{ {copy} }}"),
                };
                arms.push(&format!(" {} => ", id - ids[0]));
                arms.push_arm(id, &arm);
                arms.push(",");
            }
            arms.push(" _ => {} }; ");
        }
        if wraps_iterator {
            arms.push(&format!("{}::Items::Original({{ ", self.runtime));
            self.insertions.push(Insertion::new(body.range.end, Rank::Close(nesting), " })"));
        }
        self.insertions.push(arms);
    }

    /// Switches at uses nest inside all others. Each arm names a value that `compute` has defined.
    fn at_uses(&mut self, constant: &Constant, ids: &[usize]) {
        let (nesting, before) = ((0, ids[0]), format!("(match {} {{ ", self.pick(ids)));
        let arms = ids.iter().map(|id| format!("{} => {MUTATED_VALUE}{id}, ", id - ids[0]));
        let before = String::from_iter([before].into_iter().chain(arms)) + "_ => ";
        for &at in constant.uses.iter().flatten() {
            let close = Insertion::new(at + constant.name.len(), Rank::Close(nesting), " })");
            self.insertions.extend([open(at, nesting, &before), close]);
        }
    }

    /// Computes a mutant's value of a constant, and compares it with the original and with the
    /// values of its `siblings`. Where two are the same, an index is out of bounds.
    fn compute(&mut self, constant: &Constant, id: usize, siblings: &[usize]) {
        let Constant { name, of, value, end, is_comparable, .. } = constant;
        let gate = format!(" #[cfg({})] ", self.predicate(self.mutants[id].gate));
        let own = format!("{MUTATED_VALUE}{id}");
        let mut text = format!("const {own}: {of} = {};", self.copy(value, id));
        let siblings = siblings.iter().take(SIBLINGS).map(|it| format!("{MUTATED_VALUE}{it}"));
        for other in siblings.chain([name.clone()]).filter(|_| *is_comparable) {
            text += &format!("{gate}const _: () = {SAME_VALUE}[({own} == {other}) as usize];");
        }
        let mut insertion = Insertion::new(*end, Rank::Between, gate);
        insertion.push_arm(id, &text);
        self.insertions.push(insertion);
    }

    /// A marker under each gate's `cfg` lets the compiler say whether that code was compiled. It goes
    /// into a macro call only beside a switch, so that the text with no switch always builds.
    fn mark(&mut self, has_switch: BTreeMap<usize, bool>) {
        let mut at_end = String::from("\n");
        for (gate, has_switch) in has_switch {
            let item = format!("fn built() {{ {}::on!({gate}); }}", self.runtime);
            let marker = format!("#[cfg({})] const _: () = {{ {item} }};", self.predicate(gate));
            match self.file.layout.gates[gate - self.file.first_gate].inside {
                Some(at) if has_switch => self.insert(at, marker),
                _ => at_end += &(marker + "\n"),
            }
        }
        self.insert(self.file.text.len(), at_end);
    }
}
