//! Secrets in sentences: "my password is hunter2". Nothing marks where the value is, so it must
//! look like one.

use std::ops::Range;

use super::mention::Mention;
use super::names::{self, Secrecy};
use super::values::{Layout, Value};
use super::{first_word, line_length, looks, window, window_before};

/// Words that a value may follow.
const LINKS: [&str; 23] = [
    "is", "was", "are", "be", "to", "as", "now", "use", "try", "with", "of", "=", "-", "–", "—",
    "/", ",", "ist", "lautet", "est", "es", "é", "it's",
];

/// What people say of a secret, beside words that end in `ed`, `ing` or `ly`.
#[rustfmt::skip]
const STATES: &[&str] = &[
    "absent", "active", "bad", "blank", "broken", "compromised", "correct", "different", "due",
    "empty", "error", "false", "fine", "forgotten", "gone", "good", "here", "incorrect", "invalid",
    "known", "long", "lost", "mandatory", "mismatch", "necessary", "new", "none", "null", "okay",
    "old", "optional", "present", "ready", "reset", "right", "safe", "same", "secret", "secure",
    "sent", "set", "short", "stale", "stolen", "strong", "there", "true", "unavailable", "unknown",
    "unset", "valid", "variable", "visible", "weak", "wrong",
];

/// Words after which a jumble of letters and digits is a device or a user: "on iPhone15".
const PLACES: [&str; 9] = ["on", "in", "at", "by", "for", "via", "user", "account", "version"];

/// Words after which a sentence about signing in gives the password.
const GIVING: [&str; 10] =
    ["use", "used", "using", "try", "tried", "enter", "entered", "type", "typed", "with"];

/// What else people use to sign in.
#[rustfmt::skip]
const MEANS: &[&str] = &[
    "biometrics", "chrome", "facebook", "firefox", "github", "google", "microsoft", "passkey",
    "passkeys", "safari",
];

/// How far a closing quote is looked for, which keeps the search linear.
const LONGEST_QUOTED: usize = 256;

/// Reports the span, in the text after `mention`, of each secret that its sentence gives.
/// If the `next` name finds at least as much, it reads on from there, so no word is read twice.
pub(super) fn find(
    mention: Mention<'_>,
    next: Option<Mention<'_>>,
    mut found: impl FnMut(Range<usize>),
) {
    const MOST_WORDS: usize = 10;

    let after = mention.after;
    let Some(mut rest) = sentence(mention) else { return };
    let next = next.filter(|next| next.secrecy >= mention.secrecy && sentence(*next).is_some());
    let mut previous: Option<&str> = None;
    let mut has_found = false;
    for _ in 0..MOST_WORDS {
        let text = rest.trim_start().trim_start_matches(['(', '[', '*', '#']);
        let is_below = rest[..rest.len() - text.len()].contains('\n');
        let has_ended = previous.is_some_and(|word| word.ends_with(['.', '!', ';']))
            || (is_below && !previous.is_some_and(is_link) && !mention.is_heading());
        // In a transcript, one speaker asks for the secret and the next gives it.
        let is_reply = is_below && is_speaker(first_word(text));
        if text.is_empty() || (has_ended && !is_reply) {
            return;
        }
        let mut length = first_word(text).len();
        // A sentence that quotes one secret may quote another: "expected 'a' to equal 'b'".
        let another = || has_found.then(|| quoted(text)).flatten();
        let secret = secret_at(text, previous, mention).or_else(another);
        if let Some(secret) = secret {
            has_found = true;
            let start = after.len() - text.len();
            found(start + secret.start..start + secret.end);
            length = secret.end + first_word(&text[secret.end..]).len();
        } else if !has_found && next.is_some_and(|next| text.len() - length <= next.after.len()) {
            return;
        }
        (previous, rest) = (Some(&text[..length]), &text[length..]);
    }
}

/// What follows the name, unless that is more of some code.
fn sentence(mention: Mention<'_>) -> Option<&str> {
    let after = mention.after;
    // Chinese and Japanese put "is" between name and value, with no spaces.
    let rest = after
        .strip_prefix("'s")
        .unwrap_or(after)
        .trim_start_matches(['*', '"', '\'', '`', '是', '为', 'は']);
    let goes_on = rest.starts_with(|c: char| c.is_whitespace() || ",/[]?#.".contains(c));
    (goes_on || rest.len() < after.len()).then_some(rest)
}

fn quoted(text: &str) -> Option<Range<usize>> {
    Value::new(window(text, LONGEST_QUOTED), Layout::Word).quoted()
}

/// The span, in the text before `mention`, of a password that its sentence gives first: "I typed
/// hunter2 but it says wrong password", or "use sunshine to log in".
pub(super) fn earlier(mention: Mention<'_>) -> Option<Range<usize>> {
    const FARTHEST: usize = 48;

    let Mention { before, secrecy, .. } = mention;
    if !matches!(secrecy, Secrecy::Password | Secrecy::SignIn) || !before.ends_with(' ') {
        return None;
    }
    let sentence = window_before(before, FARTHEST);
    let start = memchr::memrchr3(b'\n', b'.', b';', sentence.as_bytes()).map_or(0, |at| at + 1);
    let mut end = before.len();
    let mut words = sentence[start..].rsplit([' ']).peekable();
    while let Some(word) = words.next() {
        let previous = words.peek()?;
        let is_secret = if secrecy == Secrecy::SignIn {
            let is_means = || MEANS.iter().any(|means| means.eq_ignore_ascii_case(word));
            let is_plain_one = || &before[end..] == " to " && word.len() >= 6 && !is_means();
            is_giving(previous) && (is_lone_password(word) || is_plain_one())
        } else {
            is_lone_password(word) && !is_place_or_id(previous)
        };
        if is_secret {
            return Some(end - word.len()..end);
        }
        end -= word.len() + 1;
    }
    None
}

/// Whether `word` looks like a password, and not like a piece of code.
fn is_lone_password(word: &str) -> bool {
    looks::password(word) && !word.contains(['=', ':', '/', '(', '*'])
}

fn is_giving(word: &str) -> bool {
    GIVING.iter().any(|giving| giving.eq_ignore_ascii_case(word))
}

/// Whether what follows `word` is a device, a user or an id.
fn is_place_or_id(word: &str) -> bool {
    PLACES.contains(&word) || names::is_identifier(word)
}

fn is_speaker(word: &str) -> bool {
    const SPEAKERS: [&str; 6] = ["a:", "caller:", "client:", "customer:", "human:", "user:"];
    SPEAKERS.iter().any(|speaker| speaker.eq_ignore_ascii_case(word))
}

fn is_link(word: &str) -> bool {
    LINKS.contains(&word) || word.ends_with([':', '=', '?'])
}

/// The span of the secret that starts `text`, which follows the word `previous` or else the name.
fn secret_at(text: &str, previous: Option<&str>, mention: Mention<'_>) -> Option<Range<usize>> {
    /// After `code` or `session`, shorter words are too often harmless: "error code E1042B77".
    const SHORTEST_IN_DOUBT: usize = 16;

    let is_linked = previous.is_none_or(is_link);
    let quoted = quoted(text);
    let bare = first_word(text).trim_end_matches(['.', ',', ';', ':', ')', ']', '?', '!']);
    let word = || {
        let word = &text[..Value::new(text, Layout::Word).length()];
        0..word.trim_end_matches(['.', ',', ')', ']']).len()
    };
    if mention.secrecy == Secrecy::SignIn {
        let is_secret = previous.is_some_and(is_giving) && is_lone_password(bare);
        return is_secret.then(|| quoted.unwrap_or_else(word));
    } else if mention.secrecy <= Secrecy::UnlessNumber {
        let is_key = mention.name.eq_ignore_ascii_case("key") && bare.contains(char::is_lowercase);
        let is_secret = is_linked
            && (bare.len() >= SHORTEST_IN_DOUBT || is_key)
            && looks::generated(bare)
            && !bare.contains(['(', ':', '=']);
        return is_secret.then(|| quoted.unwrap_or_else(word));
    }
    let may_be_number = previous.is_none_or(|it| {
        matches!(it, "is" | "it's" | "was" | "to" | "as" | "shows") || it.ends_with(':')
    });
    let is_place_or_id = || previous.is_some_and(is_place_or_id);
    let is_quoted_word = quoted.clone().is_some_and(|inside| !text[inside].contains(' '));
    if (is_linked && quoted.is_some()) || (is_quoted_word && !is_place_or_id()) {
        quoted
    } else if may_be_number && let Some(length) = digits_length(text) {
        Some(0..length)
    } else {
        let is_code = || !is_linked && bare.contains(['=', '(', ':', '/']);
        let is_secret = looks::password(bare) && !is_code() && !is_place_or_id();
        (is_secret || is_last_word_of_setting(mention, previous, text))
            .then(|| quoted.unwrap_or_else(word))
    }
}

/// The length of the number, perhaps in groups, that starts `text`, unless it is a date or amount.
fn digits_length(text: &str) -> Option<usize> {
    let text = window(text, 64);
    let rest =
        text.trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, ' ' | '-' | '#'));
    let number = text[..text.len() - rest.len()].trim_end_matches([' ', '-']);
    let after = &text[number.len()..];
    let goes_on = first_word(after).contains(char::is_alphanumeric);
    let is_date =
        number.len() == 10 && number.starts_with("20") && number.matches('-').count() == 2;
    let digits = number.bytes().filter(u8::is_ascii_digit).count();
    (digits >= 3 && !goes_on && !is_date).then_some(number.len())
}

/// Whether the plain word that starts `text` is the value: "the password is sunshine." or
/// `ENV DB_PASSWORD sunshine`.
fn is_last_word_of_setting(mention: Mention<'_>, previous: Option<&str>, text: &str) -> bool {
    if previous.is_some_and(|it| it != "is" && !it.ends_with(':')) {
        return false;
    }
    let word = first_word(text);
    let rest = window(&text[word.len()..], 8);
    let ends_line = rest[..line_length(rest)].trim().is_empty() || word.ends_with([';', '"']);
    let bare = word.trim_end_matches(['.', ',', '!', ';', '"']);
    let is_value = if let Some(previous) = previous {
        mention.secrecy == Secrecy::Password
            && !previous.strip_suffix(':').is_some_and(is_state)
            && (ends_line || bare.len() < word.len())
    } else {
        let starts_line = mention.indent().is_some() && !mention.name.contains(char::is_uppercase);
        let in_netrc = || window_before(mention.before, 48).contains(" login ");
        ends_line && (starts_line || in_netrc() || mention.name.contains(['_', '.']))
    };
    is_value && bare.len() >= 4 && !is_state(bare)
}

pub(super) fn is_state(word: &str) -> bool {
    ["ed", "ing", "ly"].iter().any(|ending| word.ends_with(ending))
        || STATES.iter().any(|state| state.eq_ignore_ascii_case(word))
}
