//! What a vendor, or a proxy before it, said instead of answering.

use crate::json::Value;
use crate::text::shortened;

/// The members in which vendors put an error.
pub(super) const MEMBERS: [&str; 4] = ["error", "errors", "detail", "message"];

/// Enough for any real message, and short enough for a line of a log.
const LONGEST: usize = 300;

/// How much of a page is searched for its title.
const PAGE_HEAD: usize = 8192;

/// The message of an error body. A validation error also quotes the request, which is left out.
#[cold]
pub(super) fn text(response: Value<'_>) -> Option<String> {
    let error = MEMBERS.iter().find_map(|key| message(response.get(key)?));
    let unfinished =
        || response.get("result")?.get("state")?.as_str().filter(|&s| s != "Completed");
    error.or_else(unfinished).map(excerpt)
}

fn message(error: Value<'_>) -> Option<&str> {
    match error.as_array() {
        Some(errors) => errors.iter().find_map(message),
        None => error
            .as_str()
            .or_else(|| ["message", "msg", "code"].iter().find_map(|key| error.get(key)?.as_str())),
    }
}

/// The start of a body that is not JSON.
#[cold]
pub(super) fn head(body: &[u8]) -> String {
    String::from_utf8_lossy(body.get(..PAGE_HEAD).unwrap_or(body)).trim().to_owned()
}

pub(super) fn is_html(head: &str) -> bool {
    let head = head.to_ascii_lowercase();
    head.starts_with('<')
        && ["<!doctype html", "<html", "<body"].iter().any(|tag| head.contains(tag))
}

/// A page's title, or else its first heading.
pub(super) fn title(page: &str) -> Option<String> {
    let lower = page.to_ascii_lowercase();
    ["<title", "<h1"].iter().find_map(|tag| {
        let (_, inside) = page.get(lower.find(tag)?..)?.split_once('>')?;
        inside.split('<').next().map(excerpt).filter(|title| !title.is_empty())
    })
}

/// `text` on one line, cut if it is long.
pub(crate) fn excerpt(text: &str) -> String {
    let words = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars()));
    shortened(&words.skip(1).take(LONGEST + 1).collect::<String>(), LONGEST)
}
