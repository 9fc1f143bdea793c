//! The log that a host holds.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, Mutex};

use time::OffsetDateTime;

use super::ledger::NewVerdict;
use super::location::{Location, OnTorn};
use super::queue::Queue;
use super::signal::{Call, Signal};
use super::store::Store;
use super::worker::Worker;
use super::{LogError, Pending};
use crate::gate::{Action, Exchange, Gate, Verdict};

/// Authorizes through a gate, permits each action once, and gives a verdict only once its entry is
/// on disk.
///
/// Open it once and share it, or its clones, between threads or tasks: verdicts that wait at the same time share
/// one sync. Other processes may use the same log, and [`rotate`](super::rotate) it, and a forked
/// process may go on with this very value. Dropping the last clone waits for the entries that are under way. The
/// [module's page](super) has an example.
#[derive(Clone)]
pub struct Log {
    pub(super) location: Arc<Location>,
    on_torn: OnTorn,
    worker: Arc<Worker>,
}

impl Log {
    /// Opens the log at `path`, or starts one there that only its owner can read. A `postgres://`
    /// URL names a database instead.
    ///
    /// A last line that a crash has torn is moved to a file beside the log, named after it with
    /// `.torn-` and a few letters.
    ///
    /// # Errors
    ///
    /// If the file cannot be opened, holds something else, or ends in a line that was changed, or if
    /// its index is lost and cannot be rebuilt, or shows that the file has lost lines.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, LogError> {
        Self::open_reporting(path, |_| {})
    }

    /// Like [`open`](Self::open), but starts no log: for those who review or label, a new one is a slip.
    ///
    /// # Errors
    ///
    /// See [`open`](Self::open).
    pub fn open_existing(path: impl AsRef<Path>) -> Result<Self, LogError> {
        Self::open_existing_reporting(path, |_| {})
    }

    /// For the command, which says when it mends a log.
    #[doc(hidden)]
    pub fn open_existing_reporting(
        path: impl AsRef<Path>,
        on_torn: impl FnMut(&Path) + Send + 'static,
    ) -> Result<Self, LogError> {
        Self::start(Location::parse(path.as_ref())?.settled(false)?, on_torn)
    }

    /// Like [`open`](Self::open), and tells `on_torn` each file to which a torn line is moved: now,
    /// or later when another process has crashed.
    ///
    /// # Errors
    ///
    /// See [`open`](Self::open).
    pub fn open_reporting(
        path: impl AsRef<Path>,
        on_torn: impl FnMut(&Path) + Send + 'static,
    ) -> Result<Self, LogError> {
        Self::start(Location::parse(path.as_ref())?.settled(true)?, on_torn)
    }

    fn start(
        location: Location,
        on_torn: impl FnMut(&Path) + Send + 'static,
    ) -> Result<Self, LogError> {
        let on_torn = Mutex::new(on_torn);
        let on_torn: OnTorn = Arc::new(move |aside: &Path| {
            // It is busy only if the process was forked during a report.
            if let Ok(mut on_torn) = on_torn.try_lock() {
                // Were the host's callback to end the log's thread, every verdict would wait for ever.
                drop(catch_unwind(AssertUnwindSafe(|| on_torn(aside))));
            }
        });
        let worker = Worker::start(&location, &on_torn)?.into();
        let log = Self { location: location.into(), on_torn, worker };
        log.call(|store| store.check()).wait()?;
        Ok(log)
    }

    /// The log's file, with symbolic links resolved; or its URL, without a password.
    pub fn path(&self) -> &Path {
        self.location.name()
    }

    /// [`Gate::authorize`], which returns once the verdict's entry is on disk. What would be a permit
    /// is held for a person if the same thing was permitted or rejected before, or a decision has
    /// been withdrawn.
    ///
    /// # Errors
    ///
    /// If the gate cannot judge the action, or the entry cannot be written. Nothing may then be done.
    pub fn authorize<A: Action>(
        &self,
        gate: &Gate,
        action: A,
        exchanges: &[Exchange<'_>],
        now: OffsetDateTime,
    ) -> Result<Verdict<A>, LogError> {
        self.authorize_async(gate, action, exchanges, now).wait()
    }

    /// [`authorize`](Self::authorize) without blocking. It judges at once, so the future borrows nothing.
    pub fn authorize_async<A: Action>(
        &self,
        gate: &Gate,
        action: A,
        exchanges: &[Exchange<'_>],
        now: OffsetDateTime,
    ) -> Pending<A> {
        match gate.authorize(action, exchanges, now) {
            Ok(verdict) => self.submit(verdict),
            Err(error) => Pending::failed(error.into()),
        }
    }

    /// [`authorize`](Self::authorize), with Flow's second judgment of a soft hold before the entry is
    /// written. No lock is held during that call.
    ///
    /// # Errors
    ///
    /// See [`authorize`](Self::authorize). A call that fails is no error, but a hold that says why.
    #[cfg(feature = "flow")]
    pub fn authorize_and_resolve<A: Action>(
        &self,
        gate: &Gate,
        action: A,
        exchanges: &[Exchange<'_>],
        now: OffsetDateTime,
        resolver: &crate::flow::Resolver,
        case: &crate::flow::Case,
    ) -> Result<Verdict<A>, LogError> {
        self.submit(
            resolver.resolve(gate.authorize(action, exchanges, now)?, &case.clone().now(now)),
        )
        .wait()
    }

    /// Takes a verdict, such as one that an async host has resolved, and gives it back as the ledger
    /// leaves it, once it is logged.
    ///
    /// It does not block, and entries are written in the order in which they were submitted. So one
    /// thread can submit many verdicts before it waits, and they share a sync.
    pub fn submit<A>(&self, verdict: Verdict<A>) -> Pending<A> {
        let queued =
            NewVerdict::of(verdict.ruling()).and_then(|new| Ok(self.queue()?.push_verdict(new)));
        match queued {
            Ok((batch, place)) => Pending::new(verdict, batch, place),
            Err(error) => Pending::failed(error),
        }
    }

    /// Runs `job` on the log's thread, after what has been submitted so far.
    pub(super) fn call<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut dyn Store) -> Result<T, LogError> + Send + 'static,
    ) -> Call<T> {
        let signal = Arc::<Signal<_>>::default();
        let call = Call::new(Arc::clone(&signal));
        match self.queue() {
            Ok(queue) => queue.push_call(move |store| signal.send(job(store))),
            Err(error) => signal.send(Err(error)),
        }
        call
    }

    fn queue(&self) -> Result<&Queue, LogError> {
        self.worker.queue(|| Worker::start(&self.location, &self.on_torn))
    }
}

impl fmt::Debug for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Log").field(&self.path()).finish()
    }
}
