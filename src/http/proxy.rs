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

/// A direct call to these hosts would leave the machine, so the choice is tested without one.
#[cfg(test)]
#[expect(clippy::unwrap_used, reason = "a test fails by panicking")]
mod tests {
    use super::*;

    fn chosen(url: &str, variables: &[(&str, &str)]) -> Option<Proxy> {
        let variable = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.into());
        for_url(&url.parse().unwrap(), variable).unwrap()
    }

    #[test]
    fn no_proxy_covers_domains_and_ranges() {
        for (host, list, is_direct) in [
            ("api.shop.test", "*", true),
            ("api.shop.test", "a.test, SHOP.test", true),
            ("api.shop.test.", "a.test .shop.test", true),
            ("shop.test:8443", ".shop.test.", true),
            ("workshop.test", "shop.test", false),
            ("api.shop.test", "*.shop.test,*,,", false),
            ("shop.test:8443", "shop.test:8443", false),
            ("192.0.2.7", "192.0.2.7", true),
            ("192.0.2.7", "192.0.2.0/24", true),
            ("192.0.2.7", "2.7,192.0.2.8/29", false),
            ("[2001:db8::7]", "2001:db8::/32", true),
        ] {
            let variables = [("all_proxy", "proxy.test"), ("NO_PROXY", list)];
            let proxy = chosen(&format!("https://{host}"), &variables);
            assert_eq!(proxy.is_none(), is_direct, "{host} under {list}");
        }
        let both = [("all_proxy", "proxy.test"), ("no_proxy", "a.test"), ("NO_PROXY", "*")];
        assert!(chosen("https://shop.test", &both).is_some());
    }

    #[test]
    fn another_schemes_variable_is_not_used() {
        assert!(chosen("https://shop.test", &[("http_proxy", "proxy.test")]).is_none());
        let variables = [("https_proxy", "proxy.test"), ("HTTP_PROXY", "proxy.test")];
        assert!(chosen("http://shop.test", &variables).is_none());
    }

    #[test]
    fn an_address_has_curls_defaults() {
        for (address, protocol, port) in [
            ("proxy.test", ProxyProtocol::Http, 1080),
            ("http://proxy.test:80/", ProxyProtocol::Http, 80),
            ("https://proxy.test", ProxyProtocol::Https, 443),
            ("socks://proxy.test", ProxyProtocol::Socks4, 1080),
            ("SOCKS5://a:b@[2001:db8::7]:9", ProxyProtocol::Socks5, 9),
        ] {
            let proxy = parse(address).unwrap();
            assert_eq!((proxy.protocol(), proxy.port()), (protocol, port), "{address}");
        }
    }
}
