//! When the gate permits, and what it says comes next.

use curbi_decisions::{
    ActionError, Body, Gate, GuardRuling, Next, Outcome, Provider, Rule, SimpleAction, Timestamp,
    UnusableCause, Verdict, check_action, decision_receipt, normalize_systemone, route,
};
use proptest::prelude::*;
use serde_json::json;

use crate::shop::{MODEL, exchange, gate, refund, sure};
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

        let is_usable = |asked: &&Asked| !asked.is_malformed && (-60..=age_limit).contains(&asked.age) && asked.order == "A-1";
        let favours = || answers[unneeded..].iter().map(|asked| asked.as_ref().filter(is_usable).map_or(0.5, |asked| asked.favour));
        let expected = if favours().any(|favour| favour <= 0.08) {
            Next::Refuse
        } else if !answers.iter().flatten().all(|asked| is_usable(&asked)) {
            Next::AskAgain
        } else if favours().all(|favour| favour >= 0.92) {
            Next::Proceed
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
fn a_guard_asked_with_one_option_makes_its_exchange_unusable() {
    let gate = gate(&json!({"questions": {"eligible": "varies"}}));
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
        "questions": {"large_ok": null},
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
        decisions[format!("q{n}")] = json!({"allowed": ["true"], "act_at": 1, "require_calibration": false, "operations": {"true": format!("op{n}")}});
        let includes: Vec<_> = (n + 1..3000).take(2).map(|next| format!("op{next}")).collect();
        entries[format!("op{n}")] = json!({"requires": [format!("q{n}")], "includes": includes, "subject_at": format!("/state/{n}"), "at_most": {"cents": n}});
    }
    let gate =
        Gate::from_json(json!({"decisions": decisions, "gate": entries}).to_string()).unwrap();
    let verdict = gate
        .authorize(SimpleAction::new("op0", "A-1").with_arguments(&json!({"cents": 0})), &[], NOW)
        .unwrap();
    assert_eq!((gate.operations().len(), verdict.ruling().guards().len()), (3000, 3000));
}

#[test]
fn a_time_that_rfc_3339_cannot_spell_is_given_in_utc() {
    let odd_zone = time::macros::datetime!(2027-01-02 09:30:30 +00:00:30);
    assert_eq!(Timestamp::from(odd_zone).to_string(), "2027-01-02T09:30:00Z");
}

#[test]
fn only_a_t_or_a_space_stands_between_a_date_and_its_time() {
    let is_taken =
        |between: char| format!("2027-01-02{between}09:30:00Z").parse::<Timestamp>().is_ok();
    assert_eq!(('\0'..='\u{ff}').filter(|&between| is_taken(between)).collect::<String>(), " Tt");
}
