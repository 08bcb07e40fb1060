//! Whether a command means named mutants, generated ones or both. `list` and `score` must agree.

use crate::config::MutantKinds;

#[derive(Clone, Copy)]
pub struct Kinds {
    pub named: bool,
    pub generated: bool,
}

impl Kinds {
    /// The kinds given by flags. Failing that, those `set` in the config, and then those that the
    /// project has.
    pub fn or_default(self, set: Option<MutantKinds>, has_named: bool, has_project: bool) -> Self {
        let (named, generated) = match set {
            _ if self.named || self.generated => return self,
            Some(MutantKinds::Both) => (has_named, true),
            Some(MutantKinds::Named) => (true, false),
            Some(MutantKinds::Generated) => (false, true),
            None => (has_named || !has_project, !has_named && has_project),
        };
        Self { named, generated }
    }
}
