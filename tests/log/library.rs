//! `Log` in threads and tasks, and entries at the limits of what a gate accepts.

use std::fs::File;
use std::sync::Arc;
use std::task::{Context, Waker};
use std::thread;

use curbi_decisions::log::{Log, LogError, Reader};
use curbi_decisions::stream::Line;
use curbi_decisions::{Body, Exchange, Gate, Next, Provider, SimpleAction, Verdict};
use serde_json::{Value, json};
use time::OffsetDateTime;
use time::macros::datetime;

use crate::support::{Desk, gate, policy, sure};

const NOW: OffsetDateTime = datetime!(2027-01-02 09:30 UTC);

fn refund(subject: impl AsRef<str>) -> SimpleAction {
    SimpleAction::new("refund", subject)
}

fn exchange(case: &Value) -> [Exchange<'_>; 1] {
    let body = |side| Body::value(&case["exchanges"][0][side]);
    [Exchange::new(Provider::TYPESAFE, body("request"), body("response"), NOW)]
}

fn reader(desk: &Desk) -> Reader<'static> {
    Reader::open([desk.path("log")]).unwrap()
}

#[test]
fn threads_share_a_log_and_logs_share_a_file() {
    let (desk, gate, case) = (Desk::new(), gate(), sure("A"));
    let logs = [(); 2].map(|()| Log::open(desk.path("log")).unwrap());
    thread::scope(|scope| {
        for (thread, log) in logs.iter().cycle().take(8).enumerate() {
            let (gate, case) = (&gate, &case);
            scope.spawn(move || {
                for n in 0..20 {
                    let verdict =
                        log.authorize(gate, refund(format!("{thread}-{n}")), &exchange(case), NOW);
                    assert!(verdict.unwrap().is_permitted());
                }
            });
        }
    });
    let mut subjects: Vec<_> =
        reader(&desk).map(|entry| entry.unwrap().subject().to_owned()).collect();
    subjects.sort();
    subjects.dedup();
    assert_eq!((subjects.len(), desk.verified("log")), (160, 160));
}

#[tokio::test]
async fn tasks_await_their_verdicts() {
    let desk = Desk::new();
    let shared = Arc::new((Log::open(desk.path("log")).unwrap(), gate(), sure("A")));
    let mut tasks = tokio::task::JoinSet::new();
    for (n, shared) in std::iter::repeat_n(shared, 100).enumerate() {
        tasks.spawn(async move {
            let (log, gate, case) = &*shared;
            let pending = log.authorize_async(gate, refund(n.to_string()), &exchange(case), NOW);
            pending.await.unwrap().is_permitted()
        });
    }
    assert_eq!(tasks.join_all().await, [true; 100]);
    assert_eq!(desk.verified("log"), 100);
}

#[test]
fn a_verdict_is_withheld_until_it_is_written() {
    let (desk, gate, case) = (Desk::new(), gate(), sure("A"));
    let log = Log::open(desk.path("log")).unwrap();
    let lock = File::open(desk.path("log")).unwrap();
    lock.lock().unwrap();
    let [mut first, abandoned] =
        ["A", "B"].map(|id| log.authorize_async(&gate, refund(id), &exchange(&case), NOW));
    assert!(
        std::pin::Pin::new(&mut first).poll(&mut Context::from_waker(Waker::noop())).is_pending()
    );
    drop(abandoned);

    lock.unlock().unwrap();
    drop(log);
    assert_eq!(desk.verified("log"), 2);
    assert!(matches!(first.wait(), Ok(Verdict::Permitted(_))));
}

#[test]
fn what_cannot_be_logged_is_no_verdict() {
    let (desk, gate, case) = (Desk::new(), gate(), sure("A"));
    let log = Log::open(desk.path("log")).unwrap();
    let authorize = |action, now| log.authorize(&gate, action, &exchange(&case), now).unwrap_err();
    assert!(matches!(authorize(SimpleAction::new("refnud", "A"), NOW), LogError::Action(_)));
    assert!(matches!(authorize(refund("A"), datetime!(-0001-01-01 0:00 UTC)), LogError::Time));
    assert_eq!(desk.read("log"), "");

    desk.write("log", "someone's notes\n");
    assert!(matches!(authorize(refund("A"), NOW), LogError::NotALog(_)));
}

#[test]
fn whatever_the_gate_accepts_reads_back_and_replays() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    let mut policy = policy();
    policy["decisions"]["eligible"]["calibration"] = json!({
        "dataset": "\u{2028}\u{7f}", "accuracy_at_threshold": 0.9, "measured_at": "2027-01-01", "more": "DEEP"
    });
    let gate = Gate::from_json(policy.to_string().replace("\"DEEP\"", &nested(124))).unwrap();

    let choice = |probability: &str, more_options: usize| {
        let mut case = sure("\"\n\u{1b}[2J\u{202e}é\u{1f600}\",\"hash\":\"");
        let options =
            (0..more_options).map(|n| format!("{n:01000}")).chain(["true".into(), "false".into()]);
        let criteria: Value = options.map(|option| (option, "")).collect();
        let exchange = &mut case["exchanges"][0];
        exchange["request"]["questions"]["eligible"] =
            json!({"type": "choice", "criteria": criteria});
        exchange["response"]["answers"]["eligible"] = json!({"type": "choice", "choice": "true", "confidence": 1, "probabilities": {"true": "P", "false": 0}});
        case.to_string().replace("\"P\"", probability)
    };
    let cases = [
        choice(&nested(124), 0),
        choice("1e999", 0),
        choice("-0", 0),
        choice("1", 3000),
        choice("1", 0),
    ];

    let desk = Desk::new();
    let log = Log::open(desk.path("log")).unwrap();
    let verdicts = cases.map(|case| {
        log.submit(Line::parse(case.as_bytes()).authorize(&gate, NOW).unwrap()).wait().unwrap()
    });
    for (entry, verdict) in reader(&desk).map(Result::unwrap).zip(&verdicts) {
        assert_ne!(entry.next(), Next::AskAgain, "{verdict}");
        assert_eq!(
            (entry.subject(), entry.next()),
            (verdict.ruling().subject(), verdict.ruling().next())
        );
        assert!(!format!("{entry}{}", entry.as_json()).contains(['\n', '\u{1b}', '\u{202e}']));
    }
    let replay = reader(&desk).replay().unwrap();
    assert_eq!((replay.entries, replay.differences), (5, vec![]));
    assert_eq!(reader(&desk).compare(&gate).unwrap().unchanged, 5);
}

#[test]
fn a_long_run_reports_its_progress() {
    let desk = Desk::with_entries(800);
    let mut reports = Vec::new();
    Reader::open([desk.path("log")])
        .unwrap()
        .with_progress(|bytes| reports.push(bytes))
        .verify()
        .unwrap();
    assert_eq!(reports.len(), desk.read("log").len() >> 20);
    assert!(reports.len() > 1 && reports.is_sorted());
}
