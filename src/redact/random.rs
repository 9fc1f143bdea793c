//! Keys that have no name and no known prefix, but are long and look random.

use std::ops::Range;

use super::class::{ALPHANUMERIC, Class};
use super::edits::Edits;
use super::{looks, names, window_before};

/// The fewest characters of a key. Order numbers and booking codes are shorter.
const SHORTEST: usize = 16;

/// What keys are written in: letters, digits and `+-./_~`.
const ALPHABET: Class =
    Class(&[b'a'..=b'z', b'A'..=b'Z', b'-'..=b'9', b'+'..=b'+', b'_'..=b'_', b'~'..=b'~']);

/// Prefixes that payment and model vendors give to the ids of objects.
#[rustfmt::skip]
const ID_PREFIXES: &[&str] = &[
    "acct", "call", "card", "ch", "chatcmpl", "cus", "dp", "evt", "in", "inv", "msg", "ord", "pay",
    "pi", "pm", "po", "price", "prod", "re", "req", "resp", "sub", "toolu", "txn",
];

/// For each letter from `a` to `z`, the letters that often follow it in words.
#[rustfmt::skip]
const FOLLOWERS: &[&str] = &[
    "bcdfgiklmnprstuvwxy", "aeilorsuy", "acehiklortuy", "adeilorsuy", "abcdefgilmnpqrstvwxy",
    "aefilortuy", "aeghilnorsu", "aeimortuy", "abcdefgklmnoprstvxz", "aeosu", "aeins",
    "adefilostuy", "abeilmopsuy", "acdefgiklnostuvy", "abcdfgiklmnoprstuvwxy", "adehiloprstu", "u",
    "acdefgiklmnorstuvy", "acehiklopstuwy", "acehiloprstuwy", "abcdefgilmnprst", "aeio", "aehinor",
    "cept", "elmnops", "aeo",
];

pub(super) fn find(text: &str, edits: &mut Edits) {
    let mut done = 0;
    while let Some(run) = ALPHABET.run(text, done, SHORTEST) {
        done = run.end;
        if !could_hold_key(&text[run.clone()]) {
            continue;
        }
        let Range { start, end } = without_plain_ends(text, run);
        if is_key(&text[start..end]) && !is_id(&text[..start], &text[start..end]) {
            let padding = text[end..].bytes().take(2).take_while(|byte| *byte == b'=').count();
            edits.hide(start..end + padding);
        }
    }
}

/// Whether all of `text` is written in the characters of keys.
pub(super) fn is_one_run(text: &str) -> bool {
    ALPHABET.run(text, 0, SHORTEST) == Some(0..text.len())
}

/// Most long runs are paths and addresses in lower case, whose every part is too short.
fn could_hold_key(run: &str) -> bool {
    const IN_ONE_PART: Class = Class(&[0..=b'.' - 1, b'/' + 1..=0xff]);

    Class(&[b'A'..=b'Z']).find(run, 0).is_some() || IN_ONE_PART.run(run, 0, SHORTEST).is_some()
}

/// `/` and `.` stand inside keys, but also between a key and the host, path or extension around it.
fn without_plain_ends(text: &str, run: Range<usize>) -> Range<usize> {
    let is_plain = |part: &&str| {
        let has_capital = part.contains(|c: char| c.is_ascii_uppercase());
        (!has_capital || (part.len() > 4 && oddness(part) < 0)) && !is_key(part)
    };
    let length = |part: &str| part.len() + 1;
    let leading: usize = text[run.clone()].split(['/', '.']).take_while(is_plain).map(length).sum();
    let start = run.end.min(run.start + leading);
    let trailing: usize =
        text[start..run.end].rsplit(['/', '.']).take_while(is_plain).map(length).sum();
    start..start.max(run.end.saturating_sub(trailing))
}

fn is_key(run: &str) -> bool {
    /// Shorter ones are ids of database rows and spans.
    const SHORTEST_HEX: usize = 32;
    const SHORTEST_IN_ONE_CASE: usize = 20;

    let is_random = |piece: &str| match piece.len() {
        ..SHORTEST => false,
        length if is_hex(piece) => length >= SHORTEST_HEX && looks::letter_touches_digit(piece),
        SHORTEST..SHORTEST_IN_ONE_CASE => is_jumbled(piece),
        _ => oddness(piece) >= 4,
    };
    let pieces = || {
        let mut start = 0;
        std::iter::from_fn(move || {
            let piece = run.get(start..ALPHANUMERIC.skip(run, start))?;
            start += piece.len() + 1;
            Some(piece)
        })
    };
    // Pieces in hexadecimal are left out of the sum, or every UUID would count.
    let is_random_in_all = || pieces().filter(|it| !is_hex(it)).map(oddness).sum::<i64>() >= 16;
    match run.len() {
        ..SHORTEST => false,
        _ if pieces().any(is_random) => true,
        length => {
            (length >= SHORTEST_IN_ONE_CASE && is_jumbled(run))
                || (length >= SHORTEST_HEX && is_random_in_all())
        }
    }
}

fn is_hex(piece: &str) -> bool {
    Class(&[b'0'..=b'9', b'a'..=b'f', b'A'..=b'F']).skip(piece, 0) == piece.len()
}

/// Whether capitals and small letters are mixed as in base64, rather than as in `camelCase`.
pub(super) fn is_jumbled(text: &str) -> bool {
    let is_turn = |[a, b]: &&[u8; 2]| a.is_ascii_lowercase() && b.is_ascii_uppercase();
    text.as_bytes().array_windows().any(|pair| is_turn(&pair)) && oddness(text) >= 6
}

/// Evidence that `text` is random, summed over its neighbouring characters. Base64 gains about 0.7
/// a character, and words and names in code lose about as much.
fn oddness(text: &str) -> i64 {
    let score = |&[a, b]: &[u8; 2]| match (a, b) {
        (b'a'..=b'z', b'A'..=b'Z')
        | (b'a'..=b'z' | b'A'..=b'Z', b'0'..=b'9')
        | (b'0'..=b'9', b'a'..=b'z' | b'A'..=b'Z') => 1,
        (b'a'..=b'z' | b'A'..=b'Z', b'a'..=b'z' | b'A'..=b'Z') => {
            let followers = FOLLOWERS[usize::from(a.to_ascii_lowercase() - b'a')];
            if followers.bytes().any(|it| it == b.to_ascii_lowercase()) { -1 } else { 2 }
        }
        _ => 0,
    };
    text.as_bytes().array_windows().map(score).sum()
}

/// Whether the word before `run`, or its own form, says that it is an id or a digest.
fn is_id(before: &str, run: &str) -> bool {
    let before =
        window_before(before, 40).trim_end_matches([' ', ':', '=', '"', '\'', '#', '/', '\\']);
    let label = &before[before.trim_end_matches(names::is_in_name).len()..];
    let has_id_prefix = run.split_once(['_', '-']).is_some_and(|(prefix, rest)| {
        (ID_PREFIXES.contains(&prefix) || names::is_identifier(prefix))
            && !rest.contains(['_', '-'])
    });
    let is_ulid = run.len() == 26 && run.starts_with("01") && !run.contains(char::is_lowercase);
    names::is_identifier(label) || has_id_prefix || is_ulid
}
