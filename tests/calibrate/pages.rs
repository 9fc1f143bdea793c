//! The pages are self-contained, stay small, and show users' text as text.

use std::io::Cursor;

use curbi_decisions::eval::{
    self, Backend, Commands, Contract, Dataset, Options, Report, Session, Source, Traffic,
};
use curbi_decisions::html::{self, Page};
use roxmltree::{Document, ParsingOptions};
use serde_json::{Value, json};

use crate::support::{Folder, answers, assert_has, lines, policy, sample, sound, target, with};

const HOSTILE: &str = "<script>alert(1)</script><img src=\"x\">&amp;\u{1b}\u{202e}";
const SHOWN: &str = r#"<script>alert(1)</script><img src="x">&amp;\u{1b}\u{202e}"#;

/// The page's text, a cell or a paragraph between each two bars, and how many plots it has.
#[track_caller]
fn inspect(html: &str) -> (String, usize) {
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let page = Document::parse_with_options(html, options).unwrap();
    for node in page.descendants() {
        let name = node.tag_name().name();
        assert!(!["script", "img", "link", "iframe", "a", "image"].contains(&name), "{name}");
        let loads = |name: &str| ["src", "href"].contains(&name) || name.starts_with("on");
        assert!(!node.attributes().any(|attribute| loads(attribute.name())));
    }
    assert!(!["url(", "@import", "NaN"].iter().any(|text| html.contains(text)));
    assert!(html.len() < 150_000, "{} bytes", html.len());
    let body = page.descendants().find(|node| node.has_tag_name("body")).unwrap();
    let texts = body.descendants().filter(roxmltree::Node::is_text).filter_map(|node| node.text());
    let texts: Vec<_> = texts.map(str::trim).filter(|text| !text.is_empty()).collect();
    (texts.join("|"), page.descendants().filter(|node| node.has_tag_name("svg")).count())
}

#[track_caller]
fn assert_shows(page: &Page, plots: usize, parts: &[&str]) {
    let (text, found) = inspect(&page.to_string());
    assert_eq!(found, plots);
    for part in parts {
        assert_has(&text, part);
    }
}

fn source(name: &str, content: String) -> Source {
    Source::new(name, Cursor::new(content))
}

/// Its mock selects the label that an input names in brackets; `next` always selects the first.
fn contract(labels: &[String]) -> Contract {
    let sure_of = |selected: &String| {
        let rest = 0.1 / (labels.len() - 1) as f64;
        labels
            .iter()
            .map(|label| (label, if label == selected { 0.9 } else { rest }))
            .collect::<Value>()
    };
    let rule = |label| json!({"contains": format!("[{label}]"), "probabilities": sure_of(label)});
    let contract = json!({
        "schema_version": "0.1",
        "decision": {"name": "q", "type": "choice", "options": labels},
        "backend": {"provider": "mock", "rules": labels.iter().map(rule).collect::<Value>()},
        "backends": {"next": {"provider": "mock", "default": sure_of(&labels[0])}},
        "evaluation": {"confidence_threshold": 0.8},
        "requirements": {"min_accuracy": 0.9},
        "regression": {"segment_by": ["shop"], "min_segment_size": 1},
        "production": {"segments": ["shop"]},
    });
    Contract::read(source("contract.json", contract.to_string())).unwrap()
}

fn report(contract: &Contract, backend: Option<&str>, cases: &[Value]) -> Report {
    let dataset = Dataset::read(source("cases.jsonl", lines(cases)), contract.decision()).unwrap();
    let backend = Backend::open(contract, backend, Commands::Refused).unwrap();
    eval::evaluate(contract, dataset, &backend, &Options::default(), &Session::default()).unwrap()
}

fn case(selected: &str, expected: &str, shop: &str) -> Value {
    json!({"input": format!("[{selected}]"), "expected": expected, "metadata": {"shop": shop}})
}

#[test]
fn a_calibration_shows_its_sentence_operations_and_surest_mistakes() {
    let mistake = with(answers(1, 0.95, false), &json!({"id": HOSTILE, "input": HOSTILE}));
    let rows = [sound(), answers(100, 0.9, true), mistake].concat();
    let sample = sample(&rows, Some(&policy(&json!({"operations": {"true": HOSTILE}}))));
    let parts = [
        "Act at 0.9 or above",
        "independent sample",
        &format!("{SHOWN}|241|91.3%|201|99.5%|0.8%"),
        &format!("{SHOWN}|{SHOWN}|true|false|0.950|acts|row-221|true|false|0.600|held"),
        "And 1 more.",
    ];
    assert_shows(&html::calibration(&sample.calibrate(target(0.95))), 2, &parts);
}

#[test]
fn a_calibration_without_a_threshold_says_what_would_help() {
    let few = sample(&[answers(3, 1.0, true), answers(3, 0.0, false)].concat(), None);
    assert_shows(&html::calibration(&few.calibrate(target(0.95))), 2, &["Label about 80 more"]);
    let ties = sample(&[answers(3, 0.5, true), answers(3, 0.5, false)].concat(), None);
    assert_shows(&html::calibration(&ties.calibrate(target(0.95))), 1, &["No answer would act"]);
}

#[test]
fn the_command_writes_a_page_that_does_not_grow_with_the_data() {
    let row = |n: u32| answers(1, f64::from(n) / 20_000.0, n.is_multiple_of(50) || n > 10_000);
    let folder = Folder::new();
    folder.write("rows.jsonl", lines(&(0..20_000).flat_map(row).collect::<Vec<_>>()));
    folder.run("calibrate rows.jsonl --accuracy 0.95 --html pages/calibration.html", 0);
    assert_has(&inspect(&folder.text("pages/calibration.html")).0, "Labelled cases|20,000");
}

#[test]
fn a_report_and_a_diff_show_what_went_wrong_and_where() {
    let contract = contract(&["a".into(), HOSTILE.into()]);
    let cases = [case("a", "a", "x"), case("a", HOSTILE, "x"), case(HOSTILE, HOSTILE, HOSTILE)];
    let [before, after] = [None, Some("next")].map(|backend| report(&contract, backend, &cases));
    let parts = [
        "The model is right on 66.7% of 3 labelled cases; a requirement does not hold.",
        "fail|min_accuracy|",
        &format!("|a|1|{SHOWN}|1|1|"),
        &format!("case-2|[a]|a|{SHOWN}|0.900"),
    ];
    assert_shows(&html::report(&before), 2, &parts);

    let [before, after] = [before, after].map(|report| {
        let mut json = Vec::new();
        eval::Document::write(&report, eval::Format::Json, &mut json).unwrap();
        Source::new("report.json", Cursor::new(json))
    });
    let before = eval::Baseline::read(before).unwrap();
    let diff = eval::diff(&before, after, Some(&contract), &[]).unwrap();
    let parts = [
        "The candidate changes 1 of 3 answers, and accuracy goes from 66.7% to 33.3%",
        &format!("shop={SHOWN}|1|100%|0%|100%|−100.0 pt|shop=x|2|50.0%|50.0%|0%|0.0 pt"),
        &format!("case-3|[{SHOWN}]|{SHOWN}|{SHOWN} (0.90)|a (0.90)"),
    ];
    assert_shows(&html::diff(&diff), 2, &parts);
}

#[test]
fn many_labels_give_a_list_of_confusions_and_no_labels_no_plots() {
    let labels: Vec<_> = (0..150).map(|n| format!("l{n}")).collect();
    let contract = contract(&labels);
    let mut cases: Vec<_> = labels.iter().map(|label| case("l0", label, "x")).collect();
    cases.push(case("l0", "l77", "x"));
    let parts = ["among 150 labels", "cases|l77|l0|2|100%|l1|l0|1|", "And 129 more."];
    assert_shows(&html::report(&report(&contract, None, &cases)), 2, &parts);

    let unlabelled = report(&contract, None, &[json!({"input": "[l1]"})]);
    assert_shows(&html::report(&unlabelled), 0, &["The model answered 1 case, none labelled"]);
}

#[test]
fn a_production_check_shows_its_segments_and_its_drift() {
    let contract = contract(&["a".into(), "b".into()]);
    let records = |outcomes: &[(Option<bool>, &str)]| {
        let record = |(is_right, shop): &(Option<bool>, &str)| {
            json!({
                "decision": "q", "probabilities": {"a": 0.9, "b": 0.1}, "selected": "a",
                "outcome_correct": is_right, "metadata": {"shop": shop},
            })
        };
        let rows = lines(&outcomes.iter().map(record).collect::<Vec<_>>());
        Traffic::read(source("records.jsonl", rows), &contract).unwrap()
    };
    let (now, unknown) =
        (records(&[(Some(true), "x"), (Some(false), HOSTILE)]), records(&[(None, "x")]));
    let parts = [
        "The model was right on 50.0% of 2 decisions with a known outcome; no gate is set",
        &format!("shop={SHOWN}|1|0%|0.900|−50.0 pt"),
        "record-2|a|another option|0.900",
    ];
    assert_shows(&html::check(&eval::check(&contract, &now, Some(&unknown)).unwrap()), 3, &parts);
    let page = html::check(&eval::check(&contract, &unknown, None).unwrap());
    assert_shows(&page, 1, &["Of 1 decision, none has a known outcome"]);
}
