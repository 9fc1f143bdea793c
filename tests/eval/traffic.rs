//! The vendor backends on replies that real vendors sent.

use std::path::Path;
use std::{env, fs};

use serde_json::{Value, json};

use crate::server::{Answer, Server};
use crate::support::Folder;

/// The labels of a question, if a contract could ask it, with the probability that the answer
/// gives each.
fn labels(question: &Value, answer: &Value) -> Option<Vec<(String, Value)>> {
    let given = &answer["probabilities"];
    let text = |label: &Value| label.as_str().map(str::to_owned);
    if let Some(yes) = answer.get("noul").or(answer.get("probability")) {
        return Some(vec![
            ("yes".into(), yes.clone()),
            ("no".into(), (1.0 - yes.as_f64()?).into()),
        ]);
    }
    let labels: Vec<_> = match (given, &question["criteria"]) {
        (Value::Array(entries), _) => {
            let entry = |e: &Value| {
                Some((text(e.get("label").unwrap_or(&e["value"]))?, e["probability"].clone()))
            };
            entries.iter().map(entry).collect::<Option<_>>()?
        }
        (Value::Object(given), _) if question["type"] == "choice" => {
            given.clone().into_iter().collect()
        }
        (Value::Object(_), Value::Array(levels)) => {
            let level =
                |(at, level): (usize, _)| Some((text(level)?, given[at.to_string()].clone()));
            levels.iter().enumerate().map(level).collect::<Option<_>>()?
        }
        _ => return None,
    };
    (labels.len() > 1).then_some(labels)
}

#[test]
#[ignore = "reads the outside traffic in CURBI_REFERENCE_DATA"]
fn every_answer_to_a_question_that_a_contract_could_ask_is_read() {
    let folder = env::var("CURBI_REFERENCE_DATA").expect("CURBI_REFERENCE_DATA names the folder");
    let exchanges = fs::read_to_string(Path::new(&folder).join("traffic/exchanges.jsonl")).unwrap();
    let server = Server::new(|call| {
        Answer::text(call.body.get("state").unwrap_or(&call.body["input"]).as_str().unwrap())
    });
    let mut read = 0;
    for exchange in exchanges.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        if exchange["expect"]["error"].is_string() {
            continue;
        }
        let [request, response]: [Value; 2] = ["request", "response"]
            .map(|side| serde_json::from_str(exchange[side].as_str().unwrap()).unwrap());
        let places = ["/answers", "/result/answers", "/result/result/answers"];
        let place = places.into_iter().find(|place| response.pointer(place).is_some()).unwrap();
        let questions = request.get("questions").unwrap_or(&request["input"]["questions"]);
        let asked: Vec<(&Value, &Value)> = match response.pointer(place).unwrap() {
            Value::Array(answers) => questions.as_array().unwrap().iter().zip(answers).collect(),
            answers => {
                answers.as_object().unwrap().iter().map(|(id, a)| (&questions[id], a)).collect()
            }
        };
        for (question, answer) in asked {
            let Some(labels) = labels(question, answer) else { continue };
            // A contract asks one question, so the reply keeps its envelope and one answer.
            let (mut reply, mut answer) = (response.clone(), answer.clone());
            *reply.pointer_mut(place).unwrap() = if exchange["shape"] == "decisions" {
                answer["name"] = "q".into();
                json!([answer])
            } else {
                json!({"q": answer})
            };
            let (kind, member) = match question["type"].as_str().unwrap() {
                "choice" => ("choice", "options"),
                "score" => ("score", "levels"),
                _ => ("noul", "labels"),
            };
            let names: Vec<_> = labels.iter().map(|(name, _)| name).collect();
            let members = json!({
                "decision": {"name": "q", "type": kind, member: names, "description": "?"},
                "backend": server.backend(exchange["shape"].as_str().unwrap(), json!({})),
                "evaluation": {"probability_tolerance": 0.02},
            });
            let run = Folder::with(members, &[&reply.to_string()]).run("test c.json -f json");
            assert_eq!(run.code, 0, "{}: {}\n{reply}", exchange["source"], run.stderr);
            let found = &run.json()["results"][0]["result"]["probabilities"];
            assert!(
                labels.iter().all(|(name, p)| found[name].as_f64() == p.as_f64()),
                "{}",
                exchange["source"]
            );
            read += 1;
        }
    }
    assert_eq!(read, 95);
}
