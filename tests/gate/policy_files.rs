//! Policies as people save them.

use std::io::{Read, repeat};

use curbi_decisions::{PolicyFile, Severity};

use crate::support::NOW;

const JSON: &str = r#"{"decisions": {"q": {"allowed": ["yes", "no", "1.10", "été"], "act_at": 0.9,
  "pin": [{"provider": "typesafe", "model": "jev-1.13.0"}],
  "calibration": {"dataset": "labels", "accuracy_at_threshold": 1, "measured_at": "2026-12-20"},
  "operations": {"no": "keep", "1.10": "upgrade"}}},
  "questions": {"q": "varies"},
  "gate": {"keep": {"requires": ["q"], "subject_at": "/state/id"}, "upgrade": {"requires": ["q"], "subject_at": "/state/id"}}}"#;

const YAML: &str = "\
# Who may do what.
decisions:
  q:
    allowed: [yes, no, '1.10', été]
    act_at: 0.90
    pin:
      - {provider: typesafe, model: jev-1.13.0}
    calibration: {dataset: labels, accuracy_at_threshold: 1.0, measured_at: 2026-12-20}
    operations: {no: keep, 1.10: upgrade}
questions: {q: varies}
gate:
  keep: &entry {requires: [q], subject_at: /state/id}
  upgrade: *entry
";

fn spellings(text: &str) -> [Vec<u8>; 5] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.into(),
        text.replace('\n', "\r\n").into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into(),
    ]
}

#[test]
fn every_form_gives_the_same_decision() {
    let compiled = |name, bytes: &[u8]| {
        PolicyFile::from_reader(name, bytes).unwrap().gate().unwrap().policy().to_json()
    };
    let expected = compiled("policy.json", JSON.as_bytes());
    for (name, text) in
        [("p.JSON", JSON), ("p.yaml", JSON), ("-", JSON), ("p.YML", YAML), ("-", YAML)]
    {
        for bytes in spellings(text) {
            assert_eq!(compiled(name, &bytes), expected, "{name}");
        }
    }
}

#[test]
fn an_error_names_the_file_the_place_and_the_cause() {
    let deep = format!("decisions: {}{}", "[".repeat(200), "]".repeat(200));
    let files: [(&str, &[u8]); 7] = [
        ("empty.yaml", b"\r\n"),
        ("latin1.yaml", b"decisions:\n  \xe9t\xe9: {}"),
        ("yaml.json", YAML.as_bytes()),
        ("broken.yaml", b"decisions:\n  q: [a, b\n"),
        ("twice.yaml", b"decisions: {}\ndecisions: {}\n"),
        ("bare.yaml", b"decisions:\n  q: {allowed: [true, false], act_at: 0.9}\n"),
        ("deep.yaml", deep.as_bytes()),
    ];
    let message = |(name, bytes)| {
        PolicyFile::from_reader(name, bytes).and_then(|file| file.gate()).unwrap_err().to_string()
    };
    insta::assert_snapshot!(files.map(message).join("\n"));

    let endless = PolicyFile::from_reader("big.yaml", b"#".chain(repeat(b' ')));
    assert_eq!(endless.unwrap_err().to_string(), "big.yaml: larger than 64 MiB");
}

#[test]
fn a_repeated_key_in_yaml_is_a_lint() {
    let found = PolicyFile::from_reader("p.yaml", &b"decisions: {}\ndecisions: {}\n"[..])
        .unwrap()
        .lint(NOW)
        .unwrap();
    assert_eq!((found.len(), found[0].severity()), (1, Severity::Error));
    assert!(found[0].message().contains("line 2"), "{}", found[0]);
}
