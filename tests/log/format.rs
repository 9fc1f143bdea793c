//! Files of formats 1 and 2 must open, whole, in every later release. Never write these again.

use std::fs;

use curbi_decisions::log::{Checkpoint, PrivateKey, Reader};

use crate::support::{
    Desk, assert_has, case, claim, feed, members, policy, rechained, stderr, stdout, sure,
};

const AGAINST: &str = "--checkpoint checkpoint.json --key test-only.key.pub";

fn format_1() -> Desk {
    stored("format-1")
}

fn stored(folder: &str) -> Desk {
    let desk = Desk::new();
    for file in fs::read_dir(format!("{}/tests/log/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    {
        let file = file.unwrap();
        fs::copy(file.path(), desk.path(file.file_name().to_str().unwrap())).unwrap();
    }
    desk
}

#[test]
fn a_stored_log_verifies_replays_and_shows() {
    let desk = format_1();
    assert_eq!(desk.verified(&format!("archive.jsonl log.jsonl {AGAINST}")), 7);
    desk.curbi("log replay archive.jsonl log.jsonl").success();
    assert_eq!(
        members(&desk.entries("archive.jsonl log.jsonl"), "next"),
        ["proceed", "ask_person", "refuse", "ask_again", "proceed", "ask_person", "proceed"]
    );
    assert_has(
        &stdout(&desk.curbi("log show log.jsonl --subject A-5")),
        "Flow: ACT (flow.reach, fl_1)",
    );
}

#[test]
fn a_stored_log_is_carried_on() {
    let desk = format_1();
    desk.curbi(&(desk.one(&sure("B-1")) + " --log log.jsonl")).success();
    assert_eq!(desk.verified(&format!("archive.jsonl log.jsonl {AGAINST}")), 8);
}

#[test]
fn its_permits_match_any_arguments_while_they_are_at_hand() {
    let desk = format_1();
    desk.write("policy.json", desk.read("policy.json").replace("\"refund\"", "\"billing.refund\""));
    let permitted = |subject| {
        let mut case = claim(subject, 7);
        case["operation"] = "billing.refund".into();
        desk.append(&[case])[0]["permitted"].clone()
    };
    fs::rename(desk.path("log.jsonl"), desk.path("log")).unwrap();
    assert_eq!(desk.pending(), [0; 0]);
    assert_has(
        &stdout(&desk.curbi("log review log 6 approve --by dana").code(1)),
        "no ask_person hold",
    );
    assert_eq!(["A-5", "A-6"].map(permitted), [false, true]);

    desk.curbi("log index log archive.jsonl").success();
    assert_eq!(["A-1", "A-2"].map(permitted), [false, true]);
    desk.curbi("log replay archive.jsonl log").success();
}

#[test]
fn an_archive_of_format_1_is_never_required() {
    let desk = format_1();
    for archive in ["older", "empty"] {
        desk.curbi(&format!("log rotate log.jsonl {archive}")).success();
        fs::remove_file(desk.path(archive)).unwrap();
    }
    fs::remove_file(desk.path("log.jsonl.index")).unwrap();
    desk.curbi(&(desk.one(&sure("B-1")) + " --log log.jsonl")).success();
}

#[test]
fn a_stored_key_signs_the_stored_checkpoint_again() {
    let desk = format_1();
    let key = PrivateKey::from_pem(desk.read("test-only.key")).unwrap();
    let stored = Checkpoint::from_json(desk.read("checkpoint.json")).unwrap();
    desk.write("signed", desk.lines("log.jsonl")[..3].concat());
    let verified = Reader::open([desk.path("signed")]).unwrap().verify().unwrap();
    let signed = Checkpoint::sign(&verified, &key, stored.signed_at().instant());
    assert_eq!(signed.to_json() + "\n", desk.read("checkpoint.json"));
}

#[test]
fn every_kind_of_format_2_is_read_and_heeded() {
    let desk = stored("format-2");
    assert_eq!(desk.verified(&format!("archive.jsonl log {AGAINST}")), 8);
    desk.curbi("log replay archive.jsonl log").success();
    let story = stdout(&desk.curbi("log show archive.jsonl log").success());
    for kind in ["PERMITTED", "APPROVED", "REJECTED", "DREW", "LABELLED", "WITHDREW", "FORGOT"] {
        assert_has(&story, kind);
    }
    assert_eq!(desk.pending(), [5, 6, 8]);
    assert_heeds_format_2(&desk);
}

/// It has the lines of `format-2`, then a hold and a refusal of one action. Its archives are gone.
#[test]
fn a_stored_index_is_heeded_without_its_archives() {
    let desk = stored("index-2");
    assert_eq!(desk.pending(), [5, 6, 8, 9]);
    assert_heeds_format_2(&desk);
    let approve = "log review log 9 approve --by dana --arguments arguments.json";
    assert_has(&stdout(&desk.curbi(approve).code(1)), "refused since, in entry 10");
}

/// The stored digests and keys must still be those that this release makes.
fn assert_heeds_format_2(desk: &Desk) {
    let replies = desk.append(&[
        claim("paid", 1),
        claim("approved", 500),
        claim("rejected", 101),
        claim("new", 1),
    ]);
    let whys =
        ["permitted in entry 2", "permitted in entry 3", "person in entry 4", "has been withdrawn"];
    replies
        .iter()
        .zip(whys)
        .for_each(|(reply, why)| assert_has(&reply["explanation"].to_string(), why));
    desk.write("arguments.json", r#"{"cents": 1}"#);
    desk.curbi("log review log 5 approve --by dana --arguments arguments.json").success();
}

#[test]
fn a_checkpoint_shows_that_any_kind_of_line_was_cut_off() {
    let desk = stored("format-2");
    let lines = desk.lines("log");
    for kept in 1..lines.len() {
        desk.write("signed", lines[..=kept].concat());
        desk.write(
            "checkpoint.json",
            stdout(&desk.curbi("log checkpoint signed --key test-only.key")),
        );
        desk.write("cut", lines[..kept].concat());
        desk.verified(&format!("archive.jsonl signed {AGAINST}"));
        assert!(desk.fault(&format!("archive.jsonl cut {AGAINST}"))["line"].is_null());
    }
}

#[test]
fn the_example_verifier_reads_both_formats() {
    let script = include_str!("../../examples/verify_log.py");
    for (folder, log) in [("format-1", "log.jsonl"), ("format-2", "log")] {
        let desk = stored(folder);
        desk.write("verify.py", script);
        desk.write("policy.json", policy().to_string());
        desk.curbi(&format!("{} --log {log}", desk.one(&case("B-1", 0.5, 0.5)))).code(1);
        let mut python = desk.program("python3");
        python.args(["verify.py", "checkpoint.json", "test-only.key.pub", "archive.jsonl", log]);
        assert_has(&stdout(&feed(python, "").success()), "intact");
    }
}

#[test]
fn a_later_format_is_neither_read_nor_written_to() {
    let desk = Desk::with_entries(1);
    desk.write(
        "log",
        rechained(&[desk.read("log").replace(r#""curbi_log":2"#, r#""curbi_log":3"#)]),
    );
    assert_has(desk.fault("log")["error"].as_str().unwrap(), "unknown format");
    assert_has(
        &stderr(&desk.curbi(&(desk.one(&sure("B-1")) + " --log log")).code(2)),
        "unknown format",
    );
}
