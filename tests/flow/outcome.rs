//! `curbi flow outcome`.

use assert_cmd::Command;
use curbi_decisions::Digest;
use serde_json::json;

use crate::mock::{KEY, Mock};

fn outcome(mock: &Mock, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_curbi"));
    command.env_clear().env("FLOW_RESOLVER_URL", &mock.url).env("FLOW_API_KEY", KEY);
    command.args(["flow", "outcome", "fl_1"]).args(args);
    command
}

#[test]
fn each_outcome_is_reported() {
    for word in ["correct", "WRONG", "partial"] {
        let mock = Mock::replying(200, r#"{"ok": true}"#);
        outcome(&mock, &[word]).assert().success().stdout("{\"ok\":true}\n");

        let ([call], word) = (mock.calls().try_into().unwrap(), word.to_uppercase());
        let key = Digest::of_bytes(format!("fl_1|{word}").as_bytes());
        assert_eq!(call.line, "POST /api/v1/outcome HTTP/1.1");
        assert_eq!(call.headers["authorization"], format!("Bearer {KEY}"));
        assert_eq!(call.headers["content-type"], "application/json");
        assert_eq!(call.headers["x-idempotency-key"], hex::encode(key.as_bytes()));
        assert_eq!(call.body, json!({"request_id": "fl_1", "outcome": word, "notes": null}));
    }
}

#[test]
fn a_reply_cannot_steer_the_terminal() {
    let mock = Mock::replying(200, "[\"\u{9b}2J\u{202e}\"]");
    outcome(&mock, &["wrong"]).assert().success().stdout("[\"\\u009b2J\\u202e\"]\n");
}

#[test]
fn notes_are_redacted() {
    let mock = Mock::replying(200, "{}");
    let args = ["wrong", "--notes", "pin=1 on 4111 1111 1111 1111", "--secret-name", "pin"];
    outcome(&mock, &args).assert().success();
    assert_eq!(mock.calls()[0].body["notes"], "pin=[REDACTED] on [REDACTED]");
}

#[test]
fn anything_but_json_with_status_200_is_an_error() {
    for (status, body, message) in [
        (401, KEY, "error: Flow answered with status 401: it rejected the key\n"),
        (201, "{}", "error: Flow answered with status 201\n"),
        (200, "thanks", "error: Flow's reply is malformed: not JSON\n"),
    ] {
        let mock = Mock::replying(status, body);
        outcome(&mock, &["wrong"]).assert().code(2).stdout("").stderr(message);
    }
}

#[test]
fn the_key_comes_from_either_variable() {
    let mock = Mock::replying(200, "{}");
    let run = |first, second| {
        outcome(&mock, &["wrong"]).env("FLOW_API_KEY", first).env("FJP_API_KEY", second).assert()
    };
    run("", "").code(2).stderr("error: no key for Flow; set FLOW_API_KEY\n");
    run("first", "second").success();
    run("", "second").success();
    let keys = mock.calls().into_iter().map(|call| call.headers["authorization"].clone());
    assert!(keys.eq(["Bearer first", "Bearer second"]));
}
