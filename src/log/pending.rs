//! A verdict that is withheld until its entry is on disk.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::LogError;
use super::signal::Waiter;
use crate::gate::{Logged, Verdict};

/// What became of a batch of verdicts, in their order.
pub(super) type Written = Result<Vec<Logged>, LogError>;

/// A verdict whose entry is on its way to disk. [`wait`](Self::wait) for it, or await it on any
/// async runtime. A permit may come back as a hold, if the log knows of an earlier one.
///
/// If the entry cannot be written, the verdict is dropped and its action with it. If the `Pending`
/// is dropped, the entry is written all the same, and a permit in it counts as given.
#[must_use = "only waiting gives the verdict"]
pub struct Pending<A> {
    /// Boxed, so that the future is `Unpin` whatever the action is.
    verdict: Option<Box<Verdict<A>>>,
    batch: Waiter<Written>,
    place_in_batch: usize,
}

impl<A> Pending<A> {
    pub(super) fn new(verdict: Verdict<A>, batch: Waiter<Written>, place_in_batch: usize) -> Self {
        Self { verdict: Some(Box::new(verdict)), batch, place_in_batch }
    }

    pub(super) fn failed(error: LogError) -> Self {
        Self { verdict: None, batch: Waiter::ready(Err(error)), place_in_batch: 0 }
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
        let logged = self.batch.wait_for(|written| match written {
            Ok(batch) => Ok(batch.get(self.place_in_batch).cloned()),
            Err(error) => Err(error.clone()),
        })?;
        let (verdict, logged) = self.verdict.take().zip(logged).ok_or(LogError::Spent)?;
        Ok(verdict.logged(logged))
    }
}

impl<A> Future for Pending<A> {
    type Output = Result<Verdict<A>, LogError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.batch.poll_sent(context).map(|()| self.take())
    }
}

impl<A> fmt::Debug for Pending<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").finish_non_exhaustive()
    }
}
