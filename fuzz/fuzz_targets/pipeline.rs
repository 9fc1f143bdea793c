//! Fuzzes the parser and everything after it. An input is a provider, a policy, a request and a
//! response, with a NUL between each and the next.

#![no_main]

use curbi_decisions::stream::{Line, Reply};
use curbi_decisions::*;
use time::OffsetDateTime;
use time::macros::datetime;

const NOW: OffsetDateTime = datetime!(2027-01-02 09:30 UTC);

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(4, |&byte| byte == 0);
    let [provider, policy, request, response] = [(); 4].map(|()| parts.next().unwrap_or_default());
    let provider = Provider::new(String::from_utf8_lossy(provider));
    for text in [policy, request, response] {
        agrees_with_serde_json(text);
    }

    let (request, response, line) = (Body::bytes(request), Body::bytes(response), request);
    let records = normalize_systemone(provider.clone(), request.clone(), response.clone(), None)
        .or_else(|_| normalize_decisions(provider.clone(), request.clone(), response.clone(), None))
        .unwrap_or_default();
    for record in &records {
        assert_eq!(Digest::of_json(record.to_json().as_bytes()), Ok(record.digest()));
        assert_eq!(Record::from_json(record.to_json()).as_ref(), Ok(record));
    }
    if let Ok(policy) = compile_decision_policy(policy) {
        policy.questions().for_each(|question| routes(&policy, question, &records));
    }

    let _ = lint(policy, NOW);
    let Ok(gate) = Gate::from_json(policy) else { return };
    let exchanges = [Exchange::new(provider, request, response, NOW)];
    for operation in gate.operations() {
        let action = SimpleAction::new(operation, "A-1").with_arguments_json(r#"{"cents": 2499}"#);
        let Ok(verdict) = gate.authorize(action, &exchanges, NOW) else { continue };
        assert!(!verdict.to_string().contains(char::is_control));
        assert!(
            !verdict.is_permitted()
                || verdict.ruling().receipts().all(|r| r.outcome() == Outcome::Act)
        );
    }
    let (line, mut reply) = (Line::parse(line), Vec::new());
    match line.step(&gate, NOW) {
        Ok(Step::Ask(_, requests)) => Reply::asking(line.echo(), &requests).write_line(&mut reply),
        Ok(Step::Done(verdict)) => Reply::new(line.echo(), verdict.ruling()).write_line(&mut reply),
        Err(error) => Reply::refusal(line.echo(), &error).write_line(&mut reply),
    }
    assert!(Digest::of_json(&reply).is_ok());
});

/// serde_json takes repeated keys, and refuses infinite numbers and the 128th level.
fn agrees_with_serde_json(text: &[u8]) {
    match (Digest::of_json(text), serde_json::from_slice::<serde_json::Value>(text)) {
        (Ok(ours), Ok(theirs)) => {
            assert_eq!(Digest::of_json(theirs.to_string().as_bytes()), Ok(ours))
        }
        (Err(ours), Ok(_)) => assert!(matches!(ours.kind(), JsonErrorKind::DuplicateMember { .. })),
        (Ok(_), Err(theirs)) => assert!(
            ["out of range", "recursion"].iter().any(|why| theirs.to_string().contains(why))
        ),
        (Err(_), Err(_)) => {}
    }
}

fn routes(policy: &Policy, question: &str, records: &[Record]) {
    let result = route(policy, question, records, NOW).unwrap();
    assert_eq!(result.outcome() == Outcome::Act, result.reasons().is_empty());
    assert!(!result.to_string().contains(char::is_control));
    let receipt = decision_receipt(policy, question, records, &result, None).unwrap();
    assert_eq!(Receipt::from_json(receipt.to_json()), Ok(receipt));
}
