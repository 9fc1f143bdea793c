//! Every way in which a call can fail leaves the case with a person, and says why.

use std::io::Write;
use std::thread::sleep;
use std::time::Duration;

use curbi_decisions::flow::{MAX_REPLY_BYTES, Resolver, Settings, SettingsError};
use serde_json::json;

use crate::holds::{assert_unavailable, case, reach, soft_hold};
use crate::mock::{Mock, reply};

#[track_caller]
fn assert_fails(mock: &Mock, cause: &str) {
    assert_unavailable(&mock.resolver().resolve(soft_hold(), &case()), cause);
    assert_eq!(mock.calls().len(), 1, "a call is never retried");
}

fn approval() -> String {
    reach(json!({})).to_string()
}

#[test]
fn only_status_200_is_an_answer() {
    for (status, cause) in [(401, "rejected the key"), (402, "no credits"), (429, "rate limit")] {
        assert_fails(&Mock::replying(status, approval()), cause);
    }
    for status in [201, 202, 204, 400, 403, 404, 500, 503] {
        assert_fails(&Mock::replying(status, approval()), &format!("status {status}"));
    }
}

#[test]
fn no_redirect_is_followed() {
    let elsewhere = Mock::replying(200, approval());
    for status in [300, 301, 302, 303, 307, 308] {
        let head = format!("{status} Moved\r\nLocation: {}", elsewhere.url);
        assert_fails(&Mock::replying(head, approval()), "a redirect");
    }
    assert!(elsewhere.calls().is_empty());
}

#[test]
fn a_reply_is_strict_json_with_a_known_verb() {
    let deep = format!("{}1{}", "[".repeat(64), "]".repeat(64));
    for (body, cause) in [
        (String::new(), "not JSON"),
        ("<html>".into(), "not JSON"),
        (format!("\u{feff}{}", approval()), "not JSON"),
        (approval().replace("0.82", "NaN"), "not JSON"),
        (approval().replace("\"now\"", &deep), "nested deeper than 64"),
        (approval().replace("now", r"\ud800"), "lone surrogate"),
        (approval().replacen('{', r#"{"verb":"SKIP","#, 1), "duplicate member \"verb\""),
        (format!("[{}]", approval()), "not a JSON object"),
        (approval().replace("\"verb\"", "\"Verb\""), "no verb"),
        (approval().replace("REACH", "reach"), "unknown verb \"reach\""),
        (approval().replace("\"REACH\"", "[\"REACH\"]"), "unknown verb"),
    ] {
        assert_fails(&Mock::replying(200, body), cause);
    }
}

#[test]
fn a_long_error_is_cut_to_500_characters() {
    let key = "é".repeat(900);
    let mock = Mock::replying(200, format!(r#"{{"{key}":1,"{key}":2}}"#));
    let verdict = mock.resolver().resolve(soft_hold(), &case());
    assert_eq!(verdict.ruling().resolution().unwrap().error().unwrap().chars().count(), 500);
}

#[test]
fn a_reply_has_a_size_limit() {
    let padded = |length: usize| approval() + &" ".repeat(length - approval().len());
    let fits = Mock::replying(200, padded(MAX_REPLY_BYTES));
    assert!(fits.resolver().resolve(soft_hold(), &case()).is_permitted());
    assert_fails(&Mock::replying(200, padded(MAX_REPLY_BYTES + 1)), "larger than 1 MiB");

    let endless = Mock::new(|stream| {
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        loop {
            stream.write_all(&[b' '; 4096])?;
        }
    });
    assert_fails(&endless, "larger than 1 MiB");
}

#[test]
fn one_deadline_covers_the_whole_call() {
    let whole = reply("200", &approval());
    // The bytes from `prompt` on come one at a time, each well within the deadline.
    for prompt in [0, whole.len() - approval().len()] {
        let whole = whole.clone();
        let mock = Mock::new(move |stream| {
            let (head, rest) = whole.as_bytes().split_at(prompt);
            stream.write_all(head)?;
            rest.iter().try_for_each(|byte| {
                sleep(Duration::from_millis(20));
                stream.write_all(&[*byte])
            })
        });
        let resolver = mock.resolver_with(|it| it.timeout = Duration::from_millis(200));
        assert_unavailable(&resolver.resolve(soft_hold(), &case()), "timed out after 200ms");
    }
}

#[test]
fn a_broken_connection_is_no_answer() {
    let cut_short = reply("200", &(approval() + " ")).trim_end().to_owned();
    for sent in [String::new(), "nonsense\r\n\r\n".into(), cut_short] {
        assert_fails(&Mock::new(move |stream| stream.write_all(sent.as_bytes())), "cannot reach");
    }
}

/// Makes no call: a resolver connects only to resolve.
#[test]
fn settings_that_would_expose_the_key_are_refused() {
    use SettingsError::{BadKey, BadTimeout, BadUrl, InsecureUrl, NoKey};

    let error = |key: &str, url: &str, seconds| {
        let mut settings = Settings::new(key);
        settings.base_url = url.into();
        settings.timeout = Duration::from_secs(seconds);
        Resolver::new(settings).err()
    };
    for (url, expected) in [
        ("https://flow.example/base/", None),
        ("http://localhost:8080", None),
        ("http://[::1]:8080", None),
        ("http://flow.example", Some(InsecureUrl)),
        ("http://localhost.flow.example", Some(InsecureUrl)),
        ("http://127.0.0.1.flow.example", Some(InsecureUrl)),
        ("ftp://localhost", Some(InsecureUrl)),
        ("http://127.0.0.1:80@flow.example", Some(BadUrl)),
        ("https://flow.example/?a=1", Some(BadUrl)),
        ("https://flow.example/#a", Some(BadUrl)),
        ("flow.example", Some(BadUrl)),
        ("localhost:8080", Some(BadUrl)),
    ] {
        assert_eq!(error("k\n", url, 1), expected, "{url}");
    }
    let url = "http://localhost";
    assert_eq!(error(" ", url, 1), Some(NoKey));
    assert_eq!(error("k\r\nHost: a", url, 1), Some(BadKey));
    assert_eq!(error("kéy", url, 1), Some(BadKey));
    assert_eq!([error("k", url, 0), error("k", url, u64::MAX)], [const { Some(BadTimeout) }; 2]);
}
