//! A model in any language: a program that reads a request a line and writes a reply a line.

use std::io::{self, BufRead, BufReader, Read as _, Write};
use std::path::{Path, PathBuf};
use std::process::{self, Child, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::endpoint::read_timeout;
use super::protocol::Protocol;
use super::secrets::Secrets;
use super::{BackendInfo, LARGEST_REPLY, Model, Reply, Request};
use crate::eval::decision::Decision;
use crate::eval::error::{CallError, CallErrorKind, Fatal};
use crate::eval::parallel::lock;
use crate::eval::settings::{self, Read, Section};

/// How long programs get to finish once their input has ended.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Serialize)]
pub(super) struct CommandSettings {
    /// The program, then its arguments.
    command: Vec<String>,
    timeout_s: f64,
    protocol: Protocol,
}

impl CommandSettings {
    pub(super) fn read(section: &mut Section, decision: &Decision) -> Read<Self> {
        Ok(Self {
            command: section.required("command", settings::list(1, settings::scalar))?,
            timeout_s: read_timeout(section, 30.0)?,
            protocol: Protocol::read(section, decision)?,
        })
    }

    /// The arguments are left out, since they may hold a key.
    pub(super) fn describe(&self, info: BackendInfo) -> BackendInfo {
        self.protocol.describe(info).detail("program", &*self.command[0])
    }
}

pub(super) struct Command {
    settings: CommandSettings,
    folder: PathBuf,
    /// A call takes one or starts one, so there are never more than there are calls at once.
    idle: Mutex<Vec<Process>>,
}

#[derive(Deserialize)]
struct ErrorLine {
    error: String,
}

impl Command {
    pub(super) fn new(settings: &CommandSettings, folder: &Path) -> Self {
        let folder = Path::new(".").join(folder);
        Self { settings: settings.clone(), folder, idle: Mutex::default() }
    }

    fn start(&self) -> Result<Process, CallError> {
        let program = &self.settings.command[0];
        let mut command = process::Command::new(program);
        command.args(&self.settings.command[1..]).current_dir(&self.folder);
        // Out of reach of the terminal's Ctrl-C, so that a call under way still gives its answer.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        Process::start(command).map_err(|error| {
            CallError::fatal(Fatal::CannotStart, format!("cannot start {program:?}: {error}"))
        })
    }
}

impl Model for Command {
    /// A process is kept only after a line that is surely its reply. After anything else, its next
    /// line could be taken for the answer to another case.
    fn decide(&self, request: &Request<'_>) -> Result<Reply, CallError> {
        let idle = lock(&self.idle).pop();
        let process = idle.map_or_else(|| self.start(), Ok)?;
        let protocol = &self.settings.protocol;
        let line = process.ask(protocol.request(request) + "\n", self.settings.timeout_s)?;
        let reply = match serde_json::from_slice(&line) {
            Ok(ErrorLine { error }) => Err(CallError::new(CallErrorKind::Backend, error)),
            Err(_) => Ok(protocol.reply(request, &line, &Secrets::default())?),
        };
        lock(&self.idle).push(process);
        reply
    }
}

impl Drop for Command {
    fn drop(&mut self) {
        let mut idle = lock(&self.idle);
        for process in &mut *idle {
            process.requests = None;
        }
        let start = Instant::now();
        for process in &mut *idle {
            while matches!(process.child.try_wait(), Ok(None)) && start.elapsed() < GRACE {
                thread::sleep(Duration::from_millis(1));
            }
        }
    }
}

/// A running program. Pipes have no deadline, so a thread does the blocking reads and writes.
struct Process {
    child: Child,
    /// Dropping this ends the program's input.
    requests: Option<Sender<String>>,
    replies: Receiver<Vec<u8>>,
}

impl Process {
    fn start(mut command: process::Command) -> io::Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take().map(BufReader::new));
        let ((requests, to_write), (read, replies)) = (mpsc::channel::<String>(), mpsc::channel());
        let process = Self { child, requests: Some(requests), replies };
        thread::Builder::new().spawn(move || {
            let (mut stdin, mut stdout) = pipes?;
            loop {
                stdin.write_all(to_write.recv().ok()?.as_bytes()).ok()?;
                let mut line = Vec::new();
                if stdout.by_ref().take(LARGEST_REPLY + 1).read_until(b'\n', &mut line).ok()? == 0 {
                    return None::<()>;
                }
                read.send(line).ok()?;
            }
        })?;
        Ok(process)
    }

    fn ask(&self, line: String, timeout_s: f64) -> Result<Vec<u8>, CallError> {
        if let Some(requests) = &self.requests {
            // If the thread has gone, receiving says so.
            let _ = requests.send(line);
        }
        match self.replies.recv_timeout(Duration::from_secs_f64(timeout_s)) {
            Ok(line) if line.len() as u64 > LARGEST_REPLY => Err(super::reply_too_large()),
            Ok(line) => Ok(line),
            Err(RecvTimeoutError::Timeout) => Err(CallError::new(
                CallErrorKind::Timeout,
                format!("no answer within {timeout_s} s"),
            )),
            Err(RecvTimeoutError::Disconnected) => Err(CallError::new(
                CallErrorKind::Unavailable,
                "the program ended without answering",
            )),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Either fails only if the program has already gone.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
