//! The command line. One file per command: arguments to settings, outcome to exit code.

mod archives;
mod checkout;
mod chosen_tests;
mod destination;
mod exit;
mod forecast;
mod generated;
mod judging;
mod kinds;
mod live;
mod output;
mod sink;
mod suite;

mod check;
mod clean;
mod compare;
mod completions;
mod hunt;
mod import;
mod init;
mod list;
mod man;
mod merge;
mod new;
mod probe;
mod prove;
mod rate;
mod recover;
mod rehearse;
mod report;
mod schema;
mod score;
mod show;
mod signoff;
mod slice;
mod status;
mod survivors;
mod timings;
mod verify;

use std::process::ExitCode;

use clap::Parser;

use crate::model::Refusal;
use crate::process::Interrupted;
use exit::Status;

const AFTER_HELP: &str = "Examples:
  truekill rate        # how often does the suite fail with nothing changed?
  truekill hunt        # which tests can be made to fail, and why?
  truekill new off-by-one src/limit.py --find 'size > MAX' --replace 'size >= MAX'
  truekill score       # does a test notice? Most projects need no `new`

Exit codes:
  0  Everything was measured, and is as expected
  1  Refused, or a usage or config error
  2  A finding, such as a survivor or a red run
  3  No finding, but something got no verdict";

/// Mutation testing and flake rates, with verdicts that stay true on a flaky, loaded machine.
#[derive(Debug, Parser)]
#[command(name = "truekill", version, after_help = AFTER_HELP)]
enum Command {
    Score(score::Args),
    /// Score, and show the suite's output
    #[command(after_help = "Example:\n  truekill run off-by-one")]
    Run(score::Args),
    Rate(rate::Args),
    Hunt(hunt::Args),
    Prove(prove::Args),
    New(new::Args),
    List(list::Args),
    Show(show::Args),
    Check(check::Args),
    Init(init::Args),
    Status(status::Args),
    Recover(recover::Args),
    Probe(probe::Args),
    Report(report::Args),
    Compare(compare::Args),
    Verify(verify::Args),
    Merge(merge::Args),
    Import(import::Args),
    Slice(slice::Args),
    Signoff(signoff::Args),
    Rehearse(rehearse::Args),
    Clean(clean::Args),
    Schema(schema::Args),
    Completions(completions::Args),
    Man(man::Args),
}

impl Command {
    fn run(self) -> anyhow::Result<Status> {
        match self {
            Self::Score(args) => score::run(args, false),
            Self::Run(args) => score::run(args, true),
            Self::Rate(args) => rate::run(args),
            Self::Hunt(args) => hunt::run(args),
            Self::Prove(args) => prove::run(args),
            Self::New(args) => new::run(args),
            Self::List(args) => list::run(args),
            Self::Show(args) => show::run(args),
            Self::Check(args) => check::run(args),
            Self::Init(args) => init::run(args),
            Self::Status(args) => status::run(args),
            Self::Recover(args) => recover::run(args),
            Self::Probe(args) => probe::run(args),
            Self::Report(args) => report::run(args),
            Self::Compare(args) => compare::run(args),
            Self::Verify(args) => verify::run(args),
            Self::Merge(args) => merge::run(args),
            Self::Import(args) => import::run(args),
            Self::Slice(args) => slice::run(args),
            Self::Signoff(args) => signoff::run(args),
            Self::Rehearse(args) => rehearse::run(args),
            Self::Clean(args) => clean::run(args),
            Self::Schema(args) => schema::run(args),
            Self::Completions(args) => completions::run(args),
            Self::Man(args) => man::run(args),
        }
    }
}

pub fn main() -> ExitCode {
    if let Some(code) =
        crate::language::rust::cargo::helper_main().or_else(crate::workspace::helper_main)
    {
        return code;
    }
    let status = match Command::try_parse() {
        Ok(command) => command.run().unwrap_or_else(|error| failed(&error)),
        Err(error) => {
            let _ = error.print();
            if error.use_stderr() { Status::Refused } else { Status::Ok }
        }
    };
    ExitCode::from(status.code())
}

fn failed(error: &anyhow::Error) -> Status {
    if let Some(interrupted) = error.downcast_ref::<Interrupted>() {
        output::say(interrupted);
        return Status::Interrupted(interrupted.0);
    }
    match error.downcast_ref::<Refusal>() {
        Some(refusal) => output::say(refusal),
        None => output::say(format_args!("error: {error:#}")),
    }
    Status::Refused
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_command_has_an_example_that_it_accepts() {
        let mut commands = vec![Command::command()];
        while let Some(command) = commands.pop() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let examples = Vec::from_iter(help.lines().filter(|l| l.starts_with("  truekill ")));
            assert!(!examples.is_empty(), "{} has no example", command.get_name());
            for example in examples {
                let words = shell_words::split(example).unwrap().into_iter();
                let words = words.take_while(|word| !["|", ">", "&&"].contains(&word.as_str()));
                Command::try_parse_from(words).unwrap_or_else(|error| panic!("{example}: {error}"));
            }
            commands.extend(command.get_subcommands().cloned());
        }
    }
}
