//! The Cargo workspace: which packages are chosen, and where their crates start.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use cargo_metadata::{DependencyKind, Metadata, MetadataCommand, Package, Target, TargetKind};

use super::mutants_toml::MutantsToml;
use crate::language::ProjectOptions;
use crate::model::{no_such, normalised};

pub struct CargoWorkspace {
    /// The root of the tree, without links.
    pub root: PathBuf,
    /// The workspace's folder, relative to `root`.
    pub folder: PathBuf,
    /// Cargo's metadata for the members, without dependencies.
    pub metadata: Metadata,
    /// The arguments of `cargo test` that choose the packages and features.
    pub selection: Vec<String>,
    pub defaults: TestDefaults,
}

impl CargoWorkspace {
    /// Also returns the workspace's settings, and the options completed by those settings. `None`
    /// if there is no manifest.
    pub(super) fn read(
        root: &Path,
        options: &ProjectOptions,
    ) -> Result<Option<(Self, MutantsToml, ProjectOptions)>> {
        let root = fs_err::canonicalize(root)?;
        let manifest = root.join(options.manifest_path.as_deref().unwrap_or("Cargo.toml".as_ref()));
        if !manifest.is_file() {
            return Ok(None);
        }
        let metadata = ask_cargo(&manifest)?;
        let folder = metadata.workspace_root.canonicalize()?;
        let settings = MutantsToml::read(&folder)?;
        let folder = folder.strip_prefix(&root).map(PathBuf::from).ok().with_context(|| {
            format!("the Cargo workspace {} is not inside the repository", folder.display())
        })?;
        let options = completed(options.clone(), &root, &metadata, &settings);
        let selection = cargo_args(&options, &metadata, &settings)?;
        let defaults = TestDefaults::new(&metadata, &settings)?;
        Ok(Some((Self { root, folder, metadata, selection, defaults }, settings, options)))
    }

    /// The member in whose folder the file lies.
    pub(super) fn package_of(&self, path: &Path) -> Option<&Package> {
        let path = self.root.join(path);
        let folders =
            self.metadata.packages.iter().filter_map(|it| Some((it.manifest_path.parent()?, it)));
        let folders = folders.filter(|(folder, _)| path.starts_with(folder));
        Some(folders.max_by_key(|(folder, _)| folder.as_str().len())?.1)
    }

    /// Whether `package` is an unpublished member that only other members' tests depend on.
    pub(super) fn is_for_tests(&self, package: &Package) -> bool {
        let others = self.metadata.packages.iter().filter(|other| other.name != package.name);
        let edges = others.flat_map(|it| &it.dependencies);
        let mut edges = edges.filter(|it| it.name == *package.name).peekable();
        package.publish.as_ref().is_some_and(Vec::is_empty)
            && edges.peek().is_some()
            && edges.all(|it| it.kind == DependencyKind::Development)
    }
}

/// What holds for the tests unless a configured command says otherwise.
#[derive(Clone, Debug)]
pub struct TestDefaults {
    /// Every member's tests run, since the workspace names no default members.
    pub workspace: bool,
    pub nextest: bool,
    /// For `cargo nextest run` if `nextest` is set, and otherwise for `cargo test`.
    pub test_args: Vec<String>,
}

impl TestDefaults {
    pub(super) fn new(metadata: &Metadata, settings: &MutantsToml) -> Result<Self> {
        // The metadata does not tell a root package that is named from one that is implied.
        let manifest = fs::read_to_string(metadata.workspace_root.join("Cargo.toml"))?;
        let manifest: toml::Table = manifest.parse()?;
        let named = manifest.get("workspace").and_then(|it| it.get("default-members"));
        Ok(Self {
            workspace: named.is_none(),
            nextest: settings.test_tool.as_deref() == Some("nextest"),
            test_args: settings.additional_cargo_test_args.clone(),
        })
    }
}

/// Adds the settings' features. A member's manifest chooses that member, as it does for Cargo.
fn completed(
    mut options: ProjectOptions,
    root: &Path,
    metadata: &Metadata,
    settings: &MutantsToml,
) -> ProjectOptions {
    options.features.extend_from_slice(&settings.features);
    options.all_features |= settings.all_features;
    options.no_default_features |= settings.no_default_features;
    let manifest = options.manifest_path.as_ref().map(|path| normalised(&root.join(path)));
    if let Some(manifest) = manifest.filter(|_| options.packages.is_empty())
        && manifest != metadata.workspace_root.join("Cargo.toml")
    {
        let member = metadata.packages.iter().find(|it| it.manifest_path == manifest);
        options.packages.extend(member.map(|member| member.name.to_string()));
    }
    options
}

/// The options as arguments of `cargo test`, with those that the settings add.
fn cargo_args(
    options: &ProjectOptions,
    metadata: &Metadata,
    settings: &MutantsToml,
) -> Result<Vec<String>> {
    let tested = match &settings.test_package[..] {
        _ if settings.test_workspace => &[],
        [] => &options.packages[..],
        named => named,
    };
    let flags = [
        (settings.test_workspace || !tested.is_empty(), "--workspace"),
        (options.all_features, "--all-features"),
        (options.no_default_features, "--no-default-features"),
    ];
    let flags = flags.iter().filter(|(given, _)| *given).map(|(_, flag)| flag.to_string());
    // `--package` would be ambiguous where a dependency has a member's name.
    let tested = members(metadata, tested)?;
    let others = metadata.packages.iter().filter(|it| !tested.iter().any(|t| t.id == it.id));
    let packages = others.map(|package| format!("--exclude={}", package.name));
    let features = options.features.iter().flat_map(|list| list.split([' ', ',']));
    let features = features.filter(|it| !it.is_empty()).map(|it| format!("--features={it}"));
    // Sorted, so that runs whose options differ only in order can be resumed and merged.
    let args = flags.chain(packages.chain(features).collect::<BTreeSet<_>>());
    let profile = settings.profile.iter().map(|name| format!("--profile={name}"));
    Ok(args.chain(profile).chain(settings.additional_cargo_args.clone()).collect())
}

/// The members that these specifications name. With none, all of them.
pub fn members<'m>(metadata: &'m Metadata, specs: &[String]) -> Result<Vec<&'m Package>> {
    let all = || metadata.packages.iter();
    if let Some(spec) = specs.iter().find(|spec| !all().any(|package| names(spec, package))) {
        bail!(no_such("package", spec, &Vec::from_iter(all().map(|it| it.name.as_str()))));
    }
    Ok(all().filter(|it| specs.is_empty() || specs.iter().any(|spec| names(spec, it))).collect())
}

/// Whether `spec` is the package's id, its name with or without a version, or a glob of its name.
fn names(spec: &str, package: &Package) -> bool {
    let (name, version) = spec.split_once(['@', ':']).unzip();
    let has_version = |start| format!("{}.", package.version).starts_with(&format!("{start}."));
    let glob = globset::Glob::new(name.unwrap_or(spec));
    spec == package.id.repr
        || glob.is_ok_and(|glob| glob.compile_matcher().is_match(package.name.as_str()))
            && version.is_none_or(has_version)
}

/// Asks only for the members' metadata, which needs no network and writes no lock file.
fn ask_cargo(manifest: &Path) -> Result<Metadata> {
    let mut command = MetadataCommand::new();
    command.current_dir(manifest.parent().unwrap_or(manifest)).manifest_path(manifest).no_deps();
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
