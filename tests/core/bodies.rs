//! Taking in a body: its three forms, its limits, and what an error tells.

use std::collections::BTreeMap;

use curbi_decisions::{
    Body, Digest, MAX_BYTES, MalformedKind, Provider, Side, normalize_decisions,
    normalize_systemone,
};
use proptest::prelude::*;
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::support::answer;

const SURE: &str = r#"{ "answers": {"q": {"type": "noul", "noul": 9e-1}} }"#;

#[test]
fn a_digest_covers_the_bytes_if_there_are_any() {
    let value = json!({"answers": {"q": {"noul": 0.9, "type": "noul"}}});
    let binding =
        |body| answer(body).map(|r| (r[0].response_digest(), r[0].response_is_bytes_bound()));
    assert_eq!(binding(Body::bytes(SURE)), Ok((Digest::of_bytes(SURE.as_bytes()), true)));
    assert_eq!(binding(Body::both(SURE, &value)), binding(Body::bytes(SURE)));
    assert_eq!(
        binding(Body::value(&value)),
        Ok((Digest::of_json(SURE.as_bytes()).unwrap(), false))
    );

    let error = binding(Body::both(SURE, &json!({"answers": {}}))).unwrap_err();
    assert_eq!((error.kind(), error.side()), (MalformedKind::Disagreement, Some(Side::Response)));
}

#[test]
fn a_body_may_have_64_mib_and_no_more() {
    let mut text =
        format!(r#"{{"answers":{{"q":{{"type":"noul","noul":1}}}},"x":"{}"#, "x".repeat(MAX_BYTES));
    text.replace_range(MAX_BYTES - 2.., "\"}");
    assert!(answer(Body::bytes(&text)).is_ok());

    text.push(' ');
    for body in [Body::bytes(&text), Body::value(&text)] {
        assert_eq!(
            answer(body).unwrap_err().to_string(),
            "malformed: responseBytes: larger than 64 MiB"
        );
    }
}

#[test]
fn a_value_that_cannot_be_written_is_refused() {
    struct Bottomless;

    impl Serialize for Bottomless {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            [Self].serialize(serializer)
        }
    }
    let message = |body| answer(body).unwrap_err().to_string();
    assert_eq!(
        message(Body::value(&Bottomless)),
        "malformed: responseBytes: nested deeper than 128"
    );
    assert_eq!(
        message(Body::value(&BTreeMap::from([((1, 2), 3)]))),
        "malformed: responseBytes: not JSON"
    );
}

#[test]
fn an_error_says_what_came_instead_of_an_answer() {
    use MalformedKind::{ByteOrderMark, Empty, HtmlPage, Json, Response, VendorError};
    let cases = [
        ("", Empty, None),
        ("\u{feff}{}", ByteOrderMark, None),
        ("<!DOCTYPE html>\n<TITLE>502 Bad\n Gateway</TITLE>", HtmlPage, Some("502 Bad Gateway")),
        ("upstream connect error", Json, Some("upstream connect error")),
        (r#"{"answers": {"q": "the customer's"#, Json, None),
        (r#"{"error": {"message": "No credit", "code": 402}}"#, VendorError, Some("No credit")),
        (r#"{"error": {"code": "RateLimitReached"}}"#, VendorError, Some("RateLimitReached")),
        (
            r#"{"detail": [{"msg": "Field required", "input": "private"}]}"#,
            VendorError,
            Some("Field required"),
        ),
        (
            r#"{"success": false, "errors": [{"message": "No such model"}]}"#,
            VendorError,
            Some("No such model"),
        ),
        (r#"{"success": true, "result": {"state": "Queued"}}"#, VendorError, Some("Queued")),
        (r#"{"answers": {}}"#, Response, None),
    ];
    for (response, kind, text) in cases {
        let error = answer(Body::bytes(response)).unwrap_err();
        assert_eq!((error.kind(), error.vendor_text()), (kind, text), "{response}");
    }
    let long = json!({"error": "word ".repeat(1000)});
    assert_eq!(answer(Body::value(&long)).unwrap_err().vendor_text().unwrap().chars().count(), 300);
}

#[test]
fn many_answers_may_come_in_any_order() {
    let options: Vec<_> = (0..40).map(|n| format!("option {n}")).collect();
    let members = |names: &mut dyn Iterator<Item = &String>, value: &str| {
        names.map(|name| format!("\"{name}\":{value}")).collect::<Vec<_>>().join(",")
    };
    let request = format!(
        r#"{{"model":"m","questions":{{{}}}}}"#,
        members(&mut options.iter(), r#"{"type":"noul"}"#)
    );
    let response = format!(
        r#"{{"answers":{{{}}}}}"#,
        members(&mut options.iter().rev(), r#"{"type":"noul","noul":1}"#)
    );
    let records = normalize_systemone(
        Provider::TYPESAFE,
        Body::bytes(&request),
        Body::bytes(&response),
        None,
    )
    .unwrap();
    assert!(
        records.len() == 40 && records.is_sorted_by_key(|record| record.question_id().to_owned())
    );

    let choices: Vec<_> = options.iter().map(|value| json!({"value": value})).collect();
    let given: Vec<_> = options
        .iter()
        .zip(0..)
        .map(|(value, n)| json!({"value": value, "probability": n}))
        .collect();
    let request = json!({"model": "m", "questions": [{"type": "choice", "choices": choices}]});
    let reversed: Vec<_> = given.into_iter().rev().collect();
    let response = json!({"answers": [{"type": "choice", "choice": "option 31", "confidence": 1, "probabilities": reversed}]});
    let records =
        normalize_decisions(Provider::OPENAI, Body::value(&request), Body::value(&response), None)
            .unwrap();
    assert_eq!(
        (records[0].selected(), records[0].probability("option 31")),
        (Some("option 31"), Some(31.0))
    );
}

/// Every form that serde has, with members in and out of order.
#[derive(Debug, Clone, serde::Serialize)]
enum Anything {
    Unit,
    Whole(i128, u64, i8),
    Floats {
        wide: f64,
        narrow: f32,
    },
    Letters(char, String),
    Maybe(Option<()>),
    ByNumber(std::collections::BTreeMap<i32, bool>),
    #[serde(untagged)]
    List(Vec<Anything>),
    #[serde(untagged)]
    ByName(std::collections::BTreeMap<String, Anything>),
    #[serde(untagged)]
    Amount(f64),
}

fn anything() -> impl Strategy<Value = Anything> {
    const TEXT: &str = "[a-b\"\\\\\n !\u{e9}\u{e000}\u{1f600}]{0,3}";
    let leaf = prop_oneof![
        Just(Anything::Unit),
        any::<(i128, u64, i8)>().prop_map(|(a, b, c)| Anything::Whole(
            a >> (c & 127),
            b >> (c & 63),
            c
        )),
        any::<(f64, f32)>().prop_map(|(wide, narrow)| Anything::Floats { wide, narrow }),
        (any::<char>(), TEXT).prop_map(|(letter, text)| Anything::Letters(letter, text)),
        any::<Option<()>>().prop_map(Anything::Maybe),
        prop::collection::btree_map(-3..12, any::<bool>(), 0..3).prop_map(Anything::ByNumber),
        (0..5_000_000_000_u64, 0..10_i32)
            .prop_map(|(cents, shift)| Anything::Amount((cents >> (3 * shift)) as f64 / 100.0)),
    ];
    leaf.prop_recursive(3, 8, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Anything::List),
            prop::collection::btree_map(TEXT, inner, 0..4).prop_map(Anything::ByName),
        ]
    })
}

proptest! {
    #![proptest_config(crate::support::seeded(2000))]

    #[test]
    fn a_value_means_what_serde_json_writes_for_it(more in anything()) {
        #[derive(serde::Serialize)]
        struct Response { answers: serde_json::Value, more: Anything }

        let response = Response { answers: json!({"q": {"noul": 1, "type": "noul"}}), more };
        let text = serde_json::to_vec(&response)?;
        prop_assert_eq!(answer(Body::value(&response))?[0].response_digest(), curbi_decisions::Digest::of_json(&text)?);
    }

    #[test]
    fn an_amount_is_written_as_javascript_writes_it(cents in 0..5_000_000_000_u64, shift in 0..32) {
        let amount = (cents >> shift) as f64 / 100.0;
        let digest = curbi_decisions::Digest::of_json(format!("{amount:e}").as_bytes())?;
        prop_assert_eq!(digest, curbi_decisions::Digest::of_bytes(amount.to_string().as_bytes()));
    }
}
