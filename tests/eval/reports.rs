//! Saving reports and reading them back.

use serde_json::{Value, json};

use crate::support::{Folder, each};

#[test]
fn a_report_from_either_tool_is_read_back_whole() {
    let folder = Folder::copy_of("tests/eval/fixtures");
    for name in ["decguard-report.json", "0.1-report.json"] {
        let stored: Value = serde_json::from_str(&folder.read(name)).unwrap();
        assert_eq!(folder.json(&format!("report {name}")), stored, "{name}");
    }
    let diff = folder.json("diff decguard-report.json 0.1-report.json");
    assert_eq!(
        (&diff["counts"]["compared"], &diff["shift"]["max_tv_distance"]),
        (&json!(2), &json!(0.0))
    );
}

/// DecGuard refuses a report whose messages are not the ones that it would write.
#[test]
fn checks_and_violations_are_worded_as_decguard_words_them() {
    let folder = Folder::copy_of("tests/eval/fixtures");
    let theirs: Value = serde_json::from_str(&folder.read("decguard-report.json")).unwrap();
    let ours = folder.json("test contract.yaml --all");
    assert_eq!(ours["checks"], theirs["checks"]);
    let violations = |report: &Value| each(&report["properties"]["pairs"], "/violations");
    assert_eq!(violations(&ours), violations(&theirs));
}

#[test]
fn an_edited_report_is_refused() {
    let folder = Folder::copy_of("tests/eval/fixtures");
    let report: Value = serde_json::from_str(&folder.read("0.1-report.json")).unwrap();
    for (pointer, value, fault) in [
        ("/status", json!("pass"), "status: does not follow"),
        ("/report_version", json!("0.2"), "only 0.1 can be read"),
        ("/metrics/classification/accuracy", json!(0.99), "metrics.classification.accuracy"),
        ("/checks/0/status", json!("pass"), "checks: does not follow"),
        ("/requirements/min_accuracy", json!(0.1), "checks: does not follow"),
        ("/failures", json!([]), "failures: does not follow"),
        ("/dataset/n_cases", json!(9), "dataset: does not follow"),
        ("/results/1", report["results"][0].clone(), "duplicate id"),
        ("/results/0/result/probabilities/no", json!(0.9), "probabilities sum to"),
        ("/results/0/result/confidence", json!(0.1), "confidence: is 0.1"),
        ("/results/0/result", Value::Null, "needs either a result or an error"),
        ("/properties/pairs/0/violations", json!([]), "do not follow from its answers"),
        ("/properties/pairs/0/presentation/0/1", json!("yes"), "must show each label once"),
        ("/properties/pairs/0/case_id", json!("x"), "there is no case"),
        ("/properties/summaries/0/n_flips", json!(7), "summaries[0].n_flips"),
    ] {
        let mut edited = report.clone();
        *edited.pointer_mut(pointer).unwrap() = value;
        folder.write("edited.json", edited.to_string());
        folder.refuses("report edited.json", fault);
    }
}

#[test]
fn another_contract_judges_the_same_pairs() {
    let backend = json!({"provider": "mock", "position_bias": 0.2});
    let strict =
        json!({"option_order": {"max_tv_distance": 0.1}, "whitespace": {"max_flip_rate": 1}});
    let folder = Folder::with(json!({"backend": backend, "properties": strict}), &["x"]);
    assert_eq!(folder.run("fuzz c.json -o r.json").code, 1);

    folder.contract(json!({"properties": {"option_order": {"max_tv_distance": 0.2}}}));
    let lenient = folder.json("report r.json -c c.json -o r.json");
    assert_eq!(lenient["status"], "pass");
    assert_eq!(each(&lenient["properties"]["pairs"], "/id"), json!(["option_order/case-1/0"]));

    folder.contract(json!({"properties": {"whitespace": {"max_flip_rate": 1}}}));
    let not_run = folder.json("report r.json -c c.json");
    assert_eq!(
        (&not_run["status"], each(&not_run["checks"], "/value")),
        (&json!("fail"), json!([null, null]))
    );

    folder.contract(json!({"decision": {"name": "q", "type": "choice", "options": ["b", "a"]}}));
    folder.refuses("report r.json -c c.json", "is about q (choice: b, a), not q (choice: a, b)");
}

#[test]
fn a_report_judged_under_a_tighter_tolerance_can_still_be_read() {
    let backend = json!({"provider": "mock", "default": {"a": 0.5, "b": 0.4995}});
    let folder = Folder::with(json!({"backend": backend}), &["x"]);
    folder.json("test c.json -o r.json");
    folder.contract(json!({"evaluation": {"probability_tolerance": 0.0001}}));
    assert_eq!(
        folder.json("report r.json -c c.json -o again.json"),
        folder.json("report again.json")
    );
}

#[test]
#[cfg(unix)]
fn output_goes_through_a_link_and_keeps_permissions() {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::with(json!({}), &["x"]);
    symlink("kept.json", folder.path("link.json")).unwrap();
    folder.json("test c.json -o link.json");
    fs::set_permissions(folder.path("kept.json"), fs::Permissions::from_mode(0o600)).unwrap();
    let run = folder.run("test c.json -o link.json -f json");
    assert_eq!(folder.read("kept.json"), run.stdout);
    assert!(folder.path("link.json").is_symlink());
    assert_eq!(fs::metadata(folder.path("kept.json")).unwrap().permissions().mode() & 0o777, 0o600);

    fs::hard_link(folder.path("c.json"), folder.path("same.json")).unwrap();
    folder.refuses("test c.json -o same.json", "would replace the input c.json");
    folder.refuses("report kept.json -o cases.jsonl", "would replace the input");
    folder.refuses("diff kept.json kept.json -o link.json", "would replace the input");
}

#[test]
#[cfg(unix)]
fn output_to_an_open_descriptor_is_added_to_what_it_has() {
    let folder = Folder::with(json!({}), &["x"]);
    std::os::unix::fs::symlink("/dev/stdout", folder.path("link")).unwrap();
    for output in ["/dev/stdout >>", "link >>", "/dev/stderr 2>>", "/dev/fd/3 3>>"] {
        folder.write("log", "earlier\n");
        assert_eq!(folder.shell(&format!("curbi eval test c.json -o {output} log")).code, 0);
        assert!(folder.read("log").starts_with("earlier\n{\n  \"report_version\""), "{output}");
    }
    folder.shell("curbi eval test c.json -o /dev/stdout > log");
    let log = folder.read("log");
    assert!(log.starts_with("{\n  \"report_version\"") && log.contains("\n}\ncurbi eval"), "{log}");
}

/// Otherwise `replay` would say that every older report's contract has changed.
#[test]
fn a_contract_keeps_the_hash_that_the_first_release_gave_it() {
    let folder = Folder::copy_of("tests/eval/fixtures");
    assert_eq!(folder.json("replay 0.1-report.json -c contract.yaml")["contract_changed"], false);
}

#[test]
fn a_report_is_the_same_in_any_layout_and_a_fault_names_its_line() {
    let members = json!({
        "backend": {"provider": "mock", "position_bias": 0.4},
        "properties": {"option_order": {"max_flip_rate": 0}},
    });
    let folder = Folder::with(members, &[]);
    let case = |n| json!({"input": {"results": [{"n": n}]}, "expected": "b"});
    folder.rows("cases.jsonl", (0..600).map(case));
    let report = folder.json("test c.json --all -o ours.json");
    let ours = folder.read("ours.json");
    let sorted = serde_json::to_string_pretty(&report).unwrap();
    let utf16 = "\u{feff}".encode_utf16().chain(ours.encode_utf16()).flat_map(u16::to_le_bytes);
    for layout in [
        ours.replace('\n', "\r\n").into_bytes(),
        ours.replace("},\n    {", "},\n\n    {").into_bytes(),
        ours.replace("\n  ", "\n    ").into_bytes(),
        utf16.collect(),
        sorted.into_bytes(),
        report.to_string().into_bytes(),
    ] {
        folder.write("other.json", layout);
        assert_eq!(folder.json("report other.json"), report);
    }

    let row = r#"{"case_id": "case-500", "input""#;
    let line = 1 + ours.lines().position(|line| line.contains(row)).unwrap();
    folder.write("other.json", ours.replace(row, r#"{"case_id": "case-500", "inptu""#));
    folder.refuses("report other.json", &format!("line {line}: missing field `input`"));
    for end in [ours.find(row).unwrap(), ours.len() / 2, ours.len() - 3] {
        folder.write("other.json", &ours[..end]);
        folder.refuses("report other.json", "not valid JSON");
    }
}
