//! Randomness that any implementation can repeat: SHA-256 in counter mode.

use sha2::{Digest, Sha256};

use crate::eval::settings::properties::PropertyName;

/// The stream of one property and one case, so that neither depends on which others are run.
pub(super) struct Random {
    key: [u8; 32],
    counter: u64,
}

impl Random {
    pub(super) fn new(seed: u64, property: PropertyName, case_id: &str) -> Self {
        let mut digits = itoa::Buffer::new();
        let parts = [digits.format(seed), "\x1f", property.as_str(), "\x1f", case_id];
        let key = parts.iter().fold(Sha256::new(), Sha256::chain_update).finalize().into();
        Self { key, counter: 0 }
    }

    /// A number under `bound`, which is 1 or more.
    pub(super) fn below(&mut self, bound: usize) -> usize {
        let hasher = Sha256::new_with_prefix(self.key).chain_update(self.counter.to_be_bytes());
        let digest: [u8; 32] = hasher.finalize().into();
        self.counter += 1;
        (u128::from_be_bytes(digest.as_chunks().0[0]) % bound as u128) as usize
    }

    /// One of `items`, which is not empty.
    pub(super) fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// Up to `count` distinct indices under `length`, in the order drawn.
    pub(super) fn take(&mut self, length: usize, count: usize) -> Vec<usize> {
        let mut indices: Vec<usize> = (0..length).collect();
        for at in 0..count.min(length) {
            indices.swap(at, at + self.below(length - at));
        }
        indices.truncate(count);
        indices
    }
}
