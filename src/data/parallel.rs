//! Work spread over threads, with results and errors in the order of the jobs.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

/// Items in one job when each takes microseconds: enough to hide the cost of handing it out.
pub(crate) const BATCH: usize = 256;

/// Threads for work that only computes. Past eight, reading the input is the limit.
pub(crate) fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get).min(8)
}

/// Locks `mutex`. A panic elsewhere is passed on when its thread is joined, not here.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` on each job with up to `workers` threads, this one included, and hands the results
/// to `deliver` in the jobs' order. After a failure no job starts; the earliest job's is returned.
pub(crate) fn in_order<J, T: Send, E: Send>(
    jobs: impl Iterator<Item = J> + Send,
    workers: usize,
    work: impl Fn(J) -> Result<T, E> + Sync,
    deliver: impl FnMut(T) + Send,
) -> Result<(), E> {
    let jobs = Mutex::new(jobs.fuse().enumerate());
    let queue = Mutex::new(Queue { next: 0, early: BTreeMap::new(), deliver });
    let failures = Mutex::new(BTreeMap::new());
    let failed = AtomicBool::new(false);
    let worker = || {
        while !failed.load(Ordering::Relaxed) {
            let Some((index, job)) = lock(&jobs).next() else { break };
            match work(job) {
                Ok(result) => lock(&queue).push(index, result),
                Err(error) => {
                    failed.store(true, Ordering::Relaxed);
                    lock(&failures).insert(index, error);
                }
            }
        }
    };
    thread::scope(|scope| {
        for _ in 1..workers {
            // With fewer threads than asked for, the work is slower and still right.
            let _ = thread::Builder::new().spawn_scoped(scope, worker);
        }
        worker();
    });
    lock(&failures).pop_first().map_or(Ok(()), |(_, error)| Err(error))
}

struct Queue<T, D> {
    next: usize,
    early: BTreeMap<usize, T>,
    deliver: D,
}

impl<T, D: FnMut(T)> Queue<T, D> {
    fn push(&mut self, index: usize, result: T) {
        self.early.insert(index, result);
        while let Some(result) = self.early.remove(&self.next) {
            (self.deliver)(result);
            self.next += 1;
        }
    }
}

/// Maps `items` in order, `batch` of them to a job.
pub(crate) fn map<I: Send, T: Send, E: Send>(
    mut items: impl ExactSizeIterator<Item = I> + Send,
    workers: usize,
    batch: usize,
    work: impl Fn(I) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let mut results = Vec::with_capacity(items.len());
    let jobs = items.len().div_ceil(batch);
    in_order(
        (0..jobs).map(|_| items.by_ref().take(batch).collect::<Vec<_>>()),
        workers.min(jobs),
        |job| {
            let mut done = Vec::with_capacity(job.len());
            for item in job {
                done.push(work(item)?);
            }
            Ok(done)
        },
        |mut done| results.append(&mut done),
    )?;
    Ok(results)
}

/// Has `read` add each batch's rows, on all cores, and gives them in order: items and their lines.
pub(crate) fn rows<B, T: Send, E: Send>(
    batches: impl Iterator<Item = B> + Send,
    read: impl Fn(B, &mut (Vec<T>, Vec<usize>)) -> Result<(), E> + Sync,
) -> Result<(Vec<T>, Vec<usize>), E> {
    let (mut items, mut lines) = (Vec::new(), Vec::new());
    let read = |batch| {
        let mut rows = (Vec::with_capacity(4 * BATCH), Vec::with_capacity(4 * BATCH));
        read(batch, &mut rows).map(|()| rows)
    };
    in_order(batches, cores(), read, |mut rows| {
        items.append(&mut rows.0);
        lines.append(&mut rows.1);
    })?;
    Ok((items, lines))
}

/// Runs the two at once, if a second thread can be had.
pub(crate) fn both<A: Send, B>(first: impl Fn() -> A + Sync, second: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let thread = thread::Builder::new().spawn_scoped(scope, &first);
        let second = second();
        match thread {
            Ok(thread) => (thread.join().unwrap_or_else(|panic| resume_unwind(panic)), second),
            Err(_) => (first(), second),
        }
    })
}
