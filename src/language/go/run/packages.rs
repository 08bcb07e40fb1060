//! Which packages the test command builds, and whose tests can see which code.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::tool::Package;
use crate::mutant::generated::Plan;

/// Paths are from the root, unless said otherwise.
pub struct Packages {
    /// The packages to build, each with its folder as commands find it.
    pub wanted: Vec<(String, PathBuf)>,
    /// The wanted packages that have tests.
    pub tested: Vec<Tested>,
    folders: HashMap<String, PathBuf>,
    built: HashSet<PathBuf>,
}

pub struct Tested {
    pub import_path: String,
    /// The package's folder, at the path where commands find it.
    pub dir: PathBuf,
    pub test_files: Vec<PathBuf>,
    /// The folders of the packages that its test binary holds.
    imported: HashSet<PathBuf>,
    /// The tests can start programs, so they may build and run any other package.
    pub starts_programs: bool,
}

impl Packages {
    /// Leaves out the packages that have nothing to do with the plan's mutants.
    pub fn new(listed: &[Package], root: &Path, plan: &Plan) -> Self {
        let folder = |package: &Package| package.dir.strip_prefix(root).ok().map(PathBuf::from);
        let files = |package: &Package, lists: [&Vec<PathBuf>; 2]| {
            Vec::from_iter(
                lists.into_iter().flatten().filter_map(|it| Some(folder(package)?.join(it))),
            )
        };
        let folders = listed.iter().filter_map(|it| Some((it.import_path.clone(), folder(it)?)));
        let folders: HashMap<_, _> = folders.collect();
        let by_path: HashMap<_, _> = listed.iter().map(|it| (&it.import_path, it)).collect();
        let named = || listed.iter().filter(|it| !it.r#match.is_empty() && it.for_test.is_empty());
        let tested = named().filter_map(|package| {
            let deps = &by_path.get(&format!("{}.test", package.import_path))?.deps;
            Some(Tested {
                import_path: package.import_path.clone(),
                dir: package.dir.clone(),
                test_files: files(package, [&package.test_go_files, &package.x_test_go_files]),
                imported: deps.iter().filter_map(|it| folders.get(it)).cloned().collect(),
                starts_programs: deps.iter().any(|it| it == "os/exec"),
            })
        });
        let mutated: HashSet<&Path> =
            plan.mutants.iter().filter_map(|it| plan.files[it.file].path.parent()).collect();
        let (mut tested, others): (Vec<_>, Vec<_>) = tested.partition(|it: &Tested| {
            it.starts_programs || it.imported.iter().any(|folder| mutated.contains(&**folder))
        });
        // Code that no test imports is uncovered, which is not the same as having no tests at all.
        tested.extend(others.into_iter().take(usize::from(tested.is_empty())));
        let is_wanted = |package: &&Package| {
            folder(package)
                .is_none_or(|it| mutated.contains(&*it) && package.test_go_files.is_empty())
                || tested.iter().any(|it| it.import_path == package.import_path)
        };
        let wanted = named().filter(is_wanted).map(|it| (it.import_path.clone(), it.dir.clone()));
        let built = listed.iter().flat_map(|it| files(it, [&it.go_files, &it.cgo_files])).collect();
        Self { wanted: wanted.collect(), tested, folders, built }
    }

    pub fn builds(&self, file: &Path) -> bool {
        self.built.contains(file)
    }

    pub fn folder_of(&self, import_path: &str) -> Option<&Path> {
        self.folders.get(import_path).map(PathBuf::as_path)
    }
}

impl Tested {
    pub fn imports(&self, file: &Path) -> bool {
        file.parent().is_some_and(|folder| self.imported.contains(folder))
    }
}
