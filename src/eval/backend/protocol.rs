//! DecGuard's own protocol, which the `http` and `command` backends speak.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::endpoint::{Endpoint, EndpointSettings};
use super::label_map::LabelMap;
use super::secrets::Secrets;
use super::{BackendInfo, Health, Model, Reply, Request};
use crate::eval::decision::Decision;
use crate::eval::error::CallError;
use crate::eval::read::{self, Entries};
use crate::eval::render::object;
use crate::eval::settings::{self, Read, Section};
use crate::eval::value::json_text;

const PROTOCOL: &str = "decguard.http/0.1";

/// Writes requests and reads replies.
#[derive(Debug, Clone, Serialize)]
pub(super) struct Protocol {
    model: Option<String>,
    label_map: LabelMap,
}

#[derive(Deserialize)]
struct ReplyBody<'a> {
    #[serde(borrow)]
    probabilities: Entries<'a, f64>,
    model: Option<String>,
    model_version: Option<String>,
    metadata: Option<Map<String, Value>>,
}

impl Protocol {
    pub(super) fn read(section: &mut Section, decision: &Decision) -> Read<Self> {
        let model = section.optional("model", settings::text)?;
        Ok(Self { model, label_map: LabelMap::read(section, decision)? })
    }

    pub(super) fn describe(&self, info: BackendInfo) -> BackendInfo {
        info.model(self.model.as_deref()).detail("protocol", PROTOCOL)
    }

    /// The request's body, on one line.
    pub(super) fn request(&self, request: &Request<'_>) -> String {
        json_text::of(&object! {
            protocol: PROTOCOL,
            case_id: request.id,
            model: &self.model,
            decision: object! {
                name: &request.decision.name,
                r#type: request.decision.kind,
                labels: self.label_map.sent(request),
            },
            input: request.input,
        })
    }

    pub(super) fn reply(
        &self,
        request: &Request<'_>,
        body: &[u8],
        secrets: &Secrets,
    ) -> Result<Reply, CallError> {
        let text =
            str::from_utf8(body).map_err(|_| CallError::invalid("the reply is not UTF-8"))?;
        // serde's message would quote the value that it refuses, and a body is never shown.
        let body: ReplyBody<'_> = read::parse(text).map_err(|_| {
            CallError::invalid(
                "expected a JSON object with a number for each label in `probabilities`, and at \
                 most text in `model` and `model_version` and an object in `metadata`",
            )
        })?;
        let numbers = body.probabilities.iter().map(|(label, p)| (&**label, *p));
        let probabilities = self.label_map.arrange(request, numbers)?;
        let model = body.model.as_deref().filter(|model| !model.is_empty());
        let metadata = body.metadata.unwrap_or_default();
        let origin = secrets.origin(model, body.model_version.as_deref(), metadata);
        Ok(Reply { probabilities, origin: Some(origin.into()) })
    }
}

#[derive(Debug, Clone, Serialize)]
pub(super) struct HttpSettings {
    endpoint: EndpointSettings,
    protocol: Protocol,
}

impl HttpSettings {
    pub(super) fn read(section: &mut Section, decision: &Decision) -> Read<Self> {
        let endpoint = EndpointSettings::read(section)?;
        Ok(Self { endpoint, protocol: Protocol::read(section, decision)? })
    }

    pub(super) fn describe(&self, info: BackendInfo) -> BackendInfo {
        self.protocol.describe(info).detail("url", self.endpoint.url.public())
    }
}

pub(super) struct Http {
    endpoint: Endpoint,
    protocol: Protocol,
}

impl Http {
    pub(super) fn open(settings: &HttpSettings) -> Result<Self, String> {
        let endpoint = Endpoint::open(&settings.endpoint)?;
        Ok(Self { endpoint, protocol: settings.protocol.clone() })
    }
}

impl Model for Http {
    fn decide(&self, request: &Request<'_>) -> Result<Reply, CallError> {
        let body = self.protocol.request(request);
        let response = self.endpoint.post(&body, |time| request.wait(time))?;
        let secrets = &self.endpoint.secrets;
        let reply = self.protocol.reply(request, &response.body, secrets);
        reply.map_err(|error| secrets.hide_in_error(&error))
    }

    fn health(&self) -> Health {
        self.endpoint.health()
    }
}
