//! The log that a host holds, and the thread that lets waiting verdicts share one sync.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use time::OffsetDateTime;

use super::file::{Locked, resolved};
use super::queue::Queue;
use super::{LogError, Pending, entry};
use crate::gate::{Action, Exchange, Gate, Verdict};

/// The longest that a batch waits for more entries, however slow the last sync was.
const LONGEST_WAIT: Duration = Duration::from_millis(2);

/// Authorizes through a gate, and gives each verdict only once its entry is on disk.
///
/// Open it once and share it between threads or tasks: verdicts that wait at the same time share
/// one sync. Other processes may append to the same file, and [`rotate`](super::rotate) it.
/// Dropping it waits for the entries that are under way. The [module's page](super) has an example.
pub struct Log {
    path: PathBuf,
    queue: Arc<Queue>,
    writer: Option<JoinHandle<()>>,
}

impl Log {
    /// Opens the log at `path`, or starts one there that only its owner can read.
    ///
    /// A last line that a crash has torn is moved to a file beside the log, named after it with
    /// `.torn-` and a few letters.
    ///
    /// # Errors
    ///
    /// If the file cannot be opened, holds something else, or ends in a line that was changed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, LogError> {
        Self::open_reporting(path, |_| {})
    }

    /// Like [`open`](Self::open), and tells `on_torn` each file to which a torn line is moved: now,
    /// or later when another process has crashed.
    ///
    /// # Errors
    ///
    /// See [`open`](Self::open).
    pub fn open_reporting(
        path: impl AsRef<Path>,
        mut on_torn: impl FnMut(&Path) + Send + 'static,
    ) -> Result<Self, LogError> {
        drop(Locked::open(path.as_ref(), &mut on_torn)?);
        let path = resolved(path.as_ref())?;
        let queue = Arc::<Queue>::default();
        let writer = thread::Builder::new().name("curbi-log".into()).spawn({
            let (path, queue) = (path.clone(), Arc::clone(&queue));
            // Were the host's callback to end this thread, every verdict would wait for ever.
            let mut report =
                move |aside: &Path| drop(catch_unwind(AssertUnwindSafe(|| on_torn(aside))));
            move || write_batches(&path, &queue, &mut report)
        });
        let writer = writer.map_err(LogError::io("start a thread for", &path))?;
        Ok(Self { path, queue, writer: Some(writer) })
    }

    /// The log's file, with symbolic links resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// [`Gate::authorize`], which returns once the verdict's entry is on disk.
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

    /// Takes a verdict, such as one that an async host has resolved, and gives it back once it is logged.
    ///
    /// It does not block, and entries are written in the order in which they were submitted. So one
    /// thread can submit many verdicts before it waits, and they share a sync.
    pub fn submit<A>(&self, verdict: Verdict<A>) -> Pending<A> {
        match entry::draft(verdict.ruling()) {
            Ok(draft) => Pending::new(verdict, self.queue.push(draft)),
            Err(error) => Pending::failed(error),
        }
    }
}

fn write_batches(path: &Path, queue: &Queue, on_torn: &mut dyn FnMut(&Path)) {
    let (mut expected, mut patience) = (0, Duration::ZERO);
    while let Some(batch) = queue.take(expected, patience) {
        let started = Instant::now();
        let written = Locked::open(path, on_torn).and_then(|file| file.append(&batch.drafts));
        // Callers who are answered now will be back in a moment. Waiting for them lets all share
        // each sync, not every other one. A lone caller is all that is expected, and never waits.
        expected = batch.drafts.len() + queue.len();
        patience = (started.elapsed() / 2).min(LONGEST_WAIT);
        batch.signal.send(written);
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        self.queue.close();
        // The last task that holds the log may be dropped by the writer itself, as it wakes that task.
        let is_another = |writer: &JoinHandle<()>| writer.thread().id() != thread::current().id();
        let _ = self.writer.take().filter(is_another).map(JoinHandle::join);
    }
}

impl fmt::Debug for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Log").field(&self.path).finish()
    }
}
