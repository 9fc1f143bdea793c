//! Writing changes the members that it should, and nothing else.

use std::fs;

use curbi_decisions::calibrate::{Error, Sample};
use curbi_decisions::data::Source;
use curbi_decisions::{Digest, Lint, PolicyFile, compile_decision_policy};
use serde_json::{Value, json};
use time::macros::datetime;

use crate::support::{Folder, answers, assert_has, lines, policy, sample, sound, target, with};

const YAML: &str = "\
# Payments
questions: {q: varies}
decisions:
  q:
    act_at: 1   # a placeholder
    allowed: ['true', no]
    pin:
      # Moves every month.
      - {provider: typesafe, model: jev-latest}
    calibration:
      # From the autumn
      dataset: old  # by the desk
      accuracy_at_threshold: 0.5
      measured_at: 2020-01-01
      owner: finance
    operations: {'true': pay}

  other: {allowed: [x], act_at: 0.50}
# The end
";

/// Its digests are stored in users' policies, so they must never change.
const CERTIFICATE: &str = r#"      covers:
        question: "varies"
        allowed: "dd0fe3dc517db3cd"
        min_margin: 0
        operations: "cb3f670b582f4ba3"
      models:
        - provider: "typesafe"
          model: "jev-latest"
          echo: "jev-1.13.0"
          act_at: 0.9
          up_to: 0.9
          measured_at: "2027-01-02T09:30:00Z"
          cases: 240
          data: "3aef2776eb396c4b"
"#;

fn rows() -> Vec<Value> {
    with(sound(), &json!({"model": "jev-1.13.0"}))
}

/// Calibrates `q` in the file `name`, which is there already.
fn write(folder: &Folder, name: &str, rows: &[Value]) -> Result<Vec<Lint>, Error> {
    let path = folder.path(name);
    let policy = compile_decision_policy(PolicyFile::open(&path)?.to_json()?).unwrap();
    let data = Source::open(folder.write("rows.jsonl", lines(rows)).path("rows.jsonl"))?;
    let sample = Sample::read_for(data, &policy, "q")?;
    sample.calibrate(target(0.95)).write(path, datetime!(2027-01-02 09:30:00.000123 UTC))
}

fn written(name: &str, content: impl AsRef<[u8]>, rows: &[Value]) -> Vec<u8> {
    let folder = Folder::new();
    write(folder.write(name, content), name, rows).unwrap();
    fs::read(folder.path(name)).unwrap()
}

fn decision(name: &str, bytes: &[u8]) -> Value {
    let json = PolicyFile::from_reader(name, bytes).unwrap().to_json().unwrap();
    serde_json::from_slice::<Value>(&json).unwrap()["decisions"]["q"].take()
}

#[test]
fn yaml_keeps_its_comments_order_and_spelling() {
    let digest = Digest::of_bytes(lines(&rows()).as_bytes());
    let expected = YAML
        .replace("act_at: 1 ", "act_at: 0.9 ")
        .replace("jev-latest}", "jev-latest, echo: \"jev-1.13.0\"}")
        .replace("dataset: old", "dataset: \"rows.jsonl\"")
        .replace("threshold: 0.5", "threshold: 1")
        .replace("2020-01-01", "\"2027-01-02T09:30:00Z\"")
        .replace(
            "finance\n",
            &format!(
                "finance\n      act_at: 0.9\n      certified:\n        accuracy: 0.95\n        \
                 confidence: 0.95\n      cases: 240\n      digest: \"{digest}\"\n{CERTIFICATE}"
            ),
        );
    let once = written("policy.yaml", YAML, &rows());
    assert_eq!(String::from_utf8_lossy(&once), expected);
    assert_eq!(written("policy.yaml", &once, &rows()), once);
}

#[test]
fn json_changes_only_inside_the_decision() {
    let (before, after) = (
        "{\"questions\":{\"q\":\"varies\"},\"decisions\" :{\"z\":{\"act_at\":5e-1,\"allowed\":[\"\\u0078\"]},\n\"q\": ",
        "}}\n\n",
    );
    let old = format!("{before}{}{after}", r#"{"act_at": 1, "allowed": ["true", "false"]}"#);
    let new = String::from_utf8(written("policy.json", old, &sound())).unwrap();
    assert!(new.starts_with(before) && new.ends_with(after), "{new}");
    let decision = decision("policy.json", new.as_bytes());
    assert_eq!([&decision["act_at"], &decision["calibration"]["models"][0]["act_at"]], [0.9; 2]);
    assert_eq!(written("policy.json", &new, &sound()), new.as_bytes());
}

#[test]
fn every_style_of_yaml_gets_the_same_members() {
    let pin = "[{provider: typesafe, model: jev-latest}]";
    let styles = [
        format!("decisions: {{q: {{allowed: ['true'], act_at: 1, pin: {pin}}}}}"),
        format!("---\ndecisions:\n    \"q\":\n        allowed: ['true']\n        pin: {pin}\n        act_at: 1"),
        "decisions:\n  q:\n    act_at: 1\n    allowed:\n    - 'true'\n    pin:\n    - model: jev-latest\n      provider: typesafe # ours\n...\n".into(),
        format!("decisions:\n  z: &base {{allowed: ['true'], act_at: 1}}\n  q:\n    <<: *base\n    pin: {pin}\n"),
        format!("decisions:\n  z: {{allowed: [x], act_at: &sure 1}}\n  q: {{allowed: ['true'], act_at: *sure, pin: {pin}}}\n"),
        format!("decisions:\n  q:\n    allowed: ['true']\n    act_at: 1\n    pin: {pin}\n    calibration: {{dataset: x, accuracy_at_threshold: 1, measured_at: 2020-01-01, certified: no}}\n"),
    ];
    let json = policy(
        &json!({"allowed": ["true"], "pin": [{"provider": "typesafe", "model": "jev-latest"}]}),
    );
    let digest = |name, content: &str| {
        let found = decision(name, &written(name, content, &rows()));
        Digest::of_json(found.to_string().as_bytes()).unwrap()
    };
    for style in styles {
        let style = style.replace("decisions:", "questions: {q: varies}\ndecisions:");
        assert_eq!(digest("policy.yml", &style), digest("policy.json", &json), "{style}");
    }
}

#[test]
fn the_encoding_and_line_endings_stay() {
    let saves: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| {
            let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        },
    ];
    let json = format!("{:#}\n", policy(&json!({})).parse::<Value>().unwrap());
    for (name, text) in
        [("policy.yaml", &YAML.replace("Payments", "Zahlungen 💶")), ("policy.json", &json)]
    {
        let plain = String::from_utf8(written(name, text, &rows())).unwrap();
        for save in saves {
            assert_eq!(written(name, save(text), &rows()), save(&plain), "{name}");
        }
    }
}

#[test]
fn a_models_name_stays_text_in_both_formats() {
    let name = "a\"b\\c: #d\n\u{1b}\u{85}\u{2028}é/jev-1";
    let rows = with(sound(), &json!({"model": name}));
    let json = policy(&json!({"pin": [{"provider": "typesafe", "model": "jev-latest"}]}));
    for (file, content) in [("policy.yaml", YAML), ("policy.json", &json)] {
        assert_eq!(decision(file, &written(file, content, &rows))["pin"][0]["echo"], name);
    }
}

#[test]
fn a_decision_that_shares_an_anchor_is_written_and_the_other_stays_as_it_was() {
    let pin = "{provider: typesafe, model: jev-latest}";
    let block =
        format!("\n    allowed: &options ['true']\n    act_at: 1 # later\n    pin:\n      - {pin}");
    for shared in [
        "q: &both {allowed: ['true'], act_at: 1}\n  z: *both".to_owned(),
        "z: &both {allowed: ['true'], act_at: 1}\n  q: *both".to_owned(),
        "q: {allowed: ['true'], act_at: &sure 1}\n  z: {allowed: [x], act_at: *sure}".to_owned(),
        format!(
            "q: {{allowed: ['true'], act_at: 1, pin: &pin [{pin}]}}\n  z: {{allowed: [x], act_at: 1, pin: *pin}}"
        ),
        format!(
            "z: {{allowed: [x], act_at: 1, pin: [&pin {pin}]}}\n  q: {{allowed: ['true'], act_at: 1, pin: [*pin]}}"
        ),
        format!("z: &base{block}\n  q:\n    <<: *base\n    below: deny"),
        format!("z: &base{block}\n  q: *base"),
        format!(
            "q: &base{block}\n  z:\n    <<: *base\n    below: deny\n  y: {{allowed: *options, act_at: 1}}"
        ),
    ] {
        let text = format!("questions: {{q: varies}}\ndecisions:\n  {shared}\n");
        let new = String::from_utf8(written("policy.yaml", &text, &rows())).unwrap();
        let other = |text: &str| {
            let json = PolicyFile::from_reader("policy.yaml", text.as_bytes()).unwrap().to_json();
            compile_decision_policy(json.unwrap()).unwrap().digest("z").unwrap()
        };
        assert_eq!(other(&new), other(&text), "{new}");
        assert_eq!(decision("policy.yaml", new.as_bytes())["act_at"], 0.9, "{new}");
        assert_eq!(new.contains("*options"), text.contains("*options"), "{new}");
    }
}

#[test]
fn pins_come_and_go_in_a_yaml_certificate() {
    let pin = "      - {provider: typesafe, model: jev-latest}\n";
    let two = YAML.replace(pin, &format!("{pin}      - {{provider: fastino, model: glide}}\n"));
    let second = with(sound(), &json!({"model": "glide"}));
    let both = written("policy.yaml", written("policy.yaml", two, &rows()), &second);
    let models = |text: &[u8]| {
        decision("policy.yaml", text)["calibration"]["models"].as_array().unwrap().len()
    };
    assert_eq!(models(&both), 2);
    let both = String::from_utf8(both).unwrap();
    let one = written(
        "policy.yaml",
        both.replace("      - {provider: fastino, model: glide}\n", ""),
        &rows(),
    );
    assert_eq!(String::from_utf8(one), String::from_utf8(written("policy.yaml", YAML, &rows())));
}

#[test]
fn an_edit_that_would_lose_a_comment_is_refused() {
    let text = "questions: {q: varies}\ndecisions:\n  q:\n    allowed: ['true']\n    act_at:\n      1 # ask finance\n";
    let folder = Folder::new();
    let error = write(folder.write("policy.yaml", text), "policy.yaml", &rows()).unwrap_err();
    assert_has(&error.to_string(), "on one line with its key");
    assert_eq!(folder.text("policy.yaml"), text);
}

#[test]
fn old_data_stays_old() {
    let dated = |rows, time: &str| with(rows, &json!({"timestamp": time}));
    let unlabelled = with(answers(300, 0.6, true), &json!({"expected": null}));
    let rows = [
        dated(sound(), "2026-03-01T15:00:00Z"),
        dated(answers(239, 0.9, true), "2027-01-02"),
        dated(unlabelled, "2027-01-01T00:00:00Z"),
    ];
    let folder = Folder::new();
    let found = write(folder.write("policy.yaml", YAML), "policy.yaml", &rows.concat()).unwrap();
    assert_has(&folder.text("policy.yaml"), "measured_at: \"2026-03-01T15:00:00Z\"");
    assert!(found.iter().any(|lint| lint.message().contains("is 307 days old")), "{found:?}");
}

#[test]
fn only_a_threshold_certified_for_this_very_decision_is_written() {
    let (folder, paying) = (Folder::new(), policy(&json!({"operations": {"true": "pay"}})));
    let path = folder.write("policy.json", &paying).path("policy.json");
    let another = policy(&json!({}));
    for (read_for, accuracy) in [(Some(&*paying), 0.999), (Some(&*another), 0.95), (None, 0.95)] {
        let sample = sample(&sound(), read_for);
        let written =
            sample.calibrate(target(accuracy)).write(&path, datetime!(2027-01-02 0:00 UTC));
        assert!(matches!(written, Err(Error::NotWritten { .. })), "{written:?}");
        assert_eq!(folder.text("policy.json"), paying);
    }
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_the_file_keeps_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::new();
    let real = folder.write("real.yaml", YAML).path("real.yaml");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.yaml", folder.path("link.yaml")).unwrap();
    write(&folder, "link.yaml", &rows()).unwrap();
    assert!(folder.path("link.yaml").is_symlink());
    assert_has(&folder.text("real.yaml"), "act_at: 0.9");
    assert_eq!(fs::metadata(real).unwrap().permissions().mode() & 0o777, 0o640);
}
