//! What one word looks like, for when its context leaves doubt.

use super::class::Class;
use super::random;

const DIGITS: Class = Class(&[b'0'..=b'9']);
/// `!#$%&*+@^~`
const SYMBOLS: Class =
    Class(&[b'!'..=b'!', b'#'..=b'&', b'*'..=b'+', b'@'..=b'@', b'^'..=b'^', b'~'..=b'~']);

/// `512`, `-1.5e3` or `1,200`, perhaps closing a sentence or a bracket.
pub(super) fn number(word: &str) -> bool {
    let word = word.split([',', '&', ';']).next().unwrap_or(word);
    let word = word.trim_end_matches([')', ']', '}', '"', '\'', '`', '.', '!', '?']);
    word.ends_with(|c: char| c.is_ascii_digit()) && word.parse::<f64>().is_ok()
}

/// `hunter2` or `p@ssword`, but not a word, date, amount, address or id such as `ORD-7731`.
pub(super) fn password(word: &str) -> bool {
    const SHORTEST: usize = 6;

    let has_symbol = || SYMBOLS.find(word, 0).is_some();
    let is_mixed = || {
        if word.contains(char::is_lowercase) {
            DIGITS.find(word, 0).is_some() || has_symbol() || random::is_jumbled(word)
        } else {
            word.contains(char::is_uppercase) && (has_symbol() || letter_touches_digit(word))
        }
    };
    let is_address = || {
        word.contains("://")
            || word.starts_with(['/', '<'])
            || word.split_once('@').is_some_and(|(_, host)| host.contains('.'))
    };
    // `10min`, `2027-01-02T09:30Z`
    let is_quantity = || {
        word.starts_with(|c: char| c.is_ascii_digit())
            && word.bytes().filter(u8::is_ascii_alphabetic).count() <= 3
    };
    word.len() >= SHORTEST && is_mixed() && !is_address() && !is_quantity()
}

/// `q7x2m9ab`, but not `row-17`, `E1042` or `left with a neighbour`.
pub(super) fn generated(word: &str) -> bool {
    const SHORTEST: usize = 8;

    word.len() >= SHORTEST
        && !word.contains(char::is_whitespace)
        && (letter_touches_digit(word) || random::is_jumbled(word))
}

/// `email` or `Last name`: what a column or a field might be called.
pub(super) fn label(text: &str) -> bool {
    const LONGEST: usize = 40;

    let letters = text.trim_end_matches(|c: char| c.is_ascii_digit());
    text.len() <= LONGEST
        && letters.split(' ').count() <= 3
        && letters.chars().all(|c| c.is_alphabetic() || matches!(c, ' ' | '_' | '-' | '.' | '#'))
}

pub(super) fn letter_touches_digit(word: &str) -> bool {
    word.as_bytes().array_windows().any(|[a, b]| {
        (a.is_ascii_alphabetic() && b.is_ascii_digit())
            || (a.is_ascii_digit() && b.is_ascii_alphabetic())
    })
}
