//! Where a server is, and how to call it.

use std::collections::BTreeMap;

use serde::Serialize;
use ureq::http::{HeaderName, HeaderValue};
use url::Url;

use crate::eval::settings::{self, Field, Read, Section};
use crate::http;

/// A contract is committed and shared, so these may not carry a value written in it.
const SECRET_QUERY_KEYS: [&str; 8] =
    ["api_key", "apikey", "access_token", "token", "key", "signature", "auth", "password"];
const SECRET_HEADERS: [&str; 4] = ["authorization", "proxy-authorization", "x-api-key", "api-key"];

/// An absolute HTTP or HTTPS address with no credential in it.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Address {
    written: String,
    #[serde(skip)]
    pub(super) url: Url,
}

impl Address {
    pub(crate) fn read(field: Field) -> Read<Self> {
        settings::checked(settings::text, Self::parse)(field)
    }

    /// No fault quotes the address, which may hold the very key that it is refused for.
    pub(crate) fn parse(written: String) -> Result<Self, String> {
        let url = Url::parse(&written).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("must be an absolute http or https address")?;
        let is_secret = |key: &str| SECRET_QUERY_KEYS.contains(&&*key.to_lowercase());
        if !url.username().is_empty()
            || url.password().is_some()
            || url.query_pairs().any(|(key, _)| is_secret(&key))
        {
            return Err("must hold no credential; name an environment variable for it".into());
        }
        Ok(Self { written, url })
    }

    /// The address less its query and fragment, for a report.
    pub(crate) fn public(&self) -> &str {
        self.written.split(['?', '#']).next().unwrap_or_default()
    }

    /// The address with `segments` added to its path.
    pub(crate) fn join(&self, segments: &[&str]) -> Self {
        let mut url = self.url.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        Self { written: url.to_string(), url }
    }
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct EndpointSettings {
    pub(crate) url: Address,
    pub(super) health_url: Option<Address>,
    pub(crate) timeout_s: f64,
    pub(super) max_retries: u8,
    pub(super) retry_backoff_s: f64,
    pub(super) headers: BTreeMap<String, String>,
    pub(super) headers_from_env: BTreeMap<String, String>,
    pub(crate) bearer_token_env: Option<String>,
}

pub(crate) fn read_timeout(section: &mut Section, default: f64) -> Read<f64> {
    section.or("timeout_s", default, settings::positive(600.0))
}

impl EndpointSettings {
    pub(crate) fn read(section: &mut Section) -> Read<Self> {
        use settings::{filled_text, integer, mapping, number, text};
        let endpoint = Self {
            url: section.required("url", Address::read)?,
            health_url: section.optional("health_url", Address::read)?,
            timeout_s: read_timeout(section, 30.0)?,
            max_retries: section.or("max_retries", 0, integer(0..=5))?,
            retry_backoff_s: section.or("retry_backoff_s", 0.5, number(0.0..=60.0))?,
            headers: section.or("headers", BTreeMap::new(), mapping(text))?,
            headers_from_env: section.or(
                "headers_from_env",
                BTreeMap::new(),
                mapping(filled_text),
            )?,
            bearer_token_env: section.optional("bearer_token_env", filled_text)?,
        };
        endpoint.checked(section)
    }

    /// One attempt a call, with an optional bearer token.
    pub(crate) fn simple(
        section: &Section,
        url: Address,
        timeout_s: f64,
        bearer_token_env: Option<String>,
    ) -> Read<Self> {
        let (health_url, headers, headers_from_env) = Default::default();
        let (max_retries, retry_backoff_s) = (0, 0.0);
        Self {
            url,
            health_url,
            timeout_s,
            max_retries,
            retry_backoff_s,
            headers,
            headers_from_env,
            bearer_token_env,
        }
        .checked(section)
    }

    fn checked(self, section: &Section) -> Read<Self> {
        for (name, value) in &self.headers {
            let field = format!("headers.{name}");
            if SECRET_HEADERS.contains(&&*name.to_lowercase()) {
                return section.fault(&field, "is a credential; use headers_from_env for it");
            }
            if HeaderName::try_from(name).is_err() || HeaderValue::try_from(value).is_err() {
                return section.fault(&field, "is not a valid HTTP header");
            }
        }
        for name in self.headers_from_env.keys() {
            let field = format!("headers_from_env.{name}");
            if HeaderName::try_from(name).is_err() {
                return section.fault(&field, "is not a valid HTTP header");
            }
            if self.bearer_token_env.is_some() && name.eq_ignore_ascii_case("authorization") {
                return section.fault(&field, "is also set by bearer_token_env; keep one");
            }
        }
        if self.bearer_token_env.is_some() || !self.headers_from_env.is_empty() {
            if !http::keeps_secrets(&self.url.url) {
                return section.fault("url", "must be https, or on this machine, to be sent a key");
            }
            if self.health_url.iter().any(|health| health.url.origin() != self.url.url.origin()) {
                return section.fault("health_url", "is sent the key, so must share url's origin");
            }
        }
        Ok(self)
    }
}
