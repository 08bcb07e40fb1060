//! The provider's replies, in the shapes that the Anthropic and OpenAI clients expect.

use serde_json::{Value, json};

use super::request::Request;

const TEXT: &str = "ok";
const MODEL: &str = "truekill-mock";

pub fn refusal() -> String {
    let error = json!({"type": "rate_limit_error", "message": "Rate limit reached. Try again."});
    let body = json!({"type": "error", "error": error}).to_string();
    http("429 Too Many Requests\r\nRetry-After: 1", "application/json", &body)
}

pub fn answer(request: &Request) -> String {
    let asked = serde_json::from_slice::<Value>(&request.body).unwrap_or_default();
    let path = request.path.split('?').next().unwrap_or_default();
    let (whole, events) = match path.rsplit('/').next() {
        Some("completions") => completion(),
        Some("responses") => response(),
        _ => message(),
    };
    if asked["stream"] == true {
        http("200 OK", "text/event-stream", &events)
    } else {
        http("200 OK", "application/json", &whole.to_string())
    }
}

fn http(status: &str, kind: &str, body: &str) -> String {
    let size = body.len();
    format!(
        "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {size}\r\n\
         Connection: close\r\n\r\n{body}"
    )
}

fn named_events(events: &[Value]) -> String {
    let event = |data: &Value| {
        format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap_or_default())
    };
    events.iter().map(event).collect()
}

fn message() -> (Value, String) {
    let message = |content: Value, stop_reason: Value| {
        json!({
            "id": "msg_mock", "type": "message", "role": "assistant", "model": MODEL,
            "content": content, "stop_reason": stop_reason, "stop_sequence": null,
            "usage": {"input_tokens": 1, "output_tokens": 1},
        })
    };
    let events = named_events(&[
        json!({"type": "message_start", "message": message(json!([]), Value::Null)}),
        json!({"type": "content_block_start", "index": 0,
               "content_block": {"type": "text", "text": ""}}),
        json!({"type": "content_block_delta", "index": 0,
               "delta": {"type": "text_delta", "text": TEXT}}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "usage": {"output_tokens": 1},
               "delta": {"stop_reason": "end_turn", "stop_sequence": null}}),
        json!({"type": "message_stop"}),
    ]);
    (message(json!([{"type": "text", "text": TEXT}]), json!("end_turn")), events)
}

fn completion() -> (Value, String) {
    let completion = |object: &str, field: &str| {
        let said = json!({"role": "assistant", "content": TEXT});
        json!({
            "id": "chatcmpl-mock", "object": object, "created": 0, "model": MODEL,
            "choices": [{"index": 0, field: said, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        })
    };
    let chunk = completion("chat.completion.chunk", "delta");
    (completion("chat.completion", "message"), format!("data: {chunk}\n\ndata: [DONE]\n\n"))
}

fn response() -> (Value, String) {
    let part = |text: &str| json!({"type": "output_text", "text": text, "annotations": []});
    let item = |content: Value| {
        json!({"id": "msg_mock", "type": "message", "role": "assistant", "status": "completed",
               "content": content})
    };
    let response = |status: &str, output: Value| {
        json!({
            "id": "resp_mock", "object": "response", "created_at": 0, "model": MODEL,
            "status": status, "output": output,
            "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2},
        })
    };
    let whole = response("completed", json!([item(json!([part(TEXT)]))]));
    let events = named_events(&[
        json!({"type": "response.created", "response": response("in_progress", json!([]))}),
        json!({"type": "response.output_item.added", "output_index": 0, "item": item(json!([]))}),
        json!({"type": "response.content_part.added", "item_id": "msg_mock", "output_index": 0,
               "content_index": 0, "part": part("")}),
        json!({"type": "response.output_text.delta", "item_id": "msg_mock", "output_index": 0,
               "content_index": 0, "delta": TEXT}),
        json!({"type": "response.completed", "response": whole}),
    ]);
    (whole, events)
}
