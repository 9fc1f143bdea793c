//! The speed of redaction on ordinary input, and its growth on hostile input.
//!
//! Prints a line for each input: its speed, its time as a multiple of parsing the same JSON into
//! `serde_json::Value`, and how much longer ten times the input takes.

use std::hint::black_box;
use std::time::{Duration, Instant};

use curbi_decisions::redact::Redactor;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

const SIZE: usize = 1 << 20;
const ROUNDS: usize = 7;

/// Pieces that, repeated, make one rule after another look as far as it can.
const HOSTILE: [(&str, &str); 29] = [
    ("digits", "4"),
    ("spaced-digits", "4 "),
    ("iban-starts", "DE89 "),
    ("uuids", "40000000-0000-4000-8000-000000000002 "),
    ("assignments", "token="),
    ("spaced-assignments", "token= a"),
    ("blocks", "token:\n\n- token: |\n "),
    ("colons", "a b:"),
    ("quotes", "token=\"'"),
    ("escaped-quotes", "token=\\\\\\\"\n"),
    ("brackets", "token={\""),
    ("quoted-headers", "'token: a"),
    ("urls", "a://b:"),
    ("jwt-starts", "-eyJ"),
    ("bearers", "bearer "),
    ("unclosed-elements", "<token>"),
    ("pairs", "name=\"token\" "),
    ("quoted-names", "\"password"),
    ("sentences", "password is "),
    ("short-names", "pw "),
    ("sign-ins", "use a to log in "),
    ("directives", "set key 7 "),
    ("stores", "vault put a "),
    ("tables", "a,token\n"),
    ("encodings", "%252541"),
    ("commands", "mysql -"),
    ("paths", "aB3/"),
    ("unclosed-objects", " {\"a\":"),
    ("unclosed-pem", "-----BEGIN PRIVATE KEY-----"),
];

fn main() {
    report("prose", |size| string_of(size, prose));
    report("log-lines", |size| string_of(size, log_line));
    report("records", |size| array_of(size, record));
    report("records-in-strings", |size| array_of(size, |rng| record(rng).to_string().into()));
    for (name, piece) in HOSTILE {
        report(name, |size| string_of(size, |_| piece.to_owned()));
    }
    report("strings-in-strings", |size| {
        let quote = |json: &str| json.replace('\\', r"\u005c").replace('"', r"\u0022");
        let text = format!(r#"["cvv=1 {}"]"#, "a".repeat(size));
        (0..8).fold(text, |json, _| format!(r#"["{}"]"#, quote(&json)))
    });
}

fn report(name: &str, input: impl Fn(usize) -> String) {
    let (small, large) = (input(SIZE), input(10 * SIZE));
    let redactor = Redactor::new();
    let [mut redacting, mut parsing, mut tenfold] = [Duration::MAX; 3];
    for _ in 0..ROUNDS {
        redacting = redacting.min(time(|| redactor.json(&small).unwrap()));
        parsing = parsing.min(time(|| serde_json::from_str::<Value>(&small).unwrap()));
        tenfold = tenfold.min(time(|| redactor.json(&large).unwrap()));
    }
    println!(
        "{name:20} {:5.0} MB/s  {:5.1} x parsing  {:4.1} x at ten times the size",
        small.len() as f64 / 1e6 / redacting.as_secs_f64(),
        redacting.div_duration_f64(parsing),
        tenfold.div_duration_f64(redacting),
    );
}

fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    black_box(work());
    start.elapsed()
}

fn repeat_to(size: usize, piece: impl Fn(&mut StdRng) -> String) -> String {
    let mut rng = StdRng::seed_from_u64(1);
    let mut text = String::new();
    while text.len() < size {
        text.push_str(&piece(&mut rng));
    }
    text
}

fn string_of(size: usize, piece: impl Fn(&mut StdRng) -> String) -> String {
    json!(repeat_to(size, piece)).to_string()
}

fn array_of(size: usize, item: impl Fn(&mut StdRng) -> Value) -> String {
    format!("[{}null]", repeat_to(size, |rng| format!("{},", item(rng))))
}

fn prose(rng: &mut StdRng) -> String {
    const WORDS: [&str; 16] = [
        "the", "customer", "says", "that", "her", "parcel", "never", "arrived,", "and", "I",
        "promised", "a", "refund", "by", "Friday", "café",
    ];
    let words: Vec<_> = (0..14).filter_map(|_| WORDS.choose(rng).copied()).collect();
    format!("Order {} of 2027-01-02: {}.\n", rng.random_range(1000..999_999), words.join(" "))
}

fn log_line(rng: &mut StdRng) -> String {
    format!(
        "2027-01-02T09:30:{:02}Z INFO GET https://shop.example.com/orders/{}?page=2&token={:x} \
         status=200 upstream answered in {} ms\n",
        rng.random_range(0..60),
        rng.random::<u32>(),
        rng.random::<u64>(),
        rng.random::<u8>(),
    )
}

fn record(rng: &mut StdRng) -> Value {
    json!({
        "order_id": format!("ORD-{}", rng.random::<u32>()),
        "amount": f64::from(rng.random::<u16>()) / 100.0,
        "createdAt": "2027-01-02T09:30:00Z",
        "customer": {"name": "Mara", "verified": true, "sessionToken": rng.random::<u64>()},
        "tags": ["late", "parcel"],
        "note": prose(rng),
    })
}
