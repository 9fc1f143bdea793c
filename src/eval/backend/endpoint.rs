//! Calls to a server: headers, deadlines, retries and a limit on the reply.

use std::io::{ErrorKind, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use ureq::http::header::{AUTHORIZATION, CONNECTION, CONTENT_TYPE, RETRY_AFTER};
use ureq::http::{self, HeaderMap, HeaderName, HeaderValue, Version};
use ureq::{Agent, AsSendBody, Timeout};

use super::model::{Health, HealthStatus, LARGEST_REPLY, Reply, Request, reply_too_large};
use super::secrets::Secrets;
use crate::eval::error::{CallError, CallErrorKind, Scope};
use crate::eval::settings::endpoint::{Address, EndpointSettings};
use crate::eval::settings::evaluation::MOST_CONCURRENCY;

/// The longest that a server's `Retry-After` may hold a call.
const LONGEST_WAIT: Duration = Duration::from_mins(1);

pub(crate) struct Endpoint {
    settings: EndpointSettings,
    agent: Agent,
    health_agent: Option<Agent>,
    /// Whether the server has ever left a connection open, which a later call may then be given.
    keeps_alive: AtomicBool,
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
        /// How long the server asks us to wait, if another attempt may succeed.
        retry_after: Option<Duration>,
    },
    /// Nothing was sent, so sending again cannot pay twice.
    NotConnected(CallError),
    /// The server closed the connection before any reply.
    Closed(CallError),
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
            let variable = variable.as_str();
            let secret = std::env::var(variable);
            let secret = secret.as_deref().map_or("", str::trim);
            let Some(key) = secret.split(' ').next_back().filter(|key| !key.is_empty()) else {
                return Err(format!("the environment variable {variable} is not set, or is empty"));
            };
            let mut value = HeaderValue::try_from(format!("{scheme}{secret}"))
                .map_err(|_| format!("the value of {variable} cannot be sent as a header"))?;
            value.set_sensitive(true);
            headers.extend(HeaderName::try_from(name).ok().zip(Some(value)));
            secrets.add(key);
        }
        let client = |address: &Address| {
            let deadline = Duration::from_secs_f64(*settings.timeout_s);
            crate::http::client(&address.url, deadline, MOST_CONCURRENCY).map_err(|e| e.to_string())
        };
        Ok(Self {
            agent: client(&settings.url)?,
            health_agent: settings.health_url.as_ref().map(client).transpose()?,
            keeps_alive: AtomicBool::new(false),
            settings: settings.clone(),
            headers,
            secrets,
        })
    }

    /// Posts `body` for `request`, and gives what `read` makes of the response.
    pub(super) fn ask(
        &self,
        request: &Request<'_>,
        body: &str,
        read: impl FnOnce(&Response) -> Result<Reply, CallError>,
    ) -> Result<Reply, CallError> {
        let reply = read(&self.post(body, |time| request.wait(time))?);
        reply.map_err(|error| CallError { message: self.secrets.hide(&error.message), ..error })
    }

    /// Posts JSON, trying again while that is safe and allowed. `wait` sleeps, and tells whether
    /// the run is still going.
    pub(crate) fn post(
        &self,
        body: &str,
        wait: impl Fn(Duration) -> bool,
    ) -> Result<Response, Failure> {
        let mut backoff = Duration::from_secs_f64(*self.settings.retry_backoff_s);
        for _ in 0..*self.settings.max_retries {
            let result = self.attempt(body);
            let pause = match &result {
                Err(Failure::NotConnected(_)) => backoff,
                Err(Failure::Status { retry_after: Some(asked), .. }) => backoff.max(*asked),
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
        let send = |max_idle_age| {
            let request = http::Request::post(self.settings.url.url.as_str());
            self.send(&self.agent, request, body, max_idle_age)
        };
        let may_reuse = self.keeps_alive.load(Ordering::Relaxed);
        let response = match send(self.agent.config().max_idle_age()) {
            // Any server may close an idle connection just as it is used, so this is no retry.
            Err(Failure::Closed(_)) if may_reuse => send(Duration::ZERO),
            other => other,
        };
        let (head, mut body) = response?.into_parts();
        let has_header = |name: &str, word: &str| {
            head.headers
                .get(name)
                .is_some_and(|v| v.as_bytes().eq_ignore_ascii_case(word.as_bytes()))
        };
        if head.version == Version::HTTP_11 && !has_header(CONNECTION.as_str(), "close") {
            self.keeps_alive.store(true, Ordering::Relaxed);
        }
        // Counted after any decompression, so that a small reply cannot swell past the limit.
        let mut bytes = Vec::new();
        let read = body.as_reader().take(LARGEST_REPLY + 1).read_to_end(&mut bytes);
        if !head.status.is_success() {
            let code = head.status.as_u16();
            let may_retry = has_header("x-should-retry", "true")
                || is_busy(code) && !has_header("x-should-retry", "false");
            let wait = retry_after(&head.headers).map_or(Duration::ZERO, |w| w.min(LONGEST_WAIT));
            return Err(Failure::Status { code, retry_after: may_retry.then_some(wait) });
        }
        match read.map_err(|error| Failure::Broken(self.failure(&error.into()).into()))? as u64 {
            ..=LARGEST_REPLY => Ok(Response { headers: head.headers, body: bytes }),
            _ => Err(Failure::Broken(reply_too_large())),
        }
    }

    fn send(
        &self,
        agent: &Agent,
        mut request: http::request::Builder,
        body: impl AsSendBody,
        max_idle_age: Duration,
    ) -> Result<http::Response<ureq::Body>, Failure> {
        if let Some(headers) = request.headers_mut() {
            headers.clone_from(&self.headers);
        }
        let request = request.body(body).map_err(|error| self.failure(&error.into()))?;
        // Just inside the whole call's deadline, so that ureq names the step that ran out of time.
        let connecting = Some(Duration::from_secs_f64(*self.settings.timeout_s * 0.95));
        let request =
            agent.configure_request(request).max_idle_age(max_idle_age).timeout_resolve(connecting);
        agent.run(request.timeout_connect(connecting).build()).map_err(|error| self.failure(&error))
    }

    fn failure(&self, error: &ureq::Error) -> Failure {
        use ErrorKind::{
            BrokenPipe, ConnectionAborted, ConnectionReset, InvalidData, UnexpectedEof,
        };
        let timeout = |what| {
            let message = format!("no {what} within {} s", *self.settings.timeout_s);
            CallError::new(CallErrorKind::Timeout, message)
        };
        let unavailable = |what| {
            let message = self.secrets.hide(&format!("{what}: {error}"));
            CallError::new(CallErrorKind::Unavailable, message)
        };
        match error {
            ureq::Error::Timeout(Timeout::Resolve | Timeout::Connect) => {
                Failure::NotConnected(timeout("connection"))
            }
            ureq::Error::Timeout(_) => Failure::Broken(timeout("answer")),
            ureq::Error::HostNotFound | ureq::Error::ConnectionFailed => {
                Failure::NotConnected(unavailable("cannot connect"))
            }
            ureq::Error::Io(cause) => match cause.kind() {
                BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof => {
                    Failure::Closed(unavailable("the connection was closed"))
                }
                InvalidData => Failure::Broken(unavailable("the connection failed")),
                _ => Failure::NotConnected(unavailable("cannot connect")),
            },
            _ => Failure::Broken(unavailable("the connection failed")),
        }
    }

    pub(super) fn health(&self) -> Health {
        let (Some(address), Some(agent)) = (&self.settings.health_url, &self.health_agent) else {
            return Health::new(HealthStatus::Unknown, "no health_url configured");
        };
        let request = http::Request::get(address.url.as_str());
        match self.send(agent, request, (), Duration::ZERO) {
            Ok(response) => {
                let is_ok = response.status().is_success();
                let status = if is_ok { HealthStatus::Ok } else { HealthStatus::Unhealthy };
                Health::new(status, format!("HTTP {}", response.status().as_u16()))
            }
            Err(failure) => Health::new(HealthStatus::Unhealthy, CallError::from(failure).message),
        }
    }
}

/// Whether a status says "not now".
fn is_busy(code: u16) -> bool {
    matches!(code, 408 | 409 | 425 | 429 | 500..)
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
            Failure::Status { code: 401, .. } => Self::fatal("HTTP 401: the key was refused"),
            Failure::Status { code: 402, .. } => Self::fatal("HTTP 402: there is no credit left"),
            Failure::Status { code, .. } => {
                let kind =
                    if is_busy(code) { CallErrorKind::Unavailable } else { CallErrorKind::Backend };
                let error = Self::new(kind, format!("HTTP {code}"));
                // One 403 may be a content filter's; many are the key's.
                if code == 403 { Self { scope: Scope::MaybeRun, ..error } } else { error }
            }
            Failure::NotConnected(error) | Failure::Closed(error) | Failure::Broken(error) => error,
        }
    }
}
