//! The proxy variables, read as curl reads them.
//!
//! ureq's own reading takes the first variable that it can parse, whatever the URL's scheme, and
//! goes direct in silence if there is none.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::{Proxy, ProxyProtocol};
use url::{Host, Url};

use super::EnvironmentError;

/// The proxy that the environment, read through `variable`, sets for `url`.
pub(super) fn for_url(
    url: &Url,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<Proxy>, EnvironmentError> {
    let first_set =
        |names: &[&'static str]| names.iter().find_map(|&name| Some((name, variable(name)?)));
    if first_set(&["no_proxy", "NO_PROXY"]).is_some_and(|(_, list)| is_exempt(url, &list)) {
        return Ok(None);
    }
    let setting = first_set(match url.scheme() {
        "https" => &["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"],
        // Not `HTTP_PROXY`: under CGI, any visitor can set it by sending a `Proxy` header.
        _ => &["http_proxy", "all_proxy", "ALL_PROXY"],
    });
    setting.map(|(name, text)| parse(text.trim()).ok_or(EnvironmentError::Proxy(name))).transpose()
}

fn parse(address: &str) -> Option<Proxy> {
    let given = Proxy::new(address).ok()?;
    let protocol = match given.uri().scheme_str() {
        Some("socks") => ProxyProtocol::Socks4,
        _ => given.protocol(),
    };
    let host_and_port = given.uri().authority()?.as_str().rsplit('@').next()?;
    let port = match host_and_port.strip_prefix(given.host())?.strip_prefix(':') {
        Some(port) => port.parse().ok()?,
        None if protocol == ProxyProtocol::Https => 443,
        None => 1080,
    };
    let mut proxy = Proxy::builder(protocol).host(given.host()).port(port);
    if let Some(username) = given.username() {
        proxy = proxy.username(username).password(given.password().unwrap_or(""));
    }
    proxy.build().ok()
}

/// Whether `list`, the value of `no_proxy`, covers the URL's host.
fn is_exempt(url: &Url, list: &str) -> bool {
    let covers = |entry: &str| match url.host() {
        Some(Host::Domain(name)) => covers_name(entry, name),
        Some(Host::Ipv4(address)) => covers_address(entry, address.into()),
        Some(Host::Ipv6(address)) => covers_address(entry, address.into()),
        None => false,
    };
    list == "*" || list.split([',', ' ', '\t']).any(covers)
}

/// `example.com` and `.example.com` both cover that name and every name under it.
fn covers_name(entry: &str, name: &str) -> bool {
    let domain = entry.trim_matches('.').to_ascii_lowercase();
    let subdomain = name.trim_end_matches('.').strip_suffix(&domain);
    subdomain.is_some_and(|subdomain| subdomain.is_empty() || subdomain.ends_with('.'))
}

fn covers_address(entry: &str, address: IpAddr) -> bool {
    entry.parse() == Ok(address) || entry.parse().is_ok_and(|net: IpNet| net.contains(&address))
}
