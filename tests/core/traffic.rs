//! Exchanges in real vendors' shapes.

use curbi_decisions::{
    Body, Digest, MalformedKind, Provider, Record, normalize_decisions, normalize_systemone,
};
use serde_json::{Value, json};

use crate::support::reference_file;

#[test]
#[ignore = "needs the recorded vendor traffic in CURBI_REFERENCE_DATA"]
fn recorded_exchanges_give_what_is_expected() {
    let lines = String::from_utf8(reference_file("traffic/exchanges.jsonl")).unwrap();
    for line in lines.lines() {
        let exchange: Value = serde_json::from_str(line).unwrap();
        let text = |key: &str| exchange[key].as_str().unwrap();
        let normalize =
            if text("shape") == "decisions" { normalize_decisions } else { normalize_systemone };
        let provider = Provider::new(text("provider"));
        let actual = match normalize(
            provider,
            Body::bytes(text("request")),
            Body::bytes(text("response")),
            None,
        ) {
            Ok(records) => {
                let array = format!(
                    "[{}]",
                    records.iter().map(Record::to_json).collect::<Vec<_>>().join(",")
                );
                json!({"records": records.len(), "digest": Digest::of_json(array.as_bytes()).unwrap()})
            }
            Err(error) => {
                let has_words =
                    error.vendor_text().is_some() || error.kind() == MalformedKind::Json;
                assert!(
                    has_words || exchange["status"] == 200,
                    "no vendor's text in {}",
                    text("response")
                );
                json!({"error": error.to_string()})
            }
        };
        assert_eq!(actual, exchange["expect"], "{}", text("source"));
    }
    assert_eq!(lines.lines().count(), 78);
}
