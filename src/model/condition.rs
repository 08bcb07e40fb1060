//! The conditions that a pass can be made under to bring a flake out, and the causes they stand for.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::no_such;

/// A value for a time zone, a locale or a date, which makes each pass choose one by its seed.
pub const VARIED: &str = "varied";
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const MOST_REPEATS: u32 = 100;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Condition {
    Pause,
    Cpus,
    Load,
    Order,
    Repeat,
    Timezone,
    Locale,
    Date,
    Seed,
}

/// Why a test is flaky.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum FlakeCause {
    Timing,
    Order,
    Repeat,
    Environment,
    Random,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    /// One test after another, as the runner lists them.
    Declared,
    Reversed,
    Shuffled,
}

/// Conditions with their values, as a profile writes them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ConditionSet(BTreeMap<Condition, String>);

impl Condition {
    pub const ALL: [Self; 9] = [
        Self::Pause,
        Self::Cpus,
        Self::Load,
        Self::Order,
        Self::Repeat,
        Self::Timezone,
        Self::Locale,
        Self::Date,
        Self::Seed,
    ];

    pub fn key(self) -> &'static str {
        match self {
            Self::Pause => "pause",
            Self::Cpus => "cpus",
            Self::Load => "load",
            Self::Order => "order",
            Self::Repeat => "repeat",
            Self::Timezone => "timezone",
            Self::Locale => "locale",
            Self::Date => "date",
            Self::Seed => "seed",
        }
    }

    pub fn cause(self) -> FlakeCause {
        match self {
            Self::Pause | Self::Cpus | Self::Load => FlakeCause::Timing,
            Self::Order => FlakeCause::Order,
            Self::Repeat => FlakeCause::Repeat,
            Self::Timezone | Self::Locale | Self::Date => FlakeCause::Environment,
            Self::Seed => FlakeCause::Random,
        }
    }

    /// Checks a value that a user wrote, and gives its usual spelling.
    pub fn read(self, text: &str) -> Result<String> {
        let text = text.trim();
        match self {
            Self::Timezone | Self::Locale | Self::Date if text == VARIED => {}
            Self::Pause => {
                let pause = humantime::parse_duration(text).ok();
                let pause = pause.filter(|it| it.as_millis() >= 1 && *it <= LONGEST_PAUSE);
                let why = || format!("`{text}` is not a pause. Give one from 1ms to 1s");
                return Ok(format!("{}ms", pause.with_context(why)?.as_millis()));
            }
            Self::Cpus | Self::Load => bail!("{0} has a flag of its own: --{0}", self.key()),
            Self::Order => drop(text.parse::<Order>()?),
            Self::Repeat => ensure!(
                text.parse().is_ok_and(|times| (2..=MOST_REPEATS).contains(&times)),
                "`{text}` is not a number of times from 2 to {MOST_REPEATS}"
            ),
            Self::Timezone => {
                let why = || format!("this machine has no time zone `{text}`");
                let zone = TimeZone::get(text).ok().with_context(why)?;
                return Ok(zone.iana_name().unwrap_or(text).to_owned());
            }
            Self::Locale => ensure!(
                !text.is_empty()
                    && text.chars().all(|c| c.is_ascii_alphanumeric() || "_.-@".contains(c)),
                "`{text}` is not the name of a locale, such as tr_TR.UTF-8"
            ),
            Self::Date => {
                let in_utc =
                    || text.parse::<civil::DateTime>().ok()?.to_zoned_datetime(TimeZone::UTC).ok();
                let time = text.parse::<Timestamp>().ok().or_else(|| Some(in_utc()?.timestamp()));
                let why = || format!("`{text}` is not a date, such as 2028-02-29T23:59:00Z");
                return Ok(time.with_context(why)?.to_string());
            }
            Self::Seed => ensure!(text.parse::<u64>().is_ok(), "`{text}` is not a whole number"),
        }
        Ok(text.to_owned())
    }

    /// Reads `KEY=VALUE`.
    pub fn read_assignment(text: &str) -> Result<(Self, String)> {
        let (key, value) = text.split_once('=').context("write KEY=VALUE, such as pause=100ms")?;
        let found = Self::ALL.into_iter().find(|condition| condition.key() == key.trim());
        let unknown = || anyhow!(no_such("condition", key, &Self::ALL.map(Self::key)));
        let condition = found.ok_or_else(unknown)?;
        Ok((condition, condition.read(value)?))
    }
}

impl fmt::Display for FlakeCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Timing => "timing",
            Self::Order => "order",
            Self::Repeat => "repeat",
            Self::Environment => "environment",
            Self::Random => "random",
            Self::Unknown => "unknown",
        })
    }
}

impl Order {
    pub const ALL: [Self; 3] = [Self::Declared, Self::Reversed, Self::Shuffled];

    fn word(self) -> &'static str {
        match self {
            Self::Declared => "declared",
            Self::Reversed => "reversed",
            Self::Shuffled => "shuffled",
        }
    }
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.word())
    }
}

impl FromStr for Order {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|order| order.word() == text);
        found.ok_or_else(|| anyhow!(no_such("order", text, &Self::ALL.map(Self::word))))
    }
}

impl ConditionSet {
    pub const NONE: Self = Self(BTreeMap::new());

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Condition, &str)> {
        self.0.iter().map(|(condition, value)| (*condition, value.as_str()))
    }

    pub fn has(&self, condition: Condition) -> bool {
        self.0.contains_key(&condition)
    }

    pub fn get<T: FromStr>(&self, condition: Condition) -> Option<T> {
        self.0.get(&condition)?.parse().ok()
    }

    pub fn pause(&self) -> Option<Duration> {
        self.get::<humantime::Duration>(Condition::Pause).map(Into::into)
    }

    pub fn order(&self) -> Option<Order> {
        self.get(Condition::Order)
    }

    #[must_use]
    pub fn with(&self, condition: Condition, value: impl ToString) -> Self {
        self.iter().chain([(condition, &*value.to_string())]).collect()
    }

    #[must_use]
    pub fn without(&self, unwanted: Condition) -> Self {
        self.only(|condition| condition != unwanted)
    }

    #[must_use]
    pub fn only(&self, is_wanted: impl Fn(Condition) -> bool) -> Self {
        self.iter().filter(|(condition, _)| is_wanted(*condition)).collect()
    }

    /// The union of two sets. Where both have a condition, the value of `other` wins.
    #[must_use]
    pub fn and(&self, other: &Self) -> Self {
        self.iter().chain(other.iter()).collect()
    }
}

impl<Value: ToString> FromIterator<(Condition, Value)> for ConditionSet {
    fn from_iter<All: IntoIterator<Item = (Condition, Value)>>(all: All) -> Self {
        Self(all.into_iter().map(|(condition, value)| (condition, value.to_string())).collect())
    }
}

/// `pause=100ms order=shuffled`.
impl fmt::Display for ConditionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = self.iter().map(|(condition, value)| format!("{}={value}", condition.key()));
        f.pad(&Vec::from_iter(each).join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_get_their_usual_spelling() {
        let read = |text| Condition::read_assignment(text).unwrap().1;
        assert_eq!(read("pause=1s"), "1000ms");
        assert_eq!(read("date = 2028-02-29"), "2028-02-29T00:00:00Z");
        assert_eq!(read("date=2028-03-01T01:00:00+02:00"), "2028-02-29T23:00:00Z");
        assert_eq!(read("locale=varied"), "varied");
    }

    #[test]
    fn a_wrong_value_says_what_is_right() {
        for (text, expected) in [
            ("pause", "KEY=VALUE"),
            ("pause=2s", "from 1ms to 1s"),
            ("puase=1ms", "Did you mean `pause`?"),
            ("order=shuffle", "Did you mean `shuffled`?"),
            ("repeat=1", "from 2 to 100"),
            ("timezone=Mars/Olympus", "no time zone"),
            ("date=2027-02-29", "not a date"),
            ("seed=-1", "whole number"),
            ("load=2", "--load"),
        ] {
            let error = Condition::read_assignment(text).unwrap_err().to_string();
            assert!(error.contains(expected), "{text}: {error}");
        }
    }
}
