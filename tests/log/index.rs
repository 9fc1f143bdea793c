//! A file's index: lost, stale, damaged or another log's, with and without archives.

use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::thread;
use std::time::UNIX_EPOCH;

use curbi_decisions::log::Log;
use curbi_decisions::stream::Line;
use serde_json::Value;

use crate::support::{
    Desk, STREAM, Stream, assert_has, case, feed, gate, many, members, stderr, stdout, sure,
    to_lines,
};

/// Enough entries that a writer brings the index up to date.
const MANY: usize = 80;

/// A log with a hold at entry 1, an approved one at 2 and a rejected one at 3, and then permits.
fn busy() -> Desk {
    let desk = Desk::new();
    desk.append(&["held", "approved", "rejected"].map(|subject| case(subject, 0.8, 0.01)));
    desk.curbi("log review log 2 approve --by dana").success();
    desk.curbi("log review log 3 reject --by dana").success();
    desk.append(&many("A", MANY));
    desk.curbi("log index log").success();
    desk
}

#[track_caller]
fn assert_remembers(desk: &Desk) {
    assert_eq!(desk.pending()[0], 1);
    let replies = desk.append(&["A-0", "A-79", "approved", "rejected"].map(sure));
    assert_eq!(members(&replies, "next"), ["ask_person"; 4]);
}

fn index(desk: &Desk) -> Vec<u8> {
    fs::read(desk.path("log.index")).unwrap()
}

#[test]
fn an_index_that_cannot_be_trusted_is_rebuilt() {
    let (desk, other) = (busy(), Desk::new());
    other.append(&many("B", 2 * MANY));
    let (good, foreign) = (index(&desk), index(&other));
    assert!(good.windows(4).any(|bytes| bytes == b"A-79"));

    let with_page = |page: usize, byte| {
        let mut bytes = good.clone();
        bytes[page * 4096..][..4096].fill(byte);
        bytes
    };
    let pages = (0..good.len() / 4096).flat_map(|page| [with_page(page, 0), with_page(page, 0xff)]);
    let whole = [Vec::new(), b"notes".to_vec(), good[..good.len() / 2].to_vec(), foreign];
    let log = desk.read("log");
    for damaged in whole.into_iter().chain(pages) {
        desk.write("log", &log);
        desk.write("log.index", damaged);
        assert_remembers(&desk);
    }
    fs::remove_file(desk.path("log.index")).unwrap();
    assert_remembers(&desk);
}

#[test]
fn damage_inside_the_indexs_pages_hides_no_permit() {
    let desk = Desk::with_entries(2 * MANY);
    desk.curbi("log index log").success();
    let (log, good, gate) = (desk.read("log"), index(&desk), gate());
    let subjects = ["A-0", "A-77", "A-159"];
    let cases = subjects.map(sure);
    let places = |subject: &'static [u8]| {
        good.windows(subject.len()).enumerate().filter(move |it| it.1 == subject)
    };
    for (at, _) in subjects.map(str::as_bytes).into_iter().flat_map(places) {
        // The key's first letter, its subject, a digest and the entry's number; up, and down.
        for (at, byte) in [(at - 2, 0), (at, 0xff), (at + 8, 0), (at + 25, 0xff), (at + 35, 0x7f)] {
            let mut damaged = good.clone();
            damaged[at.min(good.len() - 1)] = byte;
            desk.write("log", &log);
            desk.write("log.index", damaged);
            let log = Log::open(desk.location()).unwrap();
            let judged = |case: &Value| {
                Line::parse(case.to_string().as_bytes()).authorize(&gate, UNIX_EPOCH.into())
            };
            let verdicts: Vec<_> =
                cases.iter().map(|case| log.submit(judged(case).unwrap())).collect();
            let named = verdicts.into_iter().map(|it| it.wait().unwrap().ruling().earlier_permit());
            assert!(named.eq([1, 78, 160].map(Some)), "byte {at}");
        }
    }
}

#[test]
fn a_stale_index_catches_up_even_across_rotations() {
    let empty = index(&Desk::with_entries(0));
    let desk = busy();
    let early = index(&desk);
    for rotations in 0..3 {
        desk.append(&many(&format!("R{rotations}"), MANY));
        for stale in [&empty, &early] {
            desk.write("log.index", stale);
            assert_remembers(&desk);
            assert_eq!(desk.append(&[sure(&format!("R{rotations}-1"))])[0]["permitted"], false);
        }
        desk.curbi(&format!("log rotate log archive-{rotations}")).success();
    }
}

#[test]
fn a_running_writer_notices_that_its_index_or_its_log_was_replaced() {
    let desk = busy();
    let mut writer = Stream::start(desk.command(STREAM));
    assert_eq!(writer.ask(sure("new"))["permitted"], true);
    fs::remove_file(desk.path("log.index")).unwrap();
    assert_eq!(members(&["new", "A-1"].map(|it| writer.ask(sure(it))), "permitted"), [false; 2]);

    let other = Desk::new();
    other.append(&many("B", 2 * MANY));
    desk.write("log", other.read("log"));
    assert_eq!(members(&["B-1", "A-1"].map(|it| writer.ask(sure(it))), "permitted"), [false, true]);
}

#[test]
fn nothing_is_permitted_while_the_index_shows_that_the_log_has_lost_lines() {
    let desk = busy();
    desk.curbi("log review log 1 approve --by dana").success();
    desk.curbi("log index log").success();
    let assert_holds = |restored: &str| {
        desk.write("log", restored);
        let run = feed(desk.command(STREAM), to_lines(&[sure("held")])).code(2).stdout("");
        assert_has(&stderr(&run), "has lost lines");
    };
    let lines = desk.lines("log");
    let (older, all) = (lines[..10].concat(), lines.concat());
    // Without the last approval, without many permits, as a copy that broke off, and emptied.
    for restored in [&lines[..lines.len() - 1].concat(), &older, &all[..all.len() / 2], ""] {
        assert_holds(restored);
    }
    desk.write("log", &all);
    desk.curbi("log rotate log archive").success();
    desk.append(&many("B", MANY));
    assert_holds(&all);

    desk.write("log", older);
    desk.curbi("log index log").success();
    assert_eq!(members(&desk.append(&["A-0", "A-79"].map(sure)), "permitted"), [false, true]);
}

#[test]
fn a_log_that_is_gone_starts_anew_only_without_its_index() {
    let desk = Desk::new();
    desk.append(&[sure("A-1")]);
    fs::remove_file(desk.path("log")).unwrap();
    let run = feed(desk.command(STREAM), to_lines(&[sure("A-1")])).code(2).stdout("");
    assert_has(&stderr(&run), "is gone");

    fs::remove_file(desk.path("log.index")).unwrap();
    assert_eq!(members(&desk.append(&[sure("A-1")]), "permitted"), [true]);
}

#[test]
fn a_torn_last_line_is_set_aside_even_if_the_index_has_it() {
    let desk = busy();
    let log = desk.read("log");
    desk.write("log", &log[..log.len() - 20]);
    let run = feed(desk.command(STREAM), to_lines(&[sure("new")])).success();
    assert_has(&stderr(&run), "is set aside");
}

#[test]
fn the_index_outlives_an_archive() {
    let desk = busy();
    desk.append(&[sure("last")]);
    desk.curbi("log rotate log archive").success();
    fs::remove_file(desk.path("archive")).unwrap();
    assert_remembers(&desk);
    assert_eq!(desk.append(&[sure("last")])[0]["permitted"], false);
    desk.curbi("log review log 1 approve --by dana").success();
    desk.assert_replays();
}

/// Two archives, of which the first has been moved, and no index.
fn without_an_archive() -> Desk {
    let desk = busy();
    desk.curbi("log rotate log first").success();
    desk.append(&[sure("B-0")]);
    desk.curbi("log rotate log second").success();
    desk.append(&[sure("C-0")]);
    fs::rename(desk.path("first"), desk.path("moved")).unwrap();
    fs::remove_file(desk.path("log.index")).unwrap();
    desk
}

#[test]
fn nothing_is_permitted_until_a_missing_archive_is_named() {
    let desk = without_an_archive();
    // Another log's file has taken its name.
    desk.write("first", Desk::with_entries(1).read("log"));
    let before = (desk.read("log"), desk.names().len());
    for command in
        [STREAM, "log pending log", "log review log 1 approve --by dana", "log index log"]
    {
        let run = feed(desk.command(command), to_lines(&[sure("new")])).code(2).stdout("");
        assert_has(
            &stderr(&run),
            "the archive that ends at entry 83, once first; run `curbi log index ",
        );
    }
    assert_has(
        &stderr(&desk.curbi("log index log moved first").code(2)),
        "first: is no archive of this log",
    );
    assert_eq!((desk.read("log"), desk.names().len()), before);

    desk.curbi("log index log moved").success().stdout("indexed the log up to entry 85\n");
    assert_remembers(&desk);
    desk.curbi("log index log second moved").success();
}

#[test]
fn forgetting_is_on_the_record_and_lasts() {
    let desk = without_an_archive();
    desk.curbi("log index log second --without-archives")
        .success()
        .stdout("indexed the log up to entry 85, without the entries up to 83\n");
    assert_has(
        &stdout(&desk.curbi("log show log")),
        "FORGOT the permits, holds and withdrawals up to entry 83",
    );
    assert_eq!(
        members(&desk.append(&["A-0", "B-0", "C-0"].map(sure)), "permitted"),
        [true, false, false]
    );

    desk.curbi("log rotate log third").success();
    fs::remove_file(desk.path("log.index")).unwrap();
    assert_eq!(
        members(&desk.append(&["A-0", "A-1", "B-0"].map(sure)), "permitted"),
        [false, true, false]
    );
    desk.curbi("log replay moved second third log").success();
}

#[test]
fn a_changed_line_stops_a_rebuild_and_is_named() {
    let desk = busy();
    desk.write("log", desk.read("log").replace("\"A-3\"", "\"Z-3\""));
    fs::remove_file(desk.path("log.index")).unwrap();
    let run = feed(desk.command(STREAM), to_lines(&[sure("A-3")])).code(2).stdout("");
    assert_has(&stderr(&run), "line 9: the line does not match its hash");
    assert_has(&stderr(&run), "`curbi log rotate`");

    desk.curbi("log rotate log evidence").success();
    desk.curbi("log index log --without-archives").success();
    assert_eq!(desk.append(&[sure("new")])[0]["entry"], 84);
}

#[test]
fn no_kill_lets_an_action_be_permitted_twice() {
    let desk = Desk::new();
    let mut permitted = HashSet::new();
    // Each round starts with all that came before, and is killed among new actions.
    for round in 1..=8 {
        let Stream { mut child, mut input, output } = Stream::start(desk.command(STREAM));
        let cases = to_lines(&many("A", round * 100 + 200));
        let feeder = thread::spawn(move || input.write_all(cases.as_bytes()).map(|()| input));
        for (index, line) in output.map_while(Result::ok).enumerate() {
            if index == round * 100 - 7 * round {
                child.kill().unwrap();
            }
            let reply = serde_json::from_str::<Value>(&line).unwrap_or_default();
            assert!(reply["permitted"] != true || permitted.insert(reply["subject"].clone()));
        }
        child.wait().unwrap();
        drop(feeder.join().unwrap());
    }
    desk.append(&[]);
    let logged = members(&desk.entries("log --outcome permitted"), "subject");
    assert_eq!(HashSet::<&Value>::from_iter(&logged).len(), logged.len());
    assert!(permitted.len() > 100 && permitted.iter().all(|subject| logged.contains(subject)));
    desk.assert_replays();
}

#[test]
fn the_index_is_as_private_as_its_log() {
    let desk = Desk::with_entries(1);
    assert_eq!(desk.mode("log.index"), 0o600);
    fs::set_permissions(desk.path("log"), fs::Permissions::from_mode(0o660)).unwrap();
    desk.curbi("log index log").success();
    assert_eq!(desk.mode("log.index"), 0o660);
}

#[test]
fn a_slip_in_the_name_starts_no_log() {
    let desk = Desk::new();
    for command in [
        "pending gone",
        "review gone 1 approve --by dana",
        "index gone",
        "draw gone --question q --size 1",
    ] {
        assert_has(&stderr(&desk.curbi(&format!("log {command}")).code(2)), "cannot open gone");
    }
    assert_eq!(desk.names(), ["policy.json"]);
}
