//! The command that makes one run of a rate again.

use crate::archive::event::Start;
use crate::summary::argv;

/// `None` for a run that truekill did not make.
pub fn replay_command(start: &Start, profile: &str, seed: u64) -> Option<String> {
    let settings = &start.settings;
    let find = |name: &str| settings.profiles.iter().find(|profile| profile.name == name);
    let profile = find(profile).filter(|_| !start.imported)?;
    let mut configured = &profile.name;
    while let Some(base) = find(configured).and_then(|profile| profile.base.as_ref()) {
        if base == configured {
            break;
        }
        configured = base;
    }

    let mut words: Vec<String> = vec!["truekill".into(), "rate".into()];
    let mut option = |flag: &str, value: &dyn ToString| {
        words.extend([flag.to_owned(), value.to_string()]);
    };
    option("--replay", &seed);
    option("--profile", configured);
    if argv::has(start, "--load") {
        option("--load", &profile.load);
    }
    for flag in ["--cpus", "--format", "--timeout", "--memory", "--mutants-dir", "--target"] {
        if let Some(value) = argv::value(start, flag) {
            option(flag, &value);
        }
    }
    if let Some(revision) = &profile.revision {
        option("--against", revision);
    }
    if let Some(plan) = &settings.rate {
        plan.tests.iter().for_each(|test| option("--test", test));
        plan.mutant.iter().for_each(|mutant| option("--mutant", mutant));
        words.extend(plan.shuffle.then(|| "--shuffle".to_owned()));
    }
    words.extend(argv::has(start, "--allow-dirty").then(|| "--allow-dirty".to_owned()));
    Some(shell_words::join(words.iter().chain(argv::split(start).1)))
}
