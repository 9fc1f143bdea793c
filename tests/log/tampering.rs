//! Each kind of tampering fails `verify`, at the first bad line.

use curbi_decisions::log::{Reader, Source};

use crate::support::{Desk, assert_has, feed, many, rechained, stderr, stdout};

#[test]
fn every_changed_bit_is_found_in_its_line() {
    let desk = Desk::new();
    let mut small = many("A", 1);
    small[0]["exchanges"] = serde_json::json!([]);
    desk.append(&[]);
    desk.curbi("log rotate log archive").success();
    desk.append(&small);
    let mut bytes = desk.read("log").into_bytes();
    let first_line = desk.lines("log")[0].len();
    for at in 0..bytes.len() {
        // All eight bits of the first line and of both ends of the second; in between, one a byte.
        let is_edge = at < first_line + 50 || at + 200 > bytes.len();
        for bit in (0..8).filter(|bit| is_edge || *bit == at % 8) {
            bytes[at] ^= 1 << bit;
            let error =
                Reader::new([Source::stream("log", bytes.as_slice())]).verify().unwrap_err();
            let line = if at < first_line { 1 } else { 2 };
            assert_eq!(error.fault().unwrap().line(), Some(line), "bit {bit} of byte {at}");
            bytes[at] ^= 1 << bit;
        }
    }
    assert_eq!(
        Reader::new([Source::stream("log", bytes.as_slice())]).verify().unwrap().entries(),
        1
    );
}

#[test]
fn removed_added_and_swapped_lines_are_named() {
    type Change = fn(&mut Vec<String>);
    let changes: [(Change, u64, &str); 12] = [
        (|lines| drop(lines.remove(0)), 1, "skips 1 entry"),
        (|lines| drop(lines.drain(1..3)), 2, "skips 2 entries"),
        (|lines| lines.swap(2, 3), 3, "skips 1 entry"),
        (|lines| lines.insert(2, lines[1].clone()), 3, "goes back 1 entry"),
        (|lines| lines.push(lines[4].clone()), 6, "goes back 1 entry"),
        (|lines| lines.insert(0, "{}\n".into()), 1, "changed or added"),
        (|lines| lines.insert(3, "\n".into()), 4, "changed or added"),
        (|lines| lines.push("\n".into()), 6, "changed or added"),
        (|lines| lines[4] = lines[4].replace("A-4", "A-9"), 5, "changed or added"),
        (|lines| lines[0] = rechained(&[lines[0].replace("A-0", "A-9")]), 2, "rewritten"),
        (|lines| lines[0] = lines[0].replace('\n', "\r\n"), 1, "CR LF"),
        (|lines| lines[4].truncate(100), 5, "cut short"),
    ];
    let desk = Desk::with_entries(5);
    for (change, line, cause) in changes {
        let mut lines = desk.lines("log");
        change(&mut lines);
        desk.write("changed", lines.concat());
        let fault = desk.fault("changed");
        assert_eq!((&fault["file"], &fault["line"]), (&"changed".into(), &line.into()));
        assert_has(fault["error"].as_str().unwrap(), cause);
    }
}

#[test]
fn a_line_from_another_log_does_not_fit() {
    let (desk, other) = (Desk::with_entries(3), Desk::with_entries(3));
    let mut lines = desk.lines("log");
    lines[2].clone_from(&other.lines("log")[2]);
    desk.write("log", lines.concat());
    assert_eq!(desk.fault("log")["line"], 3);
}

#[test]
fn every_reader_stops_at_the_bad_line() {
    let desk = Desk::with_entries(3);
    desk.curbi("keygen key").success();
    desk.write("log", desk.read("log").replace("A-1", "A-7"));
    let failed =
        "FAILED: log: line 2: the line does not match its hash, so it was changed or added\n";
    for reader in ["log verify log", "log replay log", "log replay log --policy policy.json"] {
        desk.curbi(reader).code(1).stdout(failed);
    }
    desk.curbi("log checkpoint log --key key").code(1).stdout("").stderr(failed);
    desk.curbi("log show log --subject A-2").code(1).stdout("").stderr(failed);
    assert_eq!(stdout(&desk.curbi("log show log").code(1).stderr(failed)).lines().count(), 1);
}

#[test]
fn the_wrong_file_is_no_verdict_on_a_log() {
    let desk = Desk::with_entries(2);
    for (file, cause) in
        [("policy.json", "not a receipt log"), (".", "folder"), ("gone", "cannot open gone")]
    {
        for reader in ["verify", "show", "replay"] {
            assert_has(&stderr(&desk.curbi(&format!("log {reader} {file}")).code(2)), cause);
        }
    }
    desk.write("empty", "");
    desk.curbi("log verify empty").success().stdout("intact, but empty: 0 entries\n");
    assert_has(
        &stdout(&feed(desk.command("log verify -"), desk.read("log")).success()),
        "2 entries",
    );
}
