//! The files that people have, through `calibrate` and `eval check` alike.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::{Folder, assert_has, policy, read, target};

/// An answer's probability for the option `1`, and its label, if it has one.
const ROWS: [(usize, f64, Option<u8>); 5] = [
    (100, 0.9, Some(1)),
    (100, 0.1, Some(0)),
    (20, 0.6, Some(1)),
    (20, 0.6, Some(0)),
    (1, 0.6, None),
];

struct Row {
    number: usize,
    one: f64,
    zero: f64,
    top: (u8, f64),
    label: Option<u8>,
}

impl Row {
    /// Its label as `spell` writes it, or else `missing`.
    fn label(&self, spell: impl Fn(u8) -> String, missing: &str) -> String {
        self.label.map_or(missing.to_owned(), spell)
    }

    fn plain(&self) -> String {
        self.label(|label| label.to_string(), "")
    }
}

fn file(header: &str, spell: impl Fn(&Row) -> String) -> String {
    let rows = ROWS.iter().flat_map(|&(count, one, label)| vec![(one, label); count]);
    rows.zip(1..).fold(header.to_owned(), |mut text, ((one, label), number)| {
        let zero = (100.0 - 100.0 * one).round() / 100.0;
        let top = if one > zero { (1, one) } else { (0, zero) };
        writeln!(text, "{}", spell(&Row { number, one, zero, top, label })).unwrap();
        text
    })
}

fn folder() -> Folder {
    let folder = Folder::new();
    let decision = json!({"name": "q", "type": "choice", "options": ["0", "1"]});
    let contract =
        json!({"schema_version": "0.1", "decision": decision, "backend": {"provider": "mock"}});
    folder.write("contract.json", contract.to_string());
    folder
}

/// Asserts that both commands find the answers of `ROWS` in the file.
#[track_caller]
fn both_read(name: &str, content: impl AsRef<[u8]>, flags: &str) -> Value {
    let folder = folder();
    folder.write(name, content);
    let json = |arguments: String| folder.run(&arguments, 0).stdout.parse::<Value>().unwrap();
    let found = json(format!("calibrate {name} --accuracy 0.95 --json {flags}"));
    let found = ["act_at", "cases", "unlabelled", "acted"].map(|member| &found[member]);
    assert_eq!(json!(found), json!([0.9, 240, 1, 200]), "{name}");

    let check = json(format!("eval check contract.json -d {name} -f json -o check.json {flags}"));
    assert_eq!(check["metrics"]["counts"]["total"], 241, "{name}");
    assert_eq!(check["metrics"]["outcomes"]["accuracy"], 220.0 / 240.0, "{name}");
    let again = json("eval check contract.json -d check.json -f json".into());
    assert_eq!(again["metrics"], check["metrics"], "{name}");
    check
}

#[track_caller]
fn both_refuse(name: &str, content: &str, flags: &str, cause: &str) {
    let folder = folder();
    folder.write(name, content);
    for command in ["calibrate --accuracy 0.95", "eval check contract.json -d"] {
        assert_has(&folder.run(&format!("{command} {name} {flags}"), 2).stderr, cause);
    }
}

#[test]
fn pandas_and_r_have_an_unnamed_index_and_their_own_missing_labels() {
    let pandas = file(",p_0,p_1,expected\n", |r| {
        format!("{},{},{},{}", r.number, r.zero, r.one, r.label(|l| format!("{l}.0"), ""))
    });
    both_read("pandas.csv", pandas, "");
    let r = file("\"\",\"p_0\",\"p_1\",\"expected\"\n", |r| {
        format!("\"{}\",{},{},{}", r.number, r.zero, r.one, r.label(|l| l.to_string(), "NA"))
    });
    both_read("r.csv", r, "");
    // scikit-learn's classes are floats where the labels were.
    let floats = file("p_0.0,p_1.0,expected\n", |r| format!("{},{},{}", r.zero, r.one, r.plain()));
    both_read("floats.csv", floats, "");
}

#[test]
fn json_lines_have_flat_members_under_any_suffix() {
    let lines = file("", |r| {
        let label = r.label.map(f64::from);
        json!({"p_0": r.zero, "p_1": r.one, "expected": label, "shop": [r.number]}).to_string()
    });
    for name in ["flat.jsonl", "flat.ndjson", "flat.txt", "flat"] {
        both_read(name, &lines, "");
    }
    both_read("flat.json", format!("[{}]", lines.trim_end().replace('\n', ",")), "");
}

#[test]
fn a_heading_may_be_words() {
    let csv = file("P 0,P 1,Outcome Correct\n", |r| {
        format!("{},{},{}", r.zero, r.one, r.label(|label| (label == r.top.0).to_string(), ""))
    });
    both_read("words.csv", csv, "");
}

#[test]
fn a_name_is_the_same_however_its_accents_are_saved() {
    let csv = "p_café,p_thé,model,expected\n1,0,Modèle,cafe\u{301}\n0,1,mode\u{300}le,THE\u{301}\n";
    assert_eq!(read("mac.csv", csv, None).unwrap().calibrate(target(0.9)).cases(), 2);
}

#[test]
fn excel_saves_unicode_text() {
    let text =
        file("\u{feff}p_0\tp_1\tExpected\n", |r| format!("{}\t{}\t{}\r", r.zero, r.one, r.plain()));
    both_read("excel.txt", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), "");
}

#[test]
fn a_time_is_read_in_every_certain_spelling() {
    for time in [
        "1798882200",
        "1798882200.0",
        "1798882200000",
        "1798882200000000000",
        "2027-01-02 09:30:00",
        "2027/01/02 09:30",
        "2027-01-02 09:30:00 UTC",
        "20270102T093000Z",
    ] {
        let csv = file("timestamp,p_0,p_1,expected\n", |r| {
            format!("{time},{},{},{}", r.zero, r.one, r.plain())
        });
        let check = both_read("timed.csv", csv, "");
        assert_eq!(check["records"][0]["timestamp"], "2027-01-02T09:30:00Z", "{time}");
    }
    for time in ["01/02/2027", "46389", "01022027"] {
        let csv = format!("timestamp,p_0,p_1,expected\n{time},0,1,1\n");
        both_refuse("timed.csv", &csv, "", &format!("line 2: timestamp: \"{time}\" is not a date"));
    }
}

#[test]
fn published_results_give_only_the_top_under_names_of_their_own() {
    let flags = "--column expected=label --column selected=pred --column probability=p_top";
    let top =
        file("", |r| json!({"label": r.label, "pred": r.top.0, "p_top": r.top.1}).to_string());
    let check = both_read("top.jsonl", &top, flags);
    assert_eq!(check["metrics"]["calibration"]["brier"], Value::Null);
    both_refuse("top.jsonl", &top, "", "--column FIELD=NAME");
    let csv = file("Label,Pred,P_Top\n", |r| format!("{},{},{}", r.plain(), r.top.0, r.top.1));
    both_read("top.csv", csv, flags);

    let lists: [fn(String, f64) -> Value; 3] = [
        |option, p| json!({option: p}),
        |option, p| json!([[option, p]]),
        |option, p| json!([{"score": p, "label": option}]),
    ];
    for list in lists {
        let row = |r: &Row| json!({"gold": r.label, "top": list(r.top.0.to_string(), r.top.1)});
        let lines = file("", |r| row(r).to_string());
        both_read("few.jsonl", lines, "--column probabilities=top --column expected=gold");
    }
}

#[test]
fn a_column_that_is_no_option_is_left_out_or_named() {
    let with = |name: &str, value: f64| {
        file(&format!("p_0,p_1,{name},expected\n"), |r| {
            format!("{},{},{value},{}", r.zero, r.one, r.plain())
        })
    };
    both_read("test.csv", with("p_value", 0.03), "");
    both_read("test.csv", with("p_churn", 0.7), "--column p_churn=");
    for value in [0.03, 0.7] {
        let folder = folder();
        folder.write("test.csv", with("p_churn", value));
        let refusal = folder.run("calibrate test.csv --accuracy 0.95", 2).stderr;
        assert_has(&refusal, "p_churn is no option's probability, leave it out with --column");
        // The contract says which the options are.
        folder.run("eval check contract.json -d test.csv", 0);
    }
    let own = file("no,yes,expected\n", |r| format!("{},{},{}", r.zero, r.one, r.plain()));
    both_read("own.csv", own, "--column p_0=no --column p_1=yes");
}

#[test]
fn labels_under_another_name_are_asked_about() {
    for name in ["label", "Gold", "expectd"] {
        let csv =
            file(&format!("p_0,p_1,{name}\n"), |r| format!("{},{},{}", r.zero, r.one, r.plain()));
        both_refuse("named.csv", &csv, "", &format!("add --column expected={name}"));
        both_read("named.csv", csv, &format!("--column expected={name}"));
    }
    let lines = file("", |r| json!({"p_0": r.zero, "p_1": r.one, "label": r.label}).to_string());
    both_refuse("named.jsonl", &lines, "", "add --column expected=label");
    let folder = folder();
    folder
        .write("named.jsonl", lines)
        .run("eval check contract.json -d named.jsonl --column expected=", 0);
}

#[test]
fn a_wrong_column_flag_is_named() {
    for name in ["a.csv", "a.jsonl"] {
        let content =
            if name == "a.csv" { "p_0,p_1,gold\n0,1,1\n" } else { r#"{"p_0":0,"p_1":1,"gold":1}"# };
        for (flags, cause) in [
            ("--column expected=gald", "no column or member is called gald"),
            ("--column gold=expected", "the field comes first"),
            ("--column expected=gold --column id=gold", "gold is given twice"),
            ("--column gold", "expected FIELD=NAME"),
        ] {
            both_refuse(name, content, flags, cause);
        }
    }
}

#[test]
fn a_yes_or_no_contract_takes_booleans_and_a_report_is_read_by_both() {
    let folder = Folder::new();
    let backend = json!({"provider": "mock", "default": {"yes": 0.75, "no": 0.25}});
    let decision = json!({"name": "q", "type": "noul"});
    let contract = json!({"schema_version": "0.1", "decision": decision, "backend": backend});
    folder.write("contract.json", contract.to_string());
    folder.write(
        "cases.jsonl",
        "{\"input\": \"a\", \"expected\": true}\n{\"input\": \"b\", \"expected\": false}",
    );
    folder.write("answers.csv", "p_true,p_false,expected\n0.75,0.25,TRUE\n0.75,0.25,FALSE\n");
    folder.run("eval test contract.json -d cases.jsonl -o report.json", 0);
    for name in ["answers.csv", "report.json"] {
        let ran = folder.run(&format!("eval check contract.json -d {name} -f json"), 0);
        let records = ran.stdout.parse::<Value>().unwrap()["records"].take();
        assert_eq!([&records[0]["outcome"], &records[1]["outcome"]], ["yes", "no"]);
        assert_eq!(records[1]["probabilities"], json!({"yes": 0.75, "no": 0.25}));
    }
}

#[test]
fn a_table_comes_from_standard_input_too() {
    let csv = file("p_0;p_1;expected\n", |r| format!("{};{};{}", r.zero, r.one, r.plain()));
    let folder = Folder::new();
    folder.write("policy.json", policy(&json!({"allowed": ["1"]})));
    assert_has(
        &folder.pipe(&csv, "calibrate - --accuracy 0.95 --policy policy.json", 0).stdout,
        "Act at 0.9",
    );
}
