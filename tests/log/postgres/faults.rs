//! Servers, networks and hosts that fail. Nothing is permitted twice, and nothing answered is lost.

use std::collections::BTreeSet;
use std::io::Write;
use std::net::Shutdown;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::Value;

use super::server::{Server, until};
use super::{Database, assert_cannot_run, assert_refused, check, proxy, with_a_server};
use crate::support::{STREAM, Stream, assert_has, case, feed, many, members, stderr, stdout, sure};

with_a_server!(
    a_server_that_crashes_under_writers_loses_no_answer,
    a_restart_between_two_verdicts_goes_unnoticed,
    a_commit_whose_answer_is_lost_permits_nothing,
    a_host_that_is_killed_gives_the_lock_up,
    a_host_that_freezes_is_cut_off,
    a_host_that_freezes_within_a_request_is_cut_off,
    a_server_that_stops_answering_meets_a_deadline,
    a_row_that_was_changed_or_deleted_is_found,
    a_lost_mark_or_changed_hold_is_made_anew_from_the_chain,
);

/// What the request that appends and commits has in it.
const APPEND: &[u8] = b"log_append";

fn stream(database: &Database, url: &str) -> Stream {
    Stream::start(database.command(&STREAM.replace("LOG", url)))
}

fn has(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

fn a_server_that_crashes_under_writers_loses_no_answer() {
    // Left to these defaults, it would lose its last commits.
    let database = Database::on(Server::start(&["synchronous_commit=off", "wal_writer_delay=10s"]));
    let (cases, answered, is_back) = (many("A", 400), AtomicUsize::new(0), AtomicBool::new(false));
    let race = |batch: usize| {
        let (mut writer, mut replies) = (stream(&database, "LOG"), Vec::new());
        let mut is_last_round = false;
        while !is_last_round {
            is_last_round = is_back.load(SeqCst);
            for cases in cases.chunks(batch) {
                writer.send(cases);
                replies.extend(cases.iter().map(|_| writer.reply()));
                answered.fetch_or(batch, SeqCst);
                if replies.last().unwrap()["entry"].is_null() {
                    is_last_round = false;
                    thread::sleep(Duration::from_millis(50));
                    break;
                }
            }
        }
        writer.end();
        replies
    };
    let replies = thread::scope(|scope| {
        let racers = [1, 4, 32].map(|batch| scope.spawn(move || race(batch)));
        until("each has an answer", || answered.load(SeqCst) == 1 | 4 | 32);
        database.server.restart();
        is_back.store(true, SeqCst);
        racers.map(|racer| racer.join().unwrap()).concat()
    });

    let (logged, refused): (Vec<_>, Vec<_>) =
        replies.iter().partition(|reply| reply["entry"].is_u64());
    assert!(!refused.is_empty() && refused.iter().all(|reply| reply["permitted"] != true));
    let (entries, mut numbers) = (database.entries("LOG"), BTreeSet::new());
    for reply in logged {
        let number = usize::try_from(reply["entry"].as_u64().unwrap()).unwrap();
        let entry = &entries[number - 1];
        assert_eq!((&entry["subject"], &entry["next"]), (&reply["subject"], &reply["next"]));
        assert!(numbers.insert(number));
    }
    let permits = entries.iter().filter(|entry| entry["next"] == "proceed");
    let subjects: Vec<_> = permits.map(|entry| entry["subject"].to_string()).collect();
    assert_eq!((subjects.len(), BTreeSet::from_iter(&subjects).len()), (400, 400));
}

fn a_restart_between_two_verdicts_goes_unnoticed() {
    let database = Database::on(Server::start(&["synchronous_commit=off", "wal_writer_delay=10s"]));
    let mut writer = stream(&database, "LOG");
    let ask = |writer: &mut Stream| ["A", "B"].map(|subject| writer.ask(sure(subject)));
    assert_eq!(members(&ask(&mut writer), "permitted"), [true; 2]);
    database.server.restart();
    assert_eq!(members(&ask(&mut writer), "next"), ["ask_person"; 2]);

    database.server.crash();
    assert_refused(&writer.ask(sure("C")), "error connecting to server");
    database.server.restart();
    assert_eq!(writer.ask(sure("C"))["permitted"], true);
    assert_eq!((writer.end(), database.verified("LOG")), (Some(2), 5));
}

fn a_commit_whose_answer_is_lost_permits_nothing() {
    let (database, is_armed) = (Database::new(), Arc::new(AtomicBool::new(false)));
    let port = proxy::start(database.server.port, Duration::ZERO, {
        let is_armed = Arc::clone(&is_armed);
        move |bytes, ends| {
            if has(bytes, APPEND) && is_armed.swap(false, SeqCst) {
                ends.host.shutdown(Shutdown::Both)?;
            }
            (&ends.server).write_all(bytes)
        }
    });
    database.append(&[]);
    let mut writer = stream(&database, &database.through(port));
    // A first write commits under the lock, and one that follows another does on a guess.
    for (subject, entry) in [("A", 1), ("B", 4)] {
        is_armed.store(true, SeqCst);
        assert_refused(&writer.ask(sure(subject)), "the commit may have gone through");
        until("it is committed", || database.verified("LOG") == entry);
        let again = writer.ask(sure(subject));
        assert_has(again["explanation"].as_str().unwrap(), &format!("permitted in entry {entry}"));
        assert_eq!(writer.ask(sure(&format!("{subject}'")))["permitted"], true);
    }
    database.assert_replays();
}

/// A host that has the lock and wants a permit for `A`. Only `sent` bytes of its append get through
/// for now. The rest follows if the sender is dropped, and is lost if it sends.
fn stuck(database: &Database, timeout: u32, sent: usize) -> (Stream, Sender<()>) {
    database.append(&[]);
    let ((thaw, thawed), (report, is_stuck)): (_, (Sender<()>, Receiver<()>)) =
        (mpsc::channel(), mpsc::channel());
    let thawed = Mutex::new(thawed);
    let port = proxy::start(database.server.port, Duration::ZERO, move |bytes, ends| {
        let (before, after) = bytes.split_at(if has(bytes, APPEND) { sent } else { bytes.len() });
        (&ends.server).write_all(before)?;
        if !after.is_empty() && report.send(()).is_ok() && thawed.lock().unwrap().recv().is_ok() {
            return Ok(());
        }
        (&ends.server).write_all(after)
    });
    let mut host = stream(database, &format!("{}&timeout={timeout}", database.through(port)));
    host.send(&[sure("A")]);
    is_stuck.recv().unwrap();
    (host, thaw)
}

fn a_host_that_is_killed_gives_the_lock_up() {
    let database = Database::new();
    let (mut host, discard) = stuck(&database, 3600, 0);
    host.child.kill().unwrap();
    host.end();
    discard.send(()).unwrap();
    assert_eq!(database.append(&[sure("A")])[0]["permitted"], true);
    assert_eq!(database.verified("LOG"), 1);
}

fn assert_cut_off(database: &Database, (mut frozen, thaw): (Stream, Sender<()>), timeout: u32) {
    let mut other = stream(database, &format!("{}&timeout={timeout}", database.url()));
    assert_eq!(other.ask(sure("A"))["permitted"], true);
    drop(thaw);
    assert_refused(&frozen.reply(), "postgres://");
    assert_eq!(frozen.ask(sure("A"))["next"], "ask_person");
    assert_eq!(database.verified("LOG"), 2);
}

fn a_host_that_freezes_is_cut_off() {
    let database = Database::new();
    // The other host would wait for long, so it is the server that ends the session.
    assert_cut_off(&database, stuck(&database, 4, 0), 3600);
}

fn a_host_that_freezes_within_a_request_is_cut_off() {
    let database = Database::new();
    assert_cut_off(&database, stuck(&database, 3600, 1000), 4);
}

fn a_server_that_stops_answering_meets_a_deadline() {
    let (database, is_silent) = (Database::new(), Arc::new(AtomicBool::new(false)));
    let port = proxy::start(database.server.port, Duration::ZERO, {
        let is_silent = Arc::clone(&is_silent);
        move |bytes, ends| {
            if is_silent.load(SeqCst) { Ok(()) } else { (&ends.server).write_all(bytes) }
        }
    });
    database.append(&[]);
    let url = |timeout: u32| format!("{}&timeout={timeout}", database.through(port));
    let mut writer = stream(&database, &url(3));
    assert_eq!(writer.ask(sure("A"))["permitted"], true);

    is_silent.store(true, SeqCst);
    writer.send(&[sure("B")]);
    for command in [check(&database, "B", &url(1)), format!("log verify {}", url(1))] {
        assert_cannot_run(database.curbi(&command), "the server has not answered in 1 s");
    }
    assert_refused(&writer.reply(), "the server has not answered in 3 s");
    is_silent.store(false, SeqCst);
    assert_eq!(writer.ask(sure("B"))["permitted"], true);
}

fn a_row_that_was_changed_or_deleted_is_found() {
    let edit = "UPDATE SCHEMA.log_lines SET line = overlay(line PLACING 'x' FROM 99) WHERE number";
    let delete = "DELETE FROM SCHEMA.log_lines WHERE number";
    let changes: [(String, Value); 9] = [
        (format!("{edit} = 2"), 2.into()),
        (format!("{edit} = 3"), 3.into()),
        (format!("{delete} = 1"), 1.into()),
        (format!("{delete} = 2"), 2.into()),
        (format!("{delete} = 3"), 3.into()),
        (format!("{delete} > 0"), 1.into()),
        ("DELETE FROM SCHEMA.log_head".into(), Value::Null),
        ("UPDATE SCHEMA.log_head SET entries = 2".into(), Value::Null),
        ("INSERT INTO SCHEMA.log_lines VALUES (0, 'x')".into(), 1.into()),
    ];
    let server = Database::new().server;
    for (change, line) in changes {
        let database = Database::on(Arc::clone(&server));
        database.append(&many("A", 3));
        database.sql(&change);
        assert_eq!(database.fault("LOG")["line"], line, "{change}");
        database.curbi("log export LOG").code(1);
        if change.starts_with(delete) {
            // Writing on neither hides it nor forgets the permit.
            assert_eq!(database.append(&[sure("A-2")])[0]["permitted"], false);
            database.fault("LOG");
        }
    }
}

fn a_lost_mark_or_changed_hold_is_made_anew_from_the_chain() {
    let database = Database::new();
    database.append(&[sure("A"), case("B", 0.8, 0.01)]);
    let assert_marks_stay = || {
        for change in ["DELETE FROM MARKS", "TRUNCATE MARKS", "UPDATE MARKS SET key = ''"] {
            let change = change.replace("MARKS", &format!("{}.log_marks", database.schema));
            let said = stderr(&feed(database.server.client("psql"), change));
            assert_has(&said, "being permitted twice, and must stay");
        }
    };
    assert_marks_stay();
    database.sql(
        "SET session_replication_role = replica; DELETE FROM SCHEMA.log_marks; \
         UPDATE SCHEMA.log_holds SET line = overlay(line PLACING 'x' FROM 99)",
    );
    assert_cannot_run(database.curbi("log review LOG 2 approve --by dana"), "curbi log index");
    assert_has(&stdout(&database.curbi("log index LOG").success()), "up to entry 2");
    assert_eq!(database.pending(), [2]);
    assert_marks_stay();
    assert_eq!(database.append(&[sure("A")])[0]["permitted"], false);
}
