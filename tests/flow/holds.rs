//! Verdicts to resolve, and replies to resolve them with.

use curbi_decisions::flow::Case;
use curbi_decisions::{Body, Exchange, Gate, Next, Provider, SimpleAction};
use serde_json::{Value, json};
use time::OffsetDateTime;
use time::macros::datetime;

pub type Verdict = curbi_decisions::Verdict<SimpleAction>;

pub const NOW: OffsetDateTime = datetime!(2027-01-02 10:30:00.123_9 +01:00);

/// A case that says nothing, from a host whose time is [`NOW`].
pub fn case() -> Case {
    Case::new().now(NOW)
}

/// `base`, with the members of `changes` in place of its own.
pub fn with(mut base: Value, changes: Value) -> Value {
    let Value::Object(changes) = changes else { panic!("not an object") };
    base.as_object_mut().unwrap().extend(changes);
    base
}

/// A decision under which `yes` at 0.9 refunds, and anything less escalates.
pub fn decision(changes: Value) -> Value {
    let base = json!({
        "allowed": ["yes", "no"], "act_at": 0.9, "below": "escalate",
        "require_calibration": false, "operations": {"yes": "refund"},
    });
    with(base, changes)
}

/// One model's answer to one question.
#[derive(Clone, Copy)]
pub struct Answer {
    pub question: &'static str,
    pub model: &'static str,
    pub echo: &'static str,
    pub yes: f64,
    pub no: f64,
    pub received_at: OffsetDateTime,
}

pub fn answer(model: &'static str, yes: f64) -> Answer {
    Answer { question: "q", model, echo: model, yes, no: 1.0 - yes, received_at: NOW }
}

/// The verdict on a refund that all of `decisions` guard.
pub fn verdict(subject: &str, decisions: &Value, answers: &[Answer]) -> Verdict {
    let guards: Vec<_> = decisions.as_object().unwrap().keys().collect();
    let questions: Value = guards.iter().map(|&id| (id, "varies")).collect();
    let policy = json!({"decisions": decisions, "gate": {"refund": {"requires": guards, "subject_at": "unchecked"}}, "questions": questions});
    let exchange = |&Answer { question, model, echo, yes, no, received_at }: &Answer| {
        let request = json!({
            "model": model, "state": "for the vendor alone",
            "questions": {question: {"type": "choice", "criteria": {"yes": "", "no": ""}}},
        });
        let response = json!({"model": echo, "answers": {question: {
            "type": "choice", "choice": if yes >= no { "yes" } else { "no" },
            "confidence": 0.5, "probabilities": {"yes": yes, "no": no},
        }}});
        Exchange::new(
            Provider::TYPESAFE,
            Body::value(&request),
            Body::value(&response),
            received_at,
        )
    };
    let exchanges: Vec<_> = answers.iter().map(exchange).collect();
    let gate = Gate::from_json(policy.to_string()).unwrap();
    gate.authorize(SimpleAction::new("refund", subject), &exchanges, NOW).unwrap()
}

pub fn soft_hold_on(subject: &str) -> Verdict {
    verdict(subject, &json!({"q": decision(json!({}))}), &[answer("a", 0.8)])
}

pub fn soft_hold() -> Verdict {
    soft_hold_on("order-7731")
}

/// A reply that permits, but for `changes`.
pub fn reach(changes: Value) -> Value {
    let base = json!({
        "verb": "REACH", "confidence": "high", "timing": "now", "request_id": "fl_1",
        "framing": "Parcel lost.",
        "jgr": {"judgment": {"confidence": 0.82}, "falsifier": {"condition": "It turns up."}},
    });
    with(base, changes)
}

pub fn record(verdict: &Verdict) -> Value {
    serde_json::from_str(&verdict.ruling().resolution().unwrap().to_json()).unwrap()
}

/// Checks that an attempt failed, left the case with a person, and says why.
#[track_caller]
pub fn assert_unavailable(verdict: &Verdict, cause: &str) {
    let record = record(verdict);
    assert_eq!((verdict.is_permitted(), verdict.ruling().next()), (false, Next::AskPerson));
    assert_eq!(record["decision"], "ESCALATE");
    assert_eq!(record["resolution_status"], "unavailable");
    assert_eq!(record["reason_code"], "below_threshold");
    let error = verdict.ruling().resolution().unwrap().error().unwrap();
    assert!(error.contains(cause), "{error}");
    assert!(verdict.to_string().contains(cause), "{verdict}");
}
