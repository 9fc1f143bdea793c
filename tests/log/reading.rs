//! `curbi log show` and `curbi log replay`.

use serde_json::{Value, json};

use crate::support::{
    Desk, NOW, assert_has, case, claim, later, members, policy, printed, rechained, stderr, stdout,
    sure,
};

/// A sure permit, a close one, a doubt, a fraud and an answer that is too old.
fn a_day() -> Desk {
    let desk = Desk::new();
    let mut late = sure("A-1");
    late["now"] = "2027-01-03T00:00:00Z".into();
    let mut close = case("A-10", 0.92, 0.01);
    close["exchanges"][0]["received_at"] = "2027-01-02T09:29:00Z".into();
    desk.append(&[sure("A-1"), close, case("A-3", 0.85, 0.01), case("A-4", 0.97, 0.99), late]);
    desk
}

#[test]
fn show_says_why_in_a_line() {
    a_day().curbi("log show log").success().stdout(
        "#1 2027-01-02T09:30:00Z PERMITTED refund for A-1: eligible is true at 0.97 (act); fraud is false at 0.99 (act)\n\
         #2 2027-01-02T09:30:00Z PERMITTED refund for A-10: eligible is true at 0.92 (act); fraud is false at 0.99 (act)\n\
         #3 2027-01-02T09:30:00Z HELD (ask_person) refund for A-3: eligible is true at 0.85 (hand_off, below_threshold); fraud is false at 0.99 (act)\n\
         #4 2027-01-02T09:30:00Z HELD (refuse) refund for A-4: eligible is true at 0.97 (act); fraud is true at 0.99 (act, contradicted)\n\
         #5 2027-01-03T00:00:00Z HELD (ask_again) refund for A-1: the answer is 52200 seconds old, limit 300; already permitted in entry 1\n",
    );
}

#[test]
fn filters_choose_entries() {
    let desk = a_day();
    let filters: [(&str, &[u64]); 12] = [
        ("--subject A-1", &[1, 5]),
        ("--subject refund", &[]),
        ("--operation refund --outcome permitted", &[1, 2]),
        ("--operation A-1", &[]),
        ("--outcome held", &[3, 4, 5]),
        ("--outcome refuse", &[4]),
        ("--outcome hand_off", &[3, 5]),
        ("--reason below_threshold", &[3]),
        ("--reason contradicted", &[4]),
        ("--reason unusable", &[5]),
        ("--since 2027-01-03", &[5]),
        ("--until 2027-01-03T01:00:00+01:00 --subject A-1", &[1]),
    ];
    for (filter, numbers) in filters {
        assert_eq!(
            members(&desk.entries(&format!("log {filter}")), "entries"),
            numbers,
            "{filter}"
        );
    }
    assert_has(&stderr(&desk.curbi("log show log --reason unsure").code(2)), "below_threshold");
    desk.curbi("log show log --json").stdout(desk.read("log"));
}

#[test]
fn show_counts() {
    let desk = a_day();
    assert_eq!(
        printed(&desk.curbi("log show log --count --json").success()),
        json!({
            "entries": 5, "permitted": 2, "held": 3, "resolutions": 0, "approved": 0, "rejected": 0,
            "next": {"proceed": 2, "ask_again": 1, "refuse": 1, "ask_person": 1},
            "operations": {"refund": 5},
            "reasons": {"below_threshold": 1, "contradicted": 1, "unusable": 1, "repeat": 1}
        })
    );
    desk.curbi("log show log --count --subject A-4").stdout(
        "1 entry: 0 permitted, 1 held\nby next\n  1  refuse\nby operation\n  1  refund\nby reason\n  1  contradicted\n",
    );
}

#[test]
fn replay_needs_no_policy_and_finds_a_verdict_that_does_not_follow() {
    let desk = a_day();
    desk.write("policy.json", "");
    desk.curbi("log replay log").success().stdout("replayed 5 entries: 5 as logged, 0 different\n");

    let mut lines = desk.lines("log");
    lines[0] = lines[0].replace(r#""act_at":0.9"#, r#""act_at":0.8"#);
    lines[1] = lines[1].replace("0.92", "0.99");
    lines[3] = lines[3].replace(r#"false,"next":"refuse""#, r#"true,"next":"proceed""#);
    lines[4] = lines[4].replace(
        r#"false,"next":"ask_again""#,
        r#"true,"next_before":"ask_again","next":"proceed""#,
    );
    desk.write("log", rechained(&lines));
    let report = printed(&desk.curbi("log replay log --json").code(1));
    assert_eq!(members(report["differences"].as_array().unwrap(), "entry"), [1, 2, 4, 5]);
}

#[test]
fn replay_finds_what_the_ledger_would_not_have_allowed() {
    let desk = Desk::new();
    let unsure = case("B-1", 0.8, 0.01);
    desk.append(&[sure("A-1"), sure("A-1"), unsure.clone(), unsure, case("C-1", 0.97, 0.99)]);
    desk.curbi("log review log 3 approve --by dana").success();
    let lines = desk.lines("log");
    let repeat = r#"false,"next":"ask_person","next_before":"proceed","earlier_permit":1"#;
    let review = |of: &str| lines[5].replace(r#""entry":3"#, &format!(r#""entry":{of}"#));
    let forgeries = [
        (1, lines[1].replace(repeat, r#"true,"next":"proceed""#), "already permitted in entry 1"),
        (0, lines[0].replace(r#"true,"next":"proceed""#, repeat), "no earlier line bears out"),
        (6, review("4"), "permitted since, under entry 3"),
        (6, review("3"), "awaited none"),
        (5, review("5"), "awaited none"),
        (5, lines[5].replace("B-1", "B-2"), "of another action"),
    ];
    for (at, forged, what) in forgeries {
        let mut lines = lines.clone();
        lines.splice(at..lines.len().min(at + 1), [forged]);
        desk.write("forged", rechained(&lines));
        assert_has(&stdout(&desk.curbi("log replay forged").code(1)), what);
    }
}

fn under(desk: &Desk, change: impl FnOnce(&mut Value)) -> Value {
    let mut other = policy();
    change(&mut other);
    desk.write("other.json", other.to_string());
    printed(&desk.curbi("log replay log --policy other.json --json").code(1))
}

#[test]
fn another_policy_shows_what_would_change() {
    let desk = a_day();
    desk.curbi("log replay log --policy policy.json").success();

    let laxer = under(&desk, |policy| policy["decisions"]["eligible"]["act_at"] = 0.8.into());
    assert_eq!(
        (&laxer["now_held"]["count"], &laxer["now_permitted"]["count"]),
        (&0.into(), &1.into())
    );
    assert_eq!(
        laxer["now_permitted"]["by_reason"]["below_threshold"]["examples"][0]["subject"],
        "A-3"
    );

    under(&desk, |policy| {
        policy["decisions"]["eligible"]["act_at"] = 0.95.into();
        policy["decisions"]["eligible"]["below"] = "deny".into();
    });
    assert_eq!(
        stdout(&desk.curbi("log replay log --policy other.json")),
        "5 entries under this policy\n\
         unchanged: 3\n\
         permits that become holds: 1\n  below_threshold: 1\n    #2 refund for A-10: eligible: true at 0.92, needs 0.95: refuse\n\
         holds that become permits: 0\n\
         holds with another next step: 1\n  below_threshold: 1\n    #3 refund for A-3: eligible: true at 0.85, needs 0.95: refuse\n"
    );
}

#[test]
fn another_policys_age_limit_applies() {
    let report =
        under(&a_day(), |policy| policy["gate"]["refund"]["max_answer_age_seconds"] = 30.into());
    let example = &report["now_held"]["by_reason"]["unusable"]["examples"][0];
    assert_eq!(example["explanation"], "the answer is 60 seconds old, limit 30: ask again");
    assert_eq!([&report["now_held"]["count"], &example["entry"]], [1, 2]);
}

#[test]
fn a_policy_calibrated_after_the_entries_still_judges_them() {
    let desk = Desk::new();
    let long_ago = sure("A-1").to_string().replace(&NOW[..4], "2020");
    desk.append(&[serde_json::from_str(&long_ago).unwrap()]);
    let reasons = |measured_at: &str| {
        let report = under(&desk, |policy| {
            let eligible = &mut policy["decisions"]["eligible"];
            (eligible["act_at"], eligible["require_calibration"]) = (json!(1), json!(true));
            eligible["pin"] = json!([{"provider": "typesafe", "model": "jev-1.13.0"}]);
            eligible["calibration"] =
                json!({"dataset": "d", "accuracy_at_threshold": 1, "measured_at": measured_at});
        });
        report["now_held"]["by_reason"].as_object().unwrap().keys().cloned().collect::<Vec<_>>()
    };
    assert_eq!(reasons("2021-06-01"), ["below_threshold"]);
    assert_eq!(reasons("2019-06-01"), ["below_threshold", "calibration_stale"]);
}

#[test]
fn a_calibration_still_in_the_future_holds_every_entry() {
    let report = under(&a_day(), |policy| {
        let eligible = &mut policy["decisions"]["eligible"];
        eligible["require_calibration"] = json!(true);
        eligible["pin"] = json!([{"provider": "typesafe", "model": "jev-1.13.0"}]);
        eligible["calibration"] =
            json!({"dataset": "d", "accuracy_at_threshold": 1, "measured_at": "9000-01-01"});
    });
    assert_eq!(report["now_held"]["by_reason"]["calibration_stale"]["count"], 2);
}

#[test]
fn a_guard_that_is_dropped_lets_its_holds_through() {
    let report = under(&a_day(), |policy| {
        policy["decisions"].as_object_mut().unwrap().remove("fraud");
        policy["questions"].as_object_mut().unwrap().remove("fraud");
        policy["gate"]["refund"]["requires"] = json!(["eligible"]);
    });
    assert_eq!(report["now_permitted"]["by_reason"]["contradicted"]["examples"][0]["entry"], 4);
}

#[test]
fn entries_that_cannot_be_judged_are_counted_apart() {
    let desk = a_day();
    let report = under(&desk, |policy| {
        policy["decisions"]["in_stock"] = policy["decisions"]["eligible"].clone();
        policy["gate"]["refund"]["requires"] = json!(["eligible", "fraud", "in_stock"]);
    });
    assert_eq!(
        [&report["missing_answer"], &report["unusable"], &report["now_held"]["count"]],
        [5, 0, 0]
    );

    let renamed = serde_json::from_str(&policy().to_string().replace("refund", "repay")).unwrap();
    assert_eq!(under(&desk, |policy| *policy = renamed)["unknown_operation"], 5);
}

#[test]
fn what_a_log_cannot_show_gets_no_all_clear() {
    type Change = fn(&mut Value);
    let changes: [(Change, &str, u64); 4] = [
        (
            |policy| policy["gate"]["refund"]["max_answer_age_seconds"] = 99_999.into(),
            "unusable",
            1,
        ),
        (|policy| policy["gate"]["refund"]["subject_at"] = "/state/id".into(), "unchecked", 4),
        (|policy| policy["questions"]["fraud"] = json!({"type": "noul"}), "unchecked", 4),
        (|policy| policy["gate"]["refund"]["at_most"] = json!({"cents": 1}), "undisclosed", 5),
    ];
    let desk = a_day();
    for (change, kind, count) in changes {
        assert_eq!(under(&desk, change)[kind], count, "{kind}");
    }

    let desk = Desk::new();
    desk.change_policy(|policy| policy["questions"]["fraud"] = json!({"type": "noul"}));
    desk.append(&[sure("A-1")]);
    let reworded = json!({"type": "noul", "instructions": "Is it a newsletter?"});
    assert_eq!(under(&desk, |policy| policy["questions"]["fraud"] = reworded)["other_wording"], 1);
}

#[test]
fn a_limit_on_a_hidden_argument_is_judged_only_where_the_old_limit_tells() {
    let limited = |policy: &mut Value, cents: u64| {
        policy["gate"]["refund"]["at_most"] = json!({"cents": cents});
        policy["gate"]["refund"]["disclose"] = json!([]);
    };
    // Whether each of the limits 99, 100 and 101 leaves a claim as it was under 100.
    for (cents, is_known) in [(50, [false, true, true]), (150, [true, true, false])] {
        let desk = Desk::new();
        desk.change_policy(|policy| limited(policy, 100));
        desk.append(&[claim("A-1", cents)]);
        desk.assert_replays();
        for (limit, is_known) in (99..).zip(is_known) {
            desk.change_policy(|policy| limited(policy, limit));
            let report = printed(&desk.curbi("log replay log --policy policy.json --json"));
            let count = if is_known { "unchanged" } else { "undisclosed" };
            assert_eq!(report[count], 1, "{cents} under {limit}");
        }
    }
}

#[test]
fn replay_finds_a_second_review_of_a_hold_in_an_archive() {
    let desk = Desk::new();
    desk.append(&[case("A-1", 0.8, 0.01)]);
    desk.curbi("log rotate log archive").success();
    desk.curbi("log review log 1 reject --by dana").success();
    let mut lines = desk.lines("log");
    lines.push(lines[1].replace(r#""decision":"reject""#, r#""decision":"approve""#));
    desk.write("log", rechained(&lines));
    assert_has(&stdout(&desk.curbi("log replay log").code(1)), "entry 1 has a review already");
}

#[test]
fn another_policys_limits_and_once_per_apply() {
    let desk = Desk::new();
    desk.change_policy(|policy| policy["gate"]["refund"]["at_most"] = json!({"cents": 100}));
    desk.append(&[claim("A-1", 50), claim("A-1", 60), claim("A-2", 150), later(&claim("A-1", 50))]);
    desk.curbi("log replay log --policy policy.json").success();
    let changed = |member: &str, value: Value, direction: &str| {
        let report = under(&desk, |policy| {
            policy["gate"]["refund"]["at_most"] = json!({"cents": 100});
            policy["gate"]["refund"][member] = value;
        });
        assert_eq!(report["unchanged"], 3);
        let (reason, group) =
            report[direction]["by_reason"].as_object().unwrap().iter().next().unwrap();
        format!("{reason} {}", group["examples"][0]["entry"])
    };
    assert_eq!(changed("at_most", json!({"cents": 55}), "now_held"), "over_limit 2");
    assert_eq!(changed("at_most", json!({"cents": 150}), "now_permitted"), "over_limit 3");
    assert_eq!(changed("once_per", json!("subject"), "now_held"), "repeat 2");
    assert_eq!(changed("once_per", json!("answer"), "now_permitted"), "repeat 4");
}
