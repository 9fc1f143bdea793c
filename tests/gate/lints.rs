//! Every lint, and that a gate loads a policy exactly when none is an error.

use std::fmt::Write;

use curbi_decisions::{Gate, GateError, Severity, lint};
use serde_json::{Value, json};

use crate::shop::{MODEL, decision, policy};
use crate::support::NOW;

fn findings(policies: impl IntoIterator<Item = String>, severity: Severity) -> String {
    let mut text = String::new();
    for policy in policies {
        let mut found = lint(&policy, NOW).unwrap();
        assert_eq!(found.first().map(curbi_decisions::Lint::severity), Some(severity), "{policy}");
        for finding in &found {
            writeln!(text, "{finding}").unwrap();
        }
        text.push('\n');

        found.retain(|finding| finding.severity() == Severity::Error);
        assert_eq!(
            Gate::from_json(&policy).err(),
            (!found.is_empty()).then_some(GateError::Lint(found))
        );
    }
    text
}

fn entry(changes: &Value) -> String {
    policy(&json!({"gate": {"refund": changes}}))
}

fn fraud(changes: &Value) -> String {
    policy(&json!({"decisions": {"fraud": changes}}))
}

fn pin(provider: &str, model: &str) -> Value {
    json!([{"provider": provider, "model": model}])
}

#[test]
fn errors() {
    let policies = [
        r#"{"decisions": {}, "decisions": {}}"#.to_owned(),
        policy(&json!({"gates": {}, "owner": "billing"})),
        policy(&json!({"gate": null})),
        policy(&json!({"gate": []})),
        policy(&json!({"gate": {"refund.large": null, "refund.lagre": {}, "ship": {}}})),
        fraud(&json!({"operations": {"false": "refnud"}})),
        entry(&json!({"subject": "/id"})),
        entry(&json!({"requires": null})),
        entry(&json!({"requires": []})),
        entry(&json!({"requires": ["eligible", "fruad", "weather"]})),
        entry(&json!({"includes": "refund"})),
        entry(&json!({"includes": ["refund.larg", "ship"]})),
        entry(&json!({"includes": ["refund.large"]})),
        entry(&json!({"includes": ["refund"]})),
        entry(&json!({"subject_at": "state.order_id", "max_answer_age_seconds": 0})),
        entry(&json!({"subject_at": ["/a~2"]})),
        entry(&json!({"subject_at": []})),
        entry(&json!({"subject_at": null})),
        entry(&json!({"at_most": {"cents": "500"}, "disclose": "cents", "once_per": "order"})),
        entry(&json!({"at_most": {"cents": -1}})),
        policy(&json!({"questions": []})),
        policy(&json!({"questions": {"fraud": null, "fruad": "varies"}})),
        policy(&json!({"questions": {"fraud": "Is it fraud?", "large_ok": {"name": "ok"}}})),
        policy(
            &json!({"questions": {"eligible": {"criteria": {"maybe": ""}}}, "decisions": {"eligible": {"allowed": ["yes", "sure"]}}}),
        ),
        fraud(&json!({"pin": pin("google", "gemini-decision-2")})),
        policy(&json!({
            "decisions": {"fraud": {"pin": pin("openai", "gpt-6-luna")}},
            "questions": {"fraud": {"instructions": "Is it fraud?", "criteria": {"true": "A lie"}}},
        })),
        fraud(&json!({"pin": null})),
        fraud(&json!({"pin": pin("typesafe", "jev-latest")})),
        fraud(&json!({"calibration": {"act_at": 0.95}})),
        fraud(&json!({"calibration": {"act_at": "0.95"}})),
        fraud(&json!({"calibration": {"act-at": 0.95}})),
        fraud(&json!({"pin": [{"provider": "typesafe", "model": MODEL, "ecoh": MODEL}]})),
    ];
    insta::assert_snapshot!(findings(policies, Severity::Error));
}

#[test]
fn warnings() {
    let dated = |date: &str| fraud(&json!({"calibration": {"measured_at": date}}));
    let worded = |pin: &Value| {
        policy(
            &json!({"decisions": {"fraud": {"pin": pin}}, "questions": {"fraud": {"instructions": "Fraud?"}}}),
        )
    };
    let consensus = json!({"models": [MODEL, MODEL, "jev-2"], "require": 2, "max_divergence": 0.1, "quorum": 2});
    let policies = [
        r#"{"decisions": {}}"#.to_owned(),
        policy(&json!({"decisions": {"tone": {"allowed": ["calm"], "act_at": 0.9}}})),
        fraud(&json!({"pin": null, "require_calibration": false, "max_calibration_age_days": 7})),
        fraud(&json!({"pin": pin("typesafe", "jev-preview"), "require_calibration": false})),
        fraud(
            &json!({"pin": [{"provider": "typesafe", "model": MODEL, "note": MODEL}], "calibration": {"note": 1}}),
        ),
        worded(&pin("TypeSafe", MODEL)),
        worded(&pin("compatible:", MODEL)),
        entry(&json!({"subject_at": "unchecked"})),
        policy(&json!({"questions": {"fraud": "varies"}})),
        fraud(&json!({"calibration": null})),
        dated("2026-10-30"),
        dated("2026-12-10"),
        dated("2027-12-20"),
        fraud(&json!({"calibration": {"accuracy_at_threshold": 0.81}})),
        fraud(&json!({"consensus": consensus})),
        fraud(&json!({"below": "escalate"})),
    ];
    insta::assert_snapshot!(findings(policies, Severity::Warning));
}

#[test]
fn only_the_first_fifty_findings_look_for_a_near_name() {
    let misspelt: Value = (0..60).map(|n| (format!("gate{n}"), 0)).collect();
    let found = lint(policy(&misspelt), NOW).unwrap();
    assert_eq!(
        (found.len(), found.iter().filter(|lint| lint.message().contains("did you mean")).count()),
        (60, 50)
    );
}

#[test]
fn sound_policies_have_no_findings() {
    let calibrated = json!({"act_at": 0.92, "certified": {"accuracy": 0.8, "confidence": 0.95}, "cases": 500, "digest": "sha256:…", "accuracy_at_threshold": 0.82});
    for policy in [
        policy(&json!({})),
        policy(
            &json!({"decisions": {"eligible": decision(&["yes", "no"], &json!({"yes": "refund", "no": "refund"}))}}),
        ),
        entry(&json!({"at_most": {"cents": 0}, "disclose": [], "once_per": "subject"})),
        entry(&json!({"requires": ["eligible", "fraud", "fraud"], "max_answer_age_seconds": 0.5})),
        fraud(&json!({"calibration": calibrated})),
        fraud(&json!({"calibration": {"measured_at": "2026-12-10T09:30Z"}})),
        fraud(
            &json!({"calibration": {"measured_at": "2026-12-30T10:00Z"}, "max_calibration_age_days": 4}),
        ),
        fraud(
            &json!({"calibration": {"measured_at": "2020-01-01", "act_at": 1}, "require_calibration": false}),
        ),
        fraud(&json!({"calibration": null, "require_calibration": false})),
        fraud(&json!({"pin": [{"provider": "typesafe", "model": "jev-latest", "echo": MODEL}]})),
        policy(&json!({
            "decisions": {"fraud": {"pin": pin("azure-openai", "gpt-6-luna")}},
            "questions": {"fraud": {"instructions": "Is it fraud?"}},
        })),
        fraud(&json!({"pin": pin("compatible:kev", "kev")})),
    ] {
        assert_eq!(lint(&policy, NOW), Ok(vec![]), "{policy}");
    }
}

#[test]
fn a_gate_says_all_that_keeps_it_from_loading() {
    let message = |policy: String| Gate::from_json(policy).unwrap_err().to_string();
    let messages = [
        fraud(&json!({"act_att": 1})),
        fraud(&json!({"act_at": 2})),
        fraud(&json!({"pin": null})),
        entry(&json!({"requires": []})),
    ];
    insta::assert_snapshot!(messages.map(message).join("\n"));
}
