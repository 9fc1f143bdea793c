//! Where rewordings come from: the text itself, a file, or a chat model.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::Digest;
use crate::data::{self, Source};
use crate::eval::backend::endpoint::{Endpoint, Failure};
use crate::eval::caller::Work;
use crate::eval::contract::Contract;
use crate::eval::decguard::text::trim;
use crate::eval::error::{CallError, CallErrorKind, Error, Result, Scope};
use crate::eval::json::{self, object};
use crate::eval::session::Session;
use crate::eval::settings::paraphrase::{ChatSettings, SourceSettings};
use crate::eval::settings::section::{Read, at};
use crate::eval::value::Object;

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
    let Row { id, input, paraphrases } = data::parse(text)?;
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
pub(crate) struct Paraphraser {
    provider: Provider,
    /// What each of its pairs says of it.
    pub(crate) provenance: Object,
}

impl Paraphraser {
    pub(crate) fn open(settings: &Read<SourceSettings>, contract: &Contract) -> Result<Self> {
        let (provider, provenance) = match settings
            .as_ref()
            .map_err(|fault| contract.fault(fault))?
        {
            SourceSettings::Identity => (Provider::Identity, json!({"provider": "identity"})),
            SourceSettings::File(path) => {
                let rows = data::json_lines(Source::open(contract.folder().join(&path.0))?, row)?;
                let provenance = json!({"provider": "file", "path": path, "hash": rows.hash});
                (Provider::File(rows.items.into_iter().collect()), provenance)
            }
            SourceSettings::Chat(chat) => {
                let endpoint = Endpoint::open(&chat.endpoint)
                    .map_err(|fault| contract.fault(at("properties.paraphrase.source", fault)))?;
                let (model, url, temperature) = (&chat.model, chat.url.public(), chat.temperature);
                let provenance = json!({"provider": "openai", "model": model, "url": url, "temperature": temperature});
                (Provider::Chat(chat.clone(), endpoint.into()), provenance)
            }
        };
        Ok(Self { provider, provenance: Object::of(&provenance) })
    }

    pub(crate) fn work(&self) -> Work {
        if matches!(self.provider, Provider::Chat(..)) { Work::Waiting } else { Work::Computing }
    }

    /// Up to `samples` rewordings of a case's text. The outer error ends the run.
    pub(crate) fn reword(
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
                let body = json::text(&object! {
                    model: &chat.model,
                    temperature: chat.temperature,
                    seed: seed,
                    messages: [
                        json!({"role": "system", "content": instructions}),
                        json!({"role": "user", "content": text}),
                    ],
                });
                let key = Digest::of_bytes(json::text(&(chat, id, &body)).as_bytes());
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
    let reply: Value =
        serde_json::from_slice(&response.body).map_err(|_| fault("the reply is not JSON"))?;
    let content = reply["choices"][0]["message"]["content"].as_str();
    let content = content.ok_or_else(|| fault("the reply has no message"))?;
    // Chat models like to wrap JSON in a code fence, with or without a language.
    let unfenced = trim(content).trim_matches('`').trim_start_matches(char::is_alphabetic);
    serde_json::from_str::<Vec<String>>(unfenced)
        .ok()
        .map(|texts| texts.iter().map(|text| endpoint.secrets.hide(trim(text))).collect())
        .filter(|texts: &Vec<String>| !texts.iter().any(String::is_empty))
        .ok_or_else(|| fault("the message is not a JSON array of texts"))
}
