//! Work that waits for the log's thread: verdicts, in batches that share a sync, and other calls.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::ledger::NewVerdict;
use super::pending::Written;
use super::signal::{Signal, Waiter};
use super::store::Store;

/// A batch takes no more verdicts once it has this many bytes, so that the lock changes hands.
const BATCH_BYTES: usize = 8 << 20;

#[derive(Default)]
pub(super) struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    /// How many verdicts and calls are in them.
    waiting: usize,
    /// The thread is woken when this many wait, not for each.
    wanted: usize,
    is_closed: bool,
}

type Task = Box<dyn FnOnce(&mut dyn Store) + Send>;

pub(super) enum Job {
    Verdicts(Batch),
    Call(Task),
}

#[derive(Default)]
pub(super) struct Batch {
    pub(super) verdicts: Vec<NewVerdict>,
    pub(super) signal: Arc<Signal<Written>>,
    bytes: usize,
}

impl Job {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Verdicts(batch) => batch.verdicts.len(),
            Self::Call(_) => 1,
        }
    }
}

impl Queue {
    /// Returns the batch that the verdict has joined, and its place there.
    pub(super) fn push_verdict(&self, verdict: NewVerdict) -> (Waiter<Written>, usize) {
        let mut state = self.lock();
        let has_room =
            |job: &mut Job| matches!(job, Job::Verdicts(last) if last.bytes < BATCH_BYTES);
        let mut batch = match state.jobs.pop_back_if(has_room) {
            Some(Job::Verdicts(open)) => open,
            _ => Batch::default(),
        };
        let joined = (Waiter::new(Arc::clone(&batch.signal)), batch.verdicts.len());
        batch.bytes += verdict.draft.sealed_len();
        batch.verdicts.push(verdict);
        self.push(state, Job::Verdicts(batch));
        joined
    }

    pub(super) fn push_call(&self, call: impl FnOnce(&mut dyn Store) + Send + 'static) {
        self.push(self.lock(), Job::Call(Box::new(call)));
    }

    fn push(&self, mut state: MutexGuard<'_, State>, job: Job) {
        state.jobs.push_back(job);
        state.waiting += 1;
        let is_enough = state.waiting == state.wanted;
        drop(state);
        if is_enough {
            self.changed.notify_one();
        }
    }

    /// Waits for work, and then for as long as `patience` until there is as much as `expected`.
    /// There is no job only once the queue is closed and empty.
    pub(super) fn take(&self, expected: usize, patience: Duration) -> Option<Job> {
        let is_short = |state: &mut State| state.waiting < state.wanted && !state.is_closed;
        let mut state = self.lock();
        state.wanted = 1;
        state = self.changed.wait_while(state, is_short).unwrap_or_else(PoisonError::into_inner);
        state.wanted = expected;
        let waited = self.changed.wait_timeout_while(state, patience, is_short);
        (state, _) = waited.unwrap_or_else(PoisonError::into_inner);

        let job = state.jobs.pop_front()?;
        (state.waiting, state.wanted) = (state.waiting - job.len(), 0);
        Some(job)
    }

    pub(super) fn len(&self) -> usize {
        self.lock().waiting
    }

    pub(super) fn close(&self) {
        self.lock().is_closed = true;
        self.changed.notify_one();
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
