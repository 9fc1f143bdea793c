//! DecGuard's own protocol, which the `http` and `command` backends speak.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::endpoint::Endpoint;
use super::model::{Health, Model, Reply, Request};
use super::secrets::Secrets;
use crate::data::{self, Entries};
use crate::eval::decision::Labels;
use crate::eval::error::CallError;
use crate::eval::json::{self, object};
use crate::eval::settings::backend::Naming;

pub(super) const PROTOCOL: &str = "decguard.http/0.1";

#[derive(Deserialize)]
struct ReplyBody<'a> {
    #[serde(borrow)]
    probabilities: Entries<'a, f64>,
    model: Option<String>,
    model_version: Option<String>,
    metadata: Option<Map<String, Value>>,
}

/// The request's body, on one line.
pub(super) fn body(naming: &Naming, request: &Request<'_>) -> String {
    json::text(&object! {
        protocol: PROTOCOL,
        case_id: request.id,
        model: &naming.model,
        decision: object! {
            name: &request.decision.name,
            r#type: request.decision.kind,
            labels: request.labels_in(&naming.label_map),
        },
        input: request.input,
    })
}

pub(super) fn reply(
    naming: &Naming,
    request: &Request<'_>,
    body: &[u8],
    secrets: &Secrets,
) -> Result<Reply, CallError> {
    // serde's message would quote the value that it refuses, and a body is never shown.
    let body = str::from_utf8(body).ok().and_then(|text| data::parse::<ReplyBody<'_>>(text).ok());
    let body = body.ok_or_else(|| {
        CallError::invalid(
            "expected a JSON object with a number for each label in `probabilities`, and at most \
             text in `model` and `model_version` and an object in `metadata`",
        )
    })?;
    let numbers = body
        .probabilities
        .iter()
        .map(|(theirs, p)| (naming.label_map.get(&**theirs).map_or(&**theirs, |ours| ours), *p));
    let numbers = Labels::new(request.labels()).and_then(|shown| shown.arrange(numbers));
    let model = body.model.as_deref().filter(|model| !model.is_empty());
    let metadata = body.metadata.unwrap_or_default();
    let origin = Some(secrets.origin(model, body.model_version.as_deref(), metadata).into());
    Ok(Reply { probabilities: numbers.map_err(CallError::invalid)?.to_vec(), origin })
}

pub(super) struct Http(pub(super) Endpoint, pub(super) Naming);

impl Model for Http {
    fn decide(&self, request: &Request<'_>) -> Result<Reply, CallError> {
        let Self(endpoint, naming) = self;
        endpoint.ask(request, &body(naming, request), |response| {
            reply(naming, request, &response.body, &endpoint.secrets)
        })
    }

    fn health(&self) -> Health {
        self.0.health()
    }
}
