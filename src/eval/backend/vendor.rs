//! Decision models as their vendors serve them. The gate's own writer makes each request and its
//! own reader takes each reply, so what is measured here is what runs there.

use serde_json::Map;

use super::endpoint::{Endpoint, Response};
use super::model::{Health, Model, Reply, Request};
use super::wording::Wording;
use crate::eval::decision::{DecisionType, Labels};
use crate::eval::error::{CallError, CallErrorKind};
use crate::eval::json;
use crate::eval::settings::backend::VendorSettings;
use crate::eval::settings::properties::PropertyName;
use crate::json::{AsWritten, Document, Json, Value};
use crate::normalize::unwrap_cloudflare;
use crate::route::reaches;
use crate::{Body, Provider, Record, normalize_decisions, normalize_systemone};

/// The headers in which vendors give a request's id.
const REQUEST_IDS: [&str; 3] = ["x-typesafe-request-id", "x-request-id", "cf-ray"];
/// A choice made before rounding to two decimals can trail by this much after.
const ROUNDING_STEP: f64 = 0.01;

pub(super) struct Vendor {
    settings: VendorSettings,
    wording: Wording,
    endpoint: Endpoint,
}

impl Vendor {
    pub(super) fn open(settings: &VendorSettings, wording: Wording) -> Result<Self, String> {
        let mut settings = settings.clone();
        if wording.provider == Provider::VERCEL {
            // As the gateway's own client sends them.
            for (name, value) in [
                ("ai-model-id", settings.model.as_str()),
                ("ai-gateway-protocol-version", "0.0.1"),
                ("ai-decision-model-specification-version", "4"),
            ] {
                settings.endpoint.headers.entry(name.into()).or_insert(value.into());
            }
        }
        Ok(Self { endpoint: Endpoint::open(&settings.endpoint)?, settings, wording })
    }

    fn reply(
        &self,
        request: &Request<'_>,
        sent: &str,
        response: &Response,
    ) -> Result<Reply, CallError> {
        let document = Document::parse(&response.body)
            .map_err(|error| CallError::invalid(format!("the reply: {}", error.kind())))?;
        // A contract need not say that its server is Cloudflare's.
        let body = unwrap_cloudflare(document.root())
            .ok_or_else(|| CallError::invalid("the reply says that the call did not complete"))?;
        let normalize =
            if self.wording.is_openai() { normalize_decisions } else { normalize_systemone };
        let (provider, answered) = (self.wording.provider.clone(), AsWritten(body).to_text());
        let records = normalize(provider, Body::bytes(sent), Body::bytes(&answered), None);
        let record = records.map_err(CallError::invalid)?.pop();
        let record = record.ok_or_else(|| CallError::invalid("the reply has no answer"))?;
        if record.refused() {
            return Err(CallError::new(CallErrorKind::Refused, "the model refused"));
        }
        let probabilities = self.probabilities(request, &record).map_err(CallError::invalid)?;
        let version = record.model_echo().filter(|name| !name.is_empty());
        let origin = self.endpoint.secrets.origin(None, version, metadata(body, response));
        Ok(Reply { probabilities, origin: Some(origin.into()) })
    }

    /// A number for each label shown. The vendor's own `confidence` is ignored, as by the gate.
    fn probabilities(&self, request: &Request<'_>, record: &Record) -> Result<Vec<f64>, String> {
        let options: Vec<_> = record.options().collect();
        let shown = match request.decision.kind {
            DecisionType::Choice => request.labels_in(&self.settings.label_map),
            _ => request.shown.iter().map(|shown| options[shown.label]).collect(),
        };
        let given = record.probabilities().ok_or("the answer has no probabilities")?;
        let given: Option<Vec<_>> = given.map(|(option, number)| Some((option, number?))).collect();
        let numbers = Labels::new(shown)?.arrange(given.ok_or("a probability is not a number")?)?;
        let chosen = record.selected().and_then(|option| record.probability(option));
        let chosen = chosen.ok_or("the answer selects none of the labels sent")?;
        if !numbers.iter().all(|&number| reaches(chosen + ROUNDING_STEP, number)) {
            return Err("the answer selects a label that is not the most probable".into());
        }
        Ok(numbers.to_vec())
    }
}

impl Model for Vendor {
    fn decide(&self, request: &Request<'_>) -> Result<Reply, CallError> {
        let (provider, state) = (&self.wording.provider, json::text(request.input).into());
        let question =
            self.wording.showing(request.shown, &request.labels_in(&self.settings.label_map));
        let (model, name) = (&self.settings.model, request.decision.name());
        let sent =
            question.and_then(|it| crate::Request::new(provider, model, state, [(name, &it)]));
        let sent = sent.map_err(|fault| CallError::new(CallErrorKind::Backend, fault))?;
        self.endpoint
            .ask(request, sent.body(), |response| self.reply(request, sent.body(), response))
    }

    fn health(&self) -> Health {
        self.endpoint.health()
    }

    fn cannot_show(&self, property: PropertyName) -> Option<&'static str> {
        self.wording.cannot_show(property)
    }
}

/// What helps to trace or price a call, where the reply gives it.
fn metadata(body: Value<'_>, response: &Response) -> Map<String, serde_json::Value> {
    let text = |member| body.get(member)?.as_str().filter(|text| !text.is_empty());
    let header = || REQUEST_IDS.iter().find_map(|&name| response.headers.get(name)?.to_str().ok());
    let amount = |name: &str| {
        let number = body.get("usage")?.get(name)?.as_number_text()?;
        Some((name.to_owned(), serde_json::from_str(number).ok()?))
    };
    let usage: Map<_, _> =
        ["input_tokens", "output_tokens", "cost"].into_iter().filter_map(amount).collect();
    let members = [
        ("request_id", text("id").or_else(header).map(Into::into)),
        ("upstream_provider", text("provider").map(Into::into)),
        ("usage", body.get("usage").and_then(Value::as_object).map(|_| usage.into())),
    ];
    members.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}
