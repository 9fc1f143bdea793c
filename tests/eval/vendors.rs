//! The backends that call a vendor.

use serde_json::{Value, json};

use crate::server::{Answer, Server};
use crate::support::{Folder, each, error_kinds};

fn decision(kind: &str) -> Value {
    let member = if kind == "noul" {
        "labels"
    } else if kind == "score" {
        "levels"
    } else {
        "options"
    };
    json!({"name": "q", "type": kind, member: ["z", "a"], "description": "Which?"})
}

/// The request's text and the report, for one case that gets `answers`.
fn exchange(provider: &str, kind: &str, answers: &Value) -> (String, Value) {
    let reply = json!({"model": "m-1", "answers": answers});
    let server = Server::new(move |_| Answer::json(&reply));
    let members =
        json!({"decision": decision(kind), "backend": server.backend(provider, json!({}))});
    let folder = Folder::with(members, &[]);
    folder.write("cases.jsonl", r#"{"input": {"y": 1.0, "x": 2}}"#);
    let report = folder.json("test c.json");
    assert_eq!(report["results"][0]["result"]["probabilities"], json!({"z": 0.75, "a": 0.25}));
    (server.calls().remove(0).text, report)
}

#[test]
fn systemone_asks_each_kind_of_question() {
    let by_index = json!({"1": 0.25, "0": 0.75});
    for (kind, criteria, answer) in [
        (
            "choice",
            r#","criteria":{"z":null,"a":null}"#,
            json!({"choice": "z", "probabilities": {"a": 0.25, "z": 0.75}}),
        ),
        (
            "score",
            r#","criteria":["z","a"]"#,
            json!({"score": 0.25, "probabilities": by_index, "legend": {"0": "z", "1": "a"}}),
        ),
        ("noul", "", json!({"noul": 0.75, "confidence": 0.1})),
    ] {
        let mut answers = json!({"q": answer});
        answers["q"]["type"] = kind.into();
        let (request, report) = exchange("systemone", kind, &answers);
        let question = format!(r#"{{"type":"{kind}","instructions":"Which?"{criteria}}}"#);
        assert_eq!(
            request,
            format!(r#"{{"model":"m","state":{{"y":1.0,"x":2}},"questions":{{"q":{question}}}}}"#)
        );
        assert_eq!(
            [&report["backend"]["model"], &report["backend"]["model_version"]],
            ["m", "m-1"]
        );
    }
}

#[test]
fn decisions_asks_each_kind_of_question() {
    let options = json!([{"value": "a", "probability": 0.25}, {"value": "z", "probability": 0.75}]);
    let levels = json!([{"value": 0, "label": "z", "probability": 0.75}, {"value": 1, "label": "a", "probability": 0.25}]);
    for (kind, mut question, mut answer) in [
        (
            "choice",
            json!({"type": "choice", "choices": [{"value": "z"}, {"value": "a"}]}),
            json!({"choice": "z", "confidence": 0.5, "probabilities": options}),
        ),
        (
            "score",
            json!({"type": "score", "levels": [{"label": "z"}, {"label": "a"}]}),
            json!({"score": 0.25, "confidence": 0.5, "probabilities": levels}),
        ),
        ("noul", json!({"type": "predicate"}), json!({"probability": 0.75})),
    ] {
        (answer["type"], answer["name"]) = (question["type"].clone(), "q".into());
        (question["name"], question["instructions"]) = ("q".into(), "Which?".into());
        let request: Value =
            serde_json::from_str(&exchange("decisions", kind, &json!([answer])).0).unwrap();
        assert_eq!(
            request,
            json!({"model": "m", "input": r#"{"y":1.0,"x":2}"#, "questions": [question]})
        );
    }
}

/// A report in which each case's input is the reply that it gets.
fn echoed(provider: &str, kind: &str, replies: &[String]) -> Value {
    let server = Server::new(|call| Answer::Reply {
        status: 200,
        header: "x-typesafe-request-id: from-header".into(),
        body: call.body.get("state").unwrap_or(&call.body["input"]).as_str().unwrap().into(),
    });
    let members =
        json!({"decision": decision(kind), "backend": server.backend(provider, json!({}))});
    Folder::with(members, &replies.iter().map(String::as_str).collect::<Vec<_>>())
        .json("test c.json")
}

const CHOICE: &str = r#"{"model":"m-1","answers":{"q":{"type":"choice","choice":"z","probabilities":{"z":0.75,"a":0.25}}}}"#;

#[test]
fn a_doubtful_reply_is_not_an_answer() {
    let replies = [
        CHOICE.to_owned(),
        CHOICE.replace(r#""choice":"z""#, r#""choice":"a""#),
        CHOICE.replace(r#""choice":"z""#, r#""choice":"y""#),
        CHOICE.replace(r#""type":"choice""#, r#""type":"score""#),
        CHOICE.replace(r#""q":"#, r#""other":{},"q":"#),
        CHOICE.replace(r#""model":"m-1""#, r#""model":"m-1","model":"m-2""#),
        CHOICE.replace("0.25", "0.2"),
        CHOICE.replace("0.25", "1e999"),
        format!(r#"{{"success":false,"result":{CHOICE}}}"#),
    ];
    let counts = &echoed("systemone", "choice", &replies)["metrics"]["counts"];
    assert_eq!(
        (&counts["succeeded"], &counts["errors_by_kind"]),
        (&json!(1), &json!({"invalid_response": 8}))
    );

    let score = r#"{"model":"m","answers":{"q":{"type":"score","score":0,"probabilities":{"0":1,"1":0}LEGEND}}}"#;
    let replies =
        ["", r#","legend":{"0":"a","1":"z"}"#].map(|legend| score.replace("LEGEND", legend));
    assert_eq!(
        error_kinds(&echoed("systemone", "score", &replies)),
        json!([null, "invalid_response"])
    );
}

#[test]
fn a_refusal_is_its_own_kind_of_error() {
    let replies =
        [("predicate", "q"), ("refusal", "q"), ("predicate", "other")].map(|(kind, name)| {
            json!({"model": "m", "answers": [{"type": kind, "name": name, "probability": 1}]})
                .to_string()
        });
    assert_eq!(
        error_kinds(&echoed("decisions", "noul", &replies)),
        json!([null, "refused", "invalid_response"])
    );
}

#[test]
fn the_report_tells_which_models_answered_and_what_they_cost() {
    let more = r#"{"id":"gen-1","provider":"Up","usage":{"input_tokens":3,"cost":0.5,"output_tokens":"?","x":1},"#;
    let replies = [
        format!(r#"{{"success":true,"result":{{"state":"Completed","result":{CHOICE}}}}}"#),
        CHOICE.replacen('{', more, 1).replace("m-1", "m-0"),
    ];
    let report = echoed("systemone", "choice", &replies);
    let metadata = json!([
        {"request_id": "from-header"},
        {"request_id": "gen-1", "upstream_provider": "Up", "usage": {"input_tokens": 3, "cost": 0.5}},
    ]);
    assert_eq!(each(&report["results"], "/result/metadata"), metadata);
    assert_eq!(report["backend"]["model_version"], Value::Null);
    assert_eq!(report["backend"]["details"]["served_models"], json!(["m-0", "m-1"]));
    assert_eq!(report["backend"]["details"]["upstream_providers"], json!(["Up"]));
}

#[test]
fn noul_goes_to_the_positive_label_however_it_is_shown() {
    let reply = json!({"model": "m", "answers": {"q": {"type": "noul", "noul": 0.75}}});
    let server = Server::new(move |_| Answer::json(&reply));
    let limit = json!({"max_tv_distance": 0});
    let members = json!({
        "decision": decision("noul"),
        "backend": server.backend("systemone", json!({})),
        "properties": {"option_order": limit, "label_format": limit},
    });
    let report = Folder::with(members, &["x"]).json("fuzz c.json");
    assert_eq!(
        each(&report["properties"]["pairs"], "/result/probabilities/z"),
        json!([0.75, 0.75, 0.75])
    );
}

#[test]
fn a_reply_that_the_gate_reads_is_an_answer_and_its_report_can_be_read() {
    let replies = [
        CHOICE.replace("0.25", "0.24"),
        CHOICE.replace(r#""model":"m-1","#, ""),
        CHOICE.replace("0.75", "0.49").replace("0.25", "0.5"),
    ];
    let report = echoed("systemone", "choice", &replies);
    assert_eq!(each(&report["results"], "/result/selected"), json!(["z", "z", "a"]));
    assert_eq!(each(&report["results"], "/result/model_version"), json!(["m-1", null, "m-1"]));
    let folder = Folder::new();
    folder.write("r.json", report.to_string());
    assert_eq!(folder.json("report r.json")["evaluation"]["probability_tolerance"], 0.05);

    let server = Server::new(move |_| Answer::text(&replies[0]));
    let (backend, strict) =
        (server.backend("systemone", json!({})), json!({"probability_tolerance": 0.001}));
    let members = json!({"decision": decision("choice"), "backend": backend, "evaluation": strict});
    Folder::with(members, &["x"]).refuses("test c.json", "sum to 0.99");
}

#[test]
fn each_provider_is_asked_in_its_own_layout_and_gives_its_request_id() {
    let asked = |kind| json!({"q": {"type": kind, "instructions": "Which?"}});
    let noul = json!({"answers": {"q": {"type": "noul", "noul": 0.75}}});
    let (state, jev) = (json!({"y": 1}), "typesafe/jev");
    for (provider, header, body, reply) in [
        (
            "google",
            "x-request-id",
            json!({"input": r#"{"y":1}"#, "questions": asked("noul")}),
            noul.clone(),
        ),
        (
            "vercel",
            "x-request-id",
            json!({"state": state, "questions": asked("boolean")}),
            json!({"answers": {"q": {"type": "boolean", "probability": 0.75}}}),
        ),
        (
            "cloudflare",
            "cf-ray",
            json!({"input": {"state": state, "questions": asked("noul")}}),
            json!({"success": true, "result": {"state": "Completed", "result": noul}}),
        ),
    ] {
        let header = format!("{header}: r-1");
        let server = Server::new(move |_| Answer::Reply {
            status: 200,
            header: header.clone(),
            body: reply.to_string(),
        });
        let backend = server.backend(provider, json!({"model": jev}));
        let folder = Folder::with(json!({"decision": decision("noul"), "backend": backend}), &[]);
        folder.rows("cases.jsonl", [json!({"input": state})]);
        let result = &folder.json("test c.json")["results"][0]["result"];
        assert_eq!(
            [&result["confidence"], &result["metadata"]["request_id"]],
            [&json!(0.75), &json!("r-1")]
        );
        let mut call = server.calls().remove(0);
        assert_eq!(call.body.as_object_mut().unwrap().remove("model").unwrap(), jev);
        assert_eq!(
            (call.body, call.headers.contains_key("ai-model-id")),
            (body, provider == "vercel")
        );
    }
}
