//! Reading contracts.

use serde_json::json;

use crate::support::{Folder, each};

const HEAD: &str = "schema_version: \"0.1\"\nbackend: {provider: mock}\n";
const CHOICE: &str = "decision: {name: q, type: choice, options: [a, b]}\n";

#[test]
fn any_scalar_is_a_label_as_it_was_written() {
    let folder = Folder::with(json!({}), &["x"]);
    folder.write(
        "c.yaml",
        r#"
schema_version: "0.1"
decision: {name: q, type: score, levels: [no, 1.10, 007, True, null]}
backend:
  provider: mock
  default: {no: 0, 1.10: 1, 007: 0, True: 0, null: 0}
"#,
    );
    let report = folder.json("test c.yaml -d cases.jsonl");
    assert_eq!(report["contract"]["labels"], json!(["no", "1.10", "007", "True", "null"]));
    assert_eq!(report["results"][0]["result"]["selected"], "1.10");
}

#[test]
fn numbers_and_flags_may_be_text_and_sections_may_be_merged() {
    let folder = Folder::with(json!({}), &["x"]);
    let rest = r#"
evaluation: {calibration_bins: "5", confidence_threshold: 5e-1}
fuzz: {minimize: off, seed: 1_000}
properties:
  whitespace: &limits {max_tv_distance: "0.25"}
  option_order: {<<: *limits, enabled: yes}
"#;
    folder.write("c.yaml", ["\u{feff}", HEAD, CHOICE, rest].concat().replace('\n', "\r\n"));
    let report = folder.json("fuzz c.yaml -d cases.jsonl");
    assert_eq!(report["evaluation"]["calibration_bins"], 5);
    assert_eq!(report["evaluation"]["confidence_threshold"], 0.5);
    assert_eq!(report["properties"]["fuzz"]["minimize"], false);
    assert_eq!(report["properties"]["seed"], 1000);
    assert_eq!(report["properties"]["config"]["option_order"]["max_tv_distance"], 0.25);
}

#[test]
fn one_anchor_may_serve_many_rules() {
    let folder = Folder::new();
    let rules = format!("&r {{contains: x, probabilities: {{a: 1, b: 0}}}}{}", ", *r".repeat(200));
    folder.write(
        "c.yaml",
        format!("{HEAD}{CHOICE}backends: {{x: {{provider: mock, rules: [{rules}]}}}}"),
    );
    assert_eq!(folder.run("validate c.yaml").stderr, "");
}

#[test]
fn the_hash_follows_the_meaning() {
    let folder = Folder::with(json!({}), &["x"]);
    let hash = |text: String| {
        folder.write("c.yaml", text);
        folder.json("test c.yaml -d cases.jsonl")["contract"]["hash"].clone()
    };
    let plain = hash([HEAD, CHOICE].concat());
    let spelled = "backend: {seed: 0, provider: mock}\nevaluation: {calibration_bins: 10}\nschema_version: '0.1'";
    assert_eq!(hash([CHOICE, spelled].concat()), plain);
    assert_ne!(hash([CHOICE, spelled].concat().replace("seed: 0", "seed: 1")), plain);
}

#[test]
fn a_fault_names_its_field() {
    let folder = Folder::new();
    let routes = |routes: &str| format!("policy: {{routes: [{routes}]}}");
    for (text, fault) in [
        (
            "requirements: {min_acuracy: 1}",
            "requirements.min_acuracy: unknown field; did you mean \"min_accuracy\"?",
        ),
        ("requirements: {max_brier: 2.5}", "requirements.max_brier: must be from 0 to 2"),
        ("requirements: {max_nll: .nan}", "requirements.max_nll"),
        ("requirements:", "requirements: expected a mapping"),
        ("warnings: {min_coverage: 1}", "min_coverage needs evaluation.confidence_threshold"),
        ("warnings: {max_ordinal_mae: 1}", "max_ordinal_mae needs a score decision"),
        (
            "evaluation: {max_concurrency: 2.5}",
            "max_concurrency: must be a whole number from 1 to 256",
        ),
        ("evaluation: {probability_tolerance: 0}", "probability_tolerance: must be above 0"),
        ("dataset: a\ndataset: b", "key `dataset` is not allowed here at line 5"),
        ("dataset: !include a", "tag"),
        ("backends: {default: {provider: mock}}", "backends.default"),
        ("backends: {x: {provider: mokc}}", "did you mean \"mock\"?"),
        (
            "backends: {x: {provider: mock, default: {a: 1}}}",
            "backends.x.default: \"b\" has no probability",
        ),
        ("properties: {whitespace: {}}", "properties.whitespace: needs max_flip_rate or a limit"),
        ("properties: {monotonic: {field: n}}", "does not apply to a choice decision"),
        (
            "properties: {label_format: {max_flip_rate: 0, aliases: {c: [d]}}}",
            "\"c\" is not one of the labels",
        ),
        (
            "properties: {paraphrase: {max_flip_rate: 0, source: {provider: file, path: no}}}",
            "cannot read no",
        ),
        ("regression: {max_segment_accuracy_drop: 0}", "needs regression.segment_by"),
        (
            "production: {segment_warnings: {max_accuracy_drop: 0}}",
            "max_accuracy_drop: unknown field",
        ),
        (&routes("{when: {confidence_gte: 0.5}, action: accept}"), "the last route, and only it"),
        (&routes("{action: fallback}"), "policy.routes[0].backend: a fallback needs one"),
        (&routes("{action: fallback, backend: x}"), "is not one of the backends"),
    ] {
        folder.write("c.yaml", [HEAD, CHOICE, text].concat());
        folder.refuses("validate c.yaml", fault);
    }
    folder.write("c.yaml", [&HEAD.replace('"', ""), CHOICE].concat());
    folder.refuses("validate c.yaml", "c.yaml: schema_version: must be the string");
    folder.write("c.yaml", [HEAD, &CHOICE.replace("a, b", "1, '1'")].concat());
    folder.refuses("validate c.yaml", "decision.options: has the label \"1\" twice");
    folder.write("c.json", r#"{"dataset": "a", "dataset": "b"}"#);
    folder.refuses("validate c.json", "duplicate");
    folder.write("c.json", [HEAD, CHOICE].concat());
    folder.refuses("validate c.json", "not JSON");
    folder.write("c.yaml", "#".repeat(1_000_001));
    folder.refuses("validate c.yaml", "larger than 1000000 bytes");
}

#[test]
fn only_validate_looks_at_an_unused_backend() {
    let folder = Folder::with(json!({"backends": {"x": {"provider": "http"}}}), &["x"]);
    assert_eq!(folder.run("test c.json").code, 0);
    folder.refuses("validate c.json", "backends.x.url: is required");
    folder.refuses("test c.json -b y", "has no backend \"y\"; it has default, x");
}

#[test]
fn the_wrong_file_is_called_what_it_is() {
    let folder = Folder::copy_of("examples/eval");
    folder.write("empty.yaml", "");
    folder.run("test contract.yaml -o report.json");
    folder.refuses("test empty.yaml", "is empty");
    folder.refuses("test .", "is a folder");
    folder.refuses("test cases.csv -d contract.yaml", "is data, not a contract");
    folder.refuses("test report.json", "is a report, not a contract");
    folder.refuses("test contract.yaml -d contract.yaml", "expected a .jsonl, .json or .csv file");
    folder.refuses("report contract.yaml", "is not a report");
    folder.refuses("replay report.json", "make it with `fuzz`");
    folder.refuses("test contract.yaml --resume report.json", "expected the .partial file");
}

#[test]
fn rounding_never_breaks_a_gate() {
    let rules = json!([{"contains": "sure", "probabilities": {"a": 1, "b": 0}}]);
    let members = json!({
        "backend": {"provider": "mock", "rules": rules, "default": {"a": 0.5, "b": 0.5}},
        "evaluation": {"confidence_threshold": 0.9},
        "requirements": {"max_abstention_rate": 0.3},
    });
    let report =
        Folder::with(members, &[&["sure"; 7][..], &["maybe"; 3]].concat()).json("test c.json");
    assert_eq!(report["checks"][0]["value"], 1.0 - 0.7);
    assert_eq!(each(&report["checks"], "/status"), json!(["pass", "pass"]));
}
