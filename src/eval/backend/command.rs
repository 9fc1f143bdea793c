//! A model in any language: a program that reads a request a line and writes a reply a line.

use std::path::{self, Path, PathBuf};
use std::sync::Mutex;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::model::{LARGEST_REPLY, Model, Reply, Request, Void, reply_too_large};
use super::process::Process;
use super::protocol;
use super::secrets::Secrets;
use crate::Digest;
use crate::data::parallel::lock;
use crate::eval::error::{CallError, CallErrorKind};
use crate::eval::settings::backend::CommandSettings;
use crate::text::shortened;

/// Replies are paired with requests by their order, so one reply too many would shift every later
/// answer to the wrong case. Each process's replies are therefore counted, to its very end.
pub(super) struct Command {
    settings: CommandSettings,
    folder: PathBuf,
    /// A call takes one or starts one, so there are never more than there are calls at once.
    idle: Mutex<Vec<Worker>>,
    void: Mutex<Option<Void>>,
}

struct Worker {
    process: Process,
    /// The key of each request that it has been sent.
    asked: Vec<Digest>,
    replies: usize,
}

/// What tells a reply, valid or not, from any other line.
#[derive(Deserialize)]
struct Line {
    probabilities: Option<IgnoredAny>,
    error: Option<String>,
    case_id: Option<String>,
}

impl Line {
    fn as_reply(line: &[u8]) -> Option<Self> {
        let line = serde_json::from_slice::<Self>(line).ok();
        line.filter(|line| line.probabilities.is_some() || line.error.is_some())
    }
}

fn quoted(line: &[u8]) -> String {
    format!("`{}`", shortened(String::from_utf8_lossy(line).trim(), 120))
}

impl Command {
    pub(super) fn new(settings: &CommandSettings, folder: &Path) -> Self {
        let folder = Path::new(".").join(folder);
        Self { settings: settings.clone(), folder, idle: Mutex::default(), void: Mutex::default() }
    }

    fn timeout(&self) -> Duration {
        Duration::from_secs_f64(*self.settings.timeout_s)
    }

    fn start(&self) -> Result<Worker, CallError> {
        let program = &*self.settings.command.0[0];
        // Platforms differ on whether a relative path starts at the parent's folder or the child's.
        let is_path = program.contains(path::is_separator);
        let path =
            if is_path { path::absolute(self.folder.join(program)) } else { Ok(program.into()) };
        let process = path.and_then(|path| {
            let mut command = std::process::Command::new(path);
            command
                .args(self.settings.command.0[1..].iter().map(|word| &word.0))
                .current_dir(&self.folder);
            Process::start(command)
        });
        let process = process
            .map_err(|error| CallError::fatal(format!("cannot start {program:?}: {error}")))?;
        Ok(Worker { process, asked: Vec::new(), replies: 0 })
    }

    /// Lets a process finish, and makes sure that it had no more replies than requests.
    fn retire(&self, Worker { process, asked, replies }: Worker) -> Result<(), CallError> {
        let mut late =
            process.last_lines(self.timeout()).filter(|line| Line::as_reply(line).is_some());
        match late.nth(asked.len() - replies) {
            Some(surplus) => Err(self.make_void(asked, &surplus)),
            None => Ok(()),
        }
    }

    fn make_void(&self, keys: Vec<Digest>, surplus: &[u8]) -> CallError {
        let cause = format!(
            "the program wrote a reply out of turn, {}, so that process's answers are void; \
             write one line for each request",
            quoted(surplus)
        );
        let error = CallError::fatal(&cause);
        lock(&self.void).get_or_insert(Void { keys: Vec::new(), cause }).keys.extend(keys);
        error
    }

    fn stray(&self, worker: Worker, line: &[u8]) -> CallError {
        let fault = format!("{} is not a reply; send logs to standard error", quoted(line));
        self.retire(worker).err().unwrap_or_else(|| CallError::invalid(fault))
    }
}

impl Model for Command {
    fn decide(&self, request: &Request<'_>) -> Result<Reply, CallError> {
        let idle = lock(&self.idle).pop();
        let mut worker = idle.map_or_else(|| self.start(), Ok)?;
        let (naming, start) = (&self.settings.protocol, Instant::now());
        worker.asked.extend(request.key);
        worker.process.write_line(protocol::body(naming, request));
        let text = worker.process.read_line(self.timeout()).map_err(|error| match error {
            RecvTimeoutError::Timeout => {
                let message = format!("no answer within {} s", *self.settings.timeout_s);
                CallError::new(CallErrorKind::Timeout, message)
            }
            RecvTimeoutError::Disconnected => {
                CallError::new(CallErrorKind::Unavailable, "the program ended without answering")
            }
        })?;
        if text.len() as u64 > LARGEST_REPLY {
            return Err(reply_too_large());
        }
        let Some(line) = Line::as_reply(&text) else { return Err(self.stray(worker, &text)) };
        worker.replies += 1;
        if line.case_id.is_some_and(|id| id != request.id) {
            return Err(self.make_void(worker.asked, &text));
        }
        // A hundredth of the call's time catches most surplus lines before more is paid for.
        match worker.process.read_line(start.elapsed() / 100) {
            Ok(more) if Line::as_reply(&more).is_some() => {
                return Err(self.make_void(worker.asked, &more));
            }
            Ok(more) => return Err(self.stray(worker, &more)),
            Err(_) => lock(&self.idle).push(worker),
        }
        match line.error {
            Some(error) => Err(CallError::new(CallErrorKind::Backend, error)),
            None => protocol::reply(naming, request, &text, &Secrets::default()),
        }
    }

    fn finish(&self) -> Option<Void> {
        let mut workers = std::mem::take(&mut *lock(&self.idle));
        for worker in &mut workers {
            worker.process.close_input();
        }
        for worker in workers {
            // A surplus is noted in `void`.
            let _ = self.retire(worker);
        }
        lock(&self.void).take()
    }
}
