//! The types of value in truekill's TOML files. Each is validated while it is deserialised, so that
//! its error has a line and column.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use regex::Regex;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};
use toml::Value;

use super::Load;
use super::toml_file::NO_BREAK_SPACE;
use crate::model::Condition;
use crate::process::parse_size;
use crate::runner::TestCommand;

const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);

/// Reads `90s`, `10m` or `1h 30m`. A bare number is seconds.
pub fn parse_duration(text: &str) -> Result<Duration> {
    let duration = match text.trim().parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        // In humantime a capital M is a month, which nobody means here.
        Err(_) => humantime::parse_duration(&text.trim().to_lowercase()).ok(),
    };
    let duration = duration
        .with_context(|| format!("`{text}` is not a duration. Write it like 500ms, 90s or 10m"))?;
    ensure!(!duration.is_zero(), "a duration must be longer than 0");
    ensure!(duration <= LONGEST, "a duration must be a year at most");
    Ok(duration)
}

pub trait FromToml: Sized {
    fn from_toml(value: Value) -> Result<Self>;
    fn schema() -> Schema;
}

/// Lets serde and schemars use a `FromToml`.
#[derive(Clone, Debug, Default)]
pub struct Checked<T>(pub T);

impl<'de, T: FromToml> Deserialize<'de> for Checked<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let read = T::from_toml(Value::deserialize(deserializer)?);
        read.map(Self).map_err(|error| serde::de::Error::custom(format_args!("{error:#}")))
    }
}

impl<T: FromToml> JsonSchema for Checked<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        std::any::type_name::<T>().into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        T::schema()
    }
}

/// A string, or a number or boolean that was left without quotes.
fn scalar(value: Value) -> Result<String> {
    let text = match value {
        Value::String(text) => text,
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => format!("{number:?}"),
        Value::Boolean(flag) => flag.to_string(),
        other => bail!("expected a string or a number, not this {}", other.type_str()),
    };
    ensure!(!text.contains('\0'), "a NUL character cannot be passed to a program");
    Ok(text)
}

impl FromToml for TestCommand {
    fn from_toml(value: Value) -> Result<Self> {
        let empty = "the command is empty";
        match value {
            Value::String(_) => {
                let line = scalar(value)?;
                ensure!(!line.trim().is_empty(), empty);
                let program = line.split(' ').next().unwrap_or_default();
                ensure!(!program.contains('\u{a0}'), NO_BREAK_SPACE);
                Ok(Self::Shell(line))
            }
            Value::Array(_) => {
                let Words(argv) = Words::from_toml(value)?;
                ensure!(argv.first().is_some_and(|program| !program.is_empty()), empty);
                Ok(Self::Argv(argv))
            }
            other => bail!("a command is a string or a list, not this {}", other.type_str()),
        }
    }

    fn schema() -> Schema {
        Words::schema()
    }
}

/// Arguments: a list, or a string to be split as a shell would.
#[derive(Clone, Debug, Default)]
pub struct Words(pub Vec<String>);

impl FromToml for Words {
    fn from_toml(value: Value) -> Result<Self> {
        match value {
            Value::Array(words) => words.into_iter().map(scalar).collect::<Result<_>>().map(Self),
            other => Ok(Self(shell_words::split(&scalar(other)?)?)),
        }
    }

    fn schema() -> Schema {
        json_schema!({"type": ["string", "array"], "items": {"type": ["string", "number"]}})
    }
}

/// A list, or a string that stands for a list of one.
impl FromToml for Vec<String> {
    fn from_toml(value: Value) -> Result<Self> {
        match value {
            Value::Array(items) => items.into_iter().map(scalar).collect(),
            other => Ok(vec![scalar(other)?]),
        }
    }

    fn schema() -> Schema {
        Words::schema()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Environment(pub BTreeMap<String, String>);

impl FromToml for Environment {
    fn from_toml(value: Value) -> Result<Self> {
        let Value::Table(table) = value else {
            bail!("an environment is a table, such as {{ LOG = \"warn\" }}");
        };
        let variable = |(name, value): (String, Value)| {
            let valid = !name.is_empty() && !name.contains(['=', '\0']);
            ensure!(valid, "`{name}` cannot be the name of a variable");
            Ok((name, scalar(value)?))
        };
        table.into_iter().map(variable).collect::<Result<_>>().map(Self)
    }

    fn schema() -> Schema {
        json_schema!({
            "type": "object",
            "additionalProperties": {"type": ["string", "number", "boolean"]},
        })
    }
}

impl FromToml for Duration {
    fn from_toml(value: Value) -> Result<Self> {
        parse_duration(&scalar(value)?)
    }

    fn schema() -> Schema {
        json_schema!({"type": ["string", "number"]})
    }
}

impl FromToml for Load {
    fn from_toml(value: Value) -> Result<Self> {
        scalar(value)?.parse()
    }

    fn schema() -> Schema {
        json_schema!({"type": ["string", "integer"], "minimum": 0})
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Bytes(pub u64);

impl FromToml for Bytes {
    fn from_toml(value: Value) -> Result<Self> {
        parse_size(&scalar(value)?).map(Self)
    }

    fn schema() -> Schema {
        json_schema!({"type": ["string", "integer"]})
    }
}

impl FromToml for Regex {
    fn from_toml(value: Value) -> Result<Self> {
        let pattern = scalar(value)?;
        ensure!(!pattern.is_empty(), "an empty pattern would match every line");
        Self::new(&pattern).map_err(|error| {
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            anyhow!("this is not a regular expression: {cause}")
        })
    }

    fn schema() -> Schema {
        json_schema!({"type": "string", "minLength": 1})
    }
}

/// The value of the condition at this index of `Condition::ALL`.
#[derive(Clone, Debug)]
pub struct ConditionValue<const CONDITION: usize>(pub String);

impl<const CONDITION: usize> FromToml for ConditionValue<CONDITION> {
    fn from_toml(value: Value) -> Result<Self> {
        let text =
            if let Value::Datetime(time) = value { time.to_string() } else { scalar(value)? };
        Condition::ALL[CONDITION].read(&text).map(Self)
    }

    fn schema() -> Schema {
        json_schema!({"type": ["string", "integer"]})
    }
}

/// A whole number from 1.
#[derive(Clone, Copy, Debug)]
pub struct Count(pub u32);

impl FromToml for Count {
    fn from_toml(value: Value) -> Result<Self> {
        let text = scalar(value)?;
        let count = text.trim().parse().ok().filter(|&count| count > 0);
        count.map(Self).with_context(|| format!("expected a whole number from 1, not `{text}`"))
    }

    fn schema() -> Schema {
        json_schema!({"type": "integer", "minimum": 1})
    }
}

/// A number from 0 to `WHOLE`, or a string such as `"3%"` for that share of `WHOLE`.
#[derive(Clone, Copy, Debug)]
pub struct Share<const WHOLE: u8>(pub f64);

impl<const WHOLE: u8> FromToml for Share<WHOLE> {
    fn from_toml(value: Value) -> Result<Self> {
        let (text, whole) = (scalar(value)?, f64::from(WHOLE));
        let number = match text.trim().strip_suffix('%') {
            Some(percent) => percent.trim().parse().map(|percent: f64| percent * whole / 100.0),
            None => text.trim().parse(),
        };
        number.ok().filter(|number| (0.0..=whole).contains(number)).map(Self).with_context(|| {
            format!("expected a number from 0 to {WHOLE}, or a string such as \"3%\", not `{text}`")
        })
    }

    fn schema() -> Schema {
        json_schema!({
            "type": ["number", "string"], "minimum": 0, "maximum": WHOLE, "pattern": "%$",
        })
    }
}
