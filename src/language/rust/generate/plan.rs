//! The chosen mutants, each with the place and the kind of its switch.

use std::collections::{HashMap, HashSet};
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use cargo_metadata::{Edition, Metadata};

use super::mutant::{Body, Constant};
use super::project::ParsedFile;
use super::walk::{Found, Layout};
use super::{CargoWorkspace, Family, RustMutant, RustProject, Switch, constant_uses, constness};
use crate::mutant::generated::{Mutant, Plan, SourceFile};

/// Files and mutants are numbered as in the plan that it was made from.
pub struct SwitchPlan {
    pub cargo: Arc<CargoWorkspace>,
    pub files: Vec<RustFile>,
    pub mutants: Vec<RustMutant>,
}

pub struct RustFile {
    source: SourceFile,
    /// Whether the file is part of a proc macro or of a build script.
    pub runs_early: bool,
    pub(super) edition: Edition,
    pub(super) layout: Layout,
    /// The number of this file's first gate, when gates are counted across all files.
    pub(super) first_gate: usize,
}

impl Deref for RustFile {
    type Target = SourceFile;

    fn deref(&self) -> &SourceFile {
        &self.source
    }
}

impl RustFile {
    pub(super) fn body_of(&self, mutant: &RustMutant) -> Option<&Body> {
        Some(&self.layout.bodies[mutant.body?])
    }
}

impl RustProject {
    /// `plan` holds this project's mutants alone.
    pub fn switch_plan(&self, plan: &Plan) -> SwitchPlan {
        let mut placed = self.placed(plan);
        let SwitchPlan { cargo, files, mutants } = &mut placed;
        switch_constants(files, mutants, &cargo.root, &cargo.metadata);
        placed
    }

    /// The plan before any constant is switched at its uses, which copies no code.
    pub fn placed(&self, plan: &Plan) -> SwitchPlan {
        let by_path: HashMap<_, _> = self.files.iter().map(|file| (&file.path, file)).collect();
        let parsed: Vec<_> = plan.files.iter().map(|file| by_path[&file.path]).collect();
        let (mut files, mut first_gate) = (Vec::new(), 0);
        for (source, ParsedFile { edition, layout, runs_early, .. }) in
            plan.files.iter().zip(&parsed)
        {
            let (source, edition, layout) = (source.clone(), *edition, layout.clone());
            let gates = layout.gates.len();
            files.push(RustFile { source, runs_early: *runs_early, edition, layout, first_gate });
            first_gate += gates;
        }
        let place = |it: &Mutant| with_switch(it, parsed[it.file], files[it.file].first_gate);
        let mut mutants: Vec<_> = plan.mutants.iter().map(place).collect();
        settle_const_fns(&mut files, &mut mutants, &self.cargo.root, &self.cargo.metadata);
        let mut tallies = HashMap::new();
        for (mutant, number) in mutants.iter_mut().zip(plan.condition_numbers()) {
            let next = tallies.len() as u32;
            mutant.tally = number.map(|number| *tallies.entry(number).or_insert(next));
        }
        SwitchPlan { cargo: Arc::clone(&self.cargo), files, mutants }
    }
}

fn with_switch(mutant: &Mutant, file: &ParsedFile, first_gate: usize) -> RustMutant {
    let Found { mutation, site, condition, body, gate, in_unknown_macro, .. } =
        &file.found[mutant.mutation];
    let holds = |it: &Constant| it.value.contains(&mutant.range.start);
    let constant = file.layout.constants.iter().rposition(holds);
    let switch = match (site, body) {
        _ if mutation.unviable.is_some() => Switch::Off,
        _ if file.runs_early => unshared(constant),
        (Some(_), _) => Switch::Narrow,
        (None, Some(_)) if mutant.family == Family::Body => Switch::Wide,
        (None, Some(body)) if file.layout.bodies[*body].can_copy => Switch::Wide,
        (None, Some(_)) => Switch::Off,
        (None, None) => unshared(constant),
    };
    RustMutant {
        mutant: mutant.clone(),
        unviable: mutation.unviable,
        switch,
        gate: first_gate + gate,
        site: site.clone(),
        condition: condition.clone(),
        tally: None,
        body: *body,
        constant,
        alters_flow: mutation.alters_flow,
        in_unknown_macro: *in_unknown_macro,
    }
}

fn unshared(constant: Option<usize>) -> Switch {
    if constant.is_some() { Switch::Computed } else { Switch::Off }
}

/// Brings into the shared build the mutants of each constant whose uses can have switches.
fn switch_constants(
    files: &mut [RustFile],
    mutants: &mut [RustMutant],
    root: &Path,
    metadata: &Metadata,
) {
    let of_constant = |it: &RustMutant| {
        Some((it.file, it.constant.filter(|_| it.switch == Switch::Computed && it.body.is_none())?))
    };
    let wanted = mutants.iter().filter(|it| !files[it.file].runs_early).filter_map(of_constant);
    let wanted = wanted.collect();
    constant_uses::find(files, &wanted, root, metadata);
    for mutant in mutants {
        if of_constant(mutant)
            .is_some_and(|(file, it)| files[file].layout.constants[it].uses.is_some())
        {
            mutant.switch = Switch::AtUses;
        }
    }
}

/// Takes the mutants of each function that must stay `const` out of the shared build.
fn settle_const_fns(
    files: &mut [RustFile],
    mutants: &mut [RustMutant],
    root: &Path,
    metadata: &Metadata,
) {
    let is_in_const_fn = |mutant: &&RustMutant| {
        mutant.switch.is_shared()
            && files[mutant.file].body_of(mutant).is_some_and(|it| it.constant.is_some())
    };
    let concerned: HashSet<usize> =
        mutants.iter().filter(is_in_const_fn).map(|it| it.file).collect();
    let numbered = files.iter_mut().enumerate().filter(|(index, _)| concerned.contains(index));
    constness::release(&mut numbered.map(|(_, file)| file).collect::<Vec<_>>(), root, metadata);
    for mutant in mutants.iter_mut().filter(|mutant| mutant.switch.is_shared()) {
        if files[mutant.file].body_of(mutant).is_some_and(|body| !body.can_switch()) {
            mutant.switch = unshared(mutant.constant);
        }
    }
}
