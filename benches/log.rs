//! The speed of the receipt log: verdicts a second, the cost of a long file, and `verify` against
//! hashing.
//!
//! `cargo bench --features log --bench log -- [ENTRIES]` works in the temporary folder, which
//! should be on a real disk. The long log has ENTRIES entries of about 2 kB, a million by default.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{Read, Write};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use curbi_decisions::log::{Filter, Log, Pending, Reader};
use curbi_decisions::{Body, Exchange, Gate, Provider, SimpleAction};
use sha2::{Digest, Sha256};
use time::macros::datetime;

const POLICY: &str = include_str!("../examples/refund/policy.json");
const REQUEST: &str = include_str!("../examples/refund/request.json");
const RESPONSE: &str = include_str!("../examples/refund/sure.json");

fn main() {
    let entries = std::env::args().find_map(|arg| arg.parse().ok()).unwrap_or(1_000_000);
    let (folder, gate) = (tempfile::tempdir().unwrap(), Gate::from_json(POLICY).unwrap());
    let [probe, shared, short, long] = ["a", "b", "c", "d"].map(|name| folder.path().join(name));

    let mut probe = File::create(probe).unwrap();
    let sync = time(|| {
        (0..500)
            .try_for_each(|_| probe.write_all(&[0; 2000]).and_then(|()| probe.sync_data()))
            .unwrap();
    }) / 500;
    println!("one write and sync: {sync:.2?}");

    let shared = Log::open(shared).unwrap();
    for threads in [1, 8, 32, 64, 256] {
        let each = || (0..500).for_each(|_| assert_permitted(submit(&shared, &gate)));
        let took =
            time(|| thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(each)))));
        println!("{threads} threads: {}", rate(threads * 500, took));
    }
    fill(&short, &gate, 10);
    println!("one thread, 2000 at a time: {}", rate(entries, time(|| fill(&long, &gate, entries))));

    let [on_short, on_long] = least(200, [&|| fill(&short, &gate, 1), &|| fill(&long, &gate, 1)]);
    let ratio = on_long.div_duration_f64(on_short);
    println!(
        "open and append: {on_short:.2?} at 10 entries, {on_long:.2?} at {entries}: {ratio:.2}x"
    );

    report_reading(&long, &gate, entries);
}

fn report_reading(log: &Path, gate: &Gate, entries: usize) {
    let reader = || Reader::open([log]).unwrap();
    let mut one_subject = Filter::default();
    one_subject.subject = Some("B-2".into());
    let times = least(
        3,
        [
            &|| hash(log),
            &|| assert!(reader().verify().is_ok()),
            &|| assert_eq!(reader().matching(one_subject.clone()).count(), 0),
            &|| assert!(reader().all(|entry| entry.is_ok())),
            &|| assert!(reader().replay().unwrap().is_same()),
            &|| assert!(reader().compare(gate).unwrap().is_same()),
        ],
    );
    println!("reading {} MB:", fs::metadata(log).unwrap().len() / 1_000_000);
    let jobs =
        ["hash", "verify", "find a subject", "read every entry", "replay", "replay --policy"];
    for (job, took) in jobs.into_iter().zip(times) {
        println!(
            "  {job}: {}, {:.2}x hashing",
            rate(entries, took),
            took.div_duration_f64(times[0])
        );
    }
}

fn submit(log: &Log, gate: &Gate) -> Pending<SimpleAction> {
    let now = datetime!(2026-11-07 04:00 UTC);
    let asked = Exchange::new(Provider::FASTINO, Body::bytes(REQUEST), Body::bytes(RESPONSE), now);
    log.authorize_async(
        gate,
        SimpleAction::new("billing.refund", "A-1").with_arguments_json(r#"{"cents": 2499}"#),
        &[asked],
        now,
    )
}

fn assert_permitted(pending: Pending<SimpleAction>) {
    assert!(pending.wait().unwrap().is_permitted());
}

/// Opens the log, and adds this many entries.
fn fill(path: &Path, gate: &Gate, entries: usize) {
    let log = Log::open(path).unwrap();
    for done in (0..entries).step_by(2000) {
        let waiting: Vec<_> = (done..entries).take(2000).map(|_| submit(&log, gate)).collect();
        waiting.into_iter().for_each(assert_permitted);
    }
}

fn hash(path: &Path) {
    let (mut file, mut hasher) = (File::open(path).unwrap(), Sha256::new());
    let mut block = vec![0; 128 << 10];
    while let length @ 1.. = file.read(&mut block).unwrap() {
        hasher.update(&block[..length]);
    }
    black_box(hasher.finalize());
}

/// The least time of each job, taking turns.
fn least<const N: usize>(rounds: usize, jobs: [&dyn Fn(); N]) -> [Duration; N] {
    let mut least = [Duration::MAX; N];
    for _ in 0..rounds {
        least.iter_mut().zip(jobs).for_each(|(least, job)| *least = time(job).min(*least));
    }
    least
}

fn time(job: impl FnOnce()) -> Duration {
    let started = Instant::now();
    job();
    started.elapsed()
}

fn rate(count: usize, took: Duration) -> String {
    format!("{:.0} a second", count as f64 / took.as_secs_f64())
}
