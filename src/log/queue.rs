//! Entries that wait for the next sync, in batches that share it.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::chain::Draft;
use super::pending::Signal;

/// A batch takes no more entries once it has this many bytes, so that the lock changes hands.
const BATCH_BYTES: usize = 8 << 20;

#[derive(Default)]
pub(super) struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    batches: VecDeque<Batch>,
    /// How many entries are in them.
    entries: usize,
    /// The writer is woken at this many entries, not for each.
    wanted: usize,
    is_closed: bool,
}

#[derive(Default)]
pub(super) struct Batch {
    pub(super) drafts: Vec<Draft>,
    pub(super) signal: Arc<Signal>,
    bytes: usize,
}

impl Queue {
    /// Returns the signal of the batch that the draft has joined.
    pub(super) fn push(&self, draft: Draft) -> Arc<Signal> {
        let mut state = self.lock();
        let open = state.batches.pop_back_if(|last| last.bytes < BATCH_BYTES);
        let mut batch = open.unwrap_or_default();
        batch.bytes += draft.sealed_len();
        batch.drafts.push(draft);
        let signal = Arc::clone(&batch.signal);
        state.batches.push_back(batch);
        state.entries += 1;
        let is_enough = state.entries == state.wanted;
        drop(state);
        if is_enough {
            self.changed.notify_one();
        }
        signal
    }

    /// Waits for an entry, and then for as long as `patience` until there are as many as `expected`.
    /// There is no batch only once the queue is closed and empty.
    pub(super) fn take(&self, expected: usize, patience: Duration) -> Option<Batch> {
        let is_short = |state: &mut State| state.entries < state.wanted && !state.is_closed;
        let mut state = self.lock();
        state.wanted = 1;
        state = self.changed.wait_while(state, is_short).unwrap_or_else(PoisonError::into_inner);
        state.wanted = expected;
        let waited = self.changed.wait_timeout_while(state, patience, is_short);
        (state, _) = waited.unwrap_or_else(PoisonError::into_inner);

        let batch = state.batches.pop_front()?;
        (state.entries, state.wanted) = (state.entries - batch.drafts.len(), 0);
        Some(batch)
    }

    pub(super) fn len(&self) -> usize {
        self.lock().entries
    }

    pub(super) fn close(&self) {
        self.lock().is_closed = true;
        self.changed.notify_one();
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
