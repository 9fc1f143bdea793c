//! An async agent whose refunds need a veto's consent, a stricter check when large, and two vendors
//! that agree. One vendor is down for its first call.
//!
//! Run it with `cargo run --example async_agent --features policy-file`. The models are stand-ins on loopback.

mod stand_ins;

use curbi_decisions::{Action, ActionError, Gate, Permit, Request, Verdict};
use serde_json::json;
use time::OffsetDateTime;

#[derive(serde::Serialize)]
struct Refund {
    order_id: &'static str,
    cents: u64,
}

impl Action for Refund {
    fn operation(&self) -> &str {
        if self.cents > 50_000 { "billing.refund.large" } else { "billing.refund" }
    }

    fn subject(&self) -> &str {
        self.order_id
    }
}

/// Make one, and share it between tasks.
struct Agent {
    gate: Gate,
    client: reqwest::Client,
    base_url: String,
}

impl Agent {
    async fn consider(
        &self,
        refund: Refund,
        message: &str,
    ) -> Result<Verdict<Refund>, ActionError> {
        let state = json!({"message": message});
        self.gate
            .decide_async(refund, &state, OffsetDateTime::now_utc(), |request| self.post(request))
            .await
    }

    /// A real host has an address and a key for each provider. The gate judges an error page too.
    async fn post(&self, request: Request) -> reqwest::Result<String> {
        let call = self.client.post(format!("{}/{}", self.base_url, request.provider()));
        call.header("content-type", "application/json")
            .body(request.body().to_owned())
            .send()
            .await?
            .text()
            .await
    }
}

fn pay(permit: Permit<Refund>) -> String {
    format!("paid {} cents", permit.into_action().cents)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let models = stand_ins::start().await;
    let agent = Agent {
        gate: Gate::from_file(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/examples/async_agent/policy.yaml"
        ))?,
        client: reqwest::Client::builder().no_proxy().build()?,
        base_url: models.base_url(),
    };
    for (order_id, cents, message, expected) in stand_ins::CASES {
        let outcome = match agent.consider(Refund { order_id, cents }, message).await? {
            Verdict::Permitted(permit) => pay(permit),
            Verdict::Held(hold) => hold.to_string(),
        };
        println!("{order_id}: {outcome}");
        assert_eq!(outcome, expected);
    }
    Ok(())
}

#[test]
fn runs() -> Result<(), Box<dyn std::error::Error>> {
    main()
}
