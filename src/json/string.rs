//! The inside of a JSON string: finding, decoding and writing escapes.

use std::ops::Range;

use wide::u8x16;

const LANES: usize = 16;

/// Looks at a few bytes from `at` on for a quote, a backslash or a control character. Gives its
/// offset (or that of the end of `bytes`), or else the offset at which to look next.
#[inline(always)]
pub(super) fn scan(bytes: &[u8], at: usize) -> Result<usize, usize> {
    let Some(&window) = bytes.get(at..at + LANES).and_then(<[u8]>::as_array) else {
        return Ok(scan_to_the_end(bytes, at));
    };
    match special_bytes(window) {
        0 => Err(at + LANES),
        hits => Ok(at + hits.trailing_zeros() as usize),
    }
}

#[cold]
fn scan_to_the_end(bytes: &[u8], at: usize) -> usize {
    let left = bytes.len().saturating_sub(at);
    match bytes.last_chunk() {
        Some(&last) => {
            at + left.min((special_bytes(last) >> (LANES - left)).trailing_zeros() as usize)
        }
        None => at + bytes.iter().skip(at).take_while(|&&byte| !needs_escape(byte)).count(),
    }
}

/// A bit for each byte that [`needs_escape`].
#[inline(always)]
fn special_bytes(window: [u8; LANES]) -> u32 {
    let window = u8x16::from_array(window);
    let quotes = window.simd_eq(u8x16::splat(b'"'));
    let backslashes = window.simd_eq(u8x16::splat(b'\\'));
    let controls = window.simd_eq(window.min(u8x16::splat(0x1f)));
    (quotes | backslashes | controls).to_bitmask()
}

/// Appends a part of `source`. A short one is copied with what follows it, and then cut, since a
/// copy of a fixed size needs no call.
#[inline(always)]
pub(super) fn append_run(out: &mut Vec<u8>, source: &[u8], run: Range<usize>) {
    const SHORT: usize = 2 * LANES;
    match source.get(run.start..run.start + SHORT) {
        Some(more) if run.len() <= SHORT => {
            out.extend_from_slice(more);
            out.truncate(out.len() - (SHORT - run.len()));
        }
        _ => out.extend_from_slice(source.get(run).unwrap_or_default()),
    }
}

#[inline]
fn needs_escape(byte: u8) -> bool {
    byte < 0x20 || byte == b'"' || byte == b'\\'
}

/// The offset of the next quote, backslash or control character, or of the end of `bytes`.
#[inline]
pub(crate) fn plain_run(bytes: &[u8], mut at: usize) -> usize {
    loop {
        match scan(bytes, at) {
            Ok(stop) => return stop,
            Err(next) => at = next,
        }
    }
}

/// The offset of the quote that closes the one at `at`. Escapes are passed over unchecked.
pub(crate) fn closing_quote(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at = plain_run(bytes, at + 1);
        match bytes.get(at)? {
            b'"' => return Some(at),
            b'\\' => at += 1,
            _ => {}
        }
    }
}

/// The code point of the escape at `at`, and the offset after it. A surrogate pair is one escape.
#[inline]
pub(crate) fn unescape(bytes: &[u8], at: usize) -> Option<(u32, usize)> {
    let byte = match *bytes.get(at + 1)? {
        same @ (b'"' | b'\\' | b'/') => same,
        b'b' => 0x08,
        b't' => b'\t',
        b'n' => b'\n',
        b'f' => 0x0c,
        b'r' => b'\r',
        _ => {
            let unit = code_unit(bytes, at)?;
            if (0xd800..0xdc00).contains(&unit)
                && let Some(low @ 0xdc00..0xe000) = code_unit(bytes, at + 6)
            {
                return Some((0x1_0000 + ((unit - 0xd800) << 10) + (low - 0xdc00), at + 12));
            }
            return Some((unit, at + 6));
        }
    };
    Some((u32::from(byte), at + 2))
}

/// The value of a `\uXXXX` at `at`.
#[inline]
#[expect(clippy::indexing_slicing, reason = "a byte indexes a table of 256")]
fn code_unit(bytes: &[u8], at: usize) -> Option<u32> {
    /// Each byte's value as a hexadecimal digit. All bits are set for one that is none.
    const DIGITS: [u32; 256] = {
        let mut digits = [u32::MAX; 256];
        let mut byte = 0_u8;
        while byte.is_ascii() {
            if let Some(digit) = (byte as char).to_digit(16) {
                digits[byte as usize] = digit;
            }
            byte += 1;
        }
        digits
    };
    let &[b'\\', b'u', ref digits @ ..] = bytes.get(at..)?.first_chunk::<6>()? else { return None };
    let unit = digits.iter().fold(0, |unit, &digit| unit << 4 | DIGITS[usize::from(digit)]);
    (unit <= 0xffff).then_some(unit)
}

#[inline]
pub(super) fn is_surrogate(code: u32) -> bool {
    (0xd800..0xe000).contains(&code)
}

/// Appends UTF-8. A lone surrogate gets the three bytes that UTF-8 would give it if it could, so
/// that keys which hold one can still be compared.
#[inline]
pub(super) fn push_code_point(out: &mut Vec<u8>, code: u32) {
    let [low, high, ..] = code.to_le_bytes();
    match char::from_u32(code) {
        Some(ascii) if ascii.is_ascii() => out.push(low),
        Some(other) => out.extend(other.encode_utf8(&mut [0; 4]).bytes()),
        None => out.extend([0xed, 0x80 | (high << 2 | low >> 6) & 0x3f, 0x80 | low & 0x3f]),
    }
}

/// Writes a string as `JSON.stringify` does: only quotes, backslashes and controls are escaped.
#[inline(always)]
pub(super) fn write(out: &mut Vec<u8>, text: &[u8]) {
    if !(write_short::<8>(out, text)
        || write_short::<4>(out, text)
        || write_short::<2>(out, text)
        || write_short::<1>(out, text))
    {
        write_any(out, text);
    }
}

/// Writes a text of `HALF` to twice as many bytes, as most names are, by two copies that overlap.
/// Does nothing if it has another length, or needs an escape.
#[inline(always)]
fn write_short<const HALF: usize>(out: &mut Vec<u8>, text: &[u8]) -> bool {
    let (Some(head), Some(tail)) = (text.first_chunk::<HALF>(), text.last_chunk::<HALF>()) else {
        return false;
    };
    let mut window = [b' '; LANES];
    for (place, half) in window.as_chunks_mut().0.iter_mut().zip([head, tail]) {
        *place = *half;
    }
    if text.len() > 2 * HALF || special_bytes(window) != 0 {
        return false;
    }
    let start = out.len();
    out.extend_from_slice(&[b'"'; 2 + LANES]);
    out.truncate(start + text.len() + 2);
    for (at, half) in [(start + 1, head), (start + 1 + text.len() - HALF, tail)] {
        if let Some(place) = out.get_mut(at..).and_then(<[u8]>::first_chunk_mut) {
            *place = *half;
        }
    }
    true
}

fn write_any(out: &mut Vec<u8>, mut text: &[u8]) {
    out.push(b'"');
    while let Some((plain, rest)) = text.split_at_checked(plain_run(text, 0)) {
        out.extend_from_slice(plain);
        let Some((&special, rest)) = rest.split_first() else { break };
        write_escape(out, special);
        text = rest;
    }
    out.push(b'"');
}

fn write_escape(out: &mut Vec<u8>, byte: u8) {
    let letter = match byte {
        b'"' | b'\\' => byte,
        0x08 => b'b',
        b'\t' => b't',
        b'\n' => b'n',
        0x0c => b'f',
        b'\r' => b'r',
        _ => return out.extend_from_slice(format!("\\u{byte:04x}").as_bytes()),
    };
    out.extend_from_slice(&[b'\\', letter]);
}

/// A decoded string in text form, for a message. Only there can a lone surrogate still be met.
#[cold]
pub(super) fn quoted(decoded: &[u8]) -> String {
    let mut written = Vec::new();
    write(&mut written, decoded);
    let mut text = Vec::new();
    let mut rest = written.as_slice();
    loop {
        rest = match rest {
            [0xed, high @ 0xa0..=0xbf, low, rest @ ..] => {
                let unit = 0xd000 | u16::from(high & 0x3f) << 6 | u16::from(low & 0x3f);
                text.extend_from_slice(format!("\\u{unit:04x}").as_bytes());
                rest
            }
            [byte, rest @ ..] => {
                text.push(*byte);
                rest
            }
            [] => return String::from_utf8_lossy(&text).into_owned(),
        };
    }
}
