//! The `eval` library, as ratios within one run: each step beside parsing the same cases into
//! `serde_json::Value`, at three sizes; and calls to a slow server beside what concurrency allows.

use std::fmt::Write;
use std::hint::black_box;
use std::io::{self, Cursor};
use std::sync::Arc;
use std::time::{Duration, Instant};

use curbi_decisions::eval::{
    self, Backend, Baseline, Commands, Contract, Dataset, Document, Error, Format, Options, Report,
    Session, Source,
};
use httpmock::MockServer;
use serde_json::{Value, json};

const ROUNDS: usize = 3;

fn source(name: &str, bytes: &Arc<[u8]>) -> Source {
    Source::new(name, Cursor::new(Arc::clone(bytes)))
}

fn contract(backend: &Value) -> Result<Contract, Error> {
    let decision =
        json!({"name": "q", "type": "choice", "options": ["refund", "reject", "review"]});
    let contract = json!({"schema_version": "0.1", "decision": decision, "backend": backend});
    Contract::read(source("contract.json", &contract.to_string().into_bytes().into()))
}

fn cases(count: usize) -> Arc<[u8]> {
    let mut lines = String::new();
    for n in 0..count {
        let input =
            format!("Order {} came late, and one item in it is not what I chose.", n * 7919);
        let case =
            json!({"id": n, "input": input, "expected": "review", "metadata": {"shop": n % 9}});
        let _ = writeln!(lines, "{case}");
    }
    lines.into_bytes().into()
}

fn run(contract: &Contract, cases: &Arc<[u8]>, options: &Options) -> Result<Report, Error> {
    let dataset = Dataset::read(source("cases.jsonl", cases), contract.decision())?;
    let backend = Backend::open(contract, None, Commands::Refused)?;
    eval::evaluate(contract, dataset, &backend, options, &Session::default())
}

/// The least time of a few rounds, in seconds, and the last round's result.
fn timed<T, E>(work: impl Fn() -> Result<T, E>) -> Result<(f64, T), E> {
    let round = || {
        let start = Instant::now();
        work().map(|result| (start.elapsed().as_secs_f64(), black_box(result)))
    };
    (1..ROUNDS)
        .try_fold(round()?, |(least, _), _| round().map(|(time, last)| (time.min(least), last)))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mock = contract(&json!({"provider": "mock"}))?;
    for count in [10_000, 100_000, 1_000_000] {
        let cases = cases(count);
        let values = || serde_json::Deserializer::from_slice(&cases).into_iter::<Value>();
        let (baseline, ()) =
            timed(|| values().try_for_each(|value| value.map(black_box).map(drop)))?;
        let (test, report) = timed(|| run(&mock, &cases, &Options::default()))?;
        let (write, ()) = timed(|| report.write(Format::Json, black_box(&mut io::sink())))?;
        let mut json = Vec::new();
        report.write(Format::Json, &mut json)?;
        let json = json.into();
        let (read, _) = timed(|| Report::read(source("report.json", &json)))?;
        let (diff, ()) = timed(|| {
            let baseline = Baseline::read(source("a.json", &json))?;
            eval::diff(&baseline, source("b.json", &json), None, &["shop".into()]).map(drop)
        })?;
        let [test, write, read, diff] = [test, write, read, diff].map(|time| time / baseline);
        println!(
            "{count:>9} cases: test {test:.1}, write {write:.1}, read {read:.1}, read two and diff {diff:.1} baselines"
        );
    }

    let (server, delay, waves) = (MockServer::start(), Duration::from_millis(100), 10);
    server.mock(|_, then| {
        then.delay(delay).body(r#"{"probabilities": {"refund": 1, "reject": 0, "review": 0}}"#);
    });
    let slow = contract(&json!({"provider": "http", "url": server.base_url()}))?;
    for concurrency in [4, 32, 256] {
        let (cases, max_concurrency) = (cases(concurrency * waves), Some(concurrency));
        let (time, _) =
            timed(|| run(&slow, &cases, &Options { max_concurrency, ..Options::default() }))?;
        let share = 100.0 * delay.as_secs_f64() * waves as f64 / time;
        println!("{concurrency:>9} calls at once: {share:.0}% of the throughput that allows");
    }
    Ok(())
}
