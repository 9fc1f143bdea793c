//! What Flow is sent, by our client and by a host's own.

use curbi_decisions::SimpleAction;
use curbi_decisions::flow::{Case, Inquiry, MAX_REPLY_BYTES, Prepared, Resolver, Settings};
use curbi_decisions::stream::Line;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::holds::{
    NOW, Verdict, assert_unavailable, case, reach, record, soft_hold, soft_hold_on,
};
use crate::mock::{Call, KEY, Mock};

fn sent(verdict: Verdict, case: &Case, change: impl FnOnce(&mut Settings)) -> Call {
    let mock = Mock::replying(200, reach(json!({})));
    assert!(mock.resolver_with(change).resolve(verdict, case).is_permitted());
    mock.calls().remove(0)
}

fn prose(case: &Case, change: impl FnOnce(&mut Settings)) -> String {
    sent(soft_hold(), case, change).body["context"].as_str().unwrap().to_owned()
}

fn inquiry(resolver: &Resolver) -> Inquiry<'_, SimpleAction> {
    let Prepared::Ask(inquiry) = resolver.prepare(soft_hold(), &case()) else {
        panic!("a soft hold is sent")
    };
    inquiry
}

#[test]
fn the_request_has_flows_path_headers_and_members() {
    let receipt = soft_hold().ruling().guards()[0].receipt().clone();
    let Call { line, headers, body } =
        sent(soft_hold(), &case(), |it| it.base_url.push_str("/base/"));
    assert_eq!(line, "POST /base/api/v1/tools/judge HTTP/1.1");
    assert_eq!(headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!([&headers["accept"], &headers["content-type"]], ["application/json"; 2]);
    assert_eq!(headers["user-agent"], concat!("curbi-decisions/", env!("CARGO_PKG_VERSION")));
    assert_eq!(hex::decode(&headers["x-idempotency-key"]).unwrap().len(), 32);

    let policy = receipt.policy_digest();
    assert!(body["sources"][2].as_str().unwrap().starts_with("fjp:request:sha256:"));
    let expected = json!({
        "context": body["context"],
        "background": format!("Policy unnamed version unversioned ({policy})."),
        "sources": [
            format!("fjp:gate-record:{}", receipt.digest()),
            format!("fjp:policy:{policy}"),
            body["sources"][2],
        ],
        "observed_at": "2027-01-02T09:30:00.123Z",
    });
    assert_eq!(body, expected);
    assert!(!["for the vendor alone", "order-7731"].iter().any(|it| body.to_string().contains(it)));
}

#[test]
fn the_prose_has_the_reasons_the_probabilities_and_the_redacted_case() {
    let line = br#"{"action": {"type": "refund", "to": 6205500000000000004, "amount": 84.50},
        "context": {"apiKey": "k-1"}, "evidence": {"note": "line one\nAuthorization: k-2"}}"#;
    let prose = prose(&Case::from(&Line::parse(line)).now(NOW), |_| {});
    let lines: Vec<_> = prose.lines().collect();
    assert_eq!(
        lines[1],
        "Decision \"q\" holds it (below_threshold); it needs a probability of 0.9 and a lead of 0. \
         Model \"a\" gives \"no\" 0.2, \"yes\" 0.8."
    );
    assert_eq!(
        lines[3..],
        [
            r#"Proposed action: {"type":"refund","to":"[REDACTED]","amount":84.50}"#,
            r#"Evidence: {"note":"line one\nAuthorization: [REDACTED]"}"#,
            r#"Context: {"apiKey":"[REDACTED]"}"#,
        ]
    );
}

#[test]
fn parts_that_are_empty_or_turned_off_are_left_out() {
    let bare = "\nProposed action: {\"type\":\"refund\"}";
    let empty = case().action(&Value::Null).context(&json!({})).evidence(&Value::Null);
    assert!(prose(&empty, |_| {}).ends_with(bare));

    let full = case().context("c").evidence("e");
    let without_context = prose(&full, |it| it.include_context = false);
    assert!(without_context.ends_with(&format!("{bare}\nEvidence: \"e\"")));
    let without_evidence = prose(&full, |it| it.include_evidence = false);
    assert!(without_evidence.ends_with(&format!("{bare}\nContext: \"c\"")));
}

#[test]
fn the_idempotency_key_tells_cases_apart() {
    let key = |subject, evidence: &str| {
        let call = sent(soft_hold_on(subject), &case().evidence(evidence), |_| {});
        call.headers["x-idempotency-key"].clone()
    };
    assert_eq!(key("order-1", "lost"), key("order-1", "lost"));
    assert_ne!(key("order-1", "lost"), key("order-2", "lost"));
    assert_ne!(key("order-1", "lost"), key("order-1", "found"));
}

#[test]
fn a_case_is_sent_whole_or_not_at_all() {
    let long = |length| case().evidence(&"é".repeat(length));
    let room = 19_000 - prose(&long(1), |_| {}).chars().count() + 1;
    assert_eq!(prose(&long(room), |_| {}).chars().count(), 19_000);

    let raw = |json: String| RawValue::from_string(json).unwrap();
    let nested = |depth| raw(format!("{}{}", "[".repeat(depth), "]".repeat(depth)));
    let mock = Mock::replying(200, reach(json!({})));
    for (case, cause) in [
        (long(room + 1), "too long: 19001 characters"),
        (case().action(&"a".repeat(20_000)), "too long"),
        (case().action(&raw(r#"{"amount":1,"amount":9}"#.into())), "duplicate member"),
        (case().action(&nested(65)), "action is nested deeper than 64"),
        (case().context(&nested(129)), "context is nested deeper than 128"),
        (Case::from(&Line::parse(br#"{"evidence": {"a": NaN}}"#)).now(NOW), "evidence is not JSON"),
    ] {
        let verdict = mock.resolver().resolve(soft_hold(), &case);
        assert_unavailable(&verdict, cause);
        assert_eq!(record(&verdict)["request_digest"], Value::Null);
    }
    assert!(mock.calls().is_empty());
}

#[tokio::test]
async fn an_async_host_sends_the_same_request_with_its_own_client() {
    let mock = Mock::replying(200, reach(json!({})));
    let resolver = mock.resolver();
    let inquiry = inquiry(&resolver);
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let response = client.execute(inquiry.request().try_into().unwrap()).await.unwrap();
    let own = inquiry.judge(response.status().as_u16(), &response.bytes().await.unwrap());

    let ours = resolver.resolve(soft_hold(), &case());
    assert!(own.is_permitted());
    assert_eq!(record(&own), record(&ours));
    let [own, ours] = mock.calls().try_into().unwrap();
    assert!(own.headers.iter().all(|(name, value)| ours.headers[name] == *value), "{own:?}");
}

#[test]
fn an_async_host_gets_the_same_guards() {
    let mock = Mock::replying(200, "");
    let resolver = mock.resolver();
    let approval = reach(json!({})).to_string();
    let padded = approval.clone() + &" ".repeat(MAX_REPLY_BYTES);
    assert_unavailable(&inquiry(&resolver).judge(302, approval.as_bytes()), "a redirect");
    assert_unavailable(&inquiry(&resolver).judge(200, padded.as_bytes()), "larger than 1 MiB");
    assert_unavailable(&inquiry(&resolver).judge(200, b"\"\xff\""), "not valid UTF-8");
    assert_unavailable(&inquiry(&resolver).fail(format!("bad {KEY}")), "Flow: bad [REDACTED]");

    let inquiry = inquiry(&resolver);
    assert!(!format!("{inquiry:?} {:?}", inquiry.request()).contains(KEY));
    assert!(mock.calls().is_empty());
}
