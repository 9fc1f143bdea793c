//! A result belongs to its question, its decision and its records.

use curbi_decisions::{
    DecisionError, Finding, Policy, Reason, Routing, check_action, compile_decision_policy,
    decision_receipt, route,
};
use serde_json::json;

use crate::support::{Call, NOW};

fn policy(act_at: f64) -> Policy {
    let decision = json!({"allowed": ["true", "false"], "act_at": act_at, "operations": {"true": "pay"}, "require_calibration": false});
    compile_decision_policy(
        json!({"decisions": {"spam": decision, "payment": decision}}).to_string(),
    )
    .unwrap()
}

#[test]
fn a_result_serves_no_other_question_or_policy() {
    let records = Call::to("m").yes_or_no("spam", 0.99).records();
    let result = route(&policy(0.9), "spam", &records, NOW).unwrap();
    assert!(
        check_action(&policy(0.9), "spam", &result, "pay").unwrap().is_empty(),
        "the same policy, compiled again"
    );

    let read_back: Routing = serde_json::from_str(&result.to_json()).unwrap();
    assert_eq!(read_back, result);
    for (policy, question, result) in [
        (policy(0.9), "payment", &result),
        (policy(0.95), "spam", &result),
        (policy(0.9), "spam", &read_back),
    ] {
        let message = format!("result was not routed for decision {question} under this policy");
        assert_eq!(
            check_action(&policy, question, result, "pay").unwrap_err().to_string(),
            message
        );
        assert_eq!(
            decision_receipt(&policy, question, &records, result, None).unwrap_err().to_string(),
            message
        );
    }
}

#[test]
fn a_receipt_is_written_only_over_records_that_give_its_result() {
    let policy = policy(0.9);
    let answer = |yes| Call::to("m").yes_or_no("spam", yes).records();
    let twice = [answer(0.6), answer(0.6)].concat();
    // Another outcome, another selection, and other reasons.
    for (routed, passed) in [
        (answer(0.99), vec![]),
        (answer(0.99), answer(0.6)),
        (answer(0.99), answer(0.01)),
        (vec![], twice),
    ] {
        let result = route(&policy, "spam", &routed, NOW).unwrap();
        let error = decision_receipt(&policy, "spam", &passed, &result, None).unwrap_err();
        assert_eq!(error, DecisionError::ForeignRecords { question: "spam".into() });
    }
}

#[test]
fn an_unknown_question_is_an_error_that_knows_the_nearest() {
    let error = route(&policy(0.9), "paymnet", &[], NOW).unwrap_err();
    assert_eq!(error.to_string(), "no policy for decision paymnet");
    assert_eq!(
        error,
        DecisionError::Unknown { question: "paymnet".into(), nearest: Some("payment".into()) }
    );
}

#[test]
fn a_receipt_and_its_findings_repeat_the_result() {
    let consensus = json!({"models": ["m", "next"], "require": "all", "max_divergence": 1});
    let decision = json!({"allowed": ["true"], "act_at": 0.9, "below": "escalate", "consensus": consensus, "operations": {"true": "pay"}});
    let policy =
        compile_decision_policy(json!({"decisions": {"q": decision}}).to_string()).unwrap();
    let records = Call::to("m").yes_or_no("q", 0.99).records();
    let result = route(&policy, "q", &records, NOW).unwrap();
    assert_ne!(result, route(&policy, "q", &[], NOW).unwrap());

    let receipt = decision_receipt(&policy, "q", &records, &result, None).unwrap();
    assert_eq!(receipt.reasons(), [Reason::ConsensusIncomplete, Reason::CalibrationMissing]);
    assert_eq!(receipt.next_model(), Some("next"));
    let findings = check_action(&policy, "q", &result, "pay").unwrap();
    assert!(
        (&findings)
            .into_iter()
            .map(Finding::why)
            .eq(["Decision q was not acted (escalate); pay needs an acted decision."])
    );
}
