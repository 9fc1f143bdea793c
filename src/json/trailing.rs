//! A hash that follows close behind a reader or a writer.
//!
//! SHA-256 is one long chain of dependent instructions. Fed a block at a time, it leaves the
//! processor free to parse or write the next bytes while it waits.

use std::hint::cold_path;

use sha2::Sha256;
use sha2::digest::array::Array;
use sha2::digest::block_api::{Buffer, CoreProxy, FixedOutputCore, UpdateCore};

use super::Digest;

const BLOCK: usize = 64;

/// The hasher without its buffer, which whole blocks do not need.
type Hasher = <Sha256 as CoreProxy>::Core;

#[derive(Debug)]
pub(super) struct TrailingHash {
    hasher: Hasher,
    /// The end of the next block to hash.
    due: usize,
}

/// The whole blocks that many texts start with, hashed once.
#[derive(Debug)]
pub(crate) struct Opening {
    pub(super) text: Vec<u8>,
    hasher: Hasher,
}

impl Opening {
    /// What two texts share, from their start.
    pub(crate) fn shared_by(mut text: Vec<u8>, other: &[u8]) -> Self {
        let shared = text.iter().zip(other).take_while(|(a, b)| a == b).count();
        text.truncate(shared - shared % BLOCK);
        let mut hasher = Hasher::default();
        hasher.update_blocks(Array::slice_as_chunks(&text).0);
        Self { text, hasher }
    }
}

impl TrailingHash {
    /// One for a text that starts with `opening`.
    #[inline]
    pub(super) fn after(opening: &Opening) -> Self {
        Self { hasher: opening.hasher.clone(), due: opening.text.len() + BLOCK }
    }

    #[inline]
    pub(super) fn new() -> Self {
        Self { hasher: Hasher::default(), due: BLOCK }
    }

    /// One that never has a block due, for when no digest is wanted.
    #[inline]
    pub(super) fn idle() -> Self {
        Self { due: usize::MAX / 2, ..Self::new() }
    }

    /// Hashes the next `BLOCKS` blocks of `bytes`, if they all lie before `read`.
    #[inline(always)]
    pub(super) fn follow_reader<const BLOCKS: usize>(&mut self, bytes: &[u8], read: usize) {
        if read >= self.due + (BLOCKS - 1) * BLOCK {
            cold_path();
            self.advance::<BLOCKS>(bytes);
        }
    }

    /// Hashes the next block once another has been written, since reading back bytes that were
    /// only just stored makes the processor wait.
    #[inline(always)]
    pub(super) fn follow_writer(&mut self, written: &[u8]) {
        if written.len() >= self.due + BLOCK {
            cold_path();
            self.advance::<1>(written);
        }
    }

    #[inline(never)]
    fn advance<const BLOCKS: usize>(&mut self, bytes: &[u8]) {
        if let Some(blocks) =
            bytes.get(self.due - BLOCK..).and_then(|rest| rest.get(..BLOCKS * BLOCK))
        {
            self.hasher.update_blocks(Array::slice_as_chunks(blocks).0);
            self.due += BLOCKS * BLOCK;
        }
    }

    /// The digest of all of `bytes`.
    pub(super) fn finish(&mut self, bytes: &[u8]) -> Digest {
        // It has hashed more than there is only if it was told of another text's opening.
        let Some(rest) = bytes.get(self.due - BLOCK..) else { return Digest::of_bytes(bytes) };
        let (blocks, tail) = Array::slice_as_chunks(rest);
        if !blocks.is_empty() {
            self.hasher.update_blocks(blocks);
        }
        let mut digest = Array::default();
        self.hasher.finalize_fixed_core(&mut Buffer::<Hasher>::new(tail), &mut digest);
        Digest::from(<[u8; 32]>::from(digest))
    }
}
