//! The log that a host holds, and the thread that lets waiting verdicts share one sync.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use time::OffsetDateTime;

use super::chain::Draft;
use super::file::{Locked, resolved};
use super::pending::Signal;
use super::{LogError, Pending, entry};
use crate::gate::{Action, Exchange, Gate, Verdict};

/// A batch takes no more entries once it has this many bytes, so that the lock changes hands.
const BATCH_BYTES: usize = 8 << 20;
/// The longest that a batch waits for more entries, however slow the last sync was.
const LONGEST_WAIT: Duration = Duration::from_millis(2);

/// Authorizes through a gate, and gives each verdict only once its entry is on disk.
///
/// Open it once and share it between threads or tasks: verdicts that wait at the same time share
/// one sync. Other processes may append to the same file, and [`rotate`](super::rotate) it.
/// Dropping it waits for the entries that are under way. The [module's page](super) has an example.
#[derive(Debug)]
pub struct Log {
    path: PathBuf,
    queue: Sender<Job>,
    /// Fields are dropped in order, so the queue has closed by the time this one waits.
    _writer: Joined,
}

struct Job {
    draft: Draft,
    signal: Arc<Signal>,
}

#[derive(Debug)]
struct Joined(Option<JoinHandle<()>>);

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
        let (queue, jobs) = mpsc::channel();
        let writer = thread::Builder::new().name("curbi-log".into()).spawn({
            let path = path.clone();
            move || write_batches(&path, &jobs, &mut on_torn)
        });
        let writer = writer.map_err(LogError::io("start a thread for", &path))?;
        Ok(Self { path, queue, _writer: Joined(Some(writer)) })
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
        self.submit(resolver.resolve(gate.authorize(action, exchanges, now)?, case)).wait()
    }

    /// Takes a verdict, such as one that an async host has resolved, and gives it back once it is logged.
    ///
    /// It does not block, and entries are written in the order in which they were submitted. So one
    /// thread can submit many verdicts before it waits, and they share a sync.
    pub fn submit<A>(&self, verdict: Verdict<A>) -> Pending<A> {
        let draft = match entry::draft(verdict.ruling()) {
            Ok(draft) => draft,
            Err(error) => return Pending::failed(error),
        };
        let signal = Arc::<Signal>::default();
        // A job that finds the thread gone is dropped, which tells its signal.
        let _ = self.queue.send(Job { draft, signal: Arc::clone(&signal) });
        Pending::new(verdict, signal)
    }
}

fn write_batches(path: &Path, jobs: &Receiver<Job>, on_torn: &mut dyn FnMut(&Path)) {
    let mut batch = Vec::new();
    let (mut expected, mut patience) = (0, Duration::ZERO);
    while let Ok(first) = jobs.recv() {
        // Callers who were answered together come back together. Without a short wait the first of
        // them would get a sync to itself. A lone caller is all that is expected, and never waits.
        let deadline = Instant::now() + patience;
        let mut bytes = first.draft.sealed_len();
        batch.push(first);
        while bytes < BATCH_BYTES {
            let next = if batch.len() < expected {
                jobs.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok()
            } else {
                jobs.try_recv().ok()
            };
            let Some(job) = next else { break };
            bytes += job.draft.sealed_len();
            batch.push(job);
        }

        let started = Instant::now();
        let drafts = batch.iter().map(|job| &job.draft);
        let written = Locked::open(path, on_torn).and_then(|file| file.append(drafts));
        (expected, patience) = (batch.len(), (started.elapsed() / 4).min(LONGEST_WAIT));
        batch.drain(..).for_each(|job| job.signal.send(written.clone()));
    }
}

impl Drop for Job {
    /// Nobody waits for ever, even if the host's `on_torn` has panicked.
    fn drop(&mut self) {
        self.signal.send(Err(LogError::Stopped));
    }
}

impl Drop for Joined {
    fn drop(&mut self) {
        // The last task that holds the log may be dropped by the writer itself, as it wakes that task.
        let is_another = |writer: &JoinHandle<()>| writer.thread().id() != thread::current().id();
        let _ = self.0.take().filter(is_another).map(JoinHandle::join);
    }
}
