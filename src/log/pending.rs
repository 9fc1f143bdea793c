//! A verdict that is withheld until its entry is on disk.

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::task::{Context, Poll, Waker};

use super::LogError;
use crate::gate::Verdict;

/// A verdict whose entry is on its way to disk. [`wait`](Self::wait) for it, or await it on any
/// async runtime.
///
/// If the entry cannot be written, the verdict is dropped and its action with it. If the `Pending`
/// is dropped, the entry is written all the same.
#[must_use = "only waiting gives the verdict"]
pub struct Pending<A> {
    /// Boxed, so that the future is `Unpin` whatever the action is.
    verdict: Option<Box<Verdict<A>>>,
    signal: Arc<Signal>,
    /// Its place among the signal's wakers, once it has been polled.
    waker: Option<usize>,
}

/// How the thread that writes tells a whole batch what became of it.
#[derive(Default)]
pub(super) struct Signal {
    written: OnceLock<Result<(), LogError>>,
    wakers: Mutex<Vec<Waker>>,
}

impl Signal {
    pub(super) fn send(&self, written: Result<(), LogError>) {
        self.written.get_or_init(|| written);
        let wakers = std::mem::take(&mut *self.wakers());
        wakers.into_iter().for_each(Waker::wake);
    }

    fn wakers(&self) -> MutexGuard<'_, Vec<Waker>> {
        self.wakers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<A> Pending<A> {
    pub(super) fn new(verdict: Verdict<A>, signal: Arc<Signal>) -> Self {
        Self { verdict: Some(Box::new(verdict)), signal, waker: None }
    }

    pub(super) fn failed(error: LogError) -> Self {
        let signal = Signal { written: Err(error).into(), wakers: Mutex::default() };
        Self { verdict: None, signal: signal.into(), waker: None }
    }

    /// Blocks until the entry is on disk.
    ///
    /// # Errors
    ///
    /// If it could not be written or synced. Nothing may then be done.
    pub fn wait(mut self) -> Result<Verdict<A>, LogError> {
        self.take()
    }

    fn take(&mut self) -> Result<Verdict<A>, LogError> {
        self.signal.written.wait().clone()?;
        Ok(*self.verdict.take().ok_or(LogError::Spent)?)
    }
}

impl<A> Future for Pending<A> {
    type Output = Result<Verdict<A>, LogError>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.get_mut();
        // It is looked at under the lock, so that a signal cannot slip in before the waker is left.
        let mut wakers = this.signal.wakers();
        if this.signal.written.get().is_some() {
            drop(wakers);
            return Poll::Ready(this.take());
        }
        let place = *this.waker.get_or_insert(wakers.len());
        match wakers.get_mut(place) {
            Some(waker) => waker.clone_from(context.waker()),
            None => wakers.push(context.waker().clone()),
        }
        Poll::Pending
    }
}

impl<A> fmt::Debug for Pending<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending")
            .field("written", &self.signal.written.get())
            .finish_non_exhaustive()
    }
}
