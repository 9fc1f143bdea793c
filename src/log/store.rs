//! What the ledger needs of the place where a log is kept. No rule lives behind this interface.
//!
//! A store keeps the chain's lines, and two things that follow from them: marks under sorted keys,
//! and the lines of the holds that await a review.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::chain::Draft;
use super::{Head, LogError};

/// One process's way into a log. It is made, used and dropped on the log's own thread, and after an
/// error the next call starts afresh.
pub(super) trait Store {
    /// Makes sure that the log is there and can be used.
    fn check(&mut self) -> Result<(), LogError>;

    /// One step under the lock that all writers share. It finds the head, and every mark whose key
    /// starts with one of `prefixes`, which are sorted and distinct. Then it stores what `decide`
    /// makes of them, whole or not at all, and returns once that is durable.
    ///
    /// `decide` may be called again if nothing was stored. It may return no lines.
    fn update(
        &mut self,
        prefixes: &[Key],
        decide: &mut dyn FnMut(Head, Marks) -> Change,
    ) -> Result<(), LogError>;

    /// The lines of the first `limit` holds that await a review, from entry `first` on, in order.
    fn holds(&mut self, first: u64, limit: usize) -> Result<Vec<Vec<u8>>, LogError>;
}

/// At most 64 bytes, of any value. Keys sort as their bytes do.
pub(super) type Key = SmallVec<[u8; 64]>;

/// Two numbers that the ledger keeps under a key. A later mark replaces an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Mark {
    /// The verdict that it is about.
    pub(super) entry: u64,
    /// When it was made, on a scale that depends on the key.
    pub(super) at: i64,
}

#[derive(Debug, Default)]
pub(super) struct Marks(pub(super) BTreeMap<Key, Mark>);

impl Marks {
    pub(super) fn starting_with<'m>(
        &'m self,
        prefix: &Key,
    ) -> impl Iterator<Item = (&'m Key, &'m Mark)> {
        self.0.range::<Key, _>(prefix..).take_while(move |(key, _)| key.starts_with(prefix))
    }
}

/// What some lines change for look-ups.
#[derive(Debug, Default)]
pub(super) struct Effects {
    pub(super) marks: Marks,
    /// By entry: the line of a new hold, or `None` for one that has been reviewed.
    pub(super) holds: BTreeMap<u64, Option<Vec<u8>>>,
}

impl Effects {
    pub(super) fn extend(&mut self, later: Self) {
        self.marks.0.extend(later.marks.0);
        self.holds.extend(later.holds);
    }
}

/// Lines to append, with all that follows from them.
#[derive(Debug)]
pub(super) struct Change {
    /// Each ends in a line feed, and holds no other, nor a NUL.
    pub(super) lines: Vec<u8>,
    /// Where the chain ends after them.
    pub(super) head: Head,
    pub(super) effects: Effects,
}

impl Change {
    /// No change yet to a chain that ends at `head`.
    pub(super) fn after(head: Head) -> Self {
        Self { lines: Vec::new(), head, effects: Effects::default() }
    }

    /// Adds the line, with the members in `closing` at its end.
    pub(super) fn append(&mut self, draft: &Draft, closing: &[u8]) {
        self.head = draft.seal(closing, self.head, &mut self.lines);
    }
}
