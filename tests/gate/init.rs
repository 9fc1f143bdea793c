//! `curbi init`.

use curbi_decisions::{PolicyFile, Question};
use serde_json::{Value, json};

use crate::support::NOW;

/// The exit status, the policy, and what is said about it.
fn init(request: impl Into<Vec<u8>>, arguments: &str) -> (i32, String, String) {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_curbi"));
    let output = command
        .args(["init", "-"])
        .args(arguments.split_whitespace())
        .write_stdin(request)
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

const REQUEST: &str = include_str!("../../examples/refund/request.json");

#[test]
fn it_writes_a_policy_that_lacks_only_its_calibration() {
    let (status, policy, said) =
        init(REQUEST, "--operation billing.refund --permit refund_eligible=eligible");
    insta::assert_snapshot!(format!("{policy}\n{said}"));
    let found = PolicyFile::from_reader("p.yaml", policy.as_bytes()).unwrap().lint(NOW).unwrap();
    assert!(
        status == 0 && found.len() == 1 && found[0].message().contains("run curbi calibrate"),
        "{found:?}"
    );
}

#[test]
fn it_never_guesses_which_answer_permits() {
    let (_, policy, said) = init(format!("\u{feff}{REQUEST}"), "");
    assert_eq!(
        PolicyFile::from_reader("p.yaml", policy.as_bytes())
            .unwrap()
            .gate()
            .unwrap()
            .operations()
            .len(),
        0
    );
    assert!(said.contains("--permit refund_eligible=OPTION"), "{said}");
}

#[test]
fn any_wording_in_any_shape_survives_the_trip_through_yaml() {
    let odd = "no: #\"\n\u{1b}\u{85}\u{2028}é🙂 {a}";
    let choice = json!({"type": "choice", "instructions": odd, "criteria": {"1.10": null, "no": odd, "null": "~"}});
    let listed = json!({"type": "choice", "name": "true", "instructions": odd, "choices": [{"value": "no"}, {"value": true}]});
    let state = json!({"ticketId": 7, "cents": 5});
    for (request, question, pin) in [
        (
            json!({"model": "jev-1.13.0", "state": state, "questions": {"true": choice}}),
            &choice,
            "typesafe",
        ),
        (
            json!({"model": "typesafe/jev", "input": {"state": state, "questions": {"true": choice}}}),
            &choice,
            "cloudflare",
        ),
        (
            json!({"model": "gpt-6-luna", "input": state.to_string(), "questions": [listed]}),
            &listed,
            "openai",
        ),
    ] {
        let (_, policy, _) = init(request.to_string(), "--permit true=no");
        let file = PolicyFile::from_reader("p.yaml", policy.as_bytes()).unwrap();
        assert_eq!(
            file.gate().unwrap().question("true"),
            Some(&Question::new(question).unwrap()),
            "{policy}"
        );
        let policy: Value = serde_json::from_slice(&file.to_json().unwrap()).unwrap();
        assert_eq!(policy["decisions"]["true"]["pin"][0]["provider"], pin);
        assert_eq!(policy["gate"]["my.operation"]["subject_at"], "/state/ticketId");
    }
}

#[test]
fn it_names_what_is_wrong_and_replaces_no_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (request, arguments, cause) in [
        ("{", "", "not JSON"),
        (include_str!("../../examples/refund/sure.json"), "--provider fastino", "not a request"),
        (&REQUEST.replace("fastino/GLiDE", "mine"), "", "--provider"),
        (REQUEST, "--provider Fastino", "no provider's label"),
        (REQUEST, "--permit refund_eligibel=eligible", "did you mean"),
        (REQUEST, "--permit refund_eligible=yes", "only eligible, ineligible, unclear"),
        (REQUEST, &format!("-o {}", file.path().display()), "exists"),
    ] {
        let (status, policy, said) = init(request, arguments);
        assert!(status == 2 && policy.is_empty() && said.contains(cause), "{said}");
    }
}
