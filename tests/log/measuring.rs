//! Calibrating from a log and watching it, in each store.

use std::ops::RangeInclusive;

use serde_json::json;

use crate::support::{
    Desk, NOW, assert_has, case, feed, in_each_store, printed, stdout, sure, to_lines,
};

in_each_store!(a_log_certifies_a_decision_and_sees_it_break_its_promise,);

const MONITOR: &str = "monitor LOG --policy policy.json";

/// Logs these entries with this probability of `eligible`, draws them all, and gives each this label.
fn labelled(desk: &Desk, entries: RangeInclusive<u64>, eligible: f64, label: bool) {
    let cases = entries.clone().map(|entry| case(&format!("A-{entry}"), eligible, 0.01));
    desk.append(&cases.collect::<Vec<_>>());
    desk.curbi("log draw LOG --question eligible --size 999").success();
    let row = |entry| json!({"entry": entry, "question": "eligible", "label": label});
    feed(desk.command("log label LOG -"), to_lines(&entries.map(row).collect::<Vec<_>>()))
        .success();
}

/// Entries 1 to 60 certify `eligible`, and 61 to 80 break its promise.
fn certify_and_break(desk: &Desk) {
    let pin = json!([{"provider": "typesafe", "model": "jev-1.13.0"}]);
    desk.change_policy(|policy| policy["decisions"]["eligible"]["pin"] = pin);
    labelled(desk, 1..=45, 0.97, true);
    labelled(desk, 46..=60, 0.1, false);
    let flags = "--policy policy.json --question eligible --accuracy 0.9 --write";
    desk.curbi(&format!("calibrate LOG {flags} --now {NOW}")).success();
    desk.curbi(MONITOR).success();
    labelled(desk, 61..=80, 0.97, false);
}

fn a_log_certifies_a_decision_and_sees_it_break_its_promise(desk: &Desk) {
    certify_and_break(desk);
    let policy: serde_json::Value = desk.read("policy.json").parse().unwrap();
    let decision = &policy["decisions"]["eligible"];
    assert_eq!(json!([decision["act_at"], decision["calibration"]["cases"]]), json!([0.97, 60]));

    let found = printed(&desk.curbi(&format!("{MONITOR} --withdraw --json")).code(1));
    let drawn = &found["decisions"][0]["operations"][0]["drawn"];
    assert_eq!(json!([drawn["wrong"], drawn["alarm_at"]["entry"]]), json!([20, 66]));
    assert_eq!(desk.append(&[sure("B-1")])[0]["next"], "ask_person");
    desk.assert_replays();
}

#[test]
fn a_withdrawal_that_the_ledger_has_forgotten_is_made_again() {
    let desk = Desk::new();
    certify_and_break(&desk);
    let monitor = |flags| stdout(&desk.curbi(&format!("{MONITOR}{flags}")).code(1));
    monitor(" --withdraw");
    desk.curbi("log rotate log archive").success();
    desk.curbi("log index log --without-archives").success();
    assert_eq!(desk.append(&[sure("B-1")])[0]["next"], "proceed");

    // The monitor still finds the archive, and the withdrawal in it.
    assert_has(&monitor(""), "eligible still acts");
    monitor(" --withdraw");
    assert_has(&monitor(""), "eligible is withdrawn");
    assert_eq!(desk.append(&[sure("B-2")])[0]["next"], "ask_person");
}
