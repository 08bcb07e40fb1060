//! The limit on how often code is copied. Each mutant of an expression has a copy of it, so with no
//! limit the text would grow with the square of the expression's length.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use crate::language::rust::generate::omission::TOO_LONG;
use crate::language::rust::generate::{Family, RustMutant, Switch, SwitchPlan};
use crate::model::counted;
use crate::mutant::generated::{Mutant, Plan};

/// The most copies that any code gets.
const MOST_COPIES: u8 = 96;
/// A copy counts once more for each time that it holds this many operators, since the compiler's
/// memory grows faster than the function that it compiles.
const OPERATORS_PER_COPY: usize = 128;

impl SwitchPlan {
    /// Leaves out the mutants that are past the limit, and warns of them. Those that `first` picks
    /// are the last to go. The rest go by their names' hashes, which spreads them over the code.
    /// In `plan`, the ids of these mutants start at `offset`.
    pub fn limit_copies(
        &self,
        plan: &mut Plan,
        mut offset: usize,
        first: &dyn Fn(&Mutant) -> bool,
    ) {
        let mut omitted = HashSet::new();
        let mut left_out = BTreeMap::<(usize, u32), usize>::new();
        for mutants in self.mutants.chunk_by(|one, next| one.file == next.file) {
            let text = self.files[mutants[0].file].text.as_bytes();
            let mut copies = vec![0u8; text.len()];
            let mut order: Vec<_> = mutants.iter().enumerate().collect();
            order.sort_by_cached_key(|(_, it)| (!first(it), it.name.rsplit('-').next()));
            for (index, mutant) in order {
                let Some(range) = self.copied_for(mutant) else { continue };
                if copies[range.clone()].iter().any(|count| *count >= MOST_COPIES) {
                    omitted.insert(offset + index);
                    let line = self.files[mutant.file].lines.index(range.start) as u32 + 1;
                    *left_out.entry((mutant.file, line)).or_default() += 1;
                    continue;
                }
                let is_operator = |byte: &&u8| b"+-*/%^".contains(byte);
                let operators = text[range.clone()].iter().filter(is_operator).count();
                let weight = u8::try_from(1 + operators / OPERATORS_PER_COPY).unwrap_or(u8::MAX);
                copies[range].iter_mut().for_each(|count| *count = count.saturating_add(weight));
            }
            offset += mutants.len();
        }
        plan.omit(&omitted, TOO_LONG);
        plan.warnings.extend(left_out.into_iter().map(|((file, line), count)| {
            format!(
                "{}:{line}: this code is too long to copy for each of its mutants, so the score \
                 leaves out {}. Split it, or name the mutants to judge",
                self.files[file].path.display(),
                counted(count, "mutant"),
            )
        }));
    }

    /// The code that the mutant's first switch copies.
    fn copied_for(&self, mutant: &RustMutant) -> Option<Range<usize>> {
        let file = &self.files[mutant.file];
        Some(match mutant.switch {
            Switch::Narrow => mutant.site.as_ref()?.range.clone(),
            Switch::Wide if mutant.family != Family::Body => file.body_of(mutant)?.range.clone(),
            Switch::AtUses | Switch::Computed => {
                file.layout.constants[mutant.constant?].value.clone()
            }
            Switch::Wide | Switch::Off => return None,
        })
    }
}
