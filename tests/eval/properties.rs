//! What the recorded runs leave out of `fuzz` and `replay`.

use serde_json::{Value, json};

use crate::server::{Answer, Server};
use crate::support::{Folder, KEY, each};

#[test]
fn a_chat_model_gives_paraphrases_and_its_failure_is_one_pair() {
    let server = Server::new(|call| {
        let content = match call.body["messages"][1]["content"].as_str().unwrap() {
            "fenced" => "```json\n[\" one \", \"two\", \"three\"]\n```",
            "prose" => "Certainly!",
            "denied" => return Answer::status(400, ""),
            "no credit" => return Answer::status(402, ""),
            _ => return Answer::HangUp,
        };
        Answer::json(&json!({"choices": [{"message": {"content": content}}]}))
    });
    let url = format!("{}/v1/", server.url);
    let source = json!({"provider": "openai", "url": url, "model": "g", "api_key_env": "TEST_KEY", "instructions": "Give {n}."});
    let members =
        json!({"properties": {"paraphrase": {"max_flip_rate": 1, "samples": 2, "source": source}}});
    let folder = Folder::with(members, &["fenced", "prose", "denied", "down"]);
    let report = folder.json("fuzz c.json --seed 5 --max-concurrency 1 -o r.json");

    let call = &server.calls()[0];
    assert_eq!(call.line, "POST /v1/chat/completions HTTP/1.1");
    assert_eq!(call.headers["authorization"], format!("Bearer {KEY}"));
    let messages =
        json!([{"role": "system", "content": "Give 2."}, {"role": "user", "content": "fenced"}]);
    assert_eq!(
        call.body,
        json!({"model": "g", "temperature": 0.0, "seed": 5, "messages": messages})
    );
    let pairs = &report["properties"]["pairs"];
    assert_eq!(each(pairs, "/steps/0/text"), json!(["one", "two", null, null, null]));
    let errors = json!([null, null, "paraphrase_error", "paraphrase_error", "unavailable"]);
    assert_eq!(each(pairs, "/error/kind"), errors);
    assert_eq!(folder.json("report r.json")["status"], "fail");

    folder.rows("cases.jsonl", [json!({"input": "no credit"})]);
    folder.refuses("fuzz c.json", "HTTP 402");
}

#[test]
fn a_paraphrase_file_prefers_the_id_and_the_later_row_and_is_never_overwritten() {
    let source = json!({"provider": "file", "path": "p.jsonl"});
    let folder = Folder::with(
        json!({"properties": {"paraphrase": {"max_flip_rate": 1, "source": source}}}),
        &["x", "x", "y"],
    );
    let row = |key: &str, value: &str, text: &str| json!({key: value, "paraphrases": [text]});
    folder.rows(
        "p.jsonl",
        [row("id", "case-1", "early"), row("id", "case-1", "late"), row("input", "x", "by text")],
    );
    let properties = &folder.json("fuzz c.json")["properties"];
    assert_eq!(each(&properties["pairs"], "/input"), json!(["late", "by text"]));
    assert_eq!(each(&properties["skipped"], "/case_id"), json!(["case-3"]));
    folder.refuses("fuzz c.json -o p.jsonl", "would replace the input");
}

#[test]
fn adding_to_an_integer_keeps_every_digit() {
    let members = json!({
        "decision": {"name": "q", "type": "score", "levels": ["a", "b"]},
        "properties": {"monotonic": {"field": "n", "deltas": [1, 1]}},
    });
    let folder = Folder::with(members, &[]);
    folder.rows(
        "cases.jsonl",
        [json!(9_007_199_254_740_992_u64), json!(1.0), json!(true)]
            .map(|n| json!({"input": {"n": n}})),
    );
    let pairs = &folder.json("fuzz c.json")["properties"]["pairs"];
    assert_eq!(each(pairs, "/input/n"), json!([9_007_199_254_740_993_u64, 2.0]));
}

#[test]
fn only_an_enabled_property_can_be_chosen() {
    let folder = Folder::copy_of("examples/eval");
    folder.refuses("fuzz contract.yaml -p whitespace", "properties.whitespace: is not enabled");
    folder.refuses("fuzz contract.yaml -p spelling", "option_order");
}

#[test]
fn a_backend_that_is_down_has_fixed_nothing() {
    let server = Server::new(|_| Answer::status(503, ""));
    let members = json!({
        "backend": {"provider": "mock", "position_bias": 0.5},
        "backends": {"down": server.backend("http", json!({})), "fixed": {"provider": "mock"}},
        "properties": {"option_order": {"max_tv_distance": 0.1}},
    });
    let folder = Folder::with(members, &["x"]);
    assert_eq!(folder.run("fuzz c.json -o r.json").code, 1);
    assert_eq!(
        ["replay r.json", "replay r.json -b fixed"].map(|line| folder.run(line).code),
        [1, 0]
    );
    folder.refuses("replay r.json -b down", "nothing was reproduced, but a call failed");
    folder.refuses("replay r.json --id option_order/case-9/0", "has no pair");
}

#[test]
fn decguards_pairs_are_regenerated_and_reproduced() {
    let replay = Folder::copy_of("tests/eval/fixtures").json("replay decguard-report.json");
    let all_true =
        |member| each(&replay["outcomes"], member).as_array().unwrap().iter().all(|v| v == true);
    assert!(
        replay["outcomes"][0] != Value::Null && all_true("/regenerated") && all_true("/reproduced")
    );
}
