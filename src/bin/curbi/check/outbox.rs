//! Standard output for a stream, in constant memory and without deadlock.
//!
//! A host may write all its lines before it reads one reply. If we then waited to write, it would
//! wait to write too, for ever. So replies that nobody is reading go to a temporary file.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};

/// How many bytes of replies may wait before the stream slows to its reader's pace.
const BACKLOG: usize = 1 << 20;
/// A reader that has taken nothing for this long is not slow, but busy writing to us.
const STALLED: Duration = Duration::from_millis(250);

pub struct Outbox {
    shared: Arc<Shared>,
    writer: JoinHandle<io::Result<()>>,
}

struct Shared {
    queue: Mutex<Queue>,
    changed: Condvar,
}

struct Queue {
    batches: VecDeque<Batch>,
    bytes: usize,
    spool: Option<File>,
    last_taken: Instant,
    /// No more will be sent, or no more can be written.
    is_closed: bool,
}

enum Batch {
    InMemory(Vec<u8>),
    Spooled { offset: u64, length: usize },
}

impl Outbox {
    pub fn start() -> Self {
        let queue = Queue {
            batches: VecDeque::new(),
            bytes: 0,
            spool: None,
            last_taken: Instant::now(),
            is_closed: false,
        };
        let shared = Arc::new(Shared { queue: Mutex::new(queue), changed: Condvar::new() });
        let writer = thread::spawn({
            let shared = Arc::clone(&shared);
            move || {
                let written = shared.write_all();
                shared.close();
                written
            }
        });
        Self { shared, writer }
    }

    /// Queues replies to be written at once. Returns whether anyone is still there to read them.
    pub fn send(&self, replies: Vec<u8>) -> Result<bool> {
        let mut queue = self.shared.lock();
        while queue.bytes > BACKLOG && !queue.is_closed && queue.last_taken.elapsed() < STALLED {
            queue = self
                .shared
                .changed
                .wait_timeout(queue, STALLED)
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
        queue
            .push(replies)
            .context("nobody reads the verdicts, and a temporary file cannot hold them")?;
        self.shared.changed.notify_all();
        Ok(!queue.is_closed)
    }

    /// Waits until everything is written. A reader that has gone away is no error.
    pub fn finish(self) -> Result<()> {
        self.shared.close();
        match self.writer.join().map_err(|_| anyhow!("the thread that writes verdicts failed"))? {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.context("cannot write to standard output"),
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn close(&self) {
        self.lock().is_closed = true;
        self.changed.notify_all();
    }

    fn write_all(&self) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        loop {
            let is_idle = |queue: &mut Queue| queue.batches.is_empty() && !queue.is_closed;
            let queue = self.changed.wait_while(self.lock(), is_idle);
            let Some(replies) = queue.unwrap_or_else(PoisonError::into_inner).pop()? else {
                return Ok(());
            };
            self.changed.notify_all();
            stdout.write_all(&replies)?;
            stdout.flush()?;
        }
    }
}

impl Queue {
    fn push(&mut self, replies: Vec<u8>) -> io::Result<()> {
        let length = replies.len();
        let batch = if self.bytes > BACKLOG {
            let spool = match &mut self.spool {
                Some(spool) => spool,
                none => none.insert(tempfile::tempfile()?),
            };
            let offset = spool.seek(SeekFrom::End(0))?;
            spool.write_all(&replies)?;
            Batch::Spooled { offset, length }
        } else {
            Batch::InMemory(replies)
        };
        self.batches.push_back(batch);
        self.bytes += length;
        Ok(())
    }

    fn pop(&mut self) -> io::Result<Option<Vec<u8>>> {
        let replies = match (self.batches.pop_front(), &mut self.spool) {
            (Some(Batch::InMemory(replies)), _) => replies,
            (Some(Batch::Spooled { offset, length }), Some(spool)) => {
                let mut replies = vec![0; length];
                spool.seek(SeekFrom::Start(offset))?;
                spool.read_exact(&mut replies)?;
                replies
            }
            _ => return Ok(None),
        };
        if self.batches.is_empty() {
            self.spool = None;
        }
        self.bytes -= replies.len();
        self.last_taken = Instant::now();
        Ok(Some(replies))
    }
}
