//! Which proxy carries a call.

use crate::servers::Server;
use crate::{AUTHORITY, CALLERS, eval, flow, refused};

const REMOTE: &str = "https://api.shop.test";
const TRUST: (&str, &str) = ("SSL_CERT_FILE", AUTHORITY);

#[test]
fn https_takes_the_first_variable_that_curl_would() {
    const ORDER: [&str; 5] = ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "http_proxy"];

    // Windows knows no case in a variable's name.
    for first in (0..4).step_by(if cfg!(windows) { 2 } else { 1 }) {
        for call in CALLERS {
            let (chosen, other) = (Server::http(), Server::http());
            let (chosen_url, other_url) = (chosen.url("http"), other.url("http"));
            let mut variables = vec![TRUST];
            variables.extend(ORDER[..first].iter().map(|name| (*name, "")));
            variables.extend(ORDER[first + 1..].iter().map(|name| (*name, &*other_url)));
            variables.push((ORDER[first], &chosen_url));
            call(REMOTE, &variables).success();

            assert!(chosen.seen()[0].starts_with("CONNECT api.shop.test:443 "));
            assert!(other.seen().is_empty());
        }
    }
}

#[test]
fn plain_http_takes_its_own_variable() {
    let (chosen, other) = (Server::http(), Server::http());
    let variables = [("https_proxy", &*other.url("http")), ("http_proxy", &*chosen.url("http"))];
    eval("http://api.shop.test/a", &variables).success();
    assert!(chosen.seen()[0].starts_with("POST http://api.shop.test/a "));
    assert!(other.seen().is_empty());
}

#[test]
fn a_proxy_may_speak_socks_or_tls() {
    for call in CALLERS {
        for (proxy, scheme, opening) in [
            (Server::socks5(), "socks5h", "SOCKS api.shop.test:443"),
            (Server::https(), "https", "CONNECT api.shop.test:443"),
        ] {
            call(REMOTE, &[TRUST, ("ALL_PROXY", &proxy.url(scheme))]).success();
            let [first, request] = proxy.seen().try_into().unwrap();
            assert!(first.starts_with(opening) && request.starts_with("POST /"));
        }
    }
}

#[test]
fn the_proxy_gets_its_password_and_the_server_its_key() {
    let proxy = Server::http();
    let address = format!("ana:p%40ss@localhost:{}", proxy.port);
    flow(REMOTE, &[TRUST, ("https_proxy", &address)]).success();
    let [tunnel, request] = proxy.seen().try_into().unwrap();
    assert!(tunnel.contains("Basic YW5hOnBAc3M=") && !tunnel.contains("mock-key"));
    assert!(request.contains("mock-key") && !request.contains("Basic"));
}

#[test]
fn a_refusing_proxy_is_reported_and_flow_does_not_try_again() {
    let proxy = Server::refusing();
    refused(flow(REMOTE, &[("https_proxy", &proxy.url("http"))]), "407");
    assert_eq!(proxy.seen().len(), 1);
}

#[test]
fn a_proxy_that_cannot_be_used_is_refused_without_showing_its_password() {
    // Were the bad one skipped, the call would come here rather than leave the machine.
    let next = Server::http();
    for call in CALLERS {
        for address in ["ftp://a:hunter2@localhost:1", "a:hunter2@localhost:x", "a hunter2"] {
            let run = call(REMOTE, &[("https_proxy", address), ("ALL_PROXY", &next.url("http"))]);
            assert!(!refused(run, "must be like [SCHEME://]").contains("hunter2"));
        }
    }
    assert!(next.seen().is_empty());
}

#[test]
fn loopback_never_goes_through_a_proxy() {
    let (server, proxy) = (Server::http(), Server::http());
    for call in CALLERS {
        for host in ["localhost", "127.0.0.1"] {
            let url = format!("http://{host}:{}", server.port);
            call(&url, &[("http_proxy", &proxy.url("http"))]).success();
        }
    }
    assert_eq!((server.seen().len(), proxy.seen().len()), (4, 0));
}

#[test]
fn a_host_that_no_proxy_only_resembles_keeps_its_proxy() {
    let proxy = Server::http();
    let list = ("NO_PROXY", "hop.test,shop,other.shop.test");
    flow(REMOTE, &[TRUST, ("https_proxy", &proxy.url("http")), list]).success();
    assert_eq!(proxy.seen().len(), 2);
}
