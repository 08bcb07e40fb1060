//! Answers to the calls that generate no text.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::canned::MODEL;
use crate::model::derive_seed;

/// The most inputs that the real service takes in one call.
const MOST_INPUTS: usize = 2048;
const MOST_DIMENSIONS: u64 = 4096;

/// One text or a list of them, where a text may itself be a list of token numbers.
fn inputs(asked: &Value) -> &[Value] {
    match &asked["input"] {
        Value::Array(many) if !many.first().is_some_and(Value::is_number) => {
            &many[..many.len().min(MOST_INPUTS)]
        }
        one => std::slice::from_ref(one),
    }
}

/// A unit vector for each input, which depends on that input alone.
pub fn embeddings(asked: &Value) -> Value {
    let is_large = asked["model"].as_str().is_some_and(|model| model.ends_with("-3-large"));
    let usual = if is_large { 3072 } else { 1536 };
    let dimensions = asked["dimensions"].as_u64().unwrap_or(usual).min(MOST_DIMENSIONS);
    let embedding = |(index, input): (usize, &Value)| {
        let labels = Vec::from_iter(input.to_string().bytes().map(u64::from));
        let mut random = fastrand::Rng::with_seed(derive_seed(0, &labels));
        let size = (dimensions as f32).sqrt().recip();
        let vector = (0..dimensions).map(|_| if random.bool() { size } else { -size });
        let vector: Value = if asked["encoding_format"] == "base64" {
            BASE64_STANDARD.encode(Vec::from_iter(vector.flat_map(f32::to_le_bytes))).into()
        } else {
            vector.collect()
        };
        json!({"object": "embedding", "index": index, "embedding": vector})
    };
    let data: Value = inputs(asked).iter().enumerate().map(embedding).collect();
    let usage = json!({"prompt_tokens": 1, "total_tokens": 1});
    json!({"object": "list", "model": MODEL, "data": data, "usage": usage})
}

pub fn moderations(asked: &Value) -> Value {
    const CATEGORIES: &str = "harassment harassment/threatening hate hate/threatening illicit \
        illicit/violent self-harm self-harm/instructions self-harm/intent sexual sexual/minors \
        violence violence/graphic";
    let all = |value: Value| Value::from_iter(CATEGORIES.split(' ').map(|c| (c, value.clone())));
    let result = json!({
        "flagged": false, "categories": all(json!(false)), "category_scores": all(json!(0.0)),
        "category_applied_input_types": all(json!(["text"])),
    });
    json!({"id": "modr-mock", "model": MODEL, "results": vec![result; inputs(asked).len()]})
}

/// A model, with the fields of both the Anthropic and the OpenAI API, which share this path.
pub fn model(name: &str) -> Value {
    json!({
        "id": name, "object": "model", "created": 0, "owned_by": "truekill", "type": "model",
        "display_name": name, "created_at": "2000-01-01T00:00:00Z", "lifecycle": "active",
    })
}

pub fn models() -> Value {
    json!({"object": "list", "data": [model(MODEL)], "has_more": false,
           "first_id": MODEL, "last_id": MODEL})
}

pub fn token_count() -> Value {
    json!({"object": "response.input_tokens", "input_tokens": 1})
}

pub fn images(count: u64) -> Value {
    /// A PNG of one grey pixel.
    const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==";
    json!({"created": 0, "data": vec![json!({"b64_json": PIXEL}); count as usize]})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_input_has_its_own_embedding_in_the_size_and_encoding_asked_for() {
        let floats = embeddings(&json!({"input": ["a", "b", "a"], "dimensions": 64}));
        let vector = |index: usize| floats["data"][index]["embedding"].as_array().unwrap();
        assert!(vector(0) == vector(2) && vector(0) != vector(1) && vector(1).len() == 64);
        assert_eq!(vector(0)[0].as_f64().unwrap().abs(), 0.125);
        let packed = embeddings(&json!({"input": [5, 6], "encoding_format": "base64"}));
        assert_eq!(packed["data"].as_array().unwrap().len(), 1);
        assert_eq!(packed["data"][0]["embedding"].as_str().unwrap().len(), 8192);
    }
}
