//! The runs in `recorded/`: contracts and data, with what DecGuard 0.1.1 gave for them.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Folder, Run, extend, in_repository};

#[test]
fn every_recorded_run_matches() {
    let mut matched = 0;
    for folder in fs::read_dir(in_repository("tests/eval/recorded")).unwrap() {
        let folder = Folder::copy_of(folder.unwrap().path());
        let recording: Value = serde_json::from_str(&folder.read("expected.json")).unwrap();
        for expected in recording["runs"].as_array().unwrap() {
            let arguments =
                expected["args"].as_array().unwrap().iter().map(|a| a.as_str().unwrap());
            let run = Run::from(folder.command(arguments).output().unwrap());
            let mut found = if run.stdout.is_empty() { json!({}) } else { abridged(run.json()) };
            extend(&mut found, json!({"args": expected["args"], "exit_code": run.code}));
            assert_holds(expected, &found, &expected["args"].to_string());
            matched += 1;
        }
    }
    assert_eq!(matched, 27);
}

/// The recordings keep a few members in a short form.
fn abridged(mut document: Value) -> Value {
    let each = |list: &mut Value, shorten: &dyn Fn(&mut Value)| {
        list.as_array_mut().into_iter().flatten().for_each(shorten);
    };
    let pair = |first: &'static str, second: &'static str| {
        move |item: &mut Value| *item = json!([item[first], item[second]])
    };
    each(&mut document["failures"], &pair("case_id", "kind"));
    each(&mut document["changes"], &pair("case_id", "kind"));
    if let Some(results) = document["results"].as_array() {
        let result = |case: &Value| match &case["result"] {
            Value::Null => json!({"error": case["error"]["kind"]}),
            result => result.clone(),
        };
        document["results"] =
            results.iter().map(|c| (c["case_id"].as_str().unwrap(), result(c))).collect();
    }
    if document["properties"].is_object() {
        each(&mut document["properties"]["skipped"], &pair("property", "case_id"));
        each(&mut document["properties"]["pairs"], &|pair| {
            if pair["error"].is_null() {
                pair["n_violations"] = pair["violations"].as_array().unwrap().len().into();
                extend(pair, pair["comparison"].clone());
            } else {
                pair["error"] = pair["error"]["kind"].clone();
            }
        });
    }
    if document["check_version"].is_string() {
        each(&mut document["segments"], &|segment| {
            extend(segment, segment["metrics"].clone());
            segment["ece"] = segment["calibration"]["ece"].clone();
        });
    }
    if document["route_index"].is_number() {
        let result = document["result"].clone();
        extend(
            &mut document,
            json!({"selected": result["selected"], "confidence": result["confidence"]}),
        );
    }
    document
}

/// `found` may have more members than were recorded.
fn assert_holds(expected: &Value, found: &Value, path: &str) {
    match (expected, found) {
        (Value::Object(expected), Value::Object(found)) => {
            for (key, value) in expected {
                let path = format!("{path}.{key}");
                assert_holds(value, found.get(key).expect(&path), &path);
            }
        }
        (Value::Array(expected), Value::Array(found)) if expected.len() == found.len() => {
            for (index, (expected, found)) in expected.iter().zip(found).enumerate() {
                assert_holds(expected, found, &format!("{path}[{index}]"));
            }
        }
        (Value::Number(a), Value::Number(b)) => {
            assert!(
                (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() <= 1e-9,
                "{path}: {a} is not {b}"
            );
        }
        _ => assert_eq!(found, expected, "{path}"),
    }
}
