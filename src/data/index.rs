//! Finding a row by its id, in eight bytes a row.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::RandomState;

#[derive(Debug, Default)]
pub(crate) struct Index {
    hasher: RandomState,
    /// Sorted. Each has the top of an id's hash, and under that its row's position.
    entries: Vec<u64>,
}

const POSITION: u64 = (1 << 32) - 1;

fn position(entry: u64) -> usize {
    (entry & POSITION) as usize
}

impl Index {
    /// If an id is repeated, gives the position of the first row that does so, and the earlier one's.
    pub(crate) fn new<T>(rows: &[T], id: impl Fn(&T) -> &str) -> Result<Self, (usize, usize)> {
        let hasher = RandomState::default();
        let entry = |(row, at): (_, u32)| hasher.hash_one(id(row)) & !POSITION | u64::from(at);
        let mut entries: Vec<_> = rows.iter().zip(0..).map(entry).collect();
        entries.sort_unstable();
        let alike = entries.chunk_by(|a, b| (a ^ b) <= POSITION).filter(|alike| alike.len() > 1);
        let repeats = alike.filter_map(|alike| {
            let (mut seen, mut positions) =
                (HashMap::default(), alike.iter().copied().map(position));
            positions.find_map(|at| Some((at, seen.insert(id(&rows[at]), at)?)))
        });
        repeats.min().map_or(Ok(()), Err).map(|()| Self { hasher, entries })
    }

    /// The position of the row with this `id`. `is_it` tells that row from others with its hash.
    pub(crate) fn find(&self, id: &str, is_it: impl Fn(&usize) -> bool) -> Option<usize> {
        let hash = self.hasher.hash_one(id) & !POSITION;
        let alike = &self.entries[self.entries.partition_point(|&entry| entry < hash)..];
        alike
            .iter()
            .take_while(|&entry| entry & !POSITION == hash)
            .copied()
            .map(position)
            .find(is_it)
    }
}
