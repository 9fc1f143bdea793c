//! `--policy`: what is measured is what the gate will ask.

use curbi_decisions::Question;
use serde_json::{Value, json};

use crate::server::{Answer, Server};
use crate::support::{Folder, each, extend};

const QUESTION: &str =
    r#"{"type":"choice","instructions":"Refund?","criteria":{"z":"Broken","a":"Anything else"}}"#;

fn write_policy(folder: &Folder, question: &str) {
    let decision = json!({
        "allowed": ["z", "a"], "act_at": 0.9, "operations": {"z": "refund"},
        "pin": [{"provider": "typesafe", "model": "m"}],
    });
    folder.write(
        "p.json",
        format!(r#"{{"questions": {{"q": {question}}}, "decisions": {{"q": {decision}}}}}"#),
    );
}

/// Favours the option that is described as `Broken`, in whichever shape it is asked.
fn server() -> Server {
    Server::new(|call| {
        let odds = |description: &Value| if description == "Broken" { 0.75 } else { 0.25 };
        let mut answer = json!({"type": "choice", "confidence": 0.5});
        if let Some(choices) = call.body["questions"][0]["choices"].as_array() {
            let entry =
                |c: &Value| json!({"value": c["value"], "probability": odds(&c["description"])});
            let choice = &choices.iter().find(|c| c["description"] == "Broken").unwrap()["value"];
            let numbers: Value = choices.iter().map(entry).collect();
            extend(&mut answer, json!({"name": "q", "choice": choice, "probabilities": numbers}));
            return Answer::json(&json!({"answers": [answer]}));
        }
        let criteria = call.body["questions"]["q"]["criteria"].as_object().unwrap();
        let choice = criteria.iter().find(|(_, text)| *text == "Broken").unwrap().0;
        let numbers: Value = criteria.iter().map(|(option, text)| (option, odds(text))).collect();
        extend(&mut answer, json!({"choice": choice, "probabilities": numbers}));
        Answer::json(&json!({"answers": {"q": answer}}))
    })
}

fn folder(backend: &Value, options: [&str; 2], properties: &Value) -> Folder {
    let decision = json!({"name": "q", "type": "choice", "options": options});
    let members = json!({"decision": decision, "backend": backend, "properties": properties});
    let folder = Folder::with(members, &["It broke."]);
    write_policy(&folder, QUESTION);
    folder
}

#[test]
fn the_policys_wording_is_sent_and_recorded_whatever_the_contracts_order() {
    let server = server();
    let folder = folder(&server.backend("systemone", json!({})), ["a", "z"], &json!({}));
    folder.refuses("test c.json", "backend.instructions: is required");
    assert_eq!(folder.run("validate c.json --policy p.json").code, 0);
    folder.refuses("test c.json --policy p.json -o p.json", "would replace the input");

    let report = folder.json("test c.json --policy p.json");
    let body = format!(r#"{{"model":"m","state":"It broke.","questions":{{"q":{QUESTION}}}}}"#);
    assert_eq!(server.calls()[0].text, body);
    assert_eq!(report["results"][0]["result"]["probabilities"], json!({"a": 0.25, "z": 0.75}));
    let details = &report["backend"]["details"];
    let digest = Question::from_json(QUESTION).unwrap().digest();
    assert_eq!(
        [&details["question"], &details["question_digest"]],
        [&json!(QUESTION), &json!(digest)]
    );
}

#[test]
fn a_property_moves_each_description_with_its_option_and_replay_keeps_the_policy() {
    let limit = json!({"max_tv_distance": 0});
    let properties = json!({"option_order": limit, "label_format": limit});
    for provider in ["systemone", "decisions"] {
        let server = server();
        let folder = folder(&server.backend(provider, json!({})), ["z", "a"], &properties);
        let report = folder.json("fuzz c.json --policy p.json -o r.json");
        assert_eq!(
            each(&report["properties"]["pairs"], "/result/probabilities/z"),
            json!([0.75, 0.75, 0.75])
        );
        let mut bodies: Vec<_> = server.calls().into_iter().map(|call| call.text).collect();
        bodies.sort();
        bodies.dedup();
        assert_eq!(bodies.len(), 4);
        assert_eq!(folder.json("replay r.json --id option_order/case-1/0")["status"], "pass");
    }
}

#[test]
fn an_answer_to_another_wording_is_not_reused() {
    let server = Server::new(|call| match call.body["state"].as_str() {
        Some("last") => Answer::status(402, ""),
        _ => Answer::json(&json!({"answers": {"q": {"type": "refusal"}}})),
    });
    let folder = folder(&server.backend("systemone", json!({})), ["z", "a"], &json!({}));
    folder.rows("cases.jsonl", [json!({"input": "first"}), json!({"input": "last"})]);
    let line = "test c.json --policy p.json --max-concurrency 1";
    folder.refuses(line, "402");
    for (question, calls) in [(QUESTION.to_owned(), 3), (QUESTION.replace("Broken", "Lost"), 5)] {
        write_policy(&folder, &question);
        folder.refuses(&format!("{line} --resume curbi-eval.partial"), "402");
        assert_eq!(server.calls().len(), calls);
    }
}

#[test]
fn nothing_is_sent_that_would_measure_something_else() {
    let server = server();
    let (backend, limit) = (server.backend("systemone", json!({})), json!({"max_flip_rate": 0}));
    let reordered = folder(&backend, ["a", "z"], &json!({"option_order": limit}));
    reordered.refuses("fuzz c.json --policy p.json", "needs the options in the policy's order");
    for (question, fault) in [
        (r#""varies""#, "questions.q: has no fixed wording"),
        (r#"{"type": "noul"}"#, "does not fit the policy's question"),
        (&QUESTION.replace(r#""z""#, r#""y""#), "does not fit the policy's question"),
    ] {
        write_policy(&reordered, question);
        reordered.refuses("test c.json --policy p.json", fault);
    }
    let mock = folder(&json!({"provider": "mock"}), ["z", "a"], &json!({}));
    mock.refuses("test c.json --policy p.json", "--policy is for a vendor");
    assert!(server.calls().is_empty());
}
