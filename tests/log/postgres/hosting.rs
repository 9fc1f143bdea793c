//! Databases as people run them: shared, pooled, restored, and with roles and defaults of their own.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::thread;

use curbi_decisions::log::{Log, Reader};
use serde_json::Value;

use super::server::{Daemon, Server, free_port, program, succeed, until};
use super::{Database, assert_cannot_run, assert_refused, check, with_a_server};
use crate::support::{STREAM, Stream, assert_has, case, feed, many, stderr, stdout, sure};

with_a_server!(
    hosts_that_start_together_share_one_log_at_any_isolation_level,
    a_pooler_may_hand_each_transaction_to_another_connection,
    of_several_hosts_the_one_that_answers_is_used,
    two_logs_in_one_database_know_nothing_of_each_other,
    only_a_writer_starts_a_log,
    tables_of_another_version_are_left_alone,
    a_role_that_may_only_read_reads_and_permits_nothing,
    a_role_needs_only_the_rights_that_the_manual_names,
    the_password_comes_from_the_environment_or_the_url_and_is_never_shown,
    a_running_host_notices_a_restored_backup,
    a_database_in_another_encoding_keeps_every_byte,
    an_async_host_may_open_read_and_drop_a_log,
);

/// Hosts start at once on a new log, and ask for the same permits.
fn race(database: &Database, url: &str) {
    let cases = many("A", 60);
    let ask =
        |batch| Stream::start(database.command(&STREAM.replace("LOG", url))).ask_all(&cases, batch);
    let replies = thread::scope(|scope| {
        let racers = [1, 1, 1, 2, 5, 20].map(|batch| scope.spawn(move || ask(batch)));
        racers.map(|racer| racer.join().unwrap()).concat()
    });
    let permits = replies.iter().filter(|reply| reply["permitted"] == true);
    let subjects: Vec<_> = permits.map(|reply| reply["subject"].to_string()).collect();
    assert_eq!((subjects.len(), BTreeSet::from_iter(&subjects).len()), (60, 60));
    assert_eq!(database.verified(url), 360);
}

fn hosts_that_start_together_share_one_log_at_any_isolation_level() {
    let server = Database::new().server;
    for level in ["read%5C%20committed", "repeatable%5C%20read", "serializable"] {
        let database = Database::on(Arc::clone(&server));
        let url = format!("{}&options=-cdefault_transaction_isolation%3D{level}", database.url());
        race(&database, &url);
    }
}

fn a_pooler_may_hand_each_transaction_to_another_connection() {
    let database = Database::new();
    let (server, mut port, mut pooler) = (&database.server, 0, None);
    server.write("users", "\"admin\" \"\"\n");
    until("the pooler starts", || {
        port = free_port();
        let settings = format!(
            "[databases]\npostgres = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n\
             listen_port = {port}\nunix_socket_dir =\nauth_type = trust\nauth_file = users\n\
             pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n",
            server.port
        );
        server.write("pooler.ini", &settings);
        let mut keeper = server.keeper(&program("pgbouncer"), "TERM");
        keeper.arg("pooler.ini");
        pooler = Daemon::start(keeper, &server.path("pooler.log"), "process up");
        pooler.is_some()
    });
    let url = database.through(port);
    race(&database, &url);
    database.curbi(&format!("log review {url} 360 reject --by dana")).success();
    database.curbi(&format!("log index {url}")).success();
}

fn of_several_hosts_the_one_that_answers_is_used() {
    let database = Database::new();
    let url = database.url().replace('@', "@127.0.0.1:0,") + "&target_session_attrs=read-write";
    database.curbi(&check(&database, "A", &url)).success();
    assert_eq!(database.verified("LOG"), 1);
}

fn two_logs_in_one_database_know_nothing_of_each_other() {
    let one = Database::new();
    let other = Database::on(Arc::clone(&one.server));
    for database in [&one, &other] {
        assert_eq!(database.append(&[sure("A")])[0]["permitted"], true);
    }
    // Whatever a role's search path is, a URL names one log.
    let astray = format!("{}&options=-csearch_path%3D{}", one.url(), other.schema);
    one.curbi(&check(&one, "A", &astray)).code(1);
    assert_eq!((one.verified("LOG"), other.verified("LOG")), (2, 1));
}

fn only_a_writer_starts_a_log() {
    let database = Database::new();
    for command in ["verify", "show", "pending", "export", "index"] {
        assert_cannot_run(database.curbi(&format!("log {command} LOG")), "there is no log in");
    }
    assert_eq!(database.sql("SELECT count(*) FROM pg_namespace WHERE nspname = 'SCHEMA'"), "0");

    let mut writer = Stream::start(database.command(STREAM));
    assert_eq!(writer.ask(sure("A"))["permitted"], true);
    database.sql("drop schema SCHEMA cascade");
    for _ in 0..2 {
        assert_refused(&writer.ask(sure("A")), "does not exist");
    }
}

fn tables_of_another_version_are_left_alone() {
    let database = Database::new();
    let mut writer = Stream::start(database.command(STREAM));
    writer.ask(sure("A"));
    assert_eq!(database.sql("SELECT version FROM SCHEMA.log_head"), "1");
    database.sql("UPDATE SCHEMA.log_head SET version = 2");
    assert_refused(&writer.ask(sure("B")), "its tables have version 2");
    for command in [&check(&database, "B", "LOG"), "log verify LOG"] {
        assert_cannot_run(database.curbi(command), "its tables have version 2");
    }
}

/// The log's URL for a new role, which has these `rights`.
fn as_role(database: &Database, rights: &str) -> String {
    let role = format!("{}_role", database.schema);
    database.sql(&format!("CREATE ROLE {role} LOGIN PASSWORD 'p@ss/w?rd'"));
    database.sql(&rights.replace("ROLE", &role));
    database.url().replace("admin", &format!("{role}:p%40ss%2Fw%3Frd"))
}

fn a_role_that_may_only_read_reads_and_permits_nothing() {
    let database = Database::new();
    let url = as_role(&database, "GRANT pg_read_all_data TO ROLE");
    assert_cannot_run(database.curbi(&check(&database, "B", &url)), "permission denied");

    database.append(&[case("A", 0.8, 0.01)]);
    let standby = format!("{}&options=-cdefault_transaction_read_only%3Don", database.url());
    for (url, why) in [(url, "permission denied"), (standby, "read-only transaction; use the")] {
        for command in ["verify", "show", "pending", "export", "replay"] {
            assert_ne!(stdout(&database.curbi(&format!("log {command} {url}")).success()), "");
        }
        assert_cannot_run(database.curbi(&check(&database, "B", &url)), why);
        assert_cannot_run(database.curbi(&format!("log review {url} 1 approve --by dana")), why);
    }
    assert_eq!((database.verified("LOG"), database.pending()), (1, vec![1]));
}

fn a_role_needs_only_the_rights_that_the_manual_names() {
    let database = Database::new();
    database.append(&[]);
    let (_, rest) = include_str!("../../../docs/postgres.md").split_once("```sql\n").unwrap();
    let (grants, _) = rest.split_once("```").unwrap();
    let url = as_role(
        &database,
        &grants.replace("SCHEMA", "schema").replace("curbi", "SCHEMA").replace("agent", "ROLE"),
    );
    for status in [0, 1] {
        database.curbi(&check(&database, "A", &url)).code(status);
    }
    database.curbi(&format!("log review {url} 2 reject --by dana")).success();

    let own = Database::on(Arc::clone(&database.server));
    own.curbi(&check(&own, "A", &as_role(&own, "create schema SCHEMA authorization ROLE")))
        .success();
}

fn the_password_comes_from_the_environment_or_the_url_and_is_never_shown() {
    let database = Database::new();
    database.append(&[sure("A")]);
    let with_password = as_role(&database, "GRANT pg_read_all_data TO ROLE");
    let url = with_password.replace(":p%40ss%2Fw%3Frd", "");
    let verify = |url: &str, password: Option<&str>| {
        let mut command = database.command(&format!("log verify {url}"));
        command.envs(password.map(|word| ("PGPASSWORD", word)));
        feed(command, "")
    };
    verify(&url, Some("p@ss/w?rd")).success();
    verify(&format!("{url}&password=p%40ss%2Fw%3Frd"), Some("other")).success();
    assert_cannot_run(verify(&url, None), "set PGPASSWORD");
    let wrong = verify(&url, Some("s3cret")).code(2);
    assert!(stderr(&wrong).contains("authentication failed") && !stderr(&wrong).contains("s3cret"));

    let log = Log::open(&with_password).unwrap();
    assert_eq!((log.path().to_str(), format!("{log:?}")), (Some(&*url), format!("Log({url:?})")));
    database.sql("UPDATE SCHEMA.log_lines SET line = overlay(line PLACING 'x' FROM 99)");
    assert_eq!(database.fault(&with_password)["file"], url);
}

fn a_running_host_notices_a_restored_backup() {
    let database = Database::on(Server::start(&[]));
    let start = || Stream::start(database.command(STREAM));
    let (mut host, server) = (start(), &database.server);
    host.ask(sure("A"));
    succeed(server.client("pg_dump").args(["--format=custom", "--file=backup"]));
    let restore = || succeed(server.client("pg_restore").args(["--clean", "backup"]));
    assert_eq!(host.ask(sure("B"))["permitted"], true);
    database.write("export", stdout(&database.curbi("log export LOG").success()));

    restore();
    let assert_noticed =
        |reply: Value| assert_refused(&reply, "saw up to entry 2, as after a restore");
    assert_noticed(host.ask(sure("B")));
    // Nor is it fooled once new hosts have made the chain as long again, or longer.
    for subject in ["C", "D"] {
        database.append(&[sure(subject)]);
        assert_noticed(host.ask(sure("B")));
    }

    restore();
    assert_has(&stdout(&database.curbi("log import LOG export").success()), "imported 1 entry");
    assert_eq!(host.ask(sure("B"))["next"], "ask_person");
    assert_eq!(database.verified("LOG"), 3);
}

fn a_database_in_another_encoding_keeps_every_byte() {
    let database = Database::new();
    database.sql("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
    let url = database.url().replace("/postgres?", "/latin?");
    database.curbi(&check(&database, "注文-é", &url)).success();
    assert_eq!(database.entries(&url)[0]["subject"], "注文-é");
}

fn an_async_host_may_open_read_and_drop_a_log() {
    let database = Database::new();
    database.append(&[case("A", 0.8, 0.01)]);
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let (url, read) = (database.location(), || Reader::open([database.location()]).unwrap());
        assert_eq!(Log::open(&url).unwrap().pending_async(0, 9).await.unwrap().len(), 1);
        assert_eq!(read().verify().unwrap().entries(), 1);
        assert_eq!(read().import(&url, <_>::default()).unwrap().added, 0);
    });
}
