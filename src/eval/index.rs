//! Finding a case by its id, in eight bytes a case.

use std::borrow::Borrow;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use itertools::Itertools;

use super::dataset::Case;

#[derive(Debug, Default)]
pub(crate) struct Index {
    hasher: RandomState,
    /// Sorted. Each has the top of an id's hash, and under that its case's position.
    entries: Vec<u64>,
}

const POSITION: u64 = (1 << 32) - 1;

impl Index {
    /// Fails if two cases have one id.
    pub(crate) fn new(cases: &[impl Borrow<Case>]) -> Result<Self, String> {
        let hasher = RandomState::default();
        let entry =
            |(case, at): (_, u32)| hasher.hash_one(Case::id(case)) & !POSITION | u64::from(at);
        let mut entries: Vec<_> = cases.iter().map(Borrow::borrow).zip(0..).map(entry).collect();
        entries.sort_unstable();
        let id = |entry: &u64| cases[(entry & POSITION) as usize].borrow().id();
        let alike = entries.chunk_by(|a, b| (a ^ b) <= POSITION).filter(|alike| alike.len() > 1);
        match alike.filter_map(|alike| alike.iter().map(id).duplicates().next()).min() {
            Some(id) => Err(format!("duplicate id {id:?}")),
            None => Ok(Self { hasher, entries }),
        }
    }

    /// Where `id` is in the `cases` that this was made from.
    pub(crate) fn find(&self, cases: &[impl Borrow<Case>], id: &str) -> Option<usize> {
        let hash = self.hasher.hash_one(id) & !POSITION;
        let alike = &self.entries[self.entries.partition_point(|&entry| entry < hash)..];
        let alike = alike.iter().take_while(|&entry| entry & !POSITION == hash);
        alike.map(|entry| (entry & POSITION) as usize).find(|&at| cases[at].borrow().id() == id)
    }
}
