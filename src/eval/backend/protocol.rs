//! DecGuard's own protocol, which the `http` and `command` backends speak.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::endpoint::Endpoint;
use super::model::{Health, Model, Reply, Request};
use super::secrets::Secrets;
use crate::data;
use crate::eval::decision::Labels;
use crate::eval::error::CallError;
use crate::eval::json::{self, object};
use crate::eval::settings::backend::Naming;
use crate::eval::settings::scalars::Label;
use crate::json::Document;

pub(super) const PROTOCOL: &str = "decguard.http/0.1";

#[derive(Deserialize)]
struct ReplyBody {
    probabilities: IndexMap<String, f64>,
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
    let text = str::from_utf8(body).ok().filter(|_| Document::parse(body).is_ok());
    let parsed = text.and_then(|text| data::parse::<ReplyBody>(text).ok());
    let parsed = parsed.ok_or_else(|| {
        CallError::invalid(
            "expected strict JSON: an object with a number for each label in `probabilities`, and at most \
             text in `model` and `model_version` and an object in `metadata`",
        )
    })?;
    let ReplyBody { probabilities, model, model_version, metadata } = parsed;
    let ours = |theirs| naming.label_map.get(theirs).map_or(theirs, |ours: &Label| ours.as_str());
    let numbers = probabilities.iter().map(|(theirs, p)| (ours(theirs.as_str()), *p));
    let numbers = Labels::new(request.labels()).and_then(|shown| shown.arrange(numbers));
    let model = model.as_deref().filter(|model| !model.is_empty());
    let origin = secrets.origin(model, model_version.as_deref(), metadata.unwrap_or_default());
    let origin = Some(origin.into());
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
