//! What counts as evidence: missing labels, copies, partial answers and dropped ones.

use curbi_decisions::calibrate::{Row, Sample};
use curbi_decisions::{Outcome, compile_decision_policy, route};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::core::{Call, seeded};
use crate::support::{
    Folder, answers, assert_has, lines, policy, read, result, sample, sound, target, with,
};

fn unlabelled(count: usize, probability: f64) -> Vec<Value> {
    with(answers(count, probability, true), &json!({"expected": null}))
}

#[test]
fn a_row_without_a_label_is_wrong_wherever_it_would_act() {
    let sure = [answers(100, 0.9, true), answers(100, 0.1, false)].concat();
    let rows = [sure, answers(10, 0.6, true), unlabelled(190, 0.6)].concat();
    let sample = sample(&rows, None);
    let calibration = sample.calibrate(target(0.95));
    assert_eq!((calibration.act_at(), calibration.coverage()), (Some(0.9), 0.5));
    assert_has(&calibration.to_string(), "Without a label: 190 cases, counted as wrong");
    assert_has(&calibration.to_string(), "--labelled-at-random");
    assert_has(&sample.labelled_at_random().unwrap_err().to_string(), "not labelled at random");
}

#[test]
fn labels_that_chance_chose_may_stand_alone() {
    let rows = [sound(), with(sound(), &json!({"expected": null}))].concat();
    let folder = Folder::new();
    folder.write("rows.jsonl", lines(&rows));
    let counted = folder.run("calibrate rows.jsonl --accuracy 0.95", 1).stdout;
    assert!(!counted.contains("unlikely to help"), "{counted}");
    let left_out = folder.run("calibrate rows.jsonl --accuracy 0.95 --labelled-at-random", 0);
    assert_has(&left_out.stdout, "left out  240 without a label");
    assert_has(&left_out.stdout, "covers 83.3% of cases");
}

/// Forty different cases, five times over. Their inputs are objects, in two orders of members.
fn copies(id: impl Fn(usize) -> String) -> String {
    let row = |at: usize| {
        let (case, option) = (at % 40, if at.is_multiple_of(2) { "yes" } else { "no" });
        let members = [format!("\"case\": {case}"), format!("\"kind\": \"is {option}\"")];
        let input = format!("{{{}, {}}}", members[at / 40 % 2], members[1 - at / 40 % 2]);
        format!("{{{}\"input\": {input}, \"expected\": \"{option}\"ANSWER-{option}}}\n", id(at))
    };
    (0..200).map(row).collect()
}

#[test]
fn copies_count_once_unless_ids_tell_them_apart() {
    let folder = Folder::new();
    let rule = json!({"contains": "is yes", "probabilities": {"yes": 0.99, "no": 0.01}});
    let backend =
        json!({"provider": "mock", "rules": [rule], "default": {"yes": 0.01, "no": 0.99}});
    let decision = json!({"name": "q", "type": "noul"});
    let contract = json!({"schema_version": "0.1", "decision": decision, "backend": backend});
    folder.write("contract.json", contract.to_string());
    let [unnamed, named] = [copies(|_| String::new()), copies(|at| format!("\"id\": {at}, "))];
    for (rows, cases, status) in [(unnamed, 40, 1), (named, 200, 0)] {
        let fill = |yes, no| rows.replace("ANSWER-yes", yes).replace("ANSWER-no", no);
        folder.write("cases.jsonl", fill("", ""));
        folder.write(
            "rows.jsonl",
            fill(",\"p_yes\":0.99,\"p_no\":0.01", ",\"p_yes\":0.01,\"p_no\":0.99"),
        );
        folder.run("eval test contract.json -d cases.jsonl -o report.json", 0);
        for file in ["rows.jsonl", "report.json"] {
            let text = folder.run(&format!("calibrate {file} --accuracy 0.95"), status).stdout;
            assert_has(&text, &format!("{cases} labelled cases"));
            assert_eq!(text.contains("160 that repeat another row"), cases == 40, "{text}");
        }
    }
}

#[test]
fn with_only_the_top_known_a_threshold_must_not_depend_on_the_rest() {
    let rows = |top: f64| {
        let row = |option: &str, rival: &str| json!({"probabilities": {option: top, rival: 0.1}, "expected": option});
        [vec![row("a", "c"); 100], vec![row("b", "d"); 100]].concat()
    };
    let act_at = |top, margin: f64| {
        let policy = policy(&json!({"allowed": ["a", "b"], "min_margin": margin}));
        sample(&rows(top), Some(&policy)).calibrate(target(0.95)).act_at()
    };
    assert_eq!([act_at(0.51, 0.0), act_at(0.5, 0.0)], [Some(0.51), None]);
    assert_eq!([act_at(0.7, 0.4), act_at(0.7, 0.41)], [Some(0.7), None]);

    let unseen = json!({"selected": "a", "probability": 0.7, "expected": "z"});
    let found = result(&sample(&[rows(0.7), vec![unseen]].concat(), None), 0.95);
    assert_eq!(found["accuracy"], 200.0 / 201.0);
}

#[test]
fn a_router_of_many_classes_to_one_operation_is_tested_against_its_commonest_class() {
    let classes: Vec<_> = (0..10).map(|class| class.to_string()).collect();
    let operations: Value = classes.iter().map(|class| (class, "ticket.route")).collect();
    let policy = policy(&json!({"allowed": classes, "operations": operations}));
    let policy = compile_decision_policy(policy).unwrap();
    let rows = |label: fn(usize) -> usize| -> Vec<_> {
        let row = |class: &String| Row::new([(class, 0.9)]).label(class);
        (0..200).map(|at| row(&classes[label(at)])).collect()
    };
    let even = Sample::read_for(rows(|at| at % 10), &policy, "q").unwrap();
    assert_eq!(even.calibrate(target(0.95)).act_at(), Some(0.9));
    let lopsided = Sample::read_for(rows(|at| usize::from(at < 4)), &policy, "q").unwrap();
    assert_has(
        &lopsided.calibrate(target(0.95)).to_string(),
        "same answer is already right for 98.0%",
    );
}

#[test]
fn a_report_that_dropped_answers_which_the_gate_acts_on_is_refused() {
    let report = |message: &str| {
        let answered = json!({"case_id": "a", "input": "a", "expected": "yes", "result": {"probabilities": {"yes": 1, "no": 0}}});
        let dropped = json!({"case_id": "b", "input": "b", "error": {"kind": "invalid_response", "message": message}});
        let report = json!({
            "report_version": "0.1", "created_at": "2027-01-02T09:30:00Z", "backend": {"provider": "http"},
            "contract": {"name": "q", "type": "noul", "labels": ["yes", "no"]},
            "results": [answered, dropped],
        });
        read("report.json", report.to_string(), None)
    };
    let refusal = report("probabilities sum to 0.99, outside 1 ± 0.001").unwrap_err();
    assert_has(&refusal.to_string(), "set evaluation.probability_tolerance to 0.05");
    let kept = report("probabilities sum to 0.7, outside 1 ± 0.001").unwrap();
    assert_has(&kept.calibrate(target(0.9)).to_string(), "1 unanswered");
}

#[test]
fn a_bad_row_in_memory_is_named_by_its_position() {
    let good = Row::new([("a", 0.9), ("b", 0.1)]).label("a").id("7");
    for (bad, cause) in [
        (good.clone(), "duplicate id"),
        (Row::new([("a", f64::NAN), ("b", 0.1)]), "NaN is not a probability"),
        (Row::new([("a", 0.9), ("b", 0.1)]).label("c"), "\"c\" is none of the file's options"),
    ] {
        let error = Sample::read(vec![good.clone(), bad]).unwrap_err().to_string();
        assert!(error.starts_with("rows: line 2: ") && error.contains(cause), "{error}");
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_row_counts_exactly_if_the_router_acts_on_its_answer(
        (a, b, slip) in (30..=50_u8, 30..=50_u8, -3..=3_i8),
        margin in 0..10_u8,
    ) {
        let rest = (100.0 - f64::from(a) - f64::from(b) + f64::from(slip)).max(0.0);
        let numbers = [("a", f64::from(a)), ("b", f64::from(b)), ("c", rest)].map(|(o, p)| (o, p / 100.0));
        let decision = json!({"allowed": ["a", "c"], "act_at": 0.01, "min_margin": f64::from(margin) / 100.0});
        let policy = compile_decision_policy(policy(&decision)).unwrap();
        let records = Call::to("m").choice("q", &numbers).records();
        let acts = route(&policy, "q", &records, None).unwrap().outcome() == Outcome::Act;

        let sure = |option| Row::new(["a", "b", "c"].map(|o| (o, f64::from(o == option)))).label(option);
        let row = Row::new(numbers).label(records[0].selected().unwrap());
        let rows = [vec![sure("a"); 20], vec![sure("c"); 20], vec![row]].concat();
        let acted = Sample::read_for(rows, &policy, "q").unwrap().calibrate(target(0.8)).acted();
        prop_assert_eq!(acted, 40 + usize::from(acts));
    }
}
