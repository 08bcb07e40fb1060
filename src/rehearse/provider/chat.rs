//! Generated text in each API's shape: whole, and as a stream of events.

use serde_json::{Value, json};

use super::canned::MODEL;

fn named_events(events: &[Value]) -> String {
    let event = |data: &Value| {
        format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap_or_default())
    };
    events.iter().map(event).collect()
}

pub fn message(text: &str) -> (Value, String) {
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
               "delta": {"type": "text_delta", "text": text}}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "usage": {"output_tokens": 1},
               "delta": {"stop_reason": "end_turn", "stop_sequence": null}}),
        json!({"type": "message_stop"}),
    ]);
    (message(json!([{"type": "text", "text": text}]), json!("end_turn")), events)
}

/// `choices` is the number of completions that the request asked for.
pub fn completion(text: &str, choices: u64) -> (Value, String) {
    let completion = |object: &str, field: &str| {
        let said = json!({"role": "assistant", "content": text});
        let choice = |index| json!({"index": index, field: said, "finish_reason": "stop"});
        json!({
            "id": "chatcmpl-mock", "object": object, "created": 0, "model": MODEL,
            "choices": Value::from_iter((0..choices).map(choice)),
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        })
    };
    let chunk = completion("chat.completion.chunk", "delta");
    (completion("chat.completion", "message"), format!("data: {chunk}\n\ndata: [DONE]\n\n"))
}

pub fn text_completion(text: &str, choices: u64) -> (Value, String) {
    let choice = |index| json!({"index": index, "text": text, "finish_reason": "stop"});
    let whole = json!({
        "id": "cmpl-mock", "object": "text_completion", "created": 0, "model": MODEL,
        "choices": Value::from_iter((0..choices).map(choice)),
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    });
    let events = format!("data: {whole}\n\ndata: [DONE]\n\n");
    (whole, events)
}

pub fn response(text: &str) -> (Value, String) {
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
    let whole = response("completed", json!([item(json!([part(text)]))]));
    let events = named_events(&[
        json!({"type": "response.created", "response": response("in_progress", json!([]))}),
        json!({"type": "response.output_item.added", "output_index": 0, "item": item(json!([]))}),
        json!({"type": "response.content_part.added", "item_id": "msg_mock", "output_index": 0,
               "content_index": 0, "part": part("")}),
        json!({"type": "response.output_text.delta", "item_id": "msg_mock", "output_index": 0,
               "content_index": 0, "delta": text}),
        json!({"type": "response.output_text.done", "item_id": "msg_mock", "output_index": 0,
               "content_index": 0, "text": text}),
        json!({"type": "response.completed", "response": whole}),
    ]);
    (whole, events)
}
