//! Records, receipts and policies are read back whole, or not at all.

use curbi_decisions::{
    Body, ConfidenceSource, Digest, Findings, Gate, Hold, Malformed, Permit, Policy, Provider,
    QuestionType, ReadError, Receipt, Record, Routing, Shape, SimpleAction,
    compile_decision_policy, decision_receipt, normalize_systemone, route,
};
use serde_json::{Value, json};

use crate::support::{NOW, answer, patched};

const POLICY: &str =
    r#"{"decisions":{"q":{"allowed":["z"],"act_at":0.5,"operations":{"z":"pay"}}}}"#;

fn record() -> Record {
    let request = r#"{"model":"m","questions":{"q":{"type":"choice","criteria":{"z":0,"a":0,"10":0,"9":0}}}}"#;
    let response = r#"{"answers":{"q":{"type":"choice","choice":"z","confidence":1,"probabilities":{"z":1,"a":1e-7,"10":0,"9":0}}}}"#;
    normalize_systemone(
        Provider::TYPESAFE,
        Body::bytes(request),
        Body::bytes(response),
        Some("today"),
    )
    .unwrap()
    .remove(0)
}

fn receipt() -> Receipt {
    let (policy, records) = (compile_decision_policy(POLICY).unwrap(), [record()]);
    decision_receipt(
        &policy,
        "q",
        &records,
        &route(&policy, "q", &records, NOW).unwrap(),
        Some("sha256:prev"),
    )
    .unwrap()
}

#[test]
fn serde_keeps_every_member_in_its_place() {
    fn again<T: serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
        serde_json::from_str(&serde_json::to_string_pretty(value).unwrap()).unwrap()
    }
    assert!(
        record().to_json().contains(
            r#""options":["9","10","z","a"],"probabilities":{"9":0,"10":0,"z":1,"a":1e-7}"#
        )
    );
    assert_eq!(again(&record()).to_json(), record().to_json());
    assert_eq!(serde_json::to_string(&receipt()).unwrap(), receipt().to_json());
    assert_eq!(again(&receipt()), receipt());
    let policy = compile_decision_policy(POLICY).unwrap();
    assert_eq!(again(&policy).to_json(), policy.to_json());
}

#[test]
fn accessors_show_what_the_json_says() {
    let receipt = receipt();
    assert_eq!(
        (receipt.question_id(), receipt.selected(), receipt.previous()),
        ("q", Some("z"), Some("sha256:prev"))
    );
    assert_eq!(receipt.record_digests(), [record().digest()]);
    assert_eq!(Some(receipt.policy_digest()), compile_decision_policy(POLICY).unwrap().digest("q"));
    assert_eq!(
        (record().received_at(), record().model(), record().model_echo()),
        (Some("today"), "m", None)
    );

    let unsure =
        answer(Body::bytes(r#"{"answers":{"q":{"type":"noul","noul":0.25}}}"#)).unwrap().remove(0);
    assert_eq!((unsure.shape(), unsure.question_type()), (Shape::Systemone, QuestionType::Noul));
    assert_eq!(
        (unsure.confidence(), unsure.confidence_source()),
        (Some(0.5), Some(ConfidenceSource::Derived))
    );
    assert!(unsure.probabilities().unwrap().eq([("true", Some(0.25)), ("false", Some(0.75))]));
}

#[test]
fn a_record_with_a_missing_wrong_or_unknown_member_is_refused() {
    let stored: Value = serde_json::to_value(record()).unwrap();
    let read = |changes: Value| Record::from_json(patched(stored.clone(), &changes).to_string());
    for key in stored.as_object().unwrap().keys() {
        assert!(
            matches!(read(json!({key: null})), Err(ReadError::Member(named)) if named == key),
            "{key}"
        );
        assert!(
            matches!(read(json!({key: [7]})), Err(ReadError::Member(named)) if named == key),
            "{key}"
        );
    }
    assert_eq!(read(json!({"options": ["z", "z"]})), Err(ReadError::Member("options")));
    assert_eq!(read(json!({"note": 1})), Err(ReadError::Altered));
}

#[test]
fn a_changed_receipt_is_refused() {
    let stored: Value = serde_json::to_value(receipt()).unwrap();
    for change in [
        json!({"selected": "a"}),
        json!({"signed": true}),
        json!({"receipt_digest": Digest::of_bytes(b"")}),
    ] {
        assert_eq!(
            Receipt::from_json(patched(stored.clone(), &change).to_string()),
            Err(ReadError::Altered)
        );
    }
}

#[test]
fn the_types_can_cross_threads() {
    fn shareable<T: Send + Sync + 'static>() -> usize {
        size_of::<T>()
    }
    let sizes = [
        shareable::<(Gate, Policy, Record, Routing, Receipt, Findings, Malformed)>(),
        shareable::<(Permit<SimpleAction>, Hold<SimpleAction>)>(),
    ];
    assert!(sizes.iter().all(|&size| size < 1024), "{sizes:?}");
}
