//! Credentials that are known by their shape: in a URL, after `Bearer`, JWTs and private keys.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::edits::Edits;
use super::{QUOTES, ends_word, joined_before};

/// `eyJ` turns up inside names (`surveyJson.a.b`), so after a letter or digit the second part must
/// look like JSON too. An unsigned token's third part is empty.
static JWT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u)eyJ[\w-]*\.eyJ[\w-]*\.[\w-]*|(?:\b|_)eyJ[\w-]*\.[\w-]+\.[\w-]*")
});

/// A block that was cut short is secret to the end of the text.
static PRIVATE_KEY: LazyLock<Regex> = LazyLock::new(|| {
    let label = r"[ -,.-~]*(?:-[ -,.-~]+)*PRIVATE KEY(?: BLOCK)?-----";
    pattern(&format!(r"-----BEGIN {label}(?s:.*?)(?:-----END {label}|\z)"))
});

static BEARER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)bearer[ \t]+"));

#[expect(clippy::expect_used, reason = "the patterns are constants, and tested")]
fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

pub(super) fn find(text: &str, edits: &mut Edits) {
    /// `eyJ.a.`: most strings in JSON are too short to be worth a search.
    const SHORTEST: usize = 6;

    if text.len() < SHORTEST {
        return;
    }
    for found in JWT.find_iter(text) {
        edits.hide(found.start() + usize::from(found.as_str().starts_with('_'))..found.end());
    }
    for found in PRIVATE_KEY.find_iter(text) {
        edits.hide(found.range());
    }
    for found in BEARER.find_iter(text).filter(|found| !joined_before(text, found.start())) {
        edits.hide(shift(bearer_token(&text[found.end()..]), found.end()));
    }
    for colon in memchr::memchr_iter(b':', text.as_bytes()) {
        if let Some(address) = text[colon..].strip_prefix("://") {
            edits.hide(shift(url_password(address), colon + "://".len()));
        }
    }
}

fn shift(span: Option<Range<usize>>, by: usize) -> Range<usize> {
    span.map_or(0..0, |span| span.start + by..span.end + by)
}

/// The word that starts `text`, if it looks like a token rather than prose.
fn bearer_token(text: &str) -> Option<Range<usize>> {
    const SHORTEST_TOKEN: usize = 8;

    let start = usize::from(text.starts_with(QUOTES));
    let mut words = text[start..].split(|c: char| ends_word(c) || QUOTES.contains(&c));
    let word = words.next()?.trim_end_matches(['.', ')', ']', '}', '\\']);
    let is_token = word.len() >= SHORTEST_TOKEN && word.contains(|c: char| c.is_ascii_digit());
    is_token.then_some(start..start + word.len())
}

/// The password in what follows a URL's `://`. People paste passwords unescaped, so it may hold
/// `@`, `/`, `?` or `#`.
fn url_password(address: &str) -> Option<Range<usize>> {
    let ends_url = |c: char| c.is_whitespace() || c == '"';
    let ends_host = |c: char| ends_url(c) || matches!(c, '/' | '?' | '#');

    let user = address.split(|c| c == ':' || c == '[' || ends_host(c)).next()?;
    let rest = address[user.len()..].strip_prefix(':')?;
    let after_port = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_port.len() < rest.len() && after_port.starts_with(ends_host) {
        return None;
    }
    // Stopping at the next URL keeps a text full of them linear.
    let (first_at, _) = rest
        .char_indices()
        .take_while(|&(at, c)| !(ends_url(c) || (c == ':' && rest[at..].starts_with("://"))))
        .find(|&(_, c)| c == '@')?;
    let last_at = first_at + rest[first_at..].split(ends_host).next()?.rfind('@')?;
    let start = user.len() + 1;
    Some(start..start + last_at)
}
