//! A verdict as plain data, and the wait for its entry.

use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};

use curbi_decisions::log::{LogError, Pending};
use curbi_decisions::stream::{Echo, Reply};
use curbi_decisions::{HoldReason, Ruling, SimpleAction, Verdict};
use time::OffsetDateTime;

use crate::Result;

/// All that a package's `Verdict` holds. It keeps nothing of the crate alive.
pub struct Report {
    pub next: &'static str,
    pub reasons: Vec<&'static str>,
    pub fresh_until: f64,
    /// The stream's reply, which the host parses only if it looks into it.
    pub reply: String,
}

impl From<&Ruling> for Report {
    fn from(ruling: &Ruling) -> Self {
        let mut reply = Vec::with_capacity(2048);
        Reply::new(Echo::default(), ruling).write_line(&mut reply);
        reply.pop();
        Self {
            next: ruling.next().as_str(),
            reasons: ruling.reasons().into_iter().map(HoldReason::as_str).collect(),
            fresh_until: millis(ruling.fresh_until()),
            reply: String::from_utf8(reply).unwrap_or_default(),
        }
    }
}

/// A verdict that may still be on its way to the log.
pub enum Judged {
    Ready(Report),
    Logging(Pending<SimpleAction>),
}

impl Judged {
    /// Blocks until it is logged.
    pub fn wait(self) -> Result<Report> {
        match self {
            Self::Ready(report) => Ok(report),
            Self::Logging(pending) => report(pending.wait()),
        }
    }

    /// Calls `then` once it is logged: on the log's thread, or on this one if there is no wait.
    pub fn when_logged(self, then: impl FnOnce(Result<Report>) + Send + 'static) {
        match self {
            Self::Ready(report) => then(Ok(report)),
            Self::Logging(pending) => Arc::new(Callback(Mutex::new(Some((pending, then))))).wake(),
        }
    }
}

fn report(logged: std::result::Result<Verdict<SimpleAction>, LogError>) -> Result<Report> {
    Ok(logged?.ruling().into())
}

/// Polls its verdict whenever it is woken, so that waiting takes neither a thread nor a runtime.
struct Callback<F>(Mutex<Option<(Pending<SimpleAction>, F)>>);

impl<F: FnOnce(Result<Report>) + Send + 'static> Wake for Callback<F> {
    fn wake(self: Arc<Self>) {
        let mut waiting = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some((mut pending, then)) = waiting.take() else { return };
        let waker = Waker::from(Arc::clone(&self));
        match Pin::new(&mut pending).poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(logged) => then(report(logged)),
            Poll::Pending => *waiting = Some((pending, then)),
        }
    }
}

/// Times cross to the host as milliseconds since 1970.
fn millis(time: OffsetDateTime) -> f64 {
    (time - OffsetDateTime::UNIX_EPOCH).as_seconds_f64() * 1e3
}
