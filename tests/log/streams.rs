//! `curbi check --log`.

use std::fs::File;
use std::io::Write;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{
    CUSTOMERS_TEXT, Desk, NOW, STREAM, Stream, case, feed, from_lines, many, members, stdout, sure,
    to_lines,
};

#[test]
fn a_reply_is_the_same_logged_or_not() {
    let desk = Desk::new();
    let cases = to_lines(&[sure("A-1"), json!({"id": "bad"}), case("A-2", 0.97, 0.99)]) + "\n{";
    let unlogged =
        stdout(&feed(desk.command("check --policy policy.json --stream"), cases.clone()));
    let mut replies = from_lines(&stdout(&feed(desk.command(STREAM), cases).success()));
    let numbers: Value = replies.iter_mut().map(|reply| reply["entry"].take()).collect();
    assert_eq!((numbers, &replies), (json!([1, null, 2, null]), &from_lines(&unlogged)));

    let entries = desk.entries("log");
    assert_eq!((replies.len(), entries.len()), (4, 2));
    for (reply, entry) in [&replies[0], &replies[2]].into_iter().zip(&entries) {
        for member in
            ["operation", "subject", "permitted", "next", "decisions", "resolution", "error"]
        {
            assert_eq!(entry[member], reply[member]);
        }
        assert_eq!(entry["now"], NOW);
    }
}

#[test]
fn one_verdict_is_logged_whether_permitted_or_held() {
    let desk = Desk::new();
    for (case, status) in [(sure("A-1"), 0), (case("A-2", 0.8, 0.01), 1)] {
        let args = desk.one(&case);
        let unlogged = stdout(&desk.curbi(&args));
        desk.curbi(&(args + " --log log"))
            .code(status)
            .stdout(format!("{unlogged}  logged as entry {}\n", status + 1));
    }
    assert_eq!(members(&desk.entries("log"), "next"), ["proceed", "ask_person"]);
}

#[test]
fn no_customers_text_is_stored() {
    let desk = Desk::new();
    let mut rejected = sure("A-2");
    rejected["exchanges"][0]["response"] = json!({"error": {"message": CUSTOMERS_TEXT}});
    let replies = desk.append(&[sure("A-1"), rejected]);
    assert!(replies[1]["explanation"].as_str().unwrap().contains(CUSTOMERS_TEXT));
    assert_eq!(desk.entries("log")[1]["error"], replies[1]["error"]);
    assert!(!desk.read("log").contains(CUSTOMERS_TEXT));
}

#[test]
fn a_lone_line_is_answered_once_it_is_in_the_file() {
    let desk = Desk::new();
    let mut writer = Stream::start(desk.command(STREAM));
    writer.ask(sure("A-1"));
    assert_eq!(desk.lines("log").len(), 1);

    // The reply cannot come while this test holds the log's lock.
    let lock = File::open(desk.path("log")).unwrap();
    lock.lock().unwrap();
    writer.input.write_all((to_lines(&[sure("A-2")]) + "\n").as_bytes()).unwrap();
    thread::scope(|scope| {
        let reply = scope.spawn(|| writer.reply());
        thread::sleep(Duration::from_millis(100));
        assert!(!reply.is_finished());
        lock.unlock().unwrap();
    });
    assert_eq!((desk.lines("log").len(), writer.end()), (2, Some(0)));
}

#[test]
fn a_host_may_write_everything_before_it_reads() {
    let desk = Desk::new();
    let cases = many("A", 5000);
    let mut writer = Stream::start(desk.command(STREAM));
    writer.send(&cases);
    assert!(cases.iter().all(|case| writer.reply()["id"] == case["id"]));
    assert_eq!((writer.end(), desk.verified("log")), (Some(0), 5000));
}

#[test]
fn a_closed_pipe_ends_the_stream_quietly() {
    let desk = Desk::new();
    let Stream { mut child, mut input, output } = Stream::start(desk.command(STREAM));
    drop(output);
    let cases = to_lines(&many("A", 10));
    while input.write_all(cases.as_bytes()).is_ok() {}
    assert!(child.wait().unwrap().success());
    assert!(desk.verified("log") > 0);
}
