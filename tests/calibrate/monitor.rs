//! The monitor: its test by simulation, and the way round from an alarm to a new certificate.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use curbi_decisions::Timestamp;
use curbi_decisions::calibrate::Target;
use curbi_decisions::monitor::{Detector, Monitor};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use time::Duration;

use crate::core::NOW;
use crate::desk::{AT, Desk};
use crate::support::{Ran, assert_has};

/// As the monitor has it for each of the two sequences of a decision with one operation.
fn detector() -> Detector {
    Detector::new(Target::new(0.95, 0.975).unwrap())
}

#[track_caller]
fn monitor(desk: &Desk, flags: &str, status: i32) -> Ran {
    desk.folder.run(&format!("monitor log.jsonl --policy policy.json {AT} {flags}"), status)
}

#[test]
fn the_evidence_is_the_mixture_written_plainly() {
    let answers: Vec<_> = (1..=60).map(|answer| answer % 7 != 0).collect();
    let since = |start: usize, odds: f64| {
        let q = odds * 0.05 / (0.95 + odds * 0.05);
        let ratio = |&is_right: &bool| if is_right { (1.0 - q) / 0.95 } else { q / 0.05 };
        let weight = 100.0 / ((start as f64 + 100.0) * (start as f64 + 101.0));
        weight * answers[start..].iter().map(ratio).product::<f64>() / 3.0
    };
    let plainly: f64 =
        (0..60).flat_map(|start| [2.0, 4.0, 8.0].map(|odds| since(start, odds))).sum();
    let mut detector = detector();
    for &is_right in &answers {
        detector.observe(is_right);
    }
    assert!((detector.evidence() / plainly - 1.0).abs() < 1e-12);
}

#[test]
fn a_promise_that_is_only_just_kept_seldom_raises_an_alarm() {
    const RUNS: usize = 400;
    let mut rng = StdRng::seed_from_u64(2027);
    let has_alarm = |_: &usize| {
        let (mut drawn, mut all) = (detector(), detector());
        for answer in 0..3000 {
            let is_right = rng.random_bool(0.95);
            all.observe(is_right);
            if answer % 3 == 0 {
                drawn.observe(is_right);
            }
        }
        drawn.has_alarm() || all.has_alarm()
    };
    let alarms = (0..RUNS).filter(has_alarm).count();
    assert!(alarms <= RUNS / 20, "{alarms}");
}

#[test]
fn a_change_is_noticed_soon_however_late_it_comes() {
    let mut rng = StdRng::seed_from_u64(2027);
    for (before, wrong, most) in [(0, 0.1, 260), (0, 0.2, 55), (500, 0.2, 105), (2000, 0.1, 690)] {
        let delay = |_| {
            let mut detector = detector();
            (0..before).for_each(|_| detector.observe(rng.random_bool(0.97)));
            (1..100_000)
                .find(|_| {
                    detector.observe(!rng.random_bool(wrong));
                    detector.has_alarm()
                })
                .unwrap()
        };
        let mut delays: Vec<u32> = (0..101).map(delay).collect();
        delays.sort_unstable();
        assert!(delays[50] <= most, "{before} {wrong}: {:?}", delays[50]);
    }
}

#[test]
fn an_alarm_stands_and_the_evidence_stays_a_number() {
    let mut detector = detector();
    (0..5000).for_each(|_| detector.observe(false));
    assert!(detector.evidence().is_finite());
    (0..9000).for_each(|_| detector.observe(true));
    assert!(detector.evidence() < 1.0 && detector.has_alarm());
}

#[test]
fn it_says_what_it_lacks() {
    let mut desk = Desk::certified(&["main"], 0.95);
    let text = monitor(&desk, "--withdraw --html page.html", 0).stdout;
    assert_has(&text, "No alarm, but no answer that was acted on has a label yet.");
    assert_has(&text, "Run curbi log draw LOG --question q");
    assert_has(&text, "Do the hosts run this policy?");
    assert_has(&monitor(&desk, "--html log.jsonl", 2).stderr, "would replace the input");
    desk.change(&json!({"decisions": {"q": {"calibration": null}}}));
    assert_has(&monitor(&desk, "", 2).stderr, "no promise to watch; run curbi calibrate --write");
}

#[test]
fn it_advises_only_what_is_left_to_do() {
    let mut desk = Desk::certified(&["main"], 0.95);
    let notes = |desk: &Desk| Monitor::read(&desk.history(), &desk.gate).unwrap().notes();
    desk.judge([0.99; 2]);
    desk.draw_all();
    desk.label([(1, true)]);
    assert!(matches!(&*notes(&desk), [owed] if owed.starts_with("q is owed 1 label;")));
    desk.label([(2, true)]);
    assert_eq!(notes(&desk), [""; 0]);
    assert_has(&monitor(&desk, "", 0).stdout, "No alarm after 2 labelled answers.");

    desk.folder.run("log rotate log.jsonl archive", 0);
    fs::remove_file(desk.folder.path("archive")).unwrap();
    assert_has(&notes(&desk).concat(), "The first 2 verdicts are in archives that were not found");
}

#[test]
fn the_plot_of_a_long_log_has_few_points_and_keeps_its_peak() {
    // Of the curve for all answers. The top of a page is at 0.
    let heights = |desk: &Desk| -> Vec<i32> {
        monitor(desk, "--html page.html", 0);
        let page = desk.folder.text("page.html");
        let page = roxmltree::Document::parse(page.trim_start_matches("<!DOCTYPE html>")).unwrap();
        let mut curves = page.descendants().filter(|it| it.attribute("stroke") == Some("#D97706"));
        let points = curves.find_map(|curve| curve.attribute("points")).unwrap();
        points.split_whitespace().map(|it| it.split_once(',').unwrap().1.parse().unwrap()).collect()
    };
    let mut desk = Desk::certified(&["main"], 0.95);
    desk.judge([0.99; 512]);
    desk.label([(2, false), (3, false)]);
    let short = heights(&desk);
    desk.judge([0.99; 588]);
    let long = heights(&desk);
    assert_eq!([short.len(), long.len()], [512, 1100 / 4]);
    assert_eq!(short.iter().min(), long.iter().min());
}

#[test]
fn only_answers_that_authorized_under_this_very_decision_count() {
    let mut desk = Desk::certified(&["main"], 0.95);
    let earlier = desk.judge([0.99; 20]);
    desk.change(&json!({"decisions": {"q": {"act_at": 0.9}}}));
    desk.reload();
    desk.now += Duration::minutes(1);
    let held = desk.judge([0.85; 20]);
    let refused = desk.judge([0.01; 20]);
    let acted = desk.judge([0.95; 30]);
    desk.judge_about(vec![(format!("A-{}", acted.start()), 0.95); 20]);
    desk.draw_all();
    let wrong = earlier.chain(held).chain(91..=110).map(|entry| (entry, false));
    desk.label(wrong.chain(refused.chain(acted.clone().take(24)).map(|entry| (entry, true))));
    desk.label([(*acted.start(), false)]);

    let found: Value = monitor(&desk, "--json", 0).stdout.parse().unwrap();
    let decision = &found["decisions"][0];
    let operation = &decision["operations"][0];
    assert_eq!(
        json!([found["alarm"], decision["act_at"], decision["labels_owed"]]),
        json!([false, 0.9, 6])
    );
    for sequence in ["drawn", "all"] {
        assert_eq!(
            ["answers", "labelled", "wrong"].map(|it| &operation[sequence][it]),
            [30, 24, 1]
        );
    }
    assert_has(&monitor(&desk, "", 0).stdout, "pay: 95.8% (79.8% to 99.3%) right");
}

#[test]
fn complaints_alone_raise_the_alarm_where_the_test_does() {
    let mut desk = Desk::certified(&["main"], 0.95);
    let entries = desk.judge([0.99; 1100]);
    let is_wrong = |entry: &u64| *entry > 1000 && entry.is_multiple_of(3);
    desk.label(entries.clone().filter(is_wrong).map(|entry| (entry, false)));

    let mut detector = detector();
    let expected = entries.into_iter().find(|entry| {
        detector.observe(!is_wrong(entry));
        detector.has_alarm()
    });
    let watched = Monitor::read(&desk.history(), &desk.gate).unwrap();
    assert!(watched.has_alarm() && watched.decisions()[0].alarm);
    let operation = &json!(watched)["decisions"][0]["operations"][0];
    let entries = ["drawn", "all"].map(|it| operation[it]["alarm_at"]["entry"].as_u64());
    assert_eq!(entries, [None, expected]);

    monitor(&desk, "--html page.html", 1);
    let page = desk.folder.text("page.html");
    roxmltree::Document::parse(page.trim_start_matches("<!DOCTYPE html>")).unwrap();
    for part in ["<dt>Threshold</dt><dd>0.8</dd>", "Evidence over time", "<polyline", "alarm at 40"]
    {
        assert_has(&page, part);
    }
}

#[test]
fn a_drift_is_caught_and_withdrawn_under_a_running_stream_until_it_is_renewed() {
    let mut desk = Desk::certified(&["main"], 0.95);
    let mut stream = Command::new(env!("CARGO_BIN_EXE_curbi"));
    stream.args("check --stream --policy policy.json --log log.jsonl".split(' '));
    stream.current_dir(desk.folder.path("")).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut stream = stream.spawn().unwrap();
    let (mut input, mut output) =
        (stream.stdin.take().unwrap(), BufReader::new(stream.stdout.take().unwrap()).lines());
    let mut next = |desk: &Desk, subject: &str| {
        let ([request, response], now) =
            (desk.call(subject, 0.99), Timestamp::from(desk.now).to_string());
        let exchange = json!({"provider": "compatible:ours", "request": request, "response": response, "received_at": now});
        writeln!(
            input,
            "{}",
            json!({"operation": "pay", "subject": subject, "now": now, "exchanges": [exchange]})
        )
        .unwrap();
        output.next().unwrap().unwrap().parse::<Value>().unwrap()["next"].take()
    };

    // Whichever are drawn, half or more are wrong.
    desk.judge([0.9; 60]);
    let sheet = desk.folder.run("log draw log.jsonl --question q --size 40", 0).stdout;
    let labelled = sheet
        .lines()
        .zip(["", "false", "true"].into_iter().chain(["false", "true"].into_iter().cycle()));
    desk.folder.write(
        "sheet.csv",
        labelled.flat_map(|(row, label)| [row, label, "\n"]).collect::<String>(),
    );
    desk.folder.run("log label log.jsonl sheet.csv", 0);
    let text = monitor(&desk, "", 1).stdout;
    assert_has(&text, "Alarm: the answers that authorize pay by q (95%)");
    assert_has(&text, "q still acts");
    assert_eq!(next(&desk, "B-1"), "proceed");
    for _ in 0..2 {
        assert_has(&monitor(&desk, "--withdraw", 1).stdout, "q is withdrawn");
    }
    assert_eq!(desk.folder.text("log.jsonl").matches(r#""kind":"withdrawal""#).count(), 1);
    assert_eq!(next(&desk, "B-2"), "ask_person");

    let calibrate = "calibrate log.jsonl --accuracy 0.95 --policy policy.json --write --now 2027-01-03T00:00:00Z";
    assert_has(&desk.folder.run(calibrate, 1).stdout, "from before the decision was withdrawn");
    desk.skip(2);
    desk.now = NOW + Duration::hours(1);
    desk.work(90, 0.95);
    assert_has(
        &desk.folder.run(calibrate, 0).stdout,
        "40 from an earlier version or before the withdrawal",
    );
    desk.reload();
    desk.judge([0.95]);
    let found: Value = monitor(&desk, "--json", 0).stdout.parse().unwrap();
    assert_eq!(found["decisions"][0]["withdrawn"], false);
    assert_has(desk.folder.text("log.jsonl").lines().last().unwrap(), r#""permitted":true"#);
    drop(input);
    stream.wait().unwrap();
}
