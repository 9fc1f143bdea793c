//! A run that is cut short keeps what it paid for.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};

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
fn check_saved_without_waiting(stop: impl FnOnce(&mut Child), status: i32) {
    let (server, arrived, _release) = pausing();
    let folder = folder(&server, json!({"timeout_s": 600}));
    let mut child = start(&folder, "test c.json");
    arrived.recv().unwrap();
    stop(&mut child);
    assert_eq!(child.wait().unwrap().code(), Some(status));
    folder.json("test c.json --resume curbi-eval.partial");
    assert_eq!(inputs_sent(&server), "123345");
}

#[test]
fn a_second_ctrl_c_does_not_wait() {
    let twice = |child: &mut Child| {
        interrupt(child);
        interrupt(child);
    };
    check_saved_without_waiting(twice, 130);
}

#[test]
fn a_terminated_run_keeps_its_answers_without_waiting() {
    check_saved_without_waiting(|child| signal(child, "TERM"), 143);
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
    folder.json("test c.json --resume curbi-eval.partial");
    assert_eq!(inputs_sent(&server), "1233x");
    folder.contract(json!({"backend": server.backend("http", json!({"model": "other"}))}));
    folder.json("test c.json --resume curbi-eval.partial --max-concurrency 1");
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
    folder.refuses("test c.json -o r.json", "an earlier run's 3 answers to r.json.1.partial");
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
