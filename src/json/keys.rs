//! Finds a key that an object has twice, at almost no cost when there is none.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use smallvec::{SmallVec, smallvec};

use super::document::{Document, Node};

/// A bit for each of an object's keys, chosen by a few of its bytes. Equal keys choose the same bit.
#[derive(Default)]
pub(super) struct Filter {
    bits: u64,
    shared_bits: u64,
}

impl Filter {
    /// Adds the key whose first plain run goes from `start` to `stop`.
    #[inline(always)]
    pub(super) fn add(&mut self, text: &[u8], start: usize, stop: usize) {
        // An empty key's first and last bytes are its quotes. One with an escape could be any key.
        let bit = if let (Some(&first), Some(&[last, b'"'])) =
            (text.get(start), text.get(stop - 1..=stop))
        {
            1 << (((stop - start) * 5 + usize::from(first) * 2 + usize::from(last)) % 64)
        } else {
            std::hint::cold_path();
            u64::MAX
        };
        self.shared_bits |= self.bits & bit;
        self.bits |= bit;
    }

    #[inline(always)]
    pub(super) fn may_have_a_repeat(&self) -> bool {
        self.shared_bits != 0
    }
}

/// The first repeated key of the object whose `count` members are the last nodes, from `first` on.
pub(super) fn first_repeat(document: &Document<'_>, first: usize, count: usize) -> Option<Node> {
    let nodes = document.nodes.get(first..)?;
    // An object that nobody wants has left its keys alone, without values.
    let has_values = nodes.len() > count;

    // An open-addressed table of positions in `nodes`, counted from 1. The seed is random, so that
    // no body can be built to collide.
    // Room to spare saves collisions, as long as the table stays in the cache.
    let mask = (count * 2 + (count * 6).min(4096)).next_power_of_two() - 1;
    let mut table: SmallVec<[u32; 64]> = smallvec![0; mask + 1];
    let (table, seed) = (table.as_mut_slice(), RandomState::default());
    let mut position = 0_u32;
    while let Some(&key) = nodes.get(position as usize) {
        let name = document.bytes(key);
        let mut hasher = seed.build_hasher();
        hasher.write(name);
        #[expect(clippy::cast_possible_truncation, reason = "any of the bits will do")]
        let mut slot = hasher.finish() as usize & mask;
        while let Some(earlier) = table.get(slot)?.checked_sub(1) {
            if document.bytes(*nodes.get(earlier as usize)?) == name {
                return Some(key);
            }
            slot = (slot + 1) & mask;
        }
        position += 1;
        *table.get_mut(slot)? = position;
        if has_values {
            position += 1 + nodes.get(position as usize)?.nodes_inside();
        }
    }
    None
}
