//! A person's review of a hold, in each store.

use std::thread;

use assert_cmd::assert::Assert;
use curbi_decisions::log::{Entry, Log, LogError, Refusal, Reviewer};
use curbi_decisions::stream::Line;
use curbi_decisions::{Action, Gate, Judge, Next, SimpleAction, Verdict};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::{
    Desk, NOW, STREAM, Stream, assert_has, case, claim, from_lines, in_each_store, later, members,
    stderr, stdout, sure,
};

in_each_store!(
    an_approval_is_the_one_permit,
    only_an_open_hold_for_a_person_is_reviewed,
    an_approval_is_for_the_arguments_that_were_held,
    of_two_holds_for_one_refund_only_one_is_approved,
    a_permit_or_a_refusal_since_stops_an_approval,
    a_repeat_can_be_approved_by_someone_who_was_told,
    a_rejection_leaves_the_same_thing_to_a_person,
    racing_reviewers_approve_once,
    every_pending_hold_is_listed_in_order,
    a_host_gets_a_permit_for_its_own_type,
    a_task_awaits_its_review,
    a_random_history_follows_a_plain_model,
);

fn unsure(subject: &str) -> Value {
    case(subject, 0.8, 0.01)
}

fn review(desk: &Desk, rest: &str) -> Assert {
    desk.curbi(&format!("log review LOG {rest} --by dana"))
}

#[track_caller]
fn assert_refused(desk: &Desk, rest: &str, why: &str) {
    let before = desk.head();
    assert_has(&stdout(&review(desk, rest).code(1)), why);
    assert_eq!(desk.head(), before);
}

fn an_approval_is_the_one_permit(desk: &Desk) {
    desk.change_policy(|policy| policy["gate"]["refund"]["at_most"] = json!({"cents": 50_000}));
    let mut large = claim("A-1", 90_000);
    large["arguments"]["memo"] = "a customer's words".into();
    desk.write("arguments.json", large["arguments"].to_string());
    // It runs on throughout, and must learn of the approval.
    let mut writer = Stream::start(desk.command(STREAM));
    assert_eq!(writer.ask(large.clone())["entry"], 1);

    let listed = from_lines(&stdout(&desk.curbi("log pending LOG --json").success()));
    let told = ["entry", "subject", "arguments", "reasons"].map(|key| listed[0][key].clone());
    assert_eq!(told, [json!(1), json!("A-1"), json!({"cents": 90_000}), json!(["over_limit"])]);

    let approve = "1 approve --arguments arguments.json --note checked";
    review(desk, approve).success().stdout("APPROVED refund for A-1 (entry 1) by dana\n");
    assert_eq!(desk.pending(), [0; 0]);
    assert_refused(desk, approve, "has a review already");
    assert_refused(desk, "1 reject", "has a review already");
    assert_has(writer.ask(large)["explanation"].as_str().unwrap(), "already permitted in entry 1");

    let story = stdout(&desk.curbi("log show LOG --subject A-1").success());
    let lines: Vec<_> = story.lines().collect();
    assert_has(lines[0], r#"HELD (ask_person) refund for A-1 {"cents":90000}"#);
    assert_has(lines[0], "cents is outside its limit");
    assert!(lines[1].starts_with("#1 20") && lines.len() == 3);
    assert_has(lines[1], r#"APPROVED refund for A-1 {"cents":90000} by dana: checked"#);
    assert_eq!(members(&desk.entries("LOG --outcome permitted"), "by"), ["dana"]);
    assert!(!stdout(&desk.curbi("log show LOG --json")).contains("customer"));
    desk.curbi("log replay LOG")
        .success()
        .stdout("replayed 2 entries and 1 review: 3 as logged, 0 different\n");
}

fn only_an_open_hold_for_a_person_is_reviewed(desk: &Desk) {
    let mut outage = sure("A-3");
    outage["exchanges"][0]["response"] = "".into();
    desk.append(&[sure("A-1"), case("A-2", 0.97, 0.99), outage, unsure("A-4")]);
    for decision in ["approve", "reject"] {
        for entry in 1..=3 {
            assert_refused(desk, &format!("{entry} {decision}"), "is no ask_person hold");
        }
        for entry in [0, 5, u64::MAX] {
            assert_refused(desk, &format!("{entry} {decision}"), "the log has 4");
        }
    }
    assert_has(&stderr(&desk.curbi("log review LOG 4 approve --by=").code(2)), "reviewer's name");
    assert_has(
        &stderr(&review(desk, "4 approve --label eligible=ture").code(2)),
        "none of eligible's options",
    );
    assert_eq!(desk.pending(), [4]);
}

fn an_approval_is_for_the_arguments_that_were_held(desk: &Desk) {
    let mut hold = unsure("A-1");
    hold["arguments"] = json!({"cents": 2500, "to": "x"});
    desk.append(&[hold]);
    assert_refused(desk, "1 approve", "the same arguments");
    for other in
        [r#"{"cents":2501,"to":"x"}"#, r#"{"cents":2500}"#, r#"{"cents":2500,"to":"x","and":1}"#]
    {
        desk.write("arguments.json", other);
        assert_refused(desk, "1 approve --arguments arguments.json", "the same arguments");
    }
    desk.write("arguments.json", "\u{feff}{\"to\": \"x\",\r\n \"cents\": 25e2}");
    review(desk, "1 approve --arguments arguments.json").success();
}

fn of_two_holds_for_one_refund_only_one_is_approved(desk: &Desk) {
    desk.append(&[unsure("A-1"), unsure("A-1"), unsure("A-2"), unsure("A-2")]);
    review(desk, "1 approve").success();
    assert_refused(desk, "2 approve", "permitted since, under entry 1");
    review(desk, "4 approve").success();
    assert_refused(desk, "3 approve", "permitted since, under entry 4");
    review(desk, "2 reject").success();
    assert_eq!(desk.pending(), [3]);
    desk.assert_replays();
}

fn a_permit_or_a_refusal_since_stops_an_approval(desk: &Desk) {
    let fraud = |subject| case(subject, 0.97, 0.99);
    desk.append(&[
        unsure("A-1"),
        sure("A-1"),
        unsure("A-2"),
        fraud("A-2"),
        fraud("A-3"),
        unsure("A-3"),
    ]);
    assert_refused(desk, "1 approve", "permitted since, under entry 2");
    assert_refused(desk, "3 approve", "refused since, in entry 4");
    review(desk, "6 approve").success();
    desk.assert_replays();
}

fn a_repeat_can_be_approved_by_someone_who_was_told(desk: &Desk) {
    desk.append(&[sure("A-1"), sure("A-1"), sure("A-1")]);
    assert_has(&stdout(&desk.curbi("log pending LOG")), "already permitted in entry 1");
    review(desk, "3 approve").success();
    assert_refused(desk, "2 approve", "permitted since, under entry 3");
    assert_has(desk.append(&[sure("A-1")])[0]["explanation"].as_str().unwrap(), "in entry 3");
    review(desk, "4 approve").success();
    desk.assert_replays();
}

fn a_rejection_leaves_the_same_thing_to_a_person(desk: &Desk) {
    desk.append(&[unsure("A-1"), unsure("A-1")]);
    review(desk, "2 reject").success().stdout("REJECTED refund for A-1 (entry 2) by dana\n");
    assert_refused(desk, "1 approve", "rejected the same thing since, under entry 2");

    let replies = desk.append(&[later(&sure("A-1")), sure("A-2")]);
    assert_eq!(members(&replies, "next"), ["ask_person", "proceed"]);
    assert_has(replies[0]["explanation"].as_str().unwrap(), "rejected by a person in entry 2");
    review(desk, "3 approve").success();
    desk.assert_replays();
}

fn racing_reviewers_approve_once(desk: &Desk) {
    desk.append(&[unsure("A-1"), unsure("A-1")]);
    let mut statuses = thread::scope(|scope| {
        let approve = |entry| scope.spawn(move || review(desk, &format!("{entry} approve")));
        [1, 2, 1, 2, 1, 2].map(approve).map(|run| run.join().unwrap().get_output().status.code())
    });
    statuses.sort_unstable();
    assert_eq!(statuses, [0, 1, 1, 1, 1, 1].map(Some));
}

fn every_pending_hold_is_listed_in_order(desk: &Desk) {
    let holds: Vec<_> = (0..520).map(|n| unsure(&n.to_string())).collect();
    desk.append(&holds[..515]);
    desk.append(&holds[515..]);
    let reviewed = [1, 256, 257, 516, 520];
    let log = Log::open(desk.location()).unwrap();
    for entry in reviewed {
        log.reject(entry, &Reviewer::new("dana")).unwrap();
    }
    assert_eq!(
        desk.pending(),
        (1..=520).filter(|entry| !reviewed.contains(entry)).collect::<Vec<_>>()
    );
}

#[derive(Debug, PartialEq, serde::Serialize)]
struct Refund {
    #[serde(skip)]
    order: &'static str,
    cents: u64,
}

impl Action for Refund {
    fn operation(&self) -> &'static str {
        "refund"
    }

    fn subject(&self) -> &str {
        self.order
    }
}

fn a_host_gets_a_permit_for_its_own_type(desk: &Desk) {
    let mut hold = unsure("A-1");
    hold["arguments"] = json!({"cents": 5});
    let receipts = desk.append(&[hold])[0]["decisions"].clone();
    let (log, dana) = (Log::open(desk.location()).unwrap(), Reviewer::new("dana"));

    let five = json!({"cents": 5});
    let others = [("repay", "A-1", "operation"), ("refund", "A-2", "subject")];
    for (operation, subject, differs) in others {
        let other = SimpleAction::new(operation, subject).with_arguments(&five);
        let error = log.approve(1, other, &dana).unwrap_err();
        assert!(
            matches!(error, LogError::Refused(Refusal::OtherAction { part, .. }) if part == differs)
        );
    }

    let permit = log.approve(1, Refund { order: "A-1", cents: 5 }, &dana).unwrap();
    assert_eq!(permit.to_string(), "eligible: true at 0.8, needs 0.9; approved by dana: proceed");
    assert_eq!((permit.ruling().next(), permit.ruling().entry()), (Next::Proceed, Some(1)));
    assert_eq!(
        permit.receipts().next().unwrap().digest().to_string(),
        receipts[0]["receipt"]["receipt_digest"]
    );
    let Judge::Person { name, at, .. } = permit.ruling().resolution().unwrap().judge() else {
        panic!()
    };
    assert_eq!((name.as_str(), (permit.fresh_until() - *at).whole_seconds()), ("dana", 300));
    assert_eq!(permit.action(), &Refund { order: "A-1", cents: 5 });
    assert!(matches!(log.submit(Verdict::Permitted(permit)).wait(), Err(LogError::Logged(1))));
}

fn a_task_awaits_its_review(desk: &Desk) {
    desk.append(&[unsure("A-1"), unsure("A-2"), unsure("A-3")]);
    let (log, dana) =
        (Log::open(desk.location()).unwrap(), Reviewer::new("dana").with_note("seen"));
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let approval =
            tokio::spawn(log.approve_async(1, SimpleAction::new("refund", "A-1"), &dana));
        let rejection = tokio::spawn(log.reject_async(2, &dana));
        assert_eq!(approval.await.unwrap().unwrap().action().subject(), "A-1");
        assert_eq!(rejection.await.unwrap().unwrap().note.as_deref(), Some("seen"));
        let pending = tokio::spawn(log.pending_async(0, 10)).await.unwrap().unwrap();
        assert!(pending.iter().map(Entry::subject).eq(["A-3"]));
    });
}

/// What happened to an action, in a model of the ledger that keeps a list and searches it.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Permitted,
    Refused,
    Rejected,
    /// With its number.
    Held(u64),
}

fn a_random_history_follows_a_plain_model(desk: &Desk) {
    let scopes = ["subject", "action", "answer"];
    let gates = scopes.map(|once_per| {
        desk.change_policy(|policy| policy["gate"]["refund"]["once_per"] = once_per.into());
        Gate::from_json(desk.read("policy.json")).unwrap()
    });
    let logs = [(); 2].map(|()| Log::open(desk.location()).unwrap());
    let (mut random, dana) = (StdRng::seed_from_u64(2027), Reviewer::new("dana"));
    // An action is its subject, its amount and its answer, and a scope compares the first few of those.
    let mut history: Vec<([u64; 3], usize, Fate)> = Vec::new();
    let mut outcomes = std::collections::BTreeSet::new();
    for step in 0..400 {
        let log = &logs[random.random_range(0..2)];
        let holds = history.iter().enumerate().filter(|(_, it)| matches!(it.2, Fate::Held(_)));
        let hold = holds.map(|(at, it)| (at, *it)).nth_back(random.random_range(0..3));
        if let Some((at, (action, scope, Fate::Held(entry)))) =
            hold.filter(|_| random.random_bool(0.3))
        {
            let mut since = history[at..].iter().filter(|it| it.0[..=scope] == action[..=scope]);
            let is_clear = since.all(|it| matches!(it.2, Fate::Held(_)));
            let refund = SimpleAction::new("refund", action[0].to_string())
                .with_arguments(&json!({"cents": action[1]}));
            let is_approved = log.approve(entry, refund, &dana).is_ok();
            assert_eq!(is_approved, is_clear, "step {step}");
            if !is_approved {
                log.reject(entry, &dana).unwrap();
            }
            outcomes.insert(if is_approved { "approved" } else { "rejected" });
            history.remove(at);
            history.push((
                action,
                scope,
                if is_approved { Fate::Permitted } else { Fate::Rejected },
            ));
            continue;
        }
        let action = [
            step / 12 + random.random_range(0..2),
            random.random_range(100..102),
            random.random_range(0..4),
        ];
        let scope = random.random_range(0..3);
        let (eligible, fraud) = [(0.97, 0.01), (0.98, 0.01), (0.8, 0.01), (0.97, 0.99)]
            [usize::try_from(action[2]).unwrap()];
        let mut line = case(&action[0].to_string(), eligible, fraud);
        line["arguments"] = json!({"cents": action[1]});
        let now = NOW.parse::<curbi_decisions::Timestamp>().unwrap().instant();
        let judged =
            Line::parse(line.to_string().as_bytes()).authorize(&gates[scope], now).unwrap();
        let ruling = log.submit(judged).wait().unwrap().ruling().clone();

        let mut same = history.iter().filter(|it| it.0[..=scope] == action[..=scope]);
        let is_barred = same.any(|it| matches!(it.2, Fate::Permitted | Fate::Rejected));
        let (next, fate) = match action[2] {
            3 => (Next::Refuse, Fate::Refused),
            0 | 1 if !is_barred => (Next::Proceed, Fate::Permitted),
            _ => (Next::AskPerson, Fate::Held(ruling.entry().unwrap())),
        };
        assert_eq!(ruling.next(), next, "step {step}");
        outcomes.insert(next.as_str());
        history.push((action, scope, fate));
    }
    let open = history
        .iter()
        .filter_map(|it| if let Fate::Held(entry) = it.2 { Some(entry) } else { None });
    assert_eq!((desk.pending(), outcomes.len()), (open.collect(), 5));
    desk.assert_replays();
}
