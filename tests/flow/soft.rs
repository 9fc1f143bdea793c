//! Which holds are sent. The mock approves of everything, so one sent by mistake is permitted.

use curbi_decisions::flow::{Case, Prepared, is_soft};
use curbi_decisions::{Gate, Next, Request, SimpleAction};
use serde_json::{Value, json};
use time::Duration;

use crate::holds::{
    Answer, NOW, Verdict, answer, assert_unavailable, case, decision, reach, soft_hold, verdict,
};
use crate::mock::Mock;

fn guarded(changes: Value, answers: &[Answer]) -> Verdict {
    verdict("order-1", &json!({"q": decision(changes)}), answers)
}

/// A soft hold by `q`, and a second guard, `r`.
fn twice_guarded(changes: Value, yes: f64) -> Verdict {
    let decisions = json!({"q": decision(json!({})), "r": decision(changes)});
    verdict(
        "order-1",
        &decisions,
        &[answer("a", 0.8), Answer { question: "r", ..answer("a", yes) }],
    )
}

fn consensus(models: &[&str]) -> Value {
    json!({"consensus": {"models": models, "require": "all", "max_divergence": 0.05}})
}

fn calibrated(measured_at: &str) -> Value {
    json!({
        "require_calibration": true, "pin": [{"provider": "typesafe", "model": "a"}],
        "calibration": {"dataset": "d", "accuracy_at_threshold": 0.97, "measured_at": measured_at},
    })
}

#[test]
fn doubt_alone_is_sent() {
    let sure = |model| answer(model, 0.95);
    for (verdict, reason) in [
        (soft_hold(), "below_threshold"),
        (guarded(json!({"min_margin": 0.95}), &[sure("a")]), "below_margin"),
        (guarded(calibrated("2027-01-01"), &[answer("a", 0.8)]), "below_threshold"),
        (
            guarded(consensus(&["a", "b"]), &[answer("a", 0.91), answer("b", 0.99)]),
            "consensus_divergence",
        ),
        (
            guarded(consensus(&["a", "b", "c"]), &[sure("a"), answer("b", 0.05), sure("c")]),
            "consensus_disagreement",
        ),
        (twice_guarded(json!({}), 0.7), "below_threshold"),
        (twice_guarded(json!({"below": "deny"}), 0.99), "below_threshold"),
    ] {
        let mock = Mock::replying(200, reach(json!({})));
        let receipts: Vec<_> = verdict.ruling().receipts().cloned().collect();
        assert!(is_soft(verdict.ruling()), "{verdict}");

        let resolved = mock.resolver().resolve(verdict, &case());
        assert!(resolved.is_permitted(), "{resolved}");
        assert!(resolved.ruling().receipts().eq(&receipts));
        let [call] = mock.calls().try_into().unwrap();
        assert!(call.body["context"].as_str().unwrap().contains(&format!("holds it ({reason})")));
    }
}

#[test]
fn nothing_else_is_sent_or_changed() {
    let (plain, unsure) = (|| json!({}), answer("a", 0.8));
    let pin = || json!({"pin": [{"provider": "typesafe", "model": "a"}]});
    let pair = || consensus(&["a", "b"]);
    let mock = Mock::replying(200, reach(json!({})));
    for (name, verdict) in [
        ("a permit", guarded(plain(), &[answer("a", 0.95)])),
        ("a hand-off", guarded(json!({"below": "hand_off"}), &[unsure])),
        ("a denial", guarded(json!({"below": "deny"}), &[unsure])),
        ("a sure no", guarded(plain(), &[answer("a", 0.05)])),
        ("an unsure no", guarded(plain(), &[answer("a", 0.2)])),
        ("no answer", guarded(plain(), &[])),
        ("two answers", guarded(plain(), &[unsure, unsure])),
        (
            "an old answer",
            guarded(plain(), &[Answer { received_at: NOW - Duration::HOUR, ..unsure }]),
        ),
        ("a wrong total", guarded(plain(), &[Answer { no: 0.7, ..unsure }])),
        ("an option not allowed", guarded(json!({"allowed": ["yes"]}), &[answer("a", 0.2)])),
        ("an unpinned model", guarded(pin(), &[answer("b", 0.8)])),
        ("another model's answer", guarded(pin(), &[Answer { echo: "b", ..unsure }])),
        ("a coin flip", guarded(plain(), &[answer("a", 0.5)])),
        ("an old calibration", guarded(calibrated("2026-01-01"), &[unsure])),
        ("a future calibration", guarded(calibrated("2027-06-01"), &[unsure])),
        ("an open vote", guarded(pair(), &[unsure])),
        ("a tied vote", guarded(pair(), &[answer("a", 0.95), answer("b", 0.05)])),
        ("one model twice", guarded(pair(), &[unsure, Answer { model: "b", ..unsure }])),
        ("another guard's hand-off", twice_guarded(json!({"below": "hand_off"}), 0.8)),
        ("another guard's denial", twice_guarded(json!({"below": "deny"}), 0.8)),
        ("another guard's veto", twice_guarded(plain(), 0.01)),
        ("another guard's doubt of a veto", twice_guarded(plain(), 0.3)),
        ("another guard's open vote", twice_guarded(pair(), 0.95)),
    ] {
        let before = format!("{verdict:?}");
        assert!(!is_soft(verdict.ruling()), "{name}");
        assert_eq!(format!("{:?}", mock.resolver().resolve(verdict, &case())), before, "{name}");
    }
    assert!(mock.calls().is_empty());
}

#[test]
fn a_hold_is_never_sent_twice() {
    let approving = Mock::replying(200, reach(json!({})));
    for (status, verb) in [(200, "SKIP"), (200, "WAIT"), (500, "REACH")] {
        let first = Mock::replying(status, reach(json!({"verb": verb})));
        let held = first.resolver().resolve(soft_hold(), &case());
        assert!(!approving.resolver().resolve(held, &case()).is_permitted());
    }
    assert!(approving.calls().is_empty());
}

#[test]
fn flow_permits_only_while_the_answers_are_fresh_by_the_hosts_time() {
    let (mock, end) = (Mock::replying(200, reach(json!({}))), NOW + Duration::seconds(300));
    for late in [Case::new().now(end + Duration::SECOND), Case::new().now(NOW + Duration::hours(3))]
    {
        assert_unavailable(&mock.resolver().resolve(soft_hold(), &late), "fresh only until");
    }
    assert!(mock.calls().is_empty());
    assert!(
        mock.resolver()
            .resolve(soft_hold(), &Case::new().now(end - Duration::MINUTE))
            .is_permitted()
    );

    // The host's time runs on while Flow thinks. A refusal counts however late it is.
    for (verb, next) in [("REACH", Next::AskPerson), ("SKIP", Next::Refuse)] {
        let resolver = mock.resolver();
        let in_time =
            || resolver.prepare(soft_hold(), &Case::new().now(end - Duration::milliseconds(100)));
        let inquiry = std::iter::repeat_with(in_time).find_map(|prepared| match prepared {
            Prepared::Ask(inquiry) => Some(inquiry),
            Prepared::Done(_) => None,
        });
        std::thread::sleep(std::time::Duration::from_millis(110));
        let verdict =
            inquiry.unwrap().judge(200, reach(json!({"verb": verb})).to_string().as_bytes());
        assert_eq!(verdict.ruling().next(), next, "{verdict}");
    }
}

#[test]
fn flow_sees_the_disclosed_arguments_and_cannot_lift_a_limit() {
    let entry = json!({"requires": ["q"], "subject_at": "/state/id", "at_most": {"cents": 500}});
    let guard = decision(json!({"pin": [{"provider": "compatible:own", "model": "a"}]}));
    let question = json!({"type": "choice", "criteria": {"yes": null, "no": null}});
    let policy =
        json!({"questions": {"q": question}, "decisions": {"q": guard}, "gate": {"refund": entry}});
    let (gate, mock) =
        (Gate::from_json(policy.to_string()).unwrap(), Mock::replying(200, reach(json!({}))));
    for cents in [500, 501] {
        let refund = SimpleAction::new("refund", "A-1")
            .with_arguments(&json!({"cents": cents, "note": "private"}));
        let unsure = |request: Request| request.answer("a", &json!({"q": {"yes": 0.8, "no": 0.2}}));
        let held = gate.decide(refund, &json!({}), NOW, unsure).unwrap();
        assert_eq!(mock.resolver().resolve(held, &case()).is_permitted(), cents == 500);
    }
    let [call] = mock.calls().try_into().unwrap();
    assert!(
        call.body["context"].as_str().unwrap().ends_with(r#"Its checked arguments: {"cents":500}"#)
    );
}
