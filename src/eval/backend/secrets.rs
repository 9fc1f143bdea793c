//! Keeps keys out of what a run prints and stores, even when a server sends them back.

use serde_json::{Map, Value};

use crate::eval::answer::Origin;
use crate::eval::value::Object;
use crate::http::Secret;

const REDACTED: &str = "[REDACTED]";
/// Anything shorter is a tenant's number or a region, and would be found in innocent text.
const SHORTEST_SECRET: usize = 8;
const SECRET_KEYS: [&str; 11] = [
    "api_key",
    "apikey",
    "authorization",
    "access_token",
    "refresh_token",
    "token",
    "password",
    "secret",
    "client_secret",
    "cookie",
    "set_cookie",
];

/// The values that a backend sends from the environment.
#[derive(Debug, Default)]
pub(crate) struct Secrets(Vec<Secret>);

impl Secrets {
    pub(super) fn add(&mut self, value: &str) {
        if value.len() >= SHORTEST_SECRET {
            self.0.push(Secret::new(value));
        }
    }

    pub(crate) fn hide(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret.expose(), REDACTED))
    }

    /// What a reply says of itself, less these secrets and any member named like one.
    pub(super) fn origin(
        &self,
        model: Option<&str>,
        model_version: Option<&str>,
        metadata: Map<String, Value>,
    ) -> Origin {
        Origin {
            model: model.map(|text| self.hide(text)),
            model_version: model_version.map(|text| self.hide(text)),
            metadata: Object::of(&self.redact(Value::Object(metadata))),
        }
    }

    fn redact(&self, value: Value) -> Value {
        let member = |(key, value): (String, Value)| {
            let is_secret = SECRET_KEYS.contains(&&*key.to_lowercase().replace('-', "_"));
            (self.hide(&key), if is_secret { REDACTED.into() } else { self.redact(value) })
        };
        match value {
            Value::String(text) => self.hide(&text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.redact(item)).collect(),
            Value::Object(members) => members.into_iter().map(member).collect(),
            other => other,
        }
    }
}
