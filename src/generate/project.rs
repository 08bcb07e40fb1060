//! The Cargo workspace: which packages are chosen, and where their crates start.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use cargo_metadata::{DependencyKind, Metadata, MetadataCommand, Package, Target, TargetKind};

use crate::model::no_such;

/// Cargo's own options for choosing what to build.
#[derive(Clone, Debug, Default)]
pub struct CargoSelection {
    /// By default the `Cargo.toml` at the root.
    pub manifest_path: Option<PathBuf>,
    /// By default every member of the workspace.
    pub packages: Vec<String>,
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
}

impl CargoSelection {
    /// The same as arguments of `cargo test`.
    pub(super) fn args(&self) -> Vec<String> {
        let flags = [
            (self.packages.is_empty(), "--workspace"),
            (self.all_features, "--all-features"),
            (self.no_default_features, "--no-default-features"),
        ];
        let flags = flags.iter().filter(|(given, _)| *given).map(|(_, flag)| flag.to_string());
        let packages = self.packages.iter().map(|name| format!("--package={name}"));
        let features = self.features.iter().flat_map(|list| list.split([' ', ',']));
        let features = features.filter(|it| !it.is_empty()).map(|it| format!("--features={it}"));
        // In one order, so that runs which differ only in that can be resumed and merged.
        flags.chain(packages.chain(features).collect::<BTreeSet<_>>()).collect()
    }

    pub(super) fn chosen<'m>(&self, metadata: &'m Metadata) -> Result<Vec<&'m Package>> {
        let names: Vec<&str> = metadata.packages.iter().map(|it| it.name.as_str()).collect();
        if let Some(typed) = self.packages.iter().find(|name| !names.contains(&name.as_str())) {
            bail!(no_such("package", typed, &names));
        }
        let is_chosen = |package: &&Package| {
            self.packages.is_empty() || self.packages.iter().any(|name| *name == *package.name)
        };
        Ok(metadata.packages.iter().filter(is_chosen).collect())
    }
}

/// The members alone: that needs no network, and writes no lock file.
pub fn read(root: &Path, selection: &CargoSelection) -> Result<Metadata> {
    let manifest = root.join(selection.manifest_path.as_deref().unwrap_or("Cargo.toml".as_ref()));
    ensure!(
        manifest.is_file(),
        "mutants are generated for Cargo projects only, and there is no {}.\n  \
         Name another manifest with --manifest-path, or write a mutant with `truekill new`.",
        manifest.display()
    );
    let mut command = MetadataCommand::new();
    command.current_dir(manifest.parent().unwrap_or(root)).manifest_path(&manifest).no_deps();
    command.exec().map_err(|error| match error {
        cargo_metadata::Error::CargoMetadata { stderr } => {
            anyhow!("cargo cannot read {}:\n{}", manifest.display(), stderr.trim_end())
        }
        other => anyhow!("cannot run `cargo metadata`. Is cargo on the PATH? {other}"),
    })
}

/// Libraries and programs, as against tests, examples, benchmarks and build scripts.
pub fn is_product(target: &Target) -> bool {
    use TargetKind::{Bench, CustomBuild, Example, Test};
    !target.kind.iter().any(|kind| matches!(kind, Bench | CustomBuild | Example | Test))
}

/// The members that run inside the compiler or a build script: proc macros, build dependencies,
/// and all that those depend on. No switch is on at that time.
pub fn run_while_building(metadata: &Metadata) -> BTreeSet<&str> {
    fn needs(package: &Package, kind: DependencyKind) -> impl Iterator<Item = &str> {
        let local =
            package.dependencies.iter().filter(move |it| it.path.is_some() && it.kind == kind);
        local.map(|dependency| dependency.name.as_str())
    }
    let members = || metadata.packages.iter();
    let macros = members().filter(|package| package.targets.iter().any(Target::is_proc_macro));
    let mut pending: Vec<&str> = macros.map(|package| package.name.as_str()).collect();
    pending.extend(members().flat_map(|package| needs(package, DependencyKind::Build)));
    let mut found = BTreeSet::new();
    while let Some(name) = pending.pop() {
        if found.insert(name) {
            let package = members().filter(|package| *package.name == *name);
            pending.extend(package.flat_map(|package| needs(package, DependencyKind::Normal)));
        }
    }
    found
}
