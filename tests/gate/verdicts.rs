//! When the gate permits, and what it says comes next.

use curbi_decisions::{
    ActionError, Body, Exchange, Gate, GuardRuling, Next, Outcome, Provider, Rule, SimpleAction,
    Timestamp, Unusable, UnusableCause, Verdict, check_action, decision_receipt,
    normalize_systemone, route,
};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::shop::{MODEL, decision, exchange, gate, refund, sure};
use crate::support::{Call, NOW, seeded};

/// One exchange that asks one question, and whatever is wrong with it.
#[derive(Debug, Clone)]
struct Asked {
    /// The probability of the option that authorizes.
    favour: f64,
    age: i64,
    order: &'static str,
    is_malformed: bool,
}

fn asked() -> impl Strategy<Value = Option<Asked>> {
    let favour = prop_oneof![8 => 0.92..=1.0, 1 => 0.0..=1.0];
    let age =
        prop_oneof![8 => 0..=60_i64, 1 => prop::sample::select(&[-61, -60, 60, 61, 300, 301][..])];
    let order = prop_oneof![15 => Just("A-1"), 1 => Just("A-10")];
    let asked = (favour, age, order, prop::bool::weighted(0.04));
    prop::option::weighted(
        0.95,
        asked.prop_map(|(favour, age, order, is_malformed)| Asked {
            favour,
            age,
            order,
            is_malformed,
        }),
    )
}

impl Asked {
    fn call(&self, question: &str) -> Call {
        let call = match question {
            "eligible" => {
                Call::to(MODEL).choice(question, &[("yes", self.favour), ("no", 1.0 - self.favour)])
            }
            "fraud" => Call::to(MODEL).yes_or_no(question, 1.0 - self.favour),
            _ => Call::to(MODEL).yes_or_no(question, self.favour),
        };
        let damage = if self.is_malformed { json!({"answers": null}) } else { json!({}) };
        call.with_request(&json!({"state": {"order_id": self.order}})).with_response(&damage)
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn it_permits_exactly_when_every_exchange_is_usable_and_every_guard_allows(
        answers in [asked(), asked(), asked()],
        is_large: bool,
    ) {
        let questions = ["large_ok", "fraud", "eligible"];
        let (operation, age_limit, unneeded) = if is_large { ("refund.large", 60, 0) } else { ("refund", 300, 1) };
        let given = questions.iter().zip(&answers).filter_map(|(question, asked)| asked.as_ref().map(|a| (question, a)));
        let exchanges: Vec<_> = given.map(|(question, asked)| exchange(&asked.call(question), asked.age)).collect();

        let favours = || answers[unneeded..].iter().map(|asked| asked.as_ref().map_or(0.5, |asked| asked.favour));
        let is_usable = |asked: &Asked| !asked.is_malformed && (-60..=age_limit).contains(&asked.age) && asked.order == "A-1";
        let expected = if !answers.iter().flatten().all(is_usable) {
            Next::AskAgain
        } else if favours().all(|favour| favour >= 0.92) {
            Next::Proceed
        } else if favours().any(|favour| favour <= 0.08) {
            Next::Refuse
        } else {
            Next::AskPerson
        };

        let verdict = gate(&json!({})).authorize(SimpleAction::new(operation, "A-1"), &exchanges, NOW)?;
        prop_assert_eq!(verdict.ruling().next(), expected, "{}", verdict);
        prop_assert_eq!(matches!(verdict, Verdict::Permitted(_)), expected == Next::Proceed);
        prop_assert_eq!(verdict.is_permitted(), expected == Next::Proceed);
        prop_assert!(verdict.ruling().guards().iter().map(GuardRuling::question).eq(questions[unneeded..].iter().copied()));
        let told = match &verdict {
            Verdict::Permitted(permit) => permit.to_string(),
            Verdict::Held(hold) => hold.to_string(),
        };
        prop_assert_eq!(told, verdict.ruling().to_string());
        prop_assert!(expected != Next::AskAgain || verdict.ruling().guards().iter().all(|guard| guard.records().is_empty()));
    }

    #[test]
    fn a_text_mentions_the_subject_if_no_letter_or_digit_touches_it(text in "[a1é—-]{0,12}", subject in "[a1—-]{1,3}") {
        let is_mentioned = text.char_indices().any(|(at, _)| {
            let after = text[at..].strip_prefix(&subject);
            !text[..at].ends_with(char::is_alphanumeric) && after.is_some_and(|after| !after.starts_with(char::is_alphanumeric))
        });
        let call = sure().with_request(&json!({"state": {"order_id": text}}));
        let verdict = gate(&json!({})).authorize(SimpleAction::new("refund", &subject), &[exchange(&call, 0)], NOW)?;
        prop_assert_eq!(verdict.is_permitted(), is_mentioned);
        prop_assert_eq!(verdict.ruling().error().map(Unusable::index), (!is_mentioned).then_some(0));
    }
}

#[test]
fn its_receipts_are_those_of_the_five_functions() {
    let (gate, call) = (gate(&json!({})), sure());
    let Verdict::Permitted(permit) = refund(&gate, &[exchange(&call, 0)]) else { panic!() };
    let (request, response) = (Body::value(&call.request), Body::value(&call.response));
    let records =
        normalize_systemone(Provider::TYPESAFE, request, response, Some("2027-01-02T09:30:00Z"))
            .unwrap();
    assert_eq!(permit.receipts().len(), 2);
    for (receipt, question) in permit.receipts().zip(["fraud", "eligible"]) {
        let result = route(gate.policy(), question, &records, NOW).unwrap();
        assert_eq!(
            receipt,
            &decision_receipt(gate.policy(), question, &records, &result, None).unwrap()
        );
        assert!(check_action(gate.policy(), question, &result, "refund").unwrap().is_empty());
    }
    assert_eq!(permit.into_action(), SimpleAction::new("refund", "A-1"));
}

#[test]
fn an_action_that_nothing_guards_is_an_error() {
    let authorize = |operation, subject| {
        gate(&json!({})).authorize(SimpleAction::new(operation, subject), &[], NOW).unwrap_err()
    };
    assert_eq!(
        authorize("refnud", "A-1").to_string(),
        r#"no decision guards operation "refnud"; did you mean "refund"?"#
    );
    assert_eq!(authorize("delete", "A-1").to_string(), r#"no decision guards operation "delete""#);
    assert_eq!(
        [authorize("refund", ""), authorize("refund", " \t")],
        [ActionError::BlankSubject, ActionError::BlankSubject]
    );
}

#[test]
fn the_subject_must_be_named_whole() {
    let gate = gate(&json!({}));
    let is_named = |json: &str, subject: &str| {
        let call = sure();
        let request = call.request.to_string().replace("\"A-1\"", json);
        let asked = Exchange::new(
            Provider::TYPESAFE,
            Body::bytes(&request),
            Body::value(&call.response),
            NOW,
        );
        gate.authorize(SimpleAction::new("refund", subject), &[asked], NOW).unwrap().is_permitted()
    };
    for (json, subject) in [
        (r#""order #A-1, please""#, "A-1"),
        (r#""A-10 and\nA-1""#, "A-1"),
        (r#""x1-1-1""#, "1-1"),
        (r#""A-1x.A-1""#, "A-1"),
        (r#""an order, xa-a, or a""#, "a"),
        (r#""the first 11 1""#, "1"),
        (r#""a——b —""#, "—"),
        ("9007199254740993", "9007199254740993"),
        ("-7", "-7"),
        ("4.2e1", "42"),
    ] {
        assert!(is_named(json, subject), "{json}");
    }
    for (json, subject) in [
        (r#""A-10""#, "A-1"),
        (r#""BA-1 éA-1 A-1é""#, "A-1"),
        (r#""a-1""#, "A-1"),
        (r#"["A-1"]"#, "A-1"),
        ("9007199254740993", "9007199254740992"),
        ("9007199254740993.0", "9007199254740992"),
        ("1.5", "1.5"),
        ("4.2e1", "41"),
        ("true", "true"),
    ] {
        assert!(!is_named(json, subject), "{json}");
    }
}

#[test]
fn one_of_several_places_may_name_the_subject_in_either_shape() {
    let places = ["/state/a~1b~0c", "/state/orders/1/id", "/input"];
    let policy = json!({
        "decisions": {"q": crate::support::patched(decision(&["true"], &json!({"true": "refund"})), &json!({"pin": null, "require_calibration": false}))},
        "gate": {"refund": {"requires": ["q"], "subject_at": places}},
    });
    let gate = Gate::from_json(policy.to_string()).unwrap();
    let permits = |provider, request: &Value, response: &Value| {
        let request = request.to_string();
        refund(&gate, &[Exchange::new(provider, Body::bytes(&request), Body::value(response), NOW)])
            .is_permitted()
    };
    let with_state = |state: Value| {
        let call = Call::to(MODEL).yes_or_no("q", 1.0).with_request(&json!({"state": state}));
        permits(Provider::TYPESAFE, &call.request, &call.response)
    };
    assert!(
        with_state(json!({"a/b~c": "A-1"}))
            && with_state(json!({"orders": [{"id": "B"}, {"id": "A-1"}]}))
    );
    assert!(!with_state(json!({"orders": [{"id": "A-1"}, {"id": "B"}]})));

    let request = json!({"model": "gpt", "input": "Refund\nA-1?", "questions": [{"type": "predicate", "name": "q"}]});
    assert!(permits(
        Provider::OPENAI,
        &request,
        &json!({"answers": [{"type": "predicate", "name": "q", "probability": 1}]})
    ));
}

#[test]
fn a_guard_asked_with_one_option_makes_its_exchange_unusable() {
    let gate = gate(&json!({}));
    let exchanges =
        [exchange(&Call::to(MODEL), 0), exchange(&sure().choice("eligible", &[("yes", 1.0)]), 0)];
    let Verdict::Held(hold) = refund(&gate, &exchanges) else { panic!() };
    let error = hold.error().unwrap();
    assert_eq!(
        (error.index(), error.cause()),
        (1, &UnusableCause::SingleOption { question: "eligible".into() })
    );
    assert!(
        refund(&gate, &[exchange(&sure().choice("tone", &[("calm", 1.0)]), 0)]).is_permitted(),
        "not a guard"
    );
}

#[test]
fn a_decision_that_guards_two_included_operations_must_allow_both() {
    let gate = gate(&json!({
        "decisions": {"large_ok": null, "fraud": {"operations": {"true": "refund.large"}}},
        "gate": {"refund.large": {"requires": ["fraud"]}},
    }));
    for fraud in [0.0, 1.0] {
        let exchanges = [exchange(&sure().yes_or_no("fraud", fraud), 0)];
        let verdict =
            gate.authorize(SimpleAction::new("refund.large", "A-1"), &exchanges, NOW).unwrap();
        let [fraud, _] = verdict.ruling().guards() else { panic!("each guard once") };
        assert_eq!(
            (fraud.routing().outcome(), fraud.findings()[0].rule()),
            (Outcome::Act, Rule::Contradicted)
        );
        assert_eq!(verdict.ruling().next(), Next::Refuse);
    }
}

#[test]
fn a_refusal_outranks_a_person_who_outranks_another_model() {
    let consensus = json!({"models": [MODEL, "jev-2"], "require": "all", "max_divergence": 1});
    let next = |below: &str, fraud: f64| {
        let eligible = json!({"below": "escalate", "consensus": consensus});
        let gate = gate(&json!({"decisions": {"eligible": eligible, "fraud": {"below": below}}}));
        refund(&gate, &[exchange(&sure().yes_or_no("fraud", fraud), 0)]).ruling().next()
    };
    assert_eq!(
        [next("hand_off", 0.0), next("hand_off", 0.3), next("deny", 0.3)],
        [Next::AskModel, Next::AskPerson, Next::Refuse]
    );
}

#[test]
fn a_chain_of_thousands_of_includes_loads_and_is_walked() {
    let (mut decisions, mut entries) = (json!({}), json!({}));
    for n in 0..3000 {
        decisions[format!("q{n}")] = decision(&["true"], &json!({"true": format!("op{n}")}));
        let includes: Vec<_> = (n + 1..3000).take(2).map(|next| format!("op{next}")).collect();
        entries[format!("op{n}")] = json!({"requires": [format!("q{n}")], "includes": includes});
    }
    let gate =
        Gate::from_json(json!({"decisions": decisions, "gate": entries}).to_string()).unwrap();
    let verdict = gate.authorize(SimpleAction::new("op0", "A-1"), &[], NOW).unwrap();
    assert_eq!((gate.operations().len(), verdict.ruling().guards().len()), (3000, 3000));
}

#[test]
fn a_time_that_rfc_3339_cannot_spell_is_given_in_utc() {
    let odd_zone = time::macros::datetime!(2027-01-02 09:30:30 +00:00:30);
    assert_eq!(Timestamp::from(odd_zone).to_string(), "2027-01-02T09:30:00Z");
}
