//! From files into a database, and out again.

use std::fs;

use super::{Database, assert_cannot_run, with_a_server};
use crate::support::{Desk, assert_has, case, feed, many, members, stdout, sure};

with_a_server!(
    an_import_brings_permits_holds_and_every_byte,
    an_import_carries_on_only_its_own_chain,
    an_import_is_whole_or_nothing,
    an_import_forgets_archives_only_if_told_to,
    stored_logs_of_each_format_can_be_imported_and_carried_on,
    the_manuals_commands_run,
);

fn import(database: &Database, desk: &Desk, files: &str) -> assert_cmd::assert::Assert {
    desk.curbi(&format!("log import {} {files}", database.url()))
}

fn export(database: &Database) -> String {
    stdout(&database.curbi("log export LOG").success())
}

fn an_import_brings_permits_holds_and_every_byte() {
    // It takes several steps to write, and several pages to read.
    let (database, desk) = (Database::new(), Desk::with_entries(1200));
    desk.append(&[case("B", 0.8, 0.01), case("C", 0.8, 0.01), sure(&"x".repeat(1 << 20))]);
    desk.curbi("log rotate log old").success();
    desk.curbi("log review log 1201 approve --by dana").success();

    assert_has(&stdout(&import(&database, &desk, "old log").success()), "imported 1203 entries");
    assert!(export(&database) == desk.read("old") + &desk.read("log"));
    assert_eq!(database.pending(), [1202]);
    let replies = database.append(&["A-0", "A-1199", "B", "D"].map(sure));
    assert_eq!(members(&replies, "permitted"), [false, false, false, true]);

    // An export is a log's file, which can be carried on.
    let back = Desk::new();
    back.write("log", export(&database));
    assert_eq!(back.append(&[sure("D")])[0]["permitted"], false);
}

fn an_import_carries_on_only_its_own_chain() {
    let (database, desk) = (Database::new(), Desk::with_entries(2));
    for (subject, added) in [("B", 3), ("C", 1)] {
        desk.append(&[sure(subject)]);
        assert_has(&stdout(&import(&database, &desk, "log").success()), &format!("ted {added} e"));
    }
    assert_has(&stdout(&import(&database, &desk, "log").success()), "imported 0 entries");

    database.append(&[sure("D")]);
    desk.append(&[sure("E"), sure("F")]);
    assert_cannot_run(import(&database, &desk, "log"), "up to entry 5, which these files do not");
    assert_eq!(database.verified("LOG"), 5);
}

fn an_import_is_whole_or_nothing() {
    let (database, desk) = (Database::new(), Desk::with_entries(1200));
    assert_cannot_run(import(&database, &desk, "policy.json"), "not a receipt log");
    desk.write("log", desk.read("log").replace("A-1199", "A-9999"));
    assert_has(&stdout(&import(&database, &desk, "log").code(1)), "log: line 1200");
    assert_eq!(database.verified("LOG"), 0);
    assert_eq!(database.append(&many("A", 1))[0]["permitted"], true);
}

fn an_import_forgets_archives_only_if_told_to() {
    let (database, desk) = (Database::new(), Desk::with_entries(2));
    desk.curbi("log rotate log old").success();
    desk.append(&[sure("B")]);
    assert_cannot_run(import(&database, &desk, "log"), "the files start after entry 2");

    import(&database, &desk, "log --without-archives").success();
    assert_has(&export(&database), r#""kind":"forgetting""#);
    assert_eq!(members(&database.append(&["A-0", "B"].map(sure)), "permitted"), [true, false]);

    // The chain now says so itself.
    let next = Database::new();
    next.curbi(&format!("log import LOG {}", database.url())).success();
    assert_eq!(next.head(), database.head());
}

fn stored_logs_of_each_format_can_be_imported_and_carried_on() {
    for (format, log) in [(1, "log.jsonl"), (2, "log")] {
        let database = Database::new();
        let folder = format!("{}/tests/log/format-{format}", env!("CARGO_MANIFEST_DIR"));
        let read = |name: &str| fs::read_to_string(format!("{folder}/{name}")).unwrap();
        let chain = read("archive.jsonl") + &read(log);
        feed(database.command("log import LOG -"), &*chain).success();
        database.append(&[sure("new")]);
        assert!(export(&database).starts_with(&chain));
        database.assert_replays();
    }
}

fn the_manuals_commands_run() {
    let (database, desk) = (Database::new(), Desk::new());
    desk.append(&[case("A", 0.8, 0.01)]);
    fs::rename(desk.path("log"), desk.path("verdicts.jsonl")).unwrap();
    desk.write("policy.yaml", desk.read("policy.json"));
    desk.write("cases.jsonl", sure("B").to_string() + "\n");

    let blocks = include_str!("../../../docs/postgres.md").split("```bash\n").skip(1);
    let script: String = blocks.map(|block| block.split_once("```").unwrap().0).collect();
    let example = "postgres://agent@db.example.com/shop";
    assert_has(&script, example);
    let script =
        format!("curbi() {{ \"$CURBI\" \"$@\"; }}\n{}", script.replace(example, &database.url()));
    let mut shell = desk.program("sh");
    shell.args(["-ec", &script]).env("CURBI", crate::support::CURBI);
    feed(shell, "").success();
    assert_eq!(desk.verified("export.jsonl"), 2);

    // The format's own verifier checks the export against a checkpoint of the database.
    desk.write("verify.py", include_str!("../../../examples/verify_log.py"));
    desk.curbi("keygen audit.key").success();
    let sign = format!("log checkpoint {} --key audit.key", database.url());
    desk.write("checkpoint", stdout(&desk.curbi(&sign).success()));
    let mut python = desk.program("python3");
    python.args(["verify.py", "checkpoint", "audit.key.pub", "export.jsonl"]);
    feed(python, "").success();
}
