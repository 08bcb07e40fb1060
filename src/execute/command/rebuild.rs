//! What to do when the suite does not build with no mutant in a private tree. A kept cache may be
//! damaged, or may count on a file that an earlier build wrote to the tree and a reset took away.

/// What is done before a pass, beyond undoing the last one's leftovers. Cheapest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remedy {
    #[default]
    None,
    RerunBuildScripts,
    DropCaches,
}

#[derive(Default)]
pub struct Rebuilds {
    /// The remedy that every pass gets.
    pub usual: Remedy,
    /// Whether a control that followed another pass has built, or failed despite every remedy.
    pub is_settled: bool,
    /// The caches have just been dropped for the last control.
    just_dropped: bool,
}

impl Rebuilds {
    /// What is left to try on a control that did not build.
    pub fn to_try(&self) -> Vec<Remedy> {
        let remedies = [Remedy::RerunBuildScripts, Remedy::DropCaches];
        remedies.into_iter().filter(|remedy| *remedy > self.usual).collect()
    }

    /// Records the remedy that made a control build, if any did. Damage to a cache is taken for an
    /// accident unless it comes twice in a row.
    pub fn learn(&mut self, cure: Option<Remedy>, after_a_pass: bool) {
        let dropped = cure == Some(Remedy::DropCaches);
        let is_accident = dropped && !std::mem::replace(&mut self.just_dropped, dropped);
        if let Some(cure) = cure.filter(|_| !is_accident) {
            (self.usual, self.just_dropped) = (cure, false);
        }
        self.is_settled = after_a_pass && !is_accident;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn caches_are_dropped_for_every_pass_only_if_two_controls_in_a_row_need_that() {
        let usual_after = |cures: &[Remedy]| {
            let mut rebuilds = Rebuilds::default();
            cures.iter().for_each(|cure| rebuilds.learn(Some(*cure), true));
            rebuilds.usual
        };
        let (none, drop) = (Remedy::None, Remedy::DropCaches);
        assert_eq!(usual_after(&[drop, none, drop]), none);
        assert_eq!(usual_after(&[drop, drop]), drop);
        assert_eq!(usual_after(&[Remedy::RerunBuildScripts]), Remedy::RerunBuildScripts);
    }
}
