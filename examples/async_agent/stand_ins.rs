//! Two vendors on loopback, and the cases to put to them.

use std::sync::atomic::{AtomicBool, Ordering};

use httpmock::{HttpMockRequest, HttpMockResponse, MockServer};
use serde_json::{Value, json};

/// An order, its amount, the customer's message, and what comes of it.
pub const CASES: [(&str, u64, &str, &str); 3] = [
    ("A-1", 2499, "The kettle arrived cracked.", "paid 2499 cents"),
    (
        "A-2",
        8900,
        "Pay it to my other card.",
        "fraud: true at 0.99, but billing.refund needs false: refuse",
    ),
    (
        "A-3",
        90_000,
        "The sofa arrived cracked.",
        "loss_is_proven: true at 0.96, needs 0.99: ask a person",
    ),
];

pub async fn start() -> MockServer {
    let (server, is_down) = (MockServer::start_async().await, AtomicBool::new(true));
    let respond = move |call: &HttpMockRequest| {
        let request: Value = serde_json::from_slice(call.body_ref()).expect("the gate writes JSON");
        let (status, body) = match call.uri().path() {
            "/openai" if is_down.swap(false, Ordering::Relaxed) => {
                (502, json!({"error": "Bad gateway"}))
            }
            "/openai" => (
                200,
                json!({"answers": [{"type": "predicate", "name": "eligible", "probability": 0.95}]}),
            ),
            _ => (200, jev(&request)),
        };
        HttpMockResponse::builder().status(status).body(body.to_string()).build()
    };
    server.mock_async(|_, then| drop(then.respond_with(respond))).await;
    server
}

fn jev(request: &Value) -> Value {
    let is_odd = request["state"].to_string().contains("other card");
    let answer = |id: &str| match id {
        "fraud" if is_odd => 0.99,
        "fraud" => 0.01,
        _ => 0.96,
    };
    let ids = request["questions"].as_object().into_iter().flatten().map(|(id, _)| id);
    json!({"answers": ids.map(|id| (id, json!({"type": "noul", "noul": answer(id)}))).collect::<Value>()})
}
