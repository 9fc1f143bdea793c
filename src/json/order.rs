//! The two orders that JavaScript gives to keys: an object's own, and that of `sort()`.

use std::cmp::Ordering;

/// Whether `key` is a decimal integer with no sign and no leading zero, of any size.
#[inline]
pub(crate) fn is_plain_integer(key: &str) -> bool {
    match key.as_bytes() {
        [b'0'] => true,
        [b'1'..=b'9', rest @ ..] => rest.iter().all(u8::is_ascii_digit),
        _ => false,
    }
}

/// The number that `key` spells, if JavaScript takes it for an array index.
#[inline]
pub(crate) fn array_index(key: &str) -> Option<u32> {
    is_plain_integer(key).then(|| key.parse().ok())?.filter(|&index| index < u32::MAX)
}

/// Sorting stably by this gives member order.
#[inline]
pub(super) fn rank(key: &str) -> u32 {
    array_index(key).unwrap_or(u32::MAX)
}

/// Puts members as JavaScript lists them: array indices first, ascending, then the rest as they are.
#[inline]
pub(crate) fn in_member_order<'k, T>(members: &mut [T], key: impl Fn(&T) -> &'k str) {
    if !members.is_sorted_by_key(|member| rank(key(member))) {
        members.sort_by_cached_key(|member| rank(key(member)));
    }
}

/// Sorts by keys' UTF-16 code units, as the canonical form needs.
#[inline]
pub(crate) fn sort_by_utf16<'k, T>(items: &mut [T], key: impl Fn(&T) -> &'k str) {
    /// Up to this many items, comparing keys is quicker than preparing them.
    const FEW: usize = 12;

    if items.len() <= FEW {
        items.sort_unstable_by(|a, b| compare(key(a), key(b)));
    } else {
        items.sort_by_cached_key(|item| Prepared::new(key(item)));
    }
}

/// UTF-8 sorts as UTF-16 does, except that U+E000 to U+FFFF, which start with these two bytes,
/// come after the surrogate pairs.
#[inline]
fn weight(byte: u8) -> u8 {
    if matches!(byte, 0xee | 0xef) { byte + 0x10 } else { byte }
}

#[inline]
fn compare(a: &str, b: &str) -> Ordering {
    match a.bytes().zip(b.bytes()).find(|(a, b)| a != b) {
        Some((a, b)) => weight(a).cmp(&weight(b)),
        None => a.len().cmp(&b.len()),
    }
}

/// A key with its first bytes as an integer, which settles nearly every comparison.
#[derive(PartialEq, Eq)]
struct Prepared<'k> {
    prefix: u128,
    key: &'k str,
}

impl<'k> Prepared<'k> {
    #[inline]
    fn new(key: &'k str) -> Self {
        let mut prefix = [0; 16];
        for (slot, byte) in prefix.iter_mut().zip(key.bytes()) {
            *slot = byte;
        }
        Self { prefix: u128::from_be_bytes(prefix.map(weight)), key }
    }
}

impl Ord for Prepared<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.prefix.cmp(&other.prefix).then_with(|| compare(self.key, other.key))
    }
}

impl PartialOrd for Prepared<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
