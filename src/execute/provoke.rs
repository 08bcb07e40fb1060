//! What a profile's conditions come to in one pass: its seed, its variables and its pauses.

use std::ffi::CString;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::archive::event::ProfileRecord;
use crate::model::{Condition, ConditionSet, Order, VARIED, derive_seed};
use crate::process::{self, Pauses, Variable};
use crate::runner::Abilities;

/// Zones far east and far west, so that one has another date than UTC at any hour; one whose offset
/// is no whole hour; and one with summer time in each hemisphere.
const ZONES: [&str; 5] = [
    "Pacific/Kiritimati",
    "Pacific/Pago_Pago",
    "Asia/Kathmandu",
    "America/Los_Angeles",
    "Australia/Lord_Howe",
];
/// Locales with a different capital `i`, a decimal comma, other digits, and no Unicode.
const LOCALES: [&str; 4] = ["tr_TR.UTF-8", "de_DE.UTF-8", "ar_EG.UTF-8", "C"];
/// Dates in a leap year: its extra day, its last seconds, the end of a long month before a short
/// one, and its first night.
const DATES: [&str; 4] = ["02-29T12:00:00", "12-31T23:59:58", "03-31T12:00:00", "01-01T00:30:00"];
/// Variables that seed a language's hash tables.
const HASH_SEEDS: [&str; 2] = ["PYTHONHASHSEED", "PERL_HASH_SEED"];

/// The values that `varied` stands for, as far as this machine and runner have them.
pub fn choices(condition: Condition, able: Abilities) -> Vec<String> {
    let each = |all: &[&str], fits: &dyn Fn(&str) -> bool| {
        all.iter().filter(|it| fits(it)).map(|&it| it.to_owned()).collect()
    };
    match condition {
        Condition::Timezone => each(&ZONES, &|zone| TimeZone::get(zone).is_ok()),
        Condition::Locale => each(&LOCALES, &|name| able.any_locale || is_installed(name)),
        Condition::Date => {
            let year = Timestamp::now().to_zoned_datetime(TimeZone::UTC).year() / 4 * 4 + 4;
            DATES.iter().map(|day| format!("{year}-{day}Z")).collect()
        }
        _ => Vec::new(),
    }
}

fn is_installed(locale: &str) -> bool {
    let Ok(name) = CString::new(locale) else { return false };
    // SAFETY: the name is a C string, and the locale is freed only if it was made.
    unsafe {
        let made = libc::newlocale(libc::LC_ALL_MASK, name.as_ptr(), std::ptr::null_mut());
        (!made.is_null()).then(|| libc::freelocale(made)).is_some()
    }
}

/// Whether a pass by a command with these abilities really gets the condition.
pub fn can_give(condition: Condition, value: &str, able: Abilities) -> bool {
    match condition {
        Condition::Pause => process::can_pause(),
        Condition::Cpus => cfg!(target_os = "linux"),
        Condition::Load | Condition::Seed => true,
        Condition::Order => value.parse().is_ok_and(|order| match order {
            Order::Declared => able.declared,
            Order::Reversed => able.reverse,
            Order::Shuffled => able.shuffle,
        }),
        Condition::Repeat => able.repeat,
        Condition::Date => able.date,
        Condition::Timezone => value != VARIED || !choices(condition, able).is_empty(),
        Condition::Locale => value == VARIED || able.any_locale || is_installed(value),
    }
}

/// A warning for each profile with conditions that `what` cannot be given.
pub fn not_tried(profiles: &[ProfileRecord], able: Abilities, what: &str) -> Vec<String> {
    let warning = |profile: &ProfileRecord| {
        let left_out = profile.conditions.iter().filter(|(it, value)| !can_give(*it, value, able));
        let (left_out, name) = (ConditionSet::from_iter(left_out), &profile.name);
        (!left_out.is_empty())
            .then(|| format!("not tried in profile {name}: {what} cannot be given {left_out}"))
    };
    profiles.iter().filter_map(warning).collect()
}

/// The conditions of one pass.
pub struct Provocation<'a> {
    profile: &'a ProfileRecord,
    /// The pass's own seed, unless the profile fixes one.
    pub seed: u64,
    /// The profile's conditions that can be given, each with one value.
    pub conditions: ConditionSet,
}

impl<'a> Provocation<'a> {
    pub fn new(profile: &'a ProfileRecord, seed: u64, able: Abilities) -> Self {
        let seed = profile.conditions.get(Condition::Seed).unwrap_or(seed);
        let chosen = |(condition, value): (Condition, &str)| {
            let mut random = fastrand::Rng::with_seed(derive_seed(seed, &[condition as u64]));
            let varied = (value == VARIED).then(|| random.choice(choices(condition, able)));
            Some((condition, varied.unwrap_or_else(|| Some(value.to_owned()))?))
        };
        let given = profile.conditions.iter().filter(|(it, value)| can_give(*it, value, able));
        Self { profile, seed, conditions: given.filter_map(chosen).collect() }
    }

    /// The pass's variables, including the profile's. A hash seed that the user has set stays.
    pub fn variables(&self) -> Vec<Variable> {
        let set = |name: &str, value: String| -> Variable { (name.into(), Some(value.into())) };
        let is_free = |name: &&str| std::env::var_os(name).is_none_or(|value| value == "random");
        let hash_seed = (self.seed % (1 << 32)).to_string();
        let hash_seeds = HASH_SEEDS.into_iter().filter(is_free);
        let mut all = Vec::from_iter(hash_seeds.map(|name| set(name, hash_seed.clone())));
        all.extend(self.profile.env.iter().map(|(name, value)| set(name, value.clone())));
        for (condition, name) in [(Condition::Timezone, "TZ"), (Condition::Locale, "LC_ALL")] {
            all.extend(self.conditions.get(condition).map(|value| set(name, value)));
        }
        all.push(set("TRUEKILL_SEED", self.seed.to_string()));
        all
    }

    pub fn pauses(&self) -> Option<Pauses> {
        self.conditions.pause().map(|longest| Pauses { longest, seed: self.seed })
    }
}
