//! Properties and edges of the router. The vectors cover each rule.

use curbi_decisions::{Outcome, Reason, Record, Routing, compile_decision_policy, route};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{Call, NOW, patched, seeded};

fn routed(changes: &Value, records: &[Record]) -> Routing {
    let decision = patched(json!({"allowed": ["a", "b", "c"], "act_at": 0.5}), changes);
    let policy =
        compile_decision_policy(json!({"decisions": {"q": decision}}).to_string()).unwrap();
    route(&policy, "q", records, NOW).unwrap()
}

fn answers() -> impl Strategy<Value = Vec<Record>> {
    let answer = ("m[1-3]", 0..=100_u8, 0..=100_u8, -2..=2_i8).prop_map(|(model, a, b, error)| {
        let (a, b) = (f64::from(a) / 100.0, f64::from(b.min(100 - a)) / 100.0);
        let c = (1.0 - a - b + f64::from(error) / 100.0).max(0.0);
        Call::to(&model).choice("q", &[("a", a), ("b", b), ("c", c)]).records()
    });
    prop::collection::vec(answer, 0..4).prop_map(|records| records.concat())
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn raising_act_at_never_turns_a_hold_into_act(
        records in answers(),
        (low, rise) in (1..=100_u8, 0..=30_u8),
        margin in 0.0..0.5,
        require in prop::option::of(1..=3),
    ) {
        let consensus = require.map(|n| json!({"models": ["m1", "m2", "m3"], "require": n, "max_divergence": 0.4}));
        let acts = |at: u8| {
            let changes = json!({"act_at": f64::from(at.min(100)) / 100.0, "min_margin": margin, "consensus": consensus});
            routed(&changes, &records).outcome() == Outcome::Act
        };
        prop_assert!(acts(low) || !acts(low + rise));
    }

    #[test]
    fn whether_to_act_does_not_depend_on_the_order_of_records(records in answers(), require in 1..=3) {
        let changes = json!({"consensus": {"models": ["m1", "m2", "m3"], "require": require, "max_divergence": 0.4}});
        let acted = |records: &[Record]| {
            let result = routed(&changes, records);
            (result.outcome() == Outcome::Act).then(|| result.selected().map(String::from))
        };
        let reversed: Vec<_> = records.iter().rev().cloned().collect();
        prop_assert_eq!(acted(&records), acted(&reversed));
    }
}

#[test]
fn an_echo_fits_the_pinned_model_or_a_release_of_it() {
    let fits = |model: &str, pinned_echo: Option<&str>, echo: Option<&str>| {
        let pin =
            patched(json!({"provider": "typesafe", "model": model}), &json!({"echo": pinned_echo}));
        let call = Call::to(model)
            .choice("q", &[("a", 1.0), ("b", 0.0)])
            .with_response(&json!({"model": echo}));
        match routed(&json!({"pin": [pin]}), &call.records()).reasons() {
            [] => true,
            [Reason::ModelMismatch] => false,
            other => panic!("{other:?}"),
        }
    };
    for (model, echo) in [
        ("fastino/GLiDE", "glide"),
        ("jev-latest", "jev-1.13.0"),
        ("jev-latest", "typesafe/JEV-latest"),
        ("jev-Preview", "jev"),
        ("typesafe/jev-1.13", "typesafe/jev-1.13-20260917"),
        ("clef", "clef_V2"),
    ] {
        assert!(fits(model, None, Some(echo)), "{model} {echo}");
    }
    for (model, echo) in [
        ("jev-1.13.0", "jev-1.14.0"),
        ("gpt-6", "gpt-6.1-nano"),
        ("jev-1", "jev-13"),
        ("clef", "clef-"),
        ("clef", "clef-v"),
        ("clef", "clef-.1"),
        ("clef", "cleé"),
        ("jev-latest", "kev-1"),
    ] {
        assert!(!fits(model, None, Some(echo)), "{model} {echo}");
    }
    assert!(
        fits("jev-latest", None, None)
            && fits("jev-latest", Some("jev-1.13.0"), Some("jev-1.13.0"))
    );
    assert!(
        !fits("jev-latest", Some("jev-1.13.0"), None)
            && !fits("jev-latest", Some("jev-1.13.0"), Some("JEV-1.13.0"))
    );
}

#[test]
fn two_decimals_earn_an_allowance_for_each_option_that_could_be_rounded() {
    let is_consistent = |others: &[f64]| {
        let names: Vec<_> = (0..others.len()).map(|n| format!("other {n}")).collect();
        let mut given = vec![("a", 0.9)];
        given.extend(names.iter().map(String::as_str).zip(others.iter().copied()));
        routed(&json!({}), &Call::to("m").choice("q", &given).records()).reasons()
            != [Reason::Inconsistent]
    };
    let with_zeros = |others: &[f64], zeros: usize| [others, &vec![0.0; zeros]].concat();
    assert!(is_consistent(&[0.09]) && is_consistent(&[0.11]) && is_consistent(&[0.091]));
    assert!(!is_consistent(&[0.08]) && !is_consistent(&[0.089]));
    assert!(is_consistent(&with_zeros(&[0.08], 2)) && !is_consistent(&with_zeros(&[0.08], 1)));
    assert!(!is_consistent(&with_zeros(&[0.081], 2)), "not two decimals");
    assert!(
        is_consistent(&[0.04, 0.04, 0.04]) && !is_consistent(&with_zeros(&[0.06, 0.06], 9)),
        "zeros were not rounded up"
    );
    assert!(
        is_consistent(&with_zeros(&[0.05], 30)) && !is_consistent(&with_zeros(&[0.04], 30)),
        "at most 0.05"
    );
}

#[test]
fn a_score_lies_on_its_scale_and_near_the_mean_of_its_levels() {
    let is_consistent = |score: f64, probabilities: &[f64]| {
        let levels: Vec<_> = (0..probabilities.len()).map(|n| n.to_string()).collect();
        let legend: Value = levels.iter().map(|level| (level, level.as_str())).collect();
        let given: Value = levels.iter().zip(probabilities.iter().copied()).collect();
        let answer = json!({"type": "score", "score": score, "confidence": 1, "legend": legend, "probabilities": given});
        let call = Call::to("m")
            .with_request(&json!({"questions": {"q": {"type": "score", "criteria": levels}}}))
            .with_response(&json!({"answers": {"q": answer}}));
        routed(&json!({"allowed": levels}), &call.records()).reasons() != [Reason::Inconsistent]
    };
    assert!(is_consistent(1.05, &[0.0, 1.0, 0.0]) && !is_consistent(1.06, &[0.0, 1.0, 0.0]));
    assert!(is_consistent(2.0, &[0.0, 0.0, 1.0]) && !is_consistent(2.01, &[0.0, 0.0, 1.0]));
    assert!(is_consistent(0.0, &[1.0, 0.0]) && !is_consistent(-0.01, &[1.0, 0.0]));
    // A total of 0.99 over three levels adds 0.02.
    assert!(is_consistent(1.06, &[0.0, 0.99, 0.0]) && !is_consistent(1.07, &[0.0, 0.99, 0.0]));
}
