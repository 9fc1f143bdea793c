//! Numbers that are secret under any name: cards, IBANs and US social security numbers.

use std::ops::{Range, RangeInclusive};

use super::class::Class;
use super::edits::Edits;
use super::{joined_after, joined_before};

const CARD_DIGITS: RangeInclusive<usize> = 13..=19;
const IBAN_CHARACTERS: RangeInclusive<usize> = 15..=34;
const SSN: &str = "ddd-dd-dddd";
const UUID: &str = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

/// What numbers and their separators are written in. In UTF-8, the other spaces and dashes start
/// with C2 or E2, and go on with 80 to BF.
const GROUPS: Class =
    Class(&[b'0'..=b'9', b'A'..=b'Z', b' '..=b' ', b'-'..=b'-', 0x80..=0xc2, 0xe2..=0xe2]);
const WORD: Class = Class(&[b'a'..=b'z', b'A'..=b'Z', b'0'..=b'9', b'_'..=b'_']);

/// Tries every start and every end, since a number may stand among other groups of digits.
pub(super) fn find(text: &str, edits: &mut Edits) {
    let mut done = 0;
    while let Some(run) = GROUPS.run(text, done, SSN.len()) {
        done = run.end;
        for start in run.start..=run.end - SSN.len() {
            if is_iban_character(text.as_bytes()[start]) && !joined_before(text, start) {
                find_at(text, start, edits);
            }
        }
    }
    // In lower case, any words could follow an IBAN's start, so it must be one word.
    done = 0;
    while let Some(run) = WORD.run(text, done, *IBAN_CHARACTERS.start()) {
        done = run.end;
        let word = &text[run.clone()];
        if matches!(word.as_bytes(), [b'a'..=b'z', b'a'..=b'z', b'0'..=b'9', ..])
            && spells_iban(word)
            && !word.contains(char::is_uppercase)
        {
            edits.hide(run);
        }
    }
}

fn find_at(text: &str, start: usize, edits: &mut Edits) {
    let mut found = |length: usize| {
        let span = start..start + length;
        if !joined_after(text, span.end) && !overlaps_uuid(text, &span) {
            edits.hide(span);
        }
    };
    let rest = &text[start..];
    if rest.starts_with(|c: char| c.is_ascii_uppercase()) {
        ibans(rest, found);
    } else if let Some(length) = length_in_shape(rest, SSN) {
        found(length);
        cards(rest, found);
    } else if !is_fraction(text, start) {
        cards(rest, found);
    }
}

/// Pages and word processors join groups with spaces that are narrow, or do not break.
fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}')
}

/// The plain dash, the typographer's hyphens and dashes, and the minus sign.
fn is_dash(c: char) -> bool {
    matches!(c, '-' | '\u{2010}'..='\u{2014}' | '\u{2212}')
}

/// Whether a JSON number's value is a card's, however it is spelt.
pub(super) fn is_card_number(number: &str) -> bool {
    let number = number.trim_start_matches('-');
    if number.contains(['e', 'E']) {
        let fits = |value: &f64| (1e12..1e19).contains(value);
        return number.parse().ok().filter(fits).is_some_and(|value| is_card(&value.to_string()));
    }
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    fraction.bytes().all(|digit| digit == b'0') && is_card(whole)
}

/// Whether the digits of `text`, whatever stands between them, are a card's.
pub(super) fn spells_card(text: &str) -> bool {
    // With plain dashes they may be part of a UUID, which `find` can tell.
    text.contains(|c: char| !c.is_ascii_digit() && c != '-')
        && is_card(&text.replace(|c: char| !c.is_ascii_digit(), ""))
}

/// Whether the letters and digits of `text`, in either case, are an IBAN.
pub(super) fn spells_iban(text: &str) -> bool {
    let iban = text.replace([' ', '-'], "").to_ascii_uppercase();
    let mut is_whole = false;
    ibans(&iban, |length| is_whole |= length == iban.len());
    is_whole
}

fn is_card(digits: &str) -> bool {
    let mut is_whole = false;
    cards(digits, |length| is_whole |= length == digits.len());
    is_whole
}

/// Reports the length of each card number that starts `text`.
fn cards(text: &str, mut found: impl FnMut(usize)) {
    const DOUBLED: [u8; 10] = [0, 2, 4, 6, 8, 1, 3, 5, 7, 9];

    let digits = grouped(text, |c| is_space(c) || is_dash(c), |byte| byte.is_ascii_digit());
    let mut issuer = digits.clone().map(|(digit, _)| digit);
    if !matches!(
        (issuer.next(), issuer.next()),
        (Some(b'2'), Some(b'2'..=b'7')) | (Some(b'3'..=b'6'), _)
    ) {
        return;
    }
    // Luhn's sum if the number ends here, and its sum so far if one more digit follows.
    let (mut sum, mut shifted) = (0, 0);
    for (count, (digit, length)) in (1..=*CARD_DIGITS.end()).zip(digits) {
        let digit = digit - b'0';
        (sum, shifted) = (shifted + digit, sum + DOUBLED[usize::from(digit)]);
        if CARD_DIGITS.contains(&count) && sum % 10 == 0 {
            found(length);
        }
    }
}

/// Reports the length of each IBAN that starts `text`.
fn ibans(text: &str, mut found: impl FnMut(usize)) {
    let append = |remainder: u32, byte: u8| match byte {
        b'0'..=b'9' => (remainder * 10 + u32::from(byte - b'0')) % 97,
        _ => (remainder * 100 + u32::from(byte - b'A') + 10) % 97,
    };
    let mut characters = grouped(text, is_space, is_iban_character);
    // The country and the check digits, which the checksum reads last.
    let head = [(); 4].map(|()| characters.next().map_or(0, |(byte, _)| byte));
    if !matches!(head, [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9']) {
        return;
    }
    let mut remainder = 0;
    for (count, (byte, length)) in (head.len() + 1..=*IBAN_CHARACTERS.end()).zip(characters) {
        remainder = append(remainder, byte);
        if IBAN_CHARACTERS.contains(&count) && head.into_iter().fold(remainder, append) == 1 {
            found(length);
        }
    }
}

fn is_iban_character(byte: u8) -> bool {
    byte.is_ascii_digit() || byte.is_ascii_uppercase()
}

/// The characters of a number written in groups with single separators, each with the length of
/// the text up to and including it.
fn grouped(
    text: &str,
    separates: impl Fn(char) -> bool + Copy,
    belongs: impl Fn(u8) -> bool + Copy,
) -> impl Iterator<Item = (u8, usize)> + Clone {
    let mut at = 0;
    std::iter::from_fn(move || {
        at += match *text.as_bytes().get(at)? {
            byte if belongs(byte) => 0,
            byte if byte.is_ascii() => separates(byte.into()).then_some(1)?,
            _ => text[at..].chars().next().filter(|c| separates(*c))?.len_utf8(),
        };
        let byte = *text.as_bytes().get(at).filter(|byte| belongs(**byte))?;
        at += 1;
        Some((byte, at))
    })
}

/// Whether the digits at `start` follow `0.`. One probability in twenty would pass for a card.
fn is_fraction(text: &str, start: usize) -> bool {
    text[..start].strip_suffix("0.").is_some_and(|before| !joined_before(text, before.len()))
}

fn overlaps_uuid(text: &str, span: &Range<usize>) -> bool {
    (span.start.saturating_sub(UUID.len() - 1)..span.end).any(|start| {
        text.as_bytes().get(start + 8) == Some(&b'-')
            && text.get(start..).and_then(|rest| length_in_shape(rest, UUID)).is_some_and(
                |length| !joined_before(text, start) && !joined_after(text, start + length),
            )
    })
}

/// How much of `text` is in `shape`, where `d` is any digit and `x` any hexadecimal digit.
fn length_in_shape(text: &str, shape: &str) -> Option<usize> {
    let rest = shape.bytes().try_fold(text, |rest, expected| {
        rest.strip_prefix(|c: char| match expected {
            b'd' => c.is_ascii_digit(),
            b'x' => c.is_ascii_hexdigit(),
            _ => is_dash(c),
        })
    })?;
    Some(text.len() - rest.len())
}
