//! What the recorded runs leave out of `diff`.

use serde_json::json;

use crate::support::{Folder, each};

fn reports(baseline: &[&str], candidate: &[&str]) -> Folder {
    let folder = Folder::with(json!({}), &[]);
    for (name, inputs) in [("a", baseline), ("b", candidate)] {
        let rows = inputs.iter().map(|input| format!("{{\"input\": {input}}}"));
        folder.write("cases.jsonl", rows.collect::<Vec<_>>().join("\n"));
        folder.json(&format!("test c.json -o {name}.json"));
    }
    folder
}

#[test]
fn an_id_whose_input_changed_is_not_compared() {
    let folder = reports(
        &[r#"{"a": 1.0, "b": 2}"#, r#"{"a": 1}"#],
        &[r#"{"b": 2, "a": 1.00}"#, r#"{"a": 1.0}"#],
    );
    let diff = folder.json("diff a.json b.json");
    assert_eq!(diff["counts"]["matched"], 1);
    assert_eq!(
        each(&diff["checks"], "/gate"),
        json!(["max_error_rate_increase", "max_changed_inputs"])
    );
    assert_eq!((&diff["checks"][1]["value"], &diff["status"]), (&json!(1.0), &json!("warn")));
    assert_eq!(folder.run("diff a.json b.json --fail-on-warn").code, 1);
}

#[test]
fn reports_with_no_case_in_common_do_not_pass() {
    reports(&[r#""x""#], &[r#""y""#])
        .refuses("diff a.json b.json", "has no case with the id and input");
}

#[test]
fn a_segment_is_named_by_its_string_or_its_json() {
    let folder = Folder::with(json!({}), &[]);
    let metadata = [
        json!({"k": {"b": 1, "a": [1e16, "é"]}}),
        json!({"k": "é"}),
        json!({"K": 1}),
        json!({"k": null}),
    ];
    folder
        .rows("cases.jsonl", metadata.map(|metadata| json!({"input": "x", "metadata": metadata})));
    folder.json("test c.json -o a.json");
    let values = each(&folder.json("diff a.json a.json -s k")["segments"], "/value");
    assert_eq!(values, json!(["(missing)", "null", r#"{"a": [1e+16, "\u00e9"], "b": 1}"#, "é"]));
}

#[test]
fn a_spreadsheets_column_is_a_segment_in_any_case() {
    let folder = Folder::with(json!({}), &[]);
    folder.write("d.csv", "Input,Region\nx,north\ny,south\n");
    folder.json("test c.json -d d.csv -o a.json");
    assert_eq!(
        each(&folder.json("diff a.json a.json -s region")["segments"], "/value"),
        json!(["north", "south"])
    );
}

#[test]
fn without_a_gate_the_verdict_says_so_and_a_mistyped_key_is_refused() {
    let folder = Folder::with(json!({}), &[]);
    folder.write("d.csv", "input,region\nx,north\n");
    folder.json("test c.json -d d.csv -o a.json");
    for line in ["diff a.json a.json", "diff a.json a.json -c c.json", "report a.json"] {
        assert!(
            folder.run(line).stdout.ends_with("PASS: no gate is set, so accuracy was not judged\n")
        );
    }
    folder.refuses("diff a.json a.json -s regoin", "did you mean \"region\"?");
}
