//! The provider's replies, in the shapes that the Anthropic and OpenAI clients expect.

use serde_json::{Value, json};

use super::canned::TEXT;
use super::request::Request;
use super::{chat, schema, services};

pub fn refusal() -> String {
    let error = json!({"type": "rate_limit_error", "message": "Rate limit reached. Try again."});
    let body = json!({"type": "error", "error": error}).to_string();
    http("429 Too Many Requests\r\nRetry-After: 1", "application/json", &body)
}

pub fn answer(request: &Request) -> String {
    let asked = serde_json::from_slice::<Value>(&request.body).unwrap_or_default();
    let path = request.path.split('?').next().unwrap_or_default();
    let path: Vec<&str> = path.trim_end_matches('/').split('/').collect();
    let document = |body: Value| http("200 OK", "application/json", &body.to_string());
    let choices = asked["n"].as_u64().unwrap_or(1).min(128);
    let (whole, events) = match path[..] {
        [.., "embeddings"] => return document(services::embeddings(&asked)),
        [.., "moderations"] => return document(services::moderations(&asked)),
        [.., "models"] => return document(services::models()),
        [.., "models", name] => return document(services::model(name)),
        [.., "count_tokens" | "input_tokens"] => return document(services::token_count()),
        [.., "images", _] => return document(services::images(choices)),
        [.., "audio", "speech"] => return http("200 OK", "application/octet-stream", TEXT),
        [.., "audio", _] => return document(json!({"text": TEXT})),
        [.., "completions"] if !asked["prompt"].is_null() => chat::text_completion(TEXT, choices),
        [.., "completions"] => chat::completion(&text(&asked), choices),
        [.., "responses"] => chat::response(&text(&asked)),
        _ => chat::message(&text(&asked)),
    };
    if asked["stream"] == true {
        http("200 OK", "text/event-stream", &events)
    } else {
        document(whole)
    }
}

/// What the model says: JSON where that was asked for, in any of the three APIs' ways.
fn text(asked: &Value) -> String {
    let formats =
        [&asked["response_format"], &asked["text"]["format"], &asked["output_config"]["format"]];
    let json = formats.into_iter().find_map(|format| match format["type"].as_str()? {
        "json_object" => Some(json!({"result": TEXT})),
        "json_schema" => {
            Some(schema::example(&format.get("json_schema").unwrap_or(format)["schema"]))
        }
        _ => None,
    });
    json.map_or(TEXT.into(), |json| json.to_string())
}

fn http(status: &str, kind: &str, body: &str) -> String {
    let size = body.len();
    format!(
        "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {size}\r\n\
         Connection: close\r\n\r\n{body}"
    )
}
