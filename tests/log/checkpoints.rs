//! Keys, and what a checkpoint shows that a chain cannot.

use serde_json::Value;

use crate::support::{Desk, assert_has, many, rechained, stderr, stdout};

const AGAINST: &str = "--checkpoint checkpoint --key key.pub";

/// Three entries, signed.
fn signed() -> Desk {
    let desk = Desk::with_entries(3);
    desk.curbi("keygen key").success().stdout("private key: key\npublic key: key.pub\n");
    desk.write("checkpoint", stdout(&desk.curbi("log checkpoint log --key key").success()));
    desk
}

#[track_caller]
fn assert_fails(desk: &Desk, files: &str, cause: &str) {
    assert_has(desk.fault(&format!("{files} {AGAINST}"))["error"].as_str().unwrap(), cause);
}

#[test]
fn a_checkpoint_holds_as_the_log_grows_and_is_rotated() {
    let desk = signed();
    assert_has(
        &stdout(&desk.curbi(&format!("log verify log {AGAINST}")).success()),
        "signed up to entry 3",
    );
    desk.curbi("log rotate log first").success();
    desk.append(&many("B", 2));
    assert_eq!(desk.verified(&format!("first log {AGAINST}")), 5);
    assert_fails(&desk, "log", "name the earlier files");
    desk.curbi("log rotate log second").success();
    assert_eq!(desk.verified(&format!("first second log {AGAINST}")), 5);
    assert_fails(&desk, "log", "name the earlier files");

    desk.write("checkpoint", stdout(&desk.curbi("log checkpoint log --key key").success()));
    assert_eq!(desk.verified(&format!("first second log {AGAINST}")), 5);
    assert_fails(&desk, "first", "a later file is missing");
}

#[test]
fn a_log_that_was_cut_off_or_rewritten_fails() {
    let desk = signed();
    let mut lines = desk.lines("log");
    desk.write("empty", "");
    desk.write("log", lines[..2].concat());
    assert_eq!(desk.verified("log"), 2);
    assert_fails(&desk, "log", "its end was cut off");
    assert_fails(&desk, "empty", "its end was cut off");
    desk.append(&many("B", 2));
    assert_fails(&desk, "log", "it was rewritten");

    lines[0] = lines[0].replace("A-0", "A-9");
    desk.write("log", rechained(&lines));
    assert_eq!(desk.verified("log"), 3);
    assert_fails(&desk, "log", "it was rewritten");
}

#[test]
fn the_signature_covers_every_member() {
    let desk = signed();
    let genuine: Value = serde_json::from_str(&desk.read("checkpoint")).unwrap();
    let forgeries = [
        ("entries", 2.into()),
        ("head", desk.entries("log")[1]["hash"].clone()),
        ("signed_at", "2020-01-01T00:00:00Z".into()),
    ];
    for (member, value) in forgeries {
        let mut changed = genuine.clone();
        changed[member] = value;
        desk.write("checkpoint", changed.to_string());
        assert_fails(&desk, "log", "the checkpoint was changed");
    }
    desk.write("checkpoint", genuine.to_string());
    desk.write("key.pub", signed().read("key.pub"));
    assert_fails(&desk, "log", "another key");
}

#[test]
fn checkpoints_and_keys_are_read_as_people_save_them() {
    let desk = signed();
    let checkpoint: Value = serde_json::from_str(&desk.read("checkpoint")).unwrap();
    let windows = |text: String| format!("\u{feff}{text}\n").replace('\n', "\r\n");
    let utf16 = windows(format!("{checkpoint:#}"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    desk.write("checkpoint", utf16);
    desk.write("key.pub", windows(desk.read("key.pub")));
    assert_eq!(desk.verified(&format!("log {AGAINST}")), 3);
}

#[test]
fn the_wrong_file_is_named_and_never_quoted() {
    let desk = signed();
    let secret = desk.lines("key")[1].trim().to_owned();
    let mistakes = [
        ("checkpoint log --key key.pub", "key.pub: is a public key"),
        ("checkpoint log --key log", "log: not an unencrypted Ed25519 key"),
        ("checkpoint key --key key", "key: not a receipt log"),
        ("verify log --checkpoint checkpoint --key key", "key: is a private key"),
        ("verify log --checkpoint key --key checkpoint", "key: not a checkpoint"),
        ("verify log --checkpoint checkpoint", "--key"),
        ("verify log --checkpoint /dev/null --key key.pub", "/dev/null: is empty"),
        ("verify checkpoint", "checkpoint: not a receipt log"),
    ];
    for (args, cause) in mistakes {
        let message = stderr(&desk.curbi(&format!("log {args}")).code(2).stdout(""));
        assert_has(&message, cause);
        assert!(!message.contains(&secret));
    }
}

#[test]
fn keygen_overwrites_nothing() {
    let desk = signed();
    assert_eq!(desk.mode("key"), 0o600);
    desk.write("other.pub", "mine");
    let state = || (desk.read("key"), desk.read("key.pub"), desk.read("other.pub"), desk.names());
    let before = state();
    for key in ["key", "other"] {
        assert_has(&stderr(&desk.curbi(&format!("keygen {key}")).code(2)), "already exists");
    }
    assert_eq!(state(), before);
}
