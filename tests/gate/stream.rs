//! `curbi check --stream`, as a host in another language meets it.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};

use curbi_decisions::stream::MAX_LINE_BYTES;
use serde_json::{Value, json};

use crate::shop::{policy, sure};
use crate::support::patched;

struct Stream {
    child: Child,
    policy: tempfile::NamedTempFile,
}

impl Stream {
    fn start() -> Self {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(policy(&json!({})).as_bytes()).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_curbi"));
        command.args(["check", "--stream", "--policy"]).arg(file.path());
        let child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Self { child, policy: file }
    }

    /// Writes all of `input` before it reads anything.
    fn replies(mut input: impl Read) -> Vec<Value> {
        let mut stream = Self::start();
        std::io::copy(&mut input, &mut stream.child.stdin.take().unwrap()).unwrap();
        let output = stream.child.wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), String::from_utf8_lossy(&output.stderr).as_ref()),
            (Some(0), "")
        );
        output.stdout.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect()
    }
}

const TIME: &str = "2027-01-02T09:30:00Z";

fn line(changes: &Value, exchange: &Value) -> String {
    let call = sure();
    let plain = json!({"provider": "typesafe", "request": call.request.to_string(), "response": call.response, "received_at": TIME});
    let line = json!({"operation": "refund", "subject": "A-1", "now": TIME, "exchanges": [patched(plain, exchange)]});
    format!("{}\n", patched(line, changes))
}

fn numbered(id: usize) -> String {
    line(&json!({"id": id}), &json!({}))
}

#[test]
fn a_host_that_waits_is_answered_at_once() {
    let mut stream = Stream::start();
    let mut input = stream.child.stdin.take().unwrap();
    let mut replies = BufReader::new(stream.child.stdout.take().unwrap()).lines();
    // The start of the next line must not hold an answer back.
    input.write_all(b"{").unwrap();
    for id in 0..3 {
        input.write_all(format!("{}{{", &numbered(id)[1..]).as_bytes()).unwrap();
        let reply: Value = serde_json::from_str(&replies.next().unwrap().unwrap()).unwrap();
        assert_eq!((&reply["id"], &reply["permitted"]), (&json!(id), &json!(true)));
    }
    drop(input);
    assert_eq!(replies.count(), 1);
    assert!(stream.child.wait().unwrap().success());
}

#[test]
fn a_host_that_writes_everything_first_does_not_deadlock() {
    let replies = Stream::replies((0..5000).map(numbered).collect::<String>().as_bytes());
    assert!(replies.iter().map(|reply| reply["id"].as_u64().unwrap()).eq(0..5000));
    assert!(replies.iter().all(|reply| reply["next"] == "proceed"));
}

#[test]
fn a_bad_line_gets_an_error_and_the_stream_goes_on() {
    let none = json!({});
    let lines = [
        "not json\n".to_owned(),
        "[]\n".to_owned(),
        numbered(1).replacen('{', r#"{"subject":"B-2","#, 1),
        line(&json!({"id": "x", "operation": "refnud"}), &none),
        line(&json!({"subject": ""}), &none),
        line(&json!({"subject": 1.5}), &none),
        line(&json!({"now": "yesterday"}), &none),
        line(&json!({"exchanges": null}), &none),
        line(&none, &json!({"provider": null})),
        line(&none, &json!({"request": 7})),
        line(&none, &json!({"received_at": null})),
        numbered(2),
    ];
    let mut replies = Stream::replies(lines.concat().as_bytes());
    assert_eq!(replies.pop().unwrap()["permitted"], true);
    assert!(replies.iter().all(|reply| reply["permitted"] == false && reply["next"].is_null()));
    let errors: Vec<_> = replies
        .iter()
        .map(|reply| format!("{} {}", reply["id"], reply["error"].as_str().unwrap()))
        .collect();
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn a_body_as_an_object_is_judged_as_strictly_as_its_text() {
    let nested = |depth| format!(r#""x":{}{},"#, "[".repeat(depth), "]".repeat(depth));
    let extras = [
        r#""model":"other","#.into(),
        r#""x":"\ud800","#.into(),
        r#""x":01,"#.into(),
        nested(127),
        nested(128),
        nested(100_000),
    ];
    let lines = extras.iter().flat_map(|extra: &String| {
        let body = sure().response.to_string().replacen('{', &format!("{{{extra}"), 1);
        let template = line(&json!({}), &json!({"response": "BODY"}));
        [
            template.replace("\"BODY\"", &json!(body).to_string()),
            template.replace("\"BODY\"", &body),
        ]
    });
    let replies = Stream::replies(lines.collect::<String>().as_bytes());
    let nexts = replies.chunks(2).map(|pair| {
        assert_eq!((&pair[0]["next"], &pair[0]["error"]), (&pair[1]["next"], &pair[1]["error"]));
        pair[0]["next"].as_str().unwrap()
    });
    assert!(nexts.eq(["ask_again", "ask_again", "ask_again", "proceed", "ask_again", "ask_again"]));
}

#[test]
fn lines_may_be_saved_as_on_windows() {
    let clean = numbered(1) + &numbered(2);
    let saved = format!("\u{feff}{}\r\n \r\n{}", numbered(1).trim_end(), numbered(2).trim_end());
    let utf16: Vec<_> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(Stream::replies(saved.as_bytes()), Stream::replies(clean.as_bytes()));
    assert_eq!(Stream::replies(&utf16[..]), Stream::replies(clean.as_bytes()));
}

#[test]
fn an_id_comes_back_with_all_its_digits() {
    let replies =
        Stream::replies(line(&json!({"id": u64::MAX, "subject": 42}), &json!({})).as_bytes());
    assert_eq!((&replies[0]["id"], &replies[0]["subject"]), (&json!(u64::MAX), &json!("42")));
}

#[test]
fn a_line_over_the_limit_is_refused_and_the_next_is_judged() {
    let rest = format!("\n{}", numbered(1));
    let replies = Stream::replies(
        std::io::repeat(b'x').take(MAX_LINE_BYTES as u64 + 1000).chain(rest.as_bytes()),
    );
    assert!(replies[0]["error"].as_str().unwrap().starts_with("line: larger than 160 MiB"));
    assert_eq!((replies.len(), &replies[1]["permitted"]), (2, &json!(true)));
}

#[test]
fn a_closed_pipe_ends_the_stream_quietly() {
    let mut stream = Stream::start();
    drop(stream.child.stdout.take());
    let (mut input, line) = (stream.child.stdin.take().unwrap(), numbered(0));
    assert!((0..1_000_000).any(|_| input.write_all(line.as_bytes()).is_err()), "it stops reading");
    let output = stream.child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
}

#[test]
fn a_line_binds_its_arguments_however_they_are_spelt() {
    let asked = sure().with_request(&json!({"state": {"cents": 500}})).request;
    let lines = [
        json!({"arguments": {"cents": 500}}),
        json!({"arguments": {"cents": 9_000_000}}),
        json!({"args": {"cents": 9}}),
        json!({"Argumnets": {"cents": 9}}),
        json!({"arguments": 9}),
    ];
    let lines = lines.map(|changes| {
        line(&changes, &json!({"request": asked.to_string()})).trim().to_owned() + "\n"
    });
    let replies = Stream::replies(lines.concat().as_bytes());
    assert_eq!(
        replies.iter().map(|reply| reply["next"].clone()).collect::<Value>(),
        json!(["proceed", "ask_again", null, null, null])
    );
}

/// A stream that is asked a line at a time.
struct Host {
    stream: Stream,
    replies: std::io::Lines<BufReader<std::process::ChildStdout>>,
}

impl Host {
    fn start() -> Self {
        let mut stream = Stream::start();
        Self { replies: BufReader::new(stream.child.stdout.take().unwrap()).lines(), stream }
    }

    fn ask(&mut self, line: &Value) -> Value {
        writeln!(self.stream.child.stdin.as_ref().unwrap(), "{line}").unwrap();
        self.replies.next().unwrap().unwrap().parse().unwrap()
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.stream.child.wait().unwrap();
    }
}

#[test]
fn a_line_with_a_state_is_told_what_to_ask_until_there_is_a_verdict() {
    let mut host = Host::start();
    let mut line = json!({"operation": "refund.large", "subject": "A-1", "arguments": {"cents": 5}, "now": TIME, "state": {"text": "a"}, "exchanges": []});
    for response in [Value::Null, json!("Bad gateway"), sure().response] {
        let reply = host.ask(&line);
        assert_eq!((&reply["permitted"], &reply["next"]), (&json!(false), &json!("ask_model")));
        let [asked] = &reply["requests"].as_array().unwrap()[..] else { panic!("{reply}") };
        assert!(
            asked["request"]
                .as_str()
                .unwrap()
                .contains(r#""state":{"order_id":"A-1","cents":5,"text":"a"}"#)
        );
        let exchange = json!({"provider": asked["provider"], "request": asked["request"], "response": response, "received_at": TIME});
        line["exchanges"].as_array_mut().unwrap().push(exchange);
    }
    let verdict = host.ask(&line);
    assert_eq!((&verdict["permitted"], &verdict["requests"]), (&json!(true), &json!([])));

    // Only a step sets a failed call aside, and only such a call.
    assert_eq!(host.ask(&patched(line.clone(), &json!({"state": null})))["next"], "ask_again");
    assert_eq!(
        host.ask(&patched(line.clone(), &json!({"arguments": {"cents": 6}})))["next"],
        "ask_again"
    );
    assert_eq!(
        host.ask(&patched(line.clone(), &json!({"now": "2027-01-02T10:00:00Z"})))["next"],
        "ask_again"
    );
    assert!(
        host.ask(&patched(line, &json!({"state": {"cents": 6}})))["error"]
            .as_str()
            .unwrap()
            .contains("another cents")
    );
}

#[test]
#[cfg(unix)]
fn sighup_reloads_the_policy_and_a_broken_one_leaves_the_old() {
    let (mut host, case) = (Host::start(), line(&json!({}), &json!({})).parse::<Value>().unwrap());
    let mut notes = BufReader::new(host.stream.child.stderr.take().unwrap()).lines();
    assert_eq!(host.ask(&case)["next"], "proceed");
    for (text, note, next) in [
        (policy(&json!({"decisions": {"eligible": {"act_at": 0.99}}})), "reloaded", "ask_person"),
        (policy(&json!({"gate": null})), "not reloaded, so the old policy stays", "ask_person"),
        (policy(&json!({})), "reloaded", "proceed"),
    ] {
        std::fs::write(host.stream.policy.path(), text).unwrap();
        let signal = format!("kill -HUP {}", host.stream.child.id());
        assert!(Command::new("sh").args(["-c", &signal]).status().unwrap().success());
        assert!(notes.next().unwrap().unwrap().starts_with(note));
        assert_eq!(host.ask(&case)["next"], next);
    }
}
