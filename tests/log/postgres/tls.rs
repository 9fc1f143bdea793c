//! `sslmode`. The server is on loopback, and a `.test` name makes it count as another machine's.

use super::server::{Server, succeed};
use super::{Database, assert_cannot_run, with_a_server};
use crate::support::{Desk, feed};

with_a_server!(a_server_elsewhere_needs_tls_by_default, each_sslmode_checks_what_it_says,);

fn url(database: &Database, host: &str, more: &str) -> String {
    format!("{}&hostaddr=127.0.0.1{more}", database.url().replace("127.0.0.1", host))
}

fn a_server_elsewhere_needs_tls_by_default() {
    let database = Database::new();
    database.append(&[]);
    let verify = |host, more| database.curbi(&format!("log verify {}", url(&database, host, more)));
    assert_cannot_run(verify("db.test", ""), "server does not support TLS; turn it on");
    assert_cannot_run(verify("localhost", "&sslmode=require"), "server does not support TLS");
    verify("localhost", "").success();
    verify("db.test", "&sslmode=disable").success();
    verify("db.test", "&sslmode=prefer").success();
}

/// Makes `NAME.pem` and `NAME.key`, for an authority or else signed by `ca`.
fn certify(desk: &Desk, name: &str, is_authority: bool) {
    let signed = format!(
        "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:{name}"
    );
    let args = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} \
         -keyout {name}.key -out {name}.pem {}",
        if is_authority { "" } else { &signed }
    );
    succeed(desk.program("openssl").args(args.split_whitespace()));
}

fn each_sslmode_checks_what_it_says() {
    let database = Database::on(Server::start(&[]));
    database.append(&[]);
    for (name, is_authority) in
        [("ca", true), ("other", true), ("db.test", false), ("agent", false)]
    {
        certify(&database, name, is_authority);
    }
    let server = &database.server;
    server.write("data/server.crt", &database.read("db.test.pem"));
    server.write("data/server.key", &database.read("db.test.key"));
    server.write("data/ca.pem", &database.read("ca.pem"));
    server.sql("CREATE ROLE agent SUPERUSER LOGIN");
    server.write("data/postgresql.auto.conf", "ssl = on\nssl_ca_file = 'ca.pem'\n");
    let access = "hostssl all admin 127.0.0.1/32 trust\nhostssl all agent 127.0.0.1/32 cert\n";
    server.write("data/pg_hba.conf", access);
    server.restart();

    let verify = |url: &str, system: &str| {
        let mut command = database.command(&format!("log verify {url}"));
        command.env("SSL_CERT_FILE", system).env_remove("SSL_CERT_DIR");
        feed(command, "")
    };
    let (unknown, misnamed) = (Some("`sslrootcert=FILE`"), Some("not valid for name"));
    for (host, more, system, refusal) in [
        ("db.test", "", "ca.pem", None),
        ("db.test", "", "other.pem", unknown),
        ("db.test", "&sslrootcert=ca.pem", "other.pem", None),
        ("db.test", "&sslrootcert=other.pem", "ca.pem", unknown),
        ("db.test", "&sslrootcert=system", "ca.pem", None),
        ("db.test", "&sslrootcert=policy.json", "ca.pem", Some("cannot read policy.json")),
        ("db.test", "&sslmode=disable", "ca.pem", Some("no encryption")),
        ("db.test", "&sslmode=require", "other.pem", None),
        ("db.test", "&sslmode=require&sslrootcert=other.pem", "ca.pem", unknown),
        ("not.test", "", "ca.pem", misnamed),
        ("not.test", "&sslmode=verify-ca", "ca.pem", misnamed),
        ("not.test", "&sslmode=verify-ca&sslrootcert=ca.pem", "other.pem", None),
        ("localhost", "", "other.pem", None),
        ("localhost", "&sslmode=verify-full", "ca.pem", misnamed),
        ("db.test", "&user=agent", "ca.pem", Some("client certificate")),
        ("db.test", "&user=agent&sslcert=agent.pem&sslkey=agent.key", "ca.pem", None),
    ] {
        let run = verify(&url(&database, host, more), system);
        match refusal {
            Some(why) => assert_cannot_run(run, why),
            None => drop(run.success()),
        }
    }
}
