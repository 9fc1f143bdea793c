//! `calibrate` and `eval check` on a log.

use curbi_decisions::PolicyFile;
use curbi_decisions::calibrate::Samples;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use time::Duration;

use crate::core::NOW;
use crate::desk::{AT, Desk};
use crate::support::{Ran, assert_has, target};

#[track_caller]
fn calibrate(desk: &Desk, flags: &str, status: i32) -> Ran {
    desk.folder.run(
        &format!("calibrate log.jsonl --accuracy 0.9 --policy policy.json {AT} {flags}"),
        status,
    )
}

#[track_caller]
fn result(desk: &Desk, status: i32) -> Value {
    calibrate(desk, "--json", status).stdout.parse().unwrap()
}

#[test]
fn each_missing_step_is_named() {
    let mut desk = Desk::certified(&["main"], 0.9);
    desk.judge([0.9]);
    desk.label([(1, true)]);
    assert_has(&calibrate(&desk, "", 2).stderr, "run curbi log draw LOG --question q --size N");
    assert_has(&desk.folder.run("calibrate log.jsonl --accuracy 0.9", 2).stderr, "add --policy");
    desk.now += Duration::minutes(1);
    desk.judge([0.9]);
    desk.draw_all();
    assert_has(&calibrate(&desk, "", 2).stderr, "curbi log label stores it");
    desk.change(&json!({"questions": {"q": {"instructions": "Send a newsletter?"}}}));
    assert_has(&calibrate(&desk, "", 2).stderr, "in the policy's present wording");
}

#[test]
fn only_fresh_drawn_verdicts_count_and_renew_the_certificate() {
    let mut desk = Desk::certified(&["main"], 0.9);
    desk.now = NOW - Duration::days(31);
    desk.work(50, 0.6);
    desk.now = NOW - Duration::hours(2);
    let never_drawn = desk.judge([0.55; 50]);
    desk.label(never_drawn.map(|entry| (entry, true)));
    desk.now = NOW - Duration::hours(1);
    desk.judge([0.65; 20]);
    desk.work(50, 0.7);

    let found = result(&desk, 0);
    assert_eq!(
        json!([found["act_at"], found["cases"], found["unlabelled"]]),
        json!([0.7, 100, 20])
    );
    assert_eq!(
        calibrate(&desk, "--write --html page.html", 0).stderr,
        "policy.json: wrote act_at and calibration\n"
    );
    let decision = &desk.policy()["decisions"]["q"];
    assert_eq!(decision["calibration"]["measured_at"], "2027-01-02T08:30:00Z");
    assert_eq!(json!([decision["act_at"], decision["pin"][0]["echo"]]), json!([0.7, "main"]));
}

#[test]
fn each_pin_is_judged_on_its_own_answers() {
    let mut desk = Desk::certified(&["main", "spare"], 0.9);
    desk.work(50, 0.7);
    desk.model = ("spare", "spare");
    desk.work(2, 0.7);
    // The spare has too few answers to say anything, and keeps the result that it had.
    calibrate(&desk, "--write", 0);
    let calibration = &desk.policy()["decisions"]["q"]["calibration"];
    assert_eq!([&calibration["models"][0]["act_at"], &calibration["act_at"]], [0.7, 0.8]);
    assert_eq!(calibration["measured_at"], "2027-01-01T00:00:00Z");

    let (mut good, mut bad) = (desk.copy(), desk);
    good.work(50, 0.75);
    let found = result(&good, 0);
    assert_eq!(
        json!([found["models"][0]["model"], found["models"][1]["model"]]),
        json!(["spare", "main"])
    );
    calibrate(&good, "--write", 0);
    assert_eq!(
        good.policy()["decisions"]["q"]["calibration"]["measured_at"],
        "2027-01-02T07:30:00Z"
    );

    let wrong = bad.judge([0.99; 50]);
    bad.draw_all();
    bad.label(wrong.map(|entry| (entry, false)));
    assert_has(&calibrate(&bad, "--write", 1).stderr, "policy.json: not changed");
}

#[test]
fn the_version_that_answers_now_gets_no_credit_for_the_one_before() {
    let mut desk = Desk::certified(&["main"], 0.9);
    desk.work(50, 0.6);
    desk.change(&json!({"decisions": {"q": {"calibration": null}}}));
    desk.reload();
    desk.model = ("main", "main-2");
    desk.work(50, 0.9);
    assert_has(&calibrate(&desk, "--write", 0).stdout, "100 from an earlier version");
    let decision = &desk.policy()["decisions"]["q"];
    assert_eq!(json!([decision["act_at"], decision["pin"][0]["echo"]]), json!([0.9, "main-2"]));
}

#[test]
fn a_check_takes_every_answer_and_the_labels_of_the_drawn() {
    let mut desk = Desk::certified(&["main"], 0.9);
    let decision = json!({"name": "q", "type": "noul"});
    let mut contract =
        json!({"schema_version": "0.1", "decision": decision, "backend": {"provider": "mock"}});
    desk.folder.write("contract.json", contract.to_string());
    desk.judge([0.9, 0.6]);
    desk.judge_about([("A-1".into(), 0.9)]);
    desk.label([(1, false)]);
    let command = "eval check contract.json -d log.jsonl -f json";
    assert_has(&desk.folder.run(command, 0).stderr, "curbi log draw LOG --question q");

    desk.now += Duration::minutes(1);
    desk.work(2, 0.9);
    let check: Value =
        desk.folder.run(&format!("{command} --baseline log.jsonl"), 0).stdout.parse().unwrap();
    let metrics = &check["metrics"];
    assert_eq!([&metrics["counts"]["total"], &metrics["counts"]["with_outcome"]], [6, 4]);
    assert_eq!(
        [&metrics["outcomes"]["accuracy"], &metrics["routing"]["human_review_rate"]],
        [1.0, 1.0 / 6.0]
    );

    contract["decision"]["name"] = "other".into();
    assert_has(
        &desk.folder.write("contract.json", contract.to_string()).run(command, 2).stderr,
        "no answer to other",
    );
}

/// Whether a verdict gets a label, given whether it was drawn, its probability, and whether it is right.
type Labeller = fn(bool, f64, bool) -> bool;

/// Sure answers are right 97% of the time, and those under 0.8, which the gate holds, 40%. So a
/// threshold meets the target of 80% exactly if it is 0.75 or more.
fn misses_in_a_log(labels: Labeller) {
    const RUNS: usize = 40;
    let probabilities = [0.1, 0.6, 0.65, 0.7, 0.75, 0.85, 0.9, 0.95, 0.99];
    let traffic = |rounds| probabilities.repeat(rounds);
    let mut desk = Desk::certified(&["main"], 0.8);
    desk.judge(traffic(5));
    desk.now += Duration::minutes(1);
    let drawn = desk.judge(traffic(15));
    desk.draw_all();

    let (mut rng, mut certified, mut missed) = (StdRng::seed_from_u64(2027), 0, 0);
    let policy = PolicyFile::open(desk.folder.path("policy.json")).unwrap();
    for _ in 0..RUNS {
        let run = desk.copy();
        let truth = (1..).zip(traffic(20)).map(|(entry, p)| {
            (entry, p, rng.random_bool(if (0.5..0.8).contains(&p) { 0.4 } else { 0.97 }))
        });
        let given =
            truth.filter(|&(entry, p, is_right)| labels(drawn.contains(&entry), p, is_right));
        run.label(given.map(|(entry, p, is_right)| (entry, is_right == (p > 0.5))));
        let act_at = Samples::read_log(&run.history(), &policy, "q", NOW)
            .unwrap()
            .calibrate(target(0.8))
            .act_at();
        certified += usize::from(act_at.is_some());
        missed += usize::from(act_at.is_some_and(|act_at| act_at < 0.75));
    }
    assert!(certified > RUNS * 3 / 4 && missed <= RUNS / 20, "{certified} {missed}");
}

#[test]
fn the_guarantee_holds_when_every_hold_is_labelled_besides() {
    misses_in_a_log(|is_drawn, probability, _| is_drawn || probability < 0.8);
}

#[test]
fn the_guarantee_holds_when_complaints_are_labelled_besides() {
    misses_in_a_log(|is_drawn, probability, is_right| is_drawn || probability > 0.8 && !is_right);
}

#[test]
fn the_guarantee_holds_when_the_labeller_skips_the_hard_cases() {
    misses_in_a_log(|is_drawn, probability, is_right| is_drawn && (is_right || probability < 0.62));
}

#[test]
fn complaints_alone_certify_nothing() {
    let mut desk = Desk::certified(&["main"], 0.9);
    desk.judge([0.99; 200]);
    desk.draw_all();
    desk.label([(7, false)]);
    assert_has(&calibrate(&desk, "", 1).stdout, "Without a label: 199 cases, counted as wrong");
}

#[test]
fn replay_under_a_certificate_holds_a_version_that_it_did_not_measure() {
    let mut desk = Desk::certified(&["main"], 0.9);
    desk.folder.write("certified.json", desk.policy().to_string());
    desk.change(&json!({"decisions": {"q": {"calibration": null, "require_calibration": false}}}));
    desk.reload();
    let replay = "log replay log.jsonl --policy certified.json";
    desk.judge([0.99]);
    desk.folder.run(replay, 0);

    desk.model = ("main", "main-v2");
    desk.judge([0.99]);
    assert_has(&desk.folder.run(replay, 1).stdout, "main-v2 answered");
}
