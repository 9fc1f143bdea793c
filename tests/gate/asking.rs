//! `Gate::decide`: what it sends, to whom, and when it stops.

use std::convert::Infallible;

use curbi_decisions::{
    ActionError, Body, Exchange, Gate, HoldReason, Next, Provider, Question, Request, SimpleAction,
    Step, Verdict,
};
use serde_json::{Value, json};

use crate::support::{NOW, patched};

fn pins(pins: &[(&str, &str)]) -> Value {
    pins.iter().map(|(provider, model)| json!({"provider": provider, "model": model})).collect()
}

/// Each guard is a yes-or-no question whose yes pays, at model `a`, but for its changes.
fn policy(guards: &[(&str, Value)]) -> Value {
    let plain = json!({"allowed": ["true", "false"], "act_at": 0.9, "require_calibration": false, "pin": pins(&[("typesafe", "a")]), "operations": {"true": "pay"}});
    json!({
        "questions": guards.iter().map(|(id, _)| (*id, json!({"type": "noul", "instructions": format!("{id}?")}))).collect::<Value>(),
        "decisions": guards.iter().map(|(id, changes)| (*id, patched(plain.clone(), changes))).collect::<Value>(),
        "gate": {"pay": {"requires": guards.iter().map(|(id, _)| *id).collect::<Value>(), "subject_at": "/state/id"}},
    })
}

fn load(policy: &Value) -> Gate {
    Gate::from_json(policy.to_string()).unwrap()
}

fn pay() -> SimpleAction {
    SimpleAction::new("pay", "A-1").with_arguments(&json!({"cents": 5}))
}

fn at(models: &[&str]) -> Value {
    json!({"pin": pins(&models.iter().map(|&model| ("typesafe", model)).collect::<Vec<_>>())})
}

fn panel(models: &[&str], require: usize) -> Value {
    patched(
        at(models),
        &json!({"consensus": {"models": models, "require": require, "max_divergence": 1}}),
    )
}

/// Decides, with `reply(call's number, question)` giving a probability of yes or an outage. Returns
/// the calls, as `model:question,question`.
fn run(
    gate: &Gate,
    reply: impl Fn(usize, &str) -> Option<f64>,
) -> (Vec<String>, Verdict<SimpleAction>) {
    let mut calls = Vec::new();
    let post = |request: Request| {
        let body: Value = request.body().parse().unwrap();
        let ids: Vec<_> = body["questions"].as_object().unwrap().keys().cloned().collect();
        calls.push(format!("{}:{}", request.model(), ids.join(",")));
        let answers = ids
            .iter()
            .map(|id| Some((id, json!({"type": "noul", "noul": reply(calls.len(), id)?}))));
        match answers.collect::<Option<Value>>() {
            Some(answers) => Ok(json!({"answers": answers}).to_string()),
            None if calls.len() % 2 == 0 => Ok("<html><title>Bad gateway</title>".into()),
            None => Err("timed out"),
        }
    };
    let verdict = gate.decide(pay(), &json!({}), NOW, post).unwrap();
    (calls, verdict)
}

#[track_caller]
fn assert_run(
    guards: &[(&str, Value)],
    reply: impl Fn(usize, &str) -> Option<f64>,
    calls: &[&str],
    next: Next,
) {
    let (made, verdict) = run(&load(&policy(guards)), reply);
    assert_eq!(
        (made, verdict.ruling().next()),
        (calls.iter().map(ToString::to_string).collect(), next),
        "{verdict}"
    );
}

#[test]
fn guards_at_one_model_share_a_request_within_the_vendors_limit() {
    assert_run(
        &[("p", at(&["a"])), ("q", at(&["b"])), ("r", at(&["a", "b"]))],
        |_, _| Some(1.0),
        &["a:p,r", "b:q"],
        Next::Proceed,
    );

    let ids: Vec<_> = (0..130).map(|n| format!("q{n}")).collect();
    let guards: Vec<_> = ids
        .iter()
        .map(|id| (id.as_str(), json!({"pin": pins(&[("cloudflare", "clef")])})))
        .collect();
    let (calls, verdict) = run(&load(&policy(&guards)), |_, _| Some(1.0));
    assert_eq!(calls.iter().map(|call| call.split(',').count()).collect::<Vec<_>>(), [64, 64, 2]);
    assert!(verdict.is_permitted());
}

#[test]
fn a_failed_call_goes_to_the_next_pin_three_times_in_all() {
    let up_from = |first| move |call, _: &str| (call >= first).then_some(1.0);
    assert_run(&[("q", at(&["a"]))], up_from(3), &["a:q"; 3], Next::Proceed);
    assert_run(&[("q", at(&["a", "b"]))], up_from(3), &["a:q", "b:q", "b:q"], Next::Proceed);
    assert_run(
        &[("q", at(&["a", "b", "c", "d"]))],
        up_from(4),
        &["a:q", "b:q", "c:q"],
        Next::AskAgain,
    );
    let denying = patched(at(&["a"]), &json!({"below": "deny"}));
    assert_run(&[("q", denying)], up_from(4), &["a:q"; 3], Next::AskAgain);
    let (_, verdict) = run(&load(&policy(&[("q", at(&["a"]))])), |_, _| None);
    assert_eq!(
        verdict.to_string(),
        r#"in exchange 1 of 3, the call failed ("timed out"): ask again"#
    );
}

#[test]
fn an_answer_is_never_sought_twice_and_nothing_is_asked_after_a_veto() {
    let guards = [("p", at(&["a", "b"])), ("q", at(&["b"]))];
    assert_run(&guards, |_, _| Some(0.6), &["a:p", "b:q"], Next::AskPerson);
    assert_run(&guards, |_, _| Some(0.0), &["a:p"], Next::Refuse);
    assert_run(
        &guards,
        |call, _| (call != 2).then_some(1.0),
        &["a:p", "b:q", "b:q"],
        Next::Proceed,
    );
    // A guard that is down does not keep another's veto from being heard.
    let apart = [("p", at(&["a"])), ("q", at(&["b"]))];
    assert_run(
        &apart,
        |_, id| (id == "q").then_some(0.0),
        &["a:p", "a:p", "a:p", "b:q"],
        Next::Refuse,
    );
}

#[test]
fn a_consensus_asks_its_models_in_turn_and_retries_the_same_one() {
    let two_of_three = [("q", panel(&["a", "b", "c"], 2))];
    assert_run(&two_of_three, |_, _| Some(1.0), &["a:q", "b:q"], Next::Proceed);
    assert_run(
        &two_of_three,
        |call, _| Some(if call == 2 { 0.0 } else { 1.0 }),
        &["a:q", "b:q", "c:q"],
        Next::Proceed,
    );
    assert_run(
        &two_of_three,
        |call, _| (call % 3 == 0).then_some(1.0),
        &["a:q", "a:q", "a:q", "b:q", "b:q", "b:q"],
        Next::Proceed,
    );
    let denying = [("q", patched(panel(&["a", "b"], 2), &json!({"below": "deny"})))];
    assert_run(&denying, |_, _| Some(1.0), &["a:q", "b:q"], Next::Proceed);
    assert_run(
        &denying,
        |call, _| (call == 1).then_some(1.0),
        &["a:q", "b:q", "b:q", "b:q"],
        Next::AskAgain,
    );
}

#[test]
fn an_input_that_was_cut_short_is_not_sent_again_but_other_guards_are_heard() {
    let gate = load(&policy(&[("p", at(&["a"])), ("q", at(&["b"]))]));
    for (yes, next) in [(1.0, Next::AskPerson), (0.0, Next::Refuse)] {
        let mut replies = [
            json!({"error": "Overloaded"}),
            json!({"answers": {"p": {"type": "noul", "noul": 1}}, "usage": {"truncated": true}}),
            json!({"answers": {"q": {"type": "noul", "noul": yes}}}),
        ]
        .into_iter();
        let verdict = gate
            .decide(pay(), &json!({}), NOW, |_| serde_json::to_vec(&replies.next().unwrap()))
            .unwrap();
        assert_eq!((verdict.ruling().next(), replies.len()), (next, 0), "{verdict}");
        assert!(verdict.ruling().reasons().contains(&HoldReason::CutShort));
    }
}

fn first_request(gate: &Gate, action: SimpleAction, state: &str) -> Result<Request, ActionError> {
    match gate.consult_json(action, state)?.step(NOW)? {
        Step::Ask(_, mut requests) => Ok(requests.remove(0)),
        Step::Done(verdict) => panic!("{verdict}"),
    }
}

#[test]
fn the_state_gets_the_subject_and_the_arguments() {
    let state = |place: &str, action: SimpleAction, state: &str| {
        let gate = load(&patched(
            policy(&[("q", json!({}))]),
            &json!({"gate": {"pay": {"subject_at": place}}}),
        ));
        first_request(&gate, action, state)
            .map_or_else(|error| error.to_string(), |it| it.state().to_owned())
    };
    let with = |arguments| SimpleAction::new("pay", "7").with_arguments_json(arguments);
    let cases = [
        state("/state/id", pay(), r#"{"z": 1.50, "9": [12345678901234567890123]}"#),
        state("/state/id", pay(), r#"{"cents": 5.0, "id": "\u0041-1"}"#),
        state("/state/id", with(r#"{"id": 7, "note": null}"#), "{}"),
        state("/state/order/id", pay(), r#"{"text": "a"}"#),
        state("/state/orders/1/id", pay(), r#"{"orders": [0, {"a": 1}], "b": 2}"#),
        state("unchecked", pay(), r#"{"text": "a"}"#),
        state("/state/id", pay(), r#"{"id": "B-2"}"#),
        state("/state/id", pay(), r#"{"cents": 6}"#),
        state("/state/id", with(r#"{"note": null}"#), r#"{"note": "a"}"#),
        state("/state/id", with(r#"{"id": 8}"#), "{}"),
        state("/state/order/id", pay(), r#"{"order": "A-1"}"#),
        state("/state/orders/1/id", pay(), r#"{"orders": []}"#),
        state("/state/id", pay(), r#""a message""#),
        state("/state/id", pay(), r#"{"a": 1, "a": 2}"#),
        state("/user", pay(), "{}"),
        state("/user/id", pay(), "{}"),
        state("/state", pay(), "{}"),
    ];
    insta::assert_snapshot!(cases.join("\n"));
}

#[test]
fn what_cannot_be_asked_is_an_error_before_anything_is_sent() {
    let error = |policy: &Value, state: f64| {
        let state = std::collections::BTreeMap::from([("x", state)]);
        let post = |_| -> Result<String, Infallible> { panic!("nothing may be sent") };
        load(policy).decide(pay(), &state, NOW, post).unwrap_err().to_string()
    };
    let second = |changes| policy(&[("p", json!({})), ("q", changes)]);
    assert!(error(&second(json!({"pin": null})), 0.0).starts_with("there is nobody to ask q"));
    assert!(
        error(&second(patched(panel(&["a", "b"], 2), &at(&["a"]))), 0.0)
            .contains("add b to its pin")
    );
    assert!(
        error(&patched(second(json!({})), &json!({"questions": {"q": "varies"}})), 0.0)
            .starts_with("question q: word it")
    );
    assert!(error(&second(json!({})), f64::NAN).contains("NaN"));
}

#[test]
fn the_host_words_a_question_that_varies_and_no_other() {
    let gate = load(&patched(
        policy(&[("p", json!({})), ("q", json!({}))]),
        &json!({"questions": {"q": "varies"}}),
    ));
    let word = |id, wording: Value| {
        gate.consult(pay(), &json!({})).unwrap().with_question(id, Question::new(&wording).unwrap())
    };
    let own = || json!({"type": "predicate", "instructions": "Today?"});
    let Step::Ask(_, requests) = word("q", own()).unwrap().step(NOW).unwrap() else { panic!() };
    assert!(requests[0].body().ends_with(r#""q":{"type":"noul","instructions":"Today?"}}}"#));
    assert!(word("p", own()).is_err() && word("r", own()).is_err());
    assert!(word("q", json!({"type": "choice", "criteria": {"a": null, "b": null}})).is_err());
}

#[test]
fn each_provider_is_asked_in_its_own_shape_and_its_answer_is_read() {
    let noul = |more: Value| patched(json!({"type": "noul", "noul": 0.99}), &more);
    let choice = json!({"type": "choice", "choice": "true", "confidence": 1, "probabilities": {"true": 1, "false": 0}});
    let usual = json!({"answers": {"p": noul(json!({})), "q": choice}});
    let listed = json!({"answers": [
        {"type": "predicate", "name": "p", "probability": 1},
        {"type": "choice", "name": "q", "choice": "true", "confidence": 1, "probabilities": [{"value": "true", "probability": 1}, {"value": "false", "probability": 0}]},
    ]});
    let mut bodies = Vec::new();
    for (provider, model, response) in [
        ("typesafe", "jev-1.13.0", usual.clone()),
        (
            "fastino",
            "fastino/GLiDE",
            patched(usual.clone(), &json!({"answers": {"p": {"confidence": 0.9}}})),
        ),
        ("cloudflare", "clef", json!({"success": true, "result": usual})),
        (
            "cloudflare",
            "typesafe/jev",
            json!({"success": true, "result": {"state": "Completed", "result": usual}}),
        ),
        ("google", "gemini-decision-2", usual.clone()),
        (
            "vercel",
            "typesafe-ai/jev",
            patched(
                usual.clone(),
                &json!({"answers": {"p": {"type": "boolean", "noul": null, "probability": 1}, "q": {"confidence": null}}}),
            ),
        ),
        ("openai", "gpt-6-luna", listed),
    ] {
        let pin = json!({"pin": pins(&[(provider, model)])});
        let mut policy = policy(&[("p", pin.clone()), ("q", pin)]);
        policy["questions"]["q"] = json!({"type": "choice", "instructions": "q?", "choices": [{"value": "true", "description": "Yes"}, {"value": "false"}]});
        if provider != "openai" {
            policy["questions"]["p"]["criteria"] = json!({"true": "It is"});
        }
        let post = |request: Request| {
            bodies.push(format!("{provider} {}", request.body()));
            serde_json::to_vec(&response)
        };
        let verdict = load(&policy).decide(pay(), &json!({"text": "a\n"}), NOW, post).unwrap();
        assert!(verdict.is_permitted(), "{provider}: {verdict}");
    }
    insta::assert_snapshot!(bodies.join("\n"));
}

#[test]
fn google_and_vercel_answer_a_score_without_a_legend() {
    for provider in ["google", "vercel"] {
        let mut policy = policy(&[(
            "q",
            json!({"pin": pins(&[(provider, "m")]), "allowed": ["1"], "operations": {"true": null, "1": "pay"}}),
        )]);
        policy["questions"]["q"] =
            json!({"type": "score", "instructions": "How sure?", "criteria": ["Not", "Very"]});
        let response = json!({"answers": {"q": {"type": "score", "score": 1, "confidence": 1, "probabilities": {"0": 0, "1": 1}}}});
        assert!(
            load(&policy)
                .decide(pay(), &json!({}), NOW, |_| serde_json::to_vec(&response))
                .unwrap()
                .is_permitted()
        );
    }
}

#[test]
fn a_model_of_the_hosts_own_gives_only_its_name_and_probabilities() {
    let pin =
        json!({"pin": [{"provider": "compatible:local", "model": "digits", "echo": "digits-v1"}]});
    let guard = |option: &str| {
        patched(
            pin.clone(),
            &json!({"allowed": [option], "operations": {"true": null, option: "pay"}}),
        )
    };
    let mut policy = policy(&[("p", pin.clone()), ("q", guard("b")), ("r", guard("2"))]);
    policy["questions"]["q"] = json!({"type": "choice", "criteria": {"a": null, "b": null}});
    policy["questions"]["r"] =
        json!({"type": "score", "criteria": ["Low", {"label": "Middle"}, "High"]});
    let (gate, sure) = (
        load(&policy),
        json!({"p": {"true": 0.95, "false": 0.05}, "q": {"a": 0.02, "b": 0.98}, "r": {"0": 0, "1": 0.04, "2": 0.96}}),
    );
    let told = |name, changes: Value| {
        let probabilities = patched(sure.clone(), &changes);
        gate.decide(pay(), &json!({}), NOW, |request| request.answer(name, &probabilities))
            .unwrap()
            .to_string()
    };
    assert_eq!(
        told("digits-v1", json!({})),
        "p: true at 0.95; q: b at 0.98; r: 2 at 0.96: proceed"
    );
    for (name, changes, cause) in [
        ("digits-v2", json!({}), "digits-v2 answered for digits"),
        ("digits-v1", json!({"q": {"a": 0.98}}), "total 1.96"),
        ("digits-v1", json!({"p": {"false": 0.95}}), "must total 1"),
        ("digits-v1", json!({"q": {"a": null}}), "option a needs a probability"),
        ("digits-v1", json!({"q": {"c": 0}}), "c is none of its options"),
        ("digits-v1", json!({"r": null}), "question r: give an object"),
    ] {
        let told = told(name, changes);
        assert!(told.contains(cause) && !told.ends_with("proceed"), "{told}");
    }
    let vendors = first_request(&load(&self::policy(&[("p", json!({}))])), pay(), "{}").unwrap();
    assert_eq!(vendors.provider(), &Provider::TYPESAFE);
    assert!(vendors.answer("a", &sure).unwrap_err().to_string().contains("compatible:NAME"));
}

#[test]
fn the_async_form_can_be_spawned_and_outlives_its_gate() {
    let post =
        |_| async { serde_json::to_vec(&json!({"answers": {"q": {"type": "noul", "noul": 1}}})) };
    let deciding = load(&policy(&[("q", json!({}))])).decide_async(pay(), &json!({}), NOW, post);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    assert!(runtime.block_on(runtime.spawn(deciding)).unwrap().unwrap().is_permitted());
}

#[test]
#[ignore = "needs the recorded vendor traffic in CURBI_REFERENCE_DATA"]
fn requests_say_what_the_recorded_ones_do() {
    let lines =
        String::from_utf8(crate::support::reference_file("traffic/exchanges.jsonl")).unwrap();
    let mut compared = 0;
    for line in lines.lines() {
        let exchange: Value = line.parse().unwrap();
        let Ok(recorded) = exchange["request"].as_str().unwrap().parse::<Value>() else { continue };
        let inner = recorded.get("input").filter(|input| input.is_object()).unwrap_or(&recorded);
        let by_id: Value = match &inner["questions"] {
            Value::Array(list) => {
                list.iter().map(|it| (it["name"].as_str().unwrap(), it.clone())).collect()
            }
            by_id => by_id.clone(),
        };
        let questions = by_id
            .as_object()
            .into_iter()
            .flatten()
            .map(|(id, it)| Some((id.as_str(), Question::new(it).ok()?)));
        let (Some(questions), Some(model), true) = (
            questions.collect::<Option<Vec<_>>>(),
            recorded["model"].as_str(),
            exchange["expect"]["records"].as_u64() > Some(0),
        ) else {
            continue;
        };
        let pin = pins(&[(exchange["provider"].as_str().unwrap(), model)]);
        let guard = |question: &Question| {
            let option = question.options().next().unwrap();
            json!({"pin": pin, "allowed": [option], "operations": patched(json!({option: "pay"}), &json!({}))})
        };
        let mut policy =
            policy(&questions.iter().map(|(id, _)| (*id, json!({}))).collect::<Vec<_>>());
        for (id, question) in &questions {
            policy["decisions"][id]
                .as_object_mut()
                .unwrap()
                .extend(guard(question).as_object().unwrap().clone());
        }
        policy["questions"] = by_id.clone();
        if let Some(listed) = inner["questions"].as_array() {
            policy["gate"]["pay"]["requires"] =
                listed.iter().map(|it| it["name"].clone()).collect();
        }
        let written: Value =
            first_request(&load(&policy), pay(), "{}").unwrap().body().parse().unwrap();
        let ours = written.get("input").filter(|input| input.is_object()).unwrap_or(&written);
        let said = |questions: &Value| {
            let each = questions
                .as_array()
                .into_iter()
                .flatten()
                .chain(questions.as_object().into_iter().flat_map(|it| it.values()));
            each.map(|it| {
                it.as_object()
                    .unwrap()
                    .iter()
                    .filter(|(_, it)| !it.is_null())
                    .map(|(k, v)| (k, v.clone()))
                    .collect()
            })
            .collect::<Vec<Value>>()
        };
        assert_eq!(said(&ours["questions"]), said(&inner["questions"]), "{}", exchange["source"]);
        assert!(
            written.as_object().unwrap().keys().all(|key| recorded.get(key).is_some()),
            "{written}"
        );
        compared += 1;
    }
    assert_eq!(compared, 59);
}

#[test]
fn nothing_more_is_asked_beside_an_exchange_that_no_answer_could_mend() {
    let gate = load(&policy(&[("p", at(&["a"])), ("q", at(&["b"]))]));
    let asked = first_request(&gate, pay(), "{}").unwrap();
    let answer = r#"{"answers": {"p": {"type": "noul", "noul": 1}}}"#;
    let (about_another, of_no_guard) =
        (asked.body().replace("A-1", "B-2"), asked.body().replace("\"p\"", "\"x\""));
    for request in [about_another.as_str(), &of_no_guard, "{"] {
        let mut consultation = gate.consult(pay(), &json!({})).unwrap();
        consultation.add(&Exchange::new(
            Provider::TYPESAFE,
            Body::bytes(request),
            Body::bytes(answer),
            NOW,
        ));
        let Step::Done(verdict) = consultation.step(NOW).unwrap() else { panic!("{request}") };
        assert_eq!(verdict.ruling().next(), Next::AskAgain);
    }
}
