//! A paraphrase property's `source`.

use serde::{Serialize, Serializer};
use serde_json::json;

use super::endpoint::{Address, EndpointSettings};
use super::scalars::{Filled, Timeout, UpTo};
use super::section::{Read, Section, at, read};
use crate::eval::json::object;

const OPENAI_URL: &str = "https://api.openai.com/v1";
const INSTRUCTIONS: &str = "Reword the user's text in {n} different ways. Each must mean exactly \
    what the text means, with all of its facts, names, numbers and negations. Reply with only a \
    JSON array of {n} strings.";

#[derive(Debug, Clone)]
pub(crate) struct ParaphraseSource {
    provider: String,
    /// A fault here matters only when the source is used.
    pub(crate) settings: Read<SourceSettings>,
}

#[derive(Debug, Clone)]
pub(crate) enum SourceSettings {
    Identity,
    File(Filled),
    Chat(Box<ChatSettings>),
}

/// What it serializes to is part of the key of each paraphrase in a `.partial` file.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct ChatSettings {
    pub(crate) url: Address,
    pub(crate) endpoint: EndpointSettings,
    pub(crate) model: Filled,
    pub(crate) temperature: UpTo<2>,
    pub(crate) instructions: String,
}

impl ParaphraseSource {
    pub(super) fn read(mut section: Section) -> Read<Self> {
        let provider = section.given("provider").map_err(|fault| at("source", fault))?;
        let provider = provider.map_or("identity".into(), |Filled(name)| name);
        let settings = section.read(|section| match provider.as_str() {
            "identity" => Ok(SourceSettings::Identity),
            "file" => section.required("path").map(SourceSettings::File),
            "openai" => ChatSettings::read(section).map(|chat| SourceSettings::Chat(chat.into())),
            other => Err(at("provider", format!("{other:?} is not identity, file or openai"))),
        });
        let settings = settings.map_err(|fault| at("properties.paraphrase.source", fault));
        Ok(Self { provider, settings })
    }
}

impl Serialize for ParaphraseSource {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Settings that were refused are left out, since a key may be why they were.
        let settings = match &self.settings {
            Ok(SourceSettings::Identity) | Err(_) => json!({}),
            Ok(SourceSettings::File(path)) => json!({"path": path}),
            Ok(SourceSettings::Chat(chat)) => json!({
                "model": chat.model,
                "url": chat.url.public(),
                "api_key_env": chat.endpoint.bearer_token_env,
                "timeout_s": chat.endpoint.timeout_s,
                "temperature": chat.temperature,
                "instructions": chat.instructions,
            }),
        };
        object! { provider: &self.provider, #[serde(flatten)] settings: settings }
            .serialize(serializer)
    }
}

impl ChatSettings {
    fn read(section: &mut Section) -> Read<Self> {
        let url =
            section.given("url")?.map_or_else(|| Address::try_from(OPENAI_URL.to_owned()), Ok)?;
        let key = section.given("api_key_env")?.unwrap_or(Some(Filled("OPENAI_API_KEY".into())));
        let endpoint = json!({
            "url": url.join(&["chat", "completions"]),
            "timeout_s": section.get::<Timeout<60>>("timeout_s")?,
            "retry_backoff_s": 0,
            "bearer_token_env": key,
        });
        Ok(Self {
            endpoint: read::<Section>("", &endpoint)?.read(EndpointSettings::read)?,
            url,
            model: section.required("model")?,
            temperature: section.get("temperature")?,
            instructions: section.given("instructions")?.unwrap_or_else(|| INSTRUCTIONS.into()),
        })
    }
}
