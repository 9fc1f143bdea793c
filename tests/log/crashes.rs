//! Kills, torn lines, failing writes, and files that are not ours.

use std::collections::HashSet;
use std::io::Write;
use std::thread;

use serde_json::Value;

use crate::support::{
    self, CURBI, Desk, STREAM, Stream, assert_has, feed, from_lines, many, members, stderr, stdout,
    sure, to_lines,
};

#[test]
fn every_answered_verdict_survives_a_kill() {
    let desk = Desk::new();
    let mut answered = Vec::new();
    for round in 0..12 {
        let Stream { mut child, mut input, output } = Stream::start(desk.command(STREAM));
        let cases = to_lines(&many(&format!("R{round}"), 200));
        let feeder = thread::spawn(move || while input.write_all(cases.as_bytes()).is_ok() {});
        for (index, line) in output.map_while(Result::ok).enumerate() {
            if index == round * 13 {
                child.kill().unwrap();
            }
            // The kill may tear a reply too.
            answered.extend(serde_json::from_str::<Value>(&line).map(|reply| reply["id"].clone()));
        }
        assert_eq!(child.wait().unwrap().code(), None);
        feeder.join().unwrap();
    }
    desk.append(&[sure("last")]);
    let logged = members(&desk.entries("log"), "subject");
    assert!(answered.len() >= 12 * 11 / 2 * 13 && logged.len() > answered.len());
    let logged: HashSet<_> = logged.iter().collect();
    assert!(answered.iter().all(|subject| logged.contains(subject)));
}

#[test]
fn a_torn_line_is_set_aside_wherever_it_was_cut() {
    let lines = Desk::with_entries(2).lines("log");
    for (whole, cut) in [(0, 1), (0, 13), (0, 900), (1, 1), (1, 900), (1, lines[1].len() - 2)] {
        let desk = Desk::new();
        let torn = &lines[whole][..cut];
        desk.write("log", lines[..whole].concat() + torn);
        assert_eq!(desk.fault("log")["line"], whole + 1);

        let run = feed(desk.command(STREAM), to_lines(&[sure("next")])).success();
        let aside = desk.names().into_iter().find(|name| name.starts_with("log.torn-")).unwrap();
        assert_has(&stderr(&run), &aside);
        assert_eq!((desk.read(&aside).as_str(), desk.mode(&aside)), (torn, 0o600));
        assert_eq!(desk.verified("log"), whole + 1);
    }
}

#[test]
fn an_entry_that_lacks_only_its_line_feed_is_kept() {
    let desk = Desk::with_entries(2);
    desk.write("log", desk.read("log").trim_end());
    desk.append(&[sure("next")]);
    assert_eq!(members(&desk.entries("log"), "subject"), ["A-0", "A-1", "next"]);
}

#[test]
fn a_running_writer_carries_on_after_anothers_crash() {
    let desk = Desk::new();
    let mut writer = Stream::start(desk.command(STREAM));
    writer.ask(sure("before"));
    desk.write("log", desk.read("log") + "{\"curbi_log\":1,\0\0\0");
    assert_eq!(writer.ask(sure("after"))["permitted"], true);
    assert_eq!((writer.end(), desk.verified("log")), (Some(0), 2));
}

#[test]
fn a_file_that_is_not_our_log_is_left_untouched() {
    let desk = Desk::with_entries(2);
    let log = desk.read("log");
    let files = [
        (desk.read("policy.json"), "not a receipt log"),
        ("notes without a line feed".into(), "not a receipt log"),
        ("{\"a\":1}\n{\"a\":".into(), "not a receipt log"),
        ("\n".into(), "not a receipt log"),
        (format!("notes\n{log}"), "not a receipt log"),
        (format!("{log}notes\nand more"), "cannot carry the chain on"),
        (log.replace("A-1", "A-7"), "cannot carry the chain on"),
    ];
    let one = desk.one(&sure("B-1"));
    for (text, cause) in files {
        desk.write("log", &text);
        let names = desk.names();
        for command in [STREAM, &format!("{one} --log log"), "log rotate log archive"] {
            assert_has(&stderr(&desk.curbi(command).code(2).stdout("")), cause);
        }
        assert_eq!((desk.read("log"), desk.names()), (text, names));
    }
    for (log, cause) in
        [(".", "folder"), ("/dev/null", "device"), ("-", "name a file"), ("a/b", "cannot open a/b")]
    {
        assert_has(&stderr(&desk.curbi(&format!("{one} --log {log}")).code(2).stdout("")), cause);
    }
}

/// `curbi`, unable to make a file larger than 16 KiB.
fn with_a_small_disk(desk: &Desk, args: &str) -> std::process::Command {
    let (mut command, args) = (desk.program("sh"), args.replace("LOG", "log"));
    command.args(["-c", &format!("trap '' XFSZ; ulimit -f 32; exec \"$0\" {args}"), CURBI]);
    command
}

#[test]
fn nothing_in_a_batch_that_cannot_be_written_is_permitted() {
    let desk = Desk::with_entries(1);
    let run = feed(with_a_small_disk(&desk, STREAM), to_lines(&many("B", 40))).code(2);
    assert_has(&stderr(&run), "could not be logged");

    let (permitted, refused): (Vec<_>, Vec<_>) =
        from_lines(&stdout(&run)).into_iter().partition(|reply| reply["permitted"] == true);
    assert!(refused.len() > 30 && permitted.len() + refused.len() == 40);
    for reply in refused {
        assert!(reply["next"].is_null() && reply["decisions"][0].is_null());
        assert_has(reply["error"].as_str().unwrap(), "cannot write to");
    }
    assert_eq!(members(&desk.entries("log")[1..], "subject"), members(&permitted, "subject"));
}

#[test]
fn one_verdict_that_cannot_be_written_is_not_given() {
    let desk = Desk::with_entries(10);
    let before = desk.read("log");
    let args = desk.one(&sure("B-1")) + " --json --log log";
    assert_has(
        &stderr(&feed(with_a_small_disk(&desk, &args), "").code(2).stdout("")),
        "cannot write to",
    );
    assert_eq!(desk.read("log"), before);
}

#[test]
fn an_index_that_cannot_be_written_lets_nothing_through_twice() {
    // After a rotation the index is the larger file, and so the first to be refused.
    let (desk, earlier) = (Desk::new(), many("held", 50));
    let unsure = |case: &Value| support::case(case["subject"].as_str().unwrap(), 0.8, 0.01);
    desk.append(&earlier.iter().map(unsure).chain([sure("A-1")]).collect::<Vec<_>>());
    desk.curbi("log rotate log archive").success();
    assert!(desk.path("log.index").metadata().unwrap().len() > 300 * 512);
    let mut limited = desk.program("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 300; exec \"$0\" \"$@\" 2>/dev/null", CURBI]);
    limited.args(STREAM.replace("LOG", "log").split(' '));
    let mut writer = Stream::start(limited);
    writer.ask(unsure(&sure("held too")));
    let cases = many("B", 40);
    let first: Vec<_> =
        cases.iter().map(|case| writer.ask(case.clone())["permitted"] == true).collect();
    writer.end();
    assert!(first[0] && !first[39]);

    let second = members(&desk.append(&cases), "permitted");
    assert!(first.iter().zip(&second).all(|(first, second)| second != first));
    assert_eq!(desk.append(&[sure("A-1")])[0]["permitted"], false);
    assert!(desk.pending().starts_with(&(1..=50).chain([52]).collect::<Vec<_>>()));
    desk.curbi("log replay archive log").success();
}

#[test]
fn a_stream_recovers_from_a_failed_write() {
    let desk = Desk::new();
    let mut writer = Stream::start(with_a_small_disk(&desk, &format!("{STREAM} 2>/dev/null")));
    assert_eq!(writer.ask(sure(&"long".repeat(10_000)))["permitted"], false);
    assert_eq!(writer.ask(sure("short"))["permitted"], true);
    assert_eq!((writer.end(), desk.verified("log")), (Some(2), 1));
}
