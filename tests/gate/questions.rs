//! A question's wording: what is one, who can be sent it, and what counts as the same.

use curbi_decisions::{Body, Exchange, Gate, Provider, Question, SimpleAction};
use serde_json::{Value, json};

use crate::support::{NOW, patched};

fn gate(question: &Value, id: &str, provider: &str) -> Result<Gate, String> {
    let option = Question::new(question).unwrap().options().next().unwrap().to_owned();
    let pin = json!([{"provider": provider, "model": "m"}]);
    let decision = json!({"allowed": [option], "act_at": 1, "require_calibration": false, "pin": pin, "operations": {option: "pay"}});
    let entry = json!({"requires": [id], "subject_at": "unchecked"});
    let policy =
        json!({"questions": {id: question}, "decisions": {id: decision}, "gate": {"pay": entry}});
    Gate::from_json(policy.to_string()).map_err(|error| error.to_string())
}

#[test]
fn a_question_offers_two_or_more_different_options() {
    let options = |question: Value| match Question::new(&question) {
        Ok(question) => question.options().collect::<Vec<_>>().join(" "),
        Err(error) => error.to_string(),
    };
    let values = |values: Value| json!({"type": "choice", "choices": values.as_array().unwrap().iter().map(|it| json!({"value": it})).collect::<Value>()});
    assert_eq!(
        options(json!({"type": "score", "levels": [{"label": "low"}, {"label": "high"}]})),
        "low high"
    );
    assert_eq!(options(json!({"type": "score", "criteria": {"1": "low", "5": "high"}})), "0 1");
    assert_eq!(options(values(json!(["a", true]))), "a true");
    assert!(options(values(json!(["a"]))).contains("two options or more"));
    assert!(options(values(json!(["a", "true", true]))).contains("an option twice"));
}

#[test]
fn its_digest_covers_all_that_a_model_is_told() {
    let choice = |criteria| {
        Question::from_json(format!(r#"{{"type": "choice", "criteria": {criteria}}}"#)).unwrap()
    };
    assert_eq!(choice(r#"{"a": 1.0, "b": null}"#), choice(r#"{"a":1,"b":null}"#));
    assert_ne!(choice(r#"{"a": 1, "b": null}"#), choice(r#"{"b": null, "a": 1}"#));
    assert_ne!(choice(r#"{"a": 1, "b": null}"#), choice(r#"{"a": 2, "b": null}"#));
}

#[test]
fn the_meanings_of_yes_and_no_are_part_of_the_wording() {
    let worded = json!({"type": "noul", "instructions": "Is it?", "criteria": {"true": "It is"}});
    let told = |changes: Value, answer: Value| {
        let request = json!({"model": "m", "questions": {"q": patched(worded.clone(), &changes)}});
        let request = request.to_string().replace("\"NULL\"", "null");
        let exchange = Exchange::new(
            Provider::TYPESAFE,
            Body::bytes(&request),
            Body::value(&json!({"answers": {"q": answer}})),
            NOW,
        );
        gate(&worded, "q", "typesafe")
            .unwrap()
            .authorize(SimpleAction::new("pay", "A-1"), &[exchange], NOW)
            .unwrap()
            .to_string()
    };
    let yes = || json!({"type": "noul", "noul": 1});
    assert!(told(json!({"criteria": {"false": "NULL"}}), yes()).ends_with("proceed"));
    for criteria in [
        json!({"true": "It is not"}),
        json!({"false": "It is not"}),
        json!({"true": null, "false": "It is"}),
    ] {
        assert!(told(json!({"criteria": criteria}), yes()).contains("it has other criteria"));
    }
    let refusal = json!({"type": "refusal"});
    assert!(told(json!({"type": "choice"}), refusal).contains("it has another type"));
}

#[test]
fn a_pinned_provider_must_take_the_question() {
    let noul = |instructions: Value| json!({"type": "noul", "instructions": instructions});
    let score = |levels: usize| json!({"type": "score", "instructions": "?", "criteria": vec!["a"; levels]});
    let keyed = json!({"type": "score", "criteria": {"0": "a", "1": "b"}});
    let choice = |options: usize, meaning: Value| json!({"type": "choice", "instructions": "?", "criteria": (0..options).map(|n| (format!("o{n}"), meaning.clone())).collect::<Value>()});
    for (question, id, takes, refuses, why) in [
        (noul(Value::Null), "q", "typesafe", "openai", "needs instructions"),
        (noul(json!("")), "q", "openai", "google", "needs instructions"),
        (noul(json!({"a": 1})), "q", "typesafe", "fastino", "only text as instructions"),
        (noul(json!({"a": 1})), "q", "vercel", "openai", "only text"),
        (noul(json!("?")), "a.b", "fastino", "google", "in an id"),
        (score(11), "a_b-1", "google", "typesafe", "at most 10"),
        (score(10), "q", "typesafe", "openai", "a score's options differ"),
        (keyed, "q", "fastino", "typesafe", "only as a list"),
        (choice(255, json!({"a": 1})), "q", "typesafe", "google", "only text in criteria"),
        (choice(2, json!(["a"])), "q", "perplexity", "openai", "only text"),
    ] {
        assert_eq!(gate(&question, id, takes).err(), None, "{question}");
        assert!(gate(&question, id, refuses).unwrap_err().contains(why), "{question}");
    }
    assert!(gate(&choice(256, Value::Null), "q", "typesafe").unwrap_err().contains("at most 255"));
}
