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
    verdict: Option<Box<Result<Verdict<A>, LogError>>>,
    signal: Arc<Signal>,
}

/// How the thread that writes tells one `Pending` what became of its entry.
#[derive(Default)]
pub(super) struct Signal {
    written: OnceLock<Result<(), LogError>>,
    waker: Mutex<Option<Waker>>,
}

impl Signal {
    pub(super) fn send(&self, written: Result<(), LogError>) {
        self.written.get_or_init(|| written);
        let waker = self.waker().take();
        if let Some(waker) = waker {
            waker.wake();
        }
    }

    fn waker(&self) -> MutexGuard<'_, Option<Waker>> {
        self.waker.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<A> Pending<A> {
    pub(super) fn new(verdict: Verdict<A>, signal: Arc<Signal>) -> Self {
        Self { verdict: Some(Box::new(Ok(verdict))), signal }
    }

    pub(super) fn failed(error: LogError) -> Self {
        let signal = Signal { written: Ok(()).into(), waker: Mutex::default() };
        Self { verdict: Some(Box::new(Err(error))), signal: signal.into() }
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
        *self.verdict.take().ok_or(LogError::Spent)?
    }
}

impl<A> Future for Pending<A> {
    type Output = Result<Verdict<A>, LogError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        // The waker is left first, so that a signal in between is not missed.
        *self.signal.waker() = Some(context.waker().clone());
        match self.signal.written.get() {
            Some(_) => Poll::Ready(self.take()),
            None => Poll::Pending,
        }
    }
}

impl<A> fmt::Debug for Pending<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending")
            .field("written", &self.signal.written.get())
            .finish_non_exhaustive()
    }
}
