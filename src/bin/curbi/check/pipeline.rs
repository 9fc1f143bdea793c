//! A stream whose verdicts wait for Flow, or for the log.
//!
//! Three threads hand batches of lines down in order, so that none waits for the next one's delay:
//! one reads and judges, one awaits Flow and submits to the log, and one awaits the log and replies.
//! Whatever is judged during one sync shares the next, however small the reads are.

use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::{self, Scope};

use anyhow::{Context, Result, anyhow};
use curbi_decisions::flow::{Case, Resolver, is_soft};
use curbi_decisions::log::{Log, Pending};
use curbi_decisions::stream::{Echo, Line, Reply};
use curbi_decisions::{SimpleAction, Step};
use time::OffsetDateTime;

use super::outbox::Outbox;
use super::reload::Reloading;
use super::stream::for_each_line;
use crate::terminal::Status;

/// About how many bytes the lines that are under way may take, before reading waits.
const UNDER_WAY: usize = 16 << 20;
/// What a line takes besides its own length: its verdict and its entry.
const LINE_OVERHEAD: usize = 4 << 10;

type Verdict = curbi_decisions::Verdict<SimpleAction>;
type Call = (Verdict, Case, SyncSender<Verdict>);

struct Batch<Stage> {
    lines: Vec<Answer<Stage>>,
    weight: usize,
}

enum Answer<Stage> {
    /// The reply to a line that has no verdict, and so nothing to wait for.
    Written(Vec<u8>),
    Verdict(Echo, Stage),
}

#[allow(clippy::large_enum_variant, reason = "most verdicts are final")]
enum Judged {
    Final(Verdict),
    AtFlow(Receiver<Verdict>),
}

#[allow(clippy::large_enum_variant, reason = "a stream has only one kind")]
enum Settled {
    Unlogged(Verdict),
    AtLog(Pending<SimpleAction>),
}

pub fn run(
    policy: &Reloading,
    log: Option<&Log>,
    resolver: Option<&Resolver>,
    calls: u16,
) -> Result<Status> {
    let outbox = Outbox::start();
    let ended = thread::scope(|scope| {
        let (to_settle, judged) = mpsc::channel();
        let (to_reply, settled) = mpsc::channel();
        let (to_reader, answered) = mpsc::channel();
        let callers = resolver.map(|resolver| start_callers(scope, resolver, calls));
        scope.spawn(move || settle(judged, log, &to_reply));
        let outbox = &outbox;
        let replier = scope.spawn(move || reply(settled, outbox, &to_reader));

        let read = judge(policy, callers, Feed::new(to_settle, answered));
        replier.join().map_err(|_| anyhow!("the thread that replies failed"))?.and(read)
    });
    outbox.finish()?;
    ended.map(|()| Status::Yes)
}

/// Starts `count` threads that call Flow. Sending waits until one of them is free.
fn start_callers<'s>(
    scope: &'s Scope<'s, '_>,
    resolver: &'s Resolver,
    count: u16,
) -> SyncSender<Call> {
    let (callers, calls) = mpsc::sync_channel::<Call>(0);
    for calls in std::iter::repeat_n(Arc::new(Mutex::new(calls)), count.into()) {
        scope.spawn(move || {
            let next = || calls.lock().ok()?.recv().ok();
            while let Some((verdict, case, resolved)) = next() {
                // Nobody is waiting if the output has been closed.
                let _ = resolved.send(resolver.resolve(verdict, &case));
            }
        });
    }
    callers
}

/// The reading thread's end of the pipeline.
struct Feed {
    to_settle: Sender<Batch<Judged>>,
    /// The weight of each batch that has been answered.
    answered: Receiver<usize>,
    batch: Batch<Judged>,
    under_way: usize,
}

impl Feed {
    fn new(to_settle: Sender<Batch<Judged>>, answered: Receiver<usize>) -> Self {
        Self { to_settle, answered, batch: Batch { lines: Vec::new(), weight: 0 }, under_way: 0 }
    }

    /// Sends the batch on, and waits for room. Returns whether the other threads are still there.
    fn flush(&mut self) -> bool {
        let batch = std::mem::replace(&mut self.batch, Batch { lines: Vec::new(), weight: 0 });
        self.under_way += batch.weight;
        if !batch.lines.is_empty() && self.to_settle.send(batch).is_err() {
            return false;
        }
        while self.under_way > UNDER_WAY {
            let Ok(weight) = self.answered.recv() else { return false };
            self.under_way -= weight;
        }
        true
    }
}

fn judge(policy: &Reloading, callers: Option<SyncSender<Call>>, mut feed: Feed) -> Result<()> {
    for_each_line(move |text, is_last_waiting| {
        if let Some(text) = text {
            let line = Line::parse(text);
            let answer = match (line.step(&policy.gate(), OffsetDateTime::now_utc()), &callers) {
                (Ok(Step::Done(verdict)), Some(callers)) if is_soft(verdict.ruling()) => {
                    // The lines before this one need not wait for its call.
                    let (resolved, waiting) = mpsc::sync_channel(1);
                    if !feed.flush()
                        || callers.send((verdict, Case::from(&line), resolved)).is_err()
                    {
                        return Ok(false);
                    }
                    Answer::Verdict(line.echo(), Judged::AtFlow(waiting))
                }
                (Ok(Step::Done(verdict)), _) => {
                    Answer::Verdict(line.echo(), Judged::Final(verdict))
                }
                (step, _) => {
                    let mut reply = Vec::new();
                    Reply::to(line.echo(), &step).write_line(&mut reply);
                    Answer::Written(reply)
                }
            };
            feed.batch.lines.push(answer);
            feed.batch.weight += text.len() + LINE_OVERHEAD;
        }
        Ok(!(is_last_waiting || feed.batch.weight > UNDER_WAY / 16) || feed.flush())
    })
}

/// Takes each verdict as far as the log, so that the entries are in the order of the lines.
fn settle(
    judged: Receiver<Batch<Judged>>,
    log: Option<&Log>,
    to_reply: &Sender<Batch<Settled>>,
) -> Option<()> {
    let submit = |verdict| match log {
        Some(log) => Settled::AtLog(log.submit(verdict)),
        None => Settled::Unlogged(verdict),
    };
    for Batch { lines, weight } in judged {
        let lines = lines.into_iter().map(|answer| match answer {
            Answer::Written(reply) => Some(Answer::Written(reply)),
            Answer::Verdict(echo, Judged::Final(it)) => Some(Answer::Verdict(echo, submit(it))),
            Answer::Verdict(echo, Judged::AtFlow(it)) => {
                Some(Answer::Verdict(echo, submit(it.recv().ok()?)))
            }
        });
        to_reply.send(Batch { lines: lines.collect::<Option<_>>()?, weight }).ok()?;
    }
    Some(())
}

/// A verdict that cannot be logged is refused. The stream goes on, as the disk may recover, and
/// fails at its end.
fn reply(
    settled: Receiver<Batch<Settled>>,
    outbox: &Outbox,
    to_reader: &Sender<usize>,
) -> Result<()> {
    let mut logged = Ok(());
    for Batch { lines, weight } in settled {
        let mut replies = Vec::new();
        for answer in lines {
            let (echo, verdict) = match answer {
                Answer::Verdict(echo, Settled::Unlogged(verdict)) => (echo, Ok(verdict)),
                Answer::Verdict(echo, Settled::AtLog(pending)) => (echo, pending.wait()),
                Answer::Written(reply) => {
                    replies.extend(reply);
                    continue;
                }
            };
            match verdict {
                Ok(verdict) => Reply::new(echo, verdict.ruling()).write_line(&mut replies),
                Err(unlogged) => {
                    Reply::refusal(echo, &unlogged).write_line(&mut replies);
                    logged = Err(unlogged);
                }
            }
        }
        if !outbox.send(replies)? {
            break;
        }
        // The reader has gone once the input has ended.
        let _ = to_reader.send(weight);
    }
    logged.context("some verdicts could not be logged, and were refused")
}
