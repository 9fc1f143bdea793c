//! URLs with a slip in them. None of this needs a server, and nothing listens on port 0.

use super::{assert_cannot_run, check};
use crate::support::{Desk, assert_has, stderr, stdout, sure};

const URL: &str = "postgres://agent:s3cret@127.0.0.1:0/shop";

#[track_caller]
fn assert_refuses(desk: &Desk, command: std::process::Command, why: &str) {
    let before = desk.names().len();
    let run = crate::support::feed(command, "");
    assert!(!stderr(&run).contains("cret"), "{}", stderr(&run));
    assert_cannot_run(run, why);
    assert_eq!(desk.names().len(), before);
}

fn log_to(desk: &Desk, log: &str) -> std::process::Command {
    let mut command = desk.command(&format!("{} --log", desk.one(&sure("A"))));
    command.arg(log);
    command
}

#[test]
fn a_mistyped_url_is_not_taken_for_a_new_file() {
    let desk = Desk::new();
    let starts = [
        "postgres:/",
        "postgres:",
        "postgres//",
        "postgress://",
        "Postgres://",
        " postgres://",
        "\"postgres://",
        "postgresql+psycopg://",
        "jdbc:postgresql://",
        "/app/postgres:/",
        "",
    ];
    let others =
        ["host=db dbname=shop password=s3cret", "$DATABASE_URL", "$(LOG)", "postgres:shop"];
    let urls = starts.map(|start| URL.replace("postgres://", start));
    for log in urls.iter().map(String::as_str).chain(others) {
        assert_refuses(&desk, log_to(&desk, log), "it must start with postgres://");
    }

    desk.write("$log", "");
    for file in ["$log", "postgres.jsonl", "09:30.jsonl", "agent@host.jsonl"] {
        desk.curbi(&check(&desk, "A", file)).success();
    }
}

#[test]
fn a_bad_url_is_explained_without_its_password() {
    let desk = Desk::new();
    let changed = |from, to| URL.replace(from, to);
    for (url, why) in [
        (URL.into(), "postgres://agent@127.0.0.1:0/shop: error connecting to server"),
        (changed("s3", "s@3"), "postgres://agent@127.0.0.1:0/shop: error connecting"),
        (changed("s3", "s#3"), "postgres://agent@127.0.0.1:0/shop: error connecting"),
        (changed("s3", "0/3"), "write @ as %40"),
        (changed("s3", "s?3"), "write @ as %40"),
        (changed("@", ""), "invalid value for option `port`"),
        (changed("/shop", ""), "must name a host and a database"),
        (changed("127.0.0.1:0", "") + "?port=0", "must name a host and a database"),
        (changed(":s3cret", "") + "?password=s3cret", "127.0.0.1:0/shop: error connecting"),
        (changed(":s3cret", "") + "?password=s3&cret=1", "invalid connection string"),
        (format!("{URL}?shema=a"), "unknown option `shema`"),
        (format!("{URL}?schema=a%22b"), "schema must be"),
        (format!("{URL}?schema=pg_temp"), "schema must be"),
        (format!("{URL}?sslmode=verify"), "sslmode must be"),
        (format!("{URL}?timeout=0"), "timeout must be"),
    ] {
        assert_refuses(&desk, log_to(&desk, &url), why);
    }
}

#[test]
fn rotation_has_no_meaning_in_a_database() {
    let desk = Desk::new();
    for command in ["rotate URL old", "index URL old", "index URL --without-archives"] {
        let command = desk.command(&format!("log {}", command.replace("URL", URL)));
        assert_refuses(&desk, command, "no meaning in PostgreSQL");
    }
}

#[test]
fn a_url_in_the_wrong_place_keeps_its_password_too() {
    let desk = Desk::with_entries(1);
    for (command, why) in [
        ("import log URL", "an import goes to a postgres:// URL"),
        ("rotate log URL", "postgres://agent@"),
        ("index log URL", "postgres://agent@"),
        ("label log URL", "postgres://agent@"),
        ("pending log URL", "unexpected argument 'postgres://agent@"),
        ("verify log --json=URL", "postgres://agent@"),
    ] {
        assert_refuses(&desk, desk.command(&format!("log {}", command.replace("URL", URL))), why);
    }
}

#[test]
fn commands_that_measure_take_a_url() {
    let desk = Desk::new();
    for command in [
        "calibrate URL --policy policy.json --accuracy 0.9 --question eligible",
        "monitor URL --policy policy.json",
    ] {
        let command = desk.command(&command.replace("URL", URL));
        assert_refuses(&desk, command, "postgres://agent@127.0.0.1:0/shop: error connecting");
    }
}

#[test]
fn the_help_names_urls() {
    assert_has(&stdout(&Desk::new().curbi("check --help").success()), "postgres:// URL");
}
