//! The rules that every outgoing call obeys: no redirects, one deadline, no key in the clear, and
//! the proxy and certificates that the machine is set up with.

mod certificates;
mod proxy;

use std::time::Duration;
use std::{env, fmt};

use ureq::ProxyProtocol;
use ureq::tls::TlsConfig;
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

/// An environment variable that cannot be obeyed. A proxy's address may hold a password, so the
/// message never shows it.
#[derive(Debug, thiserror::Error)]
pub(crate) enum EnvironmentError {
    #[error(
        "{0} must be like [SCHEME://][USER:PASSWORD@]HOST[:PORT], where SCHEME is http, https, \
         socks4, socks4a, socks5 or socks5h"
    )]
    Proxy(&'static str),
    #[error("cannot use the certificates that {variable} names: {cause}")]
    Certificates { variable: &'static str, cause: String },
}

/// A client for `url` that returns every status as a reply, and keeps up to `connections` open.
/// `deadline` bounds a whole call, from resolving the name to the body's last byte.
pub(crate) fn client(
    url: &Url,
    deadline: Duration,
    connections: usize,
) -> Result<ureq::Agent, EnvironmentError> {
    // A proxy would carry a loopback call off this machine.
    let proxy = if is_loopback(url) { None } else { proxy::for_url(url, variable)? };
    let mut tls = TlsConfig::builder();
    let has_tls_proxy = proxy.as_ref().is_some_and(|it| it.protocol() == ProxyProtocol::Https);
    if url.scheme() == "https" || has_tls_proxy {
        tls = tls.root_certs(certificates::trusted()?);
    }
    let config = ureq::Agent::config_builder()
        .user_agent(USER_AGENT)
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(deadline))
        .max_idle_connections(connections)
        .max_idle_connections_per_host(connections)
        .proxy(proxy)
        .tls_config(tls.build());
    Ok(config.build().into())
}

/// The value of an environment variable. An empty one counts as unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    let value = env::var_os(name)?.to_string_lossy().into_owned();
    (!value.trim().is_empty()).then_some(value)
}
