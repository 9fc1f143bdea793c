//! The monitor and calibration on a long log, each as a multiple of verifying it.
//!
//! `cargo bench --features calibrate,log --bench monitor -- [ENTRIES]` works in the temporary
//! folder. The log has a million entries by default, of which 5,000 are drawn and labelled.

use std::hint::black_box;
use std::num::NonZero;
use std::time::{Duration, Instant};

use curbi_decisions::calibrate::{Row, Sample, Samples, Target};
use curbi_decisions::log::{DrawOptions, History, Label, Log, Reader};
use curbi_decisions::monitor::Monitor;
use curbi_decisions::{Gate, PolicyFile, SimpleAction};
use serde_json::json;
use time::OffsetDateTime;

const POLICY: &str = include_str!("../examples/calibrate/policy.yaml");
const QUESTION: &str = "refund_eligible";
const ROUNDS: usize = 3;

fn main() {
    let entries = std::env::args().find_map(|arg| arg.parse().ok()).unwrap_or(1_000_000);
    let (folder, now) = (tempfile::tempdir().unwrap(), OffsetDateTime::now_utc());
    let (policy, path) = (folder.path().join("policy.yaml"), folder.path().join("log.jsonl"));
    let target = Target::new(0.9, 0.95).unwrap();

    std::fs::write(&policy, POLICY).unwrap();
    let rows = ["eligible", "ineligible"].map(|it| vec![Row::new([(it, 0.9)]).label(it); 100]);
    let sample =
        Sample::read_for_file(rows.concat(), &PolicyFile::open(&policy).unwrap(), QUESTION);
    sample.unwrap().calibrate(target).write(&policy, now).unwrap();
    let policy = PolicyFile::open(&policy).unwrap();
    let (gate, log) = (policy.gate().unwrap(), Log::open(&path).unwrap());
    fill(&log, &gate, entries, now);
    let (draw, _) = log.draw(&DrawOptions::new(QUESTION, NonZero::new(5000).unwrap())).unwrap();
    let label = |&entry: &u64| {
        Label::new(entry, QUESTION, if eligible(entry) > 0.7 { "eligible" } else { "ineligible" })
    };
    log.label(&draw.entries.iter().map(label).collect::<Vec<_>>(), &[]).unwrap();

    let history = || History::read(&path, &[], |_| {}).unwrap();
    let jobs: [&dyn Fn(); 3] = [
        &|| assert_eq!(Reader::open([&path]).unwrap().verify().unwrap().entries(), entries),
        &|| assert!(!Monitor::read(&history(), &gate).unwrap().has_alarm()),
        &|| {
            let samples = Samples::read_log(&history(), &policy, QUESTION, now).unwrap();
            assert!(black_box(samples.calibrate(target)).act_at().is_some());
        },
    ];
    let mut least = [Duration::MAX; 3];
    for _ in 0..ROUNDS {
        for (job, least) in jobs.iter().zip(&mut least) {
            let start = Instant::now();
            job();
            *least = start.elapsed().min(*least);
        }
    }
    let [monitor, calibrate] = [least[1], least[2]].map(|took| took.div_duration_f64(least[0]));
    println!(
        "{entries} entries: verify {:.2?}, monitor {monitor:.2}x, calibrate {calibrate:.2}x",
        least[0]
    );
}

/// The probability that an entry's answer gives to `eligible`. Most answers act.
fn eligible(entry: u64) -> f64 {
    [0.99, 0.97, 0.95, 0.92, 0.9, 0.98, 0.6, 0.1][usize::try_from(entry % 8).unwrap()]
}

fn fill(log: &Log, gate: &Gate, entries: u64, now: OffsetDateTime) {
    let submit = |entry: u64| {
        let yes = eligible(entry);
        let probabilities = json!({"eligible": yes, "ineligible": 1.0 - yes, "unclear": 0});
        let choice = if yes > 0.5 { "eligible" } else { "ineligible" };
        let answer = json!({"type": "choice", "choice": choice, "confidence": 0.5, "probabilities": probabilities});
        let response = json!({"model": "glide", "answers": {QUESTION: answer}}).to_string();
        let action = SimpleAction::new("billing.refund", format!("A-{entry}"));
        log.submit(gate.decide(action, &json!({}), now, |_| Ok::<_, String>(&response)).unwrap())
    };
    for first in (1..=entries).step_by(2000) {
        let pending: Vec<_> = (first..=entries).take(2000).map(submit).collect();
        for verdict in pending {
            drop(verdict.wait().unwrap());
        }
    }
}
