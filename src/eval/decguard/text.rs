//! What counts as whitespace and as the same letters.

use std::borrow::Cow;
use std::ops::Range;

use unicase::UniCase;

/// Unicode's `White_Space`, and the four ASCII separators that Python adds to it.
pub(crate) fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{1c}'..='\u{1f}')
}

pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(is_space)
}

/// Full case folding: `ß` gives `ss`.
pub(crate) fn fold(text: &str) -> String {
    UniCase::new(text).to_folded_case()
}

/// `text` trimmed, with each run of whitespace made one space.
pub(crate) fn squeeze(text: &str) -> Cow<'_, str> {
    let text = trim(text);
    // Most text is already so, and this test needs no branch a byte.
    let plain = text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'));
    if plain && !text.contains("  ") {
        return text.into();
    }
    itertools::join(text.split(is_space).filter(|word| !word.is_empty()), " ").into()
}

/// Where each run of whitespace lies.
pub(crate) fn space_runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].find(is_space)?;
        end = text.len() - text[start..].trim_start_matches(is_space).len();
        Some(start..end)
    })
}
