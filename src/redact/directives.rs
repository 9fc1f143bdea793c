//! Values that end a command or a line of configuration, with no sign: `enable secret 0 VALUE`.
//! Such a value may be any word, so the line must not read as a sentence.

use std::ops::Range;

use super::mention::Mention;
use super::names::Secrecy;
use super::prose::is_state;
use super::{BLANKS, first_word, window_before};

/// What may stand between a name and its value, beside a small number or an option.
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "ascii", "cipher", "clear", "cleartext", "encrypted", "hex", "level", "md5", "plain",
    "plaintext", "sha", "simple", "text",
];

/// Plain words that show a line to be a command.
const COMMANDS: [&str; 4] = ["config", "enable", "set", "username"];

/// Words that show it to be a sentence.
#[rustfmt::skip]
const GRAMMAR: &[&str] = &[
    "a", "an", "and", "for", "her", "his", "is", "my", "no", "not", "of", "our", "the", "their",
    "to", "was", "with", "your",
];

/// The span of the value in the text after `mention`.
pub(super) fn value(mention: Mention<'_>) -> Option<Range<usize>> {
    const MOST_QUALIFIERS: usize = 3;

    let (mut rest, mut qualifiers) = (mention.after, 0);
    let word = loop {
        rest = rest.strip_prefix(BLANKS)?;
        let word = first_word(rest);
        rest = &rest[word.len()..];
        if qualifiers == MOST_QUALIFIERS || !is_qualifier(word) {
            break word;
        }
        qualifiers += 1;
    };
    let is_named = mention.secrecy >= Secrecy::Secret || mention.name == "key";
    let ends_line =
        rest.trim_start_matches(BLANKS).chars().next().is_none_or(|c| c == '\r' || c == '\n');
    let is_value = is_named
        && ends_line
        && word.len() >= 4
        && !word.starts_with(['-', '<'])
        && !is_state(word.trim_end_matches(['.', '!']))
        && is_command(mention, qualifiers > 0);
    let end = mention.after.len() - rest.len();
    is_value.then(|| end - word.len()..end)
}

fn is_qualifier(word: &str) -> bool {
    matches!(word.as_bytes(), [b'0'..=b'9'] | [b'1', b'0'..=b'9'] | [b'-', b'-', ..])
        || QUALIFIERS.contains(&word)
}

/// Whether the line, as far as the name, has a command's traits and none of a sentence's.
fn is_command(mention: Mention<'_>, is_qualified: bool) -> bool {
    let line =
        window_before(mention.before, 80).rsplit(['\n', '\r', ';']).next().unwrap_or_default();
    let mut words = line.split_whitespace().chain([mention.name]);
    let is_technical = |word: &str| {
        COMMANDS.contains(&word) || word.trim_end_matches('.').contains(['-', '_', '.', '/'])
    };
    let is_prose = |word: &str| {
        GRAMMAR.contains(&word) || (word != "secret" && is_state(word) && !is_technical(word))
    };
    let starts_as_one = words.clone().next().is_some_and(|it| it.starts_with(char::is_lowercase));
    let has_option = words.clone().any(|word| word.len() > 1 && word.starts_with('-'));
    let has_trait =
        has_option || starts_as_one && (is_qualified || words.clone().any(is_technical));
    has_trait && !words.any(is_prose)
}
