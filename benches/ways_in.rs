//! Times every other way into the check, each beside what it should cost.
//!
//! Criterion measures each. A table of ratios follows, and `-- ratios` prints only that.

mod workload;

use std::fmt::Write as _;
use std::hint::black_box;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use criterion::Criterion;
use curbi_decisions::{Body, Exchange, Gate, SimpleAction, Verdict, normalize_systemone};
use serde_json::{Value, json};
use workload::generate::{self, Generator, PROSE};
use workload::{
    NOW, OPERATION, QUESTION, RECEIVED_AT, Texts, Workload, canonical_forms, hash, least_times,
};

/// Lines in the stream that is timed.
const LINES: usize = 2000;

struct Bench {
    criterion: Criterion,
    table: String,
}

impl Bench {
    /// Times `job` beside the `yardstick` called `unit`.
    fn compare<T>(&mut self, name: &str, job: impl Fn() -> T, unit: &str, yardstick: impl Fn()) {
        let mut group = self.criterion.benchmark_group(name);
        group.bench_function("time", |bencher| bencher.iter(&job));
        group.bench_function(unit, |bencher| bencher.iter(&yardstick));
        group.finish();
        let [time, yard] = least_times([&|| drop(black_box(job())), &yardstick]);
        writeln!(self.table, "{name:32} {time:12.0} ns {:6.2} × {unit}", time / yard)
            .expect("a string");
    }

    fn beside_floor(&mut self, name: &str, texts: Texts) {
        let workload = Workload::new(texts);
        self.compare(name, || workload.pipeline(), "floor", || workload.floor());
    }
}

fn main() {
    let mut bench = Bench {
        criterion: Criterion::default().sample_size(20).configure_from_args(),
        table: String::new(),
    };
    let typical = Workload::new(Generator::new(PROSE).typical());
    gates(&mut bench, &typical);
    bodies(&mut bench, &typical);
    unhappy_paths(&mut bench, &typical);
    consensus(&mut bench, &typical);
    large_policies(&mut bench, &typical);
    commands(&mut bench, &typical);
    bench.criterion.final_summary();
    if env::args().any(|argument| argument == "--bench") {
        print!("{}", bench.table);
    }
}

fn gate(policy: &str) -> Gate {
    Gate::from_json(policy).expect("the policy loads")
}

fn authorize(gate: &Gate, workload: &Workload) -> Verdict<SimpleAction> {
    let Texts { request, response, .. } = black_box(&workload.texts);
    let exchange = Exchange::new(
        workload.provider.clone(),
        Body::bytes(request),
        Body::bytes(response),
        black_box(NOW),
    );
    let verdict = gate
        .authorize(SimpleAction::new(OPERATION, "A-1"), &[exchange], NOW)
        .expect("a known operation");
    assert!(verdict.is_permitted(), "{verdict}");
    verdict
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).expect("it is JSON")
}

fn gates(bench: &mut Bench, typical: &Workload) {
    for (name, texts) in generate::standard() {
        let (gate, workload) = (gate(&texts.policy), Workload::new(texts));
        bench.compare(
            &format!("gate, {name}"),
            || authorize(&gate, &workload),
            "pipeline",
            || drop(workload.pipeline()),
        );
    }
    let mut policy = parse(&typical.texts.policy);
    policy["gate"] = json!({OPERATION: {"requires": [QUESTION], "subject_at": "/state/order_id"}});
    let bound = gate(&policy.to_string());
    bench.compare(
        "gate, subject_at",
        || authorize(&bound, typical),
        "pipeline",
        || drop(typical.pipeline()),
    );
}

fn bodies(bench: &mut Bench, typical: &Workload) {
    let respelt = |texts: &Texts, respell: fn(&str) -> String| Texts {
        policy: texts.policy.clone(),
        request: respell(&texts.request),
        response: respell(&texts.response),
    };
    let japanese = Generator::new(&[
        "注文した",
        "やかんが",
        "割れて",
        "届きました。",
        "返金を",
        "お願いします",
        "🙏",
    ])
    .typical();
    let code = Generator::new(&[
        "\"key\":",
        "C:\\dir\\file",
        "line\n",
        "\tif",
        "\"a\",",
        "end\r\n",
        "value",
    ])
    .typical();
    bench.beside_floor(
        "pretty-printed",
        respelt(&typical.texts, |text| format!("{:#}", parse(text))),
    );
    bench.beside_floor("full of escapes", code);
    bench.beside_floor("non-ASCII as \\u escapes", respelt(&japanese, ascii_only));
    bench.beside_floor("non-ASCII", japanese);

    let (request, response) = (parse(&typical.texts.request), parse(&typical.texts.response));
    let from_values =
        || typical.judge(&typical.records(Body::value(&request), Body::value(&response)));
    bench.compare("bodies as values", from_values, "floor", || typical.floor());
}

/// As Python's `json.dumps` writes text.
fn ascii_only(json: &str) -> String {
    json.encode_utf16().fold(String::new(), |mut text, unit| {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => text.push(byte.into()),
            _ => write!(text, "\\u{unit:04x}").expect("a string"),
        }
        text
    })
}

fn unhappy_paths(bench: &mut Bench, typical: &Workload) {
    let Texts { policy, request, response } = &typical.texts;
    bench.beside_floor(
        "a hold",
        Texts { policy: policy.replace("0.92", "0.9999"), ..typical.texts.clone() },
    );
    for (name, response) in [
        ("a truncated response", &response[..response.len() - 1]),
        (
            "a vendor's error",
            r#"{"detail":{"error_type":"overloaded","message":"Try again shortly."}}"#,
        ),
    ] {
        let refuse = || {
            normalize_systemone(
                typical.provider.clone(),
                Body::bytes(request),
                Body::bytes(response),
                None,
            )
        };
        bench.compare(
            name,
            || refuse().expect_err("it is malformed"),
            "floor",
            || hash([request, response]),
        );
    }
}

fn consensus(bench: &mut Bench, typical: &Workload) {
    let models = ["jev-1.13.0", "jev-1.14.0", "jev-1.15.0"];
    let mut policy = parse(&typical.texts.policy);
    let decision = &mut policy["decisions"][QUESTION];
    decision["pin"] =
        models.iter().map(|model| json!({"provider": "typesafe", "model": model})).collect();
    decision["consensus"] = json!({"models": models, "require": "all", "max_divergence": 0.1});
    let panel = Workload::new(Texts { policy: policy.to_string(), ..typical.texts.clone() });

    let Texts { request, response, .. } = &typical.texts;
    let bodies = models.map(|model| [request, response].map(|body| body.replace(models[0], model)));
    let records = || -> Vec<_> {
        bodies
            .iter()
            .flat_map(|[request, response]| {
                panel.records(Body::bytes(request), Body::bytes(response))
            })
            .collect()
    };
    let (receipt, is_authorized) = panel.judge(&records());
    assert!(is_authorized);
    let canonical = canonical_forms(&records(), &receipt);
    bench.compare(
        "consensus of three",
        || panel.judge(&records()),
        "floor",
        || {
            hash(bodies.as_flattened());
            hash(&canonical);
        },
    );
}

fn large_policies(bench: &mut Bench, typical: &Workload) {
    let policy_of = |count: usize| {
        let mut policy = parse(&typical.texts.policy);
        policy["gate"] = json!({OPERATION: {"requires": [QUESTION]}});
        for index in 1..count {
            let (question, operation) = (format!("question_{index}"), format!("operation.{index}"));
            policy["decisions"][&question] = policy["decisions"][QUESTION].clone();
            policy["decisions"][&question]["operations"]["eligible"] = json!(operation);
            policy["gate"][operation] = json!({"requires": [question]});
        }
        policy.to_string()
    };
    let (large, tenth) = (policy_of(10_000), policy_of(1000));
    bench.compare(
        "loading 10,000 decisions",
        || gate(&large),
        "loading 1,000",
        || drop(gate(&tenth)),
    );
    let (large, single) = (gate(&large), gate(&typical.texts.policy));
    bench.compare(
        "a verdict under 10,000",
        || authorize(&large, typical),
        "under one",
        || drop(authorize(&single, typical)),
    );
}

fn commands(bench: &mut Bench, typical: &Workload) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let Texts { policy, request, response } = &typical.texts;
    let stream = |request: Value, response: Value| {
        let exchange = json!({"provider": "typesafe", "request": request, "response": response, "received_at": RECEIVED_AT});
        let line = json!({"id": 1, "operation": OPERATION, "subject": "A-1", "now": RECEIVED_AT, "exchanges": [exchange]});
        format!("{line}\n").repeat(LINES)
    };
    let (texts, objects) =
        (stream(json!(request), json!(response)), stream(parse(request), parse(response)));
    for (name, text) in [
        ("policy.json", policy),
        ("request", request),
        ("response", response),
        ("texts", &texts),
        ("objects", &objects),
    ] {
        fs::write(folder.path().join(name), text).expect("a temporary file");
    }

    let curbi = |arguments: &str, input: &str| run(folder.path(), arguments, input);
    for input in ["texts", "objects"] {
        let pipelines = || (0..LINES).for_each(|_| drop(typical.pipeline()));
        bench.compare(
            &format!("--stream, bodies as {input}"),
            || curbi("check --policy policy.json --stream", input),
            "pipeline",
            pipelines,
        );
    }
    let check = format!(
        "check --policy policy.json --operation {OPERATION} --subject A-1 --provider typesafe \
         --request request --response response --now {RECEIVED_AT}"
    );
    bench.compare(
        "one curbi check",
        || curbi(&check, "request"),
        "curbi --version",
        || curbi("--version", "request"),
    );
}

fn run(folder: &Path, arguments: &str, input: &str) {
    let status = Command::new(env!("CARGO_BIN_EXE_curbi"))
        .args(arguments.split(' '))
        .current_dir(folder)
        .stdin(fs::File::open(folder.join(input)).expect("the input was written"))
        .stdout(Stdio::null())
        .status();
    assert!(status.expect("curbi starts").success());
}
