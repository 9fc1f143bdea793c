//! Where a server is, and how to call it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ureq::http::{HeaderName, HeaderValue};
use url::Url;

use super::scalars::{Backoff, Filled, Timeout, Whole};
use super::section::{Read, Section, at};
use crate::http;

/// A contract is committed and shared, so these may not carry a value written in it.
const SECRET_QUERY_KEYS: [&str; 8] =
    ["api_key", "apikey", "access_token", "token", "key", "signature", "auth", "password"];
const SECRET_HEADERS: [&str; 5] =
    ["authorization", "x-goog-api-key", "proxy-authorization", "x-api-key", "api-key"];

/// An absolute HTTP or HTTPS address with no credential in it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Address {
    written: String,
    #[serde(skip)]
    pub(crate) url: Url,
}

impl TryFrom<String> for Address {
    type Error = String;

    /// No fault quotes the address, which may hold the very key that it is refused for.
    fn try_from(written: String) -> Result<Self, String> {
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
}

impl Address {
    /// The address less its query and fragment, for a report.
    pub(crate) fn public(&self) -> &str {
        self.written.split_once(['?', '#']).map_or(&self.written, |(public, _)| public)
    }

    /// The address with `segments` added to its path.
    pub(super) fn join(&self, segments: &[&str]) -> String {
        let mut url = self.url.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url.into()
    }
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct EndpointSettings {
    pub(crate) url: Address,
    pub(crate) health_url: Option<Address>,
    pub(crate) timeout_s: Timeout<30>,
    pub(crate) max_retries: Whole<0, 5, 0>,
    pub(crate) retry_backoff_s: Backoff,
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) headers_from_env: BTreeMap<String, Filled>,
    pub(crate) bearer_token_env: Option<Filled>,
}

impl EndpointSettings {
    pub(super) fn read(section: &mut Section) -> Read<Self> {
        let endpoint = Self {
            url: section.required("url")?,
            health_url: section.get("health_url")?,
            timeout_s: section.get("timeout_s")?,
            max_retries: section.get("max_retries")?,
            retry_backoff_s: section.get("retry_backoff_s")?,
            headers: section.get("headers")?,
            headers_from_env: section.get("headers_from_env")?,
            bearer_token_env: section.get("bearer_token_env")?,
        };
        endpoint.checked()
    }

    fn checked(self) -> Read<Self> {
        for (name, value) in &self.headers {
            let field = format!("headers.{name}");
            if SECRET_HEADERS.contains(&&*name.to_lowercase()) {
                return Err(at(field, "is a credential; use headers_from_env for it"));
            }
            if HeaderName::try_from(name).is_err() || HeaderValue::try_from(value).is_err() {
                return Err(at(field, "is not a valid HTTP header"));
            }
        }
        for name in self.headers_from_env.keys() {
            let field = format!("headers_from_env.{name}");
            if HeaderName::try_from(name).is_err() {
                return Err(at(field, "is not a valid HTTP header"));
            }
            if self.bearer_token_env.is_some() && name.eq_ignore_ascii_case("authorization") {
                return Err(at(field, "is also set by bearer_token_env; keep one"));
            }
        }
        if self.bearer_token_env.is_some() || !self.headers_from_env.is_empty() {
            if !http::keeps_secrets(&self.url.url) {
                return Err(at("url", "must be https, or on this machine, to be sent a key"));
            }
            if self.health_url.iter().any(|health| health.url.origin() != self.url.url.origin()) {
                return Err(at("health_url", "is sent the key, so must share url's origin"));
            }
        }
        Ok(self)
    }
}
