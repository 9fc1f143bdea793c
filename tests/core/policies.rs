//! Compiling: dates, limits and hints. The vectors cover each member's rule.

use curbi_decisions::{Outcome, PolicyError, compile_decision_policy, route};
use serde_json::{Value, json};
use time::SignedDuration;
use time::macros::datetime;

use crate::support::{Call, patched};

fn policy(changes: &Value) -> String {
    json!({"decisions": {"q": patched(json!({"allowed": ["true", "false"], "act_at": 0.9}), changes)}}).to_string()
}

fn measured_at(date: &str) -> String {
    let calibration = json!({"dataset": "d", "accuracy_at_threshold": 0.97, "measured_at": date});
    policy(
        &json!({"calibration": calibration, "require_calibration": true, "max_calibration_age_days": 1}),
    )
}

#[test]
fn a_date_names_one_instant_to_the_millisecond() {
    let records = Call::to("m").yes_or_no("q", 1.0).records();
    for (date, instant) in [
        ("2028-02-29", datetime!(2028-02-29 00:00 UTC)),
        ("2027-01-02 09:30", datetime!(2027-01-02 09:30 UTC)),
        ("2027-01-02T09:30Z", datetime!(2027-01-02 09:30 UTC)),
        ("2027-12-31T23:59:59.5", datetime!(2027-12-31 23:59:59.5 UTC)),
        ("2027-01-02T09:30:07.123999+05:45", datetime!(2027-01-02 09:30:07.123 +05:45)),
        ("2027-01-02T09:30-00:30", datetime!(2027-01-02 10:00 UTC)),
    ] {
        let policy = compile_decision_policy(measured_at(date)).unwrap();
        let acts = |after: SignedDuration| {
            route(&policy, "q", &records, instant + after).unwrap().outcome() == Outcome::Act
        };
        let (day, tick) = (SignedDuration::DAY, SignedDuration::MILLISECOND);
        assert_eq!(
            [-day - tick, -day, day, day + tick].map(acts),
            [false, true, true, false],
            "{date}"
        );
    }
}

#[test]
fn any_other_spelling_of_a_date_is_refused() {
    let dates = [
        "2027-02-29",
        "2027-1-2",
        "01/02/2027",
        "+027-01-02",
        "2027-01-02Z",
        "2027-01-02T",
        "2027-01-02 é",
    ];
    let times = [
        "24:00",
        "09:60",
        "09:30:60",
        "09:30:00.",
        "09:30.5",
        "09",
        "09:30+0100",
        "09:30+24:00",
        "09:30z",
    ];
    for date in
        dates.map(String::from).into_iter().chain(times.map(|time| format!("2027-01-02T{time}")))
    {
        let error = compile_decision_policy(measured_at(&date)).expect_err(&date);
        assert!(error.hint().unwrap().starts_with("measured_at is a real date"), "{date}");
    }
}

#[test]
fn an_error_says_how_to_mend_it() {
    let mistakes = [
        json!({"min_margn": 0.1}),
        json!({"colour": 1}),
        json!({"allowed": [true, false]}),
        json!({"allowed": []}),
        json!({"act_at": "0,9"}),
        json!({"min_margin": "0.1"}),
        json!({"max_calibration_age_days": "7"}),
        json!({"below": "handoff"}),
        json!({"pin": [{"provider": "typesafe", "modle": "m"}]}),
        json!({"consensus": {"models": ["m"], "requires": "all"}}),
        json!({"calibration": {"data_set": "d"}}),
        json!({"calibration": {"dataset": 7, "accuracy_at_threshold": 1, "measured_at": "2027-01-02"}}),
        json!({"operations": {"ture": "pay"}}),
        json!({"operations": {"maybe": "pay"}}),
    ];
    let others = [
        r#"{"decision": {}}"#.into(),
        "[]".into(),
        "{\n  \"décisions\": {},\n}".into(),
        "// ours\n{}".into(),
        "{".into(),
        "{}\n{}".into(),
        r#"{"schema_version": "0.1", "decision": {}}"#.into(),
        "[".repeat(200),
    ];
    let explain = |error: PolicyError| format!("{error} | {}\n", error.hint().unwrap_or("-"));
    let texts = mistakes.iter().map(policy).chain(others);
    insta::assert_snapshot!(
        texts.map(|text| explain(compile_decision_policy(text).unwrap_err())).collect::<String>()
    );

    assert_eq!(compile_decision_policy(policy(&mistakes[0])).unwrap_err().decision(), Some("q"));
    assert_eq!(compile_decision_policy("[]").unwrap_err().decision(), None);
}

#[test]
fn a_byte_order_mark_and_layout_change_no_digest() {
    let plain = compile_decision_policy(policy(&json!({}))).unwrap();
    let saved = "\u{feff}{\r\n\"decisions\": {\"q\": {\"act_at\": 0.90, \"allowed\": [\"true\", \"false\"]}}}\r\n";
    assert_eq!(
        compile_decision_policy(saved).unwrap().digest("q").unwrap(),
        plain.digest("q").unwrap()
    );
    assert_eq!(plain.digest("other"), None);
}
