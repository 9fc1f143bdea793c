//! A run that is cut short keeps what it paid for.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::server::{Answer, Server};
use crate::support::{Folder, KEY, each};

const INPUTS: [&str; 5] = ["1", "2", "3", "4", "5"];

fn folder(server: &Server, settings: Value) -> Folder {
    let backend = server.backend("http", settings);
    Folder::with(json!({"backend": backend, "evaluation": {"max_concurrency": 1}}), &INPUTS)
}

fn inputs_sent(server: &Server) -> String {
    server.calls().iter().map(|call| call.body["input"].as_str().unwrap()).collect()
}

fn start(folder: &Folder, line: &str) -> Child {
    folder.command(line.split(' ')).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn signal(child: &Child, name: &str) {
    let kill = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

/// Presses Ctrl-C, and waits for the command to say that it has heard.
fn interrupt(child: &mut Child) {
    signal(child, "INT");
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
}

/// A server that tells when the third case first arrives, and then answers it as it is told.
fn pausing() -> (Server, mpsc::Receiver<()>, mpsc::Sender<Answer>) {
    let ((tell, arrived), (release, told)) = (mpsc::channel(), mpsc::channel());
    let told = Mutex::new(told);
    let server = Server::new(move |call| {
        if call.body["input"] != "3" || call.attempt > 0 {
            return Answer::valid();
        }
        tell.send(()).unwrap();
        told.lock().unwrap().recv().unwrap_or(Answer::HangUp)
    });
    (server, arrived, release)
}

#[test]
fn ctrl_c_keeps_the_call_under_way_and_resume_pays_for_nothing_twice() {
    let (server, arrived, release) = pausing();
    let folder = folder(&server, json!({"bearer_token_env": "TEST_KEY"}));
    let mut child = start(&folder, "test c.json -o out/r.json");
    arrived.recv().unwrap();
    interrupt(&mut child);
    release.send(Answer::valid()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(130), 0));
    assert!(
        !folder.path("out/r.json").exists() && !folder.read("out/r.json.partial").contains(KEY)
    );

    let report = folder.json("test c.json --resume out/r.json.partial");
    assert_eq!(report["metrics"]["counts"]["succeeded"], 5);
    assert_eq!(inputs_sent(&server), "12345");
}

/// Ends a run by `stop` while its third call hangs, which is then the only one to be made again.
#[track_caller]
fn check_saved_without_waiting(stop: impl FnOnce(&mut Child), status: Option<i32>) {
    let (server, arrived, _release) = pausing();
    let folder = folder(&server, json!({"timeout_s": 600}));
    let mut child = start(&folder, "test c.json");
    arrived.recv().unwrap();
    stop(&mut child);
    assert_eq!(child.wait().unwrap().code(), status);
    folder.json("test c.json --resume curbi-eval.partial");
    assert_eq!(inputs_sent(&server), "123345");
}

#[test]
fn a_second_ctrl_c_does_not_wait() {
    let twice = |child: &mut Child| {
        interrupt(child);
        interrupt(child);
    };
    check_saved_without_waiting(twice, Some(130));
}

#[test]
fn a_terminated_run_keeps_its_answers_without_waiting() {
    for name in ["TERM", "KILL"] {
        check_saved_without_waiting(|child| signal(child, name), None);
    }
}

#[test]
fn ctrl_c_ends_the_wait_for_a_retry() {
    let (server, arrived, release) = pausing();
    let folder = folder(&server, json!({"max_retries": 5}));
    release.send(Answer::status(429, "Retry-After: 60")).unwrap();
    let mut child = start(&folder, "test c.json");
    arrived.recv().unwrap();
    interrupt(&mut child);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(inputs_sent(&server), "123");
}

#[test]
fn a_refused_key_stops_the_run_and_only_unchanged_requests_are_reused() {
    let expired = Arc::new(AtomicBool::new(true));
    let is_expired = Arc::clone(&expired);
    let server = Server::new(move |call| match call.body["input"].as_str() {
        Some("3") if is_expired.load(SeqCst) => Answer::status(401, ""),
        _ => Answer::valid(),
    });
    let folder = folder(&server, json!({"max_retries": 2}));
    assert!(folder.run("test c.json").stderr.starts_with("error: backend \"default\": HTTP 401"));
    // Stopped again, a resumed run keeps the answers that it started with.
    folder.refuses("test c.json --resume curbi-eval.partial", "kept 2 answers");
    assert_eq!(inputs_sent(&server), "1233");

    expired.store(false, SeqCst);
    folder.rows("cases.jsonl", [json!({"input": "1"}), json!({"input": "x"})]);
    fs::rename(folder.path("curbi-eval.partial"), folder.path("old.partial")).unwrap();
    folder.json("test c.json --resume old.partial");
    assert_eq!(inputs_sent(&server), "1233x");
    folder.contract(json!({"backend": server.backend("http", json!({"model": "other"}))}));
    folder.json("test c.json --resume old.partial --max-concurrency 1");
    assert_eq!(inputs_sent(&server), "1233x1x");
}

#[test]
fn a_run_that_was_not_resumed_keeps_the_earlier_answers_too() {
    let server = Server::new(|call| match (call.body["input"].as_str(), call.attempt) {
        (Some("4"), 0) | (Some("2"), 1) => Answer::status(401, ""),
        _ => Answer::valid(),
    });
    let folder = folder(&server, json!({}));
    folder.refuses("test c.json -o r.json", "kept 3 answers");
    folder.refuses("test c.json -o r.json", "an earlier run's answers to r.json.1.partial");
    folder.json("test c.json --resume r.json.1.partial");
    assert_eq!(inputs_sent(&server), "12341245");
}

#[test]
fn answers_saved_by_the_first_release_are_reused() {
    let folder = crate::command::folder(&["x", "y"]);
    folder.write("old.partial", include_str!("fixtures/0.1.partial"));
    let report = folder.json("test c.json --allow-command --resume old.partial");
    assert_eq!(each(&report["results"], "/result/confidence"), json!([0.75, 0.75]));
    assert!(!folder.path("log").exists());
}

fn numbered(server: &Server, cases: usize, concurrency: usize) -> Folder {
    let evaluation = json!({"max_concurrency": concurrency});
    let members = json!({"backend": server.backend("http", json!({})), "evaluation": evaluation});
    let folder = Folder::with(members, &[]);
    folder.rows("cases.jsonl", (0..cases).map(|n| json!({"input": format!("é{n}")})));
    folder
}

#[test]
fn a_run_killed_at_random_pays_again_only_for_the_calls_under_way() {
    const CASES: usize = 200;
    const UNDER_WAY: usize = 4;
    let (tell, calls) = mpsc::channel();
    let server = Server::new(move |call| {
        tell.send(()).unwrap();
        Answer::json(&json!({"probabilities": {"a": 1, "b": 0}, "model": call.body["input"]}))
    });
    let folder = numbered(&server, CASES, UNDER_WAY);
    let (mut random, mut kills) = (StdRng::seed_from_u64(15), 0);
    let mut line = "test c.json -o r.json";
    while !folder.path("r.json").exists() {
        let mut child = start(&folder, line);
        let mut left = random.random_range(1..30);
        while left > 0 && child.try_wait().unwrap().is_none() {
            left -= usize::from(calls.recv_timeout(std::time::Duration::from_millis(20)).is_ok());
        }
        child.kill().unwrap();
        kills += usize::from(!child.wait().unwrap().success());
        calls.try_iter().for_each(drop);
        line = "test c.json -o r.json --resume r.json.partial";
    }
    assert!(kills > 0 && server.calls().len() <= CASES + kills * UNDER_WAY, "{kills} kills");
    let results = &folder.json("report r.json")["results"];
    assert_eq!(each(results, "/result/model"), each(results, "/input"));
}

#[test]
fn a_file_size_limit_loses_only_the_line_that_it_cuts() {
    let server = Server::new(|_| Answer::valid());
    let folder = numbered(&server, 30, 1);
    for resume in ["", "--resume curbi-eval.partial"] {
        let blocks = if resume.is_empty() { 1 } else { 3 };
        let script = format!("ulimit -f {blocks}; ulimit -c 0; curbi eval test c.json {resume}");
        assert_ne!(folder.shell(&script).code, 0);
    }
    folder.json("test c.json --resume curbi-eval.partial");
    assert_eq!(server.calls().len(), 32);
    assert!(!folder.path("curbi-eval.partial").exists());
}

#[test]
fn no_credit_or_an_outage_stops_the_run() {
    for (status, in_vain, cause) in
        [(402, 1, "no credit"), (403, 20, "in a row"), (503, 20, "in a row")]
    {
        let count = AtomicUsize::new(0);
        let server = Server::new(move |_| match count.fetch_add(1, SeqCst) {
            n if (10..10 + in_vain).contains(&n) => Answer::status(status, ""),
            _ => Answer::valid(),
        });
        let folder = numbered(&server, 50, 1);
        folder.refuses("test c.json", cause);
        assert_eq!(server.calls().len(), 10 + in_vain);
        assert_eq!(folder.json("test c.json --resume curbi-eval.partial")["status"], "pass");
        assert_eq!(server.calls().len(), 50 + in_vain);
    }
}

#[test]
fn a_stretch_of_cases_that_always_fail_is_passed_and_only_they_are_sent_again() {
    let server = Server::new(|call| match call.body["input"].as_str().unwrap() {
        "é0" | "é26" => Answer::valid(),
        _ => Answer::status(500, ""),
    });
    let folder = numbered(&server, 27, 1);
    folder.refuses("test c.json", "20 calls in a row failed, the last with HTTP 500");
    for calls in [21 + 26, 21 + 26 + 25] {
        let run = folder.run("test c.json --resume curbi-eval.partial");
        assert_eq!((run.code, server.calls().len()), (1, calls));
        assert!(run.stderr.contains("kept 2 answers; to repeat only the failed calls"));
    }
}

#[test]
fn two_runs_in_one_folder_keep_their_answers_apart() {
    let (server, arrived, _release) = pausing();
    let folder = folder(&server, json!({}));
    let mut first = start(&folder, "test c.json");
    arrived.recv().unwrap();
    folder.json("test c.json");
    first.kill().unwrap();
    first.wait().unwrap();
    folder.json("test c.json --resume curbi-eval.partial");
    assert_eq!(inputs_sent(&server), "12312345345");
}

/// The key's text is part of the file's format. It has the server's port, so no file can hold it.
#[test]
fn a_servers_answers_are_saved_under_the_first_releases_keys() {
    let server = Server::new(|_| Answer::HangUp);
    let endpoint = format!(
        r#""endpoint":{{"url":{{"written":"{}"}},"health_url":null,"timeout_s":30.0,"max_retries":0,"retry_backoff_s":0.5,"headers":{{}},"headers_from_env":{{}},"bearer_token_env":null}}"#,
        server.url
    );
    let vendor = r#""model":"m","instructions":"Which?","label_map":{}"#;
    for (provider, settings) in [
        (
            "http",
            format!(r#"{{"Http":{{{endpoint},"protocol":{{"model":"m","label_map":{{}}}}}}}}"#),
        ),
        ("systemone", format!(r#"{{"Vendor":{{"shape":"Systemone",{endpoint},{vendor}}}}}"#)),
        ("decisions", format!(r#"{{"Vendor":{{"shape":"Decisions",{endpoint},{vendor}}}}}"#)),
    ] {
        let decision = r#"{"name":"q","type":"choice","labels":["a","b"]}"#;
        let call = format!(r#"[{},{decision},"case-1","x",[["a",0],["b",1]]]"#, json!(settings));
        let key = curbi_decisions::Digest::of_bytes(call.as_bytes());
        let answer = json!([{"Ok": {"probabilities": [1, 0], "origin": null}}, 1]);
        let folder = Folder::with(json!({"backend": server.backend(provider, json!({}))}), &["x"]);
        folder
            .rows("p", [json!({"partial_version": "0.1"}), json!({"key": key, "answer": answer})]);
        assert_eq!(folder.json("test c.json --resume p")["status"], "pass");
    }
}
