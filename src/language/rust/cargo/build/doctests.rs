//! Giving names to the doctest binaries that the runner kept.
//!
//! rustdoc tells a runner no name. So the runner prints its record's name and fails, and rustdoc
//! shows that under the doctest's name. A doctest that passes all the same is `should_panic`.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};

use super::shim::{KEPT, Kind, Record};
use super::{Binary, Build, Builder, Harness, Suite};
use crate::model::TestId;
use crate::process::Supervisor;
use crate::runner::libtest::{ResultLine, output_header, result_line};

/// What rustdoc's output says of one doctest that was compiled alone.
#[derive(Debug, PartialEq, Eq)]
enum Seen {
    Kept { record: String },
    ShouldPanic,
    Compiled { failure: Option<String> },
    Ignored,
}

impl Builder {
    pub(super) fn add_doctests(
        &self,
        supervisor: &mut Supervisor,
        suite: &mut Suite,
        build: &Build,
        records: Vec<(String, Record)>,
    ) -> Result<()> {
        let mut found = Vec::new();
        let mut unnamed = HashMap::new();
        for (key, record) in records {
            let binary = self.binary(build, &record);
            match &record.kind {
                Kind::MergedDoctests(source) => {
                    self.split_merged(source, binary, &mut found, &mut suite.ignored);
                }
                _ => drop(unnamed.insert(key, binary)),
            }
        }
        let mut panicking = Vec::new();
        for (name, seen) in read(&build.report.doctest_output) {
            match seen {
                Seen::Kept { record } => found.extend(unnamed.remove(&record).map(|it| (name, it))),
                Seen::Compiled { failure } => found.push((name, compiled(failure))),
                Seen::ShouldPanic => panicking.push(name),
                Seen::Ignored => suite.ignored += 1,
            }
        }
        ensure!(
            panicking.len() == unnamed.len(),
            "cannot tell which doctest is which from rustdoc's output:\n{}\n{}",
            build.report.doctest_output,
            build.report.failure()
        );
        let panicking = match panicking.len() {
            0 | 1 => panicking.into_iter().zip(unnamed.into_values()).collect(),
            _ => self.name_in_turn(supervisor, &panicking)?,
        };
        let harness = Harness::Doctest { should_panic: true };
        found.extend(
            panicking
                .into_iter()
                .map(|(name, it)| (name, Binary { harness: harness.clone(), ..it })),
        );
        ensure!(
            !found.is_empty()
                || suite.ignored > 0
                || !build.report.stderr.contains("doctest failed"),
            "rustdoc failed:\n{}",
            build.report.failure()
        );

        found.sort_by(|a, b| a.0.cmp(&b.0));
        for (name, binary) in found {
            suite.add(Binary { tests: vec![TestId::named(&name)], ..binary });
        }
        Ok(())
    }

    /// Compiles these doctests again, one at a time, so that their order tells which is which.
    fn name_in_turn(
        &self,
        supervisor: &mut Supervisor,
        names: &[String],
    ) -> Result<Vec<(String, Binary)>> {
        // rustdoc splits filters at spaces, so only the line number can serve as one.
        let lines = names.iter().filter_map(|name| name.rsplit(' ').next()).map(String::from);
        let mut args: Vec<String> = lines.collect();
        args.push("--test-threads=1".into());
        args.extend(self.recipe.filters.iter().filter(|arg| arg.ends_with("-ignored")).cloned());
        let build = self.call(supervisor, &["--doc".into()], &args, &|_| false)?;

        let seen = read(&build.report.doctest_output);
        let named: HashSet<&String> = seen
            .iter()
            .filter_map(
                |(_, seen)| if let Seen::Kept { record } = seen { Some(record) } else { None },
            )
            .collect();
        let records = build.records()?;
        let records = records
            .iter()
            .filter(|(key, record)| matches!(record.kind, Kind::Doctest) && !named.contains(key));
        let in_order = seen.iter().filter(|(_, seen)| *seen == Seen::ShouldPanic);
        let found: Vec<_> = in_order
            .zip(records)
            .filter(|((name, _), _)| names.contains(name))
            .map(|((name, _), (_, record))| (name.clone(), self.binary(&build, record)))
            .collect();
        ensure!(
            found.len() == names.len(),
            "cannot keep the should_panic doctests:\n{}",
            build.report.failure()
        );
        Ok(found)
    }

    /// A merged binary runs the doctest whose number is in its environment. If its source is not
    /// as expected, it is run as rustdoc would, and counts as one test.
    fn split_merged(
        &self,
        source: &str,
        binary: Binary,
        found: &mut Vec<(String, Binary)>,
        ignored: &mut u64,
    ) {
        let with = |name: &str, value| {
            let mut binary = binary.clone();
            binary.env.push((name.into(), value));
            binary
        };
        let tests = merged_tests(source).filter(|_| !self.recipe.filters_tests());
        let Some(tests) = tests else {
            let package = binary.cwd.strip_prefix(&self.root).unwrap_or(&binary.cwd);
            let name = format!("doctests of {}", package.join("Cargo.toml").display());
            let program = binary.command.last().cloned();
            return found.push((name, with("RUSTDOC_DOCTEST_BIN_PATH", program)));
        };
        for (number, test) in tests.into_iter().enumerate() {
            if test.ignore {
                *ignored += 1;
            } else if test.no_run {
                found.push((test.name, compiled(None)));
            } else {
                let binary = with(MERGED_NUMBER, Some(number.to_string().into()));
                let harness = Harness::Doctest { should_panic: test.should_panic };
                found.push((test.name, Binary { harness, ..binary }));
            }
        }
    }
}

fn compiled(failure: Option<String>) -> Binary {
    Binary { harness: Harness::Compiled { failure }, ..Binary::doctest() }
}

/// The doctests in rustdoc's output, in the order of their results.
fn read(output: &str) -> Vec<(String, Seen)> {
    let mut seen = Vec::new();
    let mut lines = output.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some(name) = output_header(line) {
            let is_inside = |line: &&str| output_header(line).is_none() && *line != "failures:";
            let said: Vec<_> = std::iter::from_fn(|| lines.next_if(is_inside)).collect();
            seen.push((name.into(), failure(&said)));
        } else if let Some(ResultLine { name, only_compiled, result }) = result_line(line) {
            seen.extend(match (result, only_compiled) {
                ("ok", true) => Some((name.into(), Seen::Compiled { failure: None })),
                ("ok", false) => Some((name.into(), Seen::ShouldPanic)),
                _ => result.starts_with("ignored").then(|| (name.into(), Seen::Ignored)),
            });
        }
    }
    seen
}

/// Reads what rustdoc shows under a doctest that failed. The compiler's warnings come first.
fn failure(said: &[&str]) -> Seen {
    if let Some(record) = said.iter().rev().find_map(|line| line.strip_prefix(KEPT)) {
        return Seen::Kept { record: record.into() };
    }
    let error = said.iter().find(|line| line.starts_with("error"));
    let why = error.or_else(|| said.iter().rfind(|line| !line.is_empty()));
    Seen::Compiled { failure: Some(why.unwrap_or(&"it failed").to_string()) }
}

const MERGED_NUMBER: &str = "RUSTDOC_DOCTEST_RUN_NB_TEST";

#[derive(Debug, PartialEq, Eq)]
struct Merged {
    name: String,
    ignore: bool,
    no_run: bool,
    should_panic: bool,
}

/// Reads each `new_doctest(NAME, IGNORE, FILE, LINE, NO_RUN, SHOULD_PANIC,` of a merged runner.
fn merged_tests(source: &str) -> Option<Vec<Merged>> {
    // A later rustdoc checks for the panic in its runner, and no longer says so here.
    if !source.contains(MERGED_NUMBER) || source.contains("should_panic: bool") {
        return None;
    }
    let tests = source.split("::new_doctest(\n").skip(1).map(|rest| {
        let fields =
            syn::parse_str::<syn::ExprTuple>(&format!("({})", rest.lines().next()?)).ok()?;
        let literals = fields.elems.into_iter().map(|field| match field {
            syn::Expr::Lit(field) => Some(field.lit),
            _ => None,
        });
        use syn::Lit::{Bool, Str};
        match &literals.collect::<Option<Vec<_>>>()?[..] {
            [Str(name), Bool(ignore), _, _, Bool(no_run), Bool(should_panic)] => Some(Merged {
                name: name.value(),
                ignore: ignore.value,
                no_run: no_run.value,
                should_panic: should_panic.value,
            }),
            _ => None,
        }
    });
    tests.collect::<Option<Vec<_>>>().filter(|tests| !tests.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_doctest_is_told_apart() {
        let output = "\nrunning 5 tests\n\
            test a.rs - f (line 1) - compile fail ... ok\n\
            test a.rs - f (line 2) ... ok\n\
            test a.rs - f (line 3) ... ignored\n\
            test a.rs - f (line 4) ... FAILED\n\
            test a.rs - f (line 5) - compile ... FAILED\n\nfailures:\n\n\
            ---- a.rs - f (line 4) stdout ----\nwarning: old\n --> a.rs:5:1\n\n\
            Test executable failed (exit status: 101).\n\n\
            stdout:\ntruekill kept 77\n\n\n\
            ---- a.rs - f (line 5) stdout ----\nwarning: old\nerror[E0425]: no `g`\n --> a.rs:6:1\n";
        let expected = [
            (1, Seen::Compiled { failure: None }),
            (2, Seen::ShouldPanic),
            (3, Seen::Ignored),
            (4, Seen::Kept { record: "77".into() }),
            (5, Seen::Compiled { failure: Some("error[E0425]: no `g`".into()) }),
        ];
        assert_eq!(
            read(output),
            expected.map(|(line, it)| (format!("a.rs - f (line {line})"), it))
        );
    }

    #[test]
    fn a_merged_runner_of_another_shape_is_not_guessed_at() {
        let source = |fields| format!("{MERGED_NUMBER} T::new_doctest(\n{fields}\ntest::F");
        let known = merged_tests(&source(r#""a \"b\"", false, "a.rs", 4, false, true,"#));
        let name = "a \"b\"".into();
        assert_eq!(
            known.unwrap(),
            [Merged { name, ignore: false, no_run: false, should_panic: true }]
        );
        assert_eq!(merged_tests(&source(r#""a", false, "a.rs", 4, false,"#)), None);
    }
}
