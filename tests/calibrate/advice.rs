//! What is said when there is no threshold. Following it must work.

use serde_json::{Value, json};

use crate::support::{answers, assert_has, policy, sample, sound, target};

fn text(rows: &[Value], policy: Option<&str>, accuracy: f64) -> String {
    sample(rows, policy).calibrate(target(accuracy)).to_string()
}

#[test]
fn a_handful_of_right_answers_is_told_how_many_more_it_needs() {
    let rows = [answers(3, 0.9, true), answers(3, 0.1, false)].concat();
    let text = text(&rows, None, 0.95);
    assert!(text.starts_with("No threshold: 6 labelled cases cannot show"), "{text}");
    assert_has(&text, "at least 86 labelled answers that act, all of them right, and there are 6");
    assert_has(&text, "Label about 80 more cases");
}

#[test]
fn the_estimate_counts_the_cases_that_serve_no_operation() {
    let rows = [answers(43, 0.9, true), answers(157, 0.1, false)].concat();
    let text = text(&rows, Some(&policy(&json!({"operations": {"true": "pay"}}))), 0.95);
    assert_has(&text, "that authorize pay, all of them right, and there are 43");
    assert_has(&text, "Label about 200 more cases");
}

#[test]
fn the_best_accuracy_named_is_certified_and_the_next_is_not() {
    assert_has(&text(&sound(), None, 0.999), "can certify is 97%, at 0.9.");
    let sample = sample(&sound(), None);
    assert_eq!([0.97, 0.98].map(|at| sample.calibrate(target(at)).act_at()), [Some(0.9), None]);
}

#[test]
fn a_model_that_is_too_often_wrong_is_not_told_to_label_more() {
    let rows = [answers(400, 0.99, true), answers(100, 0.99, false), answers(400, 0.01, false)];
    assert_has(&text(&rows.concat(), None, 0.95), "More labels are unlikely to help");
}

#[test]
fn an_operation_that_nothing_authorizes_is_named() {
    let policy = policy(&json!({"operations": {"true": "pay"}, "min_margin": 0.9}));
    assert_has(&text(&sound(), Some(&policy), 0.95), "No answer would authorize pay at any");
}

#[test]
fn every_operation_that_is_short_of_labels_is_counted() {
    let policy = policy(&json!({"operations": {"true": "pay", "false": "decline"}}));
    assert_has(&text(&sound(), Some(&policy), 0.99), "2 of the 2 operations have too few");
}

#[test]
fn labels_of_one_kind_prove_nothing() {
    assert_has(&text(&answers(500, 0.99, true), None, 0.95), "Add labelled cases for which");
}

#[test]
fn a_handful_with_a_mistake_is_not_told_to_give_up() {
    let right = [answers(2, 0.9, true), answers(2, 0.1, false), answers(1, 0.6, true)].concat();
    let advice = |mistake| text(&[right.clone(), answers(1, mistake, false)].concat(), None, 0.95);
    assert_has(&advice(0.7), "Label about 130 more cases");
    assert_has(&advice(0.99), "there are 6.\nWith the mistakes seen so far");
}
