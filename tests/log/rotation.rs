//! Several processes on one file, and rotation under them.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::thread;

use crate::support::{
    Desk, STREAM, Stream, assert_has, many, members, printed, stderr, stdout, sure,
};

#[test]
fn processes_append_while_the_log_is_rotated_and_read() {
    let desk = Desk::with_entries(0);
    let mut archives = Vec::new();
    thread::scope(|scope| {
        let writers = ["A", "B", "C", "D"].map(|name| {
            let writer = Stream::start(desk.command(STREAM));
            scope.spawn(move || {
                let replies = writer.ask_all(&many(name, 150), 3);
                assert!(replies.iter().all(|reply| reply["permitted"] == true));
            })
        });
        while archives.len() < 3 || !writers.iter().all(thread::ScopedJoinHandle::is_finished) {
            let archive = format!("archive-{}", archives.len());
            desk.curbi(&format!("log rotate log {archive}")).success();
            desk.verified("log");
            archives.push(archive);
        }
    });
    let subjects = members(&desk.entries(&(archives.join(" ") + " log")), "subject");
    assert_eq!(subjects.len(), 600);
    for name in ["A", "B", "C", "D"] {
        let own = subjects.iter().filter(|subject| subject.as_str().unwrap().starts_with(name));
        assert!(own.eq(&members(&many(name, 150), "subject")));
    }
}

/// `first` has two entries, `second` none, `third` three and `log` one.
fn rotated() -> Desk {
    let desk = Desk::with_entries(2);
    desk.curbi("log rotate log first")
        .success()
        .stdout("first ends at entry 2; log carries the chain on\n");
    desk.curbi("log rotate log second").success();
    desk.append(&many("B", 3));
    desk.curbi("log rotate log third").success();
    desk.append(&[sure("C-0")]);
    desk
}

#[test]
fn a_missing_or_misplaced_file_is_shown() {
    let desk = rotated();
    assert_eq!(desk.verified("first second third log"), 6);
    let wrong = [
        ("first third log", "third"),
        ("first second log", "log"),
        ("second first third", "first"),
        ("first first", "first"),
    ];
    for (files, bad) in wrong {
        let fault = desk.fault(files);
        assert_eq!((&fault["file"], &fault["line"]), (&bad.into(), &1.into()));
    }
    desk.write("third", desk.lines("third")[..3].concat());
    assert_eq!(desk.fault("first second third log")["file"], "log");
}

#[test]
fn a_later_file_says_where_it_starts() {
    let desk = rotated();
    let report = |files| printed(&desk.curbi(&format!("log verify --json {files}")).success());
    assert!(report("first")["starts_after"].is_null());
    assert_eq!(report("log")["entries"], 1);
    assert_eq!(report("log")["starts_after"]["entries"], 5);
    assert_eq!(report("log")["starts_after"]["head"], report("third")["head"]);
    assert_has(&stdout(&desk.curbi("log verify log")), "starts after entry 5");

    desk.write("log", &desk.lines("log")[1]);
    assert_eq!(desk.fault("log")["line"], 1);
}

#[test]
fn rotation_overwrites_nothing() {
    let desk = rotated();
    symlink("log", desk.path("link")).unwrap();
    symlink("nowhere", desk.path("dangling")).unwrap();
    let state = || (desk.read("log"), desk.read("first"), desk.names());
    let before = state();
    for archive in ["first", "log", "./log", "link", "dangling", "."] {
        assert_has(
            &stderr(&desk.curbi(&format!("log rotate log {archive}")).code(2)),
            "already exists",
        );
    }
    assert_has(&stderr(&desk.curbi("log rotate gone new").code(2)), "cannot open gone");
    assert_eq!(state(), before);
}

#[test]
fn a_rotation_that_was_killed_halfway_can_be_finished() {
    let desk = Desk::with_entries(1);
    fs::hard_link(desk.path("log"), desk.path("archive")).unwrap();
    desk.append(&[sure("B-0")]);
    desk.curbi("log rotate log archive").success();
    assert_eq!((desk.verified("archive"), desk.verified("archive log")), (2, 2));
}

#[test]
fn a_symbolic_link_stays_one() {
    let desk = Desk::new();
    symlink("real", desk.path("log")).unwrap();
    desk.append(&[sure("A-0")]);
    desk.curbi("log rotate log archive").success();
    desk.append(&[sure("A-1")]);
    assert!(desk.path("log").is_symlink());
    assert_eq!(desk.verified("archive real"), 2);
}

#[test]
fn logs_are_private_unless_their_owner_shares_them() {
    let desk = rotated();
    assert_eq!(["first", "third", "log"].map(|name| desk.mode(name)), [0o600; 3]);
    let share =
        || fs::set_permissions(desk.path("log"), fs::Permissions::from_mode(0o640)).unwrap();
    share();
    desk.curbi("log rotate log fourth").success();
    assert_eq!(desk.mode("log"), 0o640);

    fs::remove_file(desk.path("log.index")).unwrap();
    desk.write("log", "");
    desk.append(&[sure("A-0")]);
    assert_eq!(desk.mode("log"), 0o600);
}
