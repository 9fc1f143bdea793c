//! Where Flow is, what it may see, and how sure it must be.

use std::time::Duration;

use super::Confidence;
use crate::http::{Secret, variable};
use crate::redact::Redactor;

/// How a [`Resolver`](super::Resolver) behaves. `Debug` hides the key.
///
/// ```
/// use curbi_decisions::flow::{Confidence, Resolver, Settings};
///
/// let mut settings = Settings::new("my-key");
/// settings.accept_act_confidence = vec![Confidence::High];
/// assert!(Resolver::new(settings.clone()).is_ok());
///
/// settings.base_url = "http://localhost.example.com".into();
/// assert!(Resolver::new(settings).is_err());
/// ```
#[derive(Debug, Clone)]
pub struct Settings {
    pub(super) api_key: Secret,
    /// The service's address, which must be `https` unless it is on this machine.
    pub base_url: String,
    /// The deadline for a whole call, from finding the host to the reply's last byte: 10 seconds.
    pub timeout: Duration,
    /// The confidences at which `REACH` permits the action: high and medium.
    pub accept_act_confidence: Vec<Confidence>,
    /// Whether a case's context is sent: yes.
    pub include_context: bool,
    /// Whether a case's evidence is sent: yes.
    pub include_evidence: bool,
    /// What removes secrets from all that is sent.
    pub redactor: Redactor,
}

/// Settings with which no call could be made safely. The message shows neither key nor address.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SettingsError {
    /// There is no key.
    #[error("no key for Flow; set FLOW_API_KEY")]
    NoKey,
    /// The key could not stand in a header.
    #[error("Flow's key has a space, or a character outside ASCII; check FLOW_API_KEY")]
    BadKey,
    /// The address is not a plain URL.
    #[error(
        "Flow's address must be like https://HOST[/PATH], with no user, query or fragment; \
         check FLOW_RESOLVER_URL"
    )]
    BadUrl,
    /// The key would cross a network unencrypted.
    #[error("Flow's address must be https, unless it is on this machine; check FLOW_RESOLVER_URL")]
    InsecureUrl,
    /// The timeout is zero, or over an hour.
    #[error("the timeout for Flow must be above zero, and at most an hour")]
    BadTimeout,
    /// A variable that names a proxy or certificates cannot be obeyed, for this reason.
    #[error("{0}")]
    Environment(String),
}

impl Settings {
    /// The defaults, with this key. Reads no environment variable.
    pub fn new(api_key: &str) -> Self {
        Self {
            api_key: Secret::new(api_key.trim()),
            base_url: "https://resolve.flowinfo.co".into(),
            timeout: Duration::from_secs(10),
            accept_act_confidence: vec![Confidence::High, Confidence::Medium],
            include_context: true,
            include_evidence: true,
            redactor: Redactor::new(),
        }
    }

    /// The defaults, with the key in `FLOW_API_KEY` or else `FJP_API_KEY`, and the address in
    /// `FLOW_RESOLVER_URL` if that is set. An empty variable counts as unset.
    pub fn from_env() -> Self {
        let key = variable("FLOW_API_KEY").or_else(|| variable("FJP_API_KEY"));
        let defaults = Self::new(&key.unwrap_or_default());
        Self { base_url: variable("FLOW_RESOLVER_URL").unwrap_or(defaults.base_url), ..defaults }
    }
}
