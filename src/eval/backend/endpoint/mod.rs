//! Calls to a server: headers, deadlines, retries and a limit on the reply.

mod settings;

use std::io::{ErrorKind, Read};
use std::time::{Duration, SystemTime};

use ureq::http::header::{AUTHORIZATION, CONTENT_TYPE, RETRY_AFTER};
use ureq::http::{self, HeaderMap, HeaderName, HeaderValue};
use ureq::{Agent, AsSendBody, Timeout};

pub(crate) use self::settings::{Address, EndpointSettings, read_timeout};
use super::secrets::Secrets;
use super::{Health, HealthStatus, LARGEST_REPLY};
use crate::eval::error::{CallError, CallErrorKind, Fatal};
use crate::eval::metrics::MOST_CONCURRENCY;

/// Statuses that say "not now".
const BUSY: [u16; 5] = [429, 502, 503, 504, 529];
/// The longest that a server's `Retry-After` may hold a call.
const LONGEST_WAIT: Duration = Duration::from_mins(1);

pub(crate) struct Endpoint {
    settings: EndpointSettings,
    agent: Agent,
    headers: HeaderMap,
    pub(crate) secrets: Secrets,
}

/// A 2xx reply.
pub(crate) struct Response {
    pub(super) headers: HeaderMap,
    pub(crate) body: Vec<u8>,
}

/// Why an attempt gave no 2xx reply. A server's own words are dropped: they may quote a key.
pub(crate) enum Failure {
    Status {
        code: u16,
        retry_after: Duration,
    },
    /// Nothing was sent, so sending again cannot pay twice.
    NotConnected(CallError),
    Broken(CallError),
}

impl Endpoint {
    /// Reads the variables that the settings name.
    pub(crate) fn open(settings: &EndpointSettings) -> Result<Self, String> {
        let mut headers = HeaderMap::new();
        let mut secrets = Secrets::default();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in &settings.headers {
            headers.extend(HeaderName::try_from(name).ok().zip(value.try_into().ok()));
        }
        let bearer =
            settings.bearer_token_env.iter().map(|v| (AUTHORIZATION.as_str(), "Bearer ", v));
        let named = settings.headers_from_env.iter().map(|(name, v)| (name.as_str(), "", v));
        for (name, scheme, variable) in named.chain(bearer) {
            let secret = std::env::var(variable).unwrap_or_default();
            let secret = secret.trim();
            let Some(key) = secret.split(' ').next_back().filter(|key| !key.is_empty()) else {
                return Err(format!("the environment variable {variable} is not set, or is empty"));
            };
            let mut value = HeaderValue::try_from(format!("{scheme}{secret}"))
                .map_err(|_| format!("the value of {variable} cannot be sent as a header"))?;
            value.set_sensitive(true);
            headers.extend(HeaderName::try_from(name).ok().zip(Some(value)));
            secrets.add(key);
        }
        let agent = agent(settings, &settings.url);
        Ok(Self { settings: settings.clone(), agent, headers, secrets })
    }

    /// Posts JSON, trying again while that is safe and allowed. `wait` sleeps, and tells whether
    /// the run is still going.
    pub(crate) fn post(
        &self,
        body: &str,
        wait: impl Fn(Duration) -> bool,
    ) -> Result<Response, Failure> {
        let mut backoff = Duration::from_secs_f64(self.settings.retry_backoff_s);
        for _ in 0..self.settings.max_retries {
            let result = self.attempt(body);
            let pause = match &result {
                Err(Failure::NotConnected(_)) => backoff,
                Err(Failure::Status { code, retry_after }) if BUSY.contains(code) => {
                    backoff.max(*retry_after)
                }
                _ => return result,
            };
            if !wait(pause) {
                return result;
            }
            backoff *= 2;
        }
        self.attempt(body)
    }

    fn attempt(&self, body: &str) -> Result<Response, Failure> {
        let request = http::Request::post(self.settings.url.url.as_str());
        let (head, mut body) = self.send(&self.agent, request, body)?.into_parts();
        // Counted after any decompression, so that a small reply cannot swell past the limit.
        let mut bytes = Vec::new();
        let read = body.as_reader().take(LARGEST_REPLY + 1).read_to_end(&mut bytes);
        if !head.status.is_success() {
            let retry_after = retry_after(&head.headers).unwrap_or_default().min(LONGEST_WAIT);
            return Err(Failure::Status { code: head.status.as_u16(), retry_after });
        }
        match read.map_err(|error| self.failure(&error.into()))? as u64 {
            ..=LARGEST_REPLY => Ok(Response { headers: head.headers, body: bytes }),
            _ => Err(Failure::Broken(super::reply_too_large())),
        }
    }

    fn send(
        &self,
        agent: &Agent,
        mut request: http::request::Builder,
        body: impl AsSendBody,
    ) -> Result<http::Response<ureq::Body>, Failure> {
        if let Some(headers) = request.headers_mut() {
            headers.clone_from(&self.headers);
        }
        let request = request.body(body).map_err(|error| self.failure(&error.into()))?;
        // Just inside the whole call's deadline, so that ureq names the step that ran out of time.
        let connecting = Some(Duration::from_secs_f64(self.settings.timeout_s * 0.95));
        let request = agent.configure_request(request).timeout_resolve(connecting);
        agent.run(request.timeout_connect(connecting).build()).map_err(|error| self.failure(&error))
    }

    fn failure(&self, error: &ureq::Error) -> Failure {
        use ErrorKind::{
            BrokenPipe, ConnectionAborted, ConnectionReset, InvalidData, UnexpectedEof,
        };
        let timeout = |what| {
            let message = format!("no {what} within {} s", self.settings.timeout_s);
            CallError::new(CallErrorKind::Timeout, message)
        };
        let unavailable = |what| {
            CallError::new(
                CallErrorKind::Unavailable,
                self.secrets.hide(&format!("{what}: {error}")),
            )
        };
        let is_midway = |kind| {
            matches!(
                kind,
                BrokenPipe | ConnectionAborted | ConnectionReset | InvalidData | UnexpectedEof
            )
        };
        match error {
            ureq::Error::Timeout(Timeout::Resolve | Timeout::Connect) => {
                Failure::NotConnected(timeout("connection"))
            }
            ureq::Error::Timeout(_) => Failure::Broken(timeout("answer")),
            ureq::Error::HostNotFound | ureq::Error::ConnectionFailed => {
                Failure::NotConnected(unavailable("cannot connect"))
            }
            ureq::Error::Io(cause) if !is_midway(cause.kind()) => {
                Failure::NotConnected(unavailable("cannot connect"))
            }
            _ => Failure::Broken(unavailable("the connection failed")),
        }
    }

    pub(super) fn health(&self) -> Health {
        let Some(address) = &self.settings.health_url else {
            return Health::new(HealthStatus::Unknown, "no health_url configured");
        };
        let request = http::Request::get(address.url.as_str());
        match self.send(&agent(&self.settings, address), request, ()) {
            Ok(response) => {
                let is_ok = response.status().is_success();
                let status = if is_ok { HealthStatus::Ok } else { HealthStatus::Unhealthy };
                Health::new(status, format!("HTTP {}", response.status().as_u16()))
            }
            Err(failure) => Health::new(HealthStatus::Unhealthy, CallError::from(failure).message),
        }
    }
}

fn agent(settings: &EndpointSettings, address: &Address) -> Agent {
    crate::http::agent(&address.url, Duration::from_secs_f64(settings.timeout_s), MOST_CONCURRENCY)
}

/// How long the server asks us to wait: `retry-after-ms`, else `Retry-After` as seconds or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok().map(str::trim);
    let counted = |name, per_second: f64| {
        let seconds = text(name)?.parse::<f64>().ok()? / per_second;
        Duration::try_from_secs_f64(seconds).ok()
    };
    counted("retry-after-ms", 1000.0).or_else(|| counted(RETRY_AFTER.as_str(), 1.0)).or_else(|| {
        let date = httpdate::parse_http_date(text(RETRY_AFTER.as_str())?).ok()?;
        date.duration_since(SystemTime::now()).ok()
    })
}

impl From<Failure> for CallError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Status { code: 401, .. } => Self::fatal(Fatal::KeyRefused, "HTTP 401"),
            Failure::Status { code, .. } => {
                let is_busy = BUSY.contains(&code);
                let kind =
                    if is_busy { CallErrorKind::Unavailable } else { CallErrorKind::Backend };
                Self::new(kind, format!("HTTP {code}"))
            }
            Failure::NotConnected(error) | Failure::Broken(error) => error,
        }
    }
}
