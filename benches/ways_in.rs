//! Times every other way into the check, each beside what it should cost.
//!
//! Criterion measures each. A table of ratios follows, and `-- ratios` prints only that.

mod workload;

use std::convert::Infallible;
use std::fmt::Write as _;
use std::hint::black_box;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use criterion::Criterion;
use curbi_decisions::{Action, ActionError, Body, Exchange, Gate, Verdict, normalize_systemone};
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
    growth(&mut bench, &typical);
    commands(&mut bench, &typical);
    bench.criterion.final_summary();
    if env::args().any(|argument| argument == "--bench") {
        print!("{}", bench.table);
    }
}

fn gate(policy: &str) -> Gate {
    Gate::from_json(policy).expect("the policy loads")
}

#[derive(serde::Serialize)]
struct Refund {
    order_id: &'static str,
    cents: u64,
}

impl Action for Refund {
    fn operation(&self) -> &'static str {
        OPERATION
    }

    fn subject(&self) -> &str {
        self.order_id
    }
}

const REFUND: Refund = Refund { order_id: "A-1", cents: 2499 };

fn permitted(verdict: Result<Verdict<Refund>, ActionError>) -> Verdict<Refund> {
    let verdict = verdict.expect("the action can be judged");
    assert!(verdict.is_permitted(), "{verdict}");
    verdict
}

/// The subject, an argument, its limit and the wording are all checked.
fn authorize(gate: &Gate, workload: &Workload) -> Verdict<Refund> {
    let Texts { request, response, .. } = black_box(&workload.texts);
    let exchange = Exchange::new(
        workload.provider.clone(),
        Body::bytes(request),
        Body::bytes(response),
        black_box(NOW),
    );
    permitted(gate.authorize(black_box(REFUND), &[exchange], NOW))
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

    // The gate asks only its guard, so the yardstick is the pipeline on that very exchange, as well
    // as on the workload's with its ten questions.
    let (gate, state) =
        (gate(&typical.texts.policy), parse(&typical.texts.request)["state"].take());
    let response = parse(&typical.texts.response);
    let response =
        json!({"model": response["model"], "answers": {QUESTION: response["answers"][QUESTION]}})
            .to_string();
    let mut request = String::new();
    drop(gate.decide(REFUND, &state, NOW, |asked| {
        asked.body().clone_into(&mut request);
        Ok::<_, Infallible>(&response)
    }));
    let own = Workload::new(Texts { request, response: response.clone(), ..typical.texts.clone() });
    let decide = || {
        permitted(gate.decide(black_box(REFUND), &state, NOW, |_| Ok::<_, Infallible>(&response)))
    };
    bench.compare("decide", decide, "pipeline", || drop(typical.pipeline()));
    bench.compare("decide, beside its own exchange", decide, "pipeline", || drop(own.pipeline()));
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

/// A policy in which the typical guard is one of `count` decisions, each of which is then `linked`.
fn policy_of(
    typical: &Workload,
    count: usize,
    link: impl Fn(&mut Value, &str, &str, usize),
) -> String {
    let mut policy = parse(&typical.texts.policy);
    let decision = policy["decisions"][QUESTION].clone();
    for index in 1..count {
        let (question, operation) = (format!("question_{index}"), format!("operation.{index}"));
        policy["questions"][&question] = json!("varies");
        policy["decisions"][&question] = decision.clone();
        link(&mut policy, &question, &operation, index);
    }
    // Parsing has sorted the options.
    policy["questions"][QUESTION] = json!("varies");
    policy.to_string()
}

fn own_entry(policy: &mut Value, question: &str, operation: &str, _: usize) {
    policy["decisions"][question]["operations"]["eligible"] = json!(operation);
    policy["gate"][operation] = json!({"requires": [question], "subject_at": "/state/order_id"});
}

fn large_policies(bench: &mut Bench, typical: &Workload) {
    let [large, tenth, single] =
        [10_000, 1000, 1].map(|count| policy_of(typical, count, own_entry));
    bench.compare(
        "loading 10,000 decisions",
        || gate(&large),
        "loading 1,000",
        || drop(gate(&tenth)),
    );
    let (large, single) = (gate(&large), gate(&single));
    bench.compare(
        "a verdict under 10,000",
        || authorize(&large, typical),
        "under one",
        || drop(authorize(&single, typical)),
    );
}

/// Loading and one verdict, with thousands of guards, included operations or models that vote.
fn growth(bench: &mut Bench, typical: &Workload) {
    let asked = |count: usize| {
        let (request, response) = (parse(&typical.texts.request), parse(&typical.texts.response));
        let ids = || {
            (0..count).map(|n| if n == 0 { QUESTION.to_owned() } else { format!("question_{n}") })
        };
        let each = |one: &Value| ids().map(|id| (id, one[QUESTION].clone())).collect::<Value>();
        let request = json!({"model": request["model"], "state": REFUND, "questions": each(&request["questions"])});
        vec![[request, json!({"answers": each(&response["answers"])})].map(|body| body.to_string())]
    };
    let guards = |count| {
        let require = |policy: &mut Value, question: &str, _: &str, _| {
            policy["gate"][OPERATION]["requires"]
                .as_array_mut()
                .expect("a list")
                .push(json!(question));
        };
        (policy_of(typical, count, require), asked(count))
    };
    let includes = |count| {
        let chain = |policy: &mut Value, question: &str, operation: &str, index| {
            own_entry(policy, question, operation, index);
            let above =
                if index == 1 { OPERATION.to_owned() } else { format!("operation.{}", index - 1) };
            policy["gate"][above]["includes"] = json!([operation]);
        };
        (policy_of(typical, count, chain), asked(count))
    };
    let voters = |count| {
        let (mut policy, one) = (parse(&policy_of(typical, 1, own_entry)), asked(1).remove(0));
        let models: Vec<_> = (0..count).map(|n| format!("model-{n}")).collect();
        let decision = &mut policy["decisions"][QUESTION];
        decision["pin"] =
            models.iter().map(|model| json!({"provider": "typesafe", "model": model})).collect();
        decision["consensus"] = json!({"models": models, "require": "all", "max_divergence": 0});
        (
            policy.to_string(),
            models
                .iter()
                .map(|model| one.clone().map(|it| it.replace("jev-1.13.0", model)))
                .collect(),
        )
    };
    let judge = |(policy, bodies): &(String, Vec<[String; 2]>)| {
        let exchange = |[request, response]: [String; 2]| {
            Exchange::new(
                typical.provider.clone(),
                Body::owned(request),
                Body::owned(response),
                NOW,
            )
        };
        let exchanges: Vec<_> = bodies.iter().cloned().map(exchange).collect();
        permitted(gate(policy).authorize(REFUND, &exchanges, NOW))
    };
    for (name, make) in
        [("guards", &guards as &dyn Fn(usize) -> _), ("includes", &includes), ("voters", &voters)]
    {
        let (large, tenth) = (make(4000), make(400));
        bench.compare(&format!("4,000 {name}"), || judge(&large), "400", || drop(judge(&tenth)));
    }
}

fn commands(bench: &mut Bench, typical: &Workload) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let Texts { policy, request, response } = &typical.texts;
    let stream = |request: &str, response: &str| {
        let exchange = json!({"provider": "typesafe", "request": "REQUEST", "response": "RESPONSE", "received_at": RECEIVED_AT});
        let line = json!({"id": 1, "operation": OPERATION, "subject": "A-1", "arguments": {"cents": 2499}, "now": RECEIVED_AT, "exchanges": [exchange]});
        format!("{line}\n")
            .replace("\"REQUEST\"", request)
            .replace("\"RESPONSE\"", response)
            .repeat(LINES)
    };
    let (texts, objects) = (
        stream(&json!(request).to_string(), &json!(response).to_string()),
        stream(request, response),
    );
    for (name, text) in [
        ("policy.json", policy),
        ("arguments", &json!({"cents": 2499}).to_string()),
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
         --arguments arguments --request request --response response --now {RECEIVED_AT}"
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
