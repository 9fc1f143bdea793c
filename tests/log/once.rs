//! One permit for an action, in each store.

use std::collections::BTreeMap;
use std::thread;

use curbi_decisions::log::Log;
use curbi_decisions::{Gate, Request, SimpleAction};
use serde_json::{Value, json};

use crate::support::{
    Desk, STREAM, Stream, assert_has, case, claim, in_each_store, later, many, members, stdout,
    sure,
};

in_each_store!(
    the_same_action_is_permitted_once,
    arguments_are_the_same_by_value,
    the_subject_among_the_arguments_makes_no_other_action,
    once_per_subject_stops_a_claim_in_parts,
    once_per_answer_needs_a_new_answer,
    a_permit_counts_under_what_its_operation_includes,
    a_permit_still_counts_after_once_per_has_changed,
    holds_do_not_count_but_name_an_earlier_permit,
    subjects_are_told_apart_whatever_they_hold,
    racing_processes_permit_each_action_once,
    deciding_logs_its_verdict,
);

/// Which of the cases are permitted, each judged by a process of its own and then all in one batch.
fn permitted(desk: &Desk, cases: &[Value]) -> Vec<Value> {
    let alone: Vec<_> =
        cases.iter().flat_map(|case| desk.append(std::slice::from_ref(case))).collect();
    let renamed = |case: &Value| {
        let mut case = case.clone();
        case["subject"] = format!("{}'", case["subject"].as_str().unwrap()).into();
        case
    };
    let together = desk.append(&cases.iter().map(renamed).collect::<Vec<_>>());
    assert_eq!(members(&alone, "permitted"), members(&together, "permitted"));
    desk.assert_replays();
    members(&alone, "permitted")
}

fn the_same_action_is_permitted_once(desk: &Desk) {
    let refund = claim("A-1", 2499);
    let cases =
        [refund.clone(), refund.clone(), later(&refund), claim("A-1", 2500), claim("A-2", 2499)];
    assert_eq!(permitted(desk, &cases), [true, false, false, true, true]);

    let repeat = &desk.append(&[refund])[0];
    assert_eq!((&repeat["next"], &repeat["entry"]), (&"ask_person".into(), &11.into()));
    assert_has(
        repeat["explanation"].as_str().unwrap(),
        "; already permitted in entry 1: ask a person",
    );
    assert_eq!(members(&desk.entries("LOG --reason repeat"), "earlier_permit"), [1, 1, 6, 6, 1]);

    let one = desk.one(&sure("B-1")) + " --log LOG";
    assert_has(&stdout(&desk.curbi(&one).success()), "logged as entry 12");
    assert_has(&stdout(&desk.curbi(&one).code(1)), "already permitted in entry 12");
}

fn arguments_are_the_same_by_value(desk: &Desk) {
    let spellings = [
        r#"{"cents":2500,"to":"x"}"#,
        r#"{"to":"x","cents":2.5e3,"memo":null}"#,
        r#"{"cents":"2500","to":"x"}"#,
        r#"{"cents":9007199254740992}"#,
        r#"{"cents":9007199254740993}"#,
    ];
    let mut writer = Stream::start(desk.command(STREAM));
    let permitted = spellings.map(|arguments| {
        let line =
            sure("A-1").to_string().replacen('{', &format!(r#"{{"arguments":{arguments},"#), 1);
        writer.send_text(&(line + "\n"));
        writer.reply()["permitted"].clone()
    });
    assert_eq!(permitted, [true, false, true, true, true]);
}

fn the_subject_among_the_arguments_makes_no_other_action(desk: &Desk) {
    let named = |name: &str| {
        let mut case = claim("A-1", 5);
        case["arguments"][name] = "A-1".into();
        case
    };
    let replies = desk.append(&[named("order_id"), named("order"), claim("A-1", 5)]);
    assert_eq!(members(&replies, "permitted"), [true, false, false]);

    let approve = |case: Value| {
        desk.write("arguments.json", case["arguments"].to_string());
        desk.curbi("log review LOG 2 approve --by dana --arguments arguments.json")
    };
    approve(named("order_id")).code(1);
    approve(named("order")).success();
    desk.assert_replays();
}

fn once_per_subject_stops_a_claim_in_parts(desk: &Desk) {
    desk.change_policy(|policy| policy["gate"]["refund"]["once_per"] = "subject".into());
    let cases = [claim("A-1", 45_000), claim("A-1", 44_999), claim("A-10", 45_000)];
    assert_eq!(permitted(desk, &cases), [true, false, true]);
}

fn once_per_answer_needs_a_new_answer(desk: &Desk) {
    desk.change_policy(|policy| policy["gate"]["refund"]["once_per"] = "answer".into());
    let refund = claim("A-1", 1);
    let (mut respelled, mut padded) = (refund.clone(), refund.clone());
    respelled["exchanges"][0]["received_at"] = "2027-01-02T10:30:00.000+01:00".into();
    padded["exchanges"].as_array_mut().unwrap().push(json!({
        "provider": "typesafe", "received_at": refund["now"],
        "request": {"model": "m", "questions": {"other": {"type": "noul"}}},
        "response": {"answers": {"other": {"type": "noul", "noul": 0.5}}}
    }));
    let cases =
        [refund.clone(), refund.clone(), respelled, padded, later(&refund), claim("A-1", 2)];
    assert_eq!(permitted(desk, &cases), [true, false, false, false, true, true]);
}

fn a_permit_counts_under_what_its_operation_includes(desk: &Desk) {
    desk.change_policy(|policy| {
        policy["decisions"]["fraud"]["operations"] = json!({"false": "refund.large"});
        policy["gate"] = json!({
            "refund": {"requires": ["eligible"], "subject_at": "unchecked", "once_per": "subject"},
            "refund.large": {"requires": ["fraud"], "includes": ["refund"]}
        });
    });
    let large = |subject| {
        let mut case = claim(subject, 90_000);
        case["operation"] = "refund.large".into();
        case
    };
    let cases = [large("A-1"), claim("A-1", 5), claim("A-2", 5), large("A-2")];
    assert_eq!(permitted(desk, &cases), [true, false, true, false]);
}

fn a_permit_still_counts_after_once_per_has_changed(desk: &Desk) {
    let scopes = ["action", "subject", "answer"];
    let under = |once_per: &str| {
        desk.change_policy(|policy| policy["gate"]["refund"]["once_per"] = once_per.into());
        let cases = scopes.map(|first| claim(first, 1));
        members(&desk.append(&cases), "permitted")
    };
    for first in scopes {
        desk.change_policy(|policy| policy["gate"]["refund"]["once_per"] = first.into());
        assert_eq!(desk.append(&[claim(first, 1)])[0]["permitted"], true);
    }
    assert_eq!(scopes.map(under), [[false; 3]; 3]);
}

fn holds_do_not_count_but_name_an_earlier_permit(desk: &Desk) {
    let mut outage = sure("A-1");
    outage["exchanges"][0]["response"] = "<html>502</html>".into();
    let holds = [case("A-1", 0.8, 0.01), case("A-1", 0.97, 0.99), outage];
    let replies = desk.append(&[&holds[..], &[sure("A-1")], &holds].concat());
    let nexts = ["ask_person", "refuse", "ask_again"];
    assert_eq!(members(&replies, "next"), [&nexts[..], &["proceed"], &nexts].concat());
    let names_it = |reply: &Value| reply["explanation"].as_str().unwrap().contains("in entry 4");
    assert!(replies.iter().map(names_it).eq([false, false, false, false, true, true, true]));
    desk.assert_replays();
}

fn subjects_are_told_apart_whatever_they_hold(desk: &Desk) {
    let long = "x".repeat(5000);
    let subjects =
        ["a", "A", "a\0", "a\0b", "a ", "é", "e\u{301}", &format!("{long}1"), &format!("{long}2")];
    let cases = subjects.map(sure);
    assert_eq!(members(&desk.append(&cases), "permitted"), [true; 9]);
    assert_eq!(members(&desk.append(&cases), "permitted"), [false; 9]);
}

fn racing_processes_permit_each_action_once(desk: &Desk) {
    let cases = many("A", 300);
    let replies = thread::scope(|scope| {
        let racers = [1, 7, 40, 150].map(|batch| {
            let (writer, cases) = (Stream::start(desk.command(STREAM)), &cases);
            scope.spawn(move || writer.ask_all(cases, batch))
        });
        racers.map(|racer| racer.join().unwrap()).concat()
    });
    let mut permits = BTreeMap::new();
    for reply in replies.iter().filter(|reply| reply["permitted"] == true) {
        assert_eq!(permits.insert(reply["subject"].to_string(), &reply["entry"]), None);
    }
    assert_eq!((permits.len(), desk.verified("LOG")), (300, 1200));

    let entries = desk.entries("LOG");
    for reply in &replies {
        let entry = &entries[usize::try_from(reply["entry"].as_u64().unwrap()).unwrap() - 1];
        assert_eq!((&entry["subject"], &entry["next"]), (&reply["subject"], &reply["next"]));
    }
    desk.assert_replays();
}

fn deciding_logs_its_verdict(desk: &Desk) {
    let read =
        |name| std::fs::read(format!("{}/examples/refund/{name}.json", env!("CARGO_MANIFEST_DIR")));
    let (gate, log) =
        (Gate::from_json(read("policy").unwrap()).unwrap(), Log::open(desk.location()).unwrap());
    let refund = SimpleAction::new("billing.refund", "A-1").with_arguments(&json!({"cents": 5}));
    let (state, now) =
        (json!({"message": "Cracked."}), time::macros::datetime!(2026-11-07 04:00 UTC));

    let first = log.decide(&gate, refund.clone(), &state, now, |_| read("sure")).unwrap();
    assert!(first.is_permitted());
    let second =
        log.decide_async(&gate, refund, &state, now, move |_: Request| async move { read("sure") });
    drop((log, gate));
    let second =
        tokio::runtime::Runtime::new().unwrap().block_on(async { tokio::spawn(second).await });
    let ruling = second.unwrap().unwrap().ruling().clone();
    assert_eq!((ruling.entry(), ruling.earlier_permit()), (Some(2), Some(1)));
}
