//! What the recorded runs leave out of `check`.

use serde_json::{Value, json};

use crate::support::{Folder, each, extend};

fn record(members: Value) -> Value {
    let mut record =
        json!({"decision": "q", "probabilities": {"a": 0.5, "b": 0.5}, "selected": "a"});
    extend(&mut record, members);
    record
}

#[test]
fn a_record_that_contradicts_itself_or_the_contract_is_an_error() {
    let folder = Folder::with(json!({"production": {"segments": ["k"]}}), &[]);
    for (members, fault) in [
        (json!({"decision": "other"}), "r.jsonl: line 2: decision: is \"other\", not \"q\""),
        (json!({"selected": "b"}), "the probabilities select \"a\""),
        (json!({"confidence": 0.500_000_000_1}), "confidence: is 0.5000000001"),
        (json!({"probabilities": {"a": 0.5, "b": 0.4}}), "probabilities sum to 0.9"),
        (json!({"outcome": "c"}), "outcome: \"c\" is not one of the labels"),
        (json!({"outcome": "b", "outcome_correct": true}), "outcome_correct: contradicts"),
        (json!({"action": "accept", "fallback": true}), "fallback: contradicts action"),
        (json!({"timestamp": "1/2/27"}), "is not a date"),
        (json!({"cost": -1}), "cost: must be 0 or more"),
        (json!({"id": "record-1"}), "duplicate id"),
        (json!({"metadata": {"k": [1]}}), "line 2: metadata.k: is a segment"),
    ] {
        folder.rows("r.jsonl", [record(json!({})), record(members)]);
        folder.refuses("check c.json -d r.jsonl", fault);
    }
}

#[test]
fn what_a_record_leaves_out_is_derived() {
    let folder =
        Folder::with(json!({"decision": {"name": "q", "type": "score", "levels": [1, 2]}}), &[]);
    let times = ["2027-01-02T03:04:05.5Z", "2027-01-02 03:04+0100", "20270102T030405-05"];
    let row = |at| {
        record(
            json!({"probabilities": {"1": 0.25, "2": 0.75}, "selected": 2, "outcome": 1, "timestamp": at}),
        )
    };
    folder.write("r.json", json!(times.map(row)).to_string());
    let records = &folder.json("check c.json -d r.json")["records"];
    assert_eq!(
        each(records, "/timestamp"),
        json!([times[0], "2027-01-02T03:04:00+01:00", "2027-01-02T03:04:05-05:00"])
    );
    let derived =
        ["id", "selected", "confidence", "outcome_correct"].map(|member| &records[0][member]);
    assert_eq!(json!(derived), json!(["record-1", "2", 0.75, false]));
}

#[test]
fn segments_sort_by_type_and_then_as_text() {
    let folder = Folder::with(
        json!({"production": {"segments": ["k"], "segment_warnings": {"max_nll": 1}}}),
        &[],
    );
    let sorted = json!([null, false, true, 1.0, 1, 10, 2, "it's", "a b", "a"]);
    let values = sorted.as_array().unwrap().iter().rev();
    folder.rows("r.jsonl", values.map(|value| record(json!({"metadata": {"k": value}}))));
    let check = folder.json("check c.json -d r.jsonl");
    assert_eq!(each(&check["segments"], "/value"), sorted);
    assert_eq!(check["checks"][2]["gate"], "segment[k=True].max_nll");
}

#[test]
fn a_check_may_replace_the_one_that_is_its_baseline_but_never_raw_records() {
    let folder = Folder::with(json!({}), &[]);
    folder.rows("then.jsonl", [record(json!({"probabilities": {"a": 1, "b": 0}, "outcome": "a"}))]);
    folder.rows("now.jsonl", [record(json!({"outcome": "b"}))]);
    let first = folder.run("check c.json -d then.jsonl -o last.json -f json");
    assert!(first.stdout.contains("\"nll\": 0.0"), "{}", first.stdout);
    let check = folder.json("check c.json -d now.jsonl --baseline last.json -o last.json");
    assert_eq!(
        (&check["baseline"]["source"], &check["drift"]["accuracy_drop"]),
        (&json!("report"), &json!(1.0))
    );
    folder
        .refuses("check c.json -d now.jsonl --baseline then.jsonl -o then.jsonl", "would replace");
}

#[test]
fn a_total_that_the_gate_takes_is_read_unless_the_contract_asks_for_more() {
    let folder = Folder::with(json!({}), &[]);
    folder.rows("r.jsonl", [record(json!({"probabilities": {"a": 0.9, "b": 0.09}}))]);
    assert_eq!(folder.json("check c.json -d r.jsonl")["records"][0]["confidence"], 0.9);
    folder.contract(json!({"evaluation": {"probability_tolerance": 0.002}}));
    folder.refuses("check c.json -d r.jsonl", "sum to 0.99");
}

#[test]
fn a_segment_key_that_no_record_has_is_a_slip() {
    let folder = Folder::with(json!({"production": {"segments": ["chanel"]}}), &[]);
    folder.write("r.csv", "p_a,p_b,Channel\n1,0,chat\n1,0,email\n");
    folder.refuses("check c.json -d r.csv", "production.segments names; did you mean \"Channel\"?");
    folder.contract(json!({"production": {"segments": ["channel"]}}));
    assert_eq!(
        each(&folder.json("check c.json -d r.csv")["segments"], "/value"),
        json!(["chat", "email"])
    );
}

#[test]
fn several_models_are_not_pooled_without_a_word() {
    let folder = Folder::with(json!({}), &[]);
    folder.write("r.csv", "p_a,p_b,model,expected\n1,0,good,a\n1,0,bad,b\n");
    let note = "pool 2 models: bad (0% right), good (100% right); add model to production.segments";
    assert!(folder.run("check c.json -d r.csv").stdout.contains(note));
    assert!(folder.run("check c.json -d r.csv -f json").stderr.contains(note));

    folder.contract(json!({"production": {"segments": ["model"]}}));
    let run = folder.run("check c.json -d r.csv -f json");
    assert_eq!(each(&run.json()["segments"], "/metrics/outcomes/accuracy"), json!([0.0, 1.0]));
    assert_eq!(run.stderr, "");
}
