//! A shop's policy, with a veto and an amount tier, and calls that it permits.

use curbi_decisions::{Body, Exchange, Gate, Provider, SimpleAction, Verdict};
use serde_json::{Value, json};
use time::SignedDuration;

use crate::support::{Call, NOW, patched};

pub const MODEL: &str = "jev-1.13.0";

pub fn decision(allowed: &[&str], operations: &Value) -> Value {
    json!({
        "allowed": allowed,
        "act_at": 0.92,
        "pin": [{"provider": "typesafe", "model": MODEL}],
        "calibration": {"dataset": "labels", "accuracy_at_threshold": 0.97, "measured_at": "2026-12-20"},
        "operations": operations,
    })
}

pub fn policy(changes: &Value) -> String {
    let policy = json!({
        "questions": {
            "eligible": {"type": "choice", "criteria": {"no": null, "yes": null}},
            "fraud": {"type": "noul"},
            "large_ok": {"type": "noul"},
        },
        "decisions": {
            "eligible": decision(&["yes", "no"], &json!({"yes": "refund"})),
            "fraud": decision(&["true", "false"], &json!({"false": "refund"})),
            "large_ok": decision(&["true", "false"], &json!({"true": "refund.large"})),
        },
        "gate": {
            "refund": {"requires": ["fraud", "eligible"], "subject_at": "/state/order_id"},
            "refund.large": {"requires": ["large_ok"], "includes": ["refund"], "max_answer_age_seconds": 60},
        },
    });
    patched(policy, changes).to_string()
}

pub fn gate(changes: &Value) -> Gate {
    Gate::from_json(policy(changes)).unwrap()
}

/// Answers that permit both operations.
pub fn sure() -> Call {
    Call::to(MODEL)
        .choice("eligible", &[("yes", 0.96), ("no", 0.04)])
        .yes_or_no("fraud", 0.01)
        .yes_or_no("large_ok", 0.99)
}

pub fn exchange(call: &Call, age_seconds: i64) -> Exchange<'static> {
    let received_at = NOW - SignedDuration::seconds(age_seconds);
    Exchange::new(
        Provider::TYPESAFE,
        Body::value(&call.request),
        Body::value(&call.response),
        received_at,
    )
}

pub fn refund(gate: &Gate, exchanges: &[Exchange<'_>]) -> Verdict<SimpleAction> {
    gate.authorize(SimpleAction::new("refund", "A-1"), exchanges, NOW).unwrap()
}
