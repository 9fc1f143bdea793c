//! From labelled cases to a permit, against a model on the loopback interface.

use httpmock::{Mock, MockServer};
use serde_json::{Value, json};

use crate::support::{Folder, assert_has, cases, lines};

const POLICY: &str = "\
questions:
  refundable: {type: noul, instructions: Refund it?}
gate:
  billing.refund: {requires: [refundable], subject_at: /state/order_id}
decisions:
  refundable:
    allowed: ['true', 'false']
    act_at: 1
    pin: [{provider: typesafe, model: jev-latest}]
    operations: {'true': billing.refund}
";

/// A model behind the alias that is sure of broken and of unwanted goods, and guesses at the rest.
fn serve<'s>(server: &'s MockServer, version: &str) -> [Mock<'s>; 3] {
    [("broken", 0.96), ("unwanted", 0.03), ("late", 0.7)].map(|(word, noul)| {
        let answers = json!({"refundable": {"type": "noul", "noul": noul}});
        server.mock(|when, then| {
            when.body_includes(word);
            then.body(json!({"model": version, "answers": answers}).to_string());
        })
    })
}

/// Asks the model as a host would, and then the gate.
#[track_caller]
fn check(folder: &Folder, server: &MockServer, state: &str, status: i32) -> Value {
    let questions = json!({"refundable": {"type": "noul", "instructions": "Refund it?"}});
    let request =
        json!({"model": "jev-latest", "state": {"order_id": "A-1", "text": state}, "questions": questions}).to_string();
    let agent = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
    let response = agent.post(server.url("/")).send(&request).unwrap().body_mut().read_to_vec();
    folder.write("request.json", request).write("response.json", response.unwrap());
    let arguments = "check --policy policy.yaml --operation billing.refund --subject A-1 --json \
                     --provider typesafe --request request.json --response response.json";
    let verdict: Value = folder.run(arguments, status).stdout.parse().unwrap();
    verdict["decisions"][0]["reasons"].clone()
}

#[test]
fn the_gate_permits_once_calibrated_and_holds_when_the_alias_moves() {
    let (folder, server) = (Folder::new(), MockServer::start());
    let contract = json!({
        "schema_version": "0.1",
        "decision": {"name": "refundable", "type": "noul", "description": "Refund it?"},
        "backend": {"provider": "systemone", "url": server.url("/"), "model": "jev-latest"},
        "dataset": "cases.jsonl",
    });
    let cases =
        [("broken", "yes", 50), ("unwanted", "no", 30), ("late", "yes", 10), ("late", "no", 15)]
            .map(|(input, expected, count)| cases(count, input, expected));
    folder.write("contract.json", contract.to_string()).write("policy.yaml", POLICY);
    folder.write("cases.jsonl", lines(&cases.concat()));
    let calibrate = || {
        folder.run("eval test contract.json -o report.json", 0);
        let arguments = "report.json --accuracy 0.9 --policy policy.yaml --question refundable";
        let ran = folder.run(&format!("calibrate {arguments} --write"), 0);
        assert_eq!(ran.stderr, "policy.yaml: wrote act_at and calibration\n");
    };

    let first = serve(&server, "jev-1.13.0");
    calibrate();
    let report: Value = folder.text("report.json").parse().unwrap();
    assert_has(&folder.text("policy.yaml"), &format!("measured_at: {}", report["created_at"]));
    assert_eq!(check(&folder, &server, "broken", 0), json!([]));
    assert_eq!(check(&folder, &server, "late", 1), json!(["below_threshold"]));

    for mut mock in first {
        mock.delete();
    }
    serve(&server, "jev-1.14.0");
    assert_eq!(check(&folder, &server, "broken", 1), json!(["model_mismatch"]));

    calibrate();
    assert_eq!(check(&folder, &server, "broken", 0), json!([]));
}
