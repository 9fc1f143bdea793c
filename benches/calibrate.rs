//! The speed of calibration, from a file's bytes to the text of the result.
//!
//! Prints a line for each input: its time, that time as a multiple of parsing the same rows' JSON
//! into `serde_json::Value`, and how much longer it takes than a tenth of the rows.

use std::fmt::Write;
use std::hint::black_box;
use std::io::Cursor;
use std::sync::Arc;
use std::time::{Duration, Instant};

use curbi_decisions::calibrate::{Sample, Target};
use curbi_decisions::compile_decision_policy;
use curbi_decisions::data::Source;
use itertools::Itertools;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

const ROUNDS: usize = 3;

fn main() {
    report("jsonl", "rows.jsonl", 1_000_000, 2, 0.9);
    report("csv", "rows.csv", 1_000_000, 2, 0.9);
    report("no-threshold", "rows.jsonl", 1_000_000, 2, 0.9999);
    report("150-operations", "rows.jsonl", 100_000, 150, 0.8);
}

fn report(name: &str, file: &str, rows: usize, options: usize, accuracy: f64) {
    let names: Vec<_> = (0..options).map(|option| format!("option_{option}")).collect();
    let operations: Value = names.iter().map(|name| (name, name.as_str())).collect();
    let decision = json!({"allowed": names, "act_at": 1, "operations": operations});
    let policy =
        compile_decision_policy(json!({"decisions": {"q": decision}}).to_string()).unwrap();
    let target = Target::new(accuracy, 0.95).unwrap();

    let [(tenth, _), (whole, parsing)] = [rows / 10, rows].map(|rows| {
        let (lines, csv) = generate(rows, &names);
        let bytes: Arc<[u8]> = if file == "rows.csv" { &csv } else { &lines }.as_bytes().into();
        let calibrating = least(|| {
            let data = Source::new(file, Cursor::new(Arc::clone(&bytes)));
            black_box(Sample::read_for(data, &policy, "q").unwrap().calibrate(target).to_string());
        });
        let parse = |line| drop(black_box(serde_json::from_str::<Value>(line).unwrap()));
        (calibrating, least(|| lines.lines().for_each(parse)))
    });
    println!(
        "{name:15} rows={rows} seconds={:.2} parses={:.2} growth={:.1}",
        whole.as_secs_f64(),
        whole.div_duration_f64(parsing),
        whole.div_duration_f64(tenth),
    );
}

fn least(mut run: impl FnMut()) -> Duration {
    let time = |_| {
        let start = Instant::now();
        run();
        start.elapsed()
    };
    (0..ROUNDS).map(time).min().unwrap()
}

/// The same answers as JSON lines and as CSV. Nearly every one is a candidate of its own.
fn generate(rows: usize, names: &[String]) -> (String, String) {
    let mut rng = StdRng::seed_from_u64(8);
    let (mut lines, mut csv) = (String::new(), format!("id,expected,p_{}\n", names.join(",p_")));
    for id in 0..rows {
        let (selected, top) = (rng.random_range(0..names.len()), rng.random_range(0.5..1.0));
        let expected = &names[(selected + usize::from(!rng.random_bool(top))) % names.len()];
        let rest = (1.0 - top) / (names.len() - 1) as f64;
        let [top, rest] = [top, rest].map(|probability| format!("{probability:.8}"));
        let numbers = || (0..names.len()).map(|at| if at == selected { &top } else { &rest });
        let members = names.iter().zip(numbers()).map(|(name, p)| format!(r#""{name}":{p}"#));
        let members = members.format(",");
        writeln!(lines, r#"{{"id":{id},"expected":"{expected}","probabilities":{{{members}}}}}"#)
            .unwrap();
        writeln!(csv, "{id},{expected},{}", numbers().format(",")).unwrap();
    }
    (lines, csv)
}
