//! The rules that every outgoing call obeys: no redirects, one deadline, no key in the clear.

use std::fmt;
use std::time::Duration;

use url::{Host, Url};

pub(crate) const USER_AGENT: &str = concat!("curbi-decisions/", env!("CARGO_PKG_VERSION"));

/// A key or token. It has no `Display`, and its `Debug` hides it.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Secret(String);

impl Secret {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// The text, for a header and nothing else.
    pub(crate) fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[REDACTED]")
    }
}

/// Whether a secret sent to `url` is encrypted, or never leaves this machine.
pub(crate) fn keeps_secrets(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// A client for `url` that returns every status as a reply, and keeps up to `connections` open.
/// `deadline` bounds a whole call, from resolving the name to the body's last byte.
pub(crate) fn agent(url: &Url, deadline: Duration, connections: usize) -> ureq::Agent {
    let config = ureq::Agent::config_builder()
        .user_agent(USER_AGENT)
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(deadline))
        .max_idle_connections(connections)
        .max_idle_connections_per_host(connections);
    // A proxy from the environment would carry a loopback call off this machine.
    let config = if is_loopback(url) { config.proxy(None) } else { config };
    config.build().into()
}
