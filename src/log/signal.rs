//! How the log's thread hands a result to those who wait for it, blocking or async.

use std::pin::Pin;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use super::LogError;

/// It waits on a condition variable and never parks: on macOS a forked process cannot park.
pub(super) struct Signal<T> {
    state: Mutex<State<T>>,
    sent: Condvar,
}

struct State<T> {
    value: Option<T>,
    wakers: Vec<Waker>,
}

impl<T> Default for Signal<T> {
    fn default() -> Self {
        Self { state: Mutex::new(State { value: None, wakers: Vec::new() }), sent: Condvar::new() }
    }
}

impl<T> Signal<T> {
    pub(super) fn send(&self, value: T) {
        let mut state = self.lock();
        state.value = Some(value);
        let wakers = std::mem::take(&mut state.wakers);
        drop(state);
        self.sent.notify_all();
        wakers.into_iter().for_each(Waker::wake);
    }

    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One of those who wait for a signal.
pub(super) struct Waiter<T> {
    signal: Arc<Signal<T>>,
    /// Its place among the signal's wakers, once it has been polled.
    waker: Option<usize>,
}

impl<T> Waiter<T> {
    pub(super) fn new(signal: Arc<Signal<T>>) -> Self {
        Self { signal, waker: None }
    }

    pub(super) fn ready(value: T) -> Self {
        let signal = Signal::default();
        signal.lock().value = Some(value);
        Self::new(signal.into())
    }

    /// Blocks until there is a value, and lets `take` have its part of it.
    pub(super) fn wait_for<R>(&self, take: impl FnOnce(&mut T) -> R) -> R {
        let mut state = self.signal.lock();
        loop {
            if let Some(value) = &mut state.value {
                return take(value);
            }
            state = self.signal.sent.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Ready once [`wait_for`](Self::wait_for) would not block.
    pub(super) fn poll_sent(&mut self, context: &Context<'_>) -> Poll<()> {
        let mut state = self.signal.lock();
        if state.value.is_some() {
            return Poll::Ready(());
        }
        let place = *self.waker.get_or_insert(state.wakers.len());
        match state.wakers.get_mut(place) {
            Some(waker) => waker.clone_from(context.waker()),
            None => state.wakers.push(context.waker().clone()),
        }
        Poll::Pending
    }
}

/// The result of one call on the log's thread. [`wait`](Self::wait) for it, or await it.
pub(super) type Call<T> = Waiter<Result<T, LogError>>;

impl<T> Call<T> {
    pub(super) fn wait(&self) -> Result<T, LogError> {
        self.wait_for(|result| std::mem::replace(result, Err(LogError::Spent)))
    }
}

impl<T> Future for Call<T> {
    type Output = Result<T, LogError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.poll_sent(context).map(|()| self.wait())
    }
}
