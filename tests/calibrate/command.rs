//! The command's output, exit status and refusals.

use serde_json::{Value, json};

use crate::support::{Folder, assert_has, lines, policy, sound};

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("rows.jsonl", lines(&sound()));
    folder.write("policy.json", policy(&json!({"operations": {"true": "pay\u{1b}[2J"}})));
    folder
}

#[test]
fn the_text_leads_with_one_sentence_and_ends_with_the_assumption() {
    let ran = folder().run("calibrate rows.jsonl --accuracy 0.95 --policy policy.json", 0);
    let expected = r"Act at 0.9 or above: with 95% confidence at least 95% of the answers that authorize pay\u{1b}[2J are right, and that covers 41.7% of cases.

  decision  q
  data      rows.jsonl, 240 labelled cases
  acts on   100 cases for pay\u{1b}[2J, 100% right; lets through 0% of those that do not warrant it

This assumes that the labelled cases are an independent sample of the traffic to come, answered by the same model.
";
    assert_eq!((&*ran.stdout, &*ran.stderr), (expected, ""));
}

#[test]
fn without_a_threshold_it_exits_1_and_leaves_the_policy_alone() {
    let folder = folder();
    let before = folder.text("policy.json");
    let ran =
        folder.run("calibrate rows.jsonl --accuracy 0.99 --policy policy.json --write --json", 1);
    let printed: Value = ran.stdout.parse().unwrap();
    assert_eq!([&printed["act_at"], &printed["accuracy"]], [&Value::Null; 2]);
    assert_has(&ran.stderr, "Label about");
    assert_has(&ran.stderr, "policy.json: not changed");
    assert_eq!(folder.text("policy.json"), before);
}

#[test]
fn what_lint_still_finds_is_shown() {
    let ran = folder().run("calibrate rows.jsonl --accuracy 0.95 --policy policy.json --write", 0);
    assert_has(&ran.stderr, "policy.json: error: decisions.q: has no pin");
}

#[test]
fn data_comes_from_standard_input_and_confidence_counts() {
    let ran =
        folder().pipe(&lines(&sound()), "calibrate - --accuracy 0.95 --confidence 0.99 --json", 0);
    assert_eq!(ran.stdout.parse::<Value>().unwrap()["labels_needed"], 117);
}

#[test]
fn a_mistake_in_the_arguments_is_named_and_changes_nothing() {
    let folder = folder();
    let decision = json!({"allowed": ["true"], "act_at": 1});
    folder.write("two.json", json!({"decisions": {"a": decision, "b": decision}}).to_string());
    folder.write("empty.jsonl", "").write("cases.csv", "input,expected\nhello,a\n");
    let before = ["policy.json", "rows.jsonl"].map(|name| folder.text(name));
    for (arguments, cause) in [
        ("rows.jsonl --confidence 95", "such as 0.95 for 95%"),
        ("rows.jsonl --write", "--policy"),
        ("rows.jsonl --policy two.json", "--question; the policy has a, b"),
        ("rows.jsonl --policy two.json --question c", "no decision \"c\"; it has a, b"),
        ("rows.jsonl --policy - --write", "not standard input"),
        ("rows.jsonl --html ./rows.jsonl", "would replace the input rows.jsonl"),
        ("rows.jsonl --policy policy.json --html policy.json", "would replace the input"),
        ("rows.jsonl --policy policy.json --write --html .", "cannot write"),
        ("policy.json --policy rows.jsonl", "rows.jsonl: "),
        ("policy.json", "policy.json: is not a report"),
        ("cases.csv", "a column p_OPTION for each option"),
        ("empty.jsonl", "has no rows"),
        ("missing.jsonl", "cannot open missing.jsonl"),
        (".", "is a folder"),
    ] {
        let ran = folder.run(&format!("calibrate --accuracy 0.95 {arguments}"), 2);
        assert_has(&ran.stderr, cause);
        assert_eq!(ran.stdout, "");
    }
    assert_eq!(["policy.json", "rows.jsonl"].map(|name| folder.text(name)), before);
}
