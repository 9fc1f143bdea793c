//! The speed of the log: verdicts a second, the cost of a long file, and reading against hashing.
//!
//! `cargo bench --features cli --bench log -- [ENTRIES]` works in the temporary folder, which
//! should be on a real disk. The long log has ENTRIES entries of about 2.5 kB, a million by default.
//! With only the `log` feature, the command's stream is left out.

mod refunds;

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{Read, Write};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use curbi_decisions::Gate;
use curbi_decisions::log::{Filter, History, Log, Reader, Reviewer};
use sha2::{Digest, Sha256};

use self::refunds::{POLICY, SURE, assert_permitted, refund, submit};

const UNSURE: &str = include_str!("../examples/refund/unsure.json");

/// Each log starts with this many holds, and half of them get reviewed.
const HOLDS: usize = 200;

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
        let each = || (0..500).for_each(|_| assert_permitted(submit(&shared, &gate, SURE)));
        let took =
            time(|| thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(each)))));
        println!("{threads} threads: {}", rate(threads * 500, took));
    }
    #[cfg(feature = "cli")]
    report_stream(folder.path());

    fill(&short, &gate, 1000);
    println!("one thread, 2000 at a time: {}", rate(entries, time(|| fill(&long, &gate, entries))));
    report_growth([&short, &long], &gate, entries);
    report_reading(&long, &gate, entries);
}

#[cfg(feature = "cli")]
fn report_stream(folder: &Path) {
    use std::process::{Command, Stdio};

    use self::refunds::{ARGUMENTS, REQUEST, new_subject};

    const LINES: usize = 200_000;
    let json = |text| serde_json::from_str::<serde_json::Value>(text).unwrap();
    let now = "2026-11-07T04:00:00Z";
    let line = serde_json::json!({
        "operation": "billing.refund", "subject": "A-1", "arguments": json(ARGUMENTS), "now": now,
        "exchanges": [{"provider": "fastino", "request": json(REQUEST), "response": json(SURE), "received_at": now}]
    });
    let line = format!("{line}\n");
    let [policy, cases, log] = ["policy.json", "cases", "log"].map(|name| folder.join(name));
    fs::write(&policy, POLICY).unwrap();
    fs::write(&cases, (0..LINES).map(|_| line.replace("A-1", &new_subject())).collect::<String>())
        .unwrap();

    let stream = |more: &[&Path]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_curbi"));
        command.args(["check", "--stream", "--policy"]).arg(&policy).args(more);
        assert!(
            command
                .stdin(File::open(&cases).unwrap())
                .stdout(Stdio::null())
                .status()
                .unwrap()
                .success()
        );
    };
    let new_log = || drop([&log, &log.with_extension("index")].map(fs::remove_file));
    let [unlogged, _, logged] =
        least(5, [&|| stream(&[]), &new_log, &|| stream(&["--log".as_ref(), &log])]);
    println!(
        "a logged stream: {}, {:.2}x unlogged",
        rate(LINES, logged),
        logged.div_duration_f64(unlogged)
    );
}

/// What single calls cost on a short log and on a long one, each with the log opened anew.
fn report_growth(logs: [&Path; 2], gate: &Gate, entries: usize) {
    let review = |log: &Log| {
        let hold = log.pending_async(0, 1);
        let hold =
            &tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(hold).unwrap()
                [0];
        drop(log.approve(hold.number(), refund(hold.subject()), &Reviewer::new("dana")).unwrap());
    };
    let report = |job: &str, call: &dyn Fn(&Log)| {
        let [short, long] = logs.map(|path| move || call(&Log::open(path).unwrap()));
        let [short, long] = least(HOLDS / 2, [&short, &long]);
        let ratio = long.div_duration_f64(short);
        println!("{job}: {short:.2?} at 1000 entries, {long:.2?} at {entries}: {ratio:.2}x");
    };
    report("open", &|_| {});
    report("one verdict", &|log| assert_permitted(submit(log, gate, SURE)));
    report("one review", &review);
    report("pending", &|log| assert_eq!(log.pending().count(), HOLDS / 2));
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
            &|| {
                assert!(
                    History::read(log, &[], |_| {}).unwrap().owed("q").unwrap().rows.is_empty()
                );
            },
            &|| assert!(reader().all(|entry| entry.is_ok())),
            &|| assert!(reader().replay().unwrap().is_same()),
            &|| assert!(reader().compare(gate).unwrap().is_same()),
        ],
    );
    println!("reading {} MB:", fs::metadata(log).unwrap().len() / 1_000_000);
    let jobs = [
        "hash",
        "verify",
        "find a subject",
        "labels, then verdicts",
        "read every entry",
        "replay",
        "replay --policy",
    ];
    for (job, took) in jobs.into_iter().zip(times) {
        println!(
            "  {job}: {}, {:.2}x hashing",
            rate(entries, took),
            took.div_duration_f64(times[0])
        );
    }
}

/// Starts a log with this many entries.
fn fill(path: &Path, gate: &Gate, entries: usize) {
    let log = Log::open(path).unwrap();
    (0..HOLDS).for_each(|_| drop(submit(&log, gate, UNSURE)));
    for done in (HOLDS..entries).step_by(2000) {
        let waiting: Vec<_> =
            (done..entries).take(2000).map(|_| submit(&log, gate, SURE)).collect();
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
