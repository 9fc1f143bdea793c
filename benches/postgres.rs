//! The speed of a log in PostgreSQL: one verdict beside a plain `INSERT`, eight processes together,
//! both again with a round trip of 1 ms, and the cost of a long log.
//!
//! `cargo bench --features postgres --bench postgres -- [ENTRIES]` starts a server with its default
//! settings in the temporary folder, which should be on a real disk. The long log has ENTRIES
//! entries, 300,000 by default.

#[path = "../tests/log/postgres/proxy.rs"]
mod proxy;
mod refunds;
#[path = "../tests/log/postgres/server.rs"]
#[expect(dead_code, reason = "the tests use more of it")]
mod server;

use std::collections::VecDeque;
use std::io::Write;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, iter};

use curbi_decisions::Gate;
use curbi_decisions::log::{Log, Reader};

use self::refunds::{POLICY, SURE, assert_permitted, submit};
use self::server::Server;

const PROCESSES: usize = 8;

fn main() {
    let (gate, args) = (Gate::from_json(POLICY).unwrap(), env::args().collect::<Vec<_>>());
    if let [_, url, count, waiting] = &args[..] {
        return write(url, &gate, count.parse().unwrap(), waiting.parse().unwrap());
    }
    let entries = args.iter().find_map(|arg| arg.parse().ok()).unwrap_or(300_000);
    let server = Server::start(&[]);
    let slow = proxy::start(server.port, Duration::from_millis(1), |bytes, ends| {
        (&ends.server).write_all(bytes)
    });
    for (network, port) in [("loopback", server.port), ("1 ms more for each round trip", slow)] {
        println!("{network}:");
        let url = format!("postgres://admin@127.0.0.1:{port}/postgres");
        report_alone(&url, &format!("alone_{port}"), &gate);
        for (waiting, each) in [(1, 250), (32, 2500), (256, 5000)] {
            let url = format!("{url}?schema=together_{port}_{waiting}");
            let rate = rate(PROCESSES * each, time(|| write_together(&url, each, waiting)));
            assert_eq!(verified(&url), PROCESSES * each);
            println!("  {PROCESSES} processes, each with {waiting} waiting: {rate}");
        }
    }

    let url = format!("{}?schema=long", server.url());
    let filling = time(|| write_together(&url, entries / PROCESSES, 256));
    let size = "SELECT sum(pg_total_relation_size(oid)), pg_relation_size('long.log_marks_pkey') \
        FROM pg_class WHERE relnamespace = 'long'::regnamespace AND relkind = 'r'";
    let sizes = server.sql(size);
    let each: Vec<_> =
        sizes.split('|').map(|all| all.parse::<usize>().unwrap() / entries).collect();
    println!("{entries} entries, each of {} bytes, {} in the marks' index:", each[0], each[1]);
    println!("  writing: {}", rate(entries, filling));
    println!("  verifying: {}", rate(entries, time(|| assert!(verified(&url) <= entries))));
    report_alone(&server.url(), "long", &gate);
}

/// The plain statement is prepared, and stores one of the log's own lines.
fn report_alone(url: &str, schema: &str, gate: &Gate) {
    let log = Log::open(format!("{url}?schema={schema}")).unwrap();
    let verdict = || assert_permitted(submit(&log, gate, SURE));
    verdict();

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let (client, line, insert) = runtime.block_on(async {
        let (client, traffic) = tokio_postgres::connect(url, tokio_postgres::NoTls).await.unwrap();
        tokio::spawn(traffic);
        let table = format!("CREATE TABLE {schema}.plain (id bigserial PRIMARY KEY, line bytea)");
        client.batch_execute(&table).await.unwrap();
        let first = format!("SELECT line FROM {schema}.log_lines WHERE number = 1");
        let line: Vec<u8> = client.query_one(&first, &[]).await.unwrap().get(0);
        let insert = format!("INSERT INTO {schema}.plain (line) VALUES ($1)");
        let insert = client.prepare(&insert).await.unwrap();
        (client, line, insert)
    });
    let plain = || assert_eq!(runtime.block_on(client.execute(&insert, &[&line])).unwrap(), 1);

    let times: (Vec<_>, Vec<_>) = (0..1000).map(|_| (time(verdict), time(plain))).collect();
    let [verdict, plain] = <[_; 2]>::from(times).map(|mut times| {
        times.sort_unstable();
        times[times.len() / 2]
    });
    let ratio = verdict.div_duration_f64(plain);
    println!("  one verdict alone: {verdict:.2?}, a plain INSERT {plain:.2?}: {ratio:.2}x");
}

fn write_together(url: &str, each: usize, waiting: usize) {
    let mut writer = Command::new(env::current_exe().unwrap());
    writer.args([url, &each.to_string(), &waiting.to_string()]);
    let writers: Vec<_> = iter::repeat_with(|| writer.spawn().unwrap()).take(PROCESSES).collect();
    assert!(writers.into_iter().all(|mut writer| writer.wait().unwrap().success()));
}

/// Logs `count` permits, of which at most `waiting` are under way at a time.
fn write(url: &str, gate: &Gate, count: usize, waiting: usize) {
    let (log, mut pending) = (Log::open(url).unwrap(), VecDeque::new());
    for _ in 0..count {
        if pending.len() == waiting {
            assert_permitted(pending.pop_front().unwrap());
        }
        pending.push_back(submit(&log, gate, SURE));
    }
    pending.into_iter().for_each(assert_permitted);
}

fn verified(url: &str) -> usize {
    Reader::open([url]).unwrap().verify().unwrap().entries().try_into().unwrap()
}

fn time(job: impl FnOnce()) -> Duration {
    let started = Instant::now();
    job();
    started.elapsed()
}

fn rate(count: usize, took: Duration) -> String {
    format!("{:.0} a second", count as f64 / took.as_secs_f64())
}
