//! An async agent that asks a model, gates a refund and logs the verdict.
//!
//! Run it with `cargo run --example async_agent --features log`. The model is a stand-in on loopback.

use std::error::Error;

use curbi_decisions::log::Log;
use curbi_decisions::{Action, Body, Exchange, Gate, Permit, Provider, Verdict};
use httpmock::MockServer;
use serde_json::json;
use time::OffsetDateTime;

/// `curbi calibrate --write` replaces the guessed `act_at`, and adds the calibration to require.
const POLICY: &str = r#"{
  "decisions": {
    "refund_eligible": {
      "allowed": ["eligible", "ineligible", "unclear"],
      "act_at": 0.92,
      "pin": [{"provider": "fastino", "model": "fastino/GLiDE"}],
      "require_calibration": false,
      "operations": {"eligible": "billing.refund"}
    }
  },
  "gate": {"billing.refund": {"requires": ["refund_eligible"], "subject_at": "/state/order_id"}}
}"#;

type Failure = Box<dyn Error + Send + Sync>;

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

/// Make one, and share it between tasks.
struct Agent {
    gate: Gate,
    log: Log,
    client: reqwest::Client,
    model_url: String,
}

impl Agent {
    async fn consider(&self, refund: Refund, message: &str) -> Result<Verdict<Refund>, Failure> {
        let criteria = json!({"eligible": "Damaged or lost goods", "ineligible": "Anything else", "unclear": null});
        let question =
            json!({"type": "choice", "instructions": "Is a refund due?", "criteria": criteria});
        let state = json!({"order_id": refund.order_id, "cents": refund.cents, "message": message});
        let request = json!({"model": "fastino/GLiDE", "state": state, "questions": {"refund_eligible": question}}).to_string();

        // Keep the very bytes, whatever the status: the gate judges an error page too.
        let call = self.client.post(&self.model_url).header("content-type", "application/json");
        let response = call.body(request.clone()).send().await?.bytes().await?;
        let now = OffsetDateTime::now_utc();

        let exchange =
            Exchange::new(Provider::FASTINO, Body::bytes(&request), Body::bytes(&response), now);
        Ok(self.log.authorize_async(&self.gate, refund, &[exchange], now).await?)
    }
}

fn pay(permit: Permit<Refund>) {
    let Refund { order_id, cents } = permit.into_action();
    println!("{order_id}: paid {cents} cents");
}

#[tokio::main]
async fn main() -> Result<(), Failure> {
    let model = stand_in_model().await;
    let folder = tempfile::tempdir()?;
    let agent = Agent {
        gate: Gate::from_json(POLICY)?,
        log: Log::open(folder.path().join("receipts.jsonl"))?,
        client: reqwest::Client::builder().no_proxy().build()?,
        model_url: model.url("/v1/systemone"),
    };

    let refund = |order: &str, cents| Refund { order_id: order.into(), cents };
    let verdicts = tokio::try_join!(
        agent.consider(refund("A-1", 2499), "The kettle arrived cracked."),
        agent.consider(refund("A-2", 8900), "The lamp is a bit odd."),
    )?;
    assert!(verdicts.0.is_permitted() && !verdicts.1.is_permitted());
    for verdict in <[_; 2]>::from(verdicts) {
        match verdict {
            Verdict::Permitted(permit) => pay(permit),
            Verdict::Held(hold) => println!("{}: {hold}", hold.action().order_id),
        }
    }
    println!("both verdicts are in {}", agent.log.path().display());
    Ok(())
}

async fn stand_in_model() -> MockServer {
    let server = MockServer::start_async().await;
    for (word, answer) in
        [("cracked", include_str!("refund/sure.json")), ("odd", include_str!("refund/unsure.json"))]
    {
        let mock = server.mock_async(|when, then| {
            when.body_includes(word);
            then.body(answer);
        });
        mock.await;
    }
    server
}

#[test]
fn runs() -> Result<(), Failure> {
    main()
}
