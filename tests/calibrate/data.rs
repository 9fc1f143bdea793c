//! Every form of data gives the same result, and a bad row is named.

use serde_json::{Value, json};

use crate::support::{
    Folder, answers, assert_has, cases, lines, policy, read, result, sample, sound, with,
};

/// The rows of `sound`, each spelled by `row` from the probability of `true` and the label.
fn spelled(row: impl Fn(f64, bool) -> String) -> String {
    let spell = |given: &Value| {
        row(given["probabilities"]["true"].as_f64().unwrap(), given["expected"] == true)
    };
    sound().iter().map(spell).collect()
}

#[test]
fn every_form_gives_the_same_result() {
    let csv = spelled(|p, label| format!("{p},{},{label}\n", 1.0 - p));
    let spreadsheet = spelled(|p, label| {
        format!("{label} ;{p:.2};{:.0} %\r\n;;\r\n", 100.0 - 100.0 * p)
            .replace('.', ",")
            .to_uppercase()
    });
    let record = |outcome: fn(f64, bool) -> Value| {
        spelled(|p, label| {
            let row = json!({
                "decision": "q", "selected": (p > 0.5).to_string(), "metadata": {"shop": 1},
                "probabilities": {"true": p, "false": 1.0 - p},
            });
            lines(&with(vec![row], &outcome(p, label)))
        })
    };
    let utf16 = format!("\u{feff}p_true\tp_false\texpected\n{}", csv.replace(',', "\t"));
    let forms: [(&str, Vec<u8>); 8] = [
        ("array.JSON", serde_json::to_vec_pretty(&sound()).unwrap()),
        ("windows.jsonl", format!("\u{feff}{}", lines(&sound()).replace('\n', "\r\n\r\n")).into()),
        ("-", lines(&sound()).into()),
        ("plain.csv", format!("p_true,p_false,expected\n{csv}").into()),
        (
            "saved.csv",
            format!("\u{feff}Labels;;\r\nExpected;P_TRUE;P_False\r\n{spreadsheet}").into(),
        ),
        ("unicode.tsv", utf16.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("outcomes.jsonl", record(|_, label| json!({"outcome": label.to_string()})).into()),
        ("flags.jsonl", record(|p, label| json!({"outcome_correct": (p > 0.5) == label})).into()),
    ];
    let policy = policy(&json!({"operations": {"true": "pay"}}));
    let expected = result(&sample(&sound(), Some(&policy)), 0.95);
    assert_eq!(expected["act_at"], 0.9);
    for (name, content) in forms {
        assert_eq!(result(&read(name, content, Some(&policy)).unwrap(), 0.95), expected, "{name}");
    }
}

#[test]
fn an_emoji_that_was_cut_in_two_does_not_stop_a_calibration() {
    let cut = r#"{"note": "\\ud83d \ud83d\ude00 \ude00 thanks \ud83d", "#;
    let rows = lines(&sound()).replace("\n{", &format!("\n{cut}"));
    assert!(rows.contains("thanks"));
    let calibrated = result(&read("rows.jsonl", rows, None).unwrap(), 0.95);
    assert_eq!(calibrated, result(&sample(&sound(), None), 0.95));
}

#[test]
fn an_integer_label_is_its_text() {
    let row =
        |p: f64, label: u8| json!({"probabilities": {"0": p, "1": 1.0 - p}, "expected": label});
    let rows = [vec![row(0.9, 0); 50], vec![row(0.1, 1); 50]].concat();
    assert_eq!(result(&sample(&rows, None), 0.95)["accuracy"], 1.0);
}

#[test]
fn an_answer_known_only_to_be_wrong_counts_against_the_model() {
    let row = |count, a: f64, is_right: bool| {
        let probabilities = json!({"a": a, "b": 0.9 - a, "c": 0.1});
        vec![json!({"probabilities": probabilities, "outcome_correct": is_right}); count]
    };
    let rows = [row(199, 0.9, true), row(1, 0.9, false), row(99, 0.0, true), row(50, 0.0, false)];
    let policy = policy(&json!({"allowed": ["a"], "operations": {"a": "pay"}}));
    assert_eq!(
        result(&sample(&rows.concat(), Some(&policy)), 0.95)["groups"],
        json!([{"operation": "pay", "acted": 200, "accuracy": 0.995, "let_through": 0.01}])
    );
}

#[test]
fn a_bad_row_is_named_with_its_cause() {
    let first = r#"{"id": 7, "probabilities": {"a": 0.9, "b": 0.1}, "expected": "a"}"#;
    let good = r#""probabilities": {"a": 0.9, "b": 0.1}"#;
    for (members, cause) in [
        (format!(r#"{good}, "id": "7""#), "duplicate id \"7\", first used on line 1"),
        (
            format!(r#"{good}, "expected": "c""#),
            "expected: \"c\" is none of the file's options (a, b)",
        ),
        (format!(r#"{good}, "selected": "b""#), "selected: \"b\" is not the most probable"),
        (format!(r#"{good}, "expected": "a", "outcome": "b""#), "expected and outcome disagree"),
        (
            format!(r#"{good}, "outcome": "b", "outcome_correct": true"#),
            "outcome_correct disagrees",
        ),
        (
            format!(r#"{good}, "timestamp": "01/02/2027""#),
            "timestamp: \"01/02/2027\" is not a date",
        ),
        (r#""probabilities": {"a": 90, "b": 10}"#.into(), "probabilities sum to 100"),
        (r#""probabilities": {"a": 1.5, "b": -0.5}"#.into(), "-0.5 is not a probability"),
        (r#""probabilities": {"a": 0.5, "a": 0.5}"#.into(), "duplicate member \"a\""),
        (
            r#""probabilities": [["a", 0.5], ["a", 0.5]]"#.into(),
            "probabilities: \"a\" is given twice",
        ),
        (r#""probabilities": {"a": 0.5, "b": 0.2}"#.into(), "probabilities sum to 0.7"),
        (
            r#""probabilities": {"a": null, "b": 1}"#.into(),
            "probabilities.a: \"null\" is not a probability",
        ),
        (r#""input": "hello", "expected": "a""#.into(), "has no \"probabilities\""),
    ] {
        let error = read("rows.jsonl", format!("{first}\n\n{{{members}}}"), None).unwrap_err();
        assert_has(&error.to_string(), &format!("rows.jsonl: line 3: {cause}"));
    }
    let error = read("rows.csv", "p_a,p_b,expected\n0.9,,a\n", None).unwrap_err();
    assert_eq!(error.to_string(), "rows.csv: line 2: p_b: \"\" is not a probability");
}

#[test]
fn data_about_something_else_is_refused() {
    let refused = |rows: &[Value], policy: Option<&str>| {
        read("rows.jsonl", lines(rows), policy).unwrap_err().to_string()
    };
    assert_has(&refused(&with(sound(), &json!({"expected": null})), None), "has no labels");
    assert_has(
        &refused(&sound(), Some(&policy(&json!({"allowed": ["yes", "no"]})))),
        "is about the options false, true, and the policy allows yes, no",
    );

    let about = |name: &str| with(answers(1, 0.9, true), &json!({"decision": name}));
    assert_has(&refused(&[about("q"), about("spam")].concat(), None), "decision (q, spam)");
    let decision = json!({"allowed": ["true"], "act_at": 1});
    let two = json!({"decisions": {"q": decision, "spam": decision}}).to_string();
    assert_has(&refused(&about("spam"), Some(&two)), "the policy's decision spam, not q");
    assert!(read("rows.jsonl", lines(&about("another_name")), Some(&two)).is_ok());
}

/// A report in which a mock is sure of each of `labels`, and right, 100 times.
fn report(kind: &str, labels: [&str; 2]) -> String {
    let [first, second] = labels;
    let key = if kind == "noul" { "labels" } else { "levels" };
    let contract = json!({
        "schema_version": "0.1",
        "decision": {"name": "q", "type": kind, key: labels},
        "backend": {
            "provider": "mock",
            "rules": [{"contains": "first", "probabilities": {first: 0.9, second: 0.1}}],
            "default": {first: 0.2, second: 0.8},
        },
    });
    let cases =
        [("first", first), ("other", second)].map(|(input, expected)| cases(100, input, expected));
    let folder = Folder::new();
    folder
        .write("contract.json", contract.to_string())
        .write("cases.jsonl", lines(&cases.concat()));
    folder.run("eval test contract.json -d cases.jsonl -o report.json", 0);
    folder.text("report.json")
}

#[test]
fn a_reports_labels_get_the_names_that_records_give_them() {
    let act_at = |report: &str, option: &str| {
        let policy = policy(&json!({"allowed": [option], "operations": {option: "pay"}}));
        result(&read("report.json", report, Some(&policy)).unwrap(), 0.95)["act_at"].as_f64()
    };
    let noul = report("noul", ["spam", "ham"]);
    assert_eq!([act_at(&noul, "true"), act_at(&noul, "false")], [Some(0.9), Some(0.8)]);
    let named = report("score", ["low", "high"]);
    assert_eq!([act_at(&named, "0"), act_at(&named, "high")], [Some(0.9), Some(0.8)]);
    // Position 1 is the second level, though the first is called "1".
    assert_eq!(act_at(&report("score", ["1", "2"]), "1"), Some(0.8));
}
