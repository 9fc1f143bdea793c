//! Finds bytes of one class, sixteen at a time. Several rules read all of a text for a few places.

#![allow(clippy::inline_always, reason = "a class must be a constant in the loop that tests it")]

use std::ops::{Range, RangeInclusive};

use wide::u8x16;

const LANES: usize = 16;

pub(super) struct Class(pub(super) &'static [RangeInclusive<u8>]);

pub(super) const ALPHANUMERIC: Class = Class(&[b'a'..=b'z', b'A'..=b'Z', b'0'..=b'9']);

impl Class {
    /// The offset of the first such byte from `from` on.
    #[inline(always)]
    pub(super) fn find(&self, text: &str, from: usize) -> Option<usize> {
        first_bit(text, from, |at| self.bits(text.as_bytes(), at))
    }

    /// The offset of the first other byte from `from` on, or else of the end.
    #[inline(always)]
    pub(super) fn skip(&self, text: &str, from: usize) -> usize {
        first_bit(text, from, |at| self.bits(text.as_bytes(), at) ^ 0xffff).unwrap_or(text.len())
    }

    /// The first run of such bytes from `from` on that has the `shortest` length, of 8 to 16, or more.
    #[inline(always)]
    pub(super) fn run(&self, text: &str, from: usize, shortest: usize) -> Option<Range<usize>> {
        text.as_bytes().get(from + shortest - 1)?;
        let (mut at, mut last_two) = (from, 0);
        while at < text.len() {
            last_two = last_two >> LANES | self.bits(text.as_bytes(), at) << LANES;
            let eights = [1, 2, 4].into_iter().fold(last_two, |bits, step| bits & bits >> step);
            let starts = eights & eights >> (shortest - 8);
            if starts != 0 {
                let start = at + starts.trailing_zeros() as usize - LANES;
                return Some(start..self.skip(text, start + shortest));
            }
            at += LANES;
        }
        None
    }

    /// A bit for each such byte among the sixteen from `at` on, or as many as there are.
    #[inline(always)]
    fn bits(&self, bytes: &[u8], at: usize) -> u32 {
        let bits_of = |window: [u8; LANES]| {
            let window = u8x16::from_array(window);
            let found = self.0.iter().fold(u8x16::splat(0), |found, range| {
                let offset = window - u8x16::splat(*range.start());
                found | offset.simd_eq(offset.min(u8x16::splat(range.end() - range.start())))
            });
            found.to_bitmask()
        };
        let rest = &bytes[at..];
        match (rest.first_chunk(), bytes.last_chunk()) {
            (Some(&window), _) => bits_of(window),
            (_, Some(&last)) => bits_of(last) >> (LANES - rest.len()),
            _ => {
                let mut padded = [0; LANES];
                padded[..rest.len()].copy_from_slice(rest);
                bits_of(padded) & ((1 << rest.len()) - 1)
            }
        }
    }
}

#[inline(always)]
fn first_bit(text: &str, mut at: usize, bits: impl Fn(usize) -> u32) -> Option<usize> {
    while at < text.len() {
        match bits(at) {
            0 => at += LANES,
            found => return Some(at + found.trailing_zeros() as usize),
        }
    }
    None
}
