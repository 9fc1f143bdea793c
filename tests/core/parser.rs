//! The parser and the canonical form, held against jiter and a plain model of JavaScript.

use std::collections::HashSet;

use curbi_decisions::{
    Body, Digest, JsonErrorKind, Provider, normalize_decisions, normalize_systemone,
};
use jiter::JsonValue;
use proptest::prelude::*;

use crate::support::{answer, seeded};

/// JSON in many spellings, of which a few are faults that only a strict parser minds.
fn json_text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        8 => "[a-c0-9 ]{0,3}",
        2 => "[a-z_]{8,20}",
        2 => "(é|配|\u{ffee}|\u{e000}|😀|\u{7f}|a_long_shared_prefix)",
        2 => r#"\\(["\\/bfnrt]|u00[0-7][0-9a-fA-F]|u(e000|FFEE|d83d\\ude00))"#,
    ];
    let string =
        prop::collection::vec(piece, 0..4).prop_map(|pieces| format!("\"{}\"", pieces.concat()));
    let leaf = prop_oneof![
        string.clone(),
        "true|false|null",
        r"-?(0|[1-9][0-9]{0,22})(\.[0-9]{1,19})?([eE][-+]?[0-9]{1,3})?",
        r"-?0(\.0{0,8}[0-9]{1,3})?",
    ];
    leaf.prop_recursive(4, 60, 20, move |inner| {
        let member = (string.clone(), "[ \t\r\n]{0,1}", inner.clone())
            .prop_map(|(key, space, value)| format!("{space}{key}{space}:{space}{value}{space}"));
        prop_oneof![
            prop::collection::vec(inner, 0..5).prop_map(|items| format!("[{}]", items.join(", "))),
            prop::collection::vec(member, 0..20)
                .prop_map(|members| format!("{{{}}}", members.join(","))),
        ]
    })
}

/// The same with a few bytes changed, added or removed.
fn damaged(text: impl Strategy<Value = String>) -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![prop::sample::select(&b"\"\\{}[],:0-.eu \n"[..]), any::<u8>()];
    (text, prop::collection::vec((any::<prop::sample::Index>(), 0..3, byte), 0..3)).prop_map(
        |(text, edits)| {
            let mut bytes = text.into_bytes();
            for (place, kind, byte) in edits {
                let at = place.index(bytes.len() + 1);
                let removed = usize::from(kind > 0 && at < bytes.len());
                bytes.splice(at..at + removed, (kind < 2).then_some(byte));
            }
            bytes
        },
    )
}

/// `JSON.stringify` with sorted keys; `None` if a key is repeated.
fn canonical(value: &JsonValue<'_>, reversed: bool) -> Option<String> {
    let number = |n: f64| {
        if n.is_finite() { ryu_js::Buffer::new().format(n).to_owned() } else { "null".into() }
    };
    Some(match value {
        JsonValue::Null => "null".into(),
        JsonValue::Bool(value) => value.to_string(),
        JsonValue::Int(value) => number(*value as f64),
        JsonValue::BigInt(value) => number(value.to_string().parse().unwrap()),
        JsonValue::Float(value) => number(*value),
        JsonValue::Str(text) => serde_json::to_string(text).unwrap(),
        JsonValue::Array(items) => {
            format!(
                "[{}]",
                items
                    .iter()
                    .map(|item| canonical(item, reversed))
                    .collect::<Option<Vec<_>>>()?
                    .join(",")
            )
        }
        JsonValue::Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by_key(|(key, _)| key.encode_utf16().collect::<Vec<_>>());
            if reversed {
                members.reverse();
            }
            let mut seen = HashSet::new();
            let member = |(key, value): &(std::borrow::Cow<'_, str>, _)| {
                seen.insert(key.to_string()).then_some(())?;
                Some(format!(
                    "{}:{}",
                    serde_json::to_string(key).unwrap(),
                    canonical(value, reversed)?
                ))
            };
            let separator = if reversed { " ,\n" } else { "," };
            format!(
                "{{{}}}",
                members.into_iter().map(member).collect::<Option<Vec<_>>>()?.join(separator)
            )
        }
    })
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn it_agrees_with_jiter_but_for_repeated_keys(text in damaged(json_text())) {
        let theirs = JsonValue::parse(&text, false).ok().map(|value| canonical(&value, false));
        match (Digest::of_json(&text), theirs) {
            (Ok(ours), Some(Some(theirs))) => prop_assert_eq!(ours, Digest::of_bytes(theirs.as_bytes()), "{}", theirs),
            (Err(ours), Some(None)) => prop_assert!(matches!(ours.kind(), JsonErrorKind::DuplicateMember { .. }), "{}", ours),
            (Err(_), None) => {}
            (ours, theirs) => prop_assert!(false, "we gave {:?}, and jiter {:?}", ours, theirs),
        }
    }

    #[test]
    fn the_canonical_form_is_a_fixed_point_that_ignores_order_and_space(text in json_text()) {
        let value = JsonValue::parse(text.as_bytes(), false).unwrap();
        if let (Some(sorted), Some(reversed)) = (canonical(&value, false), canonical(&value, true)) {
            let digest = Ok(Digest::of_bytes(sorted.as_bytes()));
            prop_assert_eq!(&Digest::of_json(sorted.as_bytes()), &digest);
            prop_assert_eq!(&Digest::of_json(reversed.as_bytes()), &digest);
        }
    }

    #[test]
    fn what_is_skipped_is_checked_and_hashed_like_the_rest(state in damaged(json_text())) {
        let body = [br#"{"state":"#, &state[..], br#","model":"m","questions":{}}"#].concat();
        let skipping = normalize_systemone(Provider::TYPESAFE, Body::bytes(&body), Body::bytes("[]"), None).unwrap_err();
        let building = Digest::of_json(&body).err();
        prop_assert_eq!(skipping.json_error(), building.as_ref());

        let response = [br#"{"usage":"#, &state[..], br#","answers":{"q":{"type":"noul","noul":1}}}"#].concat();
        if let Ok(records) = answer(Body::bytes(&response)) {
            prop_assert_eq!(records[0].response_digest(), Digest::of_bytes(&response));
        }
    }

    #[test]
    fn any_value_may_stand_for_a_probability(value in json_text(), other in json_text()) {
        let request = r#"{"model":"m","questions":{"q":{"type":"choice","criteria":{"b":0,"7":0,"a":0}}}}"#;
        let response = format!(
            r#"{{"answers":{{"q":{{"type":"choice","choice":"a","confidence":1,"probabilities":{{"a":{value},"1":{other}}}}}}}}}"#
        );
        match normalize_systemone(Provider::TYPESAFE, Body::bytes(request), Body::bytes(&response), None) {
            Ok(records) => {
                let json = records[0].to_json();
                prop_assert_eq!(Digest::of_json(json.as_bytes()), Ok(records[0].digest()));
                prop_assert_eq!(curbi_decisions::Record::from_json(&json)?.to_json(), json);
            }
            Err(error) => prop_assert!(error.to_string().contains("duplicate member")),
        }
    }

    #[test]
    fn a_damaged_exchange_gives_records_or_an_error(
        request in damaged(Just(r#"{"model":"m","questions":[{"type":"score","levels":[{"label":"a"},{"label":"b"}]}]}"#.into())),
        response in damaged(Just(
            r#"{"answers":[{"type":"score","score":1,"confidence":1,"probabilities":[{"value":1,"label":"b","probability":1}]}]}"#.into()
        )),
    ) {
        match normalize_decisions(Provider::OPENAI, Body::bytes(&request), Body::bytes(&response), None) {
            Ok(records) => prop_assert_eq!(records[0].request_digest(), Digest::of_bytes(&request)),
            Err(error) => prop_assert!(error.to_string().starts_with("malformed: ")),
        }
    }
}

#[test]
fn the_worst_fault_is_reported_with_its_offset() {
    let deep = "[".repeat(129);
    let many: String = (0..500).map(|n| format!("\"k{n}\":0,")).collect::<Vec<_>>().concat();
    let cases: [(&[u8], &str, usize); 11] = [
        (b"[x, \"\xff\"]", "not valid UTF-8", 5),
        (br#"[{"a":1,"a":2}, x]"#, "not JSON", 16),
        (br#"["\ud800", {"a":1,"a":2}]"#, r#"duplicate member "a""#, 18),
        (br#"{"a":1,"\u0061":{"b":1,"b":2}}"#, r#"duplicate member "a""#, 7),
        (br#"{"a":{"b":1,"b":2},"a":1}"#, r#"duplicate member "b""#, 12),
        (br#"{"\udfff\n":1,"\uDFFF\u000a":2}"#, r#"duplicate member "\udfff\n""#, 14),
        (br#"{"\ud800":1,"\ud801":2}"#, "lone surrogate in a string", 2),
        (b"1 2", "not JSON", 2),
        (deep.as_bytes(), "nested deeper than 128", 128),
        (&[b"[x", deep.as_bytes()].concat(), "not JSON", 1),
        (&format!("{{{many}\"k77\":0}}").into_bytes(), r#"duplicate member "k77""#, many.len() + 1),
    ];
    for (text, message, offset) in cases {
        let error = Digest::of_json(text).unwrap_err();
        assert_eq!((error.to_string().as_str(), error.offset()), (message, offset));
    }
    assert!(Digest::of_json(("[".repeat(128) + &"]".repeat(128)).as_bytes()).is_ok());
}
