//! What each answer makes of a hold, and the record that it leaves.

use curbi_decisions::flow::Confidence;
use curbi_decisions::{Digest, Next};
use serde_json::{Value, json};

use crate::holds::{Verdict, case, reach, record, soft_hold};
use crate::mock::{KEY, Mock};

const VERBS: [&str; 5] = ["REACH", "SKIP", "WAIT", "RESEARCH_FIRST", "ESCALATE"];

fn resolved_by(reply: Value) -> Verdict {
    Mock::replying(200, reply).resolver().resolve(soft_hold(), &case())
}

#[test]
fn every_verb_at_every_confidence() {
    let unknown = [json!("HIGH"), json!(0.99), json!(null)].map(|given| (given, "low"));
    let known = ["high", "medium", "low"].map(|word| (json!(word), word));
    for (given, confidence) in known.into_iter().chain(unknown) {
        for verb in VERBS {
            let verdict = resolved_by(reach(json!({"verb": verb, "confidence": given})));
            let (next, decision) = match (verb, confidence) {
                ("REACH", "high" | "medium") => (Next::Proceed, "ACT"),
                ("SKIP", _) => (Next::Refuse, "BLOCK"),
                _ => (Next::AskPerson, "ESCALATE"),
            };
            let record = record(&verdict);
            assert_eq!(verdict.ruling().next(), next, "{verb} at {given}");
            assert_eq!(verdict.is_permitted(), next == Next::Proceed);
            assert_eq!(record["decision"], decision);
            assert_eq!(record["reason_code"], format!("flow.{}", verb.to_lowercase()));
            assert_eq!(record["judgment_detail"]["evidence"]["flow_confidence"], confidence);
        }
    }
}

#[test]
fn the_host_chooses_the_confidences_that_permit() {
    let mock = Mock::replying(200, reach(json!({"confidence": "medium"})));
    for (accepted, permits) in [(Confidence::High, false), (Confidence::Medium, true)] {
        let resolver = mock.resolver_with(|it| it.accept_act_confidence = vec![accepted]);
        assert_eq!(resolver.resolve(soft_hold(), &case()).is_permitted(), permits);
    }
}

#[test]
fn a_degraded_reply_decides_nothing() {
    let jgr = |confidence: Value, condition: Value| {
        let falsifier = json!({"condition": condition});
        json!({"jgr": {"judgment": {"confidence": confidence}, "falsifier": falsifier}})
    };
    for changes in [
        json!({"jgr": null}),
        json!({"jgr": "record"}),
        json!({"jgr": [1]}),
        json!({"jgr": {}, "counter_signal": "It turns up."}),
        json!({"degraded": true}),
        json!({"degraded": "true"}),
        jgr(json!(7), json!("x")),
        jgr(json!(-0.1), json!("x")),
        jgr(json!("0.9"), json!("x")),
        jgr(json!(true), json!("x")),
        jgr(json!(0.9), json!(" ")),
        jgr(json!(0.9), json!(1)),
    ] {
        for verb in VERBS {
            let mut reply = reach(changes.clone());
            reply["verb"] = verb.into();
            let verdict = resolved_by(reply);
            let record = record(&verdict);
            assert_eq!(verdict.ruling().next(), Next::AskPerson, "{verb} with {changes}");
            assert_eq!(record["reason_code"], "flow.degraded");
            assert_eq!(record["resolution_status"], "resolved");
            assert_eq!(record["judgment_detail"]["confidence"], Value::Null);
            assert!(verdict.to_string().contains("degraded"));
        }
    }
    assert!(resolved_by(reach(json!({"degraded": false}))).is_permitted());
}

#[test]
fn the_record_binds_the_judgment_to_the_receipts() {
    let mock = Mock::replying(200, reach(json!({})));
    let case = case().action(&json!({"type": "refund", "card_number": "4111"}));
    let verdict = mock.resolver().resolve(soft_hold(), &case);
    assert_eq!(
        verdict.to_string(),
        r#"yes at 0.8, needs 0.9; Flow says REACH with high confidence ("Parcel lost."): proceed"#
    );
    let resolution = verdict.ruling().resolution().unwrap();
    assert_eq!((resolution.reference(), resolution.error()), (Some("fl_1"), None));

    let mut record = record(&verdict);
    let digest = record.as_object_mut().unwrap().remove("resolution_digest").unwrap();
    assert_eq!(digest, json!(Digest::of_json(record.to_string().as_bytes()).unwrap()));
    assert_eq!(
        record,
        json!({
            "object": "curbi.decision-resolution.v1",
            "operation": "refund",
            "subject": "order-7731",
            "receipt_digests": [verdict.ruling().guards()[0].receipt().digest()],
            "observed_at": "2027-01-02T09:30:00.123Z",
            "action": {"type": "refund", "card_number": "[REDACTED]"},
            "request_digest": Digest::of_bytes(mock.calls()[0].body.to_string().as_bytes()),
            "decision": "ACT",
            "reason_code": "flow.reach",
            "resolution_status": "resolved",
            "resolver": {
                "type": "FLOW", "implementation": "curbi-decisions",
                "version": env!("CARGO_PKG_VERSION"), "reference": "fl_1",
            },
            "external_record": reach(json!({}))["jgr"],
            "judgment_detail": {
                "reason": "Parcel lost.", "confidence": 0.82, "falsifiers": ["It turns up."],
                "evidence": {
                    "flow_verb": "REACH", "flow_timing": "now", "flow_confidence": "high",
                    "flow_request_id": "fl_1",
                },
            },
        })
    );
}

#[test]
fn flows_words_cannot_steer_a_terminal_or_flood_it() {
    let framing = format!("\u{1b}[2J\u{9b}\n{}", "a".repeat(5000));
    let verdict = resolved_by(reach(json!({"framing": framing})));
    let explanation = verdict.to_string();
    assert!(explanation.len() < 400 && !explanation.contains(char::is_control), "{explanation}");
    assert_eq!(record(&verdict)["judgment_detail"]["reason"], framing);
}

#[test]
fn a_key_that_is_echoed_is_never_kept() {
    let escaped = reach(json!({"framing": KEY, "request_id": KEY})).to_string().replace('/', r"\/");
    for (status, body) in [
        (200, escaped),
        (200, json!({"verb": KEY}).to_string()),
        (200, format!(r#"{{"{KEY}":1,"{KEY}":2}}"#)),
        (401, json!({"error": KEY}).to_string()),
    ] {
        let resolver = Mock::replying(status, body).resolver();
        let verdict = resolver.resolve(soft_hold(), &case().action(KEY));
        let shown = format!("{resolver:?} {verdict} {verdict:?} {}", record(&verdict));
        assert!(!shown.contains("key-0001"), "{shown}");
    }
}

#[test]
fn threads_share_a_resolver() {
    let mock = Mock::replying(200, reach(json!({})));
    let resolver = mock.resolver();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert!(resolver.resolve(soft_hold(), &case()).is_permitted()));
        }
    });
    assert_eq!(mock.calls().len(), 4);
}
