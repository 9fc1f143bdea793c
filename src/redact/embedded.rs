//! JSON in the middle of other text, as logs hold it: `INFO sent {"args": …} in 3 ms`.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use super::edits::Edits;
use super::json::{self, Depth};
use super::line_length;
use super::names::Names;

/// Redacts, by the rules for JSON, each object and each string with escapes that a line holds.
pub(super) fn redact<'a>(text: &'a str, names: &Names, depth: Depth) -> Cow<'a, str> {
    let mut edits = Edits::default();
    let (mut done, mut line_end, mut tries_objects) = (0, 0, true);
    for quote in memchr::memchr_iter(b'"', text.as_bytes()) {
        if quote < done || text[..quote].ends_with('\\') {
            continue;
        }
        if quote >= line_end {
            (line_end, tries_objects) = (quote + line_length(&text[quote..]), true);
        }
        let mut span = None;
        if tries_objects && text[..quote].ends_with('{') {
            span = json_length(&text[quote - 1..line_end]).map(|it| quote - 1..quote - 1 + it);
            // One that fails may have read the whole line. Trying again would be quadratic.
            tries_objects = span.is_some();
        }
        let span = span.or_else(|| json_length(&text[quote..line_end]).map(|it| quote..quote + it));
        let Some(span) = span else { continue };
        done = span.end;
        let json = &text[span.clone()];
        if json.starts_with('{') || json.contains('\\') {
            match json::redact(json, names, depth.in_string()) {
                Ok(Cow::Borrowed(_)) => {}
                Ok(Cow::Owned(redacted)) => edits.replace(span, redacted),
                Err(_) => edits.hide(span),
            }
        }
    }
    edits.apply(text)
}

/// The length of the JSON value that starts `text`.
fn json_length(text: &str) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.next()?.ok().map(|_| values.byte_offset())
}
