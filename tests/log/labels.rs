//! Drawing, labelling and withdrawing, in each store.

use std::collections::{BTreeSet, HashSet};
use std::num::NonZeroUsize;
use std::thread;

use curbi_decisions::Gate;
use curbi_decisions::log::{DrawOptions, History, Label, Log, LogError};
use serde_json::{Value, json};
use time::macros::datetime;

use crate::support::{
    Desk, NOW, STREAM, Stream, assert_has, case, claim, feed, in_each_store, later, many, members,
    stderr, stdout, sure,
};

in_each_store!(
    a_draw_takes_each_actions_first_usable_answer_once,
    a_draw_starts_after_the_previous_one_unless_told,
    racing_draws_share_no_verdict,
    a_sheet_goes_round_whatever_its_subjects_are,
    a_sheet_is_read_as_people_save_it,
    a_wrong_row_is_named_and_nothing_is_stored,
    a_later_label_replaces_an_earlier_one,
    a_withdrawal_holds_permits_until_a_later_calibration,
);

const HEADER: &str = "entry,question,subject,now,label\n";

fn draw(desk: &Desk, rest: &str) -> Vec<u64> {
    let sheet = stdout(&desk.curbi(&format!("log draw LOG --question fraud {rest}")).success());
    let rows = sheet.strip_prefix(HEADER).unwrap().lines();
    rows.map(|row| row.split(',').next().unwrap().parse().unwrap()).collect()
}

fn history(desk: &Desk) -> History {
    History::read(desk.location(), &[], |_| {}).unwrap()
}

fn a_draw_takes_each_actions_first_usable_answer_once(desk: &Desk) {
    let mut outage = sure("A-3");
    outage["exchanges"][0]["response"] = "".into();
    let (fraud, unsure) = (case("A-2", 0.97, 0.99), case("A-4", 0.5, 0.5));
    desk.append(&[
        sure("A-1"),
        later(&sure("A-1")),
        fraud,
        outage,
        sure("A-3"),
        unsure,
        claim("A-1", 1),
    ]);
    assert_has(
        &stderr(&desk.curbi("log draw LOG --question fraude --size 1").code(2)),
        "did you mean \"fraud\"",
    );

    let (first, second) = (draw(desk, "--size 2"), draw(desk, "--size 9 --since 2027-01-01"));
    assert_eq!((first.len(), second.len()), (2, 3));
    assert!(first.iter().chain(&second).collect::<BTreeSet<_>>().into_iter().eq(&[1, 3, 5, 6, 7]));
    assert_eq!(draw(desk, "--owed"), [1, 3, 5, 6, 7]);

    let history = history(desk);
    let recorded: Vec<_> = history.draws().iter().map(|draw| (&draw.entries, draw.among)).collect();
    assert_eq!(recorded, [(&first, 5), (&second, 3)]);
    assert!(history.is_drawn(3, "fraud") && !history.is_drawn(3, "eligible"));
    assert_has(&stdout(&desk.curbi("log show LOG")), "DREW 2 of 5 for fraud");
    desk.assert_replays();
}

fn a_draw_starts_after_the_previous_one_unless_told(desk: &Desk) {
    desk.append(&many("A", 5));
    draw(desk, "--size 1");
    let before = desk.head();
    let again = desk.curbi("log draw LOG --question fraud --size 1").code(2).stdout("");
    assert_has(&stderr(&again), "no verdict since the previous draw");
    assert_eq!(desk.head(), before);

    desk.append(&[sure("B-1"), later(&sure("B-2")), later(&sure("A-1"))]);
    assert_eq!(draw(desk, "--size 9 --since 2027-01-02T09:30:01Z"), [7]);
    desk.append(&[sure("C-1")]);
    assert_eq!(draw(desk, "--size 9"), [9]);
}

fn racing_draws_share_no_verdict(desk: &Desk) {
    desk.append(&many("A", 40));
    let drawn = thread::scope(|scope| {
        let draws = [(); 4].map(|()| scope.spawn(|| draw(desk, "--size 10 --since 2027-01-01")));
        draws.map(|draw| draw.join().unwrap()).concat()
    });
    assert!(BTreeSet::from_iter(drawn).into_iter().eq(1..=40));
}

#[test]
fn every_verdict_is_as_likely_to_be_drawn() {
    let desk = Desk::with_entries(4);
    let (log, mut seen) = (desk.read("log"), HashSet::new());
    // That one of the six pairs is missed in 150 fair draws has a chance of 1 in 10^11.
    for _ in 0..150 {
        desk.write("log", &log);
        let options = DrawOptions::new("fraud", NonZeroUsize::new(2).unwrap());
        seen.insert(Log::open(desk.location()).unwrap().draw(&options).unwrap().0.entries);
        if seen.len() == 6 {
            return;
        }
    }
    panic!("only {seen:?} were drawn");
}

fn a_sheet_goes_round_whatever_its_subjects_are(desk: &Desk) {
    let cells = [
        ("A-1", "A-1"),
        ("=1+1", "'=1+1"),
        ("@x", "'@x"),
        ("00123", "'00123"),
        ("SEPT2", "'SEPT2"),
        ("True", "'True"),
        ("'quoted", "''quoted"),
        (" padded ", "' padded "),
        ("a,\"b\"\n\u{1b}", r#""a,""b""\n\u{1b}""#),
        ("Zoë", "Zoë"),
    ];
    desk.append(&cells.map(|(subject, _)| sure(subject)));
    let sheet = stdout(&desk.curbi("log draw LOG --question fraud --size 99").success());
    let rows = (1..).zip(cells).map(|(entry, (_, cell))| format!("{entry},fraud,{cell},{NOW},\n"));
    assert_eq!(sheet, HEADER.to_owned() + &rows.collect::<String>());

    desk.curbi("log draw LOG --question fraud --owed").stdout(sheet.clone());
    desk.write("sheet.csv", sheet.replace("Z,\n", "Z,false\n"));
    desk.curbi("log label LOG sheet.csv").success().stdout("stored 10 labels\n");
    assert_eq!(draw(desk, "--owed"), [0; 0]);
}

fn a_sheet_is_read_as_people_save_it(desk: &Desk) {
    desk.append(&many("A", 3));
    let sheets = [
        "\u{feff}Entry;Question;Subject;Now;Label\r\n1;FRAUD;a-0;2027-01-02 09:30;TRUE\r\n2;fraud;A-1;;\r\n;;;;\r\n",
        "October's sample\n\nlabel\tentry\tquestion\tcomment\n True \t1.0\tfraud\tsure\nNA\t2\tfraud\t\n",
        "{\"entry\": 1, \"question\": \"fraud\", \"label\": true}\n{\"entry\": 2, \"label\": null}\n",
    ];
    for sheet in sheets {
        let log = Log::open(desk.location()).unwrap();
        log.label(&[Label::new(1, "fraud", "false")], &[]).unwrap();
        feed(desk.command("log label LOG -"), sheet).success().stdout("stored 1 label\n");
        let history = history(desk);
        assert_eq!([1, 2].map(|entry| history.label(entry, "fraud")), [Some("true"), None]);
    }
}

fn a_wrong_row_is_named_and_nothing_is_stored(desk: &Desk) {
    desk.append(&many("A", 3));
    let before = desk.head();
    let rows = [
        ("4,fraud,,,true", "there is no entry 4: the log has 3"),
        ("0,fraud,,,true", "there is no entry 0"),
        ("1.000,fraud,,,true", "is not an entry's number"),
        (",fraud,,,true", "has a label, but no entry"),
        ("2,fraud,B-1,,true", "is about \"A-1\", not \"B-1\""),
        ("2,fraud,A-1,2027-01-02T09:31:00Z,true", "has another time"),
        ("2,fraud,A-1,1/2/2027,true", "restore it, or delete the column"),
        ("2,spam,,,true", "has no question \"spam\""),
        ("2,,,,true", "has several questions"),
        ("2,fraud,,,flase", "is none of fraud's options (true, false); did you mean \"false\"?"),
    ];
    for (row, cause) in rows {
        desk.write(
            "sheet.csv",
            format!("{HEADER}3,fraud,,,true\n1,fraud,,,\n{row}\n1,fraud,,,true\n"),
        );
        let message = stderr(&desk.curbi("log label LOG sheet.csv").code(2).stdout(""));
        assert_has(&message, "sheet.csv: line 4: ");
        assert_has(&message, cause);
    }
    let labels = [Label::new(1, "fraud", "true"), Label::new(2, "fraud", "TRUE")];
    let error = Log::open(desk.location()).unwrap().label(&labels, &[]).unwrap_err();
    assert!(matches!(error, LogError::Label(bad) if bad.index == 1));
    assert_eq!(desk.head(), before);
}

fn a_later_label_replaces_an_earlier_one(desk: &Desk) {
    desk.append(&[case("A-1", 0.8, 0.01)]);
    let log = Log::open(desk.location()).unwrap();
    let labels = || ["eligible", "fraud"].map(|it| history(desk).label(1, it).map(str::to_owned));
    log.label(&[Label::new(1, "eligible", "true"), Label::new(1, "fraud", "false")], &[]).unwrap();
    desk.curbi("log review LOG 1 reject --by dana --label eligible=false").success();
    assert_eq!(labels(), ["false", "false"].map(|label| Some(label.into())));
    log.label(&[Label::new(1, "eligible", "true")], &[]).unwrap();
    assert_eq!(labels(), ["true", "false"].map(|label| Some(label.into())));
}

fn a_withdrawal_holds_permits_until_a_later_calibration(desk: &Desk) {
    let calibrated = |measured_at: &str| {
        desk.change_policy(|policy| {
            policy["decisions"]["fraud"]["calibration"] =
                json!({"dataset": "d", "accuracy_at_threshold": 1, "measured_at": measured_at});
        });
        Gate::from_json(desk.read("policy.json")).unwrap()
    };
    let gate = calibrated("2027-01-02T09:00:00.250Z");
    let mut writer = Stream::start(desk.command(STREAM));
    assert_eq!(writer.ask(sure("A-1"))["permitted"], true);

    // The calibration is dated after this, and still must not lift it.
    let (log, now) = (Log::open(desk.location()).unwrap(), datetime!(2027-01-02 08:00 UTC));
    assert!(matches!(log.withdraw(&gate, "spam", now), Err(LogError::UnknownDecision(_))));
    assert!(log.withdraw(&gate, "fraud", now).unwrap());
    let replies = [sure("A-2"), case("A-3", 0.97, 0.99)].map(|case| writer.ask(case));
    assert_eq!(members(&replies, "next"), ["ask_person", "refuse"]);
    assert_has(
        replies[0]["explanation"].as_str().unwrap(),
        "the calibration of fraud has been withdrawn",
    );
    assert_eq!(members(&desk.entries("LOG --reason withdrawn"), "subject"), ["A-2"]);
    desk.curbi("log review LOG 2 approve --by dana").success();

    assert!(!log.withdraw(&gate, "fraud", datetime!(2027-01-02 09:20 UTC)).unwrap());
    let permitted_after = |measured_at| {
        calibrated(measured_at);
        desk.append(&[sure(measured_at)])[0]["permitted"].clone()
    };
    let dates = ["2027-01-01", "2027-01-02T09:00:00.250Z", "2027-01-02T09:00:00.251Z"];
    assert_eq!(dates.map(permitted_after), [false, false, true].map(Value::from));
    let told = "WITHDREW fraud, until a calibration is measured after 2027-01-02T09:00:00Z";
    let story = stdout(&desk.curbi("log show LOG"));
    assert!(story.lines().enumerate().all(|(index, line)| line.ends_with(told) == (index == 1)));
    desk.assert_replays();
}

#[test]
fn a_rotation_loses_no_draw_and_no_withdrawal() {
    let desk = Desk::with_entries(3);
    let gate = Gate::from_json(desk.read("policy.json")).unwrap();
    Log::open(desk.location())
        .unwrap()
        .withdraw(&gate, "fraud", datetime!(2027-01-02 08:00 UTC))
        .unwrap();
    assert_eq!(draw(&desk, "--size 3"), [1, 2, 3]);
    desk.curbi("log rotate log archive").success();
    std::fs::remove_file(desk.path("log.index")).unwrap();
    assert_eq!(members(&desk.append(&[sure("B-1"), sure("A-1")]), "permitted"), [false; 2]);
    assert_eq!(draw(&desk, "--size 9 --since 2027-01-01"), [4]);

    desk.write("sheet.csv", "entry,question,label\n2,fraud,true\n");
    desk.curbi("log label log sheet.csv").success();
    std::fs::rename(desk.path("archive"), desk.path("moved")).unwrap();
    assert_has(&stderr(&desk.curbi("log label log sheet.csv").code(2)), "name it with --archive");
    desk.curbi("log label log sheet.csv --archive moved").success();
    assert_eq!(draw(&desk, "--owed --archive moved"), [1, 3, 4]);
}
