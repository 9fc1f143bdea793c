//! Fuzzes pointers into text, arguments and the state that the gate writes. An input is a pointer, a
//! subject, arguments and a state, with a NUL between each and the next.

#![no_main]

use curbi_decisions::*;
use serde_json::{Value, json};
use time::OffsetDateTime;

const NOW: OffsetDateTime = OffsetDateTime::UNIX_EPOCH;
const ANSWER: &str = r#"{"answers": {"q": {"type": "noul", "noul": 1}}}"#;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut parts = input.splitn(4, '\0');
    let [pointer, subject, arguments, state] = [(); 4].map(|()| parts.next().unwrap_or_default());
    let policy = json!({
        "questions": {"q": {"type": "noul"}},
        "decisions": {"q": {
            "allowed": ["true"], "act_at": 1, "require_calibration": false,
            "pin": [{"provider": "typesafe", "model": "m"}], "operations": {"true": "pay"},
        }},
        "gate": {"pay": {"requires": ["q"], "subject_at": format!("/state{pointer}")}},
    });
    let Ok(gate) = Gate::from_json(policy.to_string()) else { return };
    let action = || SimpleAction::new("pay", subject).with_arguments_json(arguments);

    let request =
        format!(r#"{{"model":"m","questions":{{"q":{{"type":"noul"}}}},"state":{state}}}"#);
    let exchange =
        Exchange::new(Provider::TYPESAFE, Body::bytes(&request), Body::bytes(ANSWER), NOW);
    if let Ok(verdict) = gate.authorize(action(), &[exchange], NOW) {
        assert!(!verdict.to_string().contains(char::is_control));
        assert!(Digest::of_json(verdict.ruling().to_json().as_bytes()).is_ok());
        if verdict.is_permitted() {
            is_about(&request, pointer, subject, arguments);
        }
    }

    // What the gate writes itself is about the action, unless it is nested too deep to send.
    if let Ok(consultation) = gate.consult_json(action(), state) {
        let post = |request: Request| {
            is_about(request.body(), pointer, subject, arguments);
            Ok::<_, String>(ANSWER)
        };
        let verdict = consultation.decide(NOW, post).unwrap();
        assert!(verdict.is_permitted() || verdict.to_string().contains("deep"), "{verdict}");
    }
});

/// A second opinion on a permit, as far as serde_json can read the texts.
fn is_about(request: &str, pointer: &str, subject: &str, arguments: &str) {
    let (Ok(mut holder), Ok(arguments)) = (request.parse::<Value>(), arguments.parse::<Value>())
    else {
        return;
    };
    let mut found = holder["state"].clone();
    for token in pointer.split('/').skip(1) {
        holder = match found.as_str().map(str::parse) {
            Some(Ok(inside)) => inside,
            Some(Err(_)) => return,
            None => found,
        };
        found = holder.pointer(&format!("/{token}")).expect("the place exists").clone();
    }
    assert!(found == subject || (found.is_number() && found.as_f64() == subject.parse().ok()));
    for (name, value) in arguments.as_object().into_iter().flatten() {
        let digest = |value: &Value| Digest::of_json(value.to_string().as_bytes());
        assert_eq!(digest(&holder[name]), digest(value));
    }
}
