//! Gates a refund on a model's answer: a sure one acts, an unsure one is held, and a malformed one
//! is refused. Then the same check is made with the five functions under the gate.

use std::error::Error;

use curbi_decisions::{
    Action, Body, Exchange, Gate, Permit, Provider, Verdict, check_action, compile_decision_policy,
    decision_receipt, normalize_systemone, route,
};
use time::OffsetDateTime;
use time::macros::datetime;

const POLICY: &str = include_str!("refund/policy.json");
const REQUEST: &str = include_str!("refund/request.json");
const SURE: &str = include_str!("refund/sure.json");
const UNSURE: &str = include_str!("refund/unsure.json");
const MALFORMED: &str = r#"{"model": "glide", "answers": {"refund_eligible": {"type": "choice"}}}"#;

/// A real host passes `OffsetDateTime::now_utc()`, and renews its calibration before it is stale.
const NOW: OffsetDateTime = datetime!(2026-11-07 04:00 UTC);

#[derive(serde::Serialize)]
struct Refund {
    order_id: String,
    cents: u64,
}

impl Action for Refund {
    fn operation(&self) -> &'static str {
        "billing.refund"
    }

    fn subject(&self) -> &str {
        &self.order_id
    }
}

/// Can pay only the order and the amount that were checked.
fn pay(permit: Permit<Refund>) {
    let Refund { order_id, cents } = permit.into_action();
    println!("  paid {cents} cents for order {order_id}");
}

fn main() -> Result<(), Box<dyn Error>> {
    let gate = Gate::from_json(POLICY)?;
    for (name, response) in [("A sure", SURE), ("An unsure", UNSURE), ("A malformed", MALFORMED)] {
        let refund = Refund { order_id: "A-1".into(), cents: 2499 };
        let exchange =
            Exchange::new(Provider::FASTINO, Body::bytes(REQUEST), Body::bytes(response), NOW);
        let verdict = gate.authorize(refund, &[exchange], NOW)?;

        println!("{name} answer\n  {verdict}");
        for receipt in verdict.ruling().receipts() {
            println!("  {}", receipt.to_json());
        }
        match verdict {
            Verdict::Permitted(permit) => pay(permit),
            Verdict::Held(hold) => {
                println!("  held order {}; next: {}", hold.action().order_id, hold.next());
            }
        }
    }
    step_by_step()
}

/// What the JavaScript adapter offers. Nothing here checks the answer's age or its order.
fn step_by_step() -> Result<(), Box<dyn Error>> {
    let question = "refund_eligible";
    let policy = compile_decision_policy(POLICY)?;
    let received_at = Some("2026-11-07T04:00:00Z");
    let records = normalize_systemone(
        Provider::FASTINO,
        Body::bytes(REQUEST),
        Body::bytes(SURE),
        received_at,
    )?;
    let result = route(&policy, question, &records, NOW)?;
    let receipt = decision_receipt(&policy, question, &records, &result, None)?;
    let findings = check_action(&policy, question, &result, "billing.refund")?;

    println!("The sure answer, step by step");
    println!("  result {}, findings {}", result.to_json(), findings.to_json());
    println!("  receipt {}", receipt.digest());
    Ok(())
}

#[test]
fn runs() -> Result<(), Box<dyn Error>> {
    main()
}
