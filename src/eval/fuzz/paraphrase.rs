//! Where rewordings come from: the text itself, a file, or a chat model.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use crate::Digest;
use crate::eval::backend::endpoint::{Address, Endpoint, EndpointSettings, Failure, read_timeout};
use crate::eval::caller::Work;
use crate::eval::contract::Contract;
use crate::eval::error::{CallError, CallErrorKind, Error, Result, Scope};
use crate::eval::read::{self, Source};
use crate::eval::render::object;
use crate::eval::session::Session;
use crate::eval::settings::{self, Read, Section};
use crate::eval::value::{Object, json_text, words};

const OPENAI_URL: &str = "https://api.openai.com/v1";
const INSTRUCTIONS: &str = "Reword the user's text in {n} different ways. Each must mean exactly \
    what the text means, with all of its facts, names, numbers and negations. Reply with only a \
    JSON array of {n} strings.";

/// A paraphrase property's `source`.
#[derive(Debug, Clone)]
pub(crate) struct ParaphraseSource {
    provider: String,
    /// A fault here matters only when the source is used.
    settings: Read<SourceSettings>,
}

#[derive(Debug, Clone)]
enum SourceSettings {
    Identity,
    File(String),
    Chat(Box<ChatSettings>),
}

#[derive(Debug, Clone, Serialize)]
struct ChatSettings {
    url: Address,
    endpoint: EndpointSettings,
    model: String,
    temperature: f64,
    instructions: String,
}

impl ParaphraseSource {
    pub(super) fn read(section: &mut Section) -> Read<Self> {
        let provider = section.or("provider", "identity".into(), settings::filled_text)?;

        let settings = settings::section(|section| match provider.as_str() {
            "identity" => Ok(SourceSettings::Identity),
            "file" => section.required("path", settings::filled_text).map(SourceSettings::File),
            "openai" => ChatSettings::read(section).map(|chat| SourceSettings::Chat(chat.into())),
            other => {
                section.fault("provider", format!("{other:?} is not identity, file or openai"))
            }
        })(section.rest());
        Ok(Self { provider, settings })
    }

    /// The file that it reads, if it reads one.
    pub(crate) fn file(&self, contract: &Contract) -> Option<PathBuf> {
        match &self.settings {
            Ok(SourceSettings::File(path)) => Some(contract.folder().join(path)),
            _ => None,
        }
    }

    /// Checks the settings and any file, without needing a key.
    pub(crate) fn validate(&self, contract: &Contract) -> Result<()> {
        match self.settings {
            Ok(SourceSettings::Chat(_)) => Ok(()),
            _ => self.open(contract).map(drop),
        }
    }

    pub(super) fn open(&self, contract: &Contract) -> Result<Paraphraser> {
        let (provider, provenance) = match &self.settings {
            Err(fault) => return Err(contract.fault(fault)),
            Ok(SourceSettings::Identity) => {
                (Provider::Identity, Object::of(&object! { provider: "identity" }))
            }
            Ok(SourceSettings::File(path)) => {
                let rows = read::json_lines(Source::open(contract.folder().join(path))?, row)?;
                let provenance = object! { provider: "file", path: path, hash: rows.hash };
                (Provider::File(rows.items.into_iter().collect()), Object::of(&provenance))
            }
            Ok(SourceSettings::Chat(chat)) => {
                let endpoint = Endpoint::open(&chat.endpoint).map_err(|fault| {
                    contract.fault(format!("properties.paraphrase.source: {fault}"))
                })?;
                let provenance = object! {
                    provider: "openai",
                    model: &chat.model,
                    url: chat.url.public(),
                    temperature: chat.temperature,
                };
                (Provider::Chat(chat.clone(), endpoint.into()), Object::of(&provenance))
            }
        };
        Ok(Paraphraser { provider, provenance })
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
        let url = section.or("url", Address::parse(OPENAI_URL.into())?, Address::read)?;
        let variable = |field: settings::Field| {
            (!field.value.is_null()).then(|| settings::filled_text(field)).transpose()
        };
        let key = section.or("api_key_env", Some("OPENAI_API_KEY".into()), variable)?;
        let timeout_s = read_timeout(section, 60.0)?;
        let completions = url.join(&["chat", "completions"]);
        Ok(Self {
            endpoint: EndpointSettings::simple(section, completions, timeout_s, key)?,
            url,
            model: section.required("model", settings::filled_text)?,
            temperature: section.or("temperature", 0.0, settings::number(0.0..=2.0))?,
            instructions: section.or("instructions", INSTRUCTIONS.into(), settings::text)?,
        })
    }
}

/// What a file's row is for.
#[derive(Debug, PartialEq, Eq, Hash)]
enum Key {
    Id(String),
    Text(String),
}

fn row(text: &str) -> Result<(Key, Vec<String>), String> {
    #[derive(Deserialize)]
    struct Row {
        id: Option<Value>,
        input: Option<Value>,
        paraphrases: Vec<String>,
    }
    let Row { id, input, paraphrases } = read::parse(text)?;
    if paraphrases.iter().any(String::is_empty) {
        return Err("paraphrases: must not hold an empty string".into());
    }
    match (id, input) {
        (Some(Value::String(id)), _) => Ok((Key::Id(id), paraphrases)),
        (_, Some(Value::String(text))) => Ok((Key::Text(text), paraphrases)),
        _ => Err("needs a string in `id` or `input`".into()),
    }
}

enum Provider {
    Identity,
    File(HashMap<Key, Vec<String>>),
    Chat(Box<ChatSettings>, Box<Endpoint>),
}

/// A source that is ready to be asked.
pub(super) struct Paraphraser {
    provider: Provider,
    /// What each of its pairs says of it.
    pub(super) provenance: Object,
}

impl Paraphraser {
    pub(super) fn work(&self) -> Work {
        if matches!(self.provider, Provider::Chat(..)) { Work::Waiting } else { Work::Computing }
    }

    /// Up to `samples` rewordings of a case's text. The outer error ends the run.
    pub(super) fn reword(
        &self,
        (id, text): (&str, &str),
        samples: usize,
        seed: u64,
        session: &Session,
    ) -> Result<Result<Vec<String>, CallError>> {
        let texts = match &self.provider {
            Provider::Identity => Ok(vec![text.to_owned()]),
            Provider::File(rows) => {
                let row =
                    rows.get(&Key::Id(id.into())).or_else(|| rows.get(&Key::Text(text.into())));
                Ok(row.cloned().unwrap_or_default())
            }
            Provider::Chat(chat, endpoint) => {
                let instructions = chat.instructions.replace("{n}", &samples.to_string());
                let body = json_text::of(&object! {
                    model: &chat.model,
                    temperature: chat.temperature,
                    seed: seed,
                    messages: [
                        json!({"role": "system", "content": instructions}),
                        json!({"role": "user", "content": text}),
                    ],
                });
                let key = Digest::of_bytes(json_text::of(&(chat, id, &body)).as_bytes());
                match session.reuse_or(key, || ask(endpoint, &body), Result::is_ok)? {
                    Err(error) if error.scope == Scope::Run => {
                        return Err(Error::backend("paraphrase source", error.message));
                    }
                    texts => texts,
                }
            }
        };
        Ok(texts.map(|texts| texts.into_iter().take(samples).collect()))
    }
}

fn ask(endpoint: &Endpoint, body: &str) -> Result<Vec<String>, CallError> {
    let fault = |message: &str| CallError::new(CallErrorKind::Paraphrase, message);
    let response = endpoint.post(body, |_| true).map_err(|failure| match failure {
        Failure::Status { .. } => CallError { kind: CallErrorKind::Paraphrase, ..failure.into() },
        Failure::Broken(error) if error.kind == CallErrorKind::InvalidResponse => {
            fault(&error.message)
        }
        other => other.into(),
    })?;
    let reply: Value = serde_json::from_slice(&response.body).unwrap_or_default();
    let content = reply["choices"][0]["message"]["content"].as_str();
    let content = content.ok_or_else(|| fault("the reply has no message"))?;
    // Chat models like to wrap JSON in a code fence, with or without a language.
    let unfenced = words::trim(content).trim_matches('`').trim_start_matches(char::is_alphabetic);
    serde_json::from_str::<Vec<String>>(unfenced)
        .ok()
        .map(|texts| texts.iter().map(|text| endpoint.secrets.hide(words::trim(text))).collect())
        .filter(|texts: &Vec<String>| !texts.iter().any(String::is_empty))
        .ok_or_else(|| fault("the message is not a JSON array of texts"))
}
