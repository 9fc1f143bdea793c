//! The thread that owns a log's store, and lets waiting verdicts share one sync.
//!
//! A fork copies neither threads nor connections. So each process that uses a log has a worker of
//! its own, and never touches those that it has inherited.

use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{mem, process};

use super::location::{Location, OnTorn};
use super::queue::{Job, Queue};
use super::store::Store;
use super::{LogError, ledger};

/// The longest that a batch waits for more verdicts, however slow the last sync was.
const LONGEST_WAIT: Duration = Duration::from_millis(2);

pub(super) struct Worker {
    process: u32,
    queue: Arc<Queue>,
    thread: Option<JoinHandle<()>>,
    /// The worker of a process that was forked from this one's. A list needs no lock, which a fork
    /// could leave held for ever.
    forked: OnceLock<Box<Self>>,
}

impl Worker {
    pub(super) fn start(location: &Location, on_torn: &OnTorn) -> Result<Self, LogError> {
        let queue = Arc::<Queue>::default();
        let thread = thread::Builder::new().name("curbi-log".into()).spawn({
            let (location, on_torn, queue) =
                (location.clone(), Arc::clone(on_torn), Arc::clone(&queue));
            move || work(&mut *location.store(on_torn), &queue)
        });
        let thread = thread.map_err(LogError::io("start a thread for", location.name()))?;
        Ok(Self { process: process::id(), queue, thread: Some(thread), forked: OnceLock::new() })
    }

    /// The queue of this process's worker, which `start` makes if there is none yet.
    pub(super) fn queue(
        &self,
        start: impl FnOnce() -> Result<Self, LogError>,
    ) -> Result<&Queue, LogError> {
        if let Some(forked) = self.forked.get() {
            return forked.queue(start);
        }
        if self.process == process::id() {
            return Ok(&self.queue);
        }
        let started = Box::new(start()?);
        Ok(&self.forked.get_or_init(|| started).queue)
    }
}

fn work(store: &mut dyn Store, queue: &Queue) {
    let (mut expected, mut patience) = (0, Duration::ZERO);
    while let Some(job) = queue.take(expected, patience) {
        match job {
            Job::Verdicts(batch) => {
                let started = Instant::now();
                let written = ledger::append_verdicts(store, &batch.verdicts);
                // Callers who are answered now will be back in a moment. Waiting for them lets all
                // share each sync, not every other one. A lone caller never waits.
                expected = batch.verdicts.len() + queue.len();
                patience = (started.elapsed() / 2).min(LONGEST_WAIT);
                batch.signal.send(written);
            }
            Job::Call(call) => {
                expected = 0;
                call(store);
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let Some(worker) = self.thread.take() else { return };
        if self.process != process::id() || self.forked.get().is_some() {
            // The thread is another process's. It still owns a share of the queue, which so stays too.
            return mem::forget(worker);
        }
        self.queue.close();
        // The last task that holds the log may be dropped by the worker itself, as it wakes that task.
        if worker.thread().id() != thread::current().id() {
            let _ = worker.join();
        }
    }
}
