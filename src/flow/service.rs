//! Flow over HTTP: the requests that it takes, and the replies that count as an answer.

use std::time::Duration;

use ureq::http::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use ureq::http::{HeaderValue, Method, Request, Uri};
use url::Url;

use super::{Settings, SettingsError};
use crate::http::{self, Secret};
use crate::json::{Digest, Document, Json, JsonError, Wanted};
use crate::redact::MARKER;

/// The most bytes that a reply may have.
pub const MAX_REPLY_BYTES: usize = 1 << 20;

const LONGEST_TIMEOUT: Duration = Duration::from_hours(1);
const IDLE_CONNECTIONS: usize = 32;

/// Why a call gave no answer. The message never holds the key, nor the body of a refusal.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CallError {
    /// The connection failed, for this reason.
    #[error("cannot reach Flow: {0}")]
    Network(String),
    /// The deadline passed.
    #[error("Flow timed out after {0:?}")]
    Timeout(Duration),
    /// The status was not 200.
    #[error("Flow answered with status {0}{cause}", cause = meaning(*.0))]
    Status(u16),
    /// The reply is over [`MAX_REPLY_BYTES`].
    #[error("Flow's reply is larger than 1 MiB")]
    TooLarge,
    /// The reply is not strict JSON, or not what Flow sends, for this reason.
    #[error("Flow's reply is malformed: {0}")]
    Malformed(String),
}

fn meaning(status: u16) -> &'static str {
    match status {
        300..=399 => ": a redirect, which is never followed",
        401 => ": it rejected the key",
        402 => ": the account has no credits",
        429 => ": the rate limit is reached",
        _ => "",
    }
}

/// A checked key and address. Only [`Service::send`] does any I/O.
#[derive(Debug, Clone)]
pub(super) struct Service {
    key: Secret,
    authorization: HeaderValue,
    pub(super) judge: Uri,
    pub(super) outcome: Uri,
    timeout: Duration,
    agent: ureq::Agent,
}

impl Service {
    pub(super) fn new(settings: &Settings) -> Result<Self, SettingsError> {
        let Settings { api_key: key, timeout, .. } = settings;
        if key.expose().is_empty() {
            return Err(SettingsError::NoKey);
        }
        let mut authorization = HeaderValue::try_from(format!("Bearer {}", key.expose()))
            .ok()
            .filter(|_| key.expose().bytes().all(|byte| byte.is_ascii_graphic()))
            .ok_or(SettingsError::BadKey)?;
        authorization.set_sensitive(true);
        if timeout.is_zero() || *timeout > LONGEST_TIMEOUT {
            return Err(SettingsError::BadTimeout);
        }

        let base = Url::parse(&settings.base_url).map_err(|_| SettingsError::BadUrl)?;
        let has_extras =
            base.authority().contains('@') || base.query().or(base.fragment()).is_some();
        if has_extras || !base.has_host() {
            return Err(SettingsError::BadUrl);
        } else if !http::keeps_secrets(&base) {
            return Err(SettingsError::InsecureUrl);
        }
        let uri = |path| {
            let url = format!("{}/api/v1/{path}", base.as_str().trim_end_matches('/'));
            Uri::try_from(url).map_err(|_| SettingsError::BadUrl)
        };
        Ok(Self {
            key: key.clone(),
            authorization,
            judge: uri("tools/judge")?,
            outcome: uri("outcome")?,
            timeout: *timeout,
            agent: http::client(&base, *timeout, IDLE_CONNECTIONS)
                .map_err(|error| SettingsError::Environment(error.to_string()))?,
        })
    }

    /// A POST of `body`. Flow takes two with one `identity` for the same request.
    pub(super) fn request(&self, uri: &Uri, identity: &str, body: String) -> Request<String> {
        const JSON: HeaderValue = HeaderValue::from_static("application/json");

        let mut request = Request::new(body);
        *request.method_mut() = Method::POST;
        *request.uri_mut() = uri.clone();
        let headers = request.headers_mut();
        headers.insert(AUTHORIZATION, self.authorization.clone());
        headers.insert(CONTENT_TYPE, JSON);
        headers.insert(ACCEPT, JSON);
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        headers.insert(USER_AGENT, HeaderValue::from_static(http::USER_AGENT));
        let key = hex::encode(Digest::of_bytes(identity.as_bytes()).as_bytes());
        if let Ok(key) = HeaderValue::try_from(key) {
            headers.insert("x-idempotency-key", key);
        }
        request
    }

    /// Makes one call, and returns the status and, with 200, the body.
    pub(super) fn send(&self, request: Request<String>) -> Result<(u16, Vec<u8>), CallError> {
        let call = || {
            let mut response = self.agent.run(request)?;
            let status = response.status().as_u16();
            let body = response.body_mut().with_config().limit(MAX_REPLY_BYTES as u64);
            Ok((status, if status == 200 { body.read_to_vec()? } else { Vec::new() }))
        };
        call().map_err(|error| match error {
            ureq::Error::Timeout(_) => CallError::Timeout(self.timeout),
            ureq::Error::BodyExceedsLimit(_) => CallError::TooLarge,
            error => self.unreachable(&error.to_string()),
        })
    }

    pub(super) fn unreachable(&self, cause: &str) -> CallError {
        CallError::Network(self.without_key(cause))
    }

    /// The JSON of an answer, without the key.
    pub(super) fn answer(&self, status: u16, body: &[u8]) -> Result<Document<'static>, CallError> {
        if status != 200 {
            return Err(CallError::Status(status));
        } else if body.len() > MAX_REPLY_BYTES {
            return Err(CallError::TooLarge);
        }
        let malformed =
            |error: JsonError| CallError::Malformed(self.without_key(&error.to_string()));
        // In text form, no escape can disguise the key.
        let text = self.without_key(&Document::parse(body).map_err(malformed)?.to_text());
        Document::parse_owned(text.into_bytes(), &Wanted::Everything).map_err(malformed)
    }

    /// A server or a proxy may echo the key, and what it says is stored.
    pub(super) fn without_key(&self, text: &str) -> String {
        /// A shorter key is a placeholder for a mock, and would match Flow's own words.
        const SHORTEST_KEY: usize = 8;

        let key = self.key.expose();
        if key.len() < SHORTEST_KEY {
            return text.into();
        }
        let quoted = key.to_text();
        let escaped = quoted.get(1..quoted.len() - 1).unwrap_or(key);
        text.replace(escaped, MARKER).replace(key, MARKER)
    }
}
