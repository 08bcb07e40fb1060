//! What a project has told Stryker: the files to mutate, and the comments that disable mutants.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;
use serde::Deserialize;

use crate::language::syntax::{SyntaxFile, descendants};
use crate::model::text_file::read_limited;
use crate::mutant::generated::{BOM, ProjectFilter};

const CONFIGS: [&str; 4] =
    ["stryker.conf.json", "stryker.config.json", ".stryker.conf.json", ".stryker.config.json"];

static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^/[/*]\s*Stryker (disable|restore)( next-line)? ([a-zA-Z, ]+)")
        .expect("it is valid")
});
/// `+(a|b)` and `@(a|b)`, or a range of lines after a file.
static GLOB_EXTRAS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([+@?])\(([^()]*)\)|:[0-9:]+-[0-9:]+$").expect("it is valid"));

/// The `mutate` globs of the JSON config in `folder`. A range of lines chooses its whole file.
pub fn filter(root: &Path, folder: &Path, warnings: &mut Vec<String>) -> Result<ProjectFilter> {
    #[derive(Deserialize)]
    struct Config {
        #[serde(default)]
        mutate: Vec<String>,
    }
    let mut filter = ProjectFilter { folder: folder.into(), ..ProjectFilter::default() };
    let Some(name) = CONFIGS.into_iter().find(|it| root.join(folder).join(it).is_file()) else {
        return Ok(filter);
    };
    let path = folder.join(name);
    let bytes = read_limited(&root.join(&path), &path, 1)?;
    let config: Config =
        serde_json::from_str(String::from_utf8_lossy(&bytes).trim_start_matches(BOM))
            .with_context(|| format!("cannot read {}", path.display()))?;
    let (mut files, mut exclude) = (Vec::new(), Vec::new());
    for typed in &config.mutate {
        let (list, glob) = match typed.strip_prefix('!') {
            Some(glob) => (&mut exclude, glob),
            None => (&mut files, typed.as_str()),
        };
        let glob = GLOB_EXTRAS.replace_all(glob, |found: &regex::Captures| match found.get(2) {
            Some(choices) if &found[1] == "?" => {
                format!("{{{},*}}", choices.as_str().replace('|', ","))
            }
            Some(choices) => format!("{{{}}}", choices.as_str().replace('|', ",")),
            None => String::new(),
        });
        if glob.contains("!(") {
            warnings.push(format!(
                "`mutate` in {name} is ignored, since the !( of `{typed}` is not supported"
            ));
            return Ok(filter);
        }
        // To Stryker, a glob with no slash means only the folder of its config.
        list.push(format!("./{glob}"));
    }
    (filter.source, filter.files, filter.exclude) = (name, files, exclude);
    Ok(filter)
}

struct Rule {
    range: Range<usize>,
    /// In lower case.
    mutators: Vec<String>,
    disables: bool,
}

/// A file's `// Stryker disable` and `// Stryker restore` comments.
pub struct Comments(Vec<Rule>);

impl Comments {
    pub fn of(file: &SyntaxFile) -> Self {
        let root = Some(file.root()).filter(|_| file.text.contains("Stryker "));
        let comments = root.into_iter().flat_map(descendants).filter(|it| it.kind() == "comment");
        let rules = comments.filter_map(|comment| {
            let found = COMMENT.captures(file.text_of(comment))?;
            let line_end =
                |from: usize| file.text[from..].find('\n').map_or(file.text.len(), |it| from + it);
            let mut next = comment;
            while let Some(sibling) = next.next_sibling().filter(|_| next.kind() == "comment") {
                next = sibling;
            }
            let end = if found.get(2).is_some() { line_end(next.start_byte()) } else { usize::MAX };
            let mutators = found[3].split(',').map(|name| name.trim().to_lowercase()).collect();
            Some(Rule {
                range: comment.end_byte()..end,
                mutators,
                disables: &found[1] == "disable",
            })
        });
        Self(rules.collect())
    }

    pub fn disable(&self, mutator: &str, at: usize) -> bool {
        let names = |rule: &Rule| {
            rule.mutators.iter().any(|it| it == "all" || it.eq_ignore_ascii_case(mutator))
        };
        self.0
            .iter()
            .rfind(|rule| rule.range.contains(&at) && names(rule))
            .is_some_and(|it| it.disables)
    }
}
