//! The two orders that JavaScript gives to keys: an object's own, and that of `sort()`.

use std::cmp::Ordering;

use smallvec::SmallVec;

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
#[inline(always)]
pub(super) fn rank(key: &str) -> u32 {
    match key.as_bytes() {
        [digit @ b'0'..=b'9'] => u32::from(digit - b'0'),
        [b'1'..=b'9', ..] => array_index(key).unwrap_or(u32::MAX),
        _ => u32::MAX,
    }
}

/// Puts members as JavaScript lists them: array indices first, ascending, then the rest as they are.
#[inline]
pub(crate) fn in_member_order<'k, T>(members: &mut [T], key: impl Fn(&T) -> &'k str) {
    if !members.is_sorted_by_key(|member| rank(key(member))) {
        members.sort_by_cached_key(|member| rank(key(member)));
    }
}

/// The positions of keys, sorted by the keys' UTF-16 code units, as the canonical form needs.
///
/// Each is one integer with a key's first twelve bytes above its position, so that sorting
/// integers settles nearly every comparison.
#[derive(Default)]
pub(crate) struct Utf16Order(SmallVec<[u128; 12]>);

impl Utf16Order {
    const POSITION_BITS: u32 = 32;

    /// Sorts `items`, of which there are under 2³², by their UTF-8 keys.
    #[inline]
    pub(crate) fn sort<'k, T>(&mut self, items: &[T], key: impl Fn(&T) -> &'k [u8]) {
        self.0.clear();
        if items.len() > self.0.capacity() {
            self.0.reserve_exact(items.len());
        }
        for (position, item) in items.iter().enumerate() {
            self.0.push(prefix(key(item)) << Self::POSITION_BITS | position as u128);
        }
        let entries = self.0.as_mut_slice();
        entries.sort_unstable();
        let ties = entries.chunk_by_mut(|a, b| (a ^ b) >> Self::POSITION_BITS == 0);
        for tied in ties.filter(|tied| tied.len() > 1) {
            let key_of = |entry| items.get(Self::position(entry)).map(&key).unwrap_or_default();
            tied.sort_unstable_by(|&a, &b| compare(key_of(a), key_of(b)));
        }
    }

    #[inline]
    pub(crate) fn positions(&self) -> impl Iterator<Item = usize> {
        self.0.iter().copied().map(Self::position)
    }

    #[inline]
    #[expect(clippy::cast_possible_truncation, reason = "the position is the low bits")]
    fn position(entry: u128) -> usize {
        entry as u32 as usize
    }
}

#[inline]
pub(super) fn compare(a: &[u8], b: &[u8]) -> Ordering {
    match a.iter().zip(b).find(|(a, b)| a != b) {
        Some((&a, &b)) => weight(a).cmp(&weight(b)),
        None => a.len().cmp(&b.len()),
    }
}

/// UTF-8 sorts as UTF-16 does, except that U+E000 to U+FFFF, which start with these two bytes,
/// come after the surrogate pairs.
#[inline]
fn weight(byte: u8) -> u8 {
    if matches!(byte, 0xee | 0xef) { byte + 0x10 } else { byte }
}

/// The weights of a key's first twelve bytes as a number, filled up with zeros.
#[inline(always)]
fn prefix(key: &[u8]) -> u128 {
    // The last four bytes of those taken, moved up past any that the first word has too.
    let last = |taken: usize, room: usize| {
        let word = key
            .get(..taken)
            .and_then(<[u8]>::last_chunk)
            .map_or(0, |&word| u32::from_be_bytes(word));
        u64::from(word) << (8 * (room - taken))
    };
    let (high, low) = match (key.first_chunk(), key.first_chunk()) {
        (Some(&first), _) => (u64::from_be_bytes(first), last(key.len().min(12), 12) & 0xffff_ffff),
        (_, Some(&first)) => (u64::from(u32::from_be_bytes(first)) << 32 | last(key.len(), 8), 0),
        _ => return any_prefix(key),
    };
    let is_ascii = (high | low) & 0x8080_8080_8080_8080 == 0;
    if is_ascii { u128::from(high) << 32 | u128::from(low) } else { any_prefix(key) }
}

fn any_prefix(key: &[u8]) -> u128 {
    let head = key.get(..12).unwrap_or(key);
    head.iter().fold(0, |prefix, &byte| prefix << 8 | u128::from(weight(byte)))
        << (8 * (12 - head.len()))
}
