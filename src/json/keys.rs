//! Finds a key that an object has twice, at almost no cost when there is none.

use foldhash::{HashSet, HashSetExt};
use smallvec::SmallVec;

use super::document::Node;

/// Up to this many keys, comparing each pair is quicker than hashing.
const FEW: usize = 16;

/// The keys of every object that is open, outermost first.
#[derive(Default)]
pub(super) struct Keys(SmallVec<[Key; 32]>);

struct Key {
    node: Node,
    offset: u32,
}

/// One open object.
pub(super) struct Scope {
    first: usize,
    /// A bit for each key, chosen by a few of its bytes. Equal keys choose the same bit.
    bits: u64,
    shared_bits: u64,
}

pub(super) struct Repeat {
    pub(super) key: Vec<u8>,
    pub(super) offset: usize,
}

impl Keys {
    #[inline]
    pub(super) fn open(&self) -> Scope {
        Scope { first: self.0.len(), bits: 0, shared_bits: 0 }
    }

    #[inline]
    #[expect(clippy::cast_possible_truncation, reason = "the parser refuses texts of 4 GiB")]
    pub(super) fn push(&mut self, scope: &mut Scope, node: Node, name: &[u8], offset: usize) {
        let byte = |byte: Option<&u8>| usize::from(byte.copied().unwrap_or_default());
        let bit = 1 << ((name.len() * 5 + byte(name.first()) * 2 + byte(name.last())) % 64);
        scope.shared_bits |= scope.bits & bit;
        scope.bits |= bit;
        self.0.push(Key { node, offset: offset as u32 });
    }

    /// Forgets the innermost object, and returns its first repeated key.
    #[inline]
    pub(super) fn close(&mut self, scope: &Scope, text: &[u8], unescaped: &[u8]) -> Option<Repeat> {
        let repeat = match self.0.get(scope.first..) {
            Some(keys) if scope.shared_bits != 0 => first_repeat(keys, text, unescaped),
            _ => None,
        };
        self.0.truncate(scope.first);
        repeat
    }
}

#[inline(never)]
fn first_repeat(keys: &[Key], text: &[u8], unescaped: &[u8]) -> Option<Repeat> {
    let name = |key: &Key| key.node.bytes(text, unescaped);
    let repeat = if keys.len() <= FEW {
        let same = |a: &Key, b: &Key| a.node.len == b.node.len && name(a) == name(b);
        let mut keys_so_far = keys.iter().zip(0..);
        keys_so_far.find(|&(key, index)| keys.iter().take(index).any(|other| same(key, other)))?.0
    } else {
        let mut seen = HashSet::with_capacity(keys.len());
        keys.iter().find(|key| !seen.insert(name(key)))?
    };
    Some(Repeat { key: name(repeat).to_vec(), offset: repeat.offset as usize })
}
