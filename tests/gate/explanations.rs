//! The sentence for every reason, and for every unusable exchange.

use std::collections::BTreeSet;
use std::fmt::Write;

use curbi_decisions::{Body, Exchange, Gate, Provider, Reason, compile_decision_policy, route};
use serde_json::{Value, json};

use crate::shop::{self, MODEL, exchange, refund};
use crate::support::{Call, NOW, patched};

/// A gate with one guard, `q`.
fn gate(changes: &Value) -> Gate {
    let decision = patched(
        shop::decision(&["eligible", "ineligible"], &json!({"eligible": "refund"})),
        changes,
    );
    Gate::from_json(json!({"questions": {"q": "varies"}, "decisions": {"q": decision}, "gate": {"refund": {"requires": ["q"], "subject_at": "/state/order_id"}}}).to_string()).unwrap()
}

fn says(model: &str, eligible: f64) -> Call {
    Call::to(model).choice("q", &[("eligible", eligible), ("ineligible", 1.0 - eligible)])
}

fn answering(changes: &Value) -> Vec<Call> {
    vec![says(MODEL, 0.96).with_response(&json!({"answers": {"q": changes}}))]
}

fn panel(require: &Value) -> Value {
    let models = ["a", "b", "c"];
    json!({
        "act_at": 0.6,
        "below": "escalate",
        "pin": models.map(|model| json!({"provider": "typesafe", "model": model})),
        "consensus": {"models": models, "require": require, "max_divergence": 0.1},
    })
}

fn cases_of_one_answer() -> Vec<(Value, Vec<Call>)> {
    let (plain, sure) = (|| json!({}), || vec![says(MODEL, 0.96)]);
    let dated = |date| json!({"calibration": {"measured_at": date}});
    let pinned_echo = json!({"pin": [{"provider": "typesafe", "model": MODEL, "echo": MODEL}]});
    let score = Call::to(MODEL)
        .with_request(&json!({"questions": {"q": {"type": "score", "criteria": ["low", "high"]}}}));
    let off_scale = json!({"type": "score", "score": 0.5, "confidence": 1, "legend": {"0": "low", "1": "high"}, "probabilities": {"0": 0, "1": 1}});
    vec![
        (plain(), sure()),
        (plain(), vec![says(MODEL, 0.03)]),
        (plain(), vec![]),
        (plain(), vec![says(MODEL, 0.96); 2]),
        (plain(), answering(&json!({"type": "refusal"}))),
        (plain(), vec![says("jev-2", 0.96)]),
        (plain(), vec![says(MODEL, 0.96).with_response(&json!({"model": "jev-1.14.0\u{1b}[2J"}))]),
        (pinned_echo, vec![says(MODEL, 0.96).with_response(&json!({"model": null}))]),
        (plain(), answering(&json!({"probabilities": {"other": 0}}))),
        (plain(), answering(&json!({"probabilities": {"eligible": "0.96"}}))),
        (plain(), answering(&json!({"probabilities": {"ineligible": 0.3}}))),
        (plain(), answering(&json!({"choice": "maybe"}))),
        (plain(), answering(&json!({"choice": "ineligible"}))),
        (json!({"allowed": ["eligible"]}), vec![says(MODEL, 0.03)]),
        (
            json!({"allowed": ["eligible", "1"]}),
            vec![score.with_response(&json!({"answers": {"q": off_scale}}))],
        ),
        (plain(), vec![says(MODEL, 0.88)]),
        (plain(), vec![says(MODEL, 0.919_996_31)]),
        (json!({"min_margin": 0.5, "below": "deny"}), vec![says(MODEL, 0.7)]),
        (json!({"act_at": 0.5}), vec![says(MODEL, 0.5)]),
        (
            json!({"act_at": 0.4, "min_margin": 0.1}),
            vec![
                says(MODEL, 0.5 - 1e-12)
                    .with_response(&json!({"answers": {"q": {"choice": "eligible"}}})),
            ],
        ),
        (json!({"calibration": null}), sure()),
        (dated("2026-10-30"), sure()),
        (dated("2026-12-03"), sure()),
        (dated("2027-12-20"), sure()),
    ]
}

fn cases_of_consensus() -> Vec<(Value, Vec<Call>)> {
    let (all, one, two) = (|| panel(&json!("all")), || panel(&json!(1)), || panel(&json!(2)));
    let pair = patched(all(), &json!({"consensus": {"models": ["a", "b"]}}));
    let other_options = Call::to("b").choice("q", &[("eligible", 0.9), ("unclear", 0.1)]);
    let echoing = |model, echo| says(model, 0.9).with_response(&json!({"model": echo}));
    let mut unpinned = two();
    (unpinned["pin"], unpinned["require_calibration"]) = (Value::Null, json!(false));
    vec![
        (two(), vec![says("a", 0.9), says("b", 0.95), says("c", 0.1)]),
        (two(), vec![says("a", 0.9)]),
        (all(), vec![says("a", 0.9), says("b", 0.55), says("c", 0.1)]),
        (pair, vec![says("a", 0.9), says("b", 0.9), says("c", 0.1)]),
        (one(), vec![says("a", 0.9), says("b", 0.1)]),
        (two(), vec![says("a", 0.7), says("b", 0.95)]),
        (one(), vec![says("a", 0.9), says("a", 0.9)]),
        (unpinned, vec![echoing("a", "x/Jev"), echoing("b", "jev")]),
        (two(), vec![says("a", 0.9), other_options]),
        (one(), vec![says("a", 0.55); 8]),
    ]
}

#[test]
fn every_reason_is_explained() {
    let (mut text, mut reasons) = (String::new(), BTreeSet::<Reason>::new());
    let mut explain = |gate: &Gate, exchanges: &[Exchange<'_>]| {
        let verdict = refund(gate, exchanges);
        let own = verdict.ruling().guards()[0].routing().reasons();
        reasons.extend(own);
        writeln!(text, "{own:?}\n  {verdict}").unwrap();
    };
    for (changes, calls) in cases_of_one_answer().into_iter().chain(cases_of_consensus()) {
        explain(&gate(&changes), &calls.iter().map(|call| exchange(call, 0)).collect::<Vec<_>>());
    }
    let bare = &answering(&json!({"probabilities": null}))[0];
    let bare = Exchange::new(
        Provider::OPENROUTER,
        Body::value(&bare.request),
        Body::value(&bare.response),
        NOW,
    );
    explain(&gate(&json!({"pin": [{"provider": "openrouter", "model": MODEL}]})), &[bare]);

    assert_eq!(reasons.len(), 15, "every reason has a case");
    insta::assert_snapshot!(text);
}

#[test]
fn a_result_explains_itself_without_a_gate() {
    let policy = compile_decision_policy(gate(&json!({})).policy().to_json()).unwrap();
    let records = says(MODEL, 0.96).records();
    assert_eq!(route(&policy, "q", &records, NOW).unwrap().to_string(), "eligible: act");
    assert_eq!(
        route(&policy, "q", &records, None).unwrap().to_string(),
        "no time was given to date the calibration by"
    );
}

#[test]
fn every_unusable_exchange_and_several_guards_are_explained() {
    let (gate, call) = (shop::gate(&json!({})), shop::sure());
    let sent = |provider, response| {
        vec![Exchange::new(provider, Body::value(&call.request), Body::bytes(response), NOW)]
    };
    let cases = [
        vec![exchange(&call, 0)],
        vec![exchange(&call.clone().yes_or_no("fraud", 0.97), 0)],
        vec![exchange(
            &call.clone().yes_or_no("fraud", 0.2).choice("eligible", &[("yes", 0.9), ("no", 0.1)]),
            0,
        )],
        vec![exchange(&call, 86_400)],
        vec![exchange(&call, 0), exchange(&call, -61)],
        vec![exchange(&call.clone().with_request(&json!({"state": {"order_id": "B-2"}})), 0)],
        vec![exchange(&call.clone().choice("eligible", &[("yes", 1.0)]), 0)],
        sent(Provider::TYPESAFE, r#"{"detail": {"message": "Overloaded\u001b[31m"}}"#),
        sent(Provider::TYPESAFE, "<html><head><title>502 Bad Gateway</title></head></html>"),
        sent(Provider::TYPESAFE, "no healthy upstream"),
        sent(Provider::TYPESAFE, ""),
        sent(Provider::TYPESAFE, "\u{feff}{}"),
        sent(Provider::TYPESAFE, r#"{"answers": {"#),
        sent(Provider::TYPESAFE, r#"{"answers": {}}"#),
        sent(Provider::OPENAI, "{}"),
        vec![exchange(&Call { request: call.response.clone(), response: call.request.clone() }, 0)],
    ];
    let sentences: Vec<_> =
        cases.iter().map(|exchanges| refund(&gate, exchanges).to_string()).collect();
    insta::assert_snapshot!(sentences.join("\n"));
}
