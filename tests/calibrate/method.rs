//! Which answers count, and which threshold they certify.

use curbi_decisions::calibrate::Target;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use statrs::distribution::{Binomial, DiscreteCDF};

use crate::support::{answers, policy, result, sample, sound, target};

fn act_at(rows: &[Value], policy: Option<&str>, accuracy: f64) -> Option<f64> {
    sample(rows, policy).calibrate(target(accuracy)).act_at()
}

#[test]
fn the_fewest_labels_that_can_certify_do_and_one_less_does_not() {
    for (accuracy, needed) in [(0.95, 86), (0.97, 144), (0.99, 437)] {
        assert_eq!(target(accuracy).labels_needed(), needed);
        let rows = |n: usize| [answers(n - 40, 0.99, true), answers(40, 0.01, false)].concat();
        assert_eq!(act_at(&rows(needed), None, accuracy), Some(0.99));
        assert_eq!(act_at(&rows(needed - 1), None, accuracy), None);
    }
}

#[test]
fn a_target_lies_strictly_between_0_and_1() {
    for wrong in [0.0, 1.0, 95.0, -0.5, f64::NAN] {
        assert!(Target::new(wrong, 0.95).is_err() && Target::new(0.95, wrong).is_err());
    }
}

#[test]
fn the_result_counts_what_acts_for_each_operation() {
    let unlabelled = vec![json!({"probabilities": {"true": 0.6, "false": 0.4}}); 3];
    let rows = [sound(), answers(99, 0.9, true), answers(1, 0.9, false), unlabelled].concat();
    let policy = policy(&json!({"operations": {"true": "pay"}}));
    let expected = json!({
        "act_at": 0.9, "target": 0.95, "confidence": 0.95, "cases": 340, "unlabelled": 3,
        "acted": 200, "coverage": 200.0 / 343.0, "accuracy": 0.995, "labels_needed": 86,
        "groups": [{"operation": "pay", "acted": 200, "accuracy": 0.995, "let_through": 1.0 / 121.0}],
    });
    assert_eq!(result(&sample(&rows, Some(&policy)), 0.95), expected);
}

#[test]
fn easy_answers_do_not_vouch_for_an_operation() {
    let refunds = [answers(160, 0.99, true), answers(40, 0.99, false)].concat();
    let rows = [refunds, answers(3000, 0.01, false), answers(300, 0.4, true)].concat();
    assert_eq!(act_at(&rows, None, 0.95), Some(0.99));
    for operations in [json!({"true": "pay"}), json!({"true": "pay", "false": "decline"})] {
        assert_eq!(act_at(&rows, Some(&policy(&json!({"operations": operations}))), 0.95), None);
    }
}

#[test]
fn options_of_one_operation_share_a_group_and_must_still_be_the_label() {
    let row = |count, selected: &str, expected: &str| {
        let mut probabilities = json!({"lost": 0, "broken": 0, "fine": 0});
        probabilities[selected] = json!(1);
        vec![json!({"probabilities": probabilities, "expected": expected}); count]
    };
    let rows = [row(80, "lost", "lost"), row(79, "broken", "broken"), row(1, "lost", "broken")];
    let rows = [rows.concat(), row(100, "fine", "fine")].concat();
    let operations = json!({"lost": "pay", "broken": "pay"});
    let policy = policy(&json!({"allowed": ["lost", "broken"], "operations": operations}));
    assert_eq!(
        result(&sample(&rows, Some(&policy)), 0.95)["groups"],
        json!([{"operation": "pay", "acted": 160, "accuracy": 159.0 / 160.0, "let_through": 0.0}])
    );
}

#[test]
fn the_router_says_what_acts() {
    let acted = |rows: &[Value], members: Option<Value>| {
        let policy = members.as_ref().map(policy);
        sample(rows, policy.as_deref()).calibrate(target(0.9)).acted()
    };
    let sure = [answers(100, 0.99, true), answers(100, 0.01, false)].concat();
    let rows = [sure.clone(), answers(10, 0.7, true)].concat();
    assert_eq!(acted(&rows, None), 210);
    assert_eq!(acted(&rows, Some(json!({"allowed": ["false"]}))), 100);
    assert_eq!(acted(&rows, Some(json!({"min_margin": 0.41}))), 200);
    // 0.7 − 0.3 is a hair under 0.4 in binary.
    assert_eq!(acted(&rows, Some(json!({"min_margin": 0.4}))), 210);

    let others = json!({
        "pin": [{"provider": "typesafe", "model": "a"}],
        "consensus": {"models": ["a", "b"], "require": "all", "max_divergence": 0},
        "require_calibration": true,
    });
    assert_eq!(acted(&rows, Some(others)), 210);

    let short = json!({"probabilities": {"true": 0.93, "false": 0.0}, "expected": true});
    assert_eq!(acted(&[sure, answers(10, 0.5, true), vec![short]].concat(), None), 200);
}

#[test]
fn any_name_is_an_ordinary_option() {
    for [first, second] in [["selected", "other"], ["", "0"], ["10", "9"]] {
        let row = |a: &str, b: &str| json!({"probabilities": {a: 0.9, b: 0.1}, "expected": a});
        let rows = [vec![row(first, second); 50], vec![row(second, first); 50]].concat();
        assert_eq!(sample(&rows, None).calibrate(target(0.9)).acted(), 100);
    }
}

#[test]
fn binary_rounding_does_not_split_a_threshold() {
    // 1 − 0.07 is 0.9299999999999999.
    let rows = [answers(50, 0.93, true), answers(50, 0.07, false)].concat();
    let sample = sample(&rows, None);
    let calibration = sample.calibrate(target(0.95));
    assert_eq!((calibration.act_at(), calibration.acted()), (Some(0.93), 100));
}

#[test]
fn a_later_start_gets_past_mistakes_at_the_top() {
    let top = [answers(85, 0.99, true), answers(3, 0.99, false)].concat();
    assert_eq!(act_at(&top, None, 0.97), None);
    let rows = [top, answers(500, 0.9, true), answers(500, 0.1, false)].concat();
    assert_eq!(act_at(&rows, None, 0.97), Some(0.9));
}

#[test]
fn a_target_that_a_coin_meets_has_no_threshold() {
    // 1% fraud, and a model that clears everything.
    let rows = [answers(2970, 0.01, false), answers(30, 0.01, true)].concat();
    let clearing = policy(&json!({"operations": {"false": "ship"}}));
    for policy in [None, Some(clearing.as_str())] {
        let sample = sample(&rows, policy);
        let calibration = sample.calibrate(target(0.97));
        assert_eq!(calibration.act_at(), None);
        assert_eq!(calibration.notes(), ["The target must exceed 0.99."]);
    }
}

/// The method step by step, with none of the short cuts. A row is (hundredths, group, is right).
fn plainly(rows: &[(u8, bool, bool)], accuracy: f64) -> Option<f64> {
    let (needed, part) = (target(accuracy).labels_needed(), (1.0 - 0.95) / 4.0);
    let (mut started, mut budget, mut lowest) = (0, 0.0, None);
    for candidate in (51..=100).rev().filter(|&at| rows.iter().any(|row| row.0 == at)) {
        let groups = [true, false].map(|group| {
            let acting = rows.iter().filter(|row| row.0 >= candidate && row.1 == group);
            (acting.clone().count(), acting.filter(|row| !row.2).count())
        });
        let acting = groups[0].0 + groups[1].0;
        while started < 4
            && groups.iter().all(|group| group.0 >= needed)
            && acting * 4 >= started * rows.len()
        {
            (started, budget) = (started + 1, budget + part);
        }
        let p_value = |&(n, wrong): &(usize, usize)| {
            Binomial::new(1.0 - accuracy, n as u64).unwrap().cdf(wrong as u64)
        };
        if budget > 0.0 && groups.iter().all(|group| p_value(group) <= budget) {
            lowest = Some(f64::from(candidate) / 100.0);
        } else {
            budget = 0.0;
        }
    }
    lowest
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn it_agrees_with_the_method_written_plainly(
        drawn in prop::collection::vec((51..=100_u8, any::<bool>(), 0.0..1.0), 1..300),
        accuracy in 0.6..0.85,
    ) {
        let judge = |(at, group, luck)| (at, group, luck < f64::from(at) / 100.0);
        let drawn: Vec<_> = drawn.into_iter().map(judge).collect();
        let rows = drawn.iter().flat_map(|&(at, selected, is_right)| {
            let probability = f64::from(if selected { at } else { 100 - at }) / 100.0;
            answers(1, probability, selected == is_right)
        });
        let policy = policy(&json!({"operations": {"true": "pay", "false": "decline"}}));
        let found = act_at(&rows.collect::<Vec<_>>(), Some(&policy), accuracy);
        prop_assert_eq!(found, plainly(&drawn, accuracy));
    }
}
