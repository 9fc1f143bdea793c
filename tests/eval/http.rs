//! The `http` backend, and what every backend on a server shares.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};

use crate::server::{Answer, Call, Server};
use crate::support::{Folder, KEY, each, error_kinds};

/// Runs a good case and then `inputs`, which `answer` answers.
fn run(
    settings: Value,
    inputs: &[&str],
    answer: impl Fn(&str, &Call) -> Answer + Send + Sync + 'static,
) -> (Value, Vec<Call>) {
    let server = Server::new(move |call| match call.body["input"].as_str().unwrap() {
        "good" => Answer::valid(),
        input => answer(input, call),
    });
    let backend = server.backend("http", settings);
    let folder = Folder::with(json!({"backend": backend}), &[&["good"], inputs].concat());
    (folder.json("test c.json"), server.calls())
}

fn attempts<'a>(calls: &'a [Call], input: &str) -> Vec<&'a Call> {
    calls.iter().filter(|call| call.body["input"] == input).collect()
}

#[test]
fn a_request_has_the_protocol_the_headers_and_the_backends_labels() {
    let reply = json!({"probabilities": {"b": 0.25, "A": 0.75}, "model": "served", "model_version": "2", "x": 1});
    let server = Server::new(move |_| Answer::json(&reply));
    let settings = json!({
        "url": format!("{}/v1?tenant=7", server.url),
        "label_map": {"A": "a"},
        "headers": {"X-Team": "risk"},
        "headers_from_env": {"X-Api-Key": "TEST_KEY"},
        "bearer_token_env": "TEST_KEY",
    });
    let report = Folder::with(json!({"backend": server.backend("http", settings)}), &["x"])
        .json("test c.json");

    let [call] = &server.calls()[..] else { panic!("one call") };
    assert_eq!(call.line, "POST /v1?tenant=7 HTTP/1.1");
    let decision = json!({"name": "q", "type": "choice", "labels": ["A", "b"]});
    assert_eq!(
        call.body,
        json!({"protocol": "decguard.http/0.1", "case_id": "case-1", "model": "m", "decision": decision, "input": "x"})
    );
    let sent =
        ["content-type", "x-team", "x-api-key", "authorization"].map(|name| &*call.headers[name]);
    assert_eq!(sent, ["application/json", "risk", KEY, &format!("Bearer {KEY}")]);
    let result = &report["results"][0]["result"];
    assert_eq!(result["probabilities"], json!({"a": 0.75, "b": 0.25}));
    assert_eq!([&result["model"], &result["model_version"]], ["served", "2"]);
    assert_eq!(report["backend"]["details"]["url"], format!("{}/v1", server.url));
}

#[test]
fn only_a_busy_status_is_tried_again() {
    let statuses =
        ["408", "409", "425", "429", "500", "503", "529", "302", "400", "403", "404", "422"];
    let settings = json!({"max_retries": 2, "retry_backoff_s": 0});
    let (report, calls) = run(settings, &statuses, |status, _| {
        Answer::status(status.parse().unwrap(), "Location: /moved")
    });
    for (at, status) in statuses.into_iter().enumerate() {
        let expected = if at < 7 { ("unavailable", 3) } else { ("backend_error", 1) };
        let kind = report["results"][at + 1]["error"]["kind"].as_str().unwrap();
        assert_eq!((kind, attempts(&calls, status).len()), expected, "{status}");
    }
    assert!(calls.iter().all(|call| call.line.starts_with("POST / ")));
    assert!(!report.to_string().contains("the server's own words"));
}

#[test]
fn a_retry_waits_for_the_backoff_or_for_as_long_as_the_server_asks() {
    let settings = json!({"max_retries": 2, "retry_backoff_s": 0.1});
    let inputs = ["backoff", "seconds", "ms", "date"];
    let (report, calls) = run(settings, &inputs, |input, call| match (input, call.attempt) {
        ("backoff", 0 | 1) => Answer::status(503, "Retry-After: soon"),
        ("seconds", 0) => Answer::status(429, "Retry-After: 1"),
        ("ms", 0) => Answer::status(429, "retry-after-ms: 400"),
        ("date", 0) => {
            let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(2));
            Answer::status(429, &format!("Retry-After: {date}"))
        }
        _ => Answer::valid(),
    });
    assert_eq!(report["metrics"]["counts"]["errored"], 0);
    for (at, (input, least)) in inputs.into_iter().zip([0.3, 1.0, 0.4, 0.9]).enumerate() {
        let attempts = attempts(&calls, input);
        assert!((attempts.last().unwrap().at - attempts[0].at).as_secs_f64() >= least, "{input}");
        assert!(
            report["results"][at + 1]["result"]["latency_ms"].as_f64().unwrap() >= least * 1000.0
        );
    }
}

#[test]
fn the_deadline_covers_the_whole_reply_and_a_call_that_may_have_run_is_not_repeated() {
    let settings = json!({"timeout_s": 1, "max_retries": 2, "retry_backoff_s": 0});
    let (report, calls) = run(settings, &["silence", "trickle"], |input, _| match input {
        "silence" => Answer::Silence,
        _ => Answer::Trickle,
    });
    assert_eq!(error_kinds(&report), json!([null, "timeout", "timeout"]));
    assert_eq!(calls.len(), 3);
}

#[test]
fn the_server_has_the_last_word_on_whether_to_try_again() {
    let settings = json!({"max_retries": 1, "retry_backoff_s": 0});
    let (_, calls) = run(settings, &["false", "true"], |word, _| {
        Answer::status(if word == "true" { 400 } else { 503 }, &format!("x-should-retry: {word}"))
    });
    assert_eq!([attempts(&calls, "false").len(), attempts(&calls, "true").len()], [1, 2]);
}

#[test]
fn a_call_is_sent_again_if_a_reused_connection_closes_but_not_if_a_new_one_does() {
    let server = Server::new(|call| match (call.body["input"].as_str().unwrap(), call.attempt) {
        ("never", _) | ("stale", 0) => Answer::HangUp,
        _ => Answer::valid(),
    });
    let members = json!({"backend": server.backend("http", json!({}))});
    let folder = Folder::with(members, &["never", "good", "stale", "never"]);
    let report = folder.json("test c.json --max-concurrency 1");
    assert_eq!(error_kinds(&report), json!(["unavailable", null, null, "unavailable"]));
    let inputs: Value = server.calls().iter().map(|call| call.body["input"].clone()).collect();
    assert_eq!(inputs, json!(["never", "good", "stale", "stale", "never", "never"]));
}

#[test]
fn a_connection_is_used_again_even_after_an_error_status() {
    let server =
        Server::new(
            |call| if call.attempt == 0 { Answer::status(503, "") } else { Answer::valid() },
        );
    let backend = server.backend("http", json!({"max_retries": 1, "retry_backoff_s": 0}));
    Folder::with(json!({"backend": backend}), &["x", "y"]).json("test c.json --max-concurrency 1");
    let ports: Vec<_> = server.calls().iter().map(|call| call.port).collect();
    assert_eq!(ports, [ports[0]; 4]);
}

#[test]
fn a_refused_connection_is_tried_again() {
    // Bound, so that the port stays ours, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let backend = json!({"provider": "http", "url": url, "max_retries": 1, "retry_backoff_s": 0.3});
    let start = Instant::now();
    Folder::with(json!({"backend": backend}), &["x"])
        .refuses("test c.json", "unavailable: cannot connect");
    assert!(start.elapsed().as_secs_f64() >= 0.3);
}

#[test]
fn a_reply_that_is_not_a_valid_answer_is_that_cases_error() {
    let bodies = [
        "<html>",
        "[]",
        r#"{"probabilities": {"a": 1}}"#,
        r#"{"probabilities": {"a": 1, "b": 0, "c": 0}}"#,
        r#"{"probabilities": {"a": 0, "b": 0, "a": 1}}"#,
        r#"{"probabilities": {"a": 1.5, "b": -0.5}}"#,
        r#"{"probabilities": {"a": 0.5, "b": 0.49}}"#,
        r#"{"probabilities": {"a": "1", "b": 0}}"#,
        r#"{"probabilities": {"a": NaN, "b": 0}}"#,
        r#"{"probabilities": {"a": 1, "b": 0}, "model": 3}"#,
        "huge",
    ];
    let (report, _) = run(json!({}), &bodies, |body, _| match body {
        "huge" => {
            Answer::json(&json!({"probabilities": {"a": 1, "b": 0}, "pad": " ".repeat(5 << 20)}))
        }
        _ => Answer::text(body),
    });
    assert_eq!(
        report["metrics"]["counts"]["errors_by_kind"],
        json!({"invalid_response": bodies.len()})
    );
}

#[test]
fn a_key_that_a_server_sends_back_is_never_shown() {
    let settings = json!({"bearer_token_env": "TEST_KEY"});
    let (report, _) = run(settings, &["metadata", "label", "error"], |input, call| {
        let sent = &call.headers["authorization"];
        let metadata = json!({"deep": [{"Set-Cookie": "x", "saw": sent}], "n": 1});
        match input {
            "metadata" => Answer::json(
                &json!({"probabilities": {"a": 1, "b": 0}, "model": sent, "metadata": metadata}),
            ),
            "label" => Answer::json(&json!({"probabilities": {sent: 1}})),
            _ => Answer::Reply { status: 400, header: String::new(), body: sent.clone() },
        }
    });
    let kept = json!({"deep": [{"Set-Cookie": "[REDACTED]", "saw": "Bearer [REDACTED]"}], "n": 1});
    assert_eq!(report["results"][1]["result"]["metadata"], kept);
    assert!(!report.to_string().contains(KEY));
}

#[test]
fn validate_refuses_settings_that_would_expose_a_key() {
    let folder = Folder::with(json!({}), &["x"]);
    let keyed = |url: &str| json!({"url": url, "bearer_token_env": "TEST_KEY"});
    let local = "http://localhost/";
    for (mut backend, fault) in [
        (keyed("http://model.invalid/"), "url: must be https, or on this machine"),
        (json!({"url": "https://me:pw@model.invalid/"}), "must hold no credential"),
        (json!({"url": "https://model.invalid/?Api_Key=1"}), "must hold no credential"),
        (json!({"url": "ftp://model.invalid/"}), "absolute http or https"),
        (json!({"url": local, "headers": {"X-API-Key": "1"}}), "use headers_from_env"),
        (json!({"url": local, "headers": {"X": "a\nb"}}), "not a valid HTTP header"),
        (
            json!({"url": local, "bearer_token_env": "K", "health_url": "http://localhost:1/"}),
            "origin",
        ),
        (
            json!({"url": local, "bearer_token_env": "K", "headers_from_env": {"Authorization": "K"}}),
            "keep one",
        ),
    ] {
        backend["provider"] = "http".into();
        folder.contract(json!({"backend": backend}));
        folder.refuses("validate c.json", fault);
    }
}

#[test]
fn nothing_is_sent_without_its_key_its_health_or_a_place_for_the_report() {
    let server =
        Server::new(
            |call| if call.text.is_empty() { Answer::status(503, "") } else { Answer::valid() },
        );
    let folder = Folder::with(
        json!({"backend": server.backend("http", json!({"bearer_token_env": "UNSET_KEY"}))}),
        &["x"],
    );
    assert_eq!(folder.run("validate c.json").code, 0);
    folder.refuses("test c.json", "UNSET_KEY is not set");

    folder.contract(json!({"backend": server.backend("http", json!({"health_url": server.url}))}));
    folder.refuses("test c.json -o ./cases.jsonl", "would replace the input");
    folder.refuses("test c.json -o c.json/report.json", "cannot write");
    folder.refuses("fuzz c.json", "none is enabled");
    assert!(server.calls().is_empty());
    folder.refuses("test c.json", "is unhealthy (HTTP 503)");
    assert_eq!(server.calls()[0].line, "GET / HTTP/1.1");
    assert_eq!(folder.json("test c.json --no-healthcheck")["health"], Value::Null);
    assert_eq!(server.calls().len(), 2);
}

#[test]
fn exactly_max_concurrency_calls_are_under_way_and_results_keep_their_order() {
    let (under_way, most, all_three) =
        (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)), Barrier::new(3));
    let seen = Arc::clone(&most);
    let server = Server::new(move |call| {
        seen.fetch_max(under_way.fetch_add(1, SeqCst) + 1, SeqCst);
        all_three.wait();
        under_way.fetch_sub(1, SeqCst);
        Answer::json(&json!({"probabilities": {"a": 1, "b": 0}, "model": call.body["case_id"]}))
    });
    let folder = Folder::with(
        json!({"backend": server.backend("http", json!({"timeout_s": 5}))}),
        &["x"; 12],
    );
    let report = folder.json("test c.json --max-concurrency 3");
    assert_eq!(each(&report["results"], "/result/model"), each(&report["results"], "/case_id"));
    assert_eq!(most.load(SeqCst), 3);
}
