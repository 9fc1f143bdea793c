//! The model that the data names, against the policy's pins.

use serde_json::{Value, json};
use time::OffsetDateTime;

use crate::support::{Folder, assert_has, lines, policy, read, sample, sound, target, with};

fn pinning(pins: &[(&str, Option<&str>)]) -> String {
    let pin = |&(model, echo): &(&str, Option<&str>)| match echo {
        Some(echo) => json!({"provider": "typesafe", "model": model, "echo": echo}),
        None => json!({"provider": "typesafe", "model": model}),
    };
    policy(&json!({"pin": pins.iter().map(pin).collect::<Value>()}))
}

/// The `echo` of each pin, once answers from `model` have been written.
fn echoes(pins: &[(&str, Option<&str>)], model: &Value) -> Value {
    let (policy, folder) = (pinning(pins), Folder::new());
    folder.write("policy.json", &policy);
    let sample = sample(&with(sound(), model), Some(&policy));
    let calibration = sample.calibrate(target(0.95));
    calibration.write(folder.path("policy.json"), OffsetDateTime::UNIX_EPOCH).unwrap();
    let written: Value = serde_json::from_str(&folder.text("policy.json")).unwrap();
    let pins = written["decisions"]["q"]["pin"].as_array().unwrap();
    pins.iter().map(|pin| pin["echo"].clone()).collect()
}

#[test]
fn the_matching_pin_gets_the_model_that_answered() {
    let both = json!({"model": "jev-latest", "model_version": "jev-1.14.0"});
    let alias = ("jev-latest", None);
    assert_eq!(echoes(&[alias], &both), json!(["jev-1.14.0"]));
    assert_eq!(echoes(&[alias], &json!({"model": "jev-1.14.0"})), json!(["jev-1.14.0"]));
    assert_eq!(echoes(&[("jev-latest", Some("jev-1.13.0"))], &both), json!(["jev-1.14.0"]));
    let several = [("glide", None), ("jev-preview", None), alias];
    assert_eq!(echoes(&several, &both), json!([null, null, "jev-1.14.0"]));
}

#[test]
fn a_name_that_no_response_would_give_is_no_echo() {
    let asked = json!({"model": "fastino/GLiDE", "model_version": "2026-10"});
    assert_eq!(echoes(&[("fastino/GLiDE", None)], &asked), json!([null]));
    assert_eq!(echoes(&[("jev-latest", None)], &json!({"model": "jev-latest"})), json!([null]));
    assert_eq!(echoes(&[("jev-latest", Some("jev-1"))], &json!({})), json!(["jev-1"]));
}

#[test]
fn several_models_are_listed_and_refused() {
    for member in ["model", "model_version"] {
        let rows = ["jev-2", "jev-1"].map(|name| with(sound(), &json!({member: name})));
        let error = read("rows.jsonl", lines(&rows.concat()), None).unwrap_err();
        assert_has(&error.to_string(), "more than one model (jev-1, jev-2)");
    }
}

#[test]
fn a_model_that_the_pin_does_not_accept_is_refused() {
    let rows = with(sound(), &json!({"model": "jev-1.13.0", "model_version": "jev-1.14.0"}));
    for echo in [None, Some("jev-1.13.0")] {
        let error = read("rows.jsonl", lines(&rows), Some(&pinning(&[("jev-1.13.0", echo)])));
        assert_has(&error.unwrap_err().to_string(), "(jev-1.14.0), and the policy pins jev-1.13.0");
    }
}

#[test]
fn pinned_models_that_were_not_measured_are_pointed_out() {
    let policy = pinning(&[("jev-1", None), ("glide", None)]);
    let sample = sample(&with(sound(), &json!({"model": "glide"})), Some(&policy));
    assert_has(&sample.calibrate(target(0.95)).to_string(), "vouch for one model only");
}

#[test]
fn a_release_other_than_the_pinned_echo_is_pointed_out() {
    let policy = pinning(&[("jev-latest", Some("jev-1"))]);
    let sample = sample(&with(sound(), &json!({"model": "jev-2"})), Some(&policy));
    assert_has(&sample.calibrate(target(0.95)).to_string(), "for jev-2, not the pinned jev-1");
}
