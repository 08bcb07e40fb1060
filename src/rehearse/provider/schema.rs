//! A small value that fits a JSON Schema, for calls that ask for structured output.

use serde_json::{Value, json};

use super::canned::TEXT;

/// Schemas may be recursive. Past this depth, lists are empty and nullable values are null.
const SHALLOW: usize = 8;
const DEEPEST: usize = 32;
const MOST_VALUES: usize = 10_000;

pub fn example(schema: &Value) -> Value {
    Builder { root: schema, values: 0 }.value(schema, 0)
}

struct Builder<'a> {
    root: &'a Value,
    values: usize,
}

impl Builder<'_> {
    fn value(&mut self, schema: &Value, depth: usize) -> Value {
        self.values += 1;
        if depth > DEEPEST || self.values > MOST_VALUES {
            return Value::Null;
        }
        if let Some(fixed) = schema.get("const").or(schema["enum"].get(0)) {
            return fixed.clone();
        }
        let referred = schema["$ref"].as_str().and_then(|to| self.root.pointer(to.get(1..)?));
        let options = ["anyOf", "oneOf", "allOf"].iter().find_map(|key| schema[key].as_array());
        let option = options.and_then(|options| {
            let null = options.iter().find(|option| option["type"] == "null" && depth > SHALLOW);
            null.or(options.first())
        });
        if let Some(other) = referred.or(option) {
            return self.value(other, depth + 1);
        }
        match schema["type"].get(0).unwrap_or(&schema["type"]).as_str() {
            Some("object") => {
                let fields = schema["properties"].as_object().into_iter().flatten();
                fields.map(|(name, field)| (name, self.value(field, depth + 1))).collect()
            }
            Some("array") => {
                let length = schema["minItems"].as_u64().unwrap_or((depth <= SHALLOW).into());
                (0..length.min(100)).map(|_| self.value(&schema["items"], depth + 1)).collect()
            }
            Some("integer" | "number") => number(schema),
            Some("boolean") => true.into(),
            Some("null") => Value::Null,
            _ => string(schema).into(),
        }
    }
}

fn number(schema: &Value) -> Value {
    let above = schema["exclusiveMinimum"].as_f64();
    let between = match (above, schema["exclusiveMaximum"].as_f64()) {
        (Some(above), Some(below)) if schema["type"] == "number" => {
            Some(json!((above + below) / 2.0))
        }
        _ => above.map(|above| json!(above.floor() as i64 + 1)),
    };
    let bound = schema.get("minimum").or(schema.get("maximum")).cloned();
    bound.or(between).unwrap_or(json!(1))
}

fn string(schema: &Value) -> &'static str {
    match schema["format"].as_str() {
        Some("date") => "2000-01-01",
        Some("time") => "00:00:00Z",
        Some("date-time") => "2000-01-01T00:00:00Z",
        Some("email") => "ok@example.invalid",
        Some("uri") => "https://example.invalid/",
        Some("uuid") => "00000000-0000-4000-8000-000000000000",
        _ => TEXT,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_example_has_every_field_in_its_type() {
        let schema = json!({"type": "object", "$defs": {"Mood": {"enum": ["glad", "sad"]}},
            "properties": {
                "moods": {"type": "array", "items": {"$ref": "#/$defs/Mood"}},
                "stars": {"type": "integer", "minimum": 1},
                "day": {"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]},
                "sure": {"type": ["boolean", "null"]}}});
        let expected = json!({"moods": ["glad"], "stars": 1, "day": "2000-01-01", "sure": true});
        assert_eq!(example(&schema), expected);
    }

    #[test]
    fn a_schema_that_holds_itself_has_an_end() {
        let tree = json!({"type": "array", "items": {"$ref": "#"}});
        assert_eq!(example(&tree), json!([[[[[[]]]]]]));
        assert_eq!(example(&json!({"$ref": "#"})), Value::Null);
    }
}
