//! A test command that is `go test`, and so can be followed by builds of our own.

use std::path::PathBuf;

use crate::runner::TestCommand;

/// The flags that take a value: of the build, of the tests, and those that only write reports.
const BUILD_VALUES: [&str; 12] = [
    "asmflags",
    "buildmode",
    "compiler",
    "gccgoflags",
    "gcflags",
    "ldflags",
    "mod",
    "modfile",
    "p",
    "pgo",
    "tags",
    "toolexec",
];
const TEST_VALUES: [&str; 7] = ["count", "cpu", "parallel", "run", "shuffle", "skip", "timeout"];
const REPORT_VALUES: [&str; 10] = [
    "blockprofile",
    "covermode",
    "coverpkg",
    "coverprofile",
    "cpuprofile",
    "memprofile",
    "mutexprofile",
    "outputdir",
    "trace",
    "vet",
];
const BUILD_SWITCHES: [&str; 6] = ["asan", "buildvcs", "modcacherw", "msan", "race", "trimpath"];
const TEST_SWITCHES: [&str; 4] = ["benchmem", "failfast", "fullpath", "short"];
const REPORT_SWITCHES: [&str; 6] = ["a", "cover", "json", "v", "work", "x"];
/// With these, the command does more than run tests, or needs what we use ourselves.
const NOT_FOLLOWED: [&str; 9] = ["C", "bench", "c", "exec", "fuzz", "list", "n", "o", "overlay"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GoTest {
    /// The folder where `go test` runs, relative to where the command starts.
    pub folder: PathBuf,
    pub env: Vec<(String, String)>,
    pub program: String,
    /// One word per flag: `-name` or `-name=value`.
    pub build_flags: Vec<String>,
    pub packages: Vec<String>,
    /// These arguments follow the packages, since some may be the tests' own flags.
    pub test_args: Vec<String>,
}

impl GoTest {
    /// `None` unless the command does nothing but `go test`. It may first enter a folder and set
    /// variables. `more` are further arguments.
    pub fn of(command: &TestCommand, more: &[String]) -> Option<Self> {
        if let TestCommand::Shell(line) = command
            && let Some((first, rest)) = line.split_once("&&")
        {
            let first = TestCommand::Shell(first.into()).literal_words()?;
            let [cd, folder] = &first[..] else { return None };
            let rest = Self::of(&TestCommand::Shell(rest.into()), more).filter(|_| cd == "cd")?;
            return Some(Self { folder: PathBuf::from(folder).join(&rest.folder), ..rest });
        }
        let words = command.literal_words()?;
        let mut words = words.iter().chain(more).skip_while(|word| *word == "env").peekable();
        let mut test = Self::default();
        while let Some((name, value)) = words.peek().and_then(|word| word.split_once('=')) {
            test.env.push((name.into(), value.into()));
            words.next();
        }
        test.program = words.next().filter(|it| it.rsplit('/').next() == Some("go"))?.clone();
        words.next().filter(|word| *word == "test")?;
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix("--").or(word.strip_prefix('-')) else {
                test.packages.push(word.clone());
                continue;
            };
            let flag = flag.trim_start_matches("test.");
            let (name, value) =
                flag.split_once('=').map_or((flag, None), |(it, value)| (it, Some(value)));
            let is_among = |lists: &[&[&str]]| lists.iter().any(|list| list.contains(&name));
            let takes_value =
                value.is_none() && is_among(&[&BUILD_VALUES, &TEST_VALUES, &REPORT_VALUES]);
            let whole =
                if takes_value { format!("-{name}={}", words.next()?) } else { format!("-{flag}") };
            // Tests are chosen by their names, and `-run` may also choose among subtests.
            if is_among(&[&NOT_FOLLOWED]) || (name == "run" && whole.contains('/')) {
                return None;
            } else if is_among(&[&BUILD_VALUES, &BUILD_SWITCHES]) {
                test.build_flags.push(whole);
            } else if is_among(&[&TEST_VALUES, &TEST_SWITCHES]) {
                test.test_args.push(whole);
            } else if name == "args" {
                test.test_args.extend([word].into_iter().chain(&mut words).cloned());
            } else if !is_among(&[&REPORT_VALUES, &REPORT_SWITCHES]) {
                // After a flag that it does not know, go takes no word for a package.
                test.test_args.push(word.clone());
                test.test_args.extend(words.next_if(|it| !it.starts_with('-')).cloned());
            }
        }
        (!test.packages.iter().any(|package| package.ends_with(".go"))).then_some(test)
    }

    /// The flags that the command gives the compiler for the project's own packages.
    pub fn compiler_flags(&self) -> &str {
        let given = self.build_flags.iter().rev().filter_map(|it| it.strip_prefix("-gcflags="));
        let mut general =
            given.map(|it| it.trim_start_matches("all=")).filter(|it| it.starts_with('-'));
        general.next().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_command_that_does_nothing_else_is_followed() {
        let read = |line: &str| {
            let it = GoTest::of(&TestCommand::Shell(line.into()), &[])?;
            let lists = [it.build_flags, it.packages, it.test_args].map(|list| list.join(" "));
            Some(format!("{}|{:?}|{}", it.folder.display(), it.env, lists.join("|")))
        };
        for (line, expected) in [
            ("go test -v -count=1 ./...", "|[]||./...|-count=1"),
            (
                "go test -tags a,b --race -coverprofile c.out . -short",
                "|[]|-tags=a,b -race|.|-short",
            ),
            ("cd svc && A=1 go test ./a ./b -db x {args}", r#"svc/|[("A", "1")]||./a ./b|-db x"#),
            ("go test -args -v y", "|[]|||-args -v y"),
        ] {
            assert_eq!(read(line).as_deref(), Some(expected), "{line}");
        }
        for other in
            ["make test", "go vet && go test", "go test $P", "go test -run A/b", "go test -exec x"]
        {
            assert_eq!(read(other), None, "{other}");
        }
    }
}
